// Long lists, a page at a time.

import { get } from "./api.js";
import { button } from "./controls.js";
import { h } from "./dom.js";

/** The pages of one of the API's lists. A collection that does not exist yet has no items. */
export function pagesOf(url, field, options) {
  return async (cursor) => {
    try {
      let page = { [field]: [], next_cursor: cursor };
      do page = await get(url, { ...options, cursor: page.next_cursor });
      while (!page[field].length && page.next_cursor); // a rare filter can leave pages empty
      return { items: page[field], cursor: page.next_cursor, answer: page };
    } catch (error) {
      if (error.code === "collection_not_found") return { items: [] };
      throw error;
    }
  };
}

/** The pages of an array. */
export function slicesOf(items, size) {
  return async (start = 0) => ({
    items: items.slice(start, start + size),
    cursor: start + size < items.length ? start + size : null,
  });
}

/** Fill `list` with the first page and offer the rest. Null if there are no items. */
export async function pagedList(list, pages, render) {
  let cursor;
  const more = button("Show more", async () => {
    const [first] = await extend();
    first?.querySelector("button")?.focus();
  });
  const footer = h("div.more", {}, more);
  async function extend() {
    const page = await pages(cursor);
    const added = page.items.map((item) => h("li", {}, render(item)));
    list.append(...added);
    cursor = page.cursor;
    footer.hidden = !cursor;
    return added;
  }
  return (await extend()).length ? [list, footer] : null;
}
