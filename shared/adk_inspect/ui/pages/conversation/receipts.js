/** For each write: what was asked, what was done, to which record, and what the agent then said. */

import { badge } from "../../components/badges.js";
import { statusBadge } from "../../components/findings.js";
import { card } from "../../components/frame.js";
import { icon } from "../../components/icons.js";
import { inline } from "../../components/markdown.js";
import { facts, masked, value } from "../../components/text.js";
import { h } from "../../lib/dom.js";
import { clock, count, number, words } from "../../lib/format.js";
import { effectBadge, pairs } from "./calls.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { InputView, Values, WriteView } from "../../lib/types.js" */
/** @import { History } from "./history.js" */
/** @import { Verdicts } from "./verdicts.js" */
/** @typedef {(id: string, label: Child, kind?: string) => HTMLElement} Link */

const SHOWN = 6;
const MOST_IN_BRIEF = 5;
const UNDONE = ["failed", "declined", "waiting"];
const ORIGINS = {
  customer: "from the customer",
  lookup: "from a lookup",
  state: "from the state",
  none: "from no message, lookup or state",
};

/** @param {InputView} input @param {Link} link */
function inputLine({ value: id, label, origin, eventId, lookup, lookupEventId }, link) {
  const from = eventId ? link(eventId, ORIGINS[origin], "") : ORIGINS[origin];
  const described = lookup && lookupEventId && link(lookupEventId, masked(lookup), "");
  const source =
    origin === "lookup" && described
      ? ["from ", described]
      : [from, described && ["; see ", described]];
  return h(
    "span",
    { class: "input" },
    label && h("strong", null, masked(label)),
    id !== null && value(id),
    h("span", { class: `origin ${origin}` }, source),
  );
}

/** `flights.flight_number` as "Flight number", and `item_ids` as "Item". @param {string} path */
function titleOf(path) {
  const last = path.split(".").findLast((key) => !/^ids?$/i.test(key)) ?? path;
  return words(last.replace(/(_ids?|Ids?)$/, ""));
}

/** An id that takes another's place stands beside it.
 * @param {InputView[]} inputs @param {Link} link @returns {[string, Child][]} */
function inputRows(inputs, link) {
  return inputs.flatMap((input, place) => {
    if (input.replaces !== null) return [];
    const next = inputs.find(({ replaces }) => replaces === place);
    const arrow = [icon("arrow"), h("span", { class: "unseen" }, " replaced by ")];
    const line = [
      inputLine(input, link),
      next && h("div", { class: "becomes" }, arrow, inputLine(next, link)),
    ];
    return [[titleOf(input.path), line]];
  });
}

/** A few plain values, and the whole on request. @param {Values} values */
function inBrief(values) {
  const entries = Object.entries(values);
  const telling = entries.toSorted(([one], [other]) => rankOf(one) - rankOf(other));
  const brief = pairs(telling).slice(0, MOST_IN_BRIEF);
  if (brief.length === entries.length)
    return brief.length > 0 && h("div", { class: "pairs" }, brief);
  const rest = count(entries.length - brief.length, brief.length ? "more field" : "field");
  const whole = h("details", null, h("summary", null, rest), value(values));
  return h("div", { class: "pairs" }, brief, whole);
}

/** @param {string} key */
const rankOf = (key) => (/error|status|reason|message/i.test(key) ? 0 : /ids?$/i.test(key) ? 2 : 1);

/** Writes that share a request or an answer have it once, before or after them all.
 * @param {WriteView} write @param {History} history @param {Link} link @param {Verdicts} verdicts */
function receipt(write, { byId, summary: { writes } }, link, verdicts) {
  const { tool, status, effect, eventId, guessed, inputs, times } = write;
  /** @param {string | null} text @param {string | null} id @param {string} label */
  const said = (text, id, label) =>
    id && h("div", { class: "said" }, text && h("q", null, inline(text)), link(id, label, ""));
  const told = new Set(inputs.filter((input) => input.value !== null).map(({ path }) => path));
  const others = Object.entries(write.args).filter(([key]) => !told.has(key));
  const asked = [write.askedBefore, write.asked].filter(Boolean).join(" … ");
  const { result } = write.result;
  const isWrapped = Object.keys(write.result).length === 1 && result?.constructor === Object;
  const isUndone = UNDONE.includes(status) && !write.doneLater;
  const place = writes.indexOf(write);
  const isFirst =
    place === writes.length - SHOWN || writes[place - 1]?.askedEventId !== write.askedEventId;
  const isLast = writes[place + 1]?.answerEventId !== write.answerEventId;
  const at = byId.get(eventId)?.at;
  const head = h(
    "div",
    { class: "row" },
    h("h3", null, h("code", null, masked(tool))),
    statusBadge(status),
    isUndone && badge("Left undone", "warn"),
    write.doneLater &&
      badge("A later try succeeded", "neutral", { title: "It may have asked for something else." }),
    times > 1 && badge(`${number(times)} times`, "neutral", { icon: "loop" }),
    write.rewound && badge("Rewound, but what it did stands", "neutral", { icon: "rewind" }),
    (guessed || effect === "unknown") && effectBadge(effect, guessed),
    h(
      "div",
      { class: "row push" },
      verdicts.control(eventId, `The call of ${tool}`),
      link(eventId, at ? `Call ${clock(at)}` : "Earlier call"),
    ),
  );
  return h(
    "li",
    { class: "receipt" },
    head,
    facts([
      ["Asked", isFirst && said(asked, write.askedEventId, "message")],
      ...inputRows(inputs, link),
      ["With", others.length > 0 && h("div", { class: "pairs" }, pairs(others, { whole: true }))],
      ["Result", inBrief(isWrapped ? /** @type {Values} */ (result) : write.result)],
      ["Answered", isLast && said(write.answer, write.answerEventId, "answer")],
    ]),
  );
}

/** @param {History} history @param {Link} link @param {Verdicts} verdicts */
export function receiptList(history, link, verdicts) {
  const { writes, earlierWrites, unavailable } = history.summary;
  if (!writes.length) {
    const among = unavailable.includes("unread_events") ? " in the events that were read" : "";
    return h("p", { class: "muted small" }, `No tool that changes anything was called${among}.`);
  }
  /** @param {WriteView[]} some */
  const drawn = (some) => some.map((write) => receipt(write, history, link, verdicts));
  const earlier = writes.slice(0, -SHOWN);
  const others = h("ol");
  const ontoggle = () => others.replaceChildren(...drawn(earlier));
  const unlisted = earlierWrites > 0 && `, after ${number(earlierWrites)} that have no receipt`;
  const summary = h("summary", null, count(earlier.length, "earlier write"), unlisted);
  return card(
    { title: "What the agent changed, or tried to" },
    earlier.length > 0 && h("details", { class: "earlier-writes", ontoggle }, summary, others),
    h("ol", null, drawn(writes.slice(-SHOWN))),
  );
}
