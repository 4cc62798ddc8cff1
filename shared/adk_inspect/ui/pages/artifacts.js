/** A session's files, their versions, and downloads. */

import { action, save } from "../components/actions.js";
import { badge, gaps, notice } from "../components/badges.js";
import { card, sessionFrame } from "../components/frame.js";
import { labelled } from "../components/masks.js";
import { empty, load } from "../components/states.js";
import { table } from "../components/table.js";
import { masked, time } from "../components/text.js";
import { BASE } from "../lib/api.js";
import { append, h } from "../lib/dom.js";
import { bytes } from "../lib/format.js";
import { sessionPath } from "../lib/router.js";

/** @import { ArtifactView, ArtifactVersionView, Page } from "../lib/types.js" */

const NOT_STORED = {
  reference: "Points to a file elsewhere",
  removed: "Empty, or removed by a rewind",
  stored: "",
};

/** A plain link would not carry the ticket, so the file is fetched. @param {Page} page @param {string} url */
async function download({ api }, url) {
  const response = await api.fetch(url.slice(BASE.length), { redirect: "false" });
  const name = /filename\*=UTF-8''(.+)$/.exec(response.headers.get("Content-Disposition") ?? "");
  if (name) save([await response.blob()], decodeURIComponent(name[1]));
  else h("a", { href: (await response.json()).url }).click(); // a large file's signed URL
}

/** @param {Page} page @param {ArtifactView} artifact */
function artifactCard(page, { name, scope, versions, latestVersion }) {
  const rows = versions.toReversed();
  /** @param {ArtifactVersionView} row */
  const content = ({ status, downloadUrl, version }) => {
    if (!downloadUrl) return h("span", { class: "muted" }, NOT_STORED[status]);
    const props = {
      class: "small",
      "aria-label": `Download version ${version} of ${labelled(name)}`,
    };
    return (
      mayDownload(page) &&
      action("Download", () => download(page, downloadUrl), { ...props, icon: "download" })
    );
  };
  const list = table({
    label: `Versions of ${labelled(name)}`,
    rows,
    columns: [
      {
        label: "Version",
        cell: (row) =>
          h(
            "span",
            { class: "row" },
            row.version,
            row.version === latestVersion && latestVersion > 0 && badge("Latest", "accent"),
          ),
      },
      { label: "Saved", cell: (row) => time(row.createdAt) },
      { label: "Type", cell: (row) => row.mimeType ?? "–" },
      { label: "Size", number: true, cell: (row) => bytes(row.size) },
      { label: "Content", number: true, cell: content },
    ],
  });
  list.classList.add("even", "versions");
  const owner = badge(scope === "user" ? "Shared by the user’s sessions" : "This session");
  return card({ title: h("code", null, masked(name)), actions: owner }, list);
}

/** @param {Page} page */
function mayDownload({ me, query }) {
  return me.permissions.includes("download_artifact") && Boolean(query.ticket);
}

/** @param {Page} page */
export function render(page) {
  const route = `${sessionPath(page.params)}/artifacts`;
  const body = load(async () => {
    const first = await page.api.get(route, { tellApart: true });
    if (!first.artifacts.length) {
      return [
        gaps(first.unavailable),
        card({}, empty("No artifacts", "The agent saved no files here.")),
      ];
    }
    const list = h("div", { class: "stack" });
    let cursor = "";
    const more = action("Load more", async () =>
      add(await page.api.get(route, { cursor, tellApart: true })),
    );
    /** @param {{artifacts: ArtifactView[], nextCursor: string | null}} answer */
    const add = ({ artifacts, nextCursor }) => {
      append(
        list,
        artifacts.map((artifact) => artifactCard(page, artifact)),
      );
      cursor = nextCursor ?? "";
      more.hidden = !cursor;
    };
    add(first);
    const caution = mayDownload(page)
      ? notice(
          "warn",
          "A download is the file itself: nothing in it is masked. Each one is audited.",
        )
      : notice("neutral", "Downloading a file needs the downloader role and a ticket.");
    const strictly =
      first.strict &&
      first.level === "redacted" &&
      h("p", { class: "muted small" }, "Every unusual word in a file’s name is masked.");
    return [gaps(first.unavailable), caution, strictly, list, h("div", null, more)];
  });
  return sessionFrame(page, { tab: "Artifacts" }, body);
}
