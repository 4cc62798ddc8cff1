/** The ways in: a ticket, an app and a user, or a link that names only the session. */

import { notice } from "../../components/badges.js";
import { field, form, input, select } from "../../components/filters.js";
import { card, frame } from "../../components/frame.js";
import { icon } from "../../components/icons.js";
import { empty, load, ticketHref, ticketPrompt } from "../../components/states.js";
import { Problem } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { go, href, path, sessionPath } from "../../lib/router.js";
import { withUser } from "../../lib/shared-links.js";
import { navigation } from "../../routes.js";

/** @import { MeView, Page, TicketView } from "../../lib/types.js" */

/** @param {Page} page */
export function render(page) {
  if (page.name === "ticket") return openTicket(page);
  return page.name === "open" ? openSession(page) : start(page);
}

/** @param {MeView} me */
function byTicket(me) {
  const props = {
    required: true,
    placeholder: "Ticket id",
    "aria-label": "Ticket id",
    "data-autofocus": true,
  };
  const samples = (me.local?.tickets ?? []).map(({ id, subject }) =>
    h(
      "li",
      null,
      h(
        "a",
        { href: ticketHref(id) },
        h("code", null, id),
        h("span", null, subject),
        icon("chevron"),
      ),
    ),
  );
  const unlisted = me.local?.moreTickets ?? 0;
  const open = h("button", { class: "primary" }, "Open ticket");
  return [
    form(
      { class: "lookup" },
      ({ ticket }) => go(ticketHref(ticket)),
      icon("ticket"),
      input("ticket", "", props),
      open,
    ),
    samples.length > 0 && card({ title: "Tickets to try" }, h("ul", { class: "samples" }, samples)),
    unlisted > 0 &&
      notice(
        "neutral",
        `${count(unlisted, "more user is", "more users are")} not listed. Type a user’s id as the ticket.`,
      ),
  ];
}

/** @param {MeView} me @param {boolean} first whether it is the page's only form */
function byUser(me, first) {
  const lead = "No ticket is needed. You see what happened and when, without what was said.";
  const fields = form(
    { class: "filters by-user" },
    ({ app, user }) => go(href(path`/apps/${app}/users/${user}/sessions`)),
    field(
      "App",
      select(
        "app",
        me.apps.map(({ name }) => name),
        undefined,
      ),
    ),
    field("User id", input("user", "", { required: true, "data-autofocus": first })),
    h("button", { class: first && "primary" }, "List sessions"),
  );
  return card({ title: "By app and user", lead, padded: true }, fields);
}

/** @param {Page} page */
function start({ me }) {
  const [home] = navigation(me);
  if (home && home.href !== "#/") {
    go(home.href, { replace: true });
    return h("div");
  }
  const doubt =
    me.unavailable.includes("groups") &&
    notice(
      "warn",
      "Group membership cannot be checked just now, so some of your roles may be missing. Reload in a moment.",
    );
  if (!home) {
    const advice = me.roles.length
      ? `Your roles (${me.roles.join(", ")}) are for parts that this installation has not set up.`
      : `${me.email} has no role here. Ask an operator to add you under [roles].`;
    return frame(
      { title: "Welcome" },
      doubt,
      card({}, empty("Nothing is open to you yet", advice)),
    );
  }
  const tickets = me.permissions.includes("open_ticket");
  const lead = tickets
    ? "A ticket opens its customer’s conversations, with personal data masked."
    : "Look up a user’s sessions.";
  return h(
    "div",
    { class: "start" },
    frame(
      { title: "What did the agent really do?", name: "Conversations", lead },
      doubt,
      tickets && byTicket(me),
      me.roles.includes("ops") && byUser(me, !tickets),
    ),
  );
}

/** @param {Page} page */
function openTicket({ api, params }) {
  const opening = load(async () => {
    /** @type {TicketView} */
    const { id, app, user, session } = await api.get(path`/tickets/${params.id}`);
    const to = session
      ? sessionPath({ app, user, session })
      : path`/apps/${app}/users/${user}/sessions`;
    go(href(to, { ticket: id }), { replace: true });
    return null;
  });
  const crumbs = [{ label: "Conversations", href: "#/" }];
  return frame({ title: `Ticket ${params.id}`, name: "Ticket", crumbs }, card({}, opening));
}

/** Neither a run's row nor a shared link names the user, so a ticket or the reader must say who that is.
 * @param {Page} page */
function openSession({ api, me, query: { app, session, ticket, invocationId, eventId, partial } }) {
  const title = "Open the conversation";
  if (ticket && !session) {
    go(ticketHref(ticket), { replace: true });
    return h("div");
  }
  if (!app || !session) {
    return frame(
      { title },
      card({}, empty("This link is incomplete", "It must name an app and a session.")),
    );
  }
  /** @param {string} user */
  const open = (user) =>
    go(
      href(sessionPath({ app, user, session: withUser(session, user) }), {
        ticket,
        invocationId,
        eventId,
        partial,
      }),
      {
        replace: true,
      },
    );
  const resolve = async () => {
    /** @type {TicketView} */
    const found = await api.get(path`/tickets/${ticket ?? ""}`);
    if (found.app !== app) {
      throw new Problem(
        403,
        "out_of_scope",
        "The ticket is about another app.",
        "Use this customer’s ticket.",
      );
    }
    open(found.user);
    return null;
  };
  const why =
    "This link does not say who the customer is. Their ticket says so, and opens the text.";
  const tickets = me.permissions.includes("open_ticket");
  const ops = me.roles.includes("ops");
  const asUser = form(
    { class: "filters" },
    ({ user }) => open(user),
    field("User id", input("user", "", { required: true })),
    h("button", null, "Open as metadata"),
  );
  const handOver =
    "Reading it needs the support role and the customer’s ticket. Send this page’s link to someone who has both.";
  return frame(
    { title, lead: ["Session ", h("code", null, session), " of ", h("code", null, app)] },
    card(
      {},
      tickets
        ? ticket
          ? load(resolve)
          : ticketPrompt(why)
        : empty("This needs a ticket", handOver),
    ),
    ops &&
      card(
        {
          title: "Without a ticket",
          lead: "If you know the user, you can see the conversation without its text.",
          padded: true,
        },
        asUser,
      ),
  );
}
