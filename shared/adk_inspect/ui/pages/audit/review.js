/** Is anybody snooping? Each person's figures for a period, and who stands out. */

import { notice } from "../../components/badges.js";
import { filters } from "../../components/filters.js";
import { card } from "../../components/frame.js";
import { icon } from "../../components/icons.js";
import { empty, load } from "../../components/states.js";
import { table } from "../../components/table.js";
import { h } from "../../lib/dom.js";
import { count, dateTime, number, timeZone, words } from "../../lib/format.js";
import { href } from "../../lib/router.js";
import { auditFrame, FIGURES, period, periodFields, unreadableNotice } from "./parts.js";

/** @import { Page, PersonReview, ReviewView } from "../../lib/types.js" */
/** @typedef {(person: PersonReview, figure?: string) => string} RecordsLink */

/** @param {Page} page */
export function reviewPage(page) {
  const results = load(async () =>
    findings(await page.api.get("/audit/summary", period(page.query))),
  );
  return auditFrame(
    page,
    { title: "Access review", lead: "Who read how much, and who stands far outside the rest." },
    filters(periodFields(page.query), h("button", { class: "primary", name: "review" }, "Review")),
    results,
  );
}

/** @param {ReviewView} review */
function findings({ since, until, people, notSignedIn, coverage }) {
  /** @type {RecordsLink} */
  const records = ({ caller }, figure) =>
    href("/audit", { caller, figure, since: coverage.readSince, until });
  const marked = people.filter(({ marks }) => marks.length);
  const read = coverage.complete ? "All of it was read" : "Only a part was read";
  const past = coverage.pastDays
    ? `so were the ${count(coverage.pastDays, "day")} before, to compare each person with their past`
    : "nobody could be compared with their own past";
  return [
    !coverage.complete &&
      notice(
        "warn",
        `Only the time since ${dateTime(coverage.readSince)} was read, to stay within Cloud Logging’s quota. Review again in a minute, which goes on from there, or run “adk-inspect review”, which waits for the quota.`,
      ),
    unreadableNotice(coverage.unreadable),
    marked.length > 0
      ? card(
          {
            title: `${count(marked.length, "person stands", "people stand")} out`,
            lead: "A mark is a reason to look, and not a verdict.",
          },
          h("ul", null, marked.map(markedPerson)),
        )
      : people.length > 0 && notice("ok", "Nobody stands out in what was read."),
    card(
      {
        title: "Everybody",
        lead: `${dateTime(since)} to ${dateTime(until)} (${timeZone}). ${read}, and ${past}.`,
      },
      people.length
        ? table({
            label: "Figures for each person",
            columns: columns(records),
            rows: people,
            stacks: true,
          })
        : empty("Nobody made a request in this period"),
    ),
    notSignedIn > 0 &&
      notice("neutral", `${count(notSignedIn, "refusal")} of callers who were not signed in.`),
  ];
}

/** @param {PersonReview} person */
function markedPerson({ caller, marks }) {
  const reasons = marks.map(({ figure, reason, since, until }) =>
    h(
      "li",
      null,
      h("a", { href: href("/audit", { caller, figure, since, until }) }, reason),
      h("div", { class: "muted small" }, `${dateTime(since)} to ${dateTime(until)}`),
    ),
  );
  return h(
    "li",
    { class: "marked-person" },
    h("h3", null, icon("alert"), caller),
    h("ul", null, reasons),
  );
}

/** @param {RecordsLink} records
 * @returns {import("../../components/table.js").Column<PersonReview>[]} */
function columns(records) {
  const figures = /** @type {[keyof typeof FIGURES, string][]} */ (Object.entries(FIGURES));
  return [
    { label: "Person", cell: (person) => h("a", { href: records(person) }, person.caller) },
    { label: "Role", cell: ({ role }) => (role ? words(role) : "–") },
    ...figures.map(([name, label]) => ({
      label,
      number: true,
      /** @param {PersonReview} person */
      cell: (person) => {
        if (!person[name]) return h("span", { class: "muted" }, "0");
        const marked = person.marks.some(({ figure }) => figure === name);
        return h(
          "a",
          { href: records(person, name), class: marked && "marked-figure" },
          marked && [icon("alert"), h("span", { class: "unseen" }, "Marked: ")],
          number(person[name]),
        );
      },
    })),
  ];
}
