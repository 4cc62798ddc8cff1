/** What a ticket's pages have read, so that going back reads nothing again. It is never stored. */

/** @type {Map<string, any>} */
export const memory = new Map();
let owner = "";

/** Anything kept for another ticket is forgotten. @param {string} [ticket] */
export function keepFor(ticket = "") {
  if (!ticket || ticket !== owner) memory.clear();
  owner = ticket;
}
