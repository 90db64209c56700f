// Adding images or a word mark one by one, beside the import of an archive.

import { find, run } from "../lib/api.js";
import { checkbox, field, form } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { fileField } from "../lib/files.js";
import { count } from "../lib/format.js";
import { progressBar } from "../lib/states.js";
import { logoCard } from "../marks/logo-dialog.js";
import { metadataEditor } from "../marks/metadata.js";
import { LogoSource } from "../marks/sources.js";
import { idOfWords, wordsInput } from "../marks/words.js";
import { failedFile, importsPanel } from "./imports.js";
import { page } from "./page.js";

const UPLOADS_AT_ONCE = 3;
const MOST_SHOWN = 12;

// To a filter, `Filing Date` and `filing_date` are one field.
const fieldKey = (name) => name.normalize().trim().toLowerCase().replace(/\s+/g, "_");

export function addView(app) {
  const about = ["To the collection ", h("bdi", {}, `“${app.collection}”`), "."];
  const panels = h("div.two-panels", {}, imagesPanel(app), importsPanel(app));
  return { element: page("Add logos", about, null, panels) };
}

function imagesPanel(app) {
  const files = fileField("Choose or drop images", "image", { multiple: true });
  const id = h("input", { maxlength: 256, placeholder: "The file’s name, or else the words" });
  const words = wordsInput({ placeholder: "Read from the image" });
  const replace = h("input", { type: "checkbox" });
  const metadata = metadataEditor(app);
  const outcome = h("div.stack.tight.outcome", {});

  /** Gives whether it took the place of a different image. A word mark has no `image`. */
  async function addOne(name, image, text, typed, mayReplace) {
    if (name.includes("/")) throw new Error("An id cannot have a slash.");
    const { url } = new LogoSource(app.collection, name);
    const earlier = await find(url);
    if (earlier && !mayReplace) throw new Error("A logo has this id already.");
    // As in an import, the logo keeps the fields that are not given anew.
    const retyped = Object.keys(typed).map(fieldKey);
    const isKept = ([field]) => !retyped.includes(fieldKey(field));
    const kept = Object.entries(earlier?.metadata ?? {}).filter(isKept);
    const metadata = { ...Object.fromEntries(kept), ...typed };
    await run("PUT", url, { files: image ? { image } : {}, options: { text, metadata } });
    return earlier !== null && earlier.sha256 !== (await find(url))?.sha256;
  }

  async function addAll() {
    const text = words.value.trim() || null;
    const wordMark = text && { name: idOfWords(text) };
    if (!files.input.files.length && !wordMark) throw new Error("Choose images, or type words.");
    const waiting = files.input.files.length ? [...files.input.files] : [wordMark];
    const [total, given, mayReplace] = [waiting.length, id.value, replace.checked];
    if (given && total > 1) throw new Error("An id fits one image. Leave it empty to add several.");
    if (text && total > 1) throw new Error("Words fit one image. Leave them out to add several.");
    const typed = metadata.read();
    const idOf = (file) => given || file.name.normalize();
    const filesById = Map.groupBy(waiting, idOf);
    const [added, failed] = [[], []];
    let replaced = 0;
    async function work() {
      for (let file; (file = waiting.shift());) {
        const done = added.length + failed.length;
        fill(outcome, progressBar(`Adding ${count(total, "logo")}…`, done, total));
        const name = idOf(file);
        try {
          if (filesById.get(name).length > 1) throw new Error("Another file has the same name.");
          const image = file === wordMark ? null : file;
          if (await addOne(name, image, text, typed, mayReplace)) replaced++;
          added.push(name);
        } catch (error) {
          failed.push(h("li", {}, failedFile(file.name, error.message)));
        }
      }
    }
    await Promise.all(Array.from({ length: UPLOADS_AT_ONCE }, work));
    const cards = added.slice(0, MOST_SHOWN).map((name) => h("li", {}, logoCard(app, name)));
    const replacements = replaced ? ` (${replaced} replaced)` : "";
    const failures = failed.length ? `, ${failed.length} failed` : "";
    fill(
      outcome,
      h("b", { role: "status" }, `${count(added.length, "logo")} added${replacements}${failures}`),
      h("ul.failures", {}, failed),
      h("ul.grid.small", {}, cards),
    );
    if (!failed.length) {
      files.clear();
      id.value = words.value = "";
    }
    app.recount();
  }

  return h(
    "section.panel.stack",
    {},
    h("h2", {}, "Images, or a word mark"),
    form(
      "Add",
      addAll,
      files.element,
      field("Words", words, "With words and no image, it is a word mark."),
      field("Id", id),
      metadata.element,
      checkbox("Replace logos that have the same id", replace),
    ),
    outcome,
  );
}
