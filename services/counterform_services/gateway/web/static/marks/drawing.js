// A mark with its components and its matched region drawn on it, all in the image's own pixels.

import { h, svg } from "../lib/dom.js";
import { lettering } from "./words.js";

const MARGIN_SHARE = 0.12;
const FRAME_GAP_SHARE = 0.035; // so that the frame hides no edge of the mark

/**
 * `stage` is the drawing, and `chips` lists the components as buttons, which the keyboard and a
 * finger can reach. `light(numbers)` highlights components in both. A mark with no image shows its
 * words instead.
 */
export function drawMark({ picture, segmentation, region, label, onPick, onPoint }) {
  if (!picture.url) return { stage: wordsStage(picture.text), chips: null, light() {} };
  const parts = segmentation.components.map((component) => {
    const { number } = component;
    const point = (numbers) => () => (light(numbers), onPoint?.(numbers));
    const events = {
      onclick: () => onPick(component),
      onpointerenter: point([number]),
      onpointerleave: point([]),
    };
    const name = `Search with component ${number} (${tone(component)})`;
    const focus = { onfocus: point([number]), onblur: point([]) };
    const chip = h(
      "button.chip",
      { type: "button", "aria-label": name, title: name, ...events, ...focus },
      silhouette(component),
      String(number),
    );
    return { number, chip, shape: outline(component, events) };
  });

  function light(numbers) {
    stage.classList.toggle("pointed", numbers.length > 0);
    for (const { number, chip, shape } of parts) {
      for (const each of [chip, shape]) each.classList.toggle("lit", numbers.includes(number));
    }
  }

  const stage = svg(
    "svg.stage",
    {
      viewBox: squareAround(segmentation.region, MARGIN_SHARE),
      role: "img",
      "aria-label": label,
      style: { backgroundColor: segmentation.ground ?? "" },
    },
    svg("image", { href: picture.url, preserveAspectRatio: "none", ...placed(picture.box) }),
    svg(
      "g.components",
      {},
      parts.map((part) => part.shape),
    ),
    region?.[2] > 0 && frame(region, FRAME_GAP_SHARE * Math.max(...segmentation.region.slice(2))),
  );
  const chips = h(
    "div.chips",
    {},
    parts.map((part) => part.chip),
  );
  return { stage, chips, light };
}

export const wordsStage = (text) => h("div.stage", {}, lettering(text));

/** A component by itself, as small as an icon. */
export function silhouette(component) {
  const attributes = { viewBox: squareAround(component.region, 0.06), "aria-hidden": "true" };
  return svg("svg.silhouette", attributes, outline(component, {}));
}

export function legend() {
  return h(
    "span.legend",
    {},
    h("span.positive", {}, "Positive: the ink"),
    h("span.negative", {}, "Negative: the space in and around it"),
  );
}

export const tone = (component) => (component.negative ? "negative" : "positive");

const outline = (component, events) =>
  svg(`path.${tone(component)}`, { d: component.outline, "fill-rule": "evenodd", ...events });

const placed = ([x, y, width, height]) => ({ x, y, width, height });

function frame([x, y, width, height], gap) {
  const around = { ...placed([x - gap, y - gap, width + 2 * gap, height + 2 * gap]), rx: gap / 2 };
  return svg("g.region", {}, svg("rect.halo", around), svg("rect", around));
}

function squareAround([x, y, width, height], marginShare) {
  const side = Math.max(width, height) * (1 + 2 * marginShare);
  return [x + (width - side) / 2, y + (height - side) / 2, side, side].join(" ");
}
