/** The list of turns. A row is built once; filtering only hides it, and the browser lays out
 * only the rows near the window. */

import { badge } from "../../components/badges.js";
import { icon } from "../../components/icons.js";
import { time } from "../../components/text.js";
import { fill, h } from "../../lib/dom.js";
import { clock, count, day, duration } from "../../lib/format.js";
import { answers, eventBody, searchText, signOf } from "./event.js";
import { describe, findingBadge } from "./findings.js";
import { isNote, tokensOf, turnsOf } from "./history.js";

/** @import { Finding, TimelineEvent } from "../../lib/types.js" */
/** @import { History } from "./history.js" */
/** @typedef {{element: HTMLElement, anchor: HTMLElement, previous?: TimelineEvent, text?: string}} Row */

const MOST_HIGHLIGHTS = 1000;
const LONG = 200; // a shorter list is laid out whole, so that it prints and captures whole

/** @type {Record<string, {label: string, holds: (event: TimelineEvent) => unknown}>} */
export const KINDS = {
  "": { label: "All", holds: () => true },
  messages: {
    label: "Messages",
    holds: (e) => e.kind === "message" || e.kind === "final" || (e.text && !e.system),
  },
  tools: { label: "Tools", holds: (e) => e.toolCalls.length || e.toolResults.length },
  errors: {
    label: "Errors",
    holds: (e) =>
      e.error ||
      e.kind === "unreadable" ||
      e.toolErrors.length ||
      e.toolCalls.some(({ status }) => status === "failed" || status === "unmatched"),
  },
  changes: {
    label: "Changes",
    holds: (e) => e.stateKeysChanged.length || Object.keys(e.artifactVersions).length,
  },
  flow: { label: "Flow", holds: (e) => e.transferTo || e.escalate || isNote(e) },
};

export class Transcript {
  element = h("div", { class: "transcript" });
  /** The events that the filter lets through. @type {TimelineEvent[]} */
  shown = [];
  /** The one event that Tab stops at. @type {TimelineEvent | undefined} */
  stop;
  /** @type {Map<TimelineEvent, Row>} */
  #rows = new Map();
  /** @type {{element: HTMLElement, events: TimelineEvent[]}[]} */
  #turns = [];
  #history;
  #link;
  #choose;

  /** @param {History} history @param {(id: string) => string} link @param {(event: TimelineEvent) => void} choose */
  constructor(history, link, choose) {
    this.#history = history;
    this.#link = link;
    this.#choose = choose;
  }

