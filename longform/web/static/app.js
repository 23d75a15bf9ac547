// Following the address, and in the app the runs too.

const MOST_PLACES = 50;
const byId = (id) => document.getElementById(id);
const root = document.documentElement;
const places = new Map(stored("sessionStorage", "places") ?? []);

let current = null; // The view on show, its address, and which entry of the history it is.
let latest = 0;
let keepPlace = null;

function go(link, then = null) {
  keepPlace = then;
  location.hash = link;
}

async function overviewPage({ baseline }) {
  const view = await source.view("overview");
  const picker = view.querySelector("#baseline");
  const name = baseline ?? picker?.dataset.given ?? "";
  const table = name && (await source.baseline(name));
  function draw() {
    const against = view.querySelector("#against");
    if (picker) picker.value = name;
    if (against && against.drawnFrom !== table) against.innerHTML = against.drawnFrom = table;
  }
  return { view, draw };
}

async function pageAt(where) {
  const { run, story, query } = where;
  if (story) return readerPage(where);
  if (query.search || query.habit) return foundPage(run, query);
  if (query.model) return { view: await source.view("model", query.model) };
  if (run || root.dataset.alone) return { view: await source.view("run", run ?? root.dataset.alone) };
  return overviewPage(query);
}

function failure(error) {
  if (error instanceof NotHere) return { view: byId("missing") };
  return { view: byId("failed"), draw: () => void (byId("failed").querySelector(".notice").textContent = error.message) };
}

function rememberPlace() {
  if (!current) return;
  places.delete(current.visit);
  places.set(current.visit, placeIn(current.view));
  stored("sessionStorage", "places", [...places].slice(-MOST_PLACES));
}

function reveal(view) {
  for (const other of document.querySelectorAll(".view")) {
    other.hidden = other !== view;
    if (other.hidden && other.fetched) other.remove();
  }
  if (view && !view.isConnected) document.querySelector("main").append(Object.assign(view, { fetched: true, hidden: false }));
  byId("loading").hidden = !!view;
}

/** `why` is "address" if that changed, "again" to go to where it points, or "news" to stay put. */
async function route(why = "address") {
  const [turn, hash, stay] = [++latest, location.hash, keepPlace];
  const where = parseAddress(hash);
  if (why === "address") rememberPlace();
  if (!history.state) history.replaceState(Math.random(), "");
  keepPlace = null;
  // No other page stands in for one that is slow to come.
  const waiting = why === "address" && setTimeout(() => turn === latest && reveal((current = null)), current ? 400 : 100);
  root.ariaBusy = true;
  const { view, draw } = await pageAt(where).catch(failure);
  clearTimeout(waiting);
  if (turn !== latest) return;
  root.ariaBusy = null;
  if (why === "news" && view.id === "failed") return;

  const place = why === "news" ? placeIn(current.view) : why === "address" && places.get(history.state);
  const choosing = view.contains(document.activeElement) && document.activeElement.matches("select");
  const isNew = view !== current?.view;
  const drawn = draw?.() ?? {};
  reveal(view);
  current = { view, where, visit: history.state };
  document.title = `${drawn.title ?? view.querySelector("h1").textContent} · longform`;
  if (why !== "news") byId("query").value = where.query.search ?? "";
  showProgress();
  oneStopEach(view);
  if (why !== "news") drawn.shown?.();
  if (place) return returnTo(place, view);
  if (!choosing && (turn > 1 || where.anchor)) moveFocus(drawn.focus ?? view.querySelector("h1"));
  if (stay) stay();
  else if (drawn.scrollTo) drawn.scrollTo.scrollIntoView({ inline: "nearest" });
  else if (isNew || view.id !== "overview" || !choosing) scrollTo(0, 0);
}

/** The leaderboard has every run in progress, and a run's page has its own. */
function showProgress() {
  const cards = [...byId("progress").children];
  const { view } = current ?? {};
  for (const card of cards) card.hidden = view?.id !== "overview" && view?.dataset.run !== card.dataset.working;
  byId("progress").hidden = cards.every((card) => card.hidden);
}

async function followRuns() {
  let [state, drawnState, updating] = [null, null, false];
  async function update() {
    const [began, wanted, panel] = [performance.now(), state, byId("progress")];
    updating = true;
    try {
      const html = await source.progress();
      const focus = panel.contains(document.activeElement) && pathTo(document.activeElement, panel);
      if (panel.drawnFrom !== html) panel.innerHTML = panel.drawnFrom = html;
      showProgress();
      if (focus) moveFocus(focus.reduce((parent, index) => parent?.children[index], panel));
      // A page that is still on its way, or a list that may be open, gets its news at the next look.
      if (drawnState && (root.ariaBusy || performance.now() - chosenAt < 8000)) return;
      if (drawnState) await route("news");
      drawnState = wanted;
      await pause(2 * (performance.now() - began)); // So a large run costs at most a third of a core.
    } finally {
      updating = false;
    }
  }
  let chosenAt = -Infinity;
  addEventListener("pointerdown", ({ target }) => (chosenAt = target.closest("#baseline") ? performance.now() : -Infinity));
  for (let first = true; ; first = false) {
    const began = performance.now();
    const status = document.hidden && !first ? undefined : await source.status().catch(() => null);
    if (status !== undefined) byId("lost").hidden = !!status;
    if (status) {
      if (status.state !== state) source.forget();
      state = status.state;
      byId("loading").firstElementChild.textContent = status.reading;
    }
    // The first page is asked for after the first status, so that no change can fall between them.
    if (first) route();
    if (status && state !== drawnState && !updating) update().catch(() => {});
    await pause(Math.max(1500, 10 * (performance.now() - began)));
  }
}

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const label = () => (byId("theme").textContent = isDark() ? "Light theme" : "Dark theme");
  root.dataset.theme = stored("localStorage", "theme") ?? "";
  byId("theme").addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    stored("localStorage", "theme", root.dataset.theme);
    label();
  });
  system.addEventListener("change", label);
  label();
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => route());
addEventListener("pagehide", rememberPlace);
addEventListener("click", ({ target }) => {
  const heading = target.closest("th[data-first]");
  if (heading) sortBy(heading, { ascending: "descending", descending: "ascending" }[heading.ariaSort] ?? heading.dataset.first);
  // The browser ignores a link to the address that it is already at.
  if (target.closest("a")?.getAttribute("href") === location.hash) route("again");
});
addEventListener("change", ({ target }) => target.id === "baseline" && go(`#/?baseline=${encodeURIComponent(target.value)}`));
addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target.id === "query" && key === "Enter" && !event.isComposing && target.value.trim()) {
    go(asking("#/", { search: target.value.trim().toWellFormed() }));
  } else if (key === "/" && !target.closest("input[type=search], select") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    byId("query").focus();
  } else moveInGrid(event);
});
setUpTheme();
setUpReader();
if (source.status) followRuns();
else route();
