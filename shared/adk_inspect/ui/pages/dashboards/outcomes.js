/** By release: how its conversations went, and how its runs ended. */

import { table } from "../../components/table.js";
import { h } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { code, named, unknown } from "./parts.js";
import { gotWorse, rateCells, releaseCell } from "./rates.js";

/** @import { ChangesRow, ConversationsRow, OutcomesRow } from "../../lib/types.js" */
/** @import { RunsLink } from "./parts.js" */
/** @import { Panel } from "./types.js" */

/** @param {Panel<ConversationsRow>} panel @param {RunsLink} link @param {ChangesRow[]} changes */
export function conversations({ rows }, link, changes) {
  const problems = rateCells(
    rows.map((row) => row.problemShare),
    link,
    { what: "conversations had a problem" },
  );
  const handoffs = rateCells(
    rows.map((row) => row.handoffShare),
    link,
    { what: "conversations went to a person" },
  );
  /** @param {ConversationsRow} row */
  const customers = ({ users, problemShare, agentVersion }) => {
    if (users === null || !problemShare) return unknown();
    const label = named(`${number(users)} with a problem in ${agentVersion}`);
    return h("a", { href: link(problemShare.runsQuery), ...label }, h("b", null, number(users)));
  };
  const grid = table({
    label: "Conversations by version",
    rows,
    link: (row) => link(row.runsQuery),
    columns: [
      { label: "Version", cell: releaseCell },
      { label: "Conversations", number: true, cell: (row) => number(row.conversations) },
      {
        label: "With a problem",
        cell: (row) =>
          problems(row.problemShare, gotWorse(changes, row.agentVersion, ["problems"])),
      },
      { label: "Handed to a person", cell: (row) => handoffs(row.handoffShare) },
      { label: "Customers affected", number: true, cell: customers },
    ],
  });
  return h("div", { class: "outcomes" }, grid);
}

/** @param {Panel<OutcomesRow>} panel @param {RunsLink} link @param {ChangesRow[]} changes */
export function outcomes({ rows }, link, changes) {
  /** @param {"answered" | "looping"} measure @param {string} what */
  const rates = (measure, what) => {
    const higherIsBetter = measure === "answered";
    /** @param {OutcomesRow} row */
    const rate = (row) => ({
      ...(row[`${measure}Interval`] ?? { low: 0, high: 0 }),
      count: row[`${measure}Runs`],
      of: higherIsBetter ? row.knownRuns : row.runs,
      rate: row[measure] ?? 0,
      runsQuery: higherIsBetter ? row.notAnsweredQuery : row.loopingQuery,
    });
    const cell = rateCells(rows.map(rate), link, { what, higherIsBetter });
    /** @param {OutcomesRow} row */
    return (row) =>
      row[measure] === null
        ? "Unknown"
        : cell(rate(row), gotWorse(changes, row.agentVersion, [measure]));
  };
  /** @param {OutcomesRow} row */
  const repeated = (row) =>
    row.repeatedToolQuery
      ? [
          h("a", { href: link(row.repeatedToolQuery) }, code(row.repeatedTool)),
          h("small", null, `in ${number(row.repeatedToolRuns)} of ${number(row.loopingRuns)}`),
        ]
      : "–";
  /** @param {OutcomesRow} row */
  const p95 = (row) => {
    const label = named(`${row.p95ToolCalls} or more tool calls in ${row.agentVersion}`);
    return h("a", { href: link(row.p95Query), ...label }, number(row.p95ToolCalls));
  };
  const grid = table({
    label: "Outcomes by version",
    rows,
    link: (row) => link(row.runsQuery),
    columns: [
      { label: "Version", cell: releaseCell },
      { label: "Runs", number: true, cell: (row) => number(row.runs) },
      { label: "Answered", cell: rates("answered", "runs were answered") },
      { label: "Looping", cell: rates("looping", "runs looped") },
      { label: "Repeated tool", cell: repeated },
      { label: "p95 tool calls", number: true, cell: p95 },
    ],
  });
  return h("div", { class: "outcomes" }, grid);
}
