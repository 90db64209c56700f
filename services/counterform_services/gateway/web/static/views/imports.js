// Starting imports and following them. Their ids are remembered, so a reload goes on following.

import { call, follow, get, path, Problem } from "../lib/api.js";
import { button, checkbox, dialog, field, form } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { fileField } from "../lib/files.js";
import { number } from "../lib/format.js";
import { pagedList, pagesOf } from "../lib/paging.js";
import { recall, remember } from "../lib/session.js";
import { failure, loaded, progressBar } from "../lib/states.js";

const MOST_REMEMBERED = 5;
const EMPTY_TAR = new Blob([new Uint8Array(1024)]);

export function importsPanel(app) {
  const archive = fileField("Choose or drop a zip or tar", "archive");
  const csv = fileField("CSV of ids, words and metadata", "add");
  csv.element.classList.add("slim");
  const replace = h("input", { type: "checkbox" });
  const upload = h("div.outcome", {});
  const memory = `imports/${app.collection}`;
  const earlier = () => recall(memory) ?? [];
  const list = h(
    "div.stack",
    {},
    earlier().map((each) => followed(app, each)),
  );

  function add(each) {
    remember(memory, [each, ...earlier()].slice(0, MOST_REMEMBERED));
    list.prepend(followed(app, each));
  }

  async function start() {
    const [[file], [sheet]] = [archive.input.files, csv.input.files];
    if (!file && !sheet) throw new Error("Choose an archive, a CSV, or both.");
    // A bare body is streamed to the object store; a form is first spooled by the gateway.
    const given = sheet ? { files: { archive: file ?? EMPTY_TAR, csv: sheet } } : { body: file };
    const onUpload = (done, total) => fill(upload, progressBar("Uploading…", done, total));
    const url = path`v1/collections/${app.collection}/imports`;
    const options = { replace: replace.checked };
    const job = await call("POST", url, { ...given, options, onUpload }).finally(() =>
      fill(upload),
    );
    add({ id: job.id, name: (file ?? sheet).name });
    archive.clear();
    csv.clear();
  }

  function askForJob() {
    const input = h("input", { required: true, autofocus: true });
    async function look() {
      const job = await get(path`v1/jobs/${input.value.trim()}`);
      if (job.type !== "import") throw new Error(`This job’s type is ${job.type}, not import.`);
      add({ id: job.id, name: `Import into ${job.collection}` });
      element.close();
    }
    const element = dialog("Follow an import", form("Follow", look, field("Job id", input)));
  }

  const hint =
    "In the CSV, the columns file, id and text give each mark’s image, id and words, and the " +
    "others become metadata. A row with no file is a word mark, so a CSV needs no archive. " +
    "An id from the CSV always replaces the logo that has it.";
  const mayReplace = checkbox("Let a file replace a different image of the same name", replace);
  const other = button("Follow a job", askForJob, { kind: "link" });
  return h(
    "section.panel.stack",
    {},
    h("div.row.spread", {}, h("h2", {}, "An archive, or a CSV"), other),
    form("Import", start, archive.element, csv.element, h("small", {}, hint), mayReplace),
    upload,
    list,
  );
}

function followed(app, { id, name }) {
  const url = path`v1/jobs/${id}`;
  const progress = h("div", {}, progressBar("Waiting…"));
  const cancel = button("Cancel", () => call("DELETE", url), { kind: "link" });

  function onChange({ status, progress: { done, total } }) {
    const waiting = status === "queued" ? "Waiting…" : "Reading the archive…";
    fill(
      progress,
      progressBar(total ? `${number(done)} of ${number(total)}` : waiting, done, total),
    );
  }

  const outcome = loaded(progress, async () => {
    const job = await get(url)
      .then((first) => follow(first, { onChange }))
      .finally(() => cancel.remove());
    app.recount();
    if (job.error) return failure(new Problem(job.error));
    const pages = pagesOf(`${url}/failures`, "failures", { limit: 20 });
    const render = ({ file, id, error }) => failedFile(file || id, error.detail);
    return [tally(job), await pagedList(h("ul.failures", {}), pages, render)];
  });
  return h("article.import", {}, h("div.row.spread", {}, h("bdi.name", {}, name), cancel), outcome);
}

function tally({ result, progress }) {
  if (!result)
    return h("p", {}, `Canceled after ${number(progress.done)} files. Those added stay.`);
  const figure = (name) => h("span", {}, h("b", {}, number(result[name])), ` ${name} `);
  const replaced = `${number(result.replaced)} of those added replaced a different image.`;
  return [
    h("p.tally", { role: "status" }, ["added", "unchanged", "failed"].map(figure)),
    result.replaced > 0 && h("p.hint", {}, replaced),
  ];
}

export const failedFile = (name, cause) => [h("bdi", {}, name), h("span.hint", {}, cause)];
