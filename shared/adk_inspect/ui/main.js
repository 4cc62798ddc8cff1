/** Signs in, and shows the page that the address names. */

import { frame } from "./components/frame.js";
import { lightUpEqualMasks, numberMasksOf } from "./components/masks.js";
import { empty, loading, problem, TICKET_TITLES } from "./components/states.js";
import { actAs, Api, Problem } from "./lib/api.js";
import { fill, h, region } from "./lib/dom.js";
import { keepFor } from "./lib/memory.js";
import { match, place, remember, sessionPath } from "./lib/router.js";
import { navigation, SECTIONS, NEEDS } from "./routes.js";
import { applyTheme, bar } from "./shell/bar.js";
import { leaveGrant, watchGrant } from "./shell/grant.js";
import { confirmTicket, watchTicket } from "./shell/ticket.js";

/** @import { Level, MeView, Page } from "./lib/types.js" */

const main = region("main");
/** @type {Map<string, {link: HTMLLinkElement, loaded: Promise<unknown>}>} */
const styles = new Map();
/** @type {MeView | null} */
let me = null;
let top = bar(null, switchPersona);
let visit = new AbortController();
let shownPath = "";

/** Only the open section's style sheet applies, so sections cannot disturb one another.
 * @param {string | undefined} file */
function useStyles(file) {
  if (file && !styles.has(file)) {
    const link = h("link", { rel: "stylesheet", href: `/ui/pages/${file}` });
    const loaded = new Promise((onload, onerror) => Object.assign(link, { onload, onerror }));
    styles.set(file, { link, loaded });
    document.head.append(link);
  }
  for (const [name, { link }] of styles) link.media = name === file ? "all" : "not all";
  return file && styles.get(file)?.loaded;
}

/** @param {(typeof SECTIONS)[number]} section @returns {Promise<{render: (page: Page) => Node | Promise<Node>}>} */
async function loadSection(section) {
  try {
    const [module] = await Promise.all([
      import(`./pages/${section.module}`),
      useStyles(section.styles),
    ]);
    return module;
  } catch {
    await new Api().get("/me"); // tells an expired sign-in from a lost connection
    throw new Problem(500, "page", "This page could not be loaded.", "Try again.");
  }
}

/** @param {string} path */
function findRoute(path) {
  for (const section of SECTIONS) {
    for (const [name, pattern] of Object.entries(section.routes)) {
      const params = match(pattern, path);
      if (params) return { section, name, params };
    }
  }
  return null;
}

/** A browser never imports again a module that once failed, so trying again reloads.
 * @param {unknown} error */
function failedPage(error) {
  return [
    h("h1", { class: "unseen", tabindex: -1 }, "adk-inspect"),
    problem(error, () => location.reload()),
  ];
}

/** Takes the page off the screen, and says why. @param {unknown} why */
function withdraw(why) {
  visit.abort();
  keepFor();
  top.enter(undefined);
  fill(main, failedPage(why));
  main.ariaBusy = null;
}

/** @param {MeView} me @param {AbortSignal} signal */
async function build(me, signal) {
  const { path, query } = place();
  const route = findRoute(path);
  const grant = route?.params.grant ?? (route?.params.session && query.grant);
  top.enter(route?.section.nav);
  leaveGrant(grant);
  keepFor(query.ticket);
  if (!route) {
    const home = h("a", { class: "button", href: "#/" }, "Go to the start");
    return frame(
      { title: "Not found" },
      empty("There is no such page", "The link may be cut short.", home),
    );
  }
  const { name, params, section } = route;
  numberMasksOf(params.session ? sessionPath(params) : "");
  let underTicket = false;
  const confirm = () =>
    confirmTicket(query.ticket ?? "", params, signal).catch((why) => {
      if (!signal.aborted) withdraw(why);
      throw why;
    });
  /** @param {Level} level @param {boolean} strict @param {Headers} headers */
  const onLevel = (level, strict, headers) => {
    top.showLevel(level, strict);
    if (grant) watchGrant(grant, withdraw, level, headers);
    if (level === "redacted" && query.ticket && !grant && !underTicket) {
      underTicket = true;
      watchTicket(confirm, signal, withdraw);
    }
  };
  /** @param {Problem} why */
  const onRefused = (why) => {
    const needed = NEEDS[name];
    // IAP turns away whoever lacks a function's roles, and gives no reason.
    if (
      why.code === "gateway" &&
      why.status === 403 &&
      needed &&
      !me.permissions.includes(needed)
    ) {
      const held = me.roles.length ? `You have ${me.roles.join(" and ")}.` : "You have none.";
      why.message = `This needs the role ${me.rolesFor[needed].join(" or ")}. ${held}`;
      why.remedy = "Ask an operator to add you under [roles].";
    }
    if (!(why.code in TICKET_TITLES)) return;
    keepFor();
    if (underTicket && !signal.aborted) withdraw(why);
  };
  const api = new Api({ ticket: query.ticket, grant, signal, confirm, onLevel, onRefused });
  const { render } = await loadSection(section);
  signal.throwIfAborted();
  return render({ name, params, query, me, api, signal });
}

async function showPage() {
  if (!me) return;
  visit.abort();
  const { signal } = (visit = new AbortController());
  const { path } = place();
  const [first, moved] = [!shownPath, path !== shownPath];
  const focused =
    main.contains(document.activeElement) && document.activeElement?.getAttribute("name");
  shownPath = path;
  main.ariaBusy = "true";
  fill(main, loading());
  const page = await build(me, signal).catch((error) => !signal.aborted && failedPage(error));
  if (signal.aborted) return;
  fill(main, page);
  main.ariaBusy = null;
  if (moved) scrollTo(0, 0);
  // A new page takes the focus, so that a screen reader names it.
  focus(main.querySelector("[data-autofocus]") ?? (first ? null : main.querySelector("h1")));
  if (moved || !focused) return;
  // A changed filter gets it back, as soon as it is drawn.
  const restore = () => {
    const control = main.querySelector(`[name="${CSS.escape(focused)}"]`);
    if (document.activeElement?.matches("h1, body")) focus(control);
  };
  restore();
  main.addEventListener("loaded", restore, { signal });
}

/** @param {Element | null} target */
function focus(target) {
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
}

async function signIn() {
  visit.abort();
  leaveGrant();
  keepFor();
  main.ariaBusy = "true";
  fill(main, loading());
  try {
    me = await new Api().get("/me");
  } catch (error) {
    me = null;
    fill(main, failedPage(error));
    main.ariaBusy = null;
  }
  top = bar(me, switchPersona);
  fill(region("top"), top.element);
}

/** A session stays open for whoever can read one, to show what each persona gets of it.
 * @param {MeView} me @param {string} path */
function hasUseFor(me, path) {
  const route = findRoute(path);
  if (route?.params.session)
    return me.permissions.includes("read_timeline") || me.permissions.includes("read_state");
  if (route?.name === "ticket") return me.permissions.includes("open_ticket");
  return navigation(me).some(({ label }) => label === route?.section.nav);
}

/** @param {string} email */
async function switchPersona(email) {
  actAs(email);
  remember({ grant: null });
  await signIn();
  if (me && !hasUseFor(me, place().path)) history.pushState(null, "", "#/");
  await showPage();
  top.element.querySelector("select")?.focus();
}

applyTheme();
lightUpEqualMasks(main);
fill(region("top"), top.element);
addEventListener("hashchange", showPage);
signIn().then(showPage);
