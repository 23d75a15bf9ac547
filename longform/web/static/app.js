// Addresses, the theme and sorting. An address is #/RUN/STORY/CHAPTER/ANCHOR, or any start of that.

function addressParts() {
  const parts = location.hash.replace(/^#\/?/, "").split("/").filter(Boolean);
  try {
    return parts.map(decodeURIComponent);
  } catch {
    return parts;
  }
}

const scrolledTo = new Map();
let visit = null;

function route() {
  const [run, story, page, anchor] = addressParts();
  const views = [...document.querySelectorAll(".view")];
  // The stories come last in the file, so that the figures can be used while it loads.
  if (story && document.readyState === "loading") return;
  const place = story ? showPage(run, story, page, anchor) : null;
  const wanted = story ? place && document.getElementById("reader") : views.find((v) => !run || v.dataset.run === run);
  const view = wanted ?? document.getElementById("missing");
  const choosing = place && document.activeElement?.matches("select");
  const first = visit === null;
  for (const other of views) other.hidden = other !== view;
  document.title = `${place?.title ?? view.querySelector("h1").textContent} · longform`;

  if (!history.state) history.replaceState(Math.random(), "");
  visit = history.state;
  if (!choosing && (!first || anchor)) {
    const focus = place?.focus ?? view.querySelector("h1");
    focus.tabIndex = -1;
    focus.focus({ preventScroll: true });
  }
  if (scrolledTo.has(visit)) scrollTo(0, scrolledTo.get(visit));
  else if (place?.scrollTo && !choosing) place.scrollTo.scrollIntoView();
  else scrollTo(0, 0);
}

function sortBy(heading) {
  const order = heading.ariaSort ? (heading.ariaSort === "ascending" ? "descending" : "ascending") : heading.dataset.first;
  for (const other of heading.parentElement.children) other.ariaSort = other === heading ? order : null;
  const value = (row) => row.cells[heading.cellIndex].dataset.value;
  const compare = (a, b) => ("text" in heading.dataset ? a.localeCompare(b, undefined, { numeric: true }) : a - b);
  const sign = order === "ascending" ? 1 : -1;
  const body = heading.closest("table").tBodies[0];
  // A missing value is no value: it comes last in either order.
  const rows = [...body.rows].sort((a, b) =>
    value(a) && value(b) ? sign * compare(value(a), value(b)) : !value(a) - !value(b),
  );
  for (const row of rows) body.append(row);
}

function setUpTheme() {
  const button = document.getElementById("theme");
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const label = () => (button.textContent = isDark() ? "Light theme" : "Dark theme");
  button.addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    label();
  });
  system.addEventListener("change", label);
  label();
}

history.scrollRestoration = "manual";
addEventListener("scroll", () => history.state === visit && scrolledTo.set(visit, scrollY), { passive: true });
addEventListener("hashchange", route);
addEventListener("DOMContentLoaded", () => addressParts().length > 1 && route());
addEventListener("click", ({ target }) => {
  const heading = target.closest("th[data-first]");
  if (heading) sortBy(heading);
  // The browser ignores a link to the address that it is already at.
  if (target.closest("a")?.hash === location.hash) {
    scrolledTo.delete(visit);
    route();
  }
});
setUpTheme();
setUpReader();
route();
