/** The dashboards, the runs behind each figure, and one run in time. */

import { overview } from "./overview.js";
import { runPage } from "./run.js";
import { runsPage } from "./runs.js";

/** @import { Page } from "../../lib/types.js" */

/** @param {Page} page */
export function render(page) {
  if (page.name === "run") return runPage(page);
  if (page.name === "runs") return runsPage(page);
  return overview({ ...page, params: { app: page.params.app ?? page.me.apps[0]?.name ?? "" } });
}
