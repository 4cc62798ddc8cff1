/** What is wrong, for whom, and since which release. */

import { badge } from "../../components/badges.js";
import { problemName } from "../../components/problems.js";
import { time } from "../../components/text.js";
import { h } from "../../lib/dom.js";
import { ago, count, dateTime, number, percent } from "../../lib/format.js";
import { firstRows, named, share, unknown } from "./parts.js";

/** @import { AgreementView, ProblemsRow, Tone } from "../../lib/types.js" */
/** @import { RunsLink } from "./parts.js" */
/** @import { Panel } from "./types.js" */

const AT_FIRST = 6;
const MOST_RELEASES = 3;
/** @type {Record<ProblemsRow["status"], [label: string, tone: Tone]>} */
const STATUSES = {
  new: ["New", "bad"],
  regressed: ["Regressed", "bad"],
  ongoing: ["Ongoing", "warn"],
  fixed: ["Fixed", "ok"],
  too_few_runs: ["Too few runs to tell", "neutral"],
};

/** @param {ProblemsRow} row */
export function problemStatus({ status, statusRelease, rateBefore, rateAfter }) {
  const [label, tone] = STATUSES[status];
  const isPartly = status === "fixed" && Boolean(rateAfter);
  const release = statusRelease && status !== "ongoing" ? ` in ${statusRelease}` : "";
  const change = `${percent(rateBefore)} → ${percent(rateAfter)} of customers`;
  return [
    badge(`${isPartly ? "Mostly fixed" : label}${release}`, tone),
    rateAfter !== null && h("small", null, change, !release && ` in ${statusRelease}`),
  ];
}

/** @param {ProblemsRow} row */
export function problemReleases({ releases }) {
  const more = releases.length - MOST_RELEASES;
  return [
    releases
      .slice(0, MOST_RELEASES)
      .map(({ agentVersion, users, conversations }) =>
        h("div", null, `${agentVersion}: ${number(users ?? conversations)}`),
      ),
    more > 0 && h("small", null, count(more, "earlier release")),
  ];
}

/** @param {ProblemsRow} row @param {{since: string, until: string}} range */
function trend({ trend: periods }, { since, until }) {
  const [start, end] = [since, until].map(Date.parse);
  const heights = periods.map(({ users, conversations }) => users ?? conversations);
  const most = Math.max(...heights);
  const bars = periods.map((period, n) => {
    const [from, to] = [period.since, period.until].map(Date.parse);
    const [left, width] = [from - start, to - from].map((span) => share(span, end - start));
    return h("i", { style: { left, width, height: share(heights[n], most) } });
  });
  const peak = `At most ${number(most)} at a time, from ${dateTime(periods[heights.indexOf(most)]?.since)}`;
  return h("span", { class: "spark", role: "img", ...named(peak) }, bars);
}

/** @param {AgreementView | null} agreement */
export function agreementLine(agreement) {
  const { confirmed = 0, falseAlarms = 0, missed = 0 } = agreement ?? {};
  const judged = confirmed + falseAlarms;
  return [
    judged > 0 &&
      `Support agreed with the rules in ${number(confirmed)} of ${count(judged, "verdict")}. `,
    missed > 0 && `Support found ${count(missed, "fault")} where the rules had found nothing. `,
    !judged && !missed && "Support has given no verdict on the rules in this range.",
  ];
}

/** @param {Panel<ProblemsRow>} panel @param {RunsLink} link */
export function problems(panel, link) {
  const grid = firstRows(AT_FIRST, {
    label: "Problems, by the customers whom they touched",
    rows: panel.rows,
    stacks: true,
    link: (row) => link(row.runsQuery),
    columns: [
      { label: "Problem", cell: (row) => problemName(row.id) },
      {
        label: "Customers",
        number: true,
        cell: ({ users, conversations }) => [
          users === null ? unknown() : h("b", null, number(users)),
          h("small", null, count(conversations, "conversation")),
        ],
      },
      { label: "Status", cell: problemStatus },
      { label: "Trend", cell: (row) => trend(row, panel) },
      { label: "By release", cell: problemReleases },
      {
        label: "Last seen",
        cell: (row) => [
          time(row.lastSeen, ago),
          h("small", null, "first ", time(row.firstSeen, ago)),
        ],
      },
    ],
  });
  return h("div", { class: "outcomes compact problems" }, grid);
}
