// The ranked grid of a search that has succeeded.

import { path } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { download } from "../lib/files.js";
import { count, scoreBadge, signalScores } from "../lib/format.js";
import { empty, unknownFields } from "../lib/states.js";
import { compare } from "../marks/comparison.js";
import { LogoSource } from "../marks/sources.js";
import { card } from "../marks/tiles.js";
import { noLogos } from "./page.js";

const LONGEST_TITLE = 250;

export function results(app, query, job, isFiltered) {
  const pairs = job.result.matches.map((match) => ({ ...match, query }));
  if (!job.result.searched && !isFiltered) return noLogos(app);

  async function report(format) {
    const preview = format === "html" ? await query.source.preview() : null;
    const options = {
      format,
      preview: preview?.id,
      title: query.source.name.slice(0, LONGEST_TITLE),
    };
    await download(path`v1/jobs/${job.id}/report`, options);
  }

  const cards = pairs.map((match, place) => {
    const source = new LogoSource(app.collection, match.id);
    const rank = h("span.rank", {}, String(match.rank));
    const others =
      match.others.length > 0 &&
      h(
        "span.hint",
        { title: match.others.join(", ") },
        `and ${count(match.others.length, "other")}`,
      );
    const open = () => compare(app, pairs, place);
    const look = { kind: "quiet.onward", symbol: "search", iconOnly: true };
    return h(
      "li",
      {},
      card(source, match, open, rank, scoreBadge(match), signalScores(match), others),
      button(`Search from ${match.id}`, () => app.searchWith({ source }), look),
    );
  });
  return [
    h(
      "div.bar",
      {},
      h(
        "div",
        { "aria-live": "polite" },
        h("h1", {}, count(pairs.length, "match", "matches")),
        h("p.hint", {}, `${count(job.result.searched, "logo")} searched`),
      ),
      h(
        "div.row",
        {},
        button("Report", () => report("html"), { symbol: "download" }),
        button("CSV", () => report("csv"), { symbol: "download" }),
      ),
    ),
    unknownFields(job.result),
    pairs.length ? h("ol.grid", {}, cards) : noMatches(job.result),
  ];
}

function noMatches({ searched }) {
  if (searched) {
    return empty("search", "Nothing meets these settings", "Remove a filter, or lower the score.");
  }
  const advice = "No logo passes the filter, so this does not show that the mark is clear.";
  return empty("warning", "Nothing was searched", advice);
}
