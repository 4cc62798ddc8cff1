/** One trace: a waterfall or a graph of its spans, beside the chosen span. */

import { action, copy } from "../../components/actions.js";
import { notice } from "../../components/badges.js";
import { segments } from "../../components/filters.js";
import { card, frame, sessionFrame } from "../../components/frame.js";
import { load } from "../../components/states.js";
import { masked, time } from "../../components/text.js";
import { fill, h } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { href, path, place, remember, sessionPath } from "../../lib/router.js";
import { backTo } from "../../lib/trail.js";
import { graph } from "./graph.js";
import { briefSubjects, figures, notices, totalFigures, tracesPath } from "./parts.js";
import { spanPanel } from "./span.js";
import { waterfall } from "./waterfall.js";

/** @import { Page, SpanView, TraceView } from "../../lib/types.js" */
/** @import { Branch, Drawing } from "./types.js" */

const MOST_NAMED = 10;

/** @param {Page} page */
export function tracePage(page) {
  const { api, params } = page;
  const route = tracesPath(params) + path`/${params.traceId}`;
  const siblings = h("a", { class: "button", hidden: true }, "All traces of this session");
  let reveal = () => {};
  const body = load(
    async () => {
      /** @type {TraceView} */
      const trace = await api.get(route);
      const view = explorer(page, route, trace);
      reveal = view.reveal;
      const session = params.user ? null : trace.sessionId;
      siblings.href = href(tracesPath(params), { session, trace: trace.traceId });
      siblings.hidden = !params.user && !session;
      return [
        notices(trace.notices),
        resultsWithoutSpan(page, trace),
        card({}, figures([["Started", time(trace.start)], ...totalFigures(trace)])),
        view.element,
      ];
    },
    () => reveal(),
  );
  const copyId = action("Copy trace id", () => copy(params.traceId, "Trace id"), { icon: "copy" });
  const actions = [copyId, siblings];
  if (params.user) return sessionFrame(page, { tab: "Traces", actions }, body);
  const crumbs = [{ label: "Traces", href: backTo(tracesPath(params)) }, { label: params.app }];
  return frame({ title: `Trace ${params.traceId}`, name: "Trace", crumbs, actions }, body);
}

/** @param {Page} page @param {TraceView} trace */
function resultsWithoutSpan({ params }, { missing }) {
  const results = missing.filter(({ eventId }) => eventId);
  const links = results
    .slice(0, MOST_NAMED)
    .map(({ eventId, tool }, n) => [
      n > 0 && ", ",
      h("a", { href: href(sessionPath(params), { eventId }) }, masked(tool ?? "")),
    ]);
  const what = `Spans are missing for ${count(results.length, "tool result")} in the conversation: `;
  return links.length > 0 && notice("warn", what, links, results.length > MOST_NAMED ? "…" : ".");
}

/** The spans as a tree, with a stand-in above those whose parent is missing.
 * @param {TraceView} trace @returns {Branch[]} the roots */
function grow({ spans, missing }) {
  const absent = new Set(missing.map(({ spanId }) => spanId));
  /** @type {Map<string | null, Branch>} */
  const byId = new Map();
  /** @type {Branch[]} */
  const roots = [];
  /** @param {string} id @param {SpanView | null} span @param {Branch | null} parent */
  const add = (id, span, parent) => {
    const siblings = parent?.children ?? roots;
    const depth = parent ? parent.depth + 1 : 0;
    const branch = { id, span, parent, depth, children: [], position: siblings.length + 1 };
    siblings.push(branch);
    byId.set(id, branch);
  };
  for (const span of spans) {
    const above = span.parentSpanId;
    if (above && absent.has(above) && !byId.has(above)) add(above, null, null);
    add(span.spanId, span, byId.get(above) ?? null);
  }
  return roots;
}

/** The failure that the others came from, or else the root. @param {SpanView[]} spans */
function mostTelling(spans) {
  const failed = spans.filter(({ status }) => status === "error");
  const passedOn = new Set(failed.map(({ parentSpanId }) => parentSpanId));
  return failed.find(({ spanId }) => !passedOn.has(spanId)) ?? spans[0];
}

/** @param {Page} page @param {string} route @param {TraceView} trace */
function explorer(page, route, trace) {
  const [roots, brief] = [grow(trace), briefSubjects(trace.spans)];
  const [stage, panel] = [h("div"), spanPanel(page, route, trace.spans)];
  let chosen =
    trace.spans.find(({ spanId }) => spanId === page.query.spanId) ?? mostTelling(trace.spans);
  /** @type {Drawing} */
  let drawing;
  let noting = 0;
  const reveal = () => {
    drawing.select(chosen);
    panel.show(chosen);
  };
  /** @param {SpanView} span */
  const choose = (span) => {
    chosen = span;
    reveal();
    // Browsers limit how often the address may change, and a held key would pass that.
    clearTimeout(noting);
    // A link changes the address a moment before this page is told that it was left.
    const here = place().path;
    const isLeft = () => page.signal.aborted || place().path !== here;
    noting = setTimeout(() => isLeft() || remember({ spanId: span.spanId }), 150);
  };
  /** @param {string | undefined} shape */
  const draw = (shape) => {
    drawing =
      shape === "graph"
        ? graph(roots, brief, choose)
        : waterfall(roots, trace.durationMs, brief, choose);
    fill(stage, drawing.element);
  };
  const shapes = Object.entries({ waterfall: "Waterfall", graph: "Graph" });
  const shape = page.query.shape === "graph" ? "graph" : "waterfall";
  const switcher = segments("Drawing", shapes, shape, (shape) => {
    remember({ shape: shape === "graph" && shape });
    draw(shape);
    drawing.select(chosen);
  });
  const failed = trace.spans.filter(({ status }) => status === "error");
  const nextError = () => choose(failed[(failed.indexOf(chosen) + 1) % failed.length]);
  const actions = [
    failed.length > 0 && action("Next error", nextError, { icon: "alert", class: "small danger" }),
    switcher,
  ];
  draw(shape);
  const drawn = card({ title: "Spans", actions }, stage);
  return { element: h("div", { class: "trace-explorer" }, drawn, panel.element), reveal };
}
