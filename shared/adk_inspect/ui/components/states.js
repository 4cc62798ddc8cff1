/** What stands in for content: loading, nothing, and each way that a request can fail. */

import { Problem } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { go, href, hrefWith, match, path, place } from "../lib/router.js";
import { wasAbandoned } from "./actions.js";
import { form, input } from "./filters.js";
import { icon } from "./icons.js";

/** @import { Child, Children } from "../lib/dom.js" */
/** @import { Tone } from "../lib/types.js" */
/** @import { IconName } from "./icons.js" */

/** @param {{icon: IconName, title: string, tone?: Tone, role?: string}} head @param {Children} children */
function state({ icon: name, title, tone = "neutral", role }, ...children) {
  return h(
    "div",
    { class: `state tone-${tone}`, role },
    icon(name),
    h("h2", null, title),
    children,
  );
}

export function loading() {
  const label = h("span", { class: "unseen" }, "Loading");
  return h("div", { class: "loading", role: "status" }, label, h("i"), h("i"), h("i"));
}

/** @param {string} title @param {Child} [advice] @param {Children} actions */
export function empty(title, advice, ...actions) {
  const buttons = actions.some(Boolean) && h("div", { class: "row" }, actions);
  return state({ icon: "empty", title }, advice && h("p", null, advice), buttons);
}

/** Asks for a ticket. @param {(ticket: string) => string} [to] where that leads, if not here again */
export function ticketForm(to = here) {
  const box = input("ticket", "", {
    required: true,
    "aria-label": "Ticket id",
    placeholder: "Ticket id",
  });
  return form(
    { class: "row" },
    ({ ticket }) => go(to(ticket)),
    box,
    h("button", { class: "primary" }, "Continue"),
  );
}

/** @param {string} ticket */
export const ticketHref = (ticket) => `#${path`/tickets/${ticket}`}`;

/** @param {string} ticket */
function here(ticket) {
  return match("/tickets/{id}", place().path) ? ticketHref(ticket) : hrefWith({ ticket });
}

/** The app, user and session of this page, if it is about one. */
function sessionHere() {
  const start = place().path.split("/", 7).join("/");
  return match("/apps/{app}/users/{user}/sessions/{session}", start);
}

/** Asks for a ticket, then shows this page again with it. @param {string} [why] */
export function ticketPrompt(
  why = "A customer’s conversation opens only with an open ticket about them.",
) {
  return state(
    { icon: "ticket", title: "This needs a ticket", tone: "accent" },
    h("p", null, why),
    ticketForm(),
  );
}

/** Refusals that another ticket may overcome. @type {Record<string, string>} */
export const TICKET_TITLES = {
  ticket_not_found: "No such ticket",
  not_assignee: "This ticket is someone else’s",
  ticket_closed: "This ticket is closed",
  ticket_incomplete: "This ticket names no customer",
  out_of_scope: "This ticket does not cover that",
};
/** @type {Record<number, string>} */
const STATUS_TITLES = {
  0: "The server cannot be reached",
  400: "That request is not valid",
  401: "You are not signed in",
  403: "You do not have access to this",
  404: "Not found",
  413: "Too large to show",
  429: "Too many requests",
  503: "A service is not answering",
};

/** The title and the way forward, in the terms of these pages and not of the API's headers.
 * @param {Problem} failure @param {() => void} retry
 * @returns {{title: string, remedy?: string, next?: Child}} */
function advice({ code, status }, retry) {
  const again = h("button", { onclick: retry }, icon("refresh"), "Try again");
  if (code in TICKET_TITLES) return { title: TICKET_TITLES[code], next: ticketForm() };
  const { ticket, eventId } = place().query;
  if (code === "session_not_found" && ticket) {
    const { app, session } = sessionHere() ?? {};
    return {
      title: "This ticket’s customer has no such session",
      remedy: `Check that ticket ${ticket} is about the customer whose conversation this is. If it is, the session has been deleted.`,
      next: ticketForm((other) => href("/open", { app, session, eventId, ticket: other })),
    };
  }
  if (status === 403 && code.startsWith("break_glass_")) {
    const ask = h(
      "a",
      { class: "button primary", href: href("/break-glass/new", sessionHere() ?? {}) },
      "Request access",
    );
    if (code === "break_glass_pending") return { title: "Waiting for an approver", next: again };
    if (code !== "break_glass_required") return { title: "This grant is not open", next: ask };
    const list = h("a", { class: "button", href: "#/break-glass" }, "Your requests");
    return {
      title: "This needs break-glass",
      remedy: "A second person must approve it.",
      next: [ask, list],
    };
  }
  if (code === "not_signed_in" || code === "sign_in_expired") {
    if (code === "not_signed_in") {
      return {
        title: STATUS_TITLES[401],
        remedy:
          "Reload to sign in. On a laptop, open the sign-in link that adk-inspect printed in your terminal.",
        next: again,
      };
    }
    const renew = {
      class: "button primary",
      href: "/?gcp-iap-mode=DO_SESSION_REFRESH",
      target: "_blank",
    };
    return { title: "Your sign-in has expired", next: [h("a", renew, "Sign in again"), again] };
  }
  if (code === "put_away") return { title: "This page was cleared", next: again };
  const title = STATUS_TITLES[status] ?? "Something went wrong";
  return { title, next: ![400, 403, 404, 413].includes(status) && again };
}

/** @param {unknown} error @param {() => void} retry */
export function problem(error, retry) {
  if (!(error instanceof Problem)) reportError(error);
  const failure =
    error instanceof Problem ? error : new Problem(500, "page", "This page failed.", "Reload it.");
  if (failure.code === "ticket_required") return ticketPrompt();
  const { title, remedy = failure.remedy, next } = advice(failure, retry);
  const refused = failure.status === 401 || failure.status === 403;
  return state(
    {
      icon: refused ? "lock" : "alert",
      title,
      tone: refused || failure.status === 404 ? "warn" : "bad",
      role: "alert",
    },
    h("p", null, `${failure.message} ${remedy}`),
    next && h("div", { class: "row" }, next),
    failure.requestId && h("p", { class: "small" }, "Request ", h("code", null, failure.requestId)),
  );
}

/** A place that shows loading, and then what `work` returns or why it failed.
 * @param {() => Promise<Child>} work @param {() => void} [shown] called once that is in the page */
export function load(work, shown) {
  const slot = h("div", { class: "stack" });
  const run = async () => {
    slot.ariaBusy = "true";
    fill(slot, loading());
    try {
      fill(slot, await work());
      shown?.();
    } catch (error) {
      if (!wasAbandoned(error)) fill(slot, problem(error, run));
    }
    slot.ariaBusy = null;
    slot.dispatchEvent(new Event("loaded", { bubbles: true }));
  };
  run();
  return slot;
}
