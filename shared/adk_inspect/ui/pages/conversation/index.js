/** A session as a conversation, with its findings and its receipts on top. */

import { action, attempt, toast } from "../../components/actions.js";
import { gaps, notice } from "../../components/badges.js";
import { checkbox, input, segments } from "../../components/filters.js";
import { card, sessionFrame } from "../../components/frame.js";
import { icon } from "../../components/icons.js";
import { masked } from "../../components/masks.js";
import { empty, load, ticketForm } from "../../components/states.js";
import { fill, h, shortcuts } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { go, href, hrefWith, path, remember, sessionPath } from "../../lib/router.js";
import { eventDetails, overview } from "./details.js";
import { findingList } from "./findings.js";
import { handOff } from "./handoff.js";
import { History } from "./history.js";
import { receiptList } from "./receipts.js";
import { KINDS, Transcript } from "./transcript.js";
import { Verdicts } from "./verdicts.js";

/** @import { EventView, Page, SearchView } from "../../lib/types.js" */

const STRICT =
  "Masking is strict here, so every unusual word is hidden. Either the configuration asks for it, or not all of the session could be read.";

/** @param {Page} page */
export function render(page) {
  const { eventId, invocationId } = page.query;
  const actions = h("div", { class: "row" });
  const title = h("span", { class: "opening" }, page.params.session);
  /** @type {(() => void) | undefined} */
  let arrive;
  const read = async () => {
    const history = await History.open(page);
    const target = () =>
      eventId
        ? history.byId.get(eventId)
        : history.events.find((event) => invocationId && event.invocationId === invocationId);
    // A run that reaches the first event read may have begun before it.
    const found = () => target() && (eventId || target() !== history.events[0]);
    if (eventId || invocationId) await history.earlierUntil(found);
    if (!history.events.length && history.whole) {
      return [
        gaps(history.unavailable),
        card({}, empty("No events yet", "The session exists, and nothing has been said in it.")),
      ];
    }
    const verdicts = new Verdicts(page, history);
    const view = new Conversation(page, history, verdicts);
    if (history.summary.opening) fill(title, masked(history.summary.opening));
    fill(actions, handOff(page, history, verdicts));
    const linked = target();
    arrive = linked && (() => view.reveal(linked));
    const missing = `The linked ${eventId ? "event" : "run"} is not ${history.whole ? "in this session" : "among the events loaded so far"}.`;
    return [(eventId || invocationId) && !linked && notice("warn", missing), view.parts];
  };
  return sessionFrame(
    page,
    { tab: "Conversation", title, actions },
    load(read, () => arrive?.()),
  );
}

