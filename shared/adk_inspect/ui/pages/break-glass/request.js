/** The form that asks for access. A failure leaves it filled in. */

import { toast, wasAbandoned } from "../../components/actions.js";
import { notice } from "../../components/badges.js";
import { field, form, input, select } from "../../components/filters.js";
import { card, frame } from "../../components/frame.js";
import { empty, problem } from "../../components/states.js";
import { facts } from "../../components/text.js";
import { fill, h } from "../../lib/dom.js";
import { go } from "../../lib/router.js";
import { problemFacts } from "./scope.js";

/** @import { Page } from "../../lib/types.js" */

/** @param {Page} page */
export function requestPage({ api, me, query }) {
  const head = {
    title: "Request access",
    crumbs: [{ label: "Break-glass", href: "#/break-glass" }],
  };
  if (!me.breakGlass) {
    return frame(
      head,
      card({}, empty("Break-glass is not set up", "An operator turns it on under [break_glass].")),
    );
  }
  if (!me.permissions.includes("request_break_glass")) {
    return frame(
      head,
      card(
        {},
        empty("This needs the role engineer or ops", "Ask an operator to add you under [roles]."),
      ),
    );
  }
  const { problem: id, since, until, version } = query;
  const ofProblem = id && { app: query.app, problem: id, since, until, version, level: "redacted" };
  const mayAskRaw = !ofProblem && me.roles.includes("engineer");
  const failure = h("div");
  const send = h("button", { class: "primary" }, "Page an approver");
  /** @param {Record<string, string>} values */
  const submit = async (values) => {
    if (send.ariaDisabled) return;
    send.ariaDisabled = "true";
    fill(failure);
    try {
      await api.post("/break-glass", { ...values, ...ofProblem, minutes: Number(values.minutes) });
      toast("An approver has been paged");
      go("#/break-glass");
    } catch (error) {
      if (!wasAbandoned(error))
        fill(
          failure,
          card(
            {},
            problem(error, () => fields.requestSubmit()),
          ),
        );
      failure.scrollIntoView({ block: "nearest" });
    }
    send.ariaDisabled = null;
  };
  const reason = {
    name: "reason",
    rows: 3,
    required: true,
    maxlength: 1000,
    placeholder: "What you need to see, and why",
  };
  /** @type {[string, string][]} */
  const levels = [["redacted", "Redacted, as support sees it"]];
  if (mayAskRaw) levels.push(["raw", "Raw: not masked"]);
  const level = select("level", levels, query.level ?? "redacted");
  const minutes = input("minutes", "60", { type: "number", min: 1, required: true });
  const limit = () => {
    minutes.max = level.value === "raw" ? "60" : "1440";
    if (level.value === "raw") minutes.value = String(Math.min(Number(minutes.value), 15));
  };
  level.addEventListener("change", limit);
  limit();
  const apps = me.apps.map(({ name }) => name);
  const fields = form(
    { class: "stack" },
    submit,
    id
      ? facts([["App", h("code", null, query.app)], ...problemFacts({ id, since, until, version })])
      : h(
          "div",
          { class: "scope" },
          field("App", select("app", apps, query.app)),
          field(
            "User id",
            input("user", query.user, { required: true, "data-autofocus": !query.user }),
          ),
          field("Session id", input("session", query.session, { required: true })),
        ),
    field("Reason", h("textarea", { ...reason, "data-autofocus": true }, query.reason)),
    h("div", { class: "row" }, field("Level", level), field("Minutes, from approval", minutes)),
    notice(
      "warn",
      "This pages a second person. The request, your reason and every read go into the audit trail.",
    ),
    h(
      "div",
      { class: "row" },
      send,
      h("a", { class: "button quiet", href: "#/break-glass" }, "Cancel"),
    ),
  );
  return h("div", { class: "request-form" }, frame(head, card({ padded: true }, fields), failure));
}
