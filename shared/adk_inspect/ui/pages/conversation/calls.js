/** Tools' calls and results, and a workflow's steps. */

import { badge } from "../../components/badges.js";
import { statusBadge } from "../../components/findings.js";
import { foldedValue, masked, value } from "../../components/text.js";
import { h } from "../../lib/dom.js";
import { duration } from "../../lib/format.js";

/** @import { Level, ToolCallView, ToolResultView, Values, WorkflowStepView } from "../../lib/types.js" */

const MOST_INLINE = 16;
const GUESSED =
  "Guessed from the tool’s name. An operator can set its effect in the configuration.";
const UNKNOWN =
  "The tool’s name does not say whether it changes anything. An operator can set its effect in the configuration.";
const INNER = "This looks like an agent used as a tool. What it did in between is not stored.";
/** @type {Record<ToolResultView["status"], string>} */
const RETURNED = {
  ok: "returned",
  failed: "failed",
  waiting: "paused",
  declined: "declined",
  cancelled: "cancelled",
};

/** @param {unknown} item */
const isShort = (item) => (typeof item !== "object" || !item) && !/\n|.{81}/s.test(String(item));

/** @param {[string, unknown]} entry */
function pair([key, item]) {
  return h("span", { class: "pair" }, h("span", { class: "key" }, masked(key)), " ", value(item));
}

/** The values that hold no others, or else all of them.
 * @param {[string, unknown][]} entries @param {{whole?: boolean}} [how] */
export function pairs(entries, { whole = false } = {}) {
  return entries.filter(([, item]) => whole || typeof item !== "object").map(pair);
}

/** Arguments or a result: on one line if they are few and flat. @param {Values} values */
function data(values) {
  const entries = Object.entries(values);
  if (!entries.length) return null;
  if (entries.length <= MOST_INLINE && entries.every(([, item]) => isShort(item)))
    return entries.map(pair);
  return h("div", { class: "block" }, foldedValue(values));
}

/** @param {ToolCallView["effect"]} effect @param {boolean} guessed */
export function effectBadge(effect, guessed) {
  if (effect === "read") return null;
  if (effect === "unknown") return badge("Effect unknown", "warn", { title: UNKNOWN });
  const label = `${effect === "write" ? "Write" : "To a person"}${guessed ? " (guessed)" : ""}`;
  return badge(label, "accent", {
    icon: effect === "write" ? "pen" : "user",
    title: guessed ? GUESSED : undefined,
  });
}

/** @param {ToolCallView} call */
export function toolCall({ name, args, status, durationMs, effect, effectGuessed, agentAsTool }) {
  const took = durationMs !== null && status !== "waiting" && duration(durationMs);
  return h(
    "div",
    { class: `tool effect-${effect}` },
    h("div", null, h("code", { class: "name" }, masked(name)), data(args)),
    h(
      "div",
      { class: "outcome" },
      took,
      agentAsTool && badge("Steps not stored", "warn", { title: INNER }),
      effectBadge(effect, effectGuessed),
      statusBadge(status),
    ),
  );
}

/** @param {ToolResultView} result @param {boolean} paired whether its call stands right above @param {Level} level */
export function toolResult({ name, result, status }, paired, level) {
  const nothing = level === "metadata" ? "(content hidden)" : "(empty)";
  return h(
    "div",
    { class: `tool result ${status}` },
    h(
      "div",
      null,
      h("span", { class: "returned" }, RETURNED[status]),
      h("code", { class: paired ? "name paired" : "name" }, masked(name)),
      data(result) ?? h("span", { class: "muted small" }, nothing),
    ),
  );
}

/** @param {WorkflowStepView} step */
export function workflowStep({ name, status, output, effect, effectGuessed }) {
  return h(
    "div",
    { class: `tool step effect-${effect} ${status}` },
    h(
      "div",
      null,
      h("span", { class: "returned" }, "step"),
      h("code", { class: "name" }, masked(name)),
      data(output),
    ),
    h("div", { class: "outcome" }, effectBadge(effect, effectGuessed), statusBadge(status)),
  );
}
