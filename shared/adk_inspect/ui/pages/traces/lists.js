/** An app's sessions, traces and spans across users, as metadata. */

import { field, filters, form, input, select } from "../../components/filters.js";
import { card, frame } from "../../components/frame.js";
import { icon } from "../../components/icons.js";
import { empty, load } from "../../components/states.js";
import { table } from "../../components/table.js";
import { masked, time } from "../../components/text.js";
import { h } from "../../lib/dom.js";
import { count, dayRange, duration, number } from "../../lib/format.js";
import { go, href, hrefWith } from "../../lib/router.js";
import { noteFilters } from "../../lib/trail.js";
import { kindIcon, notices, spanName, statusBadge, tracesPath } from "./parts.js";

/** @import { Column } from "../../components/table.js" */
/** @import { Page, RowView } from "../../lib/types.js" */

const VIEWS = { session: "Sessions", trace: "Traces", span: "Spans" };
/** @type {Record<string, [label: string, hours: number]>} */
const RANGES = {
  "1h": ["Last hour", 1],
  "24h": ["Last 24 hours", 24],
  "7d": ["Last 7 days", 7 * 24],
  "30d": ["Last 30 days", 30 * 24],
};
const SORTS = {
  "start desc": "Newest first",
  "start asc": "Oldest first",
  "duration desc": "Slowest first",
  "duration asc": "Fastest first",
  "tokens desc": "Most tokens",
  "name asc": "By name",
};
const LOOKUPS = { traceId: "Trace id", invocationId: "Invocation id", sessionId: "Session id" };
/** Whole or shortened. Digits alone are more often a session's id, unless as many as lists show. */
const TRACE_ID = /^(?:\d{8}|\d{32}|(?=\d*[a-f.…])[0-9a-f]{6,32}(?:…|\.{3})?)$/i;

/** @param {Page["query"]} query */
const lookedUp = (query) => Object.keys(LOOKUPS).find((name) => query[name]);

/** @param {Page} page */
export function listsPage(page) {
  const { params, query, me } = page;
  const view = Object.keys(VIEWS).find((name) => name === query.view) ?? "trace";
  const tabs = Object.entries(VIEWS).map(([name, label]) => ({
    label,
    href: hrefWith({ view: name }),
    current: name === view,
  }));
  const apps = me.apps.filter(({ traces }) => traces).map(({ name }) => name);
  /** @param {Event & {target: HTMLSelectElement}} event */
  const onchange = ({ target }) => go(href(tracesPath({ app: target.value }), query));
  const actions = [
    apps.length > 1 && select("app", apps, params.app, { "aria-label": "App", onchange }),
    lookup(page, view),
  ];
  const lead = `Every user of ${params.app}. Times, names and counts, and no content.`;
  return frame(
    { title: "Traces", lead, actions, tabs },
    filterRow(page),
    load(() => results(page, view)),
  );
}

/** @param {Page} page @param {string} view */
function lookup({ params, query }, view) {
  const given = lookedUp(query);
  const kind = select("kind", Object.entries(LOOKUPS), given, { "aria-label": "Kind of id" });
  /** Guesses the kind, until the reader has chosen one. */
  const oninput = () => {
    if (kind.dataset.chosen) return;
    const id = box.value.trim();
    const other = /^e-[0-9a-f-]{36}$/.test(id) ? "invocationId" : "sessionId";
    kind.value = TRACE_ID.test(id) ? "traceId" : other;
  };
  kind.addEventListener("change", () => (kind.dataset.chosen = "yes"));
  const props = { "aria-label": "Id to look up", placeholder: "Paste an id", oninput };
  const box = input("id", given && query[given], props);
  return form(
    { class: "trace-lookup", role: "search" },
    ({ kind, id }) =>
      go(href(tracesPath(params), { view: kind !== "traceId" && view, [kind]: id })),
    box,
    kind,
    h("button", null, icon("search"), "Look up"),
  );
}

/** A lookup reaches as far back as the source does. @param {Page["query"]} query */
function rangeOf(query) {
  return query.range ?? (lookedUp(query) ? "any" : "7d");
}

/** @param {Page} page */
function filterRow({ query }) {
  const range = rangeOf(query);
  /** @type {[string, string][]} */
  const ranges = Object.entries(RANGES).map(([name, [label]]) => [name, label]);
  if (lookedUp(query)) ranges.push(["any", "Any time"]);
  ranges.push(["days", "Choose days…"]);
  /** @param {string} name */
  const milliseconds = (name) => input(name, query[name], { type: "number", min: 0, step: "any" });
  const statuses = Object.entries({ "": "Any", error: "Error", ok: "OK" });
  const row = filters(
    field("Time", select("range", ranges, range)),
    range === "days" && [
      field("From", input("from", query.from, { type: "date" })),
      field("To", input("to", query.to, { type: "date" })),
    ],
    field("Status", select("status", statuses, query.status)),
    field("Span name", input("name", query.name, { placeholder: "A tool, agent or model" })),
    field("At least, ms", milliseconds("minDurationMs")),
    field("At most, ms", milliseconds("maxDurationMs")),
    field("Order", select("sort", Object.entries(SORTS), query.sort)),
    h("button", { type: "submit", name: "apply" }, "Apply"),
  );
  row.classList.add("trace-filters");
  return row;
}

