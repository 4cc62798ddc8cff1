/** What the three pages share: links, the time range, and small drawings. */

import { badge } from "../../components/badges.js";
import { field, input, select } from "../../components/filters.js";
import { findingLook } from "../../components/findings.js";
import { icon } from "../../components/icons.js";
import { table } from "../../components/table.js";
import { h } from "../../lib/dom.js";
import { words } from "../../lib/format.js";
import { href, path } from "../../lib/router.js";
import { backTo } from "../../lib/trail.js";

/** @import { Child, Props } from "../../lib/dom.js" */
/** @import { Table } from "../../components/table.js" */
/** @import { FindingView, Page, RunView, Tone } from "../../lib/types.js" */
/** @typedef {(query: Record<string, string>) => string} RunsLink */

export const HOUR = 3_600_000;
export const USUAL_RANGE = "7d";
/** @type {Record<string, [label: string, hours: number]>} */
const RANGES = {
  "1h": ["Last hour", 1],
  "6h": ["Last 6 hours", 6],
  "24h": ["Last 24 hours", 24],
  "7d": ["Last 7 days", 7 * 24],
  "30d": ["Last 30 days", 30 * 24],
  "90d": ["Last 90 days", 90 * 24],
  "400d": ["Last 400 days", 400 * 24],
};
/** @type {Record<string, Tone>} */
export const OUTCOMES = {
  answered: "ok",
  paused: "accent",
  model_error: "bad",
  failed: "bad",
  cancelled: "warn",
  unanswered: "warn",
};

/** An address may hold anything. @param {string} [range] */
export const rangeName = (range = "") => (Object.hasOwn(RANGES, range) ? range : USUAL_RANGE);

/** The API's `since` and `until`. A named range ends at `end`.
 * @param {Page["query"]} query @param {number} [end] */
export function timeRange({ since, until, range }, end = Date.now()) {
  if (since || until) return { since, until };
  const [, hours] = RANGES[rangeName(range)];
  return { since: new Date(end - hours * HOUR).toJSON(), until: new Date(end).toJSON() };
}

/** The range's fields. `rangeQuery` reads them. @param {Page["query"]} query */
export function rangeFields({ since, until, range }) {
  const fixed = Boolean(since || until);
  /** @type {[string, string][]} */
  const choices = Object.entries(RANGES).map(([name, [label]]) => [name, label]);
  choices.push(["fixed", "Between…"]);
  /** @param {string} label @param {string} name @param {string | undefined} at */
  const moment = (label, name, at) =>
    field(label, input(name, localTime(at), { type: "datetime-local" }));
  return [
    field("Time range", select("range", choices, fixed ? "fixed" : rangeName(range))),
    fixed && [
      moment("From", "since", since),
      moment("To", "until", until),
      h("button", { type: "submit" }, "Apply"),
    ],
  ];
}

/** @param {Record<string, string>} fields @param {Page["query"]} before */
export function rangeQuery({ range, since, until }, before) {
  if (range !== "fixed") return { range, since: null, until: null };
  const was = timeRange(before);
  /** A field that was left alone keeps its seconds.
   * @param {string | undefined} typed @param {string | undefined} old */
  const read = (typed, old) =>
    typed === undefined || typed === localTime(old) ? old : new Date(typed).toJSON();
  return { range: null, since: read(since, was.since), until: read(until, was.until) };
}

/** @param {string | undefined} at */
function localTime(at) {
  const time = new Date(at ?? NaN);
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 16) ?? "";
}

/** A choice in a list applies at once. @param {Event} event */
export function applyChoice({ target }) {
  if (target instanceof HTMLSelectElement) target.form?.requestSubmit();
}

/** @param {string} app @returns {RunsLink} */
export const runsLink = (app) => (query) => href(path`/apps/${app}/runs`, query);

/** The start lets the store skip other days. @param {string} app @param {RunView} run */
export function runHref(app, run) {
  return href(path`/apps/${app}/runs/${run.runId}`, { at: run.startedAt });
}

/** @param {Page} page */
export function dashboardCrumbs({ params: { app }, query: { version, range, since, until } }) {
  const back = backTo(path`/apps/${app}/dashboards`, { version, range, since, until });
  return [{ label: "Dashboards", href: back }, { label: app }];
}

