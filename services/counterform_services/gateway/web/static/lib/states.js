// Loading, empty and failed: the three states that any part of the page can be in.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

/** An element that shows the outcome of the latest load, and never that of an earlier one. */
export class Slot {
  #controller = null;

  constructor(element = h("div", {})) {
    this.element = element;
  }

  show(...content) {
    this.#controller?.abort();
    this.element.removeAttribute("aria-busy");
    fill(this.element, content);
  }

  /** Show `await make(signal)`. Meanwhile show `waiting`: a label or an element. */
  async load(waiting, make) {
    this.show(typeof waiting === "string" ? loading(waiting) : waiting);
    this.element.setAttribute("aria-busy", "true");
    const { signal } = (this.#controller = new AbortController());
    const retry = () => this.load(waiting, make);
    const content = await make(signal).catch((error) => failure(error, retry));
    if (signal.aborted) return;
    this.element.removeAttribute("aria-busy");
    fill(this.element, content);
  }
}

/** A new element that fills itself. */
export function loaded(waiting, make) {
  const slot = new Slot();
  slot.load(waiting, make);
  return slot.element;
}

export function loading(label) {
  return h("p.loading", { role: "status" }, h("span.spinner", {}), label);
}

export function empty(iconName, title, text, ...actions) {
  return h("div.empty", {}, icon(iconName), h("h2", {}, title), h("p", {}, text), actions);
}

/** Trying again is offered only where the fault is not in the request. */
export function failure(error, retry) {
  const mayPass = retry && (error.status === 429 || error.status >= 500);
  return h(
    "div.failure",
    { role: "alert" },
    icon("warning"),
    h("div", {}, error.title && h("strong", {}, error.title), h("p", {}, error.message)),
    mayPass && h("button", { type: "button", onclick: retry }, "Try again"),
  );
}

/** A warning for each field of a result's filter that no logo has. */
export function unknownFields({ unknown_fields }) {
  const quoted = (name) => ["“", h("bdi", {}, name), "”"];
  return unknown_fields.map(({ field, nearest }) =>
    h(
      "div.failure.unknown-field",
      { role: "alert" },
      icon("warning"),
      h(
        "p",
        {},
        ["No logo has the field ", quoted(field), "."],
        nearest !== null && [" The nearest is ", quoted(nearest), "."],
      ),
    ),
  );
}

export function progressBar(label, done, total) {
  const bar = h("progress", total ? { max: total, value: done } : {});
  return h("label.progress", {}, h("span", {}, label), bar);
}
