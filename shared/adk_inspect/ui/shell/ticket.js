/** Takes a customer's text off the screen when the ticket that opened it no longer does. */

import { Api, Problem } from "../lib/api.js";
import { path } from "../lib/router.js";

/** @import { Page, TicketView } from "../lib/types.js" */

const CHECK_MS = 40_000; // the server may remember a ticket for 15 seconds more
const PATIENCE_MS = 15_000;
const MOST_UNSEEN_CHECKS = 20; // each is audited, so a forgotten tab must stop asking

/** Fails unless the ticket still opens this page.
 * @param {string} ticket @param {Page["params"]} params @param {AbortSignal} signal */
export async function confirmTicket(ticket, params, signal) {
  const api = new Api({ signal: AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]) });
  /** @type {TicketView} */
  const { app, user, session } = await api.get(path`/tickets/${ticket}`);
  if (app !== params.app || user !== params.user || (session && session !== params.session)) {
    throw new Problem(403, "out_of_scope", "The ticket has been changed.", "Open it again.");
  }
}

/** A ticket that cannot be confirmed counts as closed.
 * @param {() => Promise<void>} confirm @param {AbortSignal} signal @param {(why: unknown) => void} clear */
export function watchTicket(confirm, signal, clear) {
  let unseen = 0;
  const check = async () => {
    unseen = document.hidden ? unseen + 1 : 0;
    if (unseen > MOST_UNSEEN_CHECKS) {
      throw new Problem(0, "put_away", "It was out of sight for a while.", "Open it again.");
    }
    await confirm();
  };
  const timer = setInterval(() => check().catch((why) => signal.aborted || clear(why)), CHECK_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
}
