/** How findings and the results of calls are named and coloured. Only a problem is red, and a check is amber. */

import { words } from "../lib/format.js";
import { badge } from "./badges.js";

/** @import { FindingView, Tone, ToolCallView } from "../lib/types.js" */
/** @import { IconName } from "./icons.js" */

/** @type {Record<string, {title: string, icon: IconName}>} */
const TYPES = {
  claim_without_action: { title: "Said it was done, and it was not", icon: "alert" },
  answered_after_tool_error: { title: "Answered after a tool error", icon: "alert" },
  tool_raised: { title: "A tool raised an exception", icon: "alert" },
  declined: { title: "Declined by the customer", icon: "close" },
  handed_off: { title: "Handed to a person", icon: "user" },
  loop: { title: "Loop", icon: "loop" },
  call_without_result: { title: "Call without a result", icon: "alert" },
  waiting: { title: "Waiting", icon: "clock" },
  model_error: { title: "Model error", icon: "alert" },
  unanswered: { title: "Unanswered", icon: "message" },
};
/** @type {Partial<Record<string, string>>} */
const CHECKS = {
  claim_without_action: "Check that this was done",
  answered_after_tool_error: "Check this answer",
};
/** @type {Record<ToolCallView["status"], [label: string, tone: Tone, icon: IconName]>} */
export const STATUSES = {
  ok: ["OK", "ok", "check"],
  failed: ["Failed", "bad", "close"],
  declined: ["Declined", "neutral", "close"],
  cancelled: ["Cancelled", "warn", "close"],
  waiting: ["Waiting", "warn", "clock"],
  unmatched: ["No result", "bad", "alert"],
  unknown: ["Result not read", "neutral", "info"],
};

/** @param {FindingView} finding */
export function isProblem(finding) {
  return finding.severity === "problem";
}

/** Whether a person should look at it: a problem, a check, or a call that still waits.
 * @param {FindingView} finding */
export function needsALook(finding) {
  return finding.severity !== "notice" || finding.type === "waiting";
}

/** The newest problem, or else the newest of the others that needs a look. @param {FindingView[]} findings */
export function worstFinding(findings) {
  return findings.findLast(isProblem) ?? findings.findLast(needsALook) ?? findings.at(-1);
}

/** @param {FindingView} finding @returns {{title: string, icon: IconName, tone: Tone}} */
export function findingLook(finding) {
  const { title, icon } = TYPES[finding.type] ?? { title: words(finding.type), icon: "alert" };
  if (isProblem(finding)) return { title, icon, tone: "bad" };
  const tone = needsALook(finding) ? "warn" : "neutral";
  if (finding.severity === "check") return { title: CHECKS[finding.type] ?? title, icon, tone };
  const mild = finding.type === "claim_without_action" ? "Said it was done, too soon" : title;
  return { title: mild, icon: icon === "alert" ? "info" : icon, tone };
}

/** @param {FindingView} finding */
export function findingBadge(finding) {
  const { title, tone, icon } = findingLook(finding);
  return badge(title, tone, { icon, title: finding.message });
}

/** @param {ToolCallView["status"]} status */
export function statusBadge(status) {
  const [label, tone, icon] = STATUSES[status];
  return badge(label, tone, { icon });
}
