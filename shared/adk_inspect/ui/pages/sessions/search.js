/** Search across one customer's sessions. What is typed never reaches the address or the audit. */

import { gaps } from "../../components/badges.js";
import { form, input } from "../../components/filters.js";
import { card } from "../../components/frame.js";
import { inline } from "../../components/markdown.js";
import { empty, load } from "../../components/states.js";
import { time } from "../../components/text.js";
import { fill, h } from "../../lib/dom.js";
import { count, dateTime } from "../../lib/format.js";
import { memory } from "../../lib/memory.js";
import { href, path, sessionPath } from "../../lib/router.js";

/** @import { Page, SearchView } from "../../lib/types.js" */

const KEPT = "search";
const ADVICE = {
  text: "Masked words cannot be searched. For a number, name or date that the customer quotes, use Check a value.",
  value:
    "A whole value matches, as do an id’s whole number, a surname and a postcode, but never a secret or a very short one. Use Search for other words.",
};

/** @param {SearchView} answer */
function reach({ complete, sessionsSearched, eventsSearched, lookedBackTo }) {
  const read = `${count(sessionsSearched, "session")} and ${count(eventsSearched, "event")}`;
  if (complete) return `Everything was searched: ${read}.`;
  return `Not everything was searched: ${read}${lookedBackTo ? `, back to ${dateTime(lookedBackTo)}` : ""}.`;
}

/** @param {Page} page @param {"text" | "value"} by @param {SearchView} answer
 * @param {boolean} further whether this goes on from an earlier search */
function results({ params }, by, answer, further) {
  const rows = answer.hits.map(({ session, eventId, at, excerpt }) => {
    const link = { class: "opening", href: href(sessionPath({ ...params, session }), { eventId }) };
    return h(
      "li",
      { class: "session" },
      h("a", link, excerpt ? inline(excerpt) : "In a tool’s data"),
      h("code", { class: "id muted small", title: session }, session),
      h("div", { class: "last muted small" }, time(at)),
    );
  });
  const tally = `${count(rows.length, "match", "matches")}${further ? " further back" : ""}. ${reach(answer)}`;
  return [
    gaps(answer.unavailable),
    h(
      "div",
      null,
      h("p", { class: "checked", role: "status" }, tally),
      rows.length
        ? h("ol", { class: "hits", "aria-label": "Matches" }, rows)
        : empty("Nothing matches", ADVICE[by]),
    ),
  ];
}

/** @param {Page} page */
export function search(page) {
  const { api, params } = page;
  const found = h("div");
  const last = memory.get(KEPT);
  const box = input("words", last?.words ?? "", {
    type: "search",
    required: true,
    "aria-label": "Words or a value",
    placeholder: "Words, or an order number, name or date that the customer quotes",
    oninput: () => box.value || (memory.delete(KEPT), fill(found)),
  });
  /** @param {"text" | "value"} by @param {string} words @param {string} [cursor]
   * @param {SearchView} [known] */
  const ask = (by, words, cursor, known) => {
    const route = path`/apps/${params.app}/users/${params.user}/search`;
    const work = async () => {
      /** @type {SearchView} */
      const answer = known ?? (await api.post(route, { [by]: words, cursor }));
      memory.set(KEPT, { by, words, cursor, answer });
      const next = answer.nextCursor;
      const further =
        next && h("button", { onclick: () => ask(by, words, next) }, "Look further back");
      return [results(page, by, answer, !!cursor), further && h("div", { class: "more" }, further)];
    };
    const title = by === "value" ? "Where that value stands" : "Where those words are";
    fill(found, card({ title }, load(work)));
  };
  const fields = form(
    { class: "row find", role: "search" },
    ({ words }, by) => ask(by === "value" ? by : "text", words),
    box,
    h("button", { value: "text" }, "Search"),
    h(
      "button",
      { value: "value", title: "Finds where a masked value stands, without showing it" },
      "Check a value",
    ),
  );
  if (last) ask(last.by, last.words, last.cursor, last.answer);
  return [fields, found];
}
