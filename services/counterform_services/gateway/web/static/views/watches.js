// The collection's standing searches.

import { path, run } from "../lib/api.js";
import { button, confirmed } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { conditions, when } from "../lib/format.js";
import { pagedList, pagesOf } from "../lib/paging.js";
import { session } from "../lib/session.js";
import { empty, Slot } from "../lib/states.js";
import { WatchSource } from "../marks/sources.js";
import { tile } from "../marks/tiles.js";
import { page } from "./page.js";

export function watchesView(app) {
  const list = new Slot();

  function row(watch) {
    const source = new WatchSource(app.collection, watch.name);
    const warning = `“${watch.name}” and its alerts go for good.`;
    const erase = () =>
      confirmed("Erase this watch?", warning, "Erase", () => run("DELETE", source.url).then(enter));
    return [
      tile(source, watch),
      h(
        "div.grow",
        {},
        h("bdi.name", {}, watch.name),
        watch.sha256 && watch.text && h("q.words", {}, h("bdi", {}, watch.text)),
        h("p.hint", {}, `Alerts from a score of ${watch.min_score} · set ${when(watch.added_at)}`),
        watch.filter && conditions(watch.filter),
      ),
      h(
        "div.row",
        {},
        h("a.button", { href: `#/alerts/${encodeURIComponent(watch.name)}` }, "Alerts"),
        button("Search now", () => app.searchWith({ source })),
        session.may("write") && button("Erase", erase, { kind: "danger" }),
      ),
    ];
  }

  function enter() {
    list.load("Loading…", async () => {
      const pages = pagesOf(path`v1/collections/${app.collection}/watches`, "watches");
      const how = "Search for an image or for words, then choose “Watch for this mark”.";
      const search = h("a.button.primary", { href: "#/search" }, "Start a search");
      const rows = await pagedList(h("ul.rows", {}), pages, row);
      return rows ?? empty("watch", "No watches yet", how, search);
    });
  }

  const about = "Each is checked against every logo that is added. Set one from any search.";
  return { element: page("Watches", about, null, list.element), enter };
}
