/** The list of turns. A row is built once; filtering only hides it, and the browser lays out
 * only the blocks of rows near the window. */

import { badge } from "../../components/badges.js";
import { findingBadge, findingLook, worstFinding } from "../../components/findings.js";
import { icon } from "../../components/icons.js";
import { time } from "../../components/text.js";
import { fill, h } from "../../lib/dom.js";
import { clock, count, day, duration } from "../../lib/format.js";
import { answers, dataText, eventBody, signOf } from "./event.js";
import { isNote, tokensOf, turnsOf } from "./history.js";
import { LookupFold, lookupRuns } from "./lookups.js";
import { highlight, searchPattern } from "./matches.js";

/** @import { FindingView, EventView } from "../../lib/types.js" */
/** @import { History } from "./history.js" */
/** @typedef {{element: HTMLElement, anchor: HTMLElement, previous?: EventView, text?: string}} EventRow */

const BLOCK = 25; // events; watching each row alone would cost more than it saves
const LONG = 100; // a shorter list is laid out whole, so that it prints and captures whole

/** @type {Record<string, {label: string, holds: (event: EventView) => unknown}>} */
export const KINDS = {
  "": { label: "All", holds: () => true },
  messages: {
    label: "Messages",
    holds: (e) => e.kind === "message" || e.kind === "final" || (e.text && !e.system),
  },
  tools: { label: "Tools", holds: (e) => e.toolCalls.length || e.toolResults.length || e.step },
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
    holds: (e) =>
      [...e.toolCalls, e.step].some((work) => work && ["write", "unknown"].includes(work.effect)) ||
      e.stateKeysChanged.length ||
      Object.keys(e.artifactVersions).length,
  },
  flow: { label: "Flow", holds: (e) => e.transferTo || e.escalate || isNote(e) },
};

export class Transcript {
  element = h("div", { class: "transcript" });
  /** The events that the filter lets through. @type {EventView[]} */
  shown = [];
  /** The one event that Tab stops at. @type {EventView | undefined} */
  stop;
  /** @type {Map<EventView, EventRow>} */
  #rows = new Map();
  /** Turns and blocks, which are hidden when all their events are.
   * @type {{element: HTMLElement, events: EventView[]}[]} */
  #groups = [];
  /** @type {Map<EventView, LookupFold>} */
  #folds = new Map();
  /** @type {EventView[]} */
  #drawn = [];
  /** @type {(() => void) | undefined} */
  #jump;
  #history;
  #link;
  #choose;

