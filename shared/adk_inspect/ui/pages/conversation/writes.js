/** What the agent changed, or tried to, at the head of the conversation. */

import { badge } from "../../components/badges.js";
import { statusBadge } from "../../components/findings.js";
import { card } from "../../components/frame.js";
import { masked } from "../../components/text.js";
import { h } from "../../lib/dom.js";
import { clock, count } from "../../lib/format.js";
import { effectBadge, inlineValues } from "./calls.js";

/** @import { WriteView } from "../../lib/types.js" */
/** @import { History } from "./history.js" */

const SHOWN = 6;

/** @param {History} history @param {(id: string, label: string) => HTMLElement} link */
export function writeList({ summary: { writes }, byId }, link) {
  if (!writes.length)
    return h("p", { class: "muted small" }, "No tool that changes anything was called.");
  /** @param {WriteView} write @param {number} n */
  const item = ({ tool, status, effect, eventId, guessed, rewound }, n) => {
    const event = byId.get(eventId);
    // One event may call the same tool several times.
    let nth = 0;
    for (let m = n - 1; writes[m]?.eventId === eventId; m--) nth += Number(writes[m].tool === tool);
    const call = event?.toolCalls.filter(({ name }) => name === tool)[nth];
    return h(
      "li",
      { class: "tool" },
      h("div", null, h("code", { class: "name" }, masked(tool)), call && inlineValues(call.args)),
      h(
        "div",
        { class: "outcome" },
        rewound &&
          badge("Rewound", "neutral", { icon: "rewind", title: "What the tool did still stands." }),
        (guessed || effect === "unknown") && effectBadge(effect, guessed),
        statusBadge(status),
        link(eventId, event ? `Call ${clock(event.at)}` : "Earlier call"),
      ),
    );
  };
  const earlier = Math.max(writes.length - SHOWN, 0);
  const others = h("ol");
  const ontoggle = () => others.replaceChildren(...writes.slice(0, earlier).map(item));
  return card(
    { title: "What the agent changed, or tried to" },
    earlier > 0 &&
      h("details", { ontoggle }, h("summary", null, count(earlier, "earlier write")), others),
    h(
      "ol",
      null,
      writes.slice(earlier).map((write, n) => item(write, earlier + n)),
    ),
  );
}
