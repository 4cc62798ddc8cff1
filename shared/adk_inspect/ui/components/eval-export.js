/** Saves an evaluation set, and says how to run it. */

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { action, copy, save } from "./actions.js";

/** @import { Api } from "../lib/api.js" */

/** @param {Api} api @param {string} route @param {string} [cursor] */
export async function exportEvalSet(api, route, cursor) {
  const answer = await api.fetch(route, { format: "zip", cursor });
  const name = answer.headers.get("Content-Disposition")?.split("=").at(-1) ?? "";
  const command = `unzip ${name} && ${answer.headers.get("X-Run-With")}`;
  const [next, leftOut] = [answer.headers.get("X-Next-Cursor"), answer.headers.get("X-Left-Out")];
  save([await answer.blob()], name);
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-labelledby": "exported", onclose: () => dialog.remove() },
    h(
      "div",
      { class: "stack" },
      h("h2", { id: "exported" }, "Evaluation set saved"),
      h("p", null, "Put the file beside the agent's folder, and run this there:"),
      h("pre", { class: "command" }, command),
      h(
        "p",
        { class: "muted small" },
        "Made-up values stand in for all that is hidden, and recorded results answer the agent's calls, so no live tool runs. ",
        "A step that support marked as wrong is listed under “faults”, for a developer to correct.",
      ),
      Number(leftOut) > 0 &&
        h("p", null, `Left out as gone or too long: ${count(Number(leftOut), "conversation")}.`),
      next && h("p", null, "One set does not hold all the conversations."),
      h(
        "div",
        { class: "row push" },
        next &&
          action("Export the next set", async () => {
            await exportEvalSet(api, route, next);
            dialog.close();
          }),
        action("Copy command", () => copy(command, "Command"), { icon: "copy" }),
        h("button", { type: "button", class: "primary", onclick: () => dialog.close() }, "Done"),
      ),
    ),
  );
  document.querySelector("main")?.append(dialog);
  dialog.showModal();
}
