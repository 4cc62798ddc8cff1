/** The panels of one app, drawn afresh every five minutes. */

import { action, wasAbandoned } from "../../components/actions.js";
import { notice } from "../../components/badges.js";
import { field, form, select } from "../../components/filters.js";
import { card, frame } from "../../components/frame.js";
import { empty, load, problem } from "../../components/states.js";
import { time } from "../../components/text.js";
import { fill, h } from "../../lib/dom.js";
import { ago, clock, count, dateTime, number } from "../../lib/format.js";
import { go, href, hrefWith, path } from "../../lib/router.js";
import { noteFilters } from "../../lib/trail.js";
import { heatmap } from "./heatmap.js";
import { conversations, outcomes } from "./outcomes.js";
import {
  applyChoice,
  rangeFields,
  rangeQuery,
  rangeName,
  runsLink,
  timeRange,
  USUAL_RANGE,
} from "./parts.js";
import { agreementLine, problems } from "./problems.js";
import { failures, pairs, waits } from "./rankings.js";
import { headlines } from "./rates.js";
import { scores, tokens, tools } from "./results.js";
import { transfers } from "./transfers.js";
import { trends } from "./trends.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { ChangesRow, HealthRow, OutcomesRow, Page } from "../../lib/types.js" */
/** @import { RunsLink } from "./parts.js" */
/** @import { Panel } from "./types.js" */
/** @typedef {(panel: Panel<any>, link: RunsLink, worse: ChangesRow[]) => Child} Draw */

const REFRESH_MS = 5 * 60_000;
const NO_SCORES = "No scores. Give them with recorder.score(…), or adk-inspect scores.";
/** Each tab's, in the page's order. @type {Record<string, {title: string, none: string, draw: Draw}>} */
const RESULTS = {
  problems: { title: "Problems", none: "No problem in this range", draw: problems },
  conversations: { title: "Conversations by version", none: "No runs", draw: conversations },
  trends: { title: "Rates over time", none: "No runs", draw: trends },
  outcomes: { title: "Outcomes and loops by version", none: "No runs", draw: outcomes },
  tools: { title: "Tools", none: "No tool was called", draw: tools },
  scores: { title: "Scores", none: NO_SCORES, draw: scores },
  tokens: { title: "Tokens, cost and time to an answer", none: "No model answered", draw: tokens },
};
/** @type {typeof RESULTS} */
const BEHAVIOUR = {
  "tool-calls": { title: "Tool calls per run", none: "No runs", draw: heatmap },
  "tool-pairs": { title: "Consecutive tools", none: "No run called two tools", draw: pairs },
  transfers: { title: "Transfers", none: "No transfers between agents", draw: transfers },
  time: { title: "Model wait and tool wait", none: "No steps are kept", draw: waits },
  errors: { title: "Failures", none: "No failures", draw: failures },
};

/** @param {Page} page */
export function overview(page) {
  const { params, query, me, signal } = page;
  noteFilters(path`/apps/${params.app}/dashboards`, query);
  const versions = select("version", versionChoices(query.version, []), query.version ?? "");
  const apps = [...new Set([...me.apps.map(({ name }) => name), params.app])];
  const controls = form(
    { class: "filters", onchange: applyChoice },
    ({ app, version, ...range }) => {
      const chosen = {
        tab: query.tab,
        version: app === params.app && version,
        ...rangeQuery(range, query),
      };
      go(href(path`/apps/${app}/dashboards`, chosen));
    },
    field("App", select("app", apps, params.app)),
    field("Version", versions),
    rangeFields(query),
  );
  const stale = h("div", { hidden: true, role: "status" });
  /** @returns {Promise<Child>} */
  const draw = () =>
    drawPanels(page, refresh, (rows) => {
      const choices = select("", versionChoices(query.version, rows), query.version ?? "");
      versions.replaceChildren(...choices.options);
      versions.value = query.version ?? "";
    });
  const body = load(draw);
  let drawnAt = Date.now();

  /** What is shown stays until its successor is ready, and the focus stays where it was. */
  async function refresh() {
    drawnAt = Date.now();
    try {
      const fresh = await draw();
      const stops = () => [...body.querySelectorAll("a, button, summary, [tabindex]")];
      const focused = stops().findIndex((stop) => stop === document.activeElement);
      fill(body, fresh);
      /** @type {HTMLElement | undefined} */ (stops()[focused])?.focus({ preventScroll: true });
      stale.hidden = true;
    } catch (error) {
      if (wasAbandoned(error)) return;
      const cause = error instanceof Error ? error.message : "";
      fill(stale, notice("warn", `These figures could not be refreshed. ${cause}`));
      stale.hidden = false;
    }
  }

  // Queries cost money, so a hidden tab waits until it is looked at.
  const timer = setInterval(() => document.hidden || refresh(), REFRESH_MS);
  const catchUp = () => document.hidden || Date.now() - drawnAt < REFRESH_MS || refresh();
  document.addEventListener("visibilitychange", catchUp, { signal });
  signal.addEventListener("abort", () => clearInterval(timer));

  const lead = "What is wrong, for whom, and since which release. Every figure opens its runs.";
  const isBehaviour = query.tab === "behaviour";
  const tabs = [
    { label: "Results", href: hrefWith({ tab: null }), current: !isBehaviour },
    { label: "Behaviour", href: hrefWith({ tab: "behaviour" }), current: isBehaviour },
  ];
  return frame({ title: "Dashboards", lead, actions: controls, tabs }, stale, body);
}

