/** Break-glass: ask for a session or for a problem's conversations, and decide what others ask. */

import { action, toast } from "../../components/actions.js";
import { badge, notice } from "../../components/badges.js";
import { card, frame } from "../../components/frame.js";
import { icon } from "../../components/icons.js";
import { empty, load } from "../../components/states.js";
import { facts, prose, time } from "../../components/text.js";
import { Problem } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { ago, clock, count } from "../../lib/format.js";
import { go, href, path, sessionPath } from "../../lib/router.js";
import { grantedPage } from "./granted.js";
import { requestPage } from "./request.js";
import { problemFacts } from "./scope.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { BreakGlassListView, BreakGlassView, Page, Tone } from "../../lib/types.js" */

const REFRESH_MS = 15_000;
const PATIENCE_MS = 10_000;
/** @type {Record<BreakGlassView["status"], [label: string, tone: Tone]>} */
const STATUSES = {
  pending: ["Waiting", "warn"],
  approved: ["Active", "raw"],
  denied: ["Denied", "neutral"],
  revoked: ["Revoked", "neutral"],
  expired: ["Expired", "neutral"],
};

/** @param {BreakGlassView} request @returns {[label: string, tone: Tone]} */
function standing({ status, withdrawn }) {
  return withdrawn ? ["Withdrawn", "neutral"] : STATUSES[status];
}

/** @param {Page} page */
export function render(page) {
  if (page.name === "request") return requestPage(page);
  if (page.name === "granted") return grantedPage(page);
  const mayAsk = page.me.permissions.includes("request_break_glass");
  const actions = [
    h("button", { name: "refresh", onclick: () => go(location.hash) }, icon("refresh"), "Refresh"),
    mayAsk && h("a", { class: "button primary", href: "#/break-glass/new" }, "Request access"),
  ];
  const lead =
    "Once a second person agrees, one person reads without a ticket: masked for up to a day, or one session unmasked for up to an hour.";
  return frame(
    { title: "Break-glass", lead, actions },
    load(() => requestList(page)),
  );
}