  /** Takes in the events that the history has gained. */
  draw() {
    const { events, findings, whole } = this.#history;
    const flagged = Map.groupBy(
      findings.flatMap((finding) => finding.eventIds.map((id) => ({ id, finding }))),
      ({ id }) => id,
    );
    this.element.classList.toggle("long", events.length > LONG);
    let number = 0;
    this.#turns = turnsOf(events).map((turn) => {
      const rows = turn.map((event, n) => {
        const { element } = this.#row(event, turn[n - 1]);
        const [flag] = flagged.get(event.id) ?? [];
        if (flag) element.dataset.finding = describe(flag.finding).tone;
        return element;
      });
      const found = turn
        .flatMap((event) => flagged.get(event.id) ?? [])
        .map(({ finding }) => finding);
      const head = !isNote(turn[0]) && turnHead(turn, whole ? `Turn ${++number}` : "Turn", found);
      const kind = isNote(turn[0]) ? "note" : turn.every((event) => event.rewound) ? "rewound" : "";
      return {
        element: h("section", { class: `turn ${kind}` }, head, h("ol", null, rows)),
        events: turn,
      };
    });
    fill(
      this.element,
      this.#turns.map((turn) => turn.element),
    );
  }

  /** @param {TimelineEvent} event @param {TimelineEvent | undefined} previous */
  #row(event, previous) {
    const known = this.#rows.get(event);
    if (known && known.previous === previous) return known;
    const anchor = h(
      "a",
      { class: "when", href: this.#link(event.id), tabindex: -1 },
      event.at ? clock(event.at) : "No time",
    );
    /** @param {MouseEvent & {target: Element}} click */
    const onclick = (click) => {
      if (click.ctrlKey || click.metaKey || click.shiftKey || click.target.closest("button"))
        return;
      click.preventDefault();
      this.#choose(event);
    };
    const classes = [
      "event",
      event.author === "user" && !event.system && "from-user",
      answers(event, previous) && "answer",
    ];
    const element = h(
      "li",
      { class: classes.filter(Boolean).join(" "), onclick },
      anchor,
      h("span", { class: "sign" }, icon(signOf(event))),
      h("div", { class: "body" }, eventBody(event, previous, this.#history.level)),
    );
    const row = { element, anchor, previous };
    this.#rows.set(event, row);
    return row;
  }

  /** @param {TimelineEvent} event */
  #of(event) {
    return /** @type {Row} */ (this.#rows.get(event));
  }

  /** @param {TimelineEvent} event */
  top(event) {
    return this.#of(event).element.getBoundingClientRect().top;
  }

  /** @param {string} kind @param {string} search */
  filter(kind, search) {
    const wanted = search.trim().toLowerCase();
    this.shown = [];
    for (const turn of this.#turns) {
      const before = this.shown.length;
      for (const event of turn.events) {
        const row = this.#of(event);
        const keep =
          KINDS[kind].holds(event) &&
          (!wanted || (row.text ??= searchText(event)).includes(wanted));
        if (row.element.hidden === Boolean(keep)) row.element.hidden = !keep;
        if (keep) this.shown.push(event);
      }
      turn.element.hidden = this.shown.length === before;
    }
    this.element.classList.toggle("filtered", Boolean(kind || wanted));
    this.element.classList.toggle("searched", Boolean(wanted));
    this.#stopAt(this.stop && this.shown.includes(this.stop) ? this.stop : this.shown[0]);
    this.#highlight(wanted);
  }

  /** @param {string} wanted */
  #highlight(wanted) {
    const highlight = new Highlight();
    const pattern = new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
    for (const event of wanted ? this.shown : []) {
      const texts = document.createTreeWalker(this.#of(event).element, NodeFilter.SHOW_TEXT);
      for (let node; highlight.size < MOST_HIGHLIGHTS && (node = texts.nextNode());) {
        for (const { index, 0: found } of (node.nodeValue ?? "").matchAll(pattern)) {
          if (highlight.size === MOST_HIGHLIGHTS) break;
          highlight.add(
            new StaticRange({
              startContainer: node,
              startOffset: index,
              endContainer: node,
              endOffset: index + found.length,
            }),
          );
        }
      }
    }
    CSS.highlights.set("search", highlight);
  }

  /** @param {TimelineEvent | undefined} event */
  #stopAt(event) {
    if (this.stop) this.#of(this.stop).anchor.tabIndex = -1;
    if (event) this.#of(event).anchor.tabIndex = 0;
    this.stop = event;
  }

  /** @param {TimelineEvent} event */
  focus(event) {
    this.#stopAt(event);
    this.#of(event).anchor.focus({ preventScroll: true });
  }

  /** @param {TimelineEvent | undefined} event @param {ScrollLogicalPosition} [block] where to bring it, if anywhere */
  select(event, block) {
    this.element.querySelector("[aria-current]")?.removeAttribute("aria-current");
    if (!event) return;
    const row = this.#of(event);
    row.element.ariaCurrent = "true";
    this.#stopAt(event);
    if (!block) return;
    this.focus(event);
    const { top, bottom } = row.element.getBoundingClientRect();
    const inView = top > innerHeight / 5 && bottom < innerHeight * 0.9;
    row.element.scrollIntoView({ block: inView ? "nearest" : block });
  }
}

/** @param {TimelineEvent[]} turn @param {string} title @param {Finding[]} findings */
function turnHead(turn, title, findings) {
  const times = turn.flatMap(({ at }) => (at ? [Date.parse(at)] : []));
  const took = times.length > 1 && duration(times[times.length - 1] - times[0]);
  const tokens = tokensOf(turn);
  const types = new Map(findings.map((finding) => [finding.type, finding]));
  return h(
    "header",
    null,
    h("h3", null, title),
    time(turn[0].at, day),
    turn.some((event) => event.rewound) &&
      badge("Rewound", "neutral", {
        icon: "rewind",
        title: "Undone: the agent no longer sees it.",
      }),
    turn.some((event) => event.compacted) &&
      badge("Compacted", "neutral", {
        icon: "compact",
        title: "The agent now sees only a summary of it.",
      }),
    [...types.values()].map(findingBadge),
    h(
      "span",
      { class: "push" },
      [took, tokens && count(tokens, "token")].filter(Boolean).join(" · "),
    ),
  );
}
