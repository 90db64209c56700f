// Thumbnails, each on its own ground so that a white logo shows, and the cards that hold them.
// A word mark's tile shows its words.

import { fill, h } from "../lib/dom.js";
import { spelt } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { lettering } from "./words.js";

const isWordMark = (record) => record.sha256 === null || record.has_image === false;

const sources = new WeakMap();
const nearTheScreen = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && draw(entry.target)),
  { rootMargin: "300px" },
);

/** `record` is its logo's or watch's record, or a match. With it, a word mark needs no request. */
export function tile(source, record = {}) {
  if (isWordMark(record)) return h("span.tile", {}, lettering(record.text));
  const element = h("span.tile.pending", {});
  sources.set(element, source);
  nearTheScreen.observe(element);
  return element;
}

async function draw(element) {
  nearTheScreen.unobserve(element);
  try {
    const source = sources.get(element);
    const thumbnail = await source.thumbnail();
    if (thumbnail) {
      element.style.backgroundColor = thumbnail.ground;
      fill(element, h("img", { src: thumbnail.url, alt: "", draggable: "false" }));
    } else fill(element, lettering((await source.record()).text));
  } catch (error) {
    element.title = error.message;
    fill(element, icon("warning"));
  }
  element.classList.remove("pending");
}

/** A logo in a grid. `open` is what a click does; `extras` go below its id. */
export function card(source, record, open, ...extras) {
  const summary = Object.values(record.metadata ?? {})
    .map(spelt)
    .join(" · ");
  const caption = [
    h("bdi.name", { title: source.name }, source.name),
    record.text &&
      !isWordMark(record) &&
      h("q.words", { title: record.text }, h("bdi", {}, record.text)),
    h("bdi.hint", {}, summary),
  ];
  return h(
    "button.card",
    { type: "button", onclick: open },
    tile(source, record),
    h("span.caption", {}, caption, extras),
  );
}

export function placeholders(count) {
  const cards = Array.from({ length: count }, () =>
    h("li", {}, h("div.card", {}, h("span.tile.pending", {}), h("span.caption.blank", {}))),
  );
  return h("ul.grid", { "aria-hidden": "true" }, cards);
}
