/** Break-glass: ask for one session's raw content, and decide what others ask. */

import { action, attempt, toast } from "../../components/actions.js";
import { badge } from "../../components/badges.js";
import { card, frame } from "../../components/frame.js";
import { icon } from "../../components/icons.js";
import { empty, load } from "../../components/states.js";
import { facts, prose, time } from "../../components/text.js";
import { fill, h } from "../../lib/dom.js";
import { ago, clock, count } from "../../lib/format.js";
import { go, href, path, sessionPath } from "../../lib/router.js";
import { requestPage } from "./request.js";

/** @import { BreakGlass, Page, Tone } from "../../lib/types.js" */

const WAITING_POLL_MS = 15_000;
/** @type {Record<BreakGlass["status"], [label: string, tone: Tone]>} */
const STATUSES = {
  pending: ["Waiting", "warn"],
  approved: ["Active", "raw"],
  denied: ["Denied", "neutral"],
  revoked: ["Revoked", "neutral"],
  expired: ["Expired", "neutral"],
};

/** @param {Page} page */
export function render(page) {
  if (page.name === "request") return requestPage(page);
  const mayAsk = page.me.permissions.includes("request_break_glass");
  const actions = [
    h("button", { name: "refresh", onclick: () => go(location.hash) }, icon("refresh"), "Refresh"),
    mayAsk && h("a", { class: "button primary", href: "#/break-glass/new" }, "Request raw access"),
  ];
  const lead =
    "One person reads one session unmasked, for at most an hour, once a second person agrees.";
  return frame(
    { title: "Break-glass", lead, actions },
    load(() => requestList(page)),
  );
}

/** @param {Page} page */
async function requestList(page) {
  const { api, me, signal } = page;
  /** @type {{requests: BreakGlass[], nextCursor: string | null}} */
  let { requests, nextCursor } = await api.get("/break-glass");
  if (!requests.length) {
    const advice = me.roles.includes("approver")
      ? "You are paged when an engineer asks."
      : "Ask only when the redacted view cannot answer the question.";
    return card({}, empty("No requests", advice));
  }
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
      group("Waiting for a decision", "pending"),
      group("Active", "approved"),
      group("Past", "denied", "revoked", "expired"),
    );
    more.hidden = !nextCursor;
  };
  draw();

  const waiting = new Set(
    requests
      .filter((item) => item.status === "pending" && item.requester === me.email)
      .map(({ id }) => id),
  );
  const check = async () => {
    /** @type {{requests: BreakGlass[]}} */
    const now = await api.get("/break-glass");
    if (now.requests.some(({ id, status }) => waiting.has(id) && status !== "pending"))
      go(location.hash);
  };
  if (waiting.size) {
    const timer = setInterval(() => document.hidden || attempt(check), WAITING_POLL_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }
  return [groups, h("div", null, more)];
}

/** @param {BreakGlass} request */
function scope({ app, user, session }) {
  return /** @type {[string, Node][]} */ ([
    ["App", h("code", null, app)],
    ["User", h("code", null, user)],
    ["Session", h("code", null, session)],
  ]);
}

/** What has happened to a request, in order. @param {BreakGlass} request */
function story({ status, decidedBy, decidedAt, revokedBy, revokedAt, expiresAt }) {
  // A revoked request does not say which way it had been decided.
  const verdict = status === "denied" ? "Denied" : status === "revoked" ? "Decided" : "Approved";
  return [
    decidedBy && [`${verdict} by ${decidedBy}, `, time(decidedAt), ". "],
    revokedBy && [`Revoked by ${revokedBy}, `, time(revokedAt), "."],
    status === "pending" && ["Lapses at ", time(expiresAt, clock), " if nobody decides."],
    status === "approved" && ["Ends at ", time(expiresAt, clock), "."],
    status === "expired" && [decidedBy ? "Ended " : "Nobody decided by ", time(expiresAt), "."],
  ];
}

/** @param {BreakGlass} request @returns {Promise<boolean>} */
function confirmApproval(request) {
  const { requester, minutes } = request;
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-labelledby": "approval" },
    h(
      "div",
      { class: "stack" },
      h("h2", { id: "approval" }, "Approve raw access?"),
      h(
        "p",
        null,
        h("strong", null, requester),
        ` will read this session unmasked for ${count(minutes, "minute")}, starting now. Your approval is audited.`,
      ),
      facts(scope(request)),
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

/** @param {Page} page @param {BreakGlass} request */
function requestItem({ api, me, signal }, request) {
  const { id, status, requester, minutes, requestedAt, reason } = request;
  const own = requester === me.email;
  /** The list is read again either way, since someone else may have been first.
   * @param {string} step @param {string} done */
  const take = async (step, done) => {
    await api
      .post(path`/break-glass/${id}/${step}`)
      .finally(() => signal.aborted || go(location.hash));
    toast(done);
  };
  const approve = async () => (await confirmApproval(request)) && take("approve", "Approved");
  const buttons = [
    status === "pending" &&
      (own
        ? action("Withdraw", () => take("revoke", "Withdrawn"))
        : [
            action("Deny", () => take("deny", "Denied"), { class: "danger" }),
            action("Approve…", approve, { class: "primary" }),
          ]),
    status === "approved" && [
      action("Revoke", () => take("revoke", "Revoked"), { class: "danger" }),
      own &&
        h(
          "a",
          { class: "button primary", href: href(sessionPath(request), { grant: id }) },
          "Open raw session",
        ),
    ],
  ];
  return h(
    "li",
    { class: "request" },
    h(
      "div",
      { class: "row" },
      badge(...STATUSES[status]),
      h("h3", null, own ? "You" : requester),
      h(
        "span",
        { class: "muted" },
        `asked for ${count(minutes, "minute")}, `,
        time(requestedAt, ago),
      ),
      h("div", { class: "row push" }, buttons),
    ),
    facts(scope(request)),
    h("blockquote", null, prose(reason)),
    h("p", { class: "muted small" }, story(request)),
  );
}
