// Groups of near-identical logos.

import { call, path, run } from "../lib/api.js";
import { button } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { pagedList, slicesOf } from "../lib/paging.js";
import { empty, progressBar, Slot, unknownFields } from "../lib/states.js";
import { logoCard } from "../marks/logo-dialog.js";
import { filterEditor } from "../marks/metadata.js";
import { noLogos, page } from "./page.js";

const GROUPS_AT_ONCE = 24;
const LOGOS_AT_ONCE = 24;

export function duplicatesView(app) {
  const [found, filter] = [new Slot(), filterEditor(app)];

  async function groupsOf(onChange, signal) {
    const url = path`v1/collections/${app.collection}/duplicates`;
    const job = await run("POST", url, { options: { filter: filter.read() }, onChange, signal });
    const { groups, searched } = job.result;
    const list = await pagedList(h("ul.groups", {}), slicesOf(groups, GROUPS_AT_ONCE), group);
    const [warnings, scope] = [unknownFields(job.result), `${count(searched, "logo")} searched`];
    if (!list) return [warnings, empty(searched ? "check" : "warning", "No duplicates", scope)];
    const logos = count(groups.flat().length, "logo");
    const heading = h("h2", { role: "status" }, `${logos} in ${count(groups.length, "group")}`);
    return [warnings, heading, h("p.hint", {}, scope), list];
  }

  function group(ids) {
    const element = h("div", {});
    const cards = pagedList(h("ul.grid.small", {}), slicesOf(ids, LOGOS_AT_ONCE), (id) =>
      logoCard(app, id),
    );
    cards.then((content) => fill(element, content));
    return element;
  }

  async function start() {
    const progress = h("div", {}, progressBar("Waiting…"));
    let jobId;
    const cancel = () => jobId && call("DELETE", path`v1/jobs/${jobId}`);
    function onChange({ id, progress: { done, total } }) {
      jobId = id;
      if (total) fill(progress, progressBar(`${number(done)} of ${number(total)}`, done, total));
    }
    await found.load(h("div.panel.stack", {}, progress, button("Cancel", cancel)), (signal) =>
      groupsOf(onChange, signal).catch((error) =>
        error.code === "collection_not_found" ? noLogos(app) : Promise.reject(error),
      ),
    );
  }

  const how = "Copies are found even if they were resized or saved in another format.";
  found.show(empty("duplicates", "Not checked yet", how));
  const about = "Logos that are near-identical. Open one to see it, or to erase it.";
  const tools = button("Find duplicates", start, { kind: "primary", symbol: "duplicates" });
  return { element: page("Duplicates", about, tools, filter.element, found.element) };
}
