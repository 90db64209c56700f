// A mark's words: typed, shown in the place of an image, and corrected.

import { call } from "../lib/api.js";
import { field, form } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { MAX_TEXT_LENGTH } from "../lib/format.js";

const LONGEST_UNBROKEN = 14; // letters; a longer word wraps, so that it stays legible

export const wordsInput = (attributes) =>
  h("input", { maxlength: MAX_TEXT_LENGTH, dir: "auto", autocomplete: "off", ...attributes });

/** The id that an import gives a word mark which has none. */
export const idOfWords = (text) => text.replace(/\s+/g, " ").replaceAll("/", ":").normalize();

/** Words set as large as fit the tile or stage that holds them. */
export function lettering(text) {
  const longest = Math.max(...text.split(/\s+/).map((word) => word.length));
  const element = h("span.lettering", { title: text }, h("bdi", {}, text));
  const letters = Math.max(4, longest, 2 * Math.sqrt(text.length));
  element.style.setProperty("--letters", Math.min(letters, LONGEST_UNBROKEN));
  return element;
}

/** A form that corrects the words of the stored logo at `url`. `onSave` gets its new record. */
export function wordsEditor(url, record, onSave) {
  const [input, origin] = [wordsInput({ value: record.text }), h("span", { role: "status" })];
  function tell({ text, text_source }) {
    if (text_source === "read")
      fill(origin, "Read from the image. Correct them if they are wrong.");
    else if (text_source === "given") fill(origin, text ? "As given." : "Given as having none.");
    else fill(origin, "None were read from the image.");
  }
  async function save() {
    const saved = await call("PATCH", url, { json: { text: input.value } });
    tell(saved);
    onSave(saved);
  }
  tell(record);
  const element = form("Save", save, field("Words", input, origin));
  element.classList.add("inline");
  return element;
}
