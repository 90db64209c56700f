// Two marks side by side, with the reason why they match.

import { button, checkbox, dialog } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { facts, scoreBadge, signalScores } from "../lib/format.js";
import { pagedList, slicesOf } from "../lib/paging.js";
import { Slot } from "../lib/states.js";
import { drawMark, legend, silhouette } from "./drawing.js";
import { logoActions, logoCard, logoWords } from "./logo-dialog.js";
import { drawable, LogoSource } from "./sources.js";

const OTHERS_AT_ONCE = 6;

/**
 * Open `pairs[place]`; the arrows step through the rest. A pair is a match (`id`, `score`,
 * `explanation`) with its `query`, which is `{source, crop, words}`, and perhaps an `action` button.
 */
export function compare(app, pairs, place) {
  const [title, position, body] = [h("span.titled", {}), h("span.hint", {}), new Slot()];
  const step = (by) => show((place + by + pairs.length) % pairs.length);
  const arrow = (label, symbol, by) =>
    button(label, () => step(by), { kind: "quiet", symbol, iconOnly: true });
  const arrows = [position, arrow("Previous", "previous", -1), arrow("Next", "next", 1)];
  const element = dialog(title, body.element, { wide: true, tools: pairs.length > 1 && arrows });
  element.addEventListener("keydown", (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const isTyping = event.target.matches("input:not([type=checkbox])");
    if (!by || isTyping || event.altKey || pairs.length === 1) return;
    arrows[by < 0 ? 1 : 2].focus(); // the body, which may hold the focus, is about to go
    step(by);
  });

  const layer = (label, name) => {
    const onchange = ({ target }) => element.classList.toggle(`without-${name}`, !target.checked);
    return checkbox(label, h("input", { type: "checkbox", checked: true, onchange }));
  };
  const layers = h(
    "div.row.layers",
    {},
    h("span.region-key", {}, layer("Matched regions", "regions")),
    layer("Components", "components"),
    legend(),
  );

  function show(next) {
    const pair = pairs[(place = next)];
    fill(title, h("bdi", {}, pair.id), " ", scoreBadge(pair));
    fill(position, `${place + 1} of ${pairs.length}`);
    body.load("Comparing…", (signal) => sideBySide(app, pair, layers, signal));
  }
  show(place);
}

async function sideBySide(app, pair, layers, signal) {
  const { explanation } = pair;
  const sides = { query: pair.query, logo: { source: new LogoSource(app.collection, pair.id) } };
  const draw = async (side, other, label) => {
    const { source, crop, words } = sides[side];
    const { picture, segmentation } = await drawable(sides[side], signal);
    const text = words === undefined ? picture.text : words;
    const mark = drawMark({
      picture: picture.url ? picture : { text: source.subject ? picture.text : text },
      segmentation,
      label,
      region: explanation[`${side}_region`],
      onPick: (component) => app.searchWith({ source, crop, component }),
      onPoint(numbers) {
        const paired = explanation.components.filter((each) => numbers.includes(each[side]));
        marks[other].light(paired.map((each) => each[other]));
      },
    });
    const caption = h("figcaption", {}, h("b", {}, label), " ", h("bdi.hint", {}, source.name));
    const quoted = side === "query" && picture.url && text && h("q.words", {}, h("bdi", {}, text));
    const figure = h("figure", {}, caption, mark.stage, quoted, mark.chips);
    return { ...mark, segmentation, figure };
  };
  const [query, logo, record] = await Promise.all([
    draw("query", "logo", pair.query.source.subject ? "Described as" : "Query"),
    draw("logo", "query", "Match"),
    sides.logo.source.record(),
  ]);
  const marks = { query, logo };
  const hasImage = Boolean(query.segmentation ?? logo.segmentation);
  const metadata = Object.entries(record.metadata);
  return h(
    "div.comparison",
    {},
    h("div.stack", {}, h("div.side-by-side", {}, query.figure, logo.figure), hasImage && layers),
    h(
      "div.stack",
      {},
      h(
        "section",
        {},
        h("h3", {}, "Why they match"),
        reason(pair),
        signalScores(pair, { inFull: true }),
      ),
      logoWords(app, sides.logo.source, record, () => {}),
      pair.others?.length > 0 && (await others(app, pair.others)),
      explanation.components.length > 0 && nearest(explanation.components, marks),
      metadata.length > 0 && h("section", {}, h("h3", {}, "Metadata"), facts(metadata)),
      h("div.row", {}, logoActions(app, sides.logo.source, record), pair.action),
    ),
  );
}

/** The logos that gave up their places in the list to this match. */
async function others(app, ids) {
  const pages = slicesOf(ids, OTHERS_AT_ONCE);
  const list = await pagedList(h("ul.grid.small.others", {}), pages, (id) => logoCard(app, id));
  return h("section", {}, h("h3", {}, "Others of its group"), list);
}

function reason({ explanation, distance }) {
  const degrees = Math.round(explanation.rotation_degrees);
  const tags = [
    degrees !== 0 && `Turned ${degrees}°`,
    explanation.mirrored && "Mirrored",
    explanation.contrast_reversed && "Contrast reversed",
    typeof distance === "number" && `Distance ${distance.toFixed(2)}`,
  ].filter(Boolean);
  return [
    h("p.summary", {}, explanation.summary),
    h(
      "div.row.tags",
      {},
      tags.map((tag) => h("span.tag", {}, tag)),
    ),
  ];
}

function nearest(pairs, marks) {
  const items = pairs.map((pair) => {
    const shape = (side) => {
      const component = marks[side].segmentation.components[pair[side] - 1];
      return [component && silhouette(component), h("span", {}, String(pair[side]))];
    };
    const point = (isOn) => () => {
      for (const side of ["query", "logo"]) marks[side].light(isOn ? [pair[side]] : []);
    };
    const events = { onpointerenter: point(true), onpointerleave: point(false) };
    const distance = h("span.hint", { title: "Distance" }, pair.distance.toFixed(2));
    return h("li", events, shape("query"), h("span.hint", {}, "→"), shape("logo"), distance);
  });
  return h("section", {}, h("h3", {}, "Nearest components"), h("ul.pairs", {}, items));
}