class Conversation {
  #page;
  #history;
  #transcript;
  #verdicts;
  /** @type {EventView | undefined} */
  #selected;
  #kind;
  #findings = h("section", { class: "findings" });
  #receipts = h("div", { class: "receipts" });
  /** The events that hold the searched value under a mask. @type {Set<string> | undefined} */
  #holding;
  #kinds = h("div");
  #tally = h("span", { class: "tally muted small push", role: "status" });
  #earlier = h("div", { class: "earlier" });
  #nothing = h("div");
  #aside = h("aside", { class: "details", "aria-label": "Details" });
  // The search stays out of the address, since the browser's history would keep it.
  #search = input("search", "", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search the conversation",
    autocomplete: "off",
  });

  /** @param {Page} page @param {History} history @param {Verdicts} verdicts */
  constructor(page, history, verdicts) {
    this.#verdicts = verdicts;
    this.#page = page;
    this.#history = history;
    this.#kind = Object.keys(KINDS).find((kind) => kind === page.query.kind) ?? "";
    this.#transcript = new Transcript(
      history,
      (id) => this.#link(id),
      (event) => this.#select(event),
    );
    this.#search.addEventListener("input", () => {
      this.#holding = undefined;
      this.#refilter();
    });
    this.#search.addEventListener(
      "keydown",
      (key) => key.key === "Enter" && (key.preventDefault(), this.#step(1)),
    );
    this.#transcript.element.addEventListener("keydown", (key) => {
      if (key.key !== "ArrowDown" && key.key !== "ArrowUp") return;
      key.preventDefault();
      this.#step(key.key === "ArrowDown" ? 1 : -1);
    });
    shortcuts(page.signal, {
      j: () => this.#step(1),
      k: () => this.#step(-1),
      f: () => attempt(() => this.#nextFinding()),
      "/": () => this.#search.focus(),
      Escape: () => this.#close(),
    });
    page.signal.addEventListener("abort", () => CSS.highlights.delete("search"));
    fill(
      this.#earlier,
      action("Load earlier events", () => this.#extend(() => history.earlier())),
      action("Load all", () => this.#extend(() => history.earlierUntil()), { class: "quiet" }),
    );
    this.#drawKinds();
    this.#draw();

    const toStart = async () => {
      if (!history.whole) await this.#extend(() => history.earlierUntil());
      this.#select(this.#transcript.shown[0], "nearest");
      if (!history.whole) toast("There are still earlier events. Press again to load them.");
    };
    const toEnd = () => this.#select(this.#transcript.shown.at(-1), "nearest");
    /** @param {"first" | "last"} end @param {() => unknown} jump */
    const jumpTo = (end, jump) => {
      const title = `Go to the ${end} event`;
      return action(icon("arrow"), jump, {
        class: `quiet square small to-${end}`,
        "aria-label": title,
        title,
      });
    };
    const toolbar = h(
      "div",
      { class: "toolbar" },
      h("div", { class: "search" }, icon("search"), this.#search),
      this.#kinds,
      checkbox("Partial events", Boolean(page.query.partial), (partial) =>
        go(hrefWith({ partial }), { replace: true }),
      ),
      this.#tally,
      h("div", null, jumpTo("first", toStart), jumpTo("last", toEnd)),
    );
    const list = h(
      "div",
      null,
      h("h2", { class: "unseen" }, "Events"),
      toolbar,
      this.#earlier,
      this.#transcript.element,
      this.#nothing,
    );
    this.parts = [
      this.#findings,
      this.#receipts,
      this.#levelNotice(),
      history.strict && history.level === "redacted" && notice("neutral", STRICT),
      gaps(history.unavailable),
      h("div", { class: "conversation" }, list, this.#aside),
    ];
  }

  #levelNotice() {
    const { me, query, params } = this.#page;
    if (this.#history.level !== "metadata") return null;
    const tickets = me.roles.includes("support");
    const why =
      tickets && query.ticket
        ? `Ticket ${query.ticket} does not open this session, so text and values are hidden.`
        : "Text and values are hidden. They open to support, with the customer’s ticket.";
    const raw =
      me.breakGlass &&
      me.permissions.includes("request_break_glass") &&
      h("a", { class: "button", href: href("/break-glass/new", params) }, "Request access");
    return h(
      "div",
      { class: "row level-notice" },
      notice("neutral", why),
      tickets && ticketForm(),
      raw,
    );
  }

  /** @param {string} eventId */
  #link(eventId) {
    return href(sessionPath(this.#page.params), { eventId, partial: this.#page.query.partial });
  }

  #drawKinds() {
    const choices = Object.entries(KINDS).map(
      ([kind, { label }]) => /** @type {[string, string]} */ ([kind, label]),
    );
    /** @param {string} kind */
    const choose = (kind) => {
      this.#kind = kind;
      remember({ kind });
      this.#refilter();
    };
    fill(this.#kinds, segments("Kind", choices, this.#kind, choose));
  }

  #draw() {
    /** @type {import("./receipts.js").Link} */
    const link = (id, label, kind = "button small") => {
      /** @param {MouseEvent} click */
      const onclick = (click) => {
        if (click.ctrlKey || click.metaKey || click.shiftKey) return;
        click.preventDefault();
        attempt(() => this.#find(id));
      };
      return h("a", { class: kind, href: this.#link(id), onclick }, label);
    };
    this.#transcript.draw(); // first, so that masks are numbered in the order they were said
    fill(this.#findings, findingList(this.#page, this.#history, link, this.#verdicts));
    fill(this.#receipts, receiptList(this.#history, link, this.#verdicts));
    this.#earlier.hidden = this.#history.whole;
    this.#transcript.select(this.#selected);
    this.#filter();
    if (!this.#selected) this.#drawAside();
  }

  #drawAside() {
    const [history, event] = [this.#history, this.#selected];
    this.#aside.classList.toggle("chosen", Boolean(event));
    fill(
      this.#aside,
      event
        ? eventDetails(this.#page, history, event, this.#verdicts, () => this.#close())
        : history.events.length > 0 && overview(history, this.#page.params.session),
    );
  }

  #filter() {
    const { events, whole } = this.#history;
    this.#transcript.filter(this.#kind, this.#search.value, this.#holding);
    const shown = this.#transcript.shown.length;
    const total = `${number(events.length)}${whole ? "" : "+"}`;
    const all = whole ? count(events.length, "event") : `${total} events`;
    fill(this.#tally, shown < events.length ? `${number(shown)} of ${total}` : all);
    const advice = `Masked values cannot be searched.${whole ? "" : " Earlier events are not loaded yet."}`;
    const check =
      this.#search.value.trim() &&
      this.#history.level === "redacted" &&
      !this.#holding &&
      action("Check it as a value", () => this.#checkValue());
    const clear = h("button", { onclick: () => this.#clearFilter() }, "Clear the filter");
    fill(this.#nothing, shown === 0 && card({}, empty("No event matches", advice, check, clear)));
  }

  /** Rows come and go around the chosen event, which stays in view. */
  #refilter() {
    this.#filter();
    const event = this.#selected;
    if (event && this.#transcript.shown.includes(event))
      this.#transcript.bringIntoView(event, "center");
  }

  async #checkValue() {
    const { api, params } = this.#page;
    const value = this.#search.value;
    /** @type {SearchView} */
    const { hits, complete } = await api.post(
      path`/apps/${params.app}/users/${params.user}/search`,
      { value: value.trim() },
    );
    if (value !== this.#search.value) return;
    const ids = hits.filter(({ session }) => session === params.session).map((hit) => hit.eventId);
    this.#holding = new Set(ids);
    await this.#extend(() =>
      this.#history.earlierUntil(() => ids.every((id) => this.#history.byId.has(id))),
    );
    const places = `${count(ids.length, "event")} here, and ${number(hits.length - ids.length)} in other sessions`;
    toast(`That value is in ${places}.${complete ? "" : " Not everything was searched."}`);
  }

  #clearFilter() {
    this.#kind = this.#search.value = "";
    remember({ kind: null });
    this.#drawKinds();
    this.#refilter();
  }

  /** Adds earlier events above, while what the reader was looking at stays where it is.
   * @param {() => Promise<void>} read */
  async #extend(read) {
    try {
      await read();
    } finally {
      const [first] = this.#transcript.shown;
      const before = first && this.#transcript.top(first);
      const focused = this.#earlier.contains(document.activeElement);
      this.#draw();
      if (first && focused) await this.#transcript.hold(first, before);
    }
  }

  /** @param {string} id */
  async #find(id) {
    const known = () => this.#history.byId.get(id);
    if (!known()) await this.#extend(() => this.#history.earlierUntil(known));
    const event = known();
    if (event) this.reveal(event);
    else if (!this.#history.whole) toast("That event is further back. Try again to load more.");
  }

  /** @param {EventView} event */
  reveal(event) {
    if (!this.#transcript.shown.includes(event)) this.#clearFilter();
    this.#select(event, "center");
  }

  /** @param {EventView | undefined} event @param {ScrollLogicalPosition} [block] */
  #select(event, block) {
    const changed = event !== this.#selected;
    this.#selected = event;
    if (changed) this.#drawAside();
    this.#transcript.select(event, block);
    remember({ eventId: event?.id, invocationId: null });
  }

  #close() {
    if (this.#selected) this.#transcript.focus(this.#selected);
    this.#select(undefined);
  }

  /** @param {1 | -1} by */
  #step(by) {
    const { shown } = this.#transcript;
    const from = this.#selected ? shown.indexOf(this.#selected) : -1;
    const next = from < 0 ? this.#transcript.stop : shown[from + by];
    if (next) this.#select(next, "nearest");
  }

  /** After the last comes the first, which may be on a page that has not been read. */
  async #nextFinding() {
    const { events, findings, byId } = this.#history;
    const flagged = new Set(findings.flatMap((finding) => finding.eventIds));
    const later = this.#selected ? events.slice(events.indexOf(this.#selected) + 1) : [];
    const unread = [...flagged].filter((id) => !byId.has(id));
    const next = [...later.map(({ id }) => id), ...unread, ...events.map(({ id }) => id)].find(
      (id) => flagged.has(id),
    );
    if (next) await this.#find(next);
  }
}
