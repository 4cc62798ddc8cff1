/** Every page, and the navigation that leads to them. */

/** @import { MeView, Permission } from "./lib/types.js" */

const S = "/apps/{app}/users/{user}/sessions/{session}";

/**
 * A section is loaded when it is first opened: `module` exports `render(page)`. Both files are
 * under pages/. `routes` maps a name, which the page is told, to its address.
 * @type {{nav: string, module: string, styles?: string, routes: Record<string, string>}[]}
 */
export const SECTIONS = [
  {
    nav: "Conversations",
    module: "start/index.js",
    styles: "start/start.css",
    routes: { start: "/", ticket: "/tickets/{id}", open: "/open" },
  },
  {
    nav: "Conversations",
    module: "sessions/index.js",
    styles: "sessions/sessions.css",
    routes: { sessions: "/apps/{app}/users/{user}/sessions" },
  },
  {
    nav: "Conversations",
    module: "conversation/index.js",
    styles: "conversation/conversation.css",
    routes: { conversation: S },
  },
  { nav: "Conversations", module: "state.js", routes: { state: `${S}/state` } },
  { nav: "Conversations", module: "artifacts.js", routes: { artifacts: `${S}/artifacts` } },
  {
    nav: "Conversations",
    module: "traces/index.js",
    styles: "traces/traces.css",
    routes: { sessionTraces: `${S}/traces`, sessionTrace: `${S}/traces/{traceId}` },
  },
  {
    nav: "Traces",
    module: "traces/index.js",
    styles: "traces/traces.css",
    routes: {
      tracesHome: "/traces",
      traces: "/apps/{app}/traces",
      trace: "/apps/{app}/traces/{traceId}",
    },
  },
  {
    nav: "Dashboards",
    module: "dashboards/index.js",
    styles: "dashboards/dashboards.css",
    routes: {
      dashboardsHome: "/dashboards",
      dashboards: "/apps/{app}/dashboards",
      runs: "/apps/{app}/runs",
      run: "/apps/{app}/runs/{runId}",
    },
  },
  {
    nav: "Break-glass",
    module: "break-glass/index.js",
    styles: "break-glass/break-glass.css",
    routes: {
      requests: "/break-glass",
      request: "/break-glass/new",
      granted: "/break-glass/{grant}/sessions",
    },
  },
  {
    nav: "Audit",
    module: "audit/index.js",
    styles: "audit/audit.css",
    routes: { audit: "/audit", review: "/audit/review", report: "/audit/report" },
  },
];

/** What each page's first request needs. @type {Record<string, Permission>} */
export const NEEDS = {
  ticket: "open_ticket",
  sessions: "list_sessions",
  conversation: "read_timeline",
  state: "read_state",
  artifacts: "list_artifacts",
  sessionTraces: "read_traces",
  sessionTrace: "read_traces",
  traces: "search_traces",
  trace: "search_traces",
  dashboards: "use_dashboards",
  runs: "use_dashboards",
  run: "use_dashboards",
  requests: "list_break_glass",
  granted: "list_granted_sessions",
  audit: "search_audit",
  review: "search_audit",
  report: "search_audit",
};

/** The parts of the product that this person can use. @param {MeView} me */
export function navigation(me) {
  /** @param {Permission} permission */
  const may = (permission) => me.permissions.includes(permission);
  return [
    { label: "Conversations", href: "#/", offered: may("open_ticket") || may("list_sessions") },
    { label: "Dashboards", href: "#/dashboards", offered: may("use_dashboards") && me.dashboards },
    {
      label: "Traces",
      href: "#/traces",
      offered: may("search_traces") && me.apps.some((app) => app.traces),
    },
    {
      label: "Break-glass",
      href: "#/break-glass",
      offered: may("list_break_glass") && me.breakGlass,
    },
    { label: "Audit", href: "#/audit", offered: may("search_audit") },
  ].filter((item) => item.offered);
}