/** @param {Page["query"]} query @param {string} view */
function search(query, view) {
  const range = rangeOf(query);
  const minute = Math.floor(Date.now() / 60_000) * 60_000;
  const since = Object.hasOwn(RANGES, range) && new Date(minute - RANGES[range][1] * 3_600_000);
  const [sort, order] = (query.sort ?? "").split(" ");
  const { status, name, minDurationMs, maxDurationMs, traceId, sessionId, invocationId } = query;
  return {
    ...(range === "days" ? dayRange(query.from, query.to) : { since: since && since.toJSON() }),
    ...{ view, status, name, minDurationMs, maxDurationMs, sort, order },
    ...{ traceId, sessionId, invocationId },
  };
}

/** @param {Page} page @param {string} view */
async function results({ api, params, query }, view) {
  const [route, asked] = [tracesPath(params), search(query, view)];
  const answer = await api.get(route, asked);
  if (query.traceId && view === "trace" && answer.rows.length === 1) {
    go(href(`${route}/${answer.rows[0].traceId}`), { replace: true });
    return null;
  }
  noteFilters(route, query);
  if (!answer.rows.length) {
    const reset = h("a", { class: "button", href: href(route, { view }) }, "Clear the filters");
    const advice = "Widen the time range. New spans can take a few minutes to arrive.";
    const isFiltered = Object.keys(query).some((name) => name !== "view");
    return [
      notices(answer.notices),
      card({}, empty(`No ${view}s match`, advice, isFiltered && reset)),
    ];
  }
  /** @param {RowView} row */
  const link = ({ sessionId, traceId, spanId }) =>
    view === "session"
      ? href(route, { session: sessionId })
      : href(`${route}/${traceId}`, { spanId });
  /** @param {string} cursor */
  const more = async (cursor) => {
    const next = await api.get(route, { ...asked, cursor });
    return { rows: next.rows, cursor: next.nextCursor };
  };
  const { rows, total, cut, nextCursor: cursor } = answer;
  const title = count(total, view) + (cut ? ", and more" : "");
  const list = table({ label: title, columns: columns(view, rows), rows, link, cursor, more });
  return [notices(answer.notices), card({ title }, list)];
}

/** @param {string} view @param {RowView[]} rows @returns {Column<RowView>[]} */
function columns(view, rows) {
  const longest = Math.max(...rows.map((row) => row.durationMs), 1);
  /** @param {RowView} row */
  const took = (row) => {
    const style = { "--share": Math.min(row.durationMs / longest, 1) };
    return h("span", { class: "took", style }, duration(row.durationMs), h("i"));
  };
  /** @param {string | null} id */
  const id = (id) => h("span", { class: "mono clipped", title: id }, id ?? "–");
  /** @param {RowView} row */
  const name = (row) =>
    h("span", { class: "named" }, row.kind && kindIcon(row.kind), h("span", null, spanName(row)));
  /** @type {Record<string, Column<RowView>>} */
  const all = {
    name: { label: view === "span" ? "Span" : "Trace", cell: name },
    trace: { label: "Trace id", cell: (row) => id(row.traceId?.slice(0, 8) ?? null) },
    session: { label: "Session", cell: (row) => id(row.sessionId) },
    agent: { label: "Agent", cell: (row) => masked(row.agent ?? "–") },
    status: { label: "Status", cell: statusBadge },
    start: { label: "Started", cell: (row) => time(row.start) },
    traces: { label: "Traces", cell: (row) => number(row.traceCount), number: true },
    spans: { label: "Spans", cell: (row) => number(row.spanCount), number: true },
    tokens: { label: "Tokens", cell: (row) => number(row.tokens?.total), number: true },
    duration: { label: "Duration", cell: took, number: true },
  };
  const chosen = {
    session: "session agent status start traces spans tokens duration",
    trace: "name trace session status start spans tokens duration",
    span: "name trace session status start tokens duration",
  }[view];
  // On a tablet, Duration would otherwise lie off the screen.
  const spare = matchMedia("(max-width: 64rem)").matches ? ["trace", "spans"] : [];
  return (chosen ?? "").split(" ").flatMap((key) => (spare.includes(key) ? [] : [all[key]]));
}
