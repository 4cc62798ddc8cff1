import { h } from "../lib/dom.js";
import { icon } from "./icons.js";

/** @import { Child, Children } from "../lib/dom.js" */
/** @import { Tone } from "../lib/types.js" */
/** @import { IconName } from "./icons.js" */

/** @param {Child} label @param {Tone} [tone] @param {{icon?: IconName, title?: string}} [more] */
export function badge(label, tone = "neutral", more = {}) {
  const props = { class: `badge tone-${tone}`, title: more.title };
  return h("span", props, more.icon && icon(more.icon), h("span", null, label));
}

/** A line that the reader should not miss. @param {Tone} tone @param {Children} children */
export function notice(tone, ...children) {
  const sign = icon(tone === "warn" || tone === "bad" ? "alert" : "info");
  return h("div", { class: `notice tone-${tone}` }, sign, h("p", null, children));
}

/** @type {Partial<Record<string, string>>} */
const GAPS = {
  event_ids: "This store keeps no event ids, so these are made up.",
  invocation_ids: "This store does not say which run an event belongs to.",
  call_ids: "This store keeps no call ids, so results are matched to calls by name.",
  actions: "State changes, artifact changes and transfers cannot be read from this store.",
  state_replay: "State cannot be replayed from this store.",
  errors: "This store does not keep model errors.",
  token_usage: "This store does not keep token counts.",
  thought_marks:
    "This store does not mark the model’s thoughts. Text that may be one is shown as reasoning, which needs raw access.",
  current_state: "This store does not keep the session’s current state.",
  shared_state: "This store does not keep user and app state.",
  unreadable_events: "Some events cannot be read, and what they did is not known.",
  unread_events: "Not every event was read, so there may be more than is shown.",
  inner_steps:
    "An agent was used as a tool. Its own steps are not stored, and may have failed unseen.",
  claims_unchecked:
    "Some answers are in a language that the rules cannot read, so what they claim was not checked.",
  long_values: "Some values are too long to show whole, and the rest of them was not searched.",
  time_zone:
    "This store keeps its writer’s local time, and no zone is configured. Times may be off by hours.",
  list_changed: "Sessions changed while they were listed. Reload to see them all.",
  unreadable_files: "Some files in the store cannot be read, and are left out.",
  artifacts: "No artifact store is configured for this app.",
  user_artifacts: "Your access is to this session only, so the user’s other files are left out.",
};

/** Says what an answer's `unavailable` lists, if anything. @param {string[]} unavailable */
export function gaps(unavailable) {
  const sentences = unavailable.map((gap) => GAPS[gap] ?? `Unavailable: ${gap}.`);
  return sentences.length > 0 && notice("neutral", sentences.join(" "));
}
