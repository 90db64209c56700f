// The query's picture, on which to crop it or pick one of its components, and its words.

import { button, field, segmented } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { loading, Slot } from "../lib/states.js";
import { cropper } from "../marks/cropper.js";
import { drawMark, legend, silhouette, tone, wordsStage } from "../marks/drawing.js";
import { drawable, FileSource, TypedSource } from "../marks/sources.js";
import { wordsInput } from "../marks/words.js";
import { chooseQuery, typedQueryForm } from "./search-start.js";

/** Cropping changes `query` in place and calls `onCrop`. Other changes make a new query. */
export function queryPanel(app, query, onCrop) {
  const { source } = query;
  if (source instanceof TypedSource) return typedPanel(app, source);
  const [body, note] = [new Slot(h("div.stack.tight", {})), h("div.row.note", {})];
  const waiting = h("div.stage", {}, loading("Reading…"));
  const modes = [
    [showCrop, "Crop"],
    [showComponents, "Components"],
  ];

  function showCrop() {
    body.load(waiting, async () => {
      try {
        const picture = await source.picture();
        tools.hidden = !picture.url;
        return picture.url
          ? [cropper(picture, query.crop, setCrop), note]
          : wordsStage(picture.text);
      } catch (error) {
        if (error.code === "page_required") turnTo(1);
        return h("div.stage.hint", {}, "No picture"); // the search fails too, and gives the cause
      }
    });
  }

  function showComponents() {
    body.load(waiting, async (signal) => {
      const drawing = await drawable(query, signal);
      const onPick = (component) => app.searchWith({ ...query, component });
      const onPoint = (numbers) => numbers.length || mark.light(picked);
      const mark = drawMark({ ...drawing, label: "The query", onPick, onPoint });
      const picked = query.component ? [query.component.number] : [];
      mark.light(picked);
      return [mark.stage, mark.chips, query.component ? note : legend()];
    });
  }

  function setCrop(crop) {
    // Another crop has other components.
    Object.assign(query, { crop, component: null });
    tell();
    onCrop();
  }

  function tell() {
    const keys = h("span.with-mouse", {}, ", or Shift + arrows");
    const { crop, component } = query;
    const link = (label, act) => button(label, act, { kind: "link" });
    if (component) {
      const name = `Component ${component.number}, ${tone(component)}`;
      const whole = () => app.searchWith({ ...query, component: null });
      fill(note, h("span.row", {}, silhouette(component), name), link("Use all", whole));
    } else if (crop) {
      const size = `${crop[2]} × ${crop[3]} pixels at ${crop[0]}, ${crop[1]}`;
      const reset = () => (setCrop(null), showCrop());
      fill(note, h("span", { role: "status" }, size), link("Reset", reset));
    } else fill(note, h("span", {}, "Drag the corners to crop", keys));
  }

  /** In place of this query, so that Back does not land on a document without its page. */
  function turnTo(number) {
    Object.assign(query, {
      source: new FileSource(source.file, number),
      crop: null,
      component: null,
    });
    const [next, hadFocus] = [queryPanel(app, query, onCrop), page.matches(":focus")];
    element.replaceWith(next);
    if (hadFocus) next.querySelector("input[type=number]").focus();
    onCrop();
  }

  const first = query.component ? showComponents : showCrop;
  const tools = segmented("Tool", modes, (show) => show(), first);
  const page = h("input", { type: "number", min: 1, required: true, value: source.page });
  page.onchange = () => page.reportValidity() && turnTo(page.valueAsNumber);
  const element = h(
    "div.stack.tight",
    {},
    h(
      "div.row.spread",
      {},
      h("bdi.name", { title: source.name }, source.name),
      button("Change", chooseQuery(app), { kind: "link" }),
    ),
    tools,
    body.element,
    source.page && field("Page of the document", page),
  );
  tell();
  first();
  return element;
}

function typedPanel(app, source) {
  const label = source.subject ? "Use an image instead" : "Add an image";
  const choose = button(label, chooseQuery(app, source.text || undefined), { kind: "link" });
  const heading = h("div.row.spread", {}, h("span.name", {}, "No image"), choose);
  return h("div.stack.tight", {}, heading, typedQueryForm(app, source));
}

/**
 * The words beside a query's image. Typing sets `query.text` and calls `onChange`. Until then the
 * field holds those that the last search used, which `show` is told.
 */
export function wordsField(query, onChange) {
  const set = (text) => {
    query.text = text;
    onChange();
  };
  const input = wordsInput({ placeholder: "None", onchange: () => set(input.value.trim()) });
  const hint = h("span", {});
  const undo = button("Use its own", () => set(undefined), { kind: "link" });
  let shown = "";
  function show(used) {
    const isBeingTyped = input.matches(":focus") && input.value !== shown;
    if (!isBeingTyped) input.value = shown = query.text ?? used ?? "";
    if (query.text !== undefined) fill(hint, "As you typed them. ", undo);
    else if (used === undefined) fill(hint, "Reading…");
    else
      fill(
        hint,
        used ? "Correct them if they are wrong." : "None were read. Type any that it has.",
      );
  }
  return { element: field("Words", input, hint), show };
}
