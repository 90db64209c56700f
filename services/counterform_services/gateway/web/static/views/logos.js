// Browsing a collection.

import { find, path } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { pagedList, pagesOf, slicesOf } from "../lib/paging.js";
import { empty, Slot, unknownFields } from "../lib/states.js";
import { logoCard } from "../marks/logo-dialog.js";
import { filterEditor } from "../marks/metadata.js";
import { LogoSource } from "../marks/sources.js";
import { placeholders } from "../marks/tiles.js";
import { noLogos, page } from "./page.js";

const PAGE_SIZE = 60;

export function logosView(app) {
  const list = new Slot();
  const filter = filterEditor(app, enter);
  const label = "Find by id";
  const id = h("input", {
    type: "search",
    "aria-label": label,
    placeholder: label,
    onchange: enter,
  });
  id.addEventListener("input", () => id.value || enter());
  const grid = (pages) =>
    pagedList(h("ul.grid", {}), pages, (logo) => logoCard(app, logo.id, logo));

  async function one() {
    const logo = await find(new LogoSource(app.collection, id.value).url);
    if (logo) return grid(slicesOf([logo], 1));
    return empty("logos", "No logo has this id", "Give the whole id, in its own letter case.");
  }

  async function all() {
    const options = { limit: PAGE_SIZE, filter: filter.read() };
    const pages = pagesOf(path`v1/collections/${app.collection}/logos`, "logos", options);
    const first = await pages();
    const found = await grid((cursor) => (cursor ? pages(cursor) : first));
    const warnings = first.answer && unknownFields(first.answer);
    if (found || !options.filter) return [warnings, found ?? noLogos(app)];
    const advice = "Check each field’s name. A value must match whole.";
    return [warnings, empty("logos", "No logo passes the filter", advice)];
  }

  function enter() {
    filter.element.hidden = Boolean(id.value);
    list.load(placeholders(12), id.value ? one : all);
  }

  const about = "All that the collection holds, in order of id.";
  return { element: page("Logos", about, id, filter.element, list.element), enter };
}
