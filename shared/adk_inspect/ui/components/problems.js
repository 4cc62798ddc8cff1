/** How problems, and the causes that support can give, are named. */

import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { findingLook } from "./findings.js";

/** @import { FindingView, VerdictView } from "../lib/types.js" */

/** @type {Record<VerdictView["cause"], [title: string, meaning: string]>} */
export const CAUSES = {
  wrong_action: ["Wrong action", "It changed the wrong thing, or in the wrong way."],
  missing_action: ["Missing action", "It left out something that it should have done."],
  wrong_information: ["Wrong information", "It told the customer something untrue."],
  tool_failure: ["Tool failure", "A system that it relies on did not work."],
  gave_up: ["Gave up", "It stopped, or handed over, when it could have helped."],
  not_the_agent: ["Not the agent", "It did the right thing, and the trouble lies elsewhere."],
  false_alarm: ["False alarm", "The rules are wrong about this."],
};

const DAY = 86_400_000;

/** A dashboard's range that holds a time. @param {string | null} at @returns {Record<string, string>} */
export function rangeHolding(at) {
  const start = Date.parse(at ?? "") - DAY;
  const isRecent = !(start < Date.now() - 30 * DAY);
  return isRecent ? { range: "30d" } : { since: new Date(start - 14 * DAY).toJSON() };
}

/** The id of a finding's problem. @param {{type: string, tool: string | null}} finding */
export function problemOf({ type, tool }) {
  return `${type}:${tool?.includes("[") ? "[unknown]" : (tool ?? "")}::`;
}

/** A problem in words. Its id is `FINDING:TOOL:REASON:HASH`. @param {string} id */
export function problemName(id) {
  const [, type = id, tool, reason, hash] = /^(.*?):(.*):(\w*):(\w*)$/.exec(id) ?? [];
  const cause = new Map(Object.entries(CAUSES)).get(type);
  const why = reason && reason !== "other" ? `: ${words(reason).toLowerCase()}` : "";
  const found = findingLook(/** @type {FindingView} */ ({ type, severity: "problem" })).title;
  const title =
    type === "tool_failed" ? `Tool failed${why}` : cause ? `${cause[0]}, says support` : found;
  const same = "Failures with this mark have the same message, apart from its values.";
  return [
    title,
    tool && [" · ", h("code", null, tool)],
    hash && [" ", h("span", { class: "muted small", title: same }, `#${hash.slice(0, 4)}`)],
  ];
}
