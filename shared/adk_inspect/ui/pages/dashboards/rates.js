/** Rates with their intervals, and what changed for the worse. */

import { badge, notice } from "../../components/badges.js";
import { time } from "../../components/text.js";
import { h } from "../../lib/dom.js";
import { ago, count, number, percent } from "../../lib/format.js";
import { code, score, share, unknown } from "./parts.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { ChangesRow, ReleaseView, ShareView } from "../../lib/types.js" */
/** @import { RunsLink } from "./parts.js" */

const MOST_RELEASES = 3;
const BASELINE = " As in alerts, the earlier figures can reach back before this range.";

/** @param {ReleaseView} row */
export function releaseCell({ agentVersion, firstRunAt }) {
  return [h("b", null, agentVersion), h("small", null, "first run ", time(firstRunAt, ago))];
}

/** Whether a release got worse in a measure. @param {ChangesRow[]} changes @param {string} version
 * @param {ChangesRow["measure"][]} measures @param {string} [subject] */
export function gotWorse(changes, version, measures, subject) {
  return changes.some(
    (change) =>
      change.agentVersion === version &&
      measures.includes(change.measure) &&
      (subject === undefined || change.subject === subject),
  );
}

/** Draws the rates of one column on one scale, cut to where their intervals are.
 * @param {(ShareView | null)[]} all @param {RunsLink} link
 * @param {{what: string, higherIsBetter?: boolean}} column */
export function rateCells(all, link, { what, higherIsBetter }) {
  const known = all.filter((rate) => rate !== null);
  const from = higherIsBetter ? Math.min(0.9, ...known.map(({ low }) => low)) : 0;
  const to = higherIsBetter ? 1 : Math.max(0.1, ...known.map(({ high }) => high));
  /** @param {ShareView | null} rate @param {boolean} [worse] */
  return (rate, worse) => {
    if (!rate) return unknown();
    const counts = `${number(rate.count)} of ${number(rate.of)}`;
    const title = `${counts} ${what}. List ${higherIsBetter ? "the others" : "their runs"}.`;
    const left = share(rate.low - from, to - from);
    return h(
      "a",
      { class: worse ? "rate worse" : "rate", href: link(rate.runsQuery), title },
      h("b", null, percent(rate.rate)),
      h(
        "span",
        { class: "interval" },
        h("i", { style: { left, width: share(rate.high - rate.low, to - from) } }),
        h("i", { style: { left: share(rate.rate - from, to - from) } }),
      ),
      h("small", null, `${counts} · ${percent(rate.low)} to ${percent(rate.high)}`),
      worse && badge(higherIsBetter ? "Down" : "Up", "bad"),
    );
  };
}

/** @param {ChangesRow} change @returns {Child} */
function sentence({ measure, subject, value, previousValue, agentVersion }) {
  const rates = `from ${percent(previousValue)} to ${percent(value)}`;
  switch (measure) {
    case "new_problem":
    case "problems":
      return `Problems rose ${rates} of customers in ${agentVersion}.`;
    case "looping":
      return [
        `Looping rose ${rates} of customers in ${agentVersion}, most on `,
        code(subject),
        ".",
      ];
    case "answered":
      return `Customers who always got an answer fell ${rates} in ${agentVersion}.`;
    case "tool_failures":
    case "tool_drift":
      return ["Failures of ", code(subject), ` rose ${rates} of the customers who needed it.`];
    case "scores":
      return [code(subject), ` fell from ${score(previousValue)} to ${score(value)} on average.`];
  }
}

/** @param {ChangesRow[]} changes those for the worse, newest release first @param {RunsLink} link */
export function headlines(changes, link) {
  const groups = Map.groupBy(changes, ({ measure, agentVersion, previousVersion }) =>
    measure === "tool_drift"
      ? `A tool has begun to fail in ${agentVersion}, with no new release.`
      : `${agentVersion} is worse than ${previousVersion}.`,
  );
  /** @param {ChangesRow} change */
  const line = (change) =>
    h(
      "span",
      { class: "finding-line" },
      sentence(change),
      change.verdict !== "firing" &&
        ` A sample of ${number(change.sampleSize)} is not yet enough for an alert.`,
      " ",
      h("a", { href: link(change.runsQuery) }, "See the runs"),
    );
  const notices = [...groups].map(([title, its]) => {
    const tone = its.some(({ verdict }) => verdict === "firing") ? "bad" : "warn";
    return notice(tone, h("strong", null, title), BASELINE, its.map(line));
  });
  const more = notices.length - MOST_RELEASES;
  return [
    notices.slice(0, MOST_RELEASES),
    more > 0 && notice("neutral", `Choose a version to see ${count(more, "earlier change")}.`),
  ];
}
