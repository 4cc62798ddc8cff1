/** One run: what it came to, its timeline, and its steps. */

import { badge, notice } from "../../components/badges.js";
import { card, frame } from "../../components/frame.js";
import { icon } from "../../components/icons.js";
import { problemOf, rangeHolding } from "../../components/problems.js";
import { load } from "../../components/states.js";
import { table } from "../../components/table.js";
import { facts, time } from "../../components/text.js";
import { fill, h } from "../../lib/dom.js";
import { count, duration, number, words } from "../../lib/format.js";
import { href, linkTo, path } from "../../lib/router.js";
import { backTo } from "../../lib/trail.js";
import { lanes, markClass, stepWords } from "./lanes.js";
import {
  bar,
  code,
  dashboardCrumbs,
  figures,
  lookOf,
  outcomeBadge,
  runsLink,
  isStandIn,
  sessionLinks,
  unknown,
} from "./parts.js";
import { runTable } from "./runs.js";

/** @import { Page, RunDetailView, TraceSearchView, StepView } from "../../lib/types.js" */

/** @type {Record<string, string>} */
const SOURCES = {
  recorder: "The recorder",
  analytics: "A backfill from the Agent Analytics table",
  sessions: "A backfill from the session store",
};

const PARENT_LEAD_MS = 7 * 24 * 3600 * 1000;

/**
 * A range that spares the store a scan, from the run's own start or from a child's.
 * @param {string | undefined} at @param {string | undefined} childAt
 */
function around(at, childAt) {
  const known = Date.parse(at ?? childAt ?? "");
  if (Number.isNaN(known)) return {};
  const since = at ?? new Date(known - PARENT_LEAD_MS).toJSON();
  return { since, until: new Date(known + 1000).toJSON() };
}

/** @param {Page} page */
export function runPage(page) {
  const { api, params, query, me } = page;
  const { app, runId } = params;
  const links = h("div", { class: "row" });
  const body = load(async () => {
    /** @type {RunDetailView} */
    const run = await api.get(path`/apps/${app}/runs/${runId}`, around(query.at, query.childAt));
    if (!run.traceId) Object.assign(run, await traceOf(page, run));
    const mayTrace = !run.traceUrl?.startsWith("/#") || me.permissions.includes("search_traces");
    fill(
      links,
      run.traceUrl &&
        mayTrace &&
        h("a", { class: "button", ...linkTo(run.traceUrl) }, icon("trace"), "Trace"),
      sessionLinks(page, run.sessionId, run.rootInvocationId ?? run.invocationId),
    );
    return details(app, run);
  });
  const crumbs = [
    ...dashboardCrumbs(page),
    { label: "Runs", href: backTo(path`/apps/${app}/runs`) },
  ];
  return frame({ title: `Run ${runId.slice(0, 8)}`, name: "Run", crumbs, actions: links }, body);
}

/** A run that was made from stored events has no trace id, but its trace names its invocation.
 * @param {Page} page @param {RunDetailView} run */
async function traceOf({ api, me, params: { app } }, run) {
  const traced = me.apps.some(({ name, traces }) => name === app && traces);
  if (run.source !== "sessions" || !traced || !me.permissions.includes("search_traces")) return {};
  const search = path`/apps/${app}/traces`;
  /** @type {TraceSearchView | null} */
  const found = await api.get(search, { invocationId: run.invocationId }).catch(() => null);
  const traceId = found?.rows.find(({ sessionId }) => sessionId === run.sessionId)?.traceId;
  return traceId ? { traceId, traceUrl: `/#${search}/${traceId}` } : {};
}

/** @param {string} app @param {RunDetailView} run */
function details(app, run) {
  const steps = stepTable(run);
  /** @param {StepView} step */
  const choose = (step) => {
    const row = steps.querySelectorAll("tbody tr")[run.steps.indexOf(step)];
    steps.querySelector("[aria-current]")?.removeAttribute("aria-current");
    row.ariaCurrent = "step";
    row.scrollIntoView({ block: "nearest" });
  };
  return [
    summary(run),
    findings(app, run),
    remarks(app, run),
    run.steps.length > 0 && card({ title: "Timeline", padded: true }, lanes(run, choose)),
    h(
      "div",
      { class: "run-columns" },
      card({ title: "Steps" }, run.steps.length ? steps : h("p", { class: "none" }, "No steps")),
      card({ title: "Details", padded: true }, identity(app, run)),
    ),
    run.children.length > 0 &&
      card({ title: "Agents used as tools" }, runTable(app, "Child runs", run.children)),
  ];
}

/** Some models report no tokens. @param {RunDetailView} run @param {number} tokens */
function tokenCount({ modelTurns, tokens: { input, output } }, tokens) {
  return modelTurns && !input && !output ? unknown() : number(tokens);
}

/** @param {RunDetailView} run */
function summary(run) {
  const { input, output, thinking, toolUse } = run.tokens;
  return figures([
    ["Outcome", outcomeBadge(run)],
    ["Version", run.agentVersion],
    ["Duration", duration(run.durationMs)],
    ["Model turns", number(run.modelTurns)],
    ["Tool calls", number(run.toolCalls)],
    ["Tokens", tokenCount(run, input + output + thinking + toolUse)],
  ]);
}

