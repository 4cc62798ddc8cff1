/** The panel beside the conversation: the chosen event, or else the session in figures. */

import { action, copy } from "../../components/actions.js";
import { changeList } from "../../components/changes.js";
import { isProblem } from "../../components/findings.js";
import { card } from "../../components/frame.js";
import { icon } from "../../components/icons.js";
import { load } from "../../components/states.js";
import { facts, masked, time } from "../../components/text.js";
import { h, isWebAddress } from "../../lib/dom.js";
import { count, number, timeZone, words } from "../../lib/format.js";
import { href, linkTo, path, sessionPath } from "../../lib/router.js";
import { linkToShare } from "../../lib/shared-links.js";
import { isNote, tokensOf, turnsOf } from "./history.js";

/** @import { Page, StateView, EventView } from "../../lib/types.js" */
/** @import { History } from "./history.js" */
/** @import { Verdicts } from "./verdicts.js" */

const PAUSE_MS = 250;

/** @param {string | null} text */
const code = (text) => text && h("code", null, masked(text));

/** @param {History} history @param {string} session */
export function overview({ events, whole }, session) {
  const calls = events.flatMap((event) => (event.partial ? [] : event.toolCalls));
  const failed = calls.filter(({ status }) => status === "failed").length;
  const agents = [...new Set(events.map(({ author }) => author))].filter(
    (name) => name && name !== "user",
  );
  const figures = facts([
    ["Session", h("code", null, session)],
    [whole ? "Started" : "Loaded from", time(events[0].at)],
    ["Last event", time(events[events.length - 1].at)],
    ["Time zone", timeZone],
    ["Turns", number(turnsOf(events).filter((turn) => !isNote(turn[0])).length)],
    ["Tool calls", [number(calls.length), failed > 0 && ` (${number(failed)} failed)`]],
    ["Tokens", tokensOf(events) > 0 && number(tokensOf(events))],
    ["Agents", agents.length > 0 && agents.slice(0, 20).map((name) => h("div", null, code(name)))],
  ]);
  const keys = [
    ["j", "next"],
    ["k", "previous"],
    ["f", "finding"],
    ["/", "search"],
  ];
  return [
    card(
      {
        title: whole ? "This session" : `The newest ${count(events.length, "event")}`,
        padded: true,
      },
      figures,
    ),
    h(
      "p",
      { class: "keys" },
      keys.map(([key, does]) => h("span", null, h("kbd", null, key), ` ${does}`)),
    ),
  ];
}

/** Each read of state is audited, so an event that is only passed over is not read.
 * @param {Page} page @param {EventView} event */
function stateChanges({ api, params }, event) {
  const slot = load(async () => {
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    if (!slot.isConnected) return null;
    /** @type {StateView} */
    const { changes } = await api.get(`${sessionPath(params)}/state`, {
      atEventId: event.id,
      tellApart: true,
    });
    return changeList(changes);
  });
  return h("div", { class: "changed" }, h("h3", null, "State changed"), slot);
}

/** @param {Page} page @param {History} history @param {EventView} event
 * @param {Verdicts} verdicts @param {() => void} close */
export function eventDetails(page, { level, findings }, event, verdicts, close) {
  const { tokens, traceUrl, invocationId } = event;
  const { me, params } = page;
  const session = sessionPath(params);
  const mayReadState = level !== "metadata" && me.permissions.includes("read_state");
  const parts = /** @type {const} */ (["input", "output", "thoughts", "cached"]);
  const usage =
    tokens &&
    parts
      .filter((part) => tokens[part])
      .map((part) => `${number(tokens[part])} ${part}`)
      .join(", ");
  const trace = traceUrl && isWebAddress(traceUrl) && linkTo(traceUrl);
  const run =
    me.dashboards &&
    me.permissions.includes("use_dashboards") &&
    invocationId &&
    href(path`/apps/${params.app}/runs`, { invocationId });
  const title = event.kind === "final" ? "Answer" : words(event.kind);
  const closing = h(
    "button",
    { class: "quiet square small", "aria-label": "Close", onclick: close },
    icon("close"),
  );
  const problems = findings
    .filter((finding) => isProblem(finding) && finding.eventIds.includes(event.id))
    .map(({ message }) => h("p", { class: "problem" }, icon("alert"), message));
  return card(
    { title, actions: closing, padded: true },
    problems.slice(0, 3),
    h(
      "div",
      { class: "row" },
      action("Copy link", () => copy(linkToShare(page, event), "Link"), {
        class: "small",
        icon: "link",
      }),
      mayReadState &&
        h(
          "a",
          { class: "button small", href: href(`${session}/state`, { atEventId: event.id }) },
          icon("state"),
          "State here",
        ),
      trace &&
        h(
          "a",
          { class: "button small", ...trace },
          icon(trace.target ? "external" : "trace"),
          "Trace",
        ),
      run && h("a", { class: "button small", href: run }, icon("chart"), "Run"),
      !event.partial && verdicts.control(event.id),
    ),
    mayReadState &&
      event.stateKeysChanged.length > 0 &&
      !event.partial &&
      stateChanges(page, event),
    facts([
      ["Author", code(event.author)],
      ["Time", time(event.at)],
      ["Branch", code(event.branch)],
      ["Tokens", usage],
      ["Event", code(event.id)],
      ["Invocation", code(invocationId)],
    ]),
  );
}
