/** Raw mode: a banner and a red frame from the first raw answer until the grant ends. */

import { action } from "../components/actions.js";
import { icon } from "../components/icons.js";
import { Api, Problem } from "../lib/api.js";
import { h, region } from "../lib/dom.js";
import { go, path } from "../lib/router.js";

/** @import { BreakGlass } from "../lib/types.js" */

const CHECK_MS = 60_000;
/** @type {{grant: string, over: AbortController} | null} */
let active = null;

/** The grant as it stands, and how long it has left by the server's clock.
 * @param {Api} api @param {string} id */
async function lookUp(api, id) {
  /** @type {string | null} */
  let cursor = null;
  do {
    const response = await api.fetch("/break-glass", { cursor });
    /** @type {{requests: BreakGlass[], nextCursor: string | null}} */
    const { requests, nextCursor } = await response.json();
    const found = requests.find((request) => request.id === id);
    const now = Date.parse(response.headers.get("Date") ?? "") || Date.now();
    if (found) return { status: found.status, left: Date.parse(found.expiresAt) - now };
    cursor = nextCursor;
  } while (cursor);
  return { status: "gone", left: 0 };
}

/** Ends raw mode, unless the next page is under the same grant. @param {string} [next] */
export function leaveRawMode(next) {
  if (active?.grant === next) return;
  active?.over.abort();
  active = null;
}

/** @param {string} grant @param {(why: unknown) => void} clear takes raw content off the screen */
export function enterRawMode(grant, clear) {
  if (active) return;
  const over = new AbortController();
  active = { grant, over };
  const api = new Api({ signal: over.signal });
  const countdown = h("span", { class: "push", role: "timer" });
  let deadline = Infinity;

  /** @param {unknown} why */
  const end = (why) => {
    if (over.signal.aborted) return;
    leaveRawMode();
    clear(why);
  };
  /** @param {string} status */
  const ended = (status) =>
    end(
      new Problem(
        403,
        `break_glass_${status}`,
        `The break-glass grant is ${status}.`,
        "Request a new one.",
      ),
    );
  const tick = () => {
    const left = Math.ceil((deadline - Date.now()) / 1000);
    if (left <= 0) ended("expired");
    else if (left < Infinity)
      countdown.textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")} left`;
  };
  // A grant that cannot be confirmed counts as ended.
  const check = () =>
    lookUp(api, grant).then(({ status, left }) => {
      deadline = Date.now() + left;
      if (status === "approved") tick();
      else ended(status);
    }, end);
  const revoke = async () => {
    await api.post(path`/break-glass/${grant}/revoke`);
    go("#/break-glass");
  };

  const banner = h(
    "div",
    { class: "raw-banner" },
    icon("alert"),
    h("strong", { role: "alert" }, "Raw mode"),
    h("p", null, "Personal data is not masked. Every read is audited."),
    countdown,
    action("End access", revoke, { class: "button small" }),
  );
  region("top").append(banner);
  const timers = [setInterval(tick, 1000), setInterval(check, CHECK_MS)];
  over.signal.addEventListener("abort", () => {
    timers.forEach(clearInterval);
    banner.remove();
  });
  check();
}
