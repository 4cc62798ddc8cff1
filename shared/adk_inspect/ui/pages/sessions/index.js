/** A user's sessions, newest first. */

import { gaps } from "../../components/badges.js";
import { field, filters, form, input } from "../../components/filters.js";
import { card, frame, userCrumbs } from "../../components/frame.js";
import { icon } from "../../components/icons.js";
import { empty, load, ticketForm, ticketHref } from "../../components/states.js";
import { fill, h } from "../../lib/dom.js";
import { dayRange, timeZone } from "../../lib/format.js";
import { memory } from "../../lib/memory.js";
import { go, href, hrefWith, path, sessionPath } from "../../lib/router.js";
import { SessionList } from "./list.js";
import { search } from "./search.js";

/** @import { Page } from "../../lib/types.js" */

/** @param {Page} page */
export function render(page) {
  const { api, me, params, query } = page;
  const head = { title: params.user, name: "Sessions", crumbs: userCrumbs(page).slice(0, -1) };
  if (!me.permissions.includes("list_sessions") && me.roles.includes("state_reader")) {
    return frame(head, askForSession(page));
  }
  const route = path`/apps/${params.app}/users/${params.user}/summaries`;
  const range = dayRange(query.from, query.to);
  const dated = query.from || query.to;
  const searching = h("div", { class: "stack", hidden: true });
  /** @type {SessionList | undefined} */
  let sessions;
  const list = load(
    async () => {
      const first = await api.recall(route, range);
      if (!first.sessions.length && !first.nextCursor)
        return [gaps(first.unavailable), nothing(page)];
      searching.hidden =
        first.level !== "redacted" || !me.permissions.includes("search_conversations");
      if (!searching.hidden) fill(searching, search(page));
      sessions = new SessionList(page, route, range);
      await sessions.begin(first);
      return h("div", null, sessions.parts);
    },
    () => sessions?.offerFocus(),
  );
  const dates = filters(
    field("From", input("from", query.from, { type: "date" })),
    field("To", input("to", query.to, { type: "date" })),
    h("button", { name: "apply" }, "Apply"),
    dated && h("a", { class: "button quiet", href: hrefWith({ from: null, to: null }) }, "Clear"),
    h("button", { type: "button", class: "quiet", onclick: refresh }, icon("refresh"), "Refresh"),
  );
  const lead = `Newest first. Times are in ${timeZone}.`;
  return frame(head, searching, card({ title: "Sessions", lead, actions: dates }, list));
}

function refresh() {
  memory.clear();
  go(location.hash);
}

/** @param {Page} page */
function nothing({ params, query: { from, to, ticket } }) {
  if (from || to) return empty("No sessions on these dates", "Widen the dates, or clear them.");
  const check = ticket
    ? `Ticket ${ticket} names the user ${params.user} in the app ${params.app}. Check that it is the right ticket, and that this is the id that the agent knows the customer by.`
    : "Check the user id.";
  return empty(
    "This user has no sessions",
    `${check} Ids are exact, in letter case too. An agent that keeps sessions in memory stores none.`,
    ticket && ticketForm(ticketHref),
  );
}

/** @param {Page} page */
function askForSession({ params }) {
  const lead = "Your role reads a session’s state, and cannot list sessions.";
  const fields = form(
    { class: "filters" },
    ({ session }) => go(href(`${sessionPath({ ...params, session })}/state`)),
    field("Session id", input("session", "", { required: true, "data-autofocus": true })),
    h("button", { class: "primary" }, "Show state"),
  );
  return card({ title: "Which session?", lead, padded: true }, fields);
}