/** The ways from a session's id to its traces and its words, for those who may follow them.
 * @param {Page} page @param {string} session @param {string} [invocationId] */
export function sessionLinks({ params: { app }, me }, session, invocationId) {
  const traced = me.apps.some(({ name, traces }) => name === app && traces);
  const traces = href(path`/apps/${app}/traces`, { session });
  const conversation = href("/open", isStandIn(session) ? { app } : { app, session, invocationId });
  return [
    traced &&
      !isStandIn(session) &&
      me.permissions.includes("search_traces") &&
      h("a", { class: "button", href: traces }, icon("trace"), "Session’s traces"),
    h(
      "a",
      { class: "button", href: conversation, title: "This asks for a ticket" },
      icon("message"),
      "Conversation",
    ),
  ];
}

/** It takes the place of an id that holds something personal, and finds nothing. @param {string} id */
export const isStandIn = (id) => /^id-[0-9a-f]{32}$/.test(id);

/** A table that shows its first rows, and the others when asked.
 * @template Row @param {number} few @param {Table<Row>} options */
export function firstRows(few, { rows, ...options }) {
  return table({
    ...options,
    rows: rows.slice(0, few),
    cursor: rows.length > few ? "rest" : null,
    more: async () => ({ rows: rows.slice(few), cursor: null }),
  });
}

export const unknown = () =>
  h("span", { class: "muted", title: "These runs were recorded without it" }, "Unknown");

/** @param {number | null} value */
export const score = (value) =>
  value?.toLocaleString(undefined, { maximumFractionDigits: Math.abs(value) < 1 ? 3 : 2 }) ?? "–";

/** @param {RunView} run */
export function outcomeBadge(run) {
  return badge(words(run.outcome), OUTCOMES[run.outcome] ?? "neutral");
}

/** A finding's title and tone, as in a conversation.
 * @param {{type: string, severity: string}} finding */
export const lookOf = (finding) => findingLook(/** @type {FindingView} */ (finding));

/** A row of headline figures. @param {[label: string, figure: Child][]} pairs */
export function figures(pairs) {
  const items = pairs.map(([label, figure]) =>
    h("div", null, h("dt", null, label), h("dd", null, figure)),
  );
  return h("dl", { class: "card run-figures" }, items);
}

/** @param {Child} name */
export const code = (name) => h("code", null, name);

/** A length in CSS. @param {number} part @param {number} whole */
export const share = (part, whole) => `${whole > 0 ? (100 * part) / whole : 0}%`;

/** A bar that only repeats the figure beside it.
 * @param {number} part @param {number} whole @param {string} colour */
export function bar(part, whole, colour) {
  return h(
    "span",
    { class: "meter" },
    h("i", { class: colour, style: { width: share(part, whole) } }),
  );
}

/** @param {[colour: string, label: Child][]} keys */
export function legend(keys) {
  const items = keys.map(([colour, label]) => h("li", null, h("i", { class: colour }), label));
  return h("ul", { class: "chart-legend" }, items);
}

/** A drawing with many marks is one stop for Tab, and arrow keys move within it.
 * @param {HTMLElement} drawing @param {HTMLElement[]} marks from left to right */
export function arrowKeys(drawing, marks) {
  for (const [n, mark] of marks.entries()) mark.tabIndex = n ? -1 : 0;
  drawing.addEventListener("keydown", (event) => {
    const from = marks.indexOf(/** @type {HTMLElement} */ (event.target));
    /** @type {Record<string, number>} */
    const moves = {
      ArrowLeft: from - 1,
      ArrowDown: from - 1,
      ArrowRight: from + 1,
      ArrowUp: from + 1,
      Home: 0,
      End: marks.length - 1,
    };
    if (from < 0 || event.altKey || event.metaKey || !(event.key in moves)) return;
    event.preventDefault();
    const next = marks[moves[event.key]] ?? marks[from];
    marks[from].tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  });
  return drawing;
}

/** The name of a mark, for a pointer and a screen reader. @param {string} text @returns {Props} */
export const named = (text) => ({ title: text, "aria-label": text });
