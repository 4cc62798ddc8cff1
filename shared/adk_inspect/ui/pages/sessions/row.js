/** One session in a list: how it opened, what it changed, and its worst finding. */

import { wasAbandoned } from "../../components/actions.js";
import { badge } from "../../components/badges.js";
import { findingBadge, needsALook, STATUSES, worstFinding } from "../../components/findings.js";
import { masked, time } from "../../components/text.js";
import { Problem } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { ago, count } from "../../lib/format.js";
import { href, sessionPath } from "../../lib/router.js";

/** @import { Page, SessionView, SummaryView, WriteView } from "../../lib/types.js" */

const MOST_WRITES = 4;

/** Each tool once for each way that it ended. @param {WriteView[]} writes */
function writeBadges(writes) {
  const groups = [...Map.groupBy(writes, ({ tool, status }) => `${status} ${tool}`).values()];
  const badges = groups.slice(0, MOST_WRITES).map(({ 0: { tool, status }, length }) => {
    const [ended, , icon] = STATUSES[status];
    const label = [
      masked(tool),
      length > 1 && ` ×${length}`,
      status !== "ok" && `: ${ended.toLowerCase()}`,
    ];
    return badge(label, status === "ok" ? "accent" : "neutral", { icon });
  });
  return [badges, groups.length > MOST_WRITES && `and ${groups.length - MOST_WRITES} more`];
}

export class SessionRow {
  /** `unsure` if it could not be read, or not all of it.
   * @type {"unread" | "unsure" | "fine" | "problem"} */
  verdict = "unread";
  link;
  element;
  #facts = h("div", { class: "row muted small" });
  #finding = h("div", { class: "worst" });
  #page;
  #id;
  #path;

  /** @param {Page} page @param {SessionView} session */
  constructor(page, { id, lastUpdateTime }) {
    this.#page = page;
    this.#id = id;
    this.#path = sessionPath({ ...page.params, session: id });
    this.link = h("a", { class: "opening", href: href(this.#path) }, h("code", null, id));
    const when = lastUpdateTime && [time(lastUpdateTime), h("span", null, ago(lastUpdateTime))];
    this.element = h(
      "li",
      { class: "session" },
      h("div", null, this.link, this.#facts),
      this.#finding,
      h("div", { class: "last muted small" }, when),
    );
  }

  /** @param {() => void} then called when the verdict is in */
  async read(then) {
    try {
      this.#draw(await this.#page.api.get(`${this.#path}/summary`));
    } catch (error) {
      if (wasAbandoned(error)) return;
      if (!(error instanceof Problem)) throw error;
      this.verdict = "unsure";
      const again = h("button", { class: "small", onclick: () => this.read(then) }, "Try again");
      fill(this.#facts, `Not checked. ${error.message}`, again);
    }
    this.element.ariaBusy = null;
    then();
  }

  /** @param {SummaryView} summary */
  #draw({ opening, turns, writes, findings, unavailable }) {
    const worst = worstFinding(findings);
    const partly = unavailable.some(
      (gap) => gap === "unreadable_events" || gap === "unread_events",
    );
    this.verdict = worst && needsALook(worst) ? "problem" : partly ? "unsure" : "fine";
    if (worst && needsALook(worst))
      this.link.href = href(this.#path, { eventId: worst.eventIds.at(-1) });
    if (opening) fill(this.link, masked(opening));
    fill(
      this.#facts,
      opening && h("code", { class: "id", title: this.#id }, this.#id),
      h("span", null, count(turns, "turn")),
      writeBadges(writes),
    );
    fill(this.#finding, worst && findingBadge(worst), partly && badge("Read in part", "warn"));
  }
}
