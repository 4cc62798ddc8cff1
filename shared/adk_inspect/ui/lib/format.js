/** Numbers and times, in the reader's locale and time zone. A missing value is a dash. */

/** @typedef {string | number | Date} Moment */

const NONE = "–";
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const BOTH = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const NUMBER = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });
const PERCENT = new Intl.NumberFormat(undefined, { style: "percent", maximumFractionDigits: 1 });

export const timeZone = BOTH.resolvedOptions().timeZone;

/** @param {Intl.DateTimeFormat} format @returns {(at: Moment | null | undefined) => string} */
const timeAs = (format) => (at) => (at == null ? NONE : format.format(new Date(at)));
export const day = timeAs(DAY);
export const clock = timeAs(CLOCK);
export const dateTime = timeAs(BOTH);

/** "5 minutes ago". @param {Moment} at */
export function ago(at) {
  const minutes = (new Date(at).getTime() - Date.now()) / 60_000;
  /** @type {[Intl.RelativeTimeFormatUnit, number][]} */
  const units = [
    ["year", 525_600],
    ["month", 43_800],
    ["day", 1440],
    ["hour", 60],
    ["minute", 1],
  ];
  const unit = units.find(([, size]) => Math.abs(minutes) >= size);
  return unit ? RELATIVE.format(Math.round(minutes / unit[1]), unit[0]) : "just now";
}

/** @param {number | null | undefined} value */
export function number(value) {
  return value == null ? NONE : NUMBER.format(value);
}

/** @param {number | null | undefined} rate from 0 to 1 */
export function percent(rate) {
  return rate == null ? NONE : PERCENT.format(rate);
}

/** "1 event", "2,000 events". @param {number} value @param {string} one @param {string} [many] */
export function count(value, one, many = `${one}s`) {
  return `${number(value)} ${value === 1 ? one : many}`;
}

/** @param {number | null | undefined} ms */
export function duration(ms) {
  if (ms == null) return NONE;
  if (ms < 999.5) return `${number(ms < 10 ? ms : Math.round(ms))} ms`;
  if (ms < 59_950) return `${number(ms / 1000)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${number(Math.floor(seconds / 3600))} h ${Math.floor(seconds / 60) % 60} min`;
}

/** @param {number | null | undefined} size */
export function bytes(size) {
  if (size == null) return NONE;
  const power = Math.min(3, Math.floor(Math.log2(size || 1) / 10));
  return `${number(size / 1024 ** power)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** "read_timeline" as "Read timeline". @param {string} name */
export function words(name) {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

/** The API's `since` and `until` for local days from date fields, the last day included.
 * @param {string} [from] @param {string} [to] */
export function dayRange(from, to) {
  /** @param {string | undefined} date @param {number} later */
  const midnight = (date, later) => {
    const at = new Date(`${date}T00:00`);
    at.setDate(at.getDate() + later);
    return at.toJSON() ?? date; // the API says what is wrong with one that is no date
  };
  return { since: from && midnight(from, 0), until: to && midnight(to, 1) };
}
