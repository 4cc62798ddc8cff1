/** The part of a conversation that has been read: from its newest event back. */

import { sessionPath } from "../../lib/router.js";

/** @import { EventView, Level, Page, SummaryView, TimelineView } from "../../lib/types.js" */

const LARGEST_PAGE = 2000;
const MOST_PAGES_AT_ONCE = 5;

export class History {
  /** In time order. @type {EventView[]} */
  events = [];
  /** @type {Map<string, EventView>} */
  byId = new Map();
  /** @type {string[]} */
  unavailable = [];
  /** @type {Level} */
  level = "metadata";
  strict = false;
  /** Whether the start has been reached. */
  whole = false;
  /** @type {string | null} */
  #cursor = null;
  /** @type {Promise<void> | null} */
  #reading = null;
  #page;

  /** @param {Page} page @param {SummaryView} summary of the whole session */
  constructor(page, summary) {
    this.#page = page;
    this.summary = summary;
    this.findings = summary.findings;
  }

  /** The summary comes first, so that a refusal is met once and it names no event that is not there.
   * @param {Page} page */
  static async open(page) {
    const summary = await page.api.get(`${sessionPath(page.params)}/summary`, { tellApart: true });
    const history = new History(page, summary);
    await history.earlier();
    return history;
  }

  /** Reads one more page. Asking twice at once reads it once. @param {number} [limit] */
  earlier(limit) {
    return (this.#reading ??= this.#read(limit).finally(() => (this.#reading = null)));
  }

  /** Reads back until `enough`, the start, or as much as a page should take in at once.
   * @param {() => unknown} [enough] */
  async earlierUntil(enough) {
    for (let n = 0; n < MOST_PAGES_AT_ONCE && !this.whole && !enough?.(); n++) {
      await this.earlier(LARGEST_PAGE);
    }
  }

  /** @param {number} [limit] */
  async #read(limit) {
    const { api, params, query } = this.#page;
    const asked = {
      limit,
      cursor: this.#cursor,
      includePartial: Boolean(query.partial),
      tellApart: true,
    };
    /** @type {TimelineView} */
    const answer = await api.get(`${sessionPath(params)}/timeline`, asked);
    this.events = answer.events.concat(this.events);
    for (const event of answer.events.toReversed()) {
      if (!this.byId.has(event.id)) this.byId.set(event.id, event);
    }
    this.unavailable = answer.unavailable;
    this.level = answer.level;
    this.strict ||= answer.strict;
    this.#cursor = answer.nextCursor;
    this.whole = !answer.nextCursor;
  }
}

/** @param {EventView} event */
export function isQuestion(event) {
  return event.author === "user" && event.kind === "message";
}

/** A turn is one run. Where a store names no runs, each message from the user starts one.
 * @param {EventView[]} events */
export function turnsOf(events) {
  /** @type {EventView[][]} */
  const turns = [];
  /** @type {string | null} */
  let run = null;
  for (const event of events) {
    const another = event.invocationId && run ? event.invocationId !== run : isQuestion(event);
    const turn = turns.at(-1);
    if (!turn || another || isNote(event) || isNote(turn[0])) {
      turns.push([event]);
      run = null;
    } else turn.push(event);
    run ??= event.invocationId;
  }
  return turns;
}

/** A rewind or a compaction stands between turns. @param {EventView} event */
export function isNote(event) {
  return event.system === "rewind" || event.system === "compaction";
}

/** @param {EventView[]} events */
export function tokensOf(events) {
  return events.reduce((sum, event) => sum + ((!event.partial && event.tokens?.total) || 0), 0);
}