/** @param {Page} page */
async function requestList(page) {
  const { api, me, signal } = page;
  /** @type {BreakGlassListView} */
  let { requests, nextCursor } = await api.get("/break-glass");
  const advice = me.roles.includes("approver")
    ? "You are paged when somebody asks."
    : "Ask for a problem from its page on the dashboards, or for one session here.";
  const groups = h("div", { class: "stack" });
  const more = action("Load more", async () => {
    const next = await api.get("/break-glass", { cursor: nextCursor });
    [requests, nextCursor] = [requests.concat(next.requests), next.nextCursor];
    draw();
  });
  const draw = () => {
    /** @param {string} title @param {string[]} statuses */
    const group = (title, ...statuses) => {
      const items = requests
        .filter(({ status }) => statuses.includes(status))
        .map((item) => requestItem(page, item));
      return items.length > 0 && card({ title }, h("ul", null, items));
    };
    fill(
      groups,
      !requests.length && card({}, empty("No requests", advice)),
      group("Waiting for a decision", "pending"),
      group("Active", "approved"),
      group("Past", "denied", "revoked", "expired"),
    );
    more.hidden = !nextCursor;
  };
  draw();

  const stale = notice("warn", "This list could not be refreshed, and may be out of date.");
  stale.hidden = true;
  const refresh = async () => {
    const overdue = setTimeout(() => (stale.hidden = false), PATIENCE_MS);
    /** @type {BreakGlassListView | null} */
    const now = await api.get("/break-glass").catch(() => null);
    clearTimeout(overdue);
    stale.hidden = Boolean(now);
    if (!now) return;
    const newest = new Set(now.requests.map(({ id }) => id));
    const fresh = [...now.requests, ...requests.filter(({ id }) => !newest.has(id))];
    // Drawing takes the focus from a button, so it waits for a change.
    if (JSON.stringify(fresh) === JSON.stringify(requests)) return;
    requests = fresh;
    draw();
  };
  const refreshIfSeen = () => document.hidden || refresh();
  const timer = setInterval(refreshIfSeen, REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
  document.addEventListener("visibilitychange", refreshIfSeen, { signal });
  return [stale, groups, h("div", null, more)];
}

/** @param {BreakGlassView} request */
const reach = ({ users, conversations }) =>
  `${count(conversations, "conversation")} of ${count(users, "customer")}`;

/** @param {BreakGlassView} request @returns {[string, Child][]} */
function scope(request) {
  const { app, user, session, problem, level } = request;
  const unknown =
    problem?.leftOut &&
    `, and not ${count(problem.leftOut, "other")} whose customer could not be found`;
  return [
    ["Level", level === "raw" ? "Raw: not masked" : "Redacted, as support sees it"],
    ["App", h("code", null, app)],
    ["User", user && h("code", null, user)],
    ["Session", session && h("code", null, session)],
    ...(problem ? problemFacts(problem) : []),
    ["Opens", problem && `${reach(request)}${unknown || ""}`],
  ];
}

/** @param {number} minutes */
const span = (minutes) =>
  minutes > 60 && minutes % 60 === 0 ? count(minutes / 60, "hour") : count(minutes, "minute");

/** @param {BreakGlassView} request */
const sessionOf = ({ app, user, session }) =>
  sessionPath({ app, user: user ?? "", session: session ?? "" });

/** What has happened to a request, in order. @param {BreakGlassView} request */
function story(request) {
  const { status, approved, withdrawn, decidedBy, decidedAt, revokedBy, revokedAt, expiresAt } =
    request;
  return [
    decidedBy && [`${approved ? "Approved" : "Denied"} by ${decidedBy}, `, time(decidedAt), ". "],
    status === "revoked" && [
      `${withdrawn ? "Withdrawn" : "Revoked"} by ${revokedBy}, `,
      time(revokedAt),
      ".",
    ],
    status === "pending" && ["Lapses at ", time(expiresAt, clock), " if nobody decides."],
    status === "approved" && ["Ends ", time(expiresAt), "."],
    status === "expired" && [decidedBy ? "Ended " : "Nobody decided by ", time(expiresAt), "."],
  ];
}

/** Looking is a read of the session, so only an approver who is also ops can.
 * @param {Page} page @param {BreakGlassView} request */
async function whetherSessionExists({ api, me }, request) {
  const unchecked = notice("neutral", "Whether this session exists has not been checked.");
  if (!me.roles.includes("ops")) return unchecked;
  try {
    await api.fetch(`${sessionOf(request)}/timeline`, { limit: 1 });
    return notice("ok", "This session exists.");
  } catch (error) {
    const missing = error instanceof Problem && error.code === "session_not_found";
    return missing ? notice("bad", "This user has no session with that id.") : unchecked;
  }
}

/** @param {Page} page @param {BreakGlassView} request @returns {Promise<boolean>} */
function confirmApproval(page, request) {
  const { requester, minutes, level, problem } = request;
  const what = problem
    ? `${reach(request)}, masked, and their ids`
    : `this session ${level === "raw" ? "unmasked" : "with its masks"}`;
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-labelledby": "approval" },
    h(
      "div",
      { class: "stack" },
      h("h2", { id: "approval" }, `Approve ${level} access?`),
      h(
        "p",
        null,
        h("strong", null, requester),
        ` will read ${what} for ${span(minutes)}, starting now. Your approval is audited.`,
      ),
      facts(scope(request)),
      !problem && load(() => whetherSessionExists(page, request)),
      h(
        "div",
        { class: "row push" },
        h("button", { onclick: () => dialog.close() }, "Cancel"),
        h("button", { class: "primary", onclick: () => dialog.close("approved") }, "Approve"),
      ),
    ),
  );
  document.querySelector("main")?.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "approved");
    });
  });
}

/** @param {Page} page @param {BreakGlassView} request */
function requestItem(page, request) {
  const { api, me, signal } = page;
  const { id, status, requester, minutes, requestedAt, reason } = request;
  const own = requester === me.email;
  /** The list is read again either way, since someone else may have been first.
   * @param {string} step */
  const take = async (step) => {
    const taken = await api
      .post(path`/break-glass/${id}/${step}`)
      .finally(() => signal.aborted || go(location.hash));
    toast(taken.status === "approved" ? "Approved" : standing(taken)[0]);
  };
  const approve = async () => (await confirmApproval(page, request)) && take("approve");
  const way = request.problem
    ? { label: "List the customers", href: href(path`/break-glass/${id}/sessions`) }
    : { label: `Open ${request.level} session`, href: href(sessionOf(request), { grant: id }) };
  const buttons = [
    status === "pending" &&
      (own
        ? action("Withdraw", () => take("revoke"))
        : [
            action("Deny", () => take("deny"), { class: "danger" }),
            action("Approve…", approve, { class: "primary" }),
          ]),
    status === "approved" && [
      action("Revoke", () => take("revoke"), { class: "danger" }),
      own && h("a", { class: "button primary", href: way.href }, way.label),
    ],
  ];
  return h(
    "li",
    { class: "request" },
    h(
      "div",
      { class: "row" },
      badge(...standing(request)),
      h("h3", null, own ? "You" : requester),
      h("span", { class: "muted" }, `asked for ${span(minutes)}, `, time(requestedAt, ago)),
      h("div", { class: "row push" }, buttons),
    ),
    facts(scope(request)),
    h("blockquote", null, prose(reason)),
    h("p", { class: "muted small" }, story(request)),
  );
}
