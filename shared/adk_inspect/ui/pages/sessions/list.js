/** The list of sessions, each with its summary. */

import { action } from "../../components/actions.js";
import { gaps } from "../../components/badges.js";
import { checkbox } from "../../components/filters.js";
import { icon } from "../../components/icons.js";
import { fill, h } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { remember } from "../../lib/router.js";
import { sessionRow } from "./row.js";

/** @import { Query } from "../../lib/router.js" */
/** @import { Page, SummariesView } from "../../lib/types.js" */

export class SessionList {
  /** @type {ReturnType<typeof sessionRow>[]} */
  #rows = [];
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
  #page;
  #route;
  #range;

  /** @param {Page} page @param {string} route @param {Query} range */
  constructor(page, route, range) {
    this.#page = page;
    this.#route = route;
    this.#range = range;
    this.#onlyProblems = Boolean(page.query.problems);
    fill(
      this.#more,
      action("Load more", () => this.#loadMore()),
    );
    const narrow = checkbox("Only marked", this.#onlyProblems, (problems) => {
      this.#onlyProblems = problems;
      remember({ problems });
      this.#update();
    });
    const head = h("div", { class: "checked row" }, this.#tally, this.#toProblem, narrow);
    this.parts = [head, this.#list, this.#gaps, this.#more];
  }

  /** Shows as much of the list as this tab had shown before. @param {SummariesView} first */
  async begin(first) {
    this.#add(first);
    while (this.#cursor && this.#page.api.recalls(this.#route, this.#next)) await this.#loadMore();
  }

  get #next() {
    return { ...this.#range, cursor: this.#cursor };
  }

  async #loadMore() {
    this.#add(await this.#page.api.recall(this.#route, this.#next));
  }

  /** Enter then opens the newest session, unless the reader has already moved on. */
  offerFocus() {
    if (document.activeElement?.matches("h1, body"))
      this.#rows[0]?.link.focus({ preventScroll: true });
  }

  /** @param {SummariesView} answer */
  #add({ sessions, nextCursor, unavailable }) {
    for (const gap of unavailable) this.#unavailable.add(gap);
    fill(this.#gaps, gaps([...this.#unavailable]));
    const rows = sessions.map((session) => sessionRow(this.#page, session));
    this.#rows.push(...rows);
    this.#list.append(...rows.map(({ element }) => element));
    this.#cursor = nextCursor;
    this.#more.hidden = !nextCursor;
    this.#update();
  }

  #update() {
    const rows = this.#rows;
    const { problem = [], fine = [] } = Object.groupBy(rows, (row) => row.verdict);
    for (const { element, verdict } of rows)
      element.hidden = this.#onlyProblems && verdict === "fine";
    const checked = problem.length + fine.length;
    const listed = this.#cursor
      ? `the newest ${count(rows.length, "session")}`
      : count(rows.length, "session");
    const among = checked < rows.length ? `the ${number(checked)} checked of ${listed}` : listed;
    const found = problem.length
      ? `The rules marked ${number(problem.length)} of ${among}.`
      : `The rules marked none of ${among}. They cannot see a wrong or missing change.`;
    fill(this.#tally, found);
    this.#toProblem.hidden = problem.length !== 1;
    if (problem.length === 1) this.#toProblem.href = problem[0].link.href;
  }
}
