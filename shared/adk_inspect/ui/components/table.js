import { append, fill, h } from "../lib/dom.js";
import { go } from "../lib/router.js";
import { action } from "./actions.js";

/** @import { Child } from "../lib/dom.js" */
/** @template Row @typedef {{label: string, cell: (row: Row) => Child, number?: boolean}} Column */
/**
 * @template Row
 * @typedef {object} Table
 * @property {string} label what the table holds, for screen readers
 * @property {Column<Row>[]} columns
 * @property {Row[]} rows
 * @property {(row: Row) => string} [link] the page that a row opens; its first cell is the link
 * @property {boolean} [stacks] on a phone, each row becomes a list of its cells
 * @property {string | null} [cursor] the answer's `nextCursor`
 * @property {(cursor: string) => Promise<{rows: Row[], cursor: string | null}>} [more]
 */

/** @template Row @param {Table<Row>} options */
export function table({ label, columns, rows, link, stacks, cursor, more }) {
  /** @param {Row} row */
  const line = (row) => {
    const href = link?.(row);
    /** @param {MouseEvent & {target: Element}} event */
    const onclick = (event) => {
      if (href && !event.target.closest("a, button") && getSelection()?.isCollapsed) go(href);
    };
    const cells = columns.map(({ label: name, cell, number }, n) =>
      h(
        "td",
        { class: number && "number", "data-label": stacks && name },
        href && n === 0 ? h("a", { href }, cell(row)) : cell(row),
      ),
    );
    return h("tr", href ? { class: "linked", onclick } : null, cells);
  };
  const head = columns.map((column) =>
    h("th", { scope: "col", class: column.number && "number" }, column.label),
  );
  const body = h("tbody", null, rows.map(line));
  const foot = h("div", { class: "more", hidden: !cursor });
  const extend = async () => {
    if (!more || !cursor) return;
    const next = await more(cursor);
    append(body, next.rows.map(line));
    cursor = next.cursor;
    foot.hidden = !cursor;
  };
  fill(foot, action("Load more", extend));
  const look = { class: stacks && "stacks" };
  const grid = h("table", look, h("thead", null, h("tr", null, head)), body);
  return h(
    "div",
    null,
    h("div", { class: "table-scroll", role: "group", "aria-label": label, tabindex: 0 }, grid),
    foot,
  );
}
