/** The runs behind a figure. The address holds the API's own filters. */

import { badge, notice } from "../../components/badges.js";
import { field, form, select } from "../../components/filters.js";
import { card, frame } from "../../components/frame.js";
import { icon } from "../../components/icons.js";
import { problemName } from "../../components/problems.js";
import { empty, load } from "../../components/states.js";
import { table } from "../../components/table.js";
import { time } from "../../components/text.js";
import { h } from "../../lib/dom.js";
import { count, duration, number, words } from "../../lib/format.js";
import { go, href, hrefWith, path } from "../../lib/router.js";
import { noteFilters } from "../../lib/trail.js";
import {
  applyChoice,
  code,
  dashboardCrumbs,
  figures,
  lookOf,
  outcomeBadge,
  OUTCOMES,
  rangeFields,
  rangeQuery,
  runHref,
  sessionLinks,
  timeRange,
  unknown,
} from "./parts.js";
import { problemReleases, problemStatus } from "./problems.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Column } from "../../components/table.js" */
/** @import { Page, ProblemsRow, RunsSummaryView, RunsView, RunView } from "../../lib/types.js" */

/** @param {string} label @returns {(value: string) => Child} */
const naming = (label) => (value) => [`${label} `, code(value)];
/** @param {string} yes @param {string} no @returns {(value: string) => Child} */
const either = (yes, no) => (value) => (value === "false" ? no : yes);
/** The filters that have no field, in words. @type {Record<string, (value: string) => Child>} */
const CHIPS = {
  version: (value) => `Version ${value}`,
  problem: problemName,
  finding: (type) => lookOf({ type, severity: "problem" }).title,
  handedOff: either("Handed to a person", "Not handed to a person"),
  answered: either("Answered", "Not answered"),
  evicted: either("Evicted", "Not evicted"),
  includeChildren: either("With child runs", "Root runs"),
  repeatedTool: naming("Repeats"),
  minToolCalls: (value) => `Tool calls ≥ ${value}`,
  maxToolCalls: (value) => `Tool calls ≤ ${value}`,
  previousTool: naming("After"),
  tool: naming("Tool"),
  transferFrom: naming("Transfer from"),
  transferTo: naming("Transfer to"),
  failedTool: (value) =>
    ({ "[none]": "Failed outside a tool", "[any]": "A tool failed" })[value] ??
    naming("Failed in")(value),
  slowTool: naming("Result from"),
  minToolMs: (value) => `Took ≥ ${duration(Number(value))}`,
  minAnswerMs: (value) => `Answer took ≥ ${duration(Number(value))}`,
  model: naming("Model"),
  scoreName: naming("Scored for"),
  maxScore: (value) => `Score ≤ ${value}`,
  sessionId: naming("Session"),
  userHash: (value) => naming("Customer")(value.slice(0, 8)),
  errorCode: naming("Error"),
  invocationId: naming("Invocation"),
  traceId: naming("Trace"),
  parentRunId: naming("Child of"),
};

/** Filters that mean nothing without another. @type {Record<string, Record<string, null>>} */
const DEPENDENTS = { scoreName: { maxScore: null } };
const SEVERITIES = {
  "": "Any",
  problem: "With a problem",
  check: "With an answer to check",
  notice: "With a notice",
};
const EDGE = 0.1; // A first run this near the start of the range may well not be the first.

