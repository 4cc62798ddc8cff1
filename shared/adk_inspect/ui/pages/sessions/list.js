/** The list of sessions. A row's summary is read as it comes near the window. */

import { action } from "../../components/actions.js";
import { gaps } from "../../components/badges.js";
import { checkbox } from "../../components/filters.js";
import { icon } from "../../components/icons.js";
import { fill, h } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { remember } from "../../lib/router.js";
import { SessionRow } from "./row.js";

/** @import { Page, SessionsView } from "../../lib/types.js" */

const AT_ONCE = 3;
const ALWAYS_CHECKED = 20; // so that a small window, too, finds the problem in a usual list

export class SessionList {
  /** @type {SessionRow[]} */
  #rows = [];
  /** @type {Map<Element, SessionRow>} */
  #unasked = new Map();
  /** @type {string | null} */
  #cursor = null;
  #onlyProblems;
  #list = h("ol", { class: "sessions", "aria-label": "Sessions" });
  #tally = h("span", { role: "status" });
  #toProblem = h(
    "a",
    { class: "button primary small", hidden: true },
    "Go to the marked one",
    icon("arrow"),
  );
  #gaps = h("div", { class: "gaps" });
  /** @type {Set<string>} */
  #unavailable = new Set();
  #more = h("div", { class: "more" });
  #near = new IntersectionObserver(
    (entries) =>
      entries.forEach(({ target, isIntersecting }) => isIntersecting && this.#ask(target)),
    { rootMargin: "100% 0px" },
  );
  #page;
  /** Each lane reads one summary after another. */
  #lanes = Array.from({ length: AT_ONCE }, () => Promise.resolve());

  /** @param {Page} page @param {SessionsView} first
   * @param {(cursor: string | null) => Promise<SessionsView>} next */
  constructor(page, first, next) {
    this.#page = page;
    this.#onlyProblems = Boolean(page.query.problems);
    page.signal.addEventListener("abort", () => this.#near.disconnect());
    fill(
      this.#more,
      action("Load more", async () => this.#add(await next(this.#cursor))),
    );
    const narrow = checkbox("Only marked", this.#onlyProblems, (problems) => {
      this.#onlyProblems = problems;
      remember({ problems });
      this.#narrow();
    });
    const head = h("div", { class: "checked row" }, this.#tally, this.#toProblem, narrow);
    this.parts = [head, this.#list, this.#gaps, this.#more];
    this.#add(first);
  }

  /** Enter then opens the newest session, unless the reader has already moved on. */
  offerFocus() {
    if (document.activeElement?.matches("h1, body"))
      this.#rows[0]?.link.focus({ preventScroll: true });
  }

  /** @param {SessionsView} answer */
  #add({ sessions, nextCursor, unavailable }) {
    for (const gap of unavailable) this.#unavailable.add(gap);
    fill(this.#gaps, gaps([...this.#unavailable]));
    for (const session of sessions) {
      const row = new SessionRow(this.#page, session);
      this.#rows.push(row);
      this.#unasked.set(row.element, row);
      this.#list.append(row.element);
      if (this.#rows.length <= ALWAYS_CHECKED) this.#ask(row.element);
      else this.#near.observe(row.element);
    }
    this.#cursor = nextCursor;
    this.#more.hidden = !nextCursor;
    this.#narrow();
  }

  /** @param {Element} element */
  #ask(element) {
    const row = this.#unasked.get(element);
    if (!row) return;
    this.#unasked.delete(element);
    this.#near.unobserve(element);
    element.ariaBusy = "true";
    const lane = Promise.resolve(this.#lanes.shift());
    this.#lanes.push(lane.then(() => row.read(() => this.#update())));
  }

  #narrow() {
    if (this.#onlyProblems) for (const element of this.#unasked.keys()) this.#ask(element);
    this.#update();
  }

  #update() {
    const rows = this.#rows;
    const { problem = [], fine = [], unread = [] } = Object.groupBy(rows, (row) => row.verdict);
    for (const { element, verdict } of rows) {
      element.hidden = this.#onlyProblems && (verdict === "fine" || verdict === "unread");
    }
    const checked = problem.length + fine.length;
    const listed = this.#cursor
      ? `the newest ${count(rows.length, "session")}`
      : count(rows.length, "session");
    const among = checked < rows.length ? `the ${number(checked)} checked of ${listed}` : listed;
    const found = problem.length
      ? `The rules marked ${number(problem.length)} of ${among}.`
      : `The rules marked none of ${among}. They cannot see a wrong or missing change.`;
    fill(this.#tally, unread.length === rows.length ? "Checking…" : found);
    this.#toProblem.hidden = problem.length !== 1;
    if (problem.length === 1) this.#toProblem.href = problem[0].link.href;
  }
}
