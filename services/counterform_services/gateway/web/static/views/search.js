// The search view. A query is `{source, crop, component, text}`; any change runs it again.

import { path } from "../lib/api.js";
import { button, checklist, field, select } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { WORDS_SIGNAL } from "../lib/format.js";
import { session } from "../lib/session.js";
import { Slot } from "../lib/states.js";
import { fieldNameInput, filterEditor } from "../marks/metadata.js";
import { runOn, TypedSource, wordsOf } from "../marks/sources.js";
import { placeholders } from "../marks/tiles.js";
import { noLogos } from "./page.js";
import { queryPanel, wordsField } from "./search-query.js";
import { results } from "./search-results.js";
import { startScreen } from "./search-start.js";
import { watchDialog } from "./watch-dialog.js";

const METHODS = {
  combined: "Weighs all the collection’s signals. Best for most searches.",
  parts: "Shape alone. Finds a mark within words or frames, turned or reversed.",
  "border-all": "Compares every component, positive and negative. Finds a similar style.",
  "border-one": "Compares one component: the one that you pick, or else the background.",
  "no-border": "Compares every component but the background.",
};
const COMPONENT_METHOD = "border-one";
const LIMITS = [20, 50, 100, 250, 1000];

export function searchView(app) {
  let [query, words] = [null, null];
  let chosenMethod = Object.keys(METHODS)[0];
  const method = select(
    Object.keys(METHODS).map((name) => [name, name]),
    { onchange: setMethod },
  );
  const about = h("span", {});
  const signals = signalChooser(app, search);
  const limit = select(
    LIMITS.map((most) => [most, `${most} matches`]),
    { onchange: search },
  );
  const score = { type: "number", min: 0, max: 1, step: "any", placeholder: "Any" };
  const minScore = h("input", { ...score, onchange: search });
  const filter = filterEditor(app, search);
  const groupBy = fieldNameInput(app, { placeholder: "A field, such as brand", onchange: search });
  const [panel, found] = [
    h("div.stack.tight", {}),
    new Slot(h("section.results", { "aria-label": "Matches" })),
  ];
  const watch = () => watchDialog(app, query, filter.read());
  const watchButton = button("Watch for this mark", watch, { symbol: "watch" });
  // On a phone the settings start folded, so that the first matches are in sight.
  const settings = h(
    "details.settings",
    { open: matchMedia("(width >= 48rem)").matches },
    h("summary", {}, "Method and filters"),
    h(
      "div.stack",
      {},
      field("Method", method, about),
      signals.element,
      h("div.columns", {}, field("Show", limit), field("Lowest score", minScore)),
      field("One match for each", groupBy.input),
      groupBy.names,
      filter.element,
      session.may("write") && watchButton,
    ),
  );
  const side = h("aside.panel.stack.tight", { "aria-label": "Query" }, panel, settings);
  const workspace = h("div.workspace", {}, side, found.element);
  const element = h("div", {});

  function setMethod() {
    chosenMethod = method.value;
    if (query.component) app.searchWith({ ...query, component: null });
    else search();
  }

  function search() {
    method.value = query.component ? COMPONENT_METHOD : chosenMethod;
    fill(about, METHODS[method.value]);
    signals.offer(method.value === "combined");
    const [asked, typed] = [{ ...query }, words];
    typed.show();
    found.load([h("div.bar", {}, h("h1", {}, "Searching…")), placeholders(10)], async (signal) => {
      const used = signals.read() ?? app.signals;
      const usesWords = method.value === "combined" && used.includes(WORDS_SIGNAL);
      typed.element.hidden = !usesWords || asked.source instanceof TypedSource;
      const input = await asked.source.input();
      const isWordsAlone = !(input.files.image || input.options.logo_id);
      const options = {
        text: usesWords || isWordsAlone ? await wordsOf(asked) : null,
        group_by: groupBy.input.value.trim(),
        method: method.value,
        signals: signals.read(),
        limit: limit.value,
        min_score: minScore.value,
        filter: filter.read(),
        crop: asked.crop ?? null,
        component: asked.component?.number,
      };
      const url = path`v1/collections/${app.collection}/searches`;
      try {
        const job = await runOn(input, "POST", url, options, signal);
        typed.show(job.result.text);
        return results(app, { ...asked, words: job.result.text }, job, Boolean(options.filter));
      } catch (error) {
        if (!signal.aborted) typed.show(null);
        if (error.code === "collection_not_found") return noLogos(app);
        throw error;
      }
    });
  }

  function enter(number) {
    query = app.queries[number - 1];
    if (!query) return fill(element, startScreen(app));
    fill(element, workspace);
    words = wordsField(query, search);
    watchButton.hidden = Boolean(query.source.subject); // a watch takes no subject
    fill(panel, queryPanel(app, query, search), words.element);
    search();
  }

  return { element, enter };
}

/** Which of the collection's signals to search with. `read()` gives null for all of them. */
function signalChooser(app, onChange) {
  const element = h("div", {});
  let [names, list] = [[], null];
  function offer(isWanted) {
    if (String(app.signals) !== String(names)) {
      names = app.signals;
      list = checklist("Signals", names, names, onChange);
      fill(element, list.element);
    }
    element.hidden = !isWanted || names.length < 2;
  }
  const read = () => (element.hidden || list.read().length === names.length ? null : list.read());
  return { element, offer, read };
}
