// A collection's signals: which it has, changing them, and creating a collection with its own.

import { call, find, path, Problem, run } from "../lib/api.js";
import { checkbox, checklist, dialog, field, form } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { count, number, SIGNALS } from "../lib/format.js";
import { pagedList, pagesOf } from "../lib/paging.js";
import { session } from "../lib/session.js";
import { progressBar, Slot } from "../lib/states.js";
import { failedFile } from "./imports.js";
import { noLogos, page } from "./page.js";

const POLL_MILLISECONDS = 1000;

const urlOf = (collection) => path`v1/collections/${collection}`;

export function signalsView(app) {
  const [body, state] = [new Slot(h("div.stack", {})), new Slot(h("div.stack.tight", {}))];

  /** Show the signals in use until no change is under way. `job` is a change that was just sent. */
  function follow(job) {
    const progress = h("div.stack.tight", {});
    state.load(progress, async (signal) => {
      for (;;) {
        if (job && !job.finished_at) job = await call("GET", path`v1/jobs/${job.id}`, { signal });
        const record = await find(urlOf(app.collection));
        if (job?.error) throw new Problem(job.error);
        if (!record?.backfill && (!job || job.finished_at)) {
          await app.recount();
          return [inUse(record), job?.result?.failed > 0 && (await failures(job))];
        }
        fill(progress, inUse(record), backfillProgress(record?.backfill));
        await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
        signal.throwIfAborted();
      }
    });
  }

  function editor(record) {
    const wanted = record?.backfill?.signals ?? record?.signals ?? SIGNALS;
    const list = checklist("Signals", SIGNALS, wanted);
    const save = async () =>
      follow(await call("PUT", urlOf(app.collection), { json: { signals: list.read() } }));
    const hint =
      "A new signal is added to every logo, while searches and writes go on. " +
      "One that you take away has to be worked out anew if you want it back.";
    return form(record ? "Save" : "Create", save, list.element, h("small", {}, hint));
  }

  function enter() {
    body.load("Loading…", async () => {
      const record = await find(urlOf(app.collection));
      if (!record && !session.may("admin")) return noLogos(app);
      follow();
      const change = session.may("admin")
        ? editor(record)
        : h("p.hint", {}, "Changing them needs an admin’s key.");
      return h("section.panel.stack.narrow", {}, state.element, change);
    });
  }

  const about = "The kinds of evidence by which this collection’s logos are compared.";
  return { element: page("Signals", about, null, body.element), enter };
}

function inUse(record) {
  if (!record) return h("p", { role: "status" }, "This collection does not exist yet.");
  return h("p", { role: "status" }, "Searches use ", h("b", {}, record.signals.join(", ")), ".");
}

function backfillProgress(backfill) {
  if (!backfill) return progressBar("Waiting…");
  const { done, total } = backfill.progress;
  const share = total ? `${number(done)} of ${number(total)}` : "waiting…";
  return progressBar(`Changing to ${backfill.signals.join(", ")}: ${share}`, done, total);
}

async function failures(job) {
  const pages = pagesOf(path`v1/jobs/${job.id}/failures`, "failures", { limit: 20 });
  const render = ({ id, error }) => failedFile(id, error.detail);
  return [
    h("p", {}, `${count(job.result.failed, "logo")} could not be given the new signals:`),
    await pagedList(h("ul.failures", {}), pages, render),
  ];
}

/** Ask for a name, and call `open` with it. An admin's key also creates the collection at once. */
export function newCollectionDialog(open) {
  const name = h("input", { required: true, maxlength: 64, pattern: "[^\\/]+", autofocus: true });
  if (!session.may("admin")) {
    const hint = "Any name without a slash. It is created with its first logo.";
    const go = () => open(name.value);
    return dialog("New collection", form("Continue", go, field("Name", name, hint)));
  }
  const list = checklist("Signals", SIGNALS, SIGNALS);
  const onchange = () => (list.element.hidden = usual.checked);
  const usual = h("input", { type: "checkbox", checked: true, onchange });
  onchange();
  async function create() {
    const url = urlOf(name.value);
    if (await find(url)) throw new Error("A collection has this name already.");
    await run("PUT", url, { json: usual.checked ? {} : { signals: list.read() } });
    open(name.value);
  }
  const fields = [
    field("Name", name, "Any name without a slash."),
    checkbox("Give it the service’s default signals", usual),
    list.element,
  ];
  return dialog("New collection", form("Create", create, fields));
}