  /** @param {History} history @param {(id: string) => string} link @param {(event: EventView) => void} choose */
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
    /** @param {EventView[]} turn */
    const section = (turn) => {
      const rows = turn.map((event, n) => {
        const { element } = this.#row(event, turn[n - 1]);
        const flag = worstFinding(flagged.get(event.id)?.map(({ finding }) => finding) ?? []);
        if (flag) element.dataset.finding = findingLook(flag).tone;
        return { element, event };
      });
      const folds = new Map(
        lookupRuns(turn, ({ id }) => flagged.has(id)).map((run) => [run[0], this.#fold(run)]),
      );
      const lists = blocks(rows, () => 1).map((block, _, all) => {
        const list = h(
          "ol",
          { class: all.length > 1 && "lazy" },
          block.map((row) => [folds.get(row.event), row.element]),
        );
        return this.#group(
          list,
          block.map((row) => row.event),
        );
      });
      const found = turn
        .flatMap((event) => flagged.get(event.id) ?? [])
        .map(({ finding }) => finding);
      const head = !isNote(turn[0]) && turnHead(turn, whole ? `Turn ${++number}` : "Turn", found);
      const kind = isNote(turn[0]) ? "note" : turn.every((event) => event.rewound) ? "rewound" : "";
      return this.#group(
        h("section", { class: `turn ${kind}` }, head, h("div", null, lists)),
        turn,
      );
    };
    this.#groups = [];
    this.#drawn = events;
    const drawn = blocks(turnsOf(events), (turn) => turn.length).map((turns) =>
      this.#group(h("div", { class: "lazy" }, turns.map(section)), turns.flat()),
    );
    fill(this.element, drawn);
  }

  /** @param {EventView[]} lookups */
  #fold(lookups) {
    const open = lookups.some((event) => this.#folds.get(event)?.open);
    const fold = new LookupFold(
      lookups,
      lookups.map((event) => this.#of(event).element),
      open,
    );
    for (const event of lookups) this.#folds.set(event, fold);
    return fold.element;
  }

  /** @param {HTMLElement} element @param {EventView[]} events */
  #group(element, events) {
    this.#groups.push({ element, events });
    return element;
  }

  /** @param {EventView} event @param {EventView | undefined} previous */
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

  /** @param {EventView} event */
  #of(event) {
    return /** @type {EventRow} */ (this.#rows.get(event));
  }

  /** @param {EventView} event */
  top(event) {
    return this.#of(event).element.getBoundingClientRect().top;
  }

  /** @param {string} kind @param {string} search
   * @param {Set<string>} [holding] the events that hold what is searched for under a mask */
  filter(kind, search, holding) {
    const wanted = searchPattern(search);
    this.shown = [];
    for (const event of this.#drawn) {
      const row = this.#of(event);
      const text = () => (row.text ??= `${row.element.textContent}\n${dataText(event)}`);
      const keep =
        KINDS[kind].holds(event) &&
        (!wanted || holding?.has(event.id) || text().search(wanted) >= 0);
      row.element.toggleAttribute("hidden", !keep);
      if (keep) this.shown.push(event);
    }
    for (const { element, events } of this.#groups) {
      const rows = events.filter((event) => !this.#of(event).element.hidden).length;
      element.toggleAttribute("hidden", rows === 0);
      // A guess at its height, until it has been laid out.
      if (element.matches(".lazy"))
        element.style.containIntrinsicBlockSize = `auto ${rows * 4.5}rem`;
    }
    this.element.classList.toggle("filtered", Boolean(kind || wanted));
    this.element.classList.toggle("searched", Boolean(wanted));
    this.#stopAt(this.stop && this.shown.includes(this.stop) ? this.stop : this.shown[0]);
    highlight(
      this.shown.map((event) => this.#of(event).element),
      wanted,
    );
  }

  /** @param {EventView | undefined} event */
  #stopAt(event) {
    if (this.stop) this.#of(this.stop).anchor.tabIndex = -1;
    if (event) this.#of(event).anchor.tabIndex = 0;
    this.stop = event;
  }

  /** @param {EventView} event */
  focus(event) {
    this.#stopAt(event);
    this.#of(event).anchor.focus({ preventScroll: true });
  }

  /** @param {EventView | undefined} event @param {ScrollLogicalPosition} [block] where to bring it, if anywhere */
  select(event, block) {
    this.element.querySelector("[aria-current]")?.removeAttribute("aria-current");
    if (!event) return;
    const row = this.#of(event);
    row.element.ariaCurrent = "true";
    this.#folds.get(event)?.set(true);
    this.#stopAt(event);
    if (!block) return;
    this.focus(event);
    this.bringIntoView(event, block);
  }

  /** @param {EventView} event @param {ScrollLogicalPosition} block */
  bringIntoView(event, block) {
    const row = this.#of(event);
    const { top, bottom } = row.element.getBoundingClientRect();
    const near = top > innerHeight / 5 && bottom < innerHeight * 0.9;
    const tall = bottom - top > innerHeight / 2;
    this.#settle(() =>
      row.element.scrollIntoView({ block: tall ? "start" : near ? "nearest" : block }),
    );
  }

  /** Keeps an event at a height in the window. @param {EventView} event @param {number} top */
  hold(event, top) {
    this.#folds.get(event)?.set(true);
    this.focus(event);
    return this.#settle(() => scrollBy(0, this.top(event) - top));
  }

  /** Blocks get their true height a frame or two after they come near the window, so a jump is
   * repeated until then. @param {() => void} jump */
  async #settle(jump) {
    this.#jump = jump;
    for (let frame = 0; frame < 4 && this.#jump === jump && this.element.isConnected; frame++) {
      jump();
      await new Promise(requestAnimationFrame);
    }
  }
}

/** Runs of items that each hold about `BLOCK` events.
 * @template T @param {T[]} items @param {(item: T) => number} size */
function blocks(items, size) {
  /** @type {T[][]} */
  const runs = [];
  let filled = BLOCK;
  for (const item of items) {
    if (filled >= BLOCK) {
      runs.push([]);
      filled = 0;
    }
    runs[runs.length - 1].push(item);
    filled += size(item);
  }
  return runs;
}

/** @param {EventView[]} turn @param {string} title @param {FindingView[]} findings */
function turnHead(turn, title, findings) {
  const times = turn.flatMap(({ at }) => (at ? [Date.parse(at)] : []));
  const took = times.length > 1 && duration(times[times.length - 1] - times[0]);
  const tokens = tokensOf(turn);
  const types = new Map(
    findings.map((finding) => [`${finding.type} ${finding.severity}`, finding]),
  );
  return h(
    "header",
    null,
    h("h3", null, title),
    time(turn[0].at, day),
    turn.some((event) => event.rewound) &&
      badge("Rewound", "neutral", {
        icon: "rewind",
        title: "The agent no longer sees it.",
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
