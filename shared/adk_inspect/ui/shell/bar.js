/** The bar on every page: where to go, who is signed in, and how much they are being shown. */

import { badge } from "../components/badges.js";
import { select } from "../components/filters.js";
import { icon } from "../components/icons.js";
import { fill, h, region } from "../lib/dom.js";
import { navigation } from "../routes.js";

/** @import { Level, MeView, Tone } from "../lib/types.js" */

const THEME = "adk-inspect.theme";
/** @type {Record<Level, [label: string, tone: Tone, meaning: string]>} */
const LEVELS = {
  metadata: ["Metadata only", "neutral", "Kinds, times, names and counts. No text and no values."],
  redacted: [
    "Redacted",
    "accent",
    "Personal data is masked, and only allow-listed values are shown.",
  ],
  raw: ["Raw", "raw", "This session is not masked. Credentials and shared state still are."],
};
/** @type {(typeof LEVELS)[Level]} */
const STRICT = ["Strictly redacted", "accent", "Every word that is not an ordinary one is masked."];

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
}

/** Choosing the system's own theme goes back to following it. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(THEME) ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, next);
  applyTheme();
}

/** @param {MeView} me @param {(email: string) => void} switchTo */
function caller({ email, roles, local }, switchTo) {
  const title = `Signed in as ${email}. Roles: ${roles.join(", ") || "none"}.`;
  const people = [...new Set([...(local?.personas ?? []).map((persona) => persona.email), email])];
  if (people.length === 1) return h("span", { class: "caller", title }, email);
  const menu = select("persona", people, email, {
    "aria-label": "Persona",
    title,
    onchange: () => switchTo(menu.value),
  });
  return menu;
}

/** @param {MeView | null} me @param {(email: string) => void} switchTo */
export function bar(me, switchTo) {
  const links = (me ? navigation(me) : []).map(({ label, href }) => h("a", { href }, label));
  const level = h("span", { class: "push", id: "level" });
  const theme = "Switch between light and dark";
  const element = h(
    "div",
    { class: "bar" },
    h("button", { class: "skip", onclick: () => region("main").focus() }, "Skip to content"),
    h(
      "a",
      { class: "brand", href: "#/", "aria-label": "adk-inspect" },
      h("img", { src: "/ui/icon.svg", alt: "", width: 22, height: 22 }),
      h("span", null, "adk-inspect"),
    ),
    h("nav", { "aria-label": "Main" }, links),
    level,
    me && [
      h(
        "span",
        { class: "audited", title: "Each read is recorded with your name, before it is answered." },
        icon("shield"),
        h("span", { class: "long" }, "Reads are audited"),
        h("span", { class: "short" }, "Audited"),
      ),
      caller(me, switchTo),
    ],
    h(
      "button",
      { class: "quiet square", "aria-label": theme, title: theme, onclick: switchTheme },
      icon("moon"),
    ),
  );
  return {
    element,
    /** @param {string | undefined} label */
    enter(label) {
      for (const link of links) link.ariaCurrent = link.textContent === label ? "true" : null;
      fill(level);
    },
    /** @param {Level} name @param {boolean} strict */
    showLevel(name, strict) {
      const [label, tone, title] = name === "redacted" && strict ? STRICT : LEVELS[name];
      fill(level, badge(label, tone, { icon: "eye", title }));
    },
  };
}
