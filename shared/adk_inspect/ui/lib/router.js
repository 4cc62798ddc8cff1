/** Addresses. All that a page shows is in the hash, the ticket and the grant included. */

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */
/** @typedef {{app: string, user: string, session: string}} SessionRef */

/** A template tag that encodes each id as one segment: path`/apps/${app}`.
 * @param {TemplateStringsArray} parts @param {(string | number)[]} ids */
export function path(parts, ...ids) {
  return String.raw(parts, ...ids.map((id) => encodeURIComponent(String(id).toWellFormed())));
}

/** The same in the API and in the hash. @param {Record<string, string> | SessionRef} ref */
export function sessionPath({ app, user, session }) {
  return path`/apps/${app}/users/${user}/sessions/${session}`;
}

/** `?a=1`, or nothing. Empty values are left out. @param {Query} query */
export function queryString(query) {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value || value === 0) search.set(name, String(value));
  }
  return search.size ? `?${search}` : "";
}

/** @param {string} [hash] */
export function place(hash = location.hash) {
  const [, where, search] = /^#?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  return { path: where || "/", query: Object.fromEntries(new URLSearchParams(search)) };
}

/** A link to a page. The ticket follows links about the same user, and the grant those about
 * the same session; neither is ever sent about anybody else.
 * @param {string} to @param {Query} [query] */
export function href(to, query = {}) {
  const here = place();
  /** @param {RegExp} scope */
  const stays = (scope) => scope.test(to) && scope.exec(to)?.[0] === scope.exec(here.path)?.[0];
  const ticket = stays(/^\/apps\/[^/]+\/users\/[^/]+/) && here.query.ticket;
  const grant = stays(/^\/apps\/[^/]+\/users\/[^/]+\/sessions\/[^/]+/) && here.query.grant;
  return `#${to}${queryString({ ticket, grant, ...query })}`;
}

/** A link to this page with some of its query changed. @param {Query} changes */
export function hrefWith(changes) {
  const here = place();
  return `#${here.path}${queryString({ ...here.query, ...changes })}`;
}

/** The attributes of a link that the API gave, such as a `traceUrl`. @param {string} url */
export function linkTo(url) {
  if (!url.startsWith("/#")) return { href: url, target: "_blank", rel: "noreferrer" };
  const target = place(url.slice(1));
  return { href: href(target.path, target.query) };
}

/** Shows a page, afresh if it is this one. @param {string} hash @param {{replace?: boolean}} [how] */
export function go(hash, { replace = false } = {}) {
  history[replace || hash === location.hash ? "replaceState" : "pushState"](null, "", hash);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** Notes in the address what the page already shows. @param {Query} changes */
export function remember(changes) {
  history.replaceState(null, "", hrefWith(changes));
}

/** The `{names}` of a pattern, or null if the path is another. @param {string} pattern @param {string} actual */
export function match(pattern, actual) {
  const found = new RegExp(`^${pattern.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}/?$`).exec(actual);
  try {
    const ids = Object.entries(found?.groups ?? {});
    return found && Object.fromEntries(ids.map(([name, id]) => [name, decodeURIComponent(id)]));
  } catch {
    return null; // a link cut off in the middle of an escape
  }
}
