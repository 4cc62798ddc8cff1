/** The masks in the API's text. With `tellApart` each has a tag, which the page shows as a number. */

import { h } from "../lib/dom.js";

/** @import { Child } from "../lib/dom.js" */

const TAG = "(?:#[a-z0-9]{4,16})?";
/** The source of a pattern. Of a longer row of stars, as in bold type, it takes the last four. */
export const MASK = `\\[(?:redacted|shortened|[A-Z][A-Z0-9_]{1,39}${TAG})\\]|(?:\\b[A-Z]{1,3})?\\*{4}(?!\\*)[A-Za-z0-9]{0,4}${TAG}`;
const MASKS = new RegExp(`(${MASK})`);
/** @type {Record<string, string>} */
const WHY = {
  "[redacted]": "Hidden: not on the allow-list for your access",
  "[shortened]": "The rest is too long to show",
};
/** For each plain mask, such as `[NAME]`, its tags in the order that they were first drawn.
 * @type {Map<string, Map<string, number>>} */
const numbers = new Map();
let numbered = "";

/** Tags hold within one session, so its pages share numbers. @param {string} session */
export function numberMasksOf(session) {
  if (session !== numbered) numbers.clear();
  numbered = session;
}

/** `[NAME#k3x9qa]` as "[NAME 1]". Last digits are a name already, until two values share them.
 * @param {string} mask */
function label(mask) {
  const kind = mask.replace(/#[a-z0-9]+/, "");
  if (kind === mask) return mask;
  const tags = numbers.get(kind) ?? new Map();
  numbers.set(kind, tags);
  if (!tags.has(mask)) tags.set(mask, tags.size + 1);
  const number = tags.get(mask);
  if (kind.endsWith("]")) return `${kind.slice(0, -1)} ${number}]`;
  return number > 1 ? `${kind} (${number})` : kind;
}

/** @param {string} mask */
export function maskChip(mask) {
  const told = mask.includes("#");
  const title = told ? "Masked. The same label is the same value." : (WHY[mask] ?? "Masked");
  return h("span", { class: "mask", title, "data-value": told && mask }, label(mask));
}

/** Inline text, with its masks set apart. @param {string} text @returns {Child} */
export function masked(text) {
  return text.split(MASKS).map((part, n) => (n % 2 ? maskChip(part) : part));
}

/** Text with its masks as they read on the page. @param {string} text */
export function labelled(text) {
  return text.replace(new RegExp(MASK, "g"), label);
}

/** Pointing at a mask lights up the other places of its value. @param {HTMLElement} root */
export function lightUpEqualMasks(root) {
  /** @type {Element[]} */
  let lit = [];
  root.addEventListener("pointerover", ({ target }) => {
    const value = target instanceof HTMLElement && target.dataset.value;
    for (const mask of lit) mask.classList.remove("same");
    lit = value ? [...root.querySelectorAll(`[data-value="${CSS.escape(value)}"]`)] : [];
    for (const mask of lit) mask.classList.add("same");
  });
}
