/** The runs behind a figure. The address holds the API's own filters. */

import { badge, notice } from "../../components/badges.js";
import { field, form, select } from "../../components/filters.js";
import { card, frame } from "../../components/frame.js";
import { icon } from "../../components/icons.js";
import { empty, load } from "../../components/states.js";
import { table } from "../../components/table.js";
import { time } from "../../components/text.js";
import { h } from "../../lib/dom.js";
import { duration, number, words } from "../../lib/format.js";
import { go, hrefWith, path } from "../../lib/router.js";
import {
  applyChoice,
  code,
  dashboardCrumbs,
  outcomeBadge,
  OUTCOMES,
  rangeFields,
  rangeQuery,
  runHref,
  timeRange,
} from "./parts.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Column } from "../../components/table.js" */
/** @import { Page } from "../../lib/types.js" */
/** @import { Run } from "./types.js" */

/** @param {string} label @returns {(value: string) => Child} */
const naming = (label) => (value) => [`${label} `, code(value)];
/** @param {string} yes @param {string} no @returns {(value: string) => Child} */
const either = (yes, no) => (value) => (value === "false" ? no : yes);
/** The filters that have no field, in words. @type {Record<string, (value: string) => Child>} */
const CHIPS = {
  version: (value) => `Version ${value}`,
  answered: either("Answered", "Not answered"),
  evicted: either("Evicted", "Not evicted"),
  includeChildren: either("With child runs", "Root runs"),
  repeatedTool: naming("Repeats"),
  minToolCalls: (value) => `Tool calls ≥ ${value}`,
  maxToolCalls: (value) => `Tool calls ≤ ${value}`,
  previousTool: naming("After"),
  tool: naming("Calls"),
  transferFrom: naming("Transfer from"),
  transferTo: naming("Transfer to"),
  failedTool: (value) =>
    value === "[none]" ? "Failed outside a tool" : naming("Failed in")(value),
  errorCode: naming("Error"),
  invocationId: naming("Invocation"),
  traceId: naming("Trace"),
  parentRunId: naming("Child of"),
};

/** @param {Page} page */
export function runsPage({ api, params: { app }, query }) {
  const chosen = Object.keys(CHIPS).filter((name) => query[name]);
  const byId = Boolean(query.invocationId || query.traceId || query.parentRunId);
  const timed = !byId || Boolean(query.since || query.until || query.range);
  const asked = {
    ...Object.fromEntries([...chosen, "outcome", "looping"].map((name) => [name, query[name]])),
    ...(timed && timeRange(query)),
  };
  /** @param {string} [cursor] @returns {Promise<{runs: Run[], nextCursor: string | null, warnings: string[]}>} */
  const read = (cursor) => api.get(path`/apps/${app}/runs`, { ...asked, cursor });

  const list = load(async () => {
    const { runs, nextCursor, warnings } = await read();
    const roots = runs.filter((run) => !run.parentRunId);
    if ((query.invocationId || query.traceId) && roots.length === 1) {
      go(runHref(app, roots[0]), { replace: true });
      return null;
    }
    /** @param {string} cursor */
    const more = async (cursor) => {
      const next = await read(cursor);
      return { rows: next.runs, cursor: next.nextCursor };
    };
    const none = byId
      ? empty("No run was recorded with that id", "The agent may have had no recorder at the time.")
      : empty("No runs match", "Remove a filter, or choose a longer range.");
    return [
      warnings.map((warning) => notice("warn", warning)),
      card({}, runs.length ? runTable(app, "Runs", runs, { cursor: nextCursor, more }) : none),
    ];
  });

  /** @type {[string, string][]} */
  const outcomes = Object.keys(OUTCOMES).map((name) => [name, words(name)]);
  const controls = form(
    { class: "filters", onchange: applyChoice },
    ({ outcome, looping, ...range }) =>
      go(hrefWith({ outcome, looping, ...(timed && rangeQuery(range, query)) })),
    field("Outcome", select("outcome", [["", "Any"], ...outcomes], query.outcome)),
    field(
      "Looping",
      select(
        "looping",
        [
          ["", "Any"],
          ["true", "Looping"],
          ["false", "Not looping"],
        ],
        query.looping,
      ),
    ),
    timed && rangeFields(query),
  );
  const chips = chosen.map((name) =>
    h(
      "a",
      { class: "button small filter-chip", href: hrefWith({ [name]: null }) },
      h("span", { class: "unseen" }, "Remove the filter: "),
      h("span", null, CHIPS[name](query[name] ?? "")),
      icon("close"),
    ),
  );
  const title = query.looping === "true" ? "Looping runs" : "Runs";
  return frame(
    { title, crumbs: dashboardCrumbs(app) },
    controls,
    chips.length > 0 && h("div", { class: "row" }, chips),
    list,
  );
}

/** @type {Column<Run>[]} */
const COLUMNS = [
  { label: "Started", cell: (run) => time(run.startedAt) },
  { label: "Version", cell: (run) => run.agentVersion },
  {
    label: "Outcome",
    cell: (run) =>
      h(
        "span",
        { class: "row" },
        outcomeBadge(run),
        run.errorCode && code(run.errorCode),
        run.parentRunId && badge("Child run"),
      ),
  },
  { label: "Agents", cell: (run) => run.agentPath.join(" → ") || "–" },
  {
    label: "Repeated call",
    cell: (run) =>
      run.repeatedTool
        ? badge(
            `${run.repeatedTool} × ${number(run.maxRepeat)}`,
            run.looping ? "warn" : "neutral",
            { icon: "loop" },
          )
        : h("span", { class: "muted" }, "–"),
  },
  { label: "Tool calls", number: true, cell: (run) => number(run.toolCalls) },
  { label: "Duration", number: true, cell: (run) => duration(run.durationMs) },
];

/** @param {string} app @param {string} label @param {Run[]} rows
 * @param {Pick<import("../../components/table.js").Table<Run>, "cursor" | "more">} [paging] */
export function runTable(app, label, rows, paging) {
  const grid = table({
    label,
    rows,
    columns: COLUMNS,
    link: (run) => runHref(app, run),
    ...paging,
  });
  return h("div", { class: "run-list" }, grid);
}
