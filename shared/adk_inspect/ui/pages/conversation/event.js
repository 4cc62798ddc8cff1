/** One event as a row of the conversation. */

import { badge } from "../../components/badges.js";
import { icon } from "../../components/icons.js";
import { labelled } from "../../components/masks.js";
import { masked, passage } from "../../components/text.js";
import { h } from "../../lib/dom.js";
import { bytes, words } from "../../lib/format.js";
import { toolCall, toolResult, workflowStep } from "./calls.js";

/** @import { IconName } from "../../components/icons.js" */
/** @import { Child } from "../../lib/dom.js" */
/** @import { EventView, Level } from "../../lib/types.js" */

const MOST_KEYS = 12;
/** @type {Record<NonNullable<EventView["system"]>, [label: string, meaning: string, icon: IconName]>} */
const NOTES = {
  rewind: [
    "Rewound",
    "The agent no longer sees the marked turns. What their tools did in other systems still stands.",
    "rewind",
  ],
  compaction: [
    "Compacted",
    "From here on, the agent sees a summary in place of the marked turns. It may repeat hidden data, so it needs raw access.",
    "compact",
  ],
  damaged: ["Unreadable event", "It is damaged in the store.", "alert"],
  too_large: ["Unreadable event", "It is too large to read.", "alert"],
};

/** What else the event did. @param {EventView} event */
function effects(event) {
  const keys = event.stateKeysChanged;
  /** @param {IconName} sign @param {Child} label */
  const effect = (sign, label) => h("li", null, icon(sign), h("span", null, label));
  /** @param {string} text */
  const code = (text) => h("code", null, masked(text));
  const items = [
    event.attachments.map(({ type, mimeType, size, failed }) =>
      effect("file", [
        `${words(type)}, not shown`,
        mimeType && ` · ${mimeType}`,
        size !== null && ` · ${bytes(size)}`,
        failed && [" ", badge("Failed", "bad", { icon: "close" })],
      ]),
    ),
    keys.length > 0 &&
      effect("state", [
        "Changed ",
        keys.slice(0, MOST_KEYS).map((key, n) => [n > 0 && ", ", code(key)]),
        keys.length > MOST_KEYS && ` and ${keys.length - MOST_KEYS} more`,
      ]),
    Object.entries(event.artifactVersions).map(([name, version]) =>
      effect("file", ["Saved ", code(name), `, version ${version}`]),
    ),
    event.transferTo && effect("arrow", ["Transferred to ", code(event.transferTo)]),
    event.escalate && effect("arrow", "Escalated"),
  ]
    .flat()
    .filter(Boolean);
  return items.length > 0 && h("ul", { class: "effects" }, items);
}

/** @param {EventView} event */
function isSpeech(event) {
  return (
    !event.system && (event.kind === "message" || event.kind === "final" || Boolean(event.text))
  );
}

/** Whether the event only answers calls of the event before it.
 * @param {EventView} event @param {EventView | undefined} previous */
export function answers(event, previous) {
  const ids = event.toolResults.map((result) => result.callEventId);
  return (
    ids.length > 0 && event.author === previous?.author && ids.every((id) => id === previous.id)
  );
}

/** @param {EventView} event @returns {IconName} */
export function signOf(event) {
  if (event.system) return NOTES[event.system][2];
  if (event.author === "user") return "user";
  if (event.kind === "error") return "alert";
  return (event.step || event.toolCalls.length + event.toolResults.length > 0) && !event.text
    ? "tool"
    : "agent";
}

/** @param {EventView} event @param {EventView | undefined} previous in the same turn @param {Level} level */
export function eventBody(event, previous, level) {
  const { author, branch, error, system, text, thought } = event;
  const newSpeaker = author !== previous?.author || branch !== previous?.branch;
  const hidden = level === "metadata" && isSpeech(event);
  const paired = answers(event, previous) && previous?.toolCalls.length === 1;
  const parts = [
    thought && h("div", { class: "thought" }, h("span", null, system ? "Summary" : "Reasoning"), passage(thought)),
    event.step && workflowStep(event.step),
    text && h("div", { class: "speech" }, passage(text, { asMarkdown: author !== "user" })),
    hidden &&
      h(
        "div",
        { class: "speech muted" },
        `${event.kind === "final" ? "Answer" : "Message"}: text hidden`,
      ),
    event.toolCalls.map(toolCall),
    event.toolResults.map((result) => toolResult(result, paired, level)),
    error &&
      h(
        "div",
        { class: "failure" },
        h("code", null, masked(error.code ?? "Error")),
        error.message && passage(error.message),
      ),
    effects(event),
  ]
    .flat()
    .filter(Boolean);
  if (system) {
    const [label, meaning] = NOTES[system];
    return [
      h(
        "p",
        { class: "speaker" },
        h("strong", null, label),
        h("span", { class: "muted" }, meaning),
      ),
      parts,
    ];
  }
  const named = newSpeaker || isSpeech(event) || event.partial;
  const speaker = h(
    "p",
    { class: named ? "speaker" : "speaker implied" },
    h("strong", null, author === "user" ? "User" : masked(author ?? "Unknown author")),
    branch && branch !== author && h("code", { class: "muted", title: "Branch" }, masked(branch)),
    event.partial && badge("Partial"),
    event.interrupted &&
      badge("Interrupted", "warn", { title: "The customer may not have heard all of it." }),
  );
  return [
    speaker,
    parts.length ? parts : h("p", { class: "muted small" }, "This event has no content."),
  ];
}

/** An event's data, for a search: a long list is not all drawn. @param {EventView} event */
export function dataText({ toolCalls, toolResults, step }) {
  /** @param {unknown} item @returns {string} */
  const flatten = (item) =>
    typeof item === "object" && item
      ? Object.entries(item)
          .map(([key, inner]) => `${key} ${flatten(inner)}`)
          .join("\n")
      : String(item);
  const data = [...toolCalls.map(({ args }) => args), ...toolResults.map(({ result }) => result)];
  return labelled([...data, step?.output ?? ""].map(flatten).join("\n"));
}
