// Buttons, fields and dialogs.

import { h, newId } from "./dom.js";
import { icon } from "./icons.js";
import { failure } from "./states.js";

/** A button that is busy while `act` runs, and tells if it fails. */
export function button(label, act, { kind, symbol, iconOnly } = {}) {
  const element = h(
    kind ? `button.${kind}` : "button",
    { type: "button", onclick: () => busy(element, act), title: iconOnly && label },
    symbol && icon(symbol),
    h(iconOnly ? "span.unseen" : "span", {}, label),
  );
  return element;
}

/** A form that runs `act` when submitted, and shows a failure above its button. */
export function form(label, act, ...fields) {
  const submit = h("button.primary", {}, label);
  const problem = h("div.problem", {});
  const onsubmit = (event) => {
    event.preventDefault();
    problem.replaceChildren();
    busy(submit, act, (error) => problem.replaceChildren(failure(error)));
  };
  return h("form.stack", { onsubmit }, fields, problem, submit);
}

// Not `disabled`, which would take the keyboard's focus away.
async function busy(element, act, tell = tellFailure) {
  if (element.ariaDisabled) return;
  element.ariaDisabled = "true";
  try {
    await act();
  } catch (error) {
    tell(error);
  } finally {
    element.ariaDisabled = null;
  }
}

function tellFailure(error) {
  dialog("That did not work", failure(error));
}

export function field(label, control, hint) {
  control.id = newId();
  const note = hint && h("small", { id: newId() }, hint);
  if (note) control.setAttribute("aria-describedby", note.id);
  return h("div.field", {}, h("label", { for: control.id }, label), control, note);
}

export const checkbox = (label, input) => h("label.checkbox", {}, input, label);

/** A checkbox for each of `names`. `read()` gives those that are ticked, and throws if none is. */
export function checklist(label, names, ticked, onchange) {
  const boxes = names.map((value) =>
    h("input", { type: "checkbox", value, checked: ticked.includes(value) }),
  );
  const labelled = boxes.map((box) => checkbox(box.value, box));
  function read() {
    const chosen = boxes.filter((box) => box.checked).map((box) => box.value);
    if (!chosen.length) throw new Error(`Tick at least one under “${label}”.`);
    return chosen;
  }
  const content = [h("legend", {}, label), h("div.row", {}, labelled)];
  return { element: h("fieldset.checklist", { onchange }, content), read };
}

/** `choices` are pairs of a value and its label. */
export function select(choices, attributes = {}) {
  const options = choices.map(([value, label]) => h("option", { value }, label));
  return h("select", attributes, options);
}

/** A few exclusive choices side by side. */
export function segmented(label, choices, onChange, chosen = choices[0][0]) {
  const name = newId();
  const options = choices.map(([value, text]) => {
    const [checked, onchange] = [value === chosen, () => onChange(value)];
    return h("label", {}, h("input", { type: "radio", name, checked, onchange }), text);
  });
  return h("div.segmented", { role: "radiogroup", "aria-label": label }, options);
}

/** Open a modal dialog. It removes itself when closed. */
export function dialog(title, content, { wide, tools } = {}) {
  const heading = h("h2", { id: newId() }, title);
  const look = { kind: "quiet", symbol: "close", iconOnly: true };
  const close = button("Close", () => element.close(), look);
  const element = h(
    wide ? "dialog.wide" : "dialog",
    {
      "aria-labelledby": heading.id,
      onclose: () => element.remove(),
      onmousedown: (event) => event.target === element && element.close(),
    },
    h("header", {}, heading, tools, close),
    h("div.dialog-body", {}, content),
  );
  document.body.append(element);
  element.showModal();
  (element.querySelector("[autofocus]") ?? close).focus();
  return element;
}

export function closeDialogs() {
  for (const element of document.querySelectorAll("dialog")) element.close();
}

/** Ask before doing what cannot be undone. */
export function confirmed(title, text, label, act) {
  const element = dialog(
    title,
    form(label, () => act().then(closeDialogs), h("p", {}, text)),
  );
  element.classList.add("dangerous");
}
