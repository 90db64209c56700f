// One stored logo, and what can be done with it.

import { run } from "../lib/api.js";
import { button, confirmed, dialog } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { download } from "../lib/files.js";
import { facts, number, when, WORDS_SIGNAL } from "../lib/format.js";
import { session } from "../lib/session.js";
import { loaded } from "../lib/states.js";
import { drawMark, legend } from "./drawing.js";
import { drawable, LogoSource } from "./sources.js";
import { card } from "./tiles.js";
import { lettering, wordsEditor } from "./words.js";

/** A card that opens its logo, follows a change to its words, and leaves its list if it is erased. */
export function logoCard(app, id, record = {}) {
  const source = new LogoSource(app.collection, id);
  const element = card(source, record, () => {
    const onEdit = (edited) => fill(element, [...card(source, edited).children]);
    const onErase = () => element.closest("li").remove();
    const content = loaded("Loading…", () => details(app, source, onEdit, onErase));
    dialog(h("bdi", {}, id), content).classList.add("medium");
  });
  return element;
}

/** A logo's words: a form if the key may correct them, or else as text, if it has any. */
export function logoWords(app, source, record, onEdit) {
  if (session.may("write") && (record.text || app.signals.includes(WORDS_SIGNAL))) {
    return wordsEditor(source.url, record, onEdit);
  }
  const title = record.text_source === "read" ? "Words, as read from the image" : "Words";
  return record.text && h("section", {}, h("h3", {}, title), h("bdi", {}, record.text));
}

export function logoActions(app, source, record) {
  const named = (suggested) => source.name.replace(/\.\w+$/, "") + suggested.replace("logo", "");
  const search = () => app.searchWith({ source });
  return [
    button("Search from this logo", search, { kind: "primary", symbol: "search" }),
    record.sha256 &&
      button("File", () => download(`${source.url}/image`, {}, named), { symbol: "download" }),
  ];
}

async function details(app, source, onEdit, onErase) {
  const [drawing, record] = await Promise.all([drawable({ source }), source.record()]);
  const onPick = (component) => app.searchWith({ source, component });
  const { stage, chips } = drawMark({ ...drawing, label: "The logo", onPick });
  const metadata = Object.entries(record.metadata);
  const about = [["Added", when(record.added_at)]];
  if (record.sha256) {
    const size = `${record.width} × ${record.height} pixels, ${number(record.size_bytes)} bytes`;
    about.push(["Type", record.media_type], ["Size", size]);
  }
  function showEdit(edited) {
    if (!edited.sha256) fill(stage, lettering(edited.text));
    onEdit(edited);
  }
  const erase = () =>
    confirmed(
      "Erase this logo?",
      `“${source.name}” and its alerts go for good.`,
      "Erase",
      async () => {
        await run("DELETE", source.url);
        onErase();
        app.recount();
      },
    );
  return h(
    "div.side-by-side.logo",
    {},
    h("figure", {}, stage, chips, drawing.segmentation?.components.length > 0 && legend()),
    h(
      "div.stack",
      {},
      logoWords(app, source, record, showEdit),
      metadata.length > 0 && h("section", {}, h("h3", {}, "Metadata"), facts(metadata)),
      h("section", {}, h("h3", {}, record.sha256 ? "Image" : "Word mark"), facts(about)),
      h(
        "div.row",
        {},
        logoActions(app, source, record),
        session.may("write") && button("Erase", erase, { kind: "danger" }),
      ),
    ),
  );
}