/** @param {string} app @param {RunDetailView} run @param {Record<string, string>} filters */
function whoElse(app, run, filters) {
  const query = { ...filters, ...rangeHolding(run.startedAt) };
  return h("a", { href: runsLink(app)(query) }, "Who else met this?");
}

/** @param {string} app @param {RunDetailView} run */
function findings(app, run) {
  const unsaid = run.findings?.filter(({ type }) => type !== "loop" || !run.looping);
  return unsaid?.map(({ type, severity, tool }) => {
    const { title, tone } = lookOf({ type, severity });
    return notice(
      tone,
      h("strong", null, title),
      tool && [": ", code(tool)],
      ". ",
      whoElse(
        app,
        run,
        severity === "problem"
          ? { problem: problemOf({ type, tool }) }
          : { finding: type, severity, tool: tool ?? "" },
      ),
    );
  });
}

/** @param {string} app @param {RunDetailView} run */
function remarks(app, run) {
  const loops = { looping: "true", repeatedTool: run.repeatedTool ?? "" };
  const cause = run.failureClass ?? run.errorCode;
  return [
    run.looping &&
      notice(
        "warn",
        h("strong", null, "This run looped."),
        run.children.length ? " It, or an agent that it used as a tool, called " : " It called ",
        code(run.repeatedTool),
        ` ${number(run.maxRepeat)} times with the same arguments. `,
        whoElse(app, run, loops),
      ),
    cause &&
      notice(
        "bad",
        run.failureClass ? "An exception ended it: " : "It ended with the error ",
        code(cause),
        ".",
      ),
    run.handedOff && notice("accent", "It handed the conversation to a person."),
    run.evicted &&
      notice("neutral", "This run never closed. It is shown as it stood at its last sign of life."),
    run.stepsOmitted > 0 &&
      notice("neutral", `The last ${count(run.stepsOmitted, "step")} were counted, and not kept.`),
    run.unavailable.includes("steps") &&
      notice("neutral", "Its steps have expired: they are kept for less long than this summary."),
    run.warnings.map((warning) => notice("warn", warning)),
  ];
}

/** @param {RunDetailView} run */
function stepTable(run) {
  const longest = Math.max(...run.steps.map((step) => step.gapMs));
  /** @param {StepView} step */
  const what = (step) => {
    const [verb, name] = stepWords(step);
    return h(
      "span",
      { class: "step" },
      h("i", { class: markClass(step) }),
      verb,
      " ",
      name && code(name),
      step.errorCode && badge(step.errorCode, "bad"),
    );
  };
  /** @param {StepView} step */
  const gap = (step) =>
    h(
      "span",
      { class: "metered" },
      bar(step.gapMs, longest, step.waitedOn ?? "idle"),
      duration(step.gapMs),
    );
  const grid = table({
    label: "Steps",
    rows: run.steps,
    columns: [
      { label: "At", number: true, cell: (step) => duration(step.offsetMs) },
      {
        label: "Agent",
        cell: (step) => [step.author, step.branch && h("small", null, step.branch)],
      },
      { label: "Step", cell: what },
      { label: "Waited for", cell: (step) => (step.waitedOn ? words(step.waitedOn) : "–") },
      { label: "Gap before", number: true, cell: gap },
    ],
  });
  return h("div", { class: "run-steps" }, grid);
}

/** @param {string} app @param {RunDetailView} run */
function identity(app, run) {
  const parent =
    run.parentRunId && href(path`/apps/${app}/runs/${run.parentRunId}`, { childAt: run.startedAt });
  const customer = run.userHash && runsLink(app)({ userHash: run.userHash, range: "30d" });
  const { input, output, thinking, cached, toolUse } = run.tokens;
  /** @param {number} tokens */
  const ifAny = (tokens) => tokens > 0 && number(tokens);
  return facts([
    ["Started", time(run.startedAt)],
    ["Agents", run.agentPath.join(" → ")],
    ["Called by", parent && h("a", { href: parent }, "Its parent run")],
    ["Time to answer", run.answerMs !== null && duration(run.answerMs)],
    ["Events", number(run.events)],
    ["Input tokens", tokenCount(run, input)],
    ["Of them cached", ifAny(cached)],
    ["Output tokens", tokenCount(run, output)],
    ["Thinking tokens", ifAny(thinking)],
    ["Tool-use tokens", ifAny(toolUse)],
    ["Run", code(run.runId)],
    ["Invocation", code(run.invocationId)],
    [
      "Session",
      isStandIn(run.sessionId)
        ? code(run.sessionId)
        : h("a", { href: runsLink(app)({ sessionId: run.sessionId }) }, code(run.sessionId)),
    ],
    [
      "Trace",
      run.traceId
        ? code(run.traceId)
        : run.source === "sessions"
          ? "A session store does not name it"
          : "Not traced",
    ],
    ["User hash", customer && h("a", { href: customer }, code(run.userHash))],
    ["Written by", SOURCES[run.source] ?? run.source],
  ]);
}
