// Setting a watch on the query of a search.

import { find } from "../lib/api.js";
import { checkbox, closeDialogs, dialog, field, form } from "../lib/controls.js";
import { h } from "../lib/dom.js";
import { conditions, SAME_MARK, WORTH_A_LOOK } from "../lib/format.js";
import { unknownFields } from "../lib/states.js";
import { runOn, WatchSource, wordsOf } from "../marks/sources.js";
import { idOfWords } from "../marks/words.js";

export function watchDialog(app, query, filter) {
  const { source, crop = null, component } = query;
  const value = source.text ? idOfWords(source.text) : source.name.replace(/\.\w+$/, "");
  const name = h("input", {
    value,
    required: true,
    maxlength: 256,
    pattern: "[^\\/]+",
    autofocus: true,
  });
  const minScore = h("input", { type: "number", min: 0, max: 1, step: "any", value: SAME_MARK });
  const lookBack = h("input", { type: "checkbox" });

  async function save() {
    const { url } = new WatchSource(app.collection, name.value);
    if (await find(url)) throw new Error("A watch has this name already.");
    const text = await wordsOf(query);
    const options = { crop, text, filter, min_score: minScore.value, look_back: lookBack.checked };
    const { result } = await runOn(await source.upload(), "PUT", url, options);
    if (result.unknown_fields.length) {
      closeDialogs();
      const risk = h("p", {}, "If the field is mistyped, the watch may never raise an alert.");
      dialog("The watch is set", [unknownFields(result), risk]);
    } else location.hash = lookBack.checked ? "#/alerts" : "#/watches";
  }

  const scores = `From ${SAME_MARK} it is likely the same mark; from ${WORTH_A_LOOK}, worth a look.`;
  dialog(
    "Watch for this mark",
    form(
      "Set the watch",
      save,
      h("p", {}, "Each logo that is added later and is like it raises an alert."),
      component && h("p", {}, "A watch covers the whole mark, not one component."),
      field("Name", name),
      field("Lowest score", minScore, scores),
      filter && h("section", {}, h("h3", {}, "Only logos with"), conditions(filter)),
      checkbox("Also check the logos that are already there", lookBack),
    ),
  );
}
