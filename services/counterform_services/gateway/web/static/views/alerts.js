// Working through what the watches found.

import { call, path } from "../lib/api.js";
import { button, segmented } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { scoreBadge, signalScores, when } from "../lib/format.js";
import { pagedList, pagesOf } from "../lib/paging.js";
import { session } from "../lib/session.js";
import { empty, Slot } from "../lib/states.js";
import { compare } from "../marks/comparison.js";
import { LogoSource, WatchSource } from "../marks/sources.js";
import { tile } from "../marks/tiles.js";
import { page } from "./page.js";

const PAGE_SIZE = 50;

export function alertsView(app) {
  const [list, scope] = [new Slot(), h("span", {})];
  const wanted = { dismissed: false, watch: null };

  function load() {
    list.load("Loading…", async () => {
      const url = path`v1/collections/${app.collection}/alerts`;
      const pages = pagesOf(url, "alerts", { ...wanted, order: "newest", limit: PAGE_SIZE });
      const pairs = [];
      const rows = await pagedList(h("ul.rows", {}), pages, (alert) => row(app, alert, pairs));
      if (rows) return rows;
      if (wanted.dismissed)
        return empty("alert", "No dismissed alerts", "They would be kept here.");
      return empty("check", "No open alerts", "A new logo that matches a watch will show here.");
    });
  }

  function enter(watch) {
    wanted.watch = watch && decodeURIComponent(watch);
    const all = h("a", { href: "#/alerts" }, "Show all");
    const one = ["From the watch ", h("bdi", {}, `“${wanted.watch}”`), ". ", all];
    fill(scope, watch ? one : "What the watches found, newest first.");
    load();
  }

  const states = [
    [false, "Open"],
    [true, "Dismissed"],
  ];
  const tools = segmented("Show", states, (dismissed) => {
    wanted.dismissed = dismissed;
    load();
  });
  return { element: page("Alerts", scope, tools, list.element), enter };
}

/** A dismissed row stays where it is, so that a slip can be undone. */
function row(app, alert, pairs) {
  const watch = new WatchSource(app.collection, alert.watch);
  let { dismissed } = alert;

  async function flip() {
    const url = path`v1/collections/${app.collection}/alerts/${alert.id}`;
    ({ dismissed } = await call("PATCH", url, { json: { dismissed: !dismissed } }));
    showState();
  }
  function showState() {
    for (const toggle of toggles) {
      fill(toggle, dismissed ? "Reopen" : "Dismiss");
      toggle.classList.toggle("dismissed", dismissed);
    }
  }
  const toggles = session.may("write") ? [button("", flip), button("", flip)] : [];
  const [inRow, inComparison] = toggles;
  showState();

  const pair = { ...alert, id: alert.logo_id, query: { source: watch }, action: inComparison };
  const place = pairs.push(pair) - 1;
  const open = () => compare(app, pairs, place);
  const tiles = [tile(watch), tile(new LogoSource(app.collection, alert.logo_id))];
  return [
    h("div.tiles", { onclick: open }, tiles),
    h(
      "div.grow",
      {},
      h("div.row", {}, h("bdi.name", {}, alert.logo_id), scoreBadge(alert)),
      h("p", {}, alert.explanation.summary),
      signalScores(alert),
      h("p.hint", {}, "Watch ", h("bdi", {}, `“${alert.watch}”`), ` · ${when(alert.raised_at)}`),
    ),
    h("div.row", {}, button("Compare", open), inRow),
  ];
}
