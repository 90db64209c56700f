// The frame around the views: navigation, the choice of collection, and routing.

import { get } from "../lib/api.js";
import { button, closeDialogs } from "../lib/controls.js";
import { fill, h } from "../lib/dom.js";
import { catchFiles } from "../lib/files.js";
import { number } from "../lib/format.js";
import { recall, remember, session, signOut } from "../lib/session.js";
import { FileSource } from "../marks/sources.js";
import { addView } from "./add.js";
import { alertsView } from "./alerts.js";
import { duplicatesView } from "./duplicates.js";
import { logosView } from "./logos.js";
import { referenceView } from "./reference.js";
import { searchView } from "./search.js";
import { brand } from "./sign-in.js";
import { newCollectionDialog, signalsView } from "./signals.js";
import { watchesView } from "./watches.js";

// A view is `{element, enter(argument)}`. It is kept while others show, so that its work goes on.
const VIEWS = [
  { name: "search", label: "Search", make: searchView },
  { name: "logos", label: "Logos", make: logosView },
  { name: "add", label: "Add", make: addView, role: "write" },
  { name: "watches", label: "Watches", make: watchesView },
  { name: "alerts", label: "Alerts", make: alertsView },
  { name: "duplicates", label: "Duplicates", make: duplicatesView },
  { name: "signals", label: "Signals", make: signalsView },
  { name: "api", label: "API", make: referenceView },
];
const FIRST_COLLECTION = "default";

export function shell(collections) {
  const offered = VIEWS.filter(({ role = "search" }) => session.may(role));
  const links = offered.map(({ name, label }) => h("a", { href: `#/${name}` }, label));
  const main = h("main", { tabindex: -1 });
  const picker = h("select", { "aria-label": "Collection", onchange: pick });
  const apps = new Map();
  let app;

  /** What the views of one collection share. */
  const newApp = (collection) => ({
    collection,
    /** The signals that its searches use, as of the last `recount`. */
    get signals() {
      return collections.find(({ name }) => name === collection)?.signals ?? [];
    },
    views: new Map(),
    queries: [], // each has an address, so that Back returns to the one before
    searchWith(query) {
      history.pushState(null, "", `#/search/${this.queries.push(query)}`);
      arrive();
    },
    // A stale count is no reason to report a finished write as failed.
    recount: () =>
      get("v1/collections").then(
        (found) => listCollections(found.collections),
        () => {},
      ),
  });

  function open(collection) {
    if (!apps.has(collection)) apps.set(collection, newApp(collection));
    app = apps.get(collection);
    remember("collection", collection);
    listCollections(collections);
    history.replaceState(null, "", location.hash.split("/", 2).join("/") || "#/search");
    route();
  }

  function route() {
    const [, name, argument] = location.hash.split("/");
    const place = Math.max(
      0,
      offered.findIndex((view) => view.name === name),
    );
    const { make, label } = offered[place];
    if (!app.views.has(make)) app.views.set(make, make(app));
    const view = app.views.get(make);
    closeDialogs();
    links.forEach((link, index) => (link.ariaCurrent = index === place ? "page" : null));
    document.title = `${label} · Counterform`;
    fill(main, view.element);
    view.enter?.(argument);
  }

  function listCollections(found) {
    collections = found;
    const counts = new Map([...apps.keys(), ...(session.me.collections ?? [])].map((n) => [n, 0]));
    for (const { name, count } of found) counts.set(name, count);
    fill(
      picker,
      [...counts.keys()].sort().map((name) => {
        return h("option", { value: name }, `${name} (${number(counts.get(name))})`);
      }),
      session.may("write") && !session.me.collections && h("option", { value: "" }, "New…"),
    );
    picker.value = app.collection;
  }

  function pick() {
    if (picker.value) return open(picker.value);
    picker.value = app.collection;
    newCollectionDialog((name) => {
      history.pushState(null, "", "#/add");
      open(name);
      app.recount();
    });
  }

  function arrive() {
    route();
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  addEventListener("hashchange", arrive);
  catchFiles((file) => app.searchWith({ source: new FileSource(file) }));
  const [largest] = collections.toSorted((one, other) => other.count - one.count);
  open(recall("collection") ?? largest?.name ?? session.me.collections?.[0] ?? FIRST_COLLECTION);

  const leave = button("Sign out", () => signOut(), { kind: "quiet" });
  leave.title = `Signed in with the ${session.me.role} key ${session.me.name}`;
  const account = h("div.account", {}, picker, leave);
  return [h("header.top", {}, brand(), h("nav", { "aria-label": "Main" }, links), account), main];
}
