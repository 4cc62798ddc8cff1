/** One session in a list: how it opened, what it changed, and its worst finding. */

import { badge } from "../../components/badges.js";
import { findingBadge, needsALook, STATUSES, worstFinding } from "../../components/findings.js";
import { masked, time } from "../../components/text.js";
import { h } from "../../lib/dom.js";
import { ago, count } from "../../lib/format.js";
import { href, sessionPath } from "../../lib/router.js";

/** @import { Page, SummarisedView, WriteView } from "../../lib/types.js" */

const MOST_WRITES = 4;
const PARTLY = ["unreadable_events", "unread_events"];

/** Each tool once for each way that it ended. @param {WriteView[]} writes */
function writeBadges(writes) {
  const groups = [...Map.groupBy(writes, ({ tool, status }) => `${status} ${tool}`).values()];
  const badges = groups.slice(0, MOST_WRITES).map(({ 0: { tool, status }, length }) => {
    const [ended, , icon] = STATUSES[status];
    const label = [
      masked(tool),
      length > 1 && ` ×${length}`,
      status !== "ok" && `: ${ended.toLowerCase()}`,
    ];
    return badge(label, status === "ok" ? "accent" : "neutral", { icon });
  });
  return [badges, groups.length > MOST_WRITES && `and ${groups.length - MOST_WRITES} more`];
}

/** Its `verdict` is `unsure` if it could not be read, or not all of it.
 * @param {Page} page @param {SummarisedView} summarised */
export function sessionRow({ params }, { session, lastUpdateTime, summary, error }) {
  const worst = worstFinding(summary?.findings ?? []);
  const isMarked = worst && needsALook(worst);
  const partly = summary?.unavailable.some((gap) => PARTLY.includes(gap));
  const to = href(sessionPath({ ...params, session }), {
    eventId: isMarked && worst.eventIds.at(-1),
  });
  const opening = summary?.opening;
  const link = h(
    "a",
    { class: "opening", href: to },
    opening ? masked(opening) : h("code", null, session),
  );
  const facts = summary
    ? [
        opening && h("code", { class: "id", title: session }, session),
        h("span", null, count(summary.turns, "turn")),
        writeBadges(summary.writes),
      ]
    : `Not checked. ${error}`;
  const when = lastUpdateTime && [time(lastUpdateTime), h("span", null, ago(lastUpdateTime))];
  const element = h(
    "li",
    { class: "session" },
    h("div", null, link, h("div", { class: "row muted small" }, facts)),
    h(
      "div",
      { class: "worst" },
      worst && findingBadge(worst),
      partly && badge("Read in part", "warn"),
    ),
    h("div", { class: "last muted small" }, when),
  );
  return { element, link, verdict: isMarked ? "problem" : partly || !summary ? "unsure" : "fine" };
}
