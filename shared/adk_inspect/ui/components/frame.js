/** What a page is laid out with. */

import { h, plain } from "../lib/dom.js";
import { href, path, sessionPath } from "../lib/router.js";

/** @import { Child, Children } from "../lib/dom.js" */
/** @import { Page, Permission } from "../lib/types.js" */
/** @typedef {{label: string, href?: string, current?: boolean}} Link */

/** @param {Link} link */
function anchor(link) {
  return link.href
    ? h("a", { href: link.href, "aria-current": link.current && "page" }, link.label)
    : link.label;
}

/** A whole page. The window's title is `name` if given, since titles stay in the browser's history.
 * @param {{title: string | Node, name?: string, lead?: Child, crumbs?: Link[], actions?: Child, tabs?: Link[]}} head
 * @param {Children} children */
export function frame({ title, name = String(title), lead, crumbs, actions, tabs }, ...children) {
  document.title = `${plain(name)} · adk-inspect`;
  const trail =
    crumbs &&
    h(
      "ol",
      null,
      crumbs.map((link) => h("li", null, anchor(link))),
    );
  const heading = h(
    "div",
    null,
    trail && h("nav", { class: "crumbs", "aria-label": "Breadcrumbs" }, trail),
    h("h1", { tabindex: -1 }, title),
    lead && h("p", { class: "muted" }, lead),
  );
  return h(
    "div",
    { class: "stack" },
    h("div", { class: "page-head" }, heading, actions && h("div", { class: "row" }, actions)),
    tabs && h("nav", { class: "tabs", "aria-label": "Views" }, tabs.map(anchor)),
    children,
  );
}

/** A titled box. Its children reach its edges, as a table should; `padded` insets them.
 * @param {{title?: Child, lead?: Child, actions?: Child, padded?: boolean}} head @param {Children} children */
export function card({ title, lead, actions, padded }, ...children) {
  const heading = h("div", null, h("h2", null, title), lead && h("p", null, lead));
  return h(
    "section",
    { class: "card" },
    title &&
      h("div", { class: "card-head" }, heading, actions && h("div", { class: "row" }, actions)),
    padded ? h("div", { class: "card-body stack" }, children) : children,
  );
}

/** The way from the start to a user's sessions. @param {Page} page @returns {Link[]} */
export function userCrumbs({ params: { app, user }, query, me }) {
  const listed = me.permissions.includes("list_sessions");
  const start = query.ticket ? `Ticket ${query.ticket}` : "Conversations";
  return [
    query.grant ? { label: "Break-glass", href: "#/break-glass" } : { label: start, href: "#/" },
    { label: app },
    { label: user, href: listed ? href(path`/apps/${app}/users/${user}/sessions`) : undefined },
  ];
}

/** The frame of every page about one session.
 * @param {Page} page
 * @param {{tab: "Conversation" | "State" | "Artifacts" | "Traces", title?: Node, actions?: Child}} head
 * @param {Children} children */
export function sessionFrame(page, { tab, title, actions }, ...children) {
  const app = page.me.apps.find(({ name }) => name === page.params.app);
  /** @param {Permission} permission */
  const may = (permission) => page.me.permissions.includes(permission);
  const tabs = [
    { label: "Conversation", to: "", offered: may("read_timeline") },
    { label: "State", to: "/state", offered: may("read_state") },
    { label: "Artifacts", to: "/artifacts", offered: may("list_artifacts") && app?.artifacts },
    { label: "Traces", to: "/traces", offered: may("read_traces") && app?.traces },
  ]
    .filter(({ label, offered }) => offered || label === tab)
    .map(({ label, to }) => ({
      label,
      href: href(sessionPath(page.params) + to),
      current: label === tab,
    }));
  return frame(
    { title: title ?? page.params.session, name: tab, crumbs: userCrumbs(page), actions, tabs },
    children,
  );
}
