/** What leaves the page: a link, a summary for the ticket, and an evaluation set. */

import { action, copy, save, toast } from "../../components/actions.js";
import { labelled } from "../../components/masks.js";
import { sessionPath } from "../../lib/router.js";
import { linkToShare } from "../../lib/shared-links.js";

/** @import { Page } from "../../lib/types.js" */
/** @import { History } from "./history.js" */

/** @param {Page} page */
async function copySummary(page) {
  const answer = await page.api.fetch(`${sessionPath(page.params)}/transcript`, {
    tellApart: true,
  });
  await copy(`${linkToShare(page)}\n${labelled(await answer.text())}`, "Summary");
}

/** @param {Page} page */
async function exportEvalSet({ api, params }) {
  const text = await (await api.fetch(`${sessionPath(params)}/eval-case`)).text();
  save([text], `${JSON.parse(text).eval_set_id}.evalset.json`); // ADK finds a set by this name
  toast("Evaluation set saved, with its masks");
}

/** None in raw mode: raw text must not reach a ticket. @param {Page} page @param {History} history */
export function handOff(page, history) {
  if (history.level === "raw" || !history.events.length) return null;
  return [
    action("Copy summary", () => copySummary(page), { icon: "copy" }),
    history.level === "redacted" &&
      action("Export eval set", () => exportEvalSet(page), { icon: "download" }),
  ];
}
