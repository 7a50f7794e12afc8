"use strict";

const PAGE = 25;

// Text nodes are joined with spaces, so that a search cannot match across two cells.
function textOf(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const parts = [];
  while (walker.nextNode()) parts.push(walker.currentNode.data);
  return parts.join(" ").toLowerCase();
}

function enliven(list) {
  const items = Array.from(list.querySelectorAll("[data-item]"), (element) => ({
    element,
    facets: JSON.parse(element.dataset.item),
    text: textOf(element),
  }));
  const search = list.querySelector("input");
  const menus = Array.from(list.querySelectorAll("select"));
  const more = list.querySelector(".more");
  let limit = PAGE;

  function show() {
    const words = search.value.toLowerCase().split(/\s+/);
    const matching = items.filter(
      ({ facets, text }) =>
        menus.every((menu) => !menu.value || facets[menu.name].includes(menu.value)) &&
        words.every((word) => text.includes(word)),
    );
    const shown = matching.slice(0, limit).map(({ element }) => element);
    const visible = new Set(shown);
    for (const { element } of items) element.hidden = !visible.has(element);
    more.hidden = matching.length <= limit;
    const matched = matching.length < items.length ? `${matching.length} matching, of ` : "";
    list.querySelector("output").value = `${shown.length} of ${matched}${items.length} ${list.dataset.list}`;
    return shown;
  }

  list.addEventListener("input", () => {
    limit = PAGE;
    show();
  });
  more.addEventListener("click", () => {
    const before = limit;
    limit *= 4;
    // The button moves away or vanishes, so the keyboard goes on from the first new item.
    const first = show()[before];
    first.tabIndex = -1;
    first.focus();
  });
  // A link may lead to an item that is filtered out, or on a later page.
  list.addEventListener("reveal", ({ target }) => {
    for (const control of [search, ...menus]) control.value = "";
    limit = Math.max(limit, items.findIndex(({ element }) => element === target) + PAGE);
    show();
    target.querySelector("details")?.setAttribute("open", "");
  });
  list.classList.add("live");
  show();
}

document.querySelectorAll("[data-list]").forEach(enliven);

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target?.dataset.item) target.dispatchEvent(new Event("reveal", { bubbles: true }));
}

for (const tile of document.querySelectorAll(".cells a")) tile.addEventListener("click", () => reveal(tile.hash));
reveal(location.hash);

for (const link of document.querySelectorAll("a[data-route]")) {
  link.addEventListener("click", () => {
    const list = document.querySelector("[data-list=tests]");
    for (const control of list.querySelectorAll("input, select")) {
      control.value = control.name === "route" ? link.dataset.route : "";
    }
    list.dispatchEvent(new Event("input"));
  });
}
