// A reader's place in a page, which Back, a reload and news of a run in progress all keep: the scroll, the
// focus, each table's order and what is unfolded. And moving about in charts and tables by keyboard.

function sortBy(heading, order) {
  for (const other of heading.parentElement.children) other.ariaSort = other === heading ? order : null;
  const value = (row) => row.cells[heading.cellIndex].dataset.value;
  const compare = (a, b) => ("text" in heading.dataset ? a.localeCompare(b, undefined, { numeric: true }) : a - b);
  const sign = order === "ascending" ? 1 : -1;
  const body = heading.closest("table").tBodies[0];
  // Ties go by the first order, so that one sort gives the same rows whatever came before it.
  [...body.rows].forEach((row, index) => (row.dataset.order ??= index));
  // A missing value is no value: it comes last in either order.
  const by = (a, b) => (value(a) && value(b) ? sign * compare(value(a), value(b)) : !value(a) - !value(b));
  body.append(...[...body.rows].sort((a, b) => by(a, b) || a.dataset.order - b.dataset.order));
}

function pathTo(node, view) {
  if (node === view) return [];
  return [...pathTo(node.parentElement, view), [...node.parentElement.children].indexOf(node)];
}

const SCROLLING = ".frame, .verdict, .columns";

function placeIn(view) {
  const each = (selector, what) => [...view.querySelectorAll(selector)].map((node) => [pathTo(node, view), what(node)]);
  const focus = document.activeElement;
  return {
    y: scrollY,
    focus: view.contains(focus) ? pathTo(focus, view) : null,
    orders: each("th[aria-sort]", (heading) => heading.ariaSort),
    folds: each("details", (details) => details.open),
    scrolls: each(SCROLLING, (node) => [node.scrollLeft, node.scrollTop]),
  };
}

function moveFocus(node) {
  if (!node) return;
  if (!node.matches("a, button, select, input, summary, [tabindex]")) node.tabIndex = -1;
  node.focus({ preventScroll: true });
}

function returnTo(place, view) {
  const at = (path, selector = "*") => {
    const node = path.reduce((parent, index) => parent?.children[index], view);
    return node?.matches(selector) ? node : null;
  };
  for (const [path, order] of place.orders) {
    const heading = at(path, "th[data-first]");
    if (heading && heading.ariaSort !== order) sortBy(heading, order);
  }
  for (const [path, open] of place.folds) at(path, "details")?.toggleAttribute("open", open);
  for (const [path, to] of place.scrolls) at(path, SCROLLING)?.scrollTo(...to);
  if (place.focus) moveFocus(at(place.focus));
  scrollTo(0, place.y);
}

/** A chart or heat map is one stop for the Tab key, and the arrows move within it. */
function oneStopEach(view) {
  for (const grid of view.querySelectorAll("[data-grid]")) {
    const links = [...grid.querySelectorAll("a")];
    const stop = grid.querySelector("[aria-current]") ?? links[0];
    for (const link of links) link.tabIndex = link === stop ? 0 : -1;
  }
}

function moveInGrid(event) {
  const [link, grid] = [event.target.closest("a"), event.target.closest("[data-grid]")];
  if (!link || !grid || event.altKey || event.ctrlKey || event.metaKey) return;
  const links = [...grid.querySelectorAll("a")];
  const [at, cell] = [links.indexOf(link), link.closest("td")];
  const inRow = (row) => grid.contains(cell) && row?.cells[cell.cellIndex]?.querySelector("a");
  const next = {
    ArrowLeft: links[at - 1],
    ArrowRight: links[at + 1],
    ArrowUp: inRow(cell?.parentElement.previousElementSibling),
    ArrowDown: inRow(cell?.parentElement.nextElementSibling),
    Home: links[0],
    End: links.at(-1),
  }[event.key];
  if (!next) return;
  event.preventDefault();
  for (const one of links) one.tabIndex = one === next ? 0 : -1;
  next.focus();
}
