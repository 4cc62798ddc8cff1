/** What a request reaches for, in words. */

import { problemName } from "../../components/problems.js";
import { h } from "../../lib/dom.js";
import { dateTime } from "../../lib/format.js";

/** @import { Child } from "../../lib/dom.js" */

/** @param {{id: string, since?: string, until?: string, version?: string | null}} problem
 * @returns {[string, Child][]} */
export function problemFacts({ id, since, until, version }) {
  const start = since ? dateTime(since) : "Seven days before";
  return [
    ["Problem", h("span", null, problemName(id))],
    ["Range", `${start} to ${until ? dateTime(until) : "now"}`],
    ["Version", version],
  ];
}
