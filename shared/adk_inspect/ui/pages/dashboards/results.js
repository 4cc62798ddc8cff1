/** The tables of tools, tokens and scores, each by release. */

import { badge } from "../../components/badges.js";
import { h } from "../../lib/dom.js";
import { duration, number } from "../../lib/format.js";
import { code, firstRows, named, score, unknown } from "./parts.js";
import { gotWorse, rateCells } from "./rates.js";

/** @import { Column } from "../../components/table.js" */
/** @import { ChangesRow, PercentilesView, ScoresRow, TokensRow, ToolsRow } from "../../lib/types.js" */
/** @import { RunsLink } from "./parts.js" */
/** @import { Panel } from "./types.js" */

const AT_FIRST = 8;
/** @type {Column<{agentVersion: string}>} */
const VERSION = { label: "Version", cell: (row) => row.agentVersion };

/** Each name's releases stand together, so that they can be compared.
 * @template Row @param {Row[]} rows @param {(row: Row) => string} name */
const byName = (rows, name) => [...Map.groupBy(rows, name).values()].flat();

/** @template Row @param {string} what @param {(row: Row) => PercentilesView | null} times
 * @param {RunsLink} link @returns {Column<Row>[]} */
function percentileColumns(what, times, link) {
  return /** @type {const} */ (["median", "p95"]).map((which) => ({
    label: `${which === "median" ? "Median" : which} ${what}`,
    number: true,
    cell: (row) => {
      const known = times(row);
      if (!known) return unknown();
      const took = duration(known[`${which}Ms`]);
      return h("a", { href: link(known[`${which}Query`]), ...named(`${took} or longer`) }, took);
    },
  }));
}

/** @param {Panel<ToolsRow>} panel @param {RunsLink} link @param {ChangesRow[]} changes */
export function tools({ rows }, link, changes) {
  const failures = rateCells(
    rows.map((row) => row.failureShare),
    link,
    { what: "calls failed" },
  );
  /** @param {ToolsRow} row */
  const failed = ({ failureShare, agentVersion, tool }) =>
    failureShare
      ? failures(
          failureShare,
          gotWorse(changes, agentVersion, ["tool_failures", "tool_drift"], tool),
        )
      : h("span", { class: "muted" }, "No call was answered");
  const grid = firstRows(AT_FIRST, {
    label: "Tools by version",
    rows: byName(rows, (row) => row.tool),
    link: (row) => link(row.runsQuery),
    columns: [
      { label: "Tool", cell: (row) => code(row.tool) },
      VERSION,
      { label: "Calls", number: true, cell: (row) => number(row.calls) },
      { label: "Failed", cell: failed },
      ...percentileColumns("time", (/** @type {ToolsRow} */ row) => row.time, link),
    ],
  });
  return h("div", { class: "outcomes compact" }, grid);
}

/** @param {number} amount @param {string} currency */
function money(amount, currency) {
  const digits = amount > 0 && amount < 1 ? { maximumSignificantDigits: 3 } : {};
  return amount.toLocaleString(undefined, { style: "currency", currency, ...digits });
}

/** @param {Panel<TokensRow>} panel @param {RunsLink} link */
export function tokens({ rows }, link) {
  /** @param {number | null} main @param {number | null} extra
   * @param {number | null} part of their sum @param {string} what */
  const split = (main, extra, part, what) =>
    main === null
      ? unknown()
      : [number(main + (extra ?? 0)), !!part && h("small", null, `${number(part)} ${what}`)];
  /** @param {TokensRow} row */
  const cost = ({ cost, currency, runsWithTokens: runs }) => {
    if (!runs) return unknown();
    return cost === null
      ? h("span", { class: "muted", title: "Set one under [dashboards.prices]" }, "No price")
      : [money(cost, currency), h("small", null, `${money(cost / runs, currency)} a run`)];
  };
  /** @param {TokensRow} row */
  const total = (row) => {
    const models = rows.filter(({ agentVersion }) => agentVersion === row.agentVersion);
    const priced = models.reduce((sum, { cost }) => sum + (cost ?? 0), 0);
    if (models[0] !== row) return null;
    if (row.releaseCost !== null) return h("b", null, money(row.releaseCost, row.currency));
    if (!priced) return unknown();
    return [h("b", null, money(priced, row.currency)), h("small", null, "and what has no price")];
  };
  const grid = firstRows(AT_FIRST, {
    label: "Tokens by version and model",
    rows,
    link: (row) => link(row.runsQuery),
    columns: [
      VERSION,
      { label: "Model", cell: ({ model }) => (model === "[unknown]" ? unknown() : code(model)) },
      { label: "Runs", number: true, cell: (row) => number(row.runs) },
      {
        label: "Input",
        number: true,
        cell: (row) => split(row.inputTokens, row.toolUseTokens, row.cachedTokens, "cached"),
      },
      {
        label: "Output",
        number: true,
        cell: (row) => split(row.outputTokens, row.thinkingTokens, row.thinkingTokens, "thinking"),
      },
      { label: "Cost", number: true, cell: cost },
      ...(new Set(rows.map((row) => row.agentVersion)).size < rows.length
        ? [{ label: "Cost of the version", number: true, cell: total }]
        : []),
      ...percentileColumns("to an answer", (/** @type {TokensRow} */ row) => row.answerTime, link),
    ],
  });
  return h("div", { class: "outcomes compact" }, grid);
}

/** @param {Panel<ScoresRow>} panel @param {RunsLink} link @param {ChangesRow[]} changes */
export function scores({ rows }, link, changes) {
  /** @param {ScoresRow} row */
  const mean = (row) =>
    h(
      "a",
      { class: "row", href: link(row.lowQuery), title: "List the runs that scored no higher" },
      h("b", null, score(row.mean)),
      gotWorse(changes, row.agentVersion, ["scores"], row.name) && badge("Down", "bad"),
    );
  /** @param {ScoresRow} row */
  const lowest = (row) =>
    h(
      "span",
      { class: "row" },
      row.lowest.map(({ value, sessionId, runsQuery }) => {
        const label = named(`${score(value)} in the conversation ${sessionId}`);
        return h("a", { class: "button small", href: link(runsQuery), ...label }, score(value));
      }),
    );
  const grid = firstRows(AT_FIRST, {
    label: "Scores by version",
    rows: byName(rows, (row) => row.name),
    link: (row) => link(row.runsQuery),
    columns: [
      { label: "Score", cell: (row) => code(row.name) },
      VERSION,
      { label: "Conversations", number: true, cell: (row) => number(row.count) },
      { label: "Mean", cell: mean },
      { label: "Lowest, each with its conversation", cell: lowest },
    ],
  });
  return h("div", { class: "outcomes compact" }, grid);
}
