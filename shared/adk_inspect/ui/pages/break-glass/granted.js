/** The customers and conversations that a grant for a problem opens. */

import { action, save } from "../../components/actions.js";
import { notice } from "../../components/badges.js";
import { exportEvalSet } from "../../components/eval-export.js";
import { card, frame } from "../../components/frame.js";
import { load } from "../../components/states.js";
import { table } from "../../components/table.js";
import { h } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { href, path, sessionPath } from "../../lib/router.js";

/** @import { GrantedSessionsView, Page } from "../../lib/types.js" */

/** @param {Page} page */
export function grantedPage({ api, params: { grant } }) {
  const route = path`/break-glass/${grant}/sessions`;
  const exportCsv = async () =>
    save([await (await api.fetch(route, { format: "csv" })).blob()], "customers.csv");
  const list = load(async () => {
    /** @type {GrantedSessionsView} */
    const { app, sessions, leftOut } = await api.get(route);
    const customers = new Set(sessions.map(({ user }) => user)).size;
    const grid = table({
      label: "Customers and their conversations",
      rows: sessions,
      link: (row) => href(sessionPath({ app, ...row }), { grant }),
      columns: [
        { label: "Customer", cell: ({ user }) => h("code", null, user) },
        { label: "Conversation", cell: ({ session }) => h("code", null, session) },
      ],
    });
    return [
      leftOut > 0 &&
        notice(
          "warn",
          `Left out: ${count(leftOut, "conversation")} that the session store no longer has, or whose customer is not certain.`,
        ),
      card(
        { title: `${count(customers, "customer")}, ${count(sessions.length, "conversation")}` },
        grid,
      ),
    ];
  });
  return frame(
    {
      title: "Customers with this problem",
      crumbs: [{ label: "Break-glass", href: "#/break-glass" }],
      actions: [
        action("Export CSV", exportCsv, { icon: "download" }),
        action("Export eval set", () => exportEvalSet(api, path`/eval-sets/${grant}`), {
          icon: "download",
        }),
      ],
    },
    list,
  );
}
