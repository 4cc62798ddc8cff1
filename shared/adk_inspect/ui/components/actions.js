/** Buttons that do work, and how they report it. */

import { Problem } from "../lib/api.js";
import { fill, h, region } from "../lib/dom.js";
import { icon } from "./icons.js";

/** @import { Child, Props } from "../lib/dom.js" */
/** @import { IconName } from "./icons.js" */

let toastTimer = 0;

/** @param {string} message @param {{failed?: boolean}} [how] */
export function toast(message, { failed = false } = {}) {
  fill(region("toast"), h("p", { class: failed && "bad" }, message));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(region("toast")), failed ? 12_000 : 3000);
}

/** Whether a request ended because the reader left the page. @param {unknown} error */
export function wasAbandoned(error) {
  return error instanceof DOMException && error.name === "AbortError";
}

/** Runs work that leaves the page as it is if it fails. @param {() => unknown} work */
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    if (error instanceof Problem) {
      toast(`${error.message} ${error.remedy}`, { failed: true });
    } else if (!wasAbandoned(error)) {
      toast("That did not work. Reload the page and try again.", { failed: true });
      reportError(error);
    }
  }
}

/** A button that does its work once at a time, and keeps the focus meanwhile.
 * @param {Child} label @param {() => unknown} work @param {Props & {icon?: IconName}} [props] */
export function action(label, work, { icon: name, ...props } = {}) {
  const onclick = async () => {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    await attempt(work);
    button.ariaDisabled = null;
  };
  const button = h("button", { type: "button", onclick, ...props }, name && icon(name), label);
  return button;
}

/** @param {string} text @param {string} what such as "Link" */
export async function copy(text, what) {
  await navigator.clipboard.writeText(text).catch(() => {
    throw new Problem(
      0,
      "clipboard",
      "The browser refused to copy.",
      "Allow this site to use the clipboard.",
    );
  });
  toast(`${what} copied`);
}

/** Hands the reader a file. It is typed as bytes, so that no browser shows it as a page of ours.
 * @param {BlobPart[]} parts @param {string} name */
export function save(parts, name) {
  const link = h("a", { download: name });
  link.href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10_000);
}
