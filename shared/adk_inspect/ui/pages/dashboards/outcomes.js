/** Each version's rates with their intervals, and what changed for the worse. */

import { badge, notice } from "../../components/badges.js";
import { table } from "../../components/table.js";
import { time } from "../../components/text.js";
import { h } from "../../lib/dom.js";
import { ago, number, percent } from "../../lib/format.js";
import { code, named, share } from "./parts.js";

/** @import { RunsLink } from "./parts.js" */
/** @import { Version } from "./types.js" */
/** @typedef {"answered" | "looping"} Measure */

const MOST_HEADLINES = 3;

/** The version before `row`, if `row` is worse by so much that their intervals do not meet.
 * @param {Version[]} all newest first @param {Version} row @param {Measure} measure */
function betterBefore(all, row, measure) {
  const before = all[all.indexOf(row) + 1];
  if (!before) return null;
  const worse =
    measure === "looping"
      ? row.loopingInterval.low > before.loopingInterval.high
      : row.answeredInterval.high < before.answeredInterval.low;
  return worse ? before : null;
}

/** @param {Version[]} all @param {Version[]} shown @param {RunsLink} link */
export function headlines(all, shown, link) {
  const lines = shown.flatMap((row) => {
    const loops = betterBefore(all, row, "looping");
    const answers = betterBefore(all, row, "answered");
    /** @param {string} what @param {Version} before @param {Measure} measure */
    const change = (what, before, measure) => [
      h(
        "strong",
        null,
        `${what} from ${percent(before[measure])} to ${percent(row[measure])} of runs in ${row.agentVersion}`,
      ),
      `, against ${before.agentVersion}. `,
    ];
    return [
      loops &&
        notice(
          "bad",
          change("Looping rose", loops, "looping"),
          ["The tool most repeated is ", code(row.repeatedTool), ". "],
          h("a", { href: link(row.loopingQuery) }, "See the looping runs"),
        ),
      answers &&
        notice(
          "bad",
          change("Answers fell", answers, "answered"),
          h("a", { href: link(row.notAnsweredQuery) }, "See the runs with no answer"),
        ),
    ];
  });
  return lines.filter(Boolean).slice(0, MOST_HEADLINES);
}

/** @param {Version[]} all @param {Version[]} shown @param {RunsLink} link */
export function outcomes(all, shown, link) {
  // Each measure has one scale for all versions, cut to where the intervals are.
  const scales = {
    answered: [Math.min(0.9, ...shown.map((row) => row.answeredInterval.low)), 1],
    looping: [0, Math.max(0.1, ...shown.map((row) => row.loopingInterval.high))],
  };
  /** @param {Version} row @param {Measure} measure */
  const rate = (row, measure) => {
    const { low, high } = row[`${measure}Interval`];
    const [from, to] = scales[measure];
    const loops = measure === "looping";
    const runs = `${number(row[`${measure}Runs`])} of ${number(row.runs)}`;
    const opens = loops ? "List them" : "List the others";
    const worse = betterBefore(all, row, measure);
    return h(
      "a",
      {
        class: worse ? "rate worse" : "rate",
        href: link(loops ? row.loopingQuery : row.notAnsweredQuery),
        title: `${runs} runs ${loops ? "looped" : "were answered"}. ${opens}.`,
      },
      h("b", null, percent(row[measure])),
      h(
        "span",
        { class: "interval" },
        h("i", {
          style: { left: share(low - from, to - from), width: share(high - low, to - from) },
        }),
        h("i", { style: { left: share(row[measure] - from, to - from) } }),
      ),
      h("small", null, `${runs} · ${percent(low)} to ${percent(high)}`),
      worse && badge(loops ? "Up" : "Down", "bad"),
    );
  };
  /** @param {Version} row */
  const repeated = (row) =>
    row.repeatedToolQuery
      ? [
          h("a", { href: link(row.repeatedToolQuery) }, code(row.repeatedTool)),
          h("small", null, `in ${number(row.repeatedToolRuns)} of ${number(row.loopingRuns)}`),
        ]
      : "–";
  /** @param {Version} row */
  const p95 = (row) => {
    const label = named(`${row.p95ToolCalls} or more tool calls in ${row.agentVersion}`);
    return h("a", { href: link(row.p95Query), ...label }, number(row.p95ToolCalls));
  };
  const grid = table({
    label: "Outcomes by version",
    rows: shown,
    link: (row) => link(row.runsQuery),
    columns: [
      {
        label: "Version",
        cell: (row) => [
          h("b", null, row.agentVersion),
          h("small", null, "first run ", time(row.firstRunAt, ago)),
        ],
      },
      { label: "Runs", number: true, cell: (row) => number(row.runs) },
      { label: "Answered", cell: (row) => rate(row, "answered") },
      { label: "Looping", cell: (row) => rate(row, "looping") },
      { label: "Repeated tool", cell: repeated },
      { label: "p95 tool calls", number: true, cell: p95 },
    ],
  });
  return h("div", { class: "outcomes" }, grid);
}
