/** Support's verdicts: what really went wrong, from a fixed list and with no free text. */

import { attempt, toast } from "../../components/actions.js";
import { badge } from "../../components/badges.js";
import { form } from "../../components/filters.js";
import { icon } from "../../components/icons.js";
import { CAUSES } from "../../components/problems.js";
import { fill, h } from "../../lib/dom.js";
import { sessionPath } from "../../lib/router.js";

/** @import { Page, VerdictsView, VerdictView } from "../../lib/types.js" */
/** @import { History } from "./history.js" */

export class Verdicts {
  #page;
  #history;
  /** @type {Map<string, VerdictView>} */
  #byEvent = new Map();
  /** @type {Map<string, string>} */
  #names = new Map();
  /** @type {Promise<boolean>} whether they could be read */
  #loaded;

  /** The conversation does not wait for them. @param {Page} page @param {History} history */
  constructor(page, history) {
    this.#page = page;
    this.#history = history;
    const isKept = page.me.dashboards && history.level !== "metadata";
    this.#loaded = isKept ? this.#load() : Promise.resolve(true);
  }

  async #load() {
    const { api, params } = this.#page;
    /** @type {VerdictsView | null} */
    const found = await api.get(`${sessionPath(params)}/verdicts`).catch(() => null);
    for (const verdict of found?.verdicts ?? []) {
      if (!this.#byEvent.has(verdict.eventId)) this.#show(verdict);
    }
    return Boolean(found);
  }

  /** For a summary that is copied. */
  async lines() {
    if (!(await this.#loaded)) return ["Support's verdicts could not be read."];
    return [...this.#byEvent.values()].map(
      ({ cause, tool, eventId }) =>
        `Support's verdict: ${CAUSES[cause][0].toLowerCase()}${tool ? `, in ${tool}` : ""} (event ${eventId}).`,
    );
  }

  /** The event's verdict, and a button for whoever may give one.
   * @param {string} eventId @param {string} [about] what to call the event, if it is not in sight */
  control(eventId, about) {
    if (about) this.#names.set(eventId, about);
    return h("span", { class: "row", "data-verdict": eventId }, this.#parts(eventId));
  }

  /** @param {string} eventId */
  #parts(eventId) {
    const { me, query } = this.#page;
    const given = this.#byEvent.get(eventId);
    const mayGive = me.dashboards && me.permissions.includes("give_verdict") && query.ticket;
    const props = { type: "button", class: "small", onclick: () => this.#ask(eventId) };
    return [
      given && badge(`Support: ${CAUSES[given.cause][0]}`, "accent"),
      mayGive &&
        this.#history.level === "redacted" &&
        h("button", props, icon("pen"), given ? "Change verdict" : "Give verdict"),
    ];
  }

  /** @param {VerdictView} verdict */
  #show(verdict) {
    this.#byEvent.set(verdict.eventId, verdict);
    const controls = document.querySelectorAll(`[data-verdict="${CSS.escape(verdict.eventId)}"]`);
    for (const control of controls) fill(control, this.#parts(verdict.eventId));
  }

  /** @param {string} eventId */
  #ask(eventId) {
    const { api, params } = this.#page;
    const isFlagged = this.#history.findings.some(
      ({ severity, eventIds }) => severity !== "notice" && eventIds.includes(eventId),
    );
    const choices = Object.entries(CAUSES)
      .filter(([cause]) => isFlagged || cause !== "false_alarm")
      .map(([value, [title, meaning]]) => {
        const checked = value === this.#byEvent.get(eventId)?.cause;
        return h(
          "label",
          { class: "cause" },
          h("input", { type: "radio", name: "cause", value, checked, required: true }),
          h("span", null, h("b", null, title, "."), " ", h("span", { class: "muted" }, meaning)),
        );
      });
    const failure = h("p", { class: "problem", role: "alert" });
    /** @param {Record<string, string>} chosen */
    const give = async ({ cause }) => {
      try {
        this.#show(await api.post(`${sessionPath(params)}/verdict`, { cause, eventId }));
      } catch (error) {
        fill(failure, error instanceof Error && error.message);
        throw error;
      }
      dialog.close();
      toast("Verdict saved");
    };
    /** @type {HTMLDialogElement} */
    const dialog = h(
      "dialog",
      { "aria-labelledby": "verdict", onclose: () => dialog.remove() },
      form(
        { class: "stack" },
        (chosen) => attempt(() => give(chosen)),
        h("h2", { id: "verdict" }, "What went wrong here?"),
        this.#names.has(eventId) && h("p", { class: "muted" }, this.#names.get(eventId)),
        h("div", { role: "radiogroup", "aria-labelledby": "verdict" }, choices),
        h(
          "p",
          { class: "muted small" },
          "It counts on the dashboard, with none of the conversation. You can change it later.",
        ),
        failure,
        h(
          "div",
          { class: "row push" },
          h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
          h("button", { class: "primary" }, "Save verdict"),
        ),
      ),
    );
    document.querySelector("main")?.append(dialog);
    dialog.showModal();
  }
}
