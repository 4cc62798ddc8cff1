/** Runs by time and number of tool calls: a grid for each version, on one time axis. */

import { h } from "../../lib/dom.js";
import { count, dateTime, duration, number } from "../../lib/format.js";
import { arrowKeys, HOUR, named, share } from "./parts.js";

/** @import { RunsLink } from "./parts.js" */
/** @import { Cell, Panel } from "./types.js" */

const MOST_VERSIONS = 4;
const DATE = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

/** @param {Panel<Cell>} panel @param {RunsLink} link */
export function heatmap({ rows, since, until }, link) {
  const size = rows[0].bucketSeconds * 1000;
  const first = Math.floor(Date.parse(since) / size);
  const columns = Math.ceil(Date.parse(until) / size) - first;
  const most = Math.max(...rows.map((cell) => cell.runs));
  const top = Math.max(4, ...rows.map((cell) => cell.toolCalls));
  const plus = rows.some((cell) => cell.orMore) ? "+" : "";
  const versions = [...Map.groupBy(rows, (cell) => cell.agentVersion)];

  /** @param {Cell} cell */
  const mark = (cell) => {
    const calls = cell.orMore
      ? `${cell.toolCalls} or more tool calls`
      : count(cell.toolCalls, "tool call");
    return h("a", {
      href: link(cell.runsQuery),
      ...named(`${count(cell.runs, "run")} with ${calls}, from ${dateTime(cell.since)}`),
      style: {
        "grid-column": Math.floor(Date.parse(cell.since) / size) - first + 1,
        "grid-row": top - cell.toolCalls + 1,
        // A logarithmic scale keeps a few looping runs visible beside thousands of others.
        "--heat": `${38 + (62 * Math.log(cell.runs)) / Math.log(Math.max(most, 2))}%`,
      },
    });
  };
  const levels = Array.from({ length: top + 1 }, (_, n) => top - n);
  const every = top > 10 ? 5 : 2;
  const grids = versions.slice(0, MOST_VERSIONS).map(([version, cells]) => {
    const marks = cells
      .toSorted((a, b) => Date.parse(a.since) - Date.parse(b.since) || a.toolCalls - b.toolCalls)
      .map(mark);
    const labels = levels.map((n) =>
      h("span", null, n % every === 0 && `${n}${n === top ? plus : ""}`),
    );
    const label = `Tool calls per run in ${version}. Arrow keys move between cells.`;
    return [
      h("h3", null, version),
      h("div", { class: "heat-levels", "aria-hidden": "true" }, labels),
      arrowKeys(
        h("div", { class: "heat-cells", role: "group", "aria-label": label }, marks),
        marks,
      ),
    ];
  });
  const hidden = versions.length - MOST_VERSIONS;
  return h(
    "div",
    { class: "card-body" },
    h(
      "div",
      { class: "heatmap", style: { "--columns": columns, "--levels": top + 1 } },
      grids,
      h("div", { class: "time-axis", "aria-hidden": "true" }, ticks(first * size, columns * size)),
    ),
    h(
      "div",
      { class: "heat-key row" },
      h(
        "span",
        null,
        `Each column is ${size < 24 * HOUR ? duration(size).replace(/ 0 \w+$/, "") : count(size / 24 / HOUR, "day")}.`,
      ),
      hidden > 0 && h("span", null, `Choose a version above to see ${number(hidden)} more.`),
      h("span", { class: "push" }, "1"),
      h("i"),
      count(most, "run"),
    ),
  );
}

/** Round local times, about seven of them. @param {number} start @param {number} span */
function ticks(start, span) {
  const least = span / 8 / HOUR;
  const hours =
    [1 / 6, 0.5, 1, 3, 6, 12].find((size) => size >= least) ?? 24 * Math.ceil(least / 24);
  const at = new Date(start);
  const labels = [];
  for (at.setHours(0, 0, 0, 0); +at < start + span * 0.97;) {
    const text = (at.getHours() || at.getMinutes() ? TIME : DATE).format(at);
    if (+at >= start) labels.push(h("span", { style: { left: share(+at - start, span) } }, text));
    if (hours < 24) at.setTime(+at + hours * HOUR);
    else at.setDate(at.getDate() + hours / 24);
  }
  return labels;
}