/** @param {string | undefined} chosen @param {OutcomesRow[]} rows
 * @returns {(string | [string, string])[]} */
function versionChoices(chosen, rows) {
  const names = new Set([...rows.map((row) => row.agentVersion), ...(chosen ? [chosen] : [])]);
  return [["", "All versions"], ...names];
}

/** @param {Page} page @param {() => Promise<void>} refresh @param {(rows: OutcomesRow[]) => void} found */
async function drawPanels({ api, params: { app }, query }, refresh, found) {
  /** @param {string} name @param {Page["query"]} scope @returns {Promise<Panel<any>>} */
  const read = (name, scope) => api.get(path`/apps/${app}/panels/${name}`, scope);
  let range = timeRange(query);
  /** @type {Panel<OutcomesRow>} */
  let all = await read("outcomes", range);
  /** @type {string | null} */
  let lastRunAt = null;
  const isUsualRange = rangeName(query.range) === USUAL_RANGE && !query.since && !query.until;
  if (!all.rows.length && isUsualRange) {
    [{ latestRunAt: lastRunAt }] = (await read("health", timeRange({ range: "400d" }))).rows;
    if (lastRunAt)
      all = await read("outcomes", (range = timeRange({}, Date.parse(lastRunAt) + 1000)));
  }
  found(all.rows);

  const link = runsLink(app);
  const panels = query.tab === "behaviour" ? BEHAVIOUR : RESULTS;
  const scope = { ...range, version: query.version };
  const rows = all.rows.filter((row) => !query.version || row.agentVersion === query.version);
  /** One panel that fails leaves the others standing. @param {string} name */
  const attempt = async (name) => {
    try {
      return name === "outcomes" ? { ...all, rows } : await read(name, scope);
    } catch (error) {
      if (wasAbandoned(error)) throw error;
      return problem(error, refresh);
    }
  };
  const [health, compared, ...answers] = await Promise.all([
    read("health", scope),
    rows.length && panels === RESULTS ? attempt("changes") : null,
    ...(rows.length ? Object.keys(panels).map(attempt) : []),
  ]);
  const head = [
    healthLine(health, link, refresh),
    all.warnings.map((warning) => notice("warn", warning)),
    lastRunAt &&
      notice(
        "accent",
        `Nothing ran in the last 7 days. This is the week up to the last run, on ${dateTime(lastRunAt)}.`,
      ),
  ];
  if (!rows.length) {
    const advice =
      "Choose a longer range, add the recorder to the agent, or run adk-inspect backfill.";
    return [head, card({}, empty("No runs in this range", advice))];
  }
  /** @type {ChangesRow[]} */
  const worse =
    !compared || compared instanceof Node ? [] : compared.rows.filter((row) => row.looksWorse);
  const cards = Object.values(panels).map(({ title, none, draw }, n) => {
    const answer = answers[n];
    if (answer instanceof Node) return card({ title }, answer);
    const drawn = answer.rows.length ? draw(answer, link, worse) : h("p", { class: "none" }, none);
    const lead = answer.agreement && agreementLine(answer.agreement);
    return card({ title, lead }, drawn, footnote(answer));
  });
  const [first, ...rest] = cards;
  if (panels === BEHAVIOUR) return [head, first, h("div", { class: "panel-pairs" }, rest)];
  const others = worse.filter(({ measure }) => measure !== "new_problem"); // the table has those
  return [
    head,
    first,
    compared instanceof Node ? card({ title: "Changes" }, compared) : headlines(others, link),
    rest,
  ];
}

/** @param {Panel<unknown>} panel */
function footnote({ note, truncated, coverage }) {
  const cut = truncated && " Only the newest or commonest rows are shown.";
  const partial =
    coverage &&
    coverage.coveredRuns < coverage.runs &&
    h(
      "strong",
      null,
      `Covers ${number(coverage.coveredRuns)} of ${count(coverage.runs, "run")} in full. `,
      "The others were recorded with fewer facts, and what they lack counts as unknown. ",
    );
  return h("p", { class: "panel-note" }, partial, note, cut);
}

/** How far the figures can be trusted.
 * @param {Panel<HealthRow>} panel @param {RunsLink} link @param {() => Promise<void>} refresh */
function healthLine({ rows: [health], generatedAt, note }, link, refresh) {
  const evicted = `${number(health.evictedRuns)} evicted`;
  const items = [
    h("li", null, count(health.runs, "run"), " recorded"),
    health.latestRunAt && h("li", null, "Latest ", time(health.latestRunAt, ago)),
    h(
      "li",
      { title: note },
      health.evictedRuns ? h("a", { href: link(health.evictedQuery) }, evicted) : evicted,
    ),
    h(
      "li",
      { title: note, class: health.droppedRuns > 0 && "lost" },
      `${number(health.droppedRuns)} dropped`,
    ),
    health.droppedScores > 0 &&
      h("li", { class: "lost" }, `${count(health.droppedScores, "score")} dropped`),
    health.hookErrors > 0 && h("li", { class: "lost" }, count(health.hookErrors, "recorder fault")),
  ];
  return h(
    "div",
    { class: "health row" },
    h("ul", { "aria-label": "State of the data" }, items),
    h(
      "span",
      { class: "row push" },
      h("span", null, "Updated at ", time(generatedAt, clock), ", and every 5 minutes"),
      action("Refresh", refresh, { icon: "refresh", class: "small" }),
    ),
  );
}
