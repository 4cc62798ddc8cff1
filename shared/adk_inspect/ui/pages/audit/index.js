/** Who read this customer's data, and what did this person read? */

import { action, save, toast } from "../../components/actions.js";
import { badge, notice } from "../../components/badges.js";
import { field, filters, input, select } from "../../components/filters.js";
import { card, frame } from "../../components/frame.js";
import { icon } from "../../components/icons.js";
import { empty, load } from "../../components/states.js";
import { table } from "../../components/table.js";
import { facts, time } from "../../components/text.js";
import { Problem } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { clock, count, day, dayRange, timeZone, words } from "../../lib/format.js";
import { href, hrefWith } from "../../lib/router.js";

/** @import { Query } from "../../lib/router.js" */
/** @import { AuditRecord, Page } from "../../lib/types.js" */

const PAGE = 100;
const MOST_CSV_PAGES = 50;
const TERMS = ["caller", "user", "ticket", "app", "session", "breakGlassId", "outcome"];

/** @param {Page} page */
export function render(page) {
  const { api, query } = page;
  const asked = {
    ...Object.fromEntries(TERMS.map((name) => [name, query[name]])),
    ...dayRange(query.from, query.to),
  };
  const narrowed = Object.values(asked).some(Boolean);
  const exporting = h("span");
  const results = load(async () => {
    const damaged = h("div", { hidden: true, class: "card-body" });
    let unreadable = 0;
    /** @param {string} [cursor] @returns {Promise<{rows: AuditRecord[], cursor: string | null}>} */
    const more = async (cursor) => {
      const answer = await api.get("/audit", { ...asked, limit: PAGE, cursor });
      unreadable += answer.unreadable;
      damaged.hidden = !unreadable;
      fill(
        damaged,
        notice(
          "warn",
          `${count(unreadable, "entry", "entries")} in the trail could not be read, and may be missing here.`,
        ),
      );
      return { rows: answer.records, cursor: answer.nextCursor };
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
      action("Export CSV", () => exportCsv(page, asked), { icon: "download" }),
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
        ],
        query.outcome,
      ),
    ),
    field("From", input("from", query.from, { type: "date" })),
    field("To", input("to", query.to, { type: "date" })),
    h(
      "div",
      { class: "row" },
      h("button", { class: "primary", name: "search" }, icon("search"), "Search"),
      narrowed && h("a", { class: "button quiet", href: "#/audit" }, "Clear"),
    ),
  );
  fields.classList.add("audit-terms");
  results.classList.add("audit-records");
  return frame(
    {
      title: "Audit trail",
      lead: "Who read a customer’s data, and what a person read. Your search is recorded too.",
    },
    card({ padded: true }, fields),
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
    ["Event", record.eventId],
    ["Artifact", record.artifact && `${record.artifact}, version ${record.artifactVersion}`],
    ["Grant", record.breakGlassId && grantLink(record.breakGlassId)],
    ...Object.entries(record.detail).map(
      ([name, text]) =>
        /** @type {[string, string]} */ ([name === "breakGlassId" ? "Grant" : words(name), text]),
    ),
    ["Request", record.requestId],
  ]);
  return h("details", null, h("summary", null, words(record.operation)), list);
}

/** @param {AuditRecord} record */
function outcome({ outcome, operation, reason, level }) {
  if (outcome === "denied")
    return [badge("Denied", "bad"), h("div", { class: "muted small" }, words(reason))];
  // The record's level is the caller's, and says nothing of the file.
  if (operation === "download_artifact")
    return badge("Unmasked", "warn", { icon: "check", title: "Allowed. A file is never masked." });
  return badge(
    words(level ?? outcome),
    level === "raw" ? "raw" : level === "redacted" ? "accent" : "neutral",
    { icon: "check", title: "Allowed, at this level" },
  );
}

/** @type {import("../../components/table.js").Column<AuditRecord>[]} */
const COLUMNS = [
  { label: "Time", cell: ({ at }) => [time(at, day), " ", time(at, clock)] },
  { label: "Person", cell: ({ caller }) => narrowing("caller", caller) },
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
    cell: ({ ticket, breakGlassId }) => [
      (ticket || !breakGlassId) && narrowing("ticket", ticket),
      breakGlassId && h("div", null, grantLink(breakGlassId, `Grant ${breakGlassId.slice(0, 6)}`)),
    ],
  },
  { label: "Outcome", cell: outcome },
];

/** A long export outlasts a minute's quota of searches, so it waits once for the next.
 * @param {() => Promise<Response>} request */
async function withinQuota(request) {
  try {
    return await request();
  } catch (error) {
    if (!(error instanceof Problem && error.retryAfter)) throw error;
    toast(`Searches are rationed. The export goes on in ${count(error.retryAfter, "second")}.`);
    await new Promise((resolve) => setTimeout(resolve, error.retryAfter * 1000));
    return request();
  }
}

/** Saves every page as one file, or nothing: a part must not pass for the whole.
 * @param {Page} page @param {Query} asked */
async function exportCsv({ api }, asked) {
  const parts = [];
  /** @type {string | null} */
  let cursor = null;
  do {
    if (parts.length === MOST_CSV_PAGES) {
      throw new Problem(
        413,
        "too_many",
        "There are too many records for one file.",
        "Export fewer days at a time.",
      );
    }
    toast(`Exporting, part ${parts.length + 1}…`);
    const response = await withinQuota(() =>
      api.fetch("/audit", { ...asked, format: "csv", cursor }),
    );
    const content = new Uint8Array(await response.arrayBuffer());
    // Each page starts with a byte order mark and the column names.
    parts.push(cursor ? content.subarray(content.indexOf(0x0a) + 1) : content);
    cursor = response.headers.get("X-Next-Cursor");
  } while (cursor);
  save(parts, "audit.csv");
  toast("Saved audit.csv");
}
