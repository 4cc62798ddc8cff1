/** The six panels of one app, drawn afresh every five minutes. */

import { action, wasAbandoned } from "../../components/actions.js";
import { notice } from "../../components/badges.js";
import { field, form, select } from "../../components/filters.js";
import { card, frame } from "../../components/frame.js";
import { empty, load, problem } from "../../components/states.js";
import { time } from "../../components/text.js";
import { fill, h } from "../../lib/dom.js";
import { ago, clock, count, dateTime, number } from "../../lib/format.js";
import { go, href, path } from "../../lib/router.js";
import { heatmap } from "./heatmap.js";
import { headlines, outcomes } from "./outcomes.js";
import { applyChoice, rangeFields, rangeQuery, runsLink, timeRange } from "./parts.js";
import { failures, pairs, waits } from "./rankings.js";
import { transfers } from "./transfers.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Page } from "../../lib/types.js" */
/** @import { RunsLink } from "./parts.js" */
/** @import { Health, Panel, Version } from "./types.js" */

const REFRESH_MS = 5 * 60_000;
/** @type {Record<string, {title: string, none: string, draw: (panel: Panel<any>, link: RunsLink) => Child}>} */
const PANELS = {
  "tool-calls": { title: "Tool calls per run", none: "No runs", draw: heatmap },
  "tool-pairs": { title: "Consecutive tools", none: "No run called two tools", draw: pairs },
  transfers: { title: "Transfers", none: "No transfers", draw: transfers },
  time: { title: "Model wait and tool wait", none: "No steps are kept", draw: waits },
  errors: { title: "Failures", none: "No failures", draw: failures },
};

/** @param {Page} page */
export function overview(page) {
  const { params, query, me, signal } = page;
  const versions = select("version", versionChoices(query.version, []), query.version ?? "");
  const apps = [...new Set([...me.apps.map(({ name }) => name), params.app])];
  const controls = form(
    { class: "filters", onchange: applyChoice },
    ({ app, version, ...range }) => {
      const chosen = { version: app === params.app && version, ...rangeQuery(range, query) };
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

  const lead = "How each release behaves. Every figure opens the runs behind it.";
  return frame({ title: "Dashboards", lead, actions: controls }, stale, body);
}

/** @param {string | undefined} chosen @param {Version[]} rows @returns {(string | [string, string])[]} */
function versionChoices(chosen, rows) {
  const names = new Set([...rows.map((row) => row.agentVersion), ...(chosen ? [chosen] : [])]);
  return [["", "All versions"], ...names];
}

/** @param {Page} page @param {() => Promise<void>} refresh @param {(rows: Version[]) => void} found */
async function drawPanels({ api, params: { app }, query }, refresh, found) {
  /** @param {string} name @param {Page["query"]} scope @returns {Promise<Panel<any>>} */
  const read = (name, scope) => api.get(path`/apps/${app}/panels/${name}`, scope);
  let range = timeRange(query);
  /** @type {Panel<Version>} */
  let all = await read("outcomes", range);
  /** @type {string | null} */
  let lastRunAt = null;
  if (!all.rows.length && !(query.range || query.since || query.until)) {
    [{ latestRunAt: lastRunAt }] = (await read("health", timeRange({ range: "400d" }))).rows;
    if (lastRunAt)
      all = await read("outcomes", (range = timeRange({}, Date.parse(lastRunAt) + 1000)));
  }
  found(all.rows);

  const link = runsLink(app);
  const scope = { ...range, version: query.version };
  /** One panel that fails leaves the others standing. @param {string} name */
  const panel = async (name) => {
    const { title, none, draw } = PANELS[name];
    try {
      const answer = await read(name, scope);
      const drawn = answer.rows.length ? draw(answer, link) : h("p", { class: "none" }, none);
      return card({ title }, drawn, footnote(answer));
    } catch (error) {
      if (wasAbandoned(error)) throw error;
      return card({ title }, problem(error, refresh));
    }
  };
  const shown = all.rows.filter((row) => !query.version || row.agentVersion === query.version);
  const [health, calls, tools, graph, wait, errors] = await Promise.all([
    read("health", scope),
    ...(shown.length ? Object.keys(PANELS).map(panel) : []),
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
  if (!shown.length) {
    const advice =
      "Choose a longer range, add the recorder to the agent, or run adk-inspect backfill.";
    return [head, card({}, empty("No runs in this range", advice))];
  }
  return [
    head,
    headlines(all.rows, shown, link),
    card(
      { title: "Outcomes and loops by version" },
      outcomes(all.rows, shown, link),
      footnote(all),
    ),
    calls,
    h("div", { class: "panel-pairs" }, tools, graph, wait, errors),
  ];
}

/** @param {Panel<unknown>} panel */
function footnote({ note, truncated }) {
  const cut = truncated && " Only the newest or commonest rows are shown.";
  return h("p", { class: "panel-note" }, note, cut);
}

/** How far the figures can be trusted.
 * @param {Panel<Health>} panel @param {RunsLink} link @param {() => Promise<void>} refresh */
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
