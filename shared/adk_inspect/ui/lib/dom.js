/** Builds elements. A string is always text, and only a safe address becomes a link. */

/** @typedef {Node | string | number | null | undefined | false | Children} Child */
/** @typedef {Child[]} Children */
/**
 * Attributes, `on…` listeners, and `style` as a map of CSS properties.
 * `true` sets an empty attribute; `false`, `null` and `undefined` set none.
 * @typedef {Record<string, string | number | boolean | null | undefined
 *   | ((event: any) => unknown) | Record<string, string | number>>} Props
 */

const REORDERING = /[\u202a-\u202e\u2066-\u2069]/g;

/** Spells out the controls that reorder text, so that nothing reads other than it is stored.
 * @param {string} text */
export function plain(text) {
  return text.replace(REORDERING, (c) => `<U+${c.charCodeAt(0).toString(16).toUpperCase()}>`);
}

/** @param {string} address */
export function isWebAddress(address) {
  return /^https?:$/.test(URL.parse(address, location.href)?.protocol ?? "");
}

/** @param {ParentNode} parent @param {Children} children */
export function append(parent, ...children) {
  for (const child of children) {
    if (Array.isArray(child)) for (const item of child) append(parent, item);
    else if (child instanceof Node) parent.append(child);
    else if (child || child === 0) parent.append(plain(String(child)));
  }
}

/** Replaces an element's children. @param {ParentNode} parent @param {Children} children */
export function fill(parent, ...children) {
  parent.replaceChildren();
  append(parent, children);
}

/** @template {HTMLElement | SVGElement} E
 * @param {E} element @param {Props | null} props @param {Children} children */
function build(element, props, children) {
  for (const [name, value] of Object.entries(props ?? {})) {
    if (value === null || value === undefined || value === false) continue;
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (typeof value === "object") {
      for (const [key, item] of Object.entries(value)) element.style.setProperty(key, String(item));
    } else if (name !== "href" || isWebAddress(String(value))) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  append(element, children);
  return element;
}

/** @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Props | null} [props] @param {Children} children */
export function h(tag, props = null, ...children) {
  return build(document.createElement(tag), props, children);
}

/** @template {keyof SVGElementTagNameMap} K
 * @param {K} tag @param {Props | null} [props] @param {Children} children */
export function svg(tag, props = null, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), props, children);
}

/** One of the elements in index.html. @param {"top" | "main" | "toast"} id */
export function region(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** Single-key shortcuts, which rest while someone types or a dialog is open.
 * @param {AbortSignal} signal @param {Record<string, () => void>} actions */
export function shortcuts(signal, actions) {
  /** @param {KeyboardEvent} event */
  const listener = (event) => {
    const busy = /** @type {Element} */ (event.target).closest(
      "input:not([type=checkbox]), textarea, select, dialog",
    );
    if (busy || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  };
  document.addEventListener("keydown", listener, { signal });
}
