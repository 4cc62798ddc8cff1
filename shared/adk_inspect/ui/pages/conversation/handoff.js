/** What leaves the page: a link, a summary for the ticket, and an evaluation set. */

import { action, copy } from "../../components/actions.js";
import { exportEvalSet } from "../../components/eval-export.js";
import { labelled } from "../../components/masks.js";
import { sessionPath } from "../../lib/router.js";
import { linkToRequest, linkToShare } from "../../lib/shared-links.js";

/** @import { Page } from "../../lib/types.js" */
/** @import { History } from "./history.js" */
/** @import { Verdicts } from "./verdicts.js" */

/** @param {Page} page @param {Verdicts} verdicts */
async function copySummary(page, verdicts) {
  const answer = await page.api.fetch(`${sessionPath(page.params)}/transcript`, {
    tellApart: true,
  });
  const lines = [linkToShare(page), ...(await verdicts.lines()), labelled(await answer.text())];
  await copy(lines.join("\n"), "Summary");
}

/** None in raw mode: raw text must not reach a ticket.
 * @param {Page} page @param {History} history @param {Verdicts} verdicts */
export function handOff(page, history, verdicts) {
  if (history.level === "raw" || !history.events.length) return null;
  return [
    action("Copy summary", () => copySummary(page, verdicts), { icon: "copy" }),
    page.me.breakGlass &&
      page.query.ticket &&
      history.level === "redacted" &&
      action("Link for an engineer", () => copy(linkToRequest(page), "Link"), {
        icon: "link",
        title: "It fills in their request to read this conversation as you see it.",
      }),
    history.level === "redacted" &&
      action(
        "Export eval set",
        () => exportEvalSet(page.api, `${sessionPath(page.params)}/eval-case`),
        { icon: "download" },
      ),
  ];
}
