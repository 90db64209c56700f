// Editors for a filter and for a logo's metadata: rows that each begin with a field's name.
// Values are sent as they were typed: the service decides what is a number, a list or a date.

import { path } from "../lib/api.js";
import { button, select } from "../lib/controls.js";
import { fill, h, newId } from "../lib/dom.js";
import { pagesOf } from "../lib/paging.js";

// By label: the filter's operator, and the type of the input.
const TESTS = {
  is: ["is", "text"],
  "is not": ["not", "text"],
  "is under": ["under", "text"],
  "at least": ["gte", "text"],
  "at most": ["lte", "text"],
  "from date": ["gte", "date"],
  "until date": ["lte", "date"],
};
const BOUNDS = ["gte", "lte"];

/** `read()` gives the filter, or null. Rows that are not filled in do not count. */
export function filterEditor(app, onChange = () => {}) {
  const { element, rows } = rowEditor(app, "Add a filter", onChange, (value) => {
    const onchange = ({ target }) => (value.type = TESTS[target.value][1]);
    const choices = Object.keys(TESTS).map((label) => [label, label]);
    return select(choices, { "aria-label": "Test", onchange });
  });
  function read() {
    const tests = new Map();
    for (const { name, text, middle } of rows()) {
      const [operator] = TESTS[middle.value];
      const test = tests.get(name) ?? {};
      const isRepeated = operator in test;
      if (isRepeated && BOUNDS.includes(operator)) {
        throw new Error(`“${name}” has the same bound twice.`);
      }
      test[operator] = isRepeated ? [test[operator], text].flat() : text;
      if ("is" in test && Object.keys(test).length > 1) {
        throw new Error(`“${name}” cannot have both “is” and another test.`);
      }
      tests.set(name, test);
    }
    const entries = [...tests].map(([name, test]) => [name, test.is ?? test]);
    return entries.length ? Object.fromEntries(entries) : null;
  }
  return { element, read };
}

export function metadataEditor(app) {
  const { element, rows } = rowEditor(
    app,
    "Add a metadata field",
    () => {},
    () => null,
  );
  /** Several rows of one field make a list. */
  function read() {
    const fields = new Map();
    for (const { name, text } of rows()) {
      fields.set(name, fields.has(name) ? [fields.get(name), text].flat() : text);
    }
    return Object.fromEntries(fields);
  }
  return { element, read };
}

/** An input for the name of one field. */
export function fieldNameInput(app, attributes) {
  const names = h("datalist", { id: newId() });
  const onfocus = () => suggestNames(app, names);
  return { input: h("input", { list: names.id, onfocus, ...attributes }), names };
}

/** Fill a datalist with the fields of the collection's first logos. */
async function suggestNames(app, datalist) {
  const firstPage = pagesOf(path`v1/collections/${app.collection}/logos`, "logos");
  const { items } = await firstPage().catch(() => ({ items: [] })); // typing works without them
  const found = new Set(items.flatMap((logo) => Object.keys(logo.metadata)));
  fill(
    datalist,
    [...found].slice(0, 100).map((value) => h("option", { value })),
  );
}

function rowEditor(app, addLabel, onChange, makeMiddle) {
  const [list, names] = [h("div.rules", {}), h("datalist", { id: newId() })];
  const controls = new Map();

  function addRow() {
    const name = h("input", { "aria-label": "Field", placeholder: "Field", list: names.id });
    const value = h("input", { "aria-label": "Value", placeholder: "Value" });
    const middle = makeMiddle(value);
    const remove = () => {
      row.remove();
      controls.delete(row);
      add.focus();
      onChange();
    };
    const look = { kind: "quiet", symbol: "close", iconOnly: true };
    const onchange = () => (name.value || value.value) && onChange();
    const row = h("div.rule", { onchange }, name, middle, value, button("Remove", remove, look));
    controls.set(row, { name, middle, value });
    list.append(row);
    name.focus();
    suggestNames(app, names);
  }

  const rows = () =>
    [...controls.values()]
      .map(({ name, middle, value }) => ({
        name: name.value.trim(),
        text: value.value.trim(),
        middle,
      }))
      .filter(({ name, text }) => name && text);

  const add = button(addLabel, addRow, { kind: "link", symbol: "add" });
  return { element: h("div.editor", {}, list, names, add), rows };
}
