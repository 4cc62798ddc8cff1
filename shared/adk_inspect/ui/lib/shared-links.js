/** Links to paste elsewhere. They name no user, whose id may be an e-mail address: the ticket
 * says who that is. A grant is one person's, so it is left out too. */

import { queryString } from "./router.js";

/** @import { EventView, Page } from "./types.js" */

/** What stands for the user's id within a session's. @param {string} user */
const spellings = (user) => [
  ["{user}", user],
  ["{lower-case user}", user.toLowerCase()],
];

/** @param {Page} page @param {EventView} [event] */
export function linkToShare({ params: { app, user, session }, query: { ticket } }, event) {
  const forms = user.includes("@") ? spellings(user) : [];
  const unnamed = forms.reduce((id, [sign, text]) => id.replaceAll(text, sign), session);
  const isSafe = !forms.length || !unnamed.toLowerCase().includes(user.toLowerCase());
  const place = { session: isSafe && unnamed, eventId: event?.id, partial: event?.partial };
  return `${location.origin}/#/open${queryString({ app, ticket, ...place })}`;
}

/** An engineer has no ticket to say who the user is, so this one link does name them.
 * @param {Page} page */
export function linkToRequest({ params: { app, user, session }, query: { ticket } }) {
  const asked = { app, user, session, level: "redacted", reason: `Ticket ${ticket}` };
  return `${location.origin}/#/break-glass/new${queryString(asked)}`;
}

/** The session's id that such a link stands for. @param {string} session @param {string} user */
export function withUser(session, user) {
  return spellings(user).reduce((id, [sign, text]) => id.replaceAll(sign, () => text), session);
}
