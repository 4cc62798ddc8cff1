/** The Markdown that agents write, as elements. A link or an image stays words with its address
 * beside them, and whatever is not understood stays as it was written. */

import { append, h } from "../lib/dom.js";
import { MASK, maskChip, masked } from "./masks.js";

/** @import { Child } from "../lib/dom.js" */

const DEEPEST = 6; // lists and quotations within one another
const INLINE = new RegExp(
  [
    "`(?<code>[^`\\n]{1,500})`",
    `!?\\[(?<label>[^\\[\\]\\n]{0,200})\\]\\((?<address>[^\\s()]{1,500})\\)`,
    `(?<mask>${MASK})`,
    "\\\\(?<escaped>[*_`#|$])",
    "(?<sign>\\*\\*|\\*|__|_|~~)",
  ].join("|"),
  "g",
);
/** @type {Record<string, "strong" | "em" | "s">} */
const EMPHASIS = { "**": "strong", __: "strong", "*": "em", _: "em", "~~": "s" };
const WORDY = /[\p{L}\p{N}_]/u;
const FENCE = /^ {0,3}```[\w+-]{0,20}\s*$/;
const HEADING = /^#{1,6} +(?=\S)/;
const ITEM = /^( {0,12})(?:[-*+]|(\d{1,9})[.)]) +(?=\S)/;
const QUOTE = /^> ?/;
const RULE = /^(?:-{3,}|_{3,}|\*{3})\s*$/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[-:| ]+$/;

/** Emphasis, code and masks within a line. @param {string} text @returns {Child[]} */
export function inline(text) {
  /** @type {Child[]} */
  const parts = [];
  /** Where each sign that has not been closed stands among the parts. @type {Map<string, number>} */
  const open = new Map();
  let from = 0;
  for (const { 0: whole, index, groups = {} } of text.matchAll(INLINE)) {
    const { code, label, address, mask, escaped, sign } = groups;
    parts.push(text.slice(from, index));
    from = index + whole.length;
    const [before, after] = [text[index - 1] ?? " ", text[from] ?? " "];
    const start = open.get(sign);
    if (code) parts.push(h("code", null, masked(code)));
    else if (address)
      parts.push(masked(label), " ", h("span", { class: "muted" }, "(", masked(address), ")"));
    else if (mask) parts.push(maskChip(mask));
    else if (escaped) parts.push(escaped);
    else if (start !== undefined && /\S/.test(before) && !(sign === "_" && WORDY.test(after))) {
      parts.push(h(EMPHASIS[sign], null, parts.splice(start).slice(1)));
      for (const [other, at] of open) if (at >= start) open.delete(other);
    } else {
      // Within a word or a sum, as in `a__b` and `2*3`, it is no emphasis.
      if (/\S/.test(after) && (sign === "**" || !WORDY.test(before))) open.set(sign, parts.length);
      parts.push(sign);
    }
  }
  return [...parts, text.slice(from)];
}

/** @param {string[]} lines the head, the rule under it, and the rows */
function table([head, , ...rows]) {
  /** @param {"th" | "td"} tag @param {string} line */
  const row = (tag, line) => {
    const cells = line
      .trim()
      .replace(/^\||(?<!\\)\|$/g, "")
      .split(/(?<!\\)\|/);
    return h(
      "tr",
      null,
      cells.map((cell) => h(tag, null, inline(cell.trim()))),
    );
  };
  const grid = h(
    "table",
    null,
    h("thead", null, row("th", head)),
    h(
      "tbody",
      null,
      rows.map((line) => row("td", line)),
    ),
  );
  return h(
    "div",
    { class: "table-scroll", role: "group", "aria-label": "Table", tabindex: 0 },
    grid,
  );
}

/** @param {string[]} lines @param {number} depth */
function blocks(lines, depth) {
  /** @type {HTMLElement[]} */
  const drawn = [];
  let at = 0;
  /** The line at `at`, and those after it that belong with it. @param {(line: string) => boolean} belongs */
  const take = (belongs) => {
    const start = at++;
    while (at < lines.length && belongs(lines[at])) at++;
    return lines.slice(start, at);
  };
  const startsTable = () => lines[at].includes("|") && TABLE_RULE.test(lines[at + 1] ?? "");
  /** @param {string} line */
  const continues = (line) =>
    Boolean(line.trim()) &&
    ![FENCE, HEADING, ITEM, QUOTE, RULE].some((start) => start.test(line)) &&
    !startsTable();

  while (at < lines.length) {
    const line = lines[at];
    const item = depth < DEEPEST && ITEM.exec(line);
    if (!line.trim()) at++;
    else if (FENCE.test(line)) {
      drawn.push(
        h(
          "pre",
          { class: "prose" },
          masked(
            take((next) => !FENCE.test(next))
              .slice(1)
              .join("\n"),
          ),
        ),
      );
      at++;
    } else if (RULE.test(line)) {
      drawn.push(h("hr"));
      at++;
    } else if (HEADING.test(line)) {
      // Not a heading of the page, whose outline a message must not change.
      drawn.push(
        h("p", { class: "prose" }, h("strong", null, inline(lines[at++].replace(HEADING, "")))),
      );
    } else if (item) {
      const indent = " ".repeat(item[1].length + 2);
      const [, ...rest] = take((next) => next.startsWith(indent) || !next.trim());
      const own = [line.slice(item[0].length), ...rest.map((next) => next.slice(indent.length))];
      const tag = item[2] ? "ol" : "ul";
      if (drawn.at(-1)?.localName !== tag) drawn.push(h(tag));
      append(drawn[drawn.length - 1], h("li", { value: item[2] }, blocks(own, depth + 1)));
    } else if (depth < DEEPEST && QUOTE.test(line)) {
      const quoted = take((next) => QUOTE.test(next)).map((next) => next.replace(QUOTE, ""));
      drawn.push(h("blockquote", null, blocks(quoted, depth + 1)));
    } else if (startsTable()) drawn.push(table(take((next) => next.includes("|"))));
    else drawn.push(h("p", { class: "prose" }, inline(take(continues).join("\n"))));
  }
  return drawn;
}

/** @param {string} text */
export function markdown(text) {
  return h("div", { class: "markdown" }, blocks(text.split(/\r?\n/), 0));
}
