/** What the pages about traces have in common. */

import { badge, notice } from "../../components/badges.js";
import { icon } from "../../components/icons.js";
import { masked, prose } from "../../components/text.js";
import { h } from "../../lib/dom.js";
import { duration, number } from "../../lib/format.js";
import { href, path, sessionPath } from "../../lib/router.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Page } from "../../lib/types.js" */
/** @import { IconName } from "../../components/icons.js" */
/** @import { Evaluation, Kind, Notice, Tokens, Totals } from "./types.js" */

/** @type {Record<Kind, IconName>} */
const ICONS = { run: "trace", agent: "agent", model: "message", tool: "tool", other: "clock" };
const SCORE = new Intl.NumberFormat(undefined, { maximumFractionDigits: 3 });

/** @param {Kind} kind */
export function kindIcon(kind) {
  return h("span", { class: `span-icon kind-${kind}` }, icon(ICONS[kind]));
}

/** ADK's names are an operation and its subject. @param {{name: string, kind: Kind | null}} span */
export function nameParts({ name, kind }) {
  const space = name.indexOf(" ");
  return kind === "other" || space < 0 ? ["", name] : [name.slice(0, space), name.slice(space + 1)];
}

/** @param {{name: string, kind: Kind | null}} span */
export function spanName(span) {
  const [operation, subject] = nameParts(span);
  return [operation && h("span", { class: "muted" }, `${operation} `), masked(subject)];
}

/** @param {{status: "ok" | "error", errorType?: string | null, incomplete?: boolean}} item */
export function statusBadge({ status, errorType, incomplete }) {
  if (status === "ok" && incomplete) {
    return badge("Incomplete", "warn", { icon: "alert", title: "Some spans are missing" });
  }
  return status === "ok"
    ? badge("OK", "ok", { icon: "check" })
    : badge(errorType ?? "Error", "bad", { icon: "alert" });
}

/** @param {Notice[]} notices */
export function notices(notices) {
  return notices
    .filter(({ code }) => code !== "content_deferred") // the page fetches that by itself
    .map(({ message }) => notice("warn", message));
}

/** A row of headline figures. @param {[label: string, figure: Child, note?: Child][]} figures */
export function figures(figures) {
  const items = figures.map(([label, figure, note]) =>
    h("div", null, h("dt", null, label), h("dd", null, figure, note && h("small", null, note))),
  );
  return h("dl", { class: "trace-figures" }, items);
}

/** @param {Tokens} tokens */
export function tokenSplit(tokens) {
  return tokens && `${number(tokens.input)} in · ${number(tokens.output)} out`;
}

/** @param {Totals & {errorType?: string | null}} totals @returns {[string, Child, Child?][]} */
export function totalFigures(totals, length = "Duration") {
  return [
    [length, duration(totals.durationMs)],
    ["Tokens", number(totals.tokens?.total), tokenSplit(totals.tokens)],
    ["Spans", number(totals.spanCount)],
    ["Status", statusBadge(totals)],
  ];
}

/** @param {Evaluation[]} evaluations */
export function scores(evaluations) {
  const items = evaluations.map(({ name, score, label, explanation }) =>
    h(
      "li",
      null,
      h("span", { class: "mono" }, masked(name)),
      score !== null && h("strong", null, SCORE.format(score)),
      label && badge(label),
      explanation && explanation !== "[redacted]" && prose(explanation),
    ),
  );
  return h("ul", { class: "scores" }, items);
}

/** @param {string} title @param {Child[]} children */
export function section(title, ...children) {
  return h("div", { class: "trace-section" }, h("h3", null, title), children);
}

/** The same in the API and in the hash. @param {Record<string, string>} params */
export function tracesPath(params) {
  return `${params.user ? sessionPath(params) : path`/apps/${params.app}`}/traces`;
}

/** Links to the conversation and to the dashboards' run, for those who may follow them.
 * @param {Page} page
 * @param {{sessionId: string | null, invocationId: string | null, eventId?: string | null}} ids */
export function relatedLinks({ params, me }, { sessionId, invocationId, eventId }) {
  const { app, user } = params;
  /** @param {string} to @param {IconName} sign @param {string} label */
  const link = (to, sign, label) => h("a", { class: "button small", href: to }, icon(sign), label);
  const conversation = user
    ? href(sessionPath(params), eventId ? { eventId } : { invocationId })
    : sessionId && href("/open", { app, session: sessionId, invocationId });
  const hasRuns = me.dashboards && me.permissions.includes("use_dashboards");
  return [
    conversation && link(conversation, "message", "Show in conversation"),
    hasRuns &&
      invocationId &&
      link(href(path`/apps/${app}/runs`, { invocationId }), "chart", "Show run"),
  ];
}
