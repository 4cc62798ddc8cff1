/** What the audit pages share. */

import { notice } from "../../components/badges.js";
import { field, input } from "../../components/filters.js";
import { frame } from "../../components/frame.js";
import { Problem } from "../../lib/api.js";
import { count, dayRange } from "../../lib/format.js";

/** @import { Child, Children } from "../../lib/dom.js" */
/** @import { Page } from "../../lib/types.js" */

const TABS = [
  { name: "audit", label: "Records", href: "#/audit" },
  { name: "review", label: "Review", href: "#/audit/review" },
  { name: "report", label: "Customer report", href: "#/audit/report" },
];

/** The review's figures, by their names in the API. */
export const FIGURES = {
  customers: "Customers",
  conversations: "Conversations",
  refusals: "Refusals",
  downloads: "Downloads",
  valueChecks: "Value checks",
  breakGlass: "Break-glass",
  ownTickets: "Own tickets",
};

/** @param {Page} page @param {{title: string, lead: Child}} head @param {Children} children */
export function auditFrame(page, head, ...children) {
  const tabs = TABS.map((tab) => ({ ...tab, current: tab.name === page.name }));
  return frame({ ...head, tabs }, children);
}

/** @param {Page["query"]} query */
export function periodFields({ from, to }) {
  return [
    field("From", input("from", from, { type: "date" })),
    field("To", input("to", to, { type: "date" })),
  ];
}

/** The API's `since` and `until`: the days in the fields, else the instants that a link gave.
 * @param {Page["query"]} query */
export function period({ from, to, since, until }) {
  // The API would take a To that is just one day early for an empty period, and find nothing.
  if (from && to && from > to) {
    throw new Problem(400, "dates_reversed", "From is later than To.", "Swap the two dates.");
  }
  return from || to ? dayRange(from, to) : { since, until };
}

/** @param {string[]} unavailable */
export function ownersNotice(unavailable) {
  return (
    unavailable.length > 0 &&
    notice(
      "warn",
      "A session store did not answer, so reads of this customer’s traces and runs may be missing. Try again later.",
    )
  );
}

/** @param {number} entries */
export function unreadableNotice(entries) {
  const what = count(entries, "entry", "entries");
  return (
    entries > 0 &&
    notice("warn", `${what} in the trail could not be read, and may be missing here.`)
  );
}
