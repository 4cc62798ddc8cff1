/** What went wrong, on top of the conversation. */

import { findingLook, isProblem, needsALook } from "../../components/findings.js";
import { icon } from "../../components/icons.js";
import { problemOf, rangeHolding } from "../../components/problems.js";
import { masked } from "../../components/text.js";
import { h } from "../../lib/dom.js";
import { clock, count } from "../../lib/format.js";
import { href, path } from "../../lib/router.js";
import { isQuestion } from "./history.js";

/** @import { EventView, FindingView, Page } from "../../lib/types.js" */
/** @import { History } from "./history.js" */
/** @import { Verdicts } from "./verdicts.js" */

const SHOWN = 3;
const LINKS = 6;

/** @param {EventView | undefined} event */
function eventLabel(event) {
  if (!event) return "Earlier event";
  if (isQuestion(event)) return `Message ${clock(event.at)}`;
  if (event.toolErrors.length) return `Failure ${clock(event.at)}`;
  const names = {
    final: "Answer",
    tool_call: "Call",
    tool_result: "Result",
    step: "Step",
    error: "Error",
  };
  return `${new Map(Object.entries(names)).get(event.kind) ?? "Event"} ${clock(event.at)}`;
}

/** This problem's runs, for those who have dashboards.
 * @param {Page} page @param {FindingView} finding @param {string | null} startedAt the conversation's */
function otherRuns({ me, params }, finding, startedAt) {
  if (!me.dashboards || !me.permissions.includes("use_dashboards")) return null;
  const { type } = finding;
  const query = { problem: problemOf(finding), ...rangeHolding(startedAt) };
  const told = type === "claim_without_action" || type === "answered_after_tool_error";
  const link = { class: "button small", href: href(path`/apps/${params.app}/runs`, query) };
  return h("a", link, icon("chart"), told ? "Who else was told this?" : "Who else had this?");
}

/** @param {FindingView} finding */
const rank = (finding) => (isProblem(finding) ? 0 : needsALook(finding) ? 1 : 2);

/** Problems come first and notices last, and the newest first.
 * @param {Page} page @param {History} history @param {(id: string, label: string) => HTMLElement} link
 * @param {Verdicts} verdicts */
export function findingList(page, { findings, byId, summary }, link, verdicts) {
  /** @param {FindingView} finding */
  const item = (finding) => {
    const { title, tone, icon: sign } = findingLook(finding);
    const ids = finding.eventIds;
    const linked = ids.length > LINKS ? [...ids.slice(0, LINKS - 1), ...ids.slice(-1)] : ids;
    /** @param {string} id */
    const label = (id) =>
      finding.type === "loop" ? `Call ${ids.indexOf(id) + 1}` : eventLabel(byId.get(id));
    return h(
      "li",
      { class: `finding tone-${tone}`, "data-severity": finding.severity },
      icon(sign),
      h(
        "div",
        null,
        h("h3", null, title),
        h("p", null, finding.message),
        finding.quote && needsALook(finding) && h("blockquote", null, masked(finding.quote)),
      ),
      h(
        "div",
        { class: "row" },
        linked.map((id) => link(id, label(id))),
        isProblem(finding) && otherRuns(page, finding, summary.startedAt),
        finding.severity !== "notice" && verdicts.control(ids[ids.length - 1], finding.message),
      ),
    );
  };
  const ranked = findings.toReversed().sort((one, other) => rank(one) - rank(other));
  const rest = ranked.slice(SHOWN);
  const others = h("ul");
  const ontoggle = () => others.replaceChildren(...rest.map(item));
  const more = [...Map.groupBy(rest, ({ severity }) => severity)].map(([severity, { length }]) =>
    count(length, `more ${severity}`),
  );
  const { answers, calls } = summary.checked;
  const checked = `The rules compared ${count(answers, "answer")} with ${count(calls, "call")}, and found no contradiction. They cannot tell whether the agent did what the customer wanted.`;
  return [
    h("h2", { class: "unseen" }, "Findings"),
    !findings.some(needsALook) && h("p", { class: "no-findings" }, icon("info"), checked),
    ranked.length > 0 && h("ul", null, ranked.slice(0, SHOWN).map(item)),
    rest.length > 0 && h("details", { ontoggle }, h("summary", null, more.join(" and ")), others),
  ];
}
