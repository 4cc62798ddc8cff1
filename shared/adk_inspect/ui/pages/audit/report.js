/** Who saw one customer's data, in words for that customer, and on paper. */

import { action } from "../../components/actions.js";
import { notice } from "../../components/badges.js";
import { field, filters, input, select } from "../../components/filters.js";
import { card } from "../../components/frame.js";
import { empty, load } from "../../components/states.js";
import { table } from "../../components/table.js";
import { facts } from "../../components/text.js";
import { h } from "../../lib/dom.js";
import { clock, count, dateTime, day, number, timeZone, words } from "../../lib/format.js";
import { path } from "../../lib/router.js";
import { auditFrame, ownersNotice, period, periodFields, unreadableNotice } from "./parts.js";

/** @import { Attempt, CustomerReportView, Page, Visit } from "../../lib/types.js" */

const LEVELS = {
  metadata: ["No text", "only times and the names of steps, without anything that was written."],
  redacted: ["Masked", "text in which the personal details that were recognised are hidden."],
  raw: ["Unmasked", "text or files as they are stored. Passwords and keys in text stay hidden."],
};
/** @type {[RegExp, string][]} */
const SUBJECTS = [
  [/^(list_sessions|read_summaries)$/, "List of conversations"],
  [/^read_(timeline|summary|transcript)$/, "Conversation"],
  [/^search_conversations$/, "Search of conversations"],
  [/^export_eval/, "Copy of a conversation, for testing"],
  [/^read_state$/, "The agent’s notes"],
  [/^list_artifacts$/, "List of files"],
  [/^download_artifact$/, "File download"],
  [/^list_granted_sessions$/, "Your id, among customers who met one fault"],
  [/^derive_runs$/, "Counted for statistics"],
  [/trace|span|run/, "Technical log"],
];
/** @type {Record<string, string>} */
const ROLES = {
  support: "works on your tickets",
  state_reader: "works on your tickets, and may read the assistant’s notes",
  downloader: "works on your tickets, and may download files",
  ops: "keeps the assistant running",
  analyst: "studies how the assistant behaves",
  engineer: "mends the assistant’s faults",
};
const COMMAND = "is a command that an operator ran on the stored conversations";

/** @param {Page} page */
export function reportPage(page) {
  const { user, app, names } = page.query;
  const fields = filters(
    field("Customer’s user id", input("user", user, { required: true })),
    field("App", input("app", app, { placeholder: "Any" })),
    periodFields(page.query),
    field(
      "Staff names",
      select(
        "names",
        [
          ["", "Shown"],
          ["false", "Left out"],
        ],
        names,
      ),
    ),
    h("button", { class: "primary", name: "report" }, "Make report"),
  );
  const ask = async () => {
    const asked = { app, names, timeZone, ...period(page.query) };
    return sheet(await page.api.get(path`/audit/customers/${user ?? ""}`, asked), app);
  };
  return auditFrame(
    page,
    {
      title: "Customer report",
      lead: "The answer to a customer who asks who has seen their data.",
    },
    fields,
    user ? load(ask) : card({}, empty("Name a customer", "Ids are exact, letter case included.")),
  );
}

/** @param {CustomerReportView} report @param {string | undefined} app */
function sheet(report, app) {
  const { user, since, until, visits, attempts, stoppedAt, unreadable, unavailable } = report;
  const people = new Set(visits.map(({ person }) => person)).size;
  const head = facts([
    ["Customer", h("bdi", null, user)],
    ["App", app],
    ["From", since ? dateTime(since) : "The oldest record that is kept"],
    ["To", dateTime(until ?? Date.now())],
    ["Time zone", timeZone],
    ["Seen by", count(people, "person", "people")],
  ]);
  const notes = [
    ...Object.values(LEVELS).map(([name, meaning]) => [h("strong", null, name), `: ${meaning}`]),
    ...[...new Set(visits.map(({ role }) => role))].map((role) => [
      h("strong", null, words(role)),
      ` ${Object.hasOwn(ROLES, role) ? ROLES[role] : COMMAND}.`,
    ]),
    "Each line is one person’s requests on one day. The app is the assistant that you talked to.",
    visits.some(({ bySession }) => bySession) &&
      "* Only the conversation’s id is known, so this may have been about another customer’s with that id.",
  ];
  return card(
    { title: "Access to your data", actions: action("Print", () => print(), { icon: "file" }) },
    h(
      "div",
      { class: "card-body stack" },
      stoppedAt &&
        notice(
          "warn",
          `This report is incomplete: access before ${dateTime(stoppedAt)} may be missing. Make it again in a minute, for a shorter period.`,
        ),
      unreadableNotice(unreadable),
      ownersNotice(unavailable),
      head,
    ),
    visits.length
      ? table({
          label: "Access to this customer’s data",
          columns: COLUMNS,
          rows: visits,
          stacks: true,
        })
      : empty("Nobody was shown this customer’s data"),
    attempts.length > 0 && [
      h("h3", { class: "card-body" }, "Requests that showed nothing"),
      table({
        label: "Requests that showed nothing",
        columns: ATTEMPTS,
        rows: attempts,
        stacks: true,
      }),
    ],
    h(
      "div",
      { class: "card-body report-notes muted small" },
      notes.map((note) => note && h("p", null, note)),
    ),
  );
}

/** @param {Visit} visit */
function subjects({ operations }) {
  /** @type {Map<string, number>} */
  const requests = new Map();
  for (const [operation, times] of Object.entries(operations)) {
    const subject = SUBJECTS.find(([pattern]) => pattern.test(operation))?.[1] ?? words(operation);
    requests.set(subject, (requests.get(subject) ?? 0) + times);
  }
  return [...requests].map(([subject, times]) =>
    h("div", null, subject, times > 1 && ` (${number(times)} requests)`),
  );
}

/** @type {import("../../components/table.js").Column<Visit | Attempt>[]} */
const WHEN_AND_WHO = [
  {
    label: "When",
    cell: ({ first, last }) => [
      h("span", { class: "nowrap" }, day(first)),
      " ",
      clock(first),
      dateTime(last) !== dateTime(first) && h("div", { class: "muted" }, `to ${clock(last)}`),
    ],
  },
  { label: "Who", cell: ({ person }) => person },
  { label: "App", cell: ({ app }) => h("bdi", null, app ?? "–") },
];

/** @type {import("../../components/table.js").Column<Attempt>[]} */
const ATTEMPTS = [
  ...WHEN_AND_WHO,
  { label: "Why", cell: ({ outcome }) => (outcome === "denied" ? "Refused" : "Nothing came back") },
  { label: "Requests", number: true, cell: ({ requests }) => number(requests) },
];

/** @type {import("../../components/table.js").Column<Visit>[]} */
const COLUMNS = [
  ...WHEN_AND_WHO,
  { label: "Role", cell: ({ role }) => words(role) },
  {
    label: "Under",
    cell: ({ ticket, breakGlassId }) =>
      ticket
        ? ["Ticket ", h("bdi", null, ticket)]
        : breakGlassId
          ? `Access ${breakGlassId.slice(0, 6)}, approved by a second person`
          : "Their role",
  },
  { label: "What", cell: subjects },
  {
    label: "Conversations",
    cell: ({ sessions, bySession }) =>
      sessions.map((id) => h("div", null, h("bdi", null, id), bySession && " *")),
  },
  { label: "Shown", cell: ({ level }) => (level ? LEVELS[level][0] : "–") },
];
