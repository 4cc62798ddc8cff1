/** A banner from the first answer under a grant until the grant ends, with a red frame if it is raw.
 * The network can only end it sooner. Nothing that takes text off the screen waits for an answer. */

import { action } from "../components/actions.js";
import { icon } from "../components/icons.js";
import { Api, Problem } from "../lib/api.js";
import { h, region } from "../lib/dom.js";
import { go, path } from "../lib/router.js";

/** @import { BreakGlassListView, Level } from "../lib/types.js" */

const CHECK_MS = 20_000;
const PATIENCE_MS = 10_000;
const REQUESTS = "#/break-glass";
/** @type {{grant: string, over: AbortController} | null} */
let active = null;

/** @param {Api} api @param {string} id */
async function statusOf(api, id) {
  /** @type {string | null} */
  let cursor = null;
  do {
    /** @type {BreakGlassListView} */
    const { requests, nextCursor } = await api.get("/break-glass", { cursor });
    const found = requests.find((request) => request.id === id);
    if (found) return found.status;
    cursor = nextCursor;
  } while (cursor);
  return "gone";
}

/** @param {string} status */
function ended(status) {
  const cause = `The break-glass grant is ${status}.`;
  return new Problem(403, `break_glass_${status}`, cause, "Request a new one.");
}

/** Leaves the page first, so the text is gone even if the grant cannot be ended. @param {string} grant */
async function endAccess(grant) {
  go(REQUESTS);
  await new Api()
    .post(path`/break-glass/${grant}/revoke`)
    .catch((error) => {
      if (!(error instanceof Problem) || error.code === "already_decided") throw error;
      const stands = error.code === "outcome_unknown" ? "may still be" : "is still";
      const cause = `The grant ${stands} open. ${error.message}`;
      throw new Problem(error.status, error.code, cause, "Press Revoke in the list to end it.");
    })
    .finally(() => location.hash === REQUESTS && go(REQUESTS));
}

/** Ends the watch, unless the next page is under the same grant. @param {string} [next] */
export function leaveGrant(next) {
  if (active?.grant === next) return;
  active?.over.abort();
  active = null;
}

/** @param {string} grant @param {(why: unknown) => void} clear takes the content off the screen
 * @param {Level} level @param {Headers} headers of the answer, which says how long the grant has left */
export function watchGrant(grant, clear, level, headers) {
  if (active) return;
  const over = new AbortController();
  active = { grant, over };
  const api = new Api({ signal: over.signal });
  const countdown = h("span", { class: "push", role: "timer" });
  const expiry = Date.now() + 1000 * Number(headers.get("X-Break-Glass-Seconds-Left"));
  let answerDue = Infinity;

  /** @param {unknown} why */
  const end = (why) => {
    if (over.signal.aborted) return;
    leaveGrant();
    clear(why);
  };
  const tick = () => {
    const left = Math.ceil((expiry - Date.now()) / 1000);
    const [minutes, seconds] = [Math.floor(left / 60), String(left % 60).padStart(2, "0")];
    countdown.textContent = `${minutes < 120 ? `${minutes}:${seconds}` : `${Math.floor(minutes / 60)} hours`} left`;
    if (!(left > 0)) end(ended("expired"));
    else if (Date.now() > answerDue)
      end(new Problem(0, "offline", "The grant could not be confirmed in time.", "Try again."));
  };
  // A grant that cannot be confirmed counts as ended.
  const check = () => {
    answerDue = Math.min(answerDue, Date.now() + PATIENCE_MS);
    statusOf(api, grant).then((status) => {
      answerDue = Infinity;
      if (status !== "approved") end(ended(status));
    }, end);
  };

  const banner = h(
    "div",
    { class: level === "raw" ? "grant-banner raw-banner" : "grant-banner" },
    icon(level === "raw" ? "alert" : "lock"),
    h("strong", { role: "alert" }, level === "raw" ? "Raw mode" : "Approved access"),
    h("p", null, `Personal data is ${level === "raw" ? "not " : ""}masked. Every read is audited.`),
    countdown,
    action("End access", () => endAccess(grant), { class: "button small" }),
  );
  region("top").append(banner);
  const timers = [setInterval(tick, 1000), setInterval(check, CHECK_MS)];
  // A hidden tab's timers are slowed, so one that comes back is looked at before it is seen.
  document.addEventListener("visibilitychange", tick, { signal: over.signal });
  over.signal.addEventListener("abort", () => {
    timers.forEach(clearInterval);
    banner.remove();
  });
  tick();
}
