// Where the page gets its parts: the offline file holds them all, and the app fetches each when it is wanted.
// An address is #/RUN/STORY/CHAPTER/ANCHOR, or any start of that, and then perhaps a ?query.

const address = (...parts) => "#/" + parts.map(encodeURIComponent).join("/");

function asking(link, query) {
  const given = Object.entries(query).filter(([, value]) => value);
  return link + (given.length ? "?" + given.map((pair) => pair.map(encodeURIComponent).join("=")).join("&") : "");
}

function parseAddress(hash) {
  const [path, ...rest] = hash.replace(/^#\/?/, "").split("?");
  let parts = path.split("/").filter(Boolean);
  try {
    parts = parts.map(decodeURIComponent);
  } catch {} // It then names nothing here.
  const [run, story, page, anchor] = parts;
  return { run, story, page, anchor, query: Object.fromEntries(new URLSearchParams(rest.join("?"))) };
}

class NotHere extends Error {}

function must(value) {
  if (!value) throw new NotHere();
  return value;
}

const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
const viewSelector = (kind, name) => (kind === "overview" ? "#overview" : `.view[data-${kind}="${CSS.escape(name)}"]`);

function fileSource() {
  /** A large file is used while it loads. An element is whole once something follows it. */
  async function arrived(selector) {
    while (document.readyState === "loading" && !document.querySelector(selector)?.nextSibling) await pause(40);
    return must(document.querySelector(selector));
  }
  const parsed = new WeakMap();
  async function data(selector) {
    const node = await arrived(selector);
    if (!parsed.has(node)) parsed.set(node, JSON.parse((node.content ?? node).textContent));
    return parsed.get(node);
  }
  const storySelector = (run, id) => `script[data-run="${CSS.escape(run)}"][data-story="${CSS.escape(id)}"]`;
  const story = (run, id) => data(storySelector(run, id));

  async function find(run, spansIn) {
    await arrived("main + *").catch(() => {}); // Nothing matches, so this waits for the whole file.
    const stories = [...document.querySelectorAll("script[data-story]")].filter((s) => !run || s.dataset.run === run);
    return findInFile(stories, spansIn);
  }
  return {
    catalog: () => data("#catalog"),
    view: (kind, name) => arrived(viewSelector(kind, name)),
    baseline: async (name) => (await arrived(`template[data-baseline="${CSS.escape(name)}"]`)).innerHTML,
    chapters: (run) => data(`template[data-chapters="${CSS.escape(run)}"]`),
    story,
    page: async (run, id, key) => must((await story(run, id)).pages.find((page) => page.key === key)),
    search: (words, run) => find(run, (page) => matches(words, page.text)),
    uses: (run, entry) => find(run, (page) => usesIn(page, entry)),
  };
}

function appSource() {
  const fetched = new Map();
  async function request(name, query = {}) {
    const response = await fetch(asking(`/api/${name}`, query));
    if (response.status === 404) throw new NotHere();
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  /** An answer is kept until the runs change. */
  function get(name, query = {}) {
    const key = asking(name, query);
    if (fetched.size > 200) fetched.clear();
    if (!fetched.has(key)) fetched.set(key, request(name, query));
    fetched.get(key).catch(() => fetched.delete(key));
    return fetched.get(key);
  }
  const views = new Map();
  async function view(kind, name) {
    const html = await get(kind, { name });
    if (views.get(kind)?.html !== html) {
      const holder = el("template");
      holder.innerHTML = html; // The app's own markup, in which all text is escaped.
      views.set(kind, { html, node: holder.content.querySelector(".view") });
    }
    return views.get(kind).node;
  }
  return {
    catalog: () => get("catalog"),
    view,
    baseline: (name) => get("baseline", { name }),
    chapters: (run) => get("chapters", { run }),
    story: (run, story) => get("story", { run, story }),
    page: (run, story, page) => get("page", { run, story, page }),
    search: (search, run) => get("search", { search, run }),
    uses: (run, habit) => get("uses", { run, habit }),
    status: () => request("status"),
    progress: () => request("progress"),
    forget: () => fetched.clear(),
  };
}

const source = "served" in document.documentElement.dataset ? appSource() : fileSource();

/** Storage may be forbidden or full, and nothing depends on it. */
function stored(storage, name, value) {
  try {
    if (value !== undefined) window[storage].setItem(`longform-${name}`, JSON.stringify(value));
    return JSON.parse(window[storage].getItem(`longform-${name}`));
  } catch {
    return null;
  }
}
