/** Who read this customer's data, and what did this person read? */

import { action } from "../../components/actions.js";
import { badge, notice } from "../../components/badges.js";
import { field, filters, input, select } from "../../components/filters.js";
import { card } from "../../components/frame.js";
import { icon } from "../../components/icons.js";
import { empty, load } from "../../components/states.js";
import { table } from "../../components/table.js";
import { facts, time } from "../../components/text.js";
import { fill, h } from "../../lib/dom.js";
import { clock, dateTime, day, timeZone, words } from "../../lib/format.js";
import { href, hrefWith } from "../../lib/router.js";
import { exportCsv } from "./export.js";
import {
  auditFrame,
  FIGURES,
  ownersNotice,
  period,
  periodFields,
  unreadableNotice,
} from "./parts.js";

/** @import { AuditRecord, AuditView, Page } from "../../lib/types.js" */
/** @typedef {AuditRecord & {overtaken: boolean}} Line `overtaken` by its request's next record */

const PAGE = 100;
const TERMS = ["caller", "user", "ticket", "app", "session", "breakGlassId", "outcome", "figure"];
/** What an allowed step on a grant did. @type {Record<string, string>} */
const STEPS = {
  request_break_glass: "Requested",
  approve_break_glass: "Approved",
  deny_break_glass: "Turned down",
  revoke_break_glass: "Revoked",
};
/** Of a record's `detail`. @type {Record<string, string>} */
const DETAILS = {
  breakGlassId: "Grant",
  client: "Client, by its own word",
  ownTicket: "Made the ticket",
  was: "The request was",
};

/** @param {Page} page */
export function recordsPage(page) {
  const { api, query } = page;
  const narrowed = [...TERMS, "from", "to", "since", "until"].some((name) => query[name]);
  const exporting = h("span");
  const results = load(async () => {
    const asked = {
      ...Object.fromEntries(TERMS.map((name) => [name, query[name]])),
      breakGlassId: query.breakGlassId?.replace(/^grant\s+/i, ""), // as the table shows it
      ...period(query),
    };
    const damaged = h("div", { hidden: true, class: "card-body" });
    let unreadable = 0;
    const failed = new Set();
    /** @param {string} [cursor] @returns {Promise<{rows: Line[], cursor: string | null}>} */
    const more = async (cursor) => {
      /** @type {AuditView} */
      const answer = await api.get("/audit", { ...asked, limit: PAGE, cursor });
      unreadable += answer.unreadable;
      damaged.hidden = !unreadable && !answer.unavailable.length;
      fill(damaged, unreadableNotice(unreadable), ownersNotice(answer.unavailable));
      const rows = answer.records.map((record) => {
        if (record.outcome !== "allowed") failed.add(record.requestId);
        return { ...record, overtaken: failed.has(record.requestId) };
      });
      return { rows, cursor: answer.nextCursor };
    };
    const first = await more();
    if (!first.rows.length && !first.cursor) {
      return [
        damaged,
        empty(
          "No records match",
          "Ids are exact, letter case included. Try fewer fields or wider dates.",
        ),
      ];
    }
    fill(
      exporting,
      action("Export CSV", () => exportCsv(api, asked), { icon: "download" }),
    );
    const unfinished =
      !first.rows.length &&
      notice(
        "neutral",
        "The newest part of the trail has no match. Load more to search further back.",
      );
    return [
      damaged,
      unfinished,
      table({ label: "Audit records", columns: COLUMNS, ...first, more }),
    ];
  });
  const fields = filters(
    field("Person who read", input("caller", query.caller, { placeholder: "sam@example.com" })),
    field("Customer’s user id", input("user", query.user)),
    field("Ticket", input("ticket", query.ticket)),
    field("App", input("app", query.app)),
    field("Session", input("session", query.session)),
    field("Break-glass grant", input("breakGlassId", query.breakGlassId)),
    field(
      "Outcome",
      select(
        "outcome",
        [
          ["", "Any"],
          ["allowed", "Allowed"],
          ["denied", "Denied"],
          ["empty", "Nothing shown"],
          ["unknown", "Not known"],
        ],
        query.outcome,
      ),
    ),
    periodFields(query),
    h(
      "div",
      { class: "row" },
      h("button", { class: "primary", name: "search" }, icon("search"), "Search"),
      narrowed && h("a", { class: "button quiet", href: "#/audit" }, "Clear"),
    ),
  );
  fields.classList.add("audit-terms");
  results.classList.add("audit-records");
  return auditFrame(
    page,
    {
      title: "Audit trail",
      lead: "Who read a customer’s data, and what a person read. Your search is recorded too.",
    },
    card({ padded: true }, fields),
    fromReview(query),
    card(
      {
        title: narrowed ? "Matching records" : "Latest records",
        lead: `Newest first. Times are in ${timeZone}.`,
        actions: exporting,
      },
      results,
    ),
  );
}

