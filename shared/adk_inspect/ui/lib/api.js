/** The client of the public API. Every failure becomes a `Problem`. */

import { memory } from "./memory.js";
import { queryString } from "./router.js";

/** @import { Query } from "./router.js" */
/** @import { Level } from "./types.js" */

export const BASE = "/inspect/v1";
const PERSONA = "adk-inspect.persona";
/** The fields that are not named as the parameters that they become. @type {Record<string, string>} */
const FIELDS = {
  since: "from",
  until: "to",
  text: "words",
  value: "words",
  "X-Ticket-Id": "ticket",
};

export class Problem extends Error {
  /** Seconds until a refusal for asking too often ends. */
  retryAfter = 0;

  /** @param {number} status @param {string} code @param {string} cause @param {string} remedy
   * @param {string} [requestId] */
  constructor(status, code, cause, remedy, requestId) {
    super(cause);
    this.status = status;
    this.code = code;
    this.remedy = remedy;
    this.requestId = requestId;
  }
}

/** Whom this tab acts as, on a local server. @param {string} email */
export function actAs(email) {
  sessionStorage.setItem(PERSONA, email);
}

/** Calls a parameter by the label of the field that it was typed in. @param {string} cause */
function inPageWords(cause) {
  return cause.replace(/(?<=[:;] )([\w-]+):|\b(since|until)\b/g, (whole, named, dated) => {
    const name = FIELDS[named ?? dated] ?? named;
    const field = document.querySelector(`main [name="${name}"]`);
    const label = field?.ariaLabel ?? field?.closest("label")?.querySelector("span")?.textContent;
    return label ? `“${label}”${named ? ":" : ""}` : whole;
  });
}

/** @param {Response} response */
async function problemOf(response) {
  if (response.headers.get("Content-Type")?.startsWith("application/problem+json")) {
    const { status, code, cause, remedy, requestId } = await response.json();
    const problem =
      code === "bad_input"
        ? new Problem(status, code, inPageWords(cause), "Correct it and try again.", requestId)
        : new Problem(status, code, cause, remedy, requestId);
    problem.retryAfter = Number(response.headers.get("Retry-After"));
    return problem;
  }
  // What follows came from IAP or the load balancer, and not from a function.
  if (response.status === 401 || response.type === "opaqueredirect") {
    return new Problem(
      401,
      "sign_in_expired",
      "Your sign-in is no longer valid.",
      "Sign in again in a new tab, then try again here.",
    );
  }
  const remedy = response.status === 403 ? "Ask an operator for access." : "Try again in a moment.";
  const cause = `The gateway answered with status ${response.status}.`;
  return new Problem(response.status, "gateway", cause, remedy);
}

/** Headers carry bytes, and the API reads them as UTF-8. @param {string} text */
function headerValue(text) {
  return String.fromCharCode(...new TextEncoder().encode(text.replace(/[\0\r\n]/g, " ")));
}

export class Api {
  #context;
  /** @type {Promise<void> | undefined} */
  #confirmed;

  /** @param {{ticket?: string, grant?: string, signal?: AbortSignal, confirm?: () => Promise<void>,
   *   onLevel?: (level: Level, strict: boolean, headers: Headers) => void, onRefused?: (why: Problem) => void}} [context] */
  constructor(context = {}) {
    this.#context = context;
  }

  /** @param {string} route under /inspect/v1 @param {Query} [query] @returns {Promise<any>} */
  async get(route, query) {
    const response = await this.fetch(route, query);
    const answer = await response.json();
    if (answer.level)
      this.#context.onLevel?.(answer.level, Boolean(answer.strict), response.headers);
    return answer;
  }

  /** As `get`, but an answer that was read under this ticket is used again while it is open.
   * @param {string} route @param {Query} query @returns {Promise<any>} */
  async recall(route, query) {
    const key = route + queryString(query);
    let answer = memory.get(key);
    if (answer) {
      await (this.#confirmed ??= this.#context.confirm?.());
      this.#context.onLevel?.(answer.level, Boolean(answer.strict), new Headers());
    } else {
      answer = await this.get(route, query);
      if (answer.level === "redacted" && this.#context.ticket && !this.#context.grant)
        memory.set(key, answer);
    }
    return answer;
  }

  /** @param {string} route @param {Query} query */
  recalls(route, query) {
    return memory.has(route + queryString(query));
  }

  /** @param {string} route @param {object} [body] @returns {Promise<any>} */
  async post(route, body = {}) {
    return (await this.fetch(route, {}, body)).json();
  }

  /** A successful response. @param {string} route @param {Query} [query] @param {object} [body] */
  async fetch(route, query = {}, body = undefined) {
    if (/\/\.\.?(\/|$)/.test(route)) {
      throw new Problem(
        400,
        "bad_input",
        "An id cannot be “.” or “..”.",
        "Correct it and try again.",
      );
    }
    const { ticket, grant, signal } = this.#context;
    const headers = Object.entries({
      "X-Requested-With": "XMLHttpRequest", // so that IAP answers 401, and does not redirect
      "Content-Type": body && "application/json",
      "X-Act-As": sessionStorage.getItem(PERSONA),
      "X-Ticket-Id": ticket,
      "X-Break-Glass-Id": grant,
    }).flatMap(([name, value]) => (value ? [[name, headerValue(value)]] : []));
    const response = await fetch(BASE + route + queryString(query), {
      method: body ? "POST" : "GET",
      body: body && JSON.stringify(body),
      headers: Object.fromEntries(headers),
      redirect: "manual",
      signal,
    }).catch(() => {
      signal?.throwIfAborted();
      throw new Problem(0, "offline", "No answer came.", "Check your connection, then try again.");
    });
    if (response.ok) return response;
    const problem = await problemOf(response);
    this.#context.onRefused?.(problem);
    throw problem;
  }
}