/** @param {Page} page */
export function runsPage(page) {
  const { api, params, query } = page;
  const { app } = params;
  const chosen = Object.keys(CHIPS).filter((name) => query[name]);
  const byId = Boolean(query.invocationId || query.traceId || query.parentRunId);
  const timed = !(byId || query.sessionId) || Boolean(query.since || query.until || query.range);
  const asked = {
    ...Object.fromEntries(
      [...chosen, "outcome", "looping", "severity"].map((name) => [name, query[name]]),
    ),
    ...(timed && timeRange(query)),
  };
  /** @param {string} [cursor] @returns {Promise<RunsView>} */
  const read = (cursor) => api.get(path`/apps/${app}/runs`, { ...asked, cursor });

  const list = load(async () => {
    const [{ runs, summary, since, nextCursor, warnings }, standing] = await Promise.all([
      read(),
      query.problem && problemRow(page, asked),
    ]);
    const roots = runs.filter((run) => !run.parentRunId);
    if ((query.invocationId || query.traceId) && roots.length === 1) {
      go(runHref(app, roots[0]), { replace: true });
      return null;
    }
    noteFilters(path`/apps/${app}/runs`, query);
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
      summary && reach(summary, since, standing || undefined),
      card({}, runs.length ? runTable(app, "Runs", runs, { cursor: nextCursor, more }) : none),
    ];
  });

  /** @type {[string, string][]} */
  const outcomes = Object.keys(OUTCOMES).map((name) => [name, words(name)]);
  const controls = form(
    { class: "filters", onchange: applyChoice },
    ({ outcome, looping, severity, ...range }) =>
      go(hrefWith({ outcome, looping, severity, ...(timed && rangeQuery(range, query)) })),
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
    field("Findings", select("severity", Object.entries(SEVERITIES), query.severity)),
    timed && rangeFields(query),
  );
  const chips = chosen.map((name) =>
    h(
      "a",
      { class: "button small filter-chip", href: hrefWith({ [name]: null, ...DEPENDENTS[name] }) },
      h("span", { class: "unseen" }, "Remove the filter: "),
      h("span", null, CHIPS[name](query[name] ?? "")),
      icon("close"),
    ),
  );
  const title = query.looping === "true" ? "Looping runs" : "Runs";
  const actions = [
    query.sessionId && sessionLinks(page, query.sessionId),
    query.problem && askFor(page, asked),
  ];
  return frame(
    {
      title: query.problem ? h("span", null, problemName(query.problem)) : title,
      name: title,
      crumbs: dashboardCrumbs(page),
      actions,
    },
    controls,
    chips.length > 0 && h("div", { class: "row" }, chips),
    list,
  );
}

/** @param {Page} page @param {Record<string, string | undefined>} asked
 * @returns {Promise<ProblemsRow | undefined>} */
async function problemRow({ api, params }, { problem, since, until, version }) {
  const panel = path`/apps/${params.app}/panels/problems`;
  /** @type {{rows: ProblemsRow[]}} */
  const { rows } = await api.get(panel, { since, until, version });
  return rows.find(({ id }) => id === problem);
}

/** @param {Page} page @param {Record<string, string | undefined>} asked */
function askFor({ me, params: { app } }, { problem, since, until, version }) {
  if (!me.breakGlass || !me.permissions.includes("request_break_glass")) return null;
  const to = href("/break-glass/new", { app, problem, since, until, version });
  return h(
    "a",
    { class: "button primary", href: to },
    icon("lock"),
    "Ask to read these conversations",
  );
}

/** How many customers these runs reached, and since when.
 * @param {RunsSummaryView} summary @param {string} since the start of the range
 * @param {ProblemsRow} [problem] */
function reach({ runs, conversations, users, firstRunAt, lastRunAt, unknownRuns }, since, problem) {
  /** @type {[string, Child][]} */
  const standing = problem
    ? [
        ["Status", problemStatus(problem)],
        ["By release", problemReleases(problem)],
      ]
    : [];
  const [start, first, last] = [since, firstRunAt, lastRunAt].map((at) => Date.parse(at ?? ""));
  const nearEdge = first - start < (last - start) * EDGE;
  return [
    runs > 0 &&
      figures([
        ["Runs", number(runs)],
        ["Conversations", number(conversations)],
        ["Customers", users === null ? unknown() : number(users)],
        [nearEdge ? "Earliest in this range" : "Began", time(firstRunAt)],
        ["Latest", time(lastRunAt)],
        ...standing,
      ]),
    unknownRuns > 0 &&
      notice(
        "neutral",
        `Left out as unknown: ${count(unknownRuns, "run")} recorded without findings.`,
      ),
  ];
}

/** Each type once, at its worst: a row has its problems first. @param {RunView} run */
function findingBadges({ findings }) {
  if (!findings) return unknown();
  const badges = [...Map.groupBy(findings, ({ type }) => type).values()].map(([worst]) => {
    const { title, tone } = lookOf(worst);
    return badge(title, tone);
  });
  return h("span", { class: "row" }, badges.length ? badges : "–");
}

/** @type {Column<RunView>[]} */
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
  { label: "Findings", cell: findingBadges },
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

/** @param {string} app @param {string} label @param {RunView[]} rows
 * @param {Pick<import("../../components/table.js").Table<RunView>, "cursor" | "more">} [paging] */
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