/** Terms that came with a link from the review, and have no field. @param {Page["query"]} query */
function fromReview({ figure, since, until, from, to }) {
  const label = Object.entries(FIGURES).find(([name]) => name === figure)?.[1];
  const timed = !from && !to && [since, until].every((at) => Date.parse(at ?? ""));
  const widen = hrefWith({ figure: null, since: null, until: null });
  return (
    (label || timed) &&
    notice(
      "neutral",
      "Only the records",
      label && ` behind the figure “${label}”`,
      timed && ` from ${dateTime(since)} to ${dateTime(until)}`,
      ". ",
      h("a", { href: widen }, "Show the others too"),
    )
  );
}

/** A value that narrows the search to itself. @param {string} term @param {string | null} text */
function narrowing(term, text) {
  return text
    ? h("a", { href: hrefWith({ [term]: text }), title: `Only this ${term}` }, text)
    : "–";
}

/** A grant's steps are several people's, so its link drops the other terms.
 * @param {string} id @param {string} [text] */
function grantLink(id, text = id) {
  const title = "All that was done under this grant";
  return h("a", { href: href("/audit", { breakGlassId: id }), title }, text);
}

/** @param {AuditRecord} record */
function particulars(record) {
  const list = facts([
    ["Function", record.endpoint],
    ["Allowed by", record.outcome === "allowed" && words(record.reason)],
    ["Sessions", record.sessions.join(", ")],
    ["Event", record.eventId],
    ["Artifact", record.artifact && `${record.artifact}, version ${record.artifactVersion}`],
    ["Grant", record.breakGlassId && grantLink(record.breakGlassId)],
    ...Object.entries(record.detail).map(
      ([name, text]) =>
        /** @type {[string, string]} */ ([
          Object.hasOwn(DETAILS, name) ? DETAILS[name] : words(name),
          text,
        ]),
    ),
    ["Request", record.requestId],
  ]);
  const withdraws = record.operation === "revoke_break_glass" && record.detail.was === "pending";
  const name = withdraws ? "Withdraw request" : words(record.operation);
  return h("details", null, h("summary", null, name), list);
}

/** @param {Line} record */
function outcome({ outcome, operation, reason, level, detail, overtaken }) {
  const why = detail.was === "withdrawn" ? "The request was withdrawn" : words(reason);
  if (outcome === "denied")
    return [badge("Denied", "bad"), h("div", { class: "muted small" }, why)];
  if (outcome === "empty")
    return [badge("Nothing shown", "neutral"), h("div", { class: "muted small" }, why)];
  if (outcome === "unknown")
    return [
      badge("Not known", "warn"),
      h("div", { class: "muted small" }, "May have taken effect"),
    ];
  if (overtaken) return badge("Begun", "neutral", { title: "A later record says how it ended" });
  if (Object.hasOwn(STEPS, operation))
    return badge(detail.was === "pending" ? "Withdrawn" : STEPS[operation], "neutral", {
      icon: "check",
    });
  if (operation === "download_artifact")
    return badge("Unmasked", "warn", { icon: "check", title: "Allowed. A file is never masked." });
  return badge(
    words(level ?? outcome),
    level === "raw" ? "raw" : level === "redacted" ? "accent" : "neutral",
    { icon: "check", title: "Allowed, at this level" },
  );
}

/** @type {import("../../components/table.js").Column<Line>[]} */
const COLUMNS = [
  { label: "Time", cell: ({ at }) => [time(at, day), " ", time(at, clock)] },
  {
    label: "Person",
    cell: ({ caller, detail }) => [
      narrowing("caller", caller),
      detail.client &&
        h("div", { class: "muted small" }, "through ", h("bdi", null, detail.client)),
    ],
  },
  { label: "Action", cell: particulars },
  {
    label: "Customer",
    cell: ({ app, user, session }) => [
      narrowing("user", user),
      app &&
        h(
          "div",
          { class: "muted small" },
          h("bdi", null, app),
          session && [" / ", h("bdi", null, session)],
        ),
    ],
  },
  {
    label: "Ticket or grant",
    cell: ({ ticket, breakGlassId, detail }) => [
      (ticket || !breakGlassId) && narrowing("ticket", ticket),
      detail.ownTicket && h("div", null, badge("Own ticket", "warn")),
      breakGlassId && h("div", null, grantLink(breakGlassId, `Grant ${breakGlassId.slice(0, 6)}`)),
    ],
  },
  { label: "Outcome", cell: outcome },
];
