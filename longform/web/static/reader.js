// The reader: one chapter beside its verdict, or beside another writer's chapter to the same premise.

const WHOLE = "whole";
const reader = document.getElementById("reader");
const slot = (name) => reader.querySelector(`[data-slot="${name}"]`);
const roomForVerdict = matchMedia("(min-width: 62.5rem)");

/** What is drawn already stays, with its selection and focus, when a run in progress is read again. */
const drawnFrom = new Map();
function fill(name, data, make) {
  const mark = JSON.stringify(data);
  if (drawnFrom.get(name) === mark) return;
  drawnFrom.set(name, mark);
  slot(name).replaceChildren(...[make()].flat().filter(Boolean));
}

/** Each option's value is an address. */
function offer(name, options, chosen) {
  fill(name, options, () => options.map(([value, label]) => el("option", { value }, label)));
  slot(name).value = chosen;
  slot(name).closest("label").hidden = options.length < 2;
}

/** Another run's story to the same premise: of the same iteration, if it has that. */
function alike(other, run, id) {
  const [, , premise] = run.stories.find(([own]) => own === id);
  const stories = other.stories.filter((story) => story[2] === premise).map(([own]) => own);
  if (other === run) return id;
  return stories.find((own) => own.split(".").at(-1) === id.split(".").at(-1)) ?? stories[0];
}

async function loadSide(run, id, key, query) {
  const story = await source.story(run.key, id);
  const link = (...rest) => asking(address(run.key, id, ...rest), { beside: query.beside });
  const has = story.pages.some((page) => page.key === key);
  const page = key && !has ? null : await source.page(run.key, id, key ?? story.pages[0].key);
  return { run, id, story, page, link };
}

function contents({ story, page: current, link }) {
  return story.pages.map((page) =>
    el(
      "a",
      {
        href: link(page.key),
        class: !page.written && page.key !== WHOLE ? "unwritten" : page.flawed ? "flawed" : null,
        "aria-current": page.key === current.key && "page",
        "aria-label": `${page.name}: ${page.score === null ? "no score" : "score " + page.score}${page.flawed && "; " + page.flawed}`,
        title: [page.title, page.flawed].filter(Boolean).join(" · ") || null,
      },
      el("b", {}, page.key === WHOLE ? "Whole" : page.key),
      el("span", {}, page.score?.toFixed(1) ?? "–"),
      meter(page.score, story.top),
    ),
  );
}

function centreContents() {
  const [list, current] = [slot("contents"), slot("contents").querySelector("[aria-current]")];
  if (!current) return;
  list.scrollTop = current.offsetTop - (list.clientHeight - current.offsetHeight) / 2;
  list.scrollLeft = current.offsetLeft - (list.clientWidth - current.offsetWidth) / 2;
}

/** A chapter's defects stand above its text, so that they show on a narrow screen too. */
function defects({ page, link }) {
  const items = page.defects.map(([name, detail, anchor]) =>
    el("li", {}, anchor ? el("a", { href: link(page.key, anchor) }, name) : el("b", {}, name), `: ${detail}`),
  );
  return items.length ? el("ul", { class: "notice defects" }, items) : null;
}

/** What the address itself asks to mark: a search's hits, a habit's uses, or the characters of `at-START-END`. */
function sought(page, { anchor, query }) {
  const spans = query.habit ? usesIn(page, query.habit) : matches(query.search ?? "", page.text);
  const found = spans.map(({ start, end }, index) => ({ kind: "found", start, end, anchor: `found-${index + 1}` }));
  const at = /^at-(\d+)-(\d+)$/.exec(anchor);
  if (!at || !page.text) return found;
  const [start, end] = at.slice(1).map((count) => [...page.text].slice(0, count).join("").length);
  return [...found, { kind: "quoted", start, end, anchor }];
}

function column(side, extra, named, scored) {
  const { page, story, run } = side;
  const score = named && scored && page?.verdict && ` · ${page.verdict.score}`;
  const heading = el("h2", { class: "eyebrow", tabindex: -1 }, named ? run.label : page.name, score);
  if (!page) return el("article", {}, heading, el("p", { class: "notice" }, "This story has no such chapter."));
  if (page.key === WHOLE) return el("article", {}, heading, el("div", { class: "plain" }, renderProse(page.verdict?.text ?? "")));
  const blocks = renderProse(page.text ?? "", [...page.highlights, ...extra]);
  const titled = blocks[0]?.textContent.includes(page.title) && blocks[0].tagName === "H3";
  const title = page.title && !titled && el("h3", { dir: "auto" }, page.title);
  const prose = el("div", { class: "prose", lang: story.language }, title, blocks);
  // A passage may be drawn as many marks, and only the first bears its name.
  for (const { name, anchor } of page.highlights.filter((found) => found.name)) {
    prose.querySelector(`[data-anchor="${anchor}"]`)?.setAttribute("data-name", name);
  }
  return el(
    "article",
    { "data-writer": run.key },
    heading,
    defects(side),
    passages(side, "continuity", "drift"),
    prose,
    page.notice && el("p", { class: "notice" }, page.notice),
    page.unchecked && el("p", { class: "aside unchecked" }, `Not checked: ${page.unchecked}.`),
  );
}

function turns({ run, id, story, page, link }, query) {
  const at = story.pages.findIndex(({ key }) => key === page.key);
  const [before, after] = [story.pages[at - 1], story.pages[at + 1]];
  const next = run.stories[run.stories.findIndex(([own]) => own === id) + 1];
  const onward = next && asking(address(run.key, next[0]), { beside: query.beside });
  return [
    before && ["prev", link(before.key), "← Previous", before.name],
    after ? ["next", link(after.key), "Next →", after.name] : next && ["next", onward, `Next ${run.benchmark ? "task" : "story"} →`, next[1]],
  ].filter(Boolean);
}

/** The way on through a run's chapters, worst first, in the order of links.py. Each part is a text or a link. */
async function worstFirst({ run, id, page }, { by, among, beside }) {
  const { places, measures } = await source.chapters(run.key);
  if (!Object.hasOwn(measures, by)) return [];
  const { name, sign, values, shown, anchor } = measures[by];
  const [first, last] = among?.split("-").map(Number) ?? [1, Infinity];
  const order = places
    .map(([story, chapter], index) => ({ story, chapter, key: `${chapter || WHOLE}`, value: values[index] }))
    .filter(({ chapter, value }) => value !== null && chapter >= first && chapter <= last)
    .sort((a, b) => sign * (a.value - b.value));
  const at = order.findIndex(({ story, key }) => story === id && key === page.key);
  if (at < 0) return [];
  const to = (one) => asking(address(run.key, one.story, one.key, ...(anchor ? [anchor] : [])), { by, among, beside });
  const span = !among ? "" : !first ? " in whole stories" : first === last ? ` in chapter ${first}` : ` in chapters ${first}–${last}`;
  const value = shown ? `: ${Math.round(order[at].value)}${by === "repetition" ? "%" : " of 100"}` : "";
  return [
    `${at + 1} of ${order.length}, worst first by ${name}${span}${value}`,
    at > 0 && [to(order[at - 1]), "← Worse"],
    at + 1 < order.length && [to(order[at + 1]), "Next worst →"],
  ];
}

function foundHere({ run }, extra, { search, habit }) {
  const count = extra.filter(({ kind }) => kind === "found").length;
  const all = habit ? asking(address(run.key), { habit }) : asking("#/", { search });
  return [`${counted(count, "use")} of “${habit ?? search}” in this chapter`, [all, "See all"]];
}

function showCounts({ story, page }) {
  for (const count of reader.querySelectorAll("[data-count]")) {
    const kind = count.dataset.count;
    const found = kind === "defect" ? page.defects.length : page.highlights.filter((one) => one.kind === kind).length;
    // Where nothing could be looked for, finding nothing does not mean that there is nothing.
    const unsure = { defect: page.unchecked, continuity: !story.checked, slop: !page.has_slop, contrast: !page.has_slop, habit: !story.profiled, cast: !story.profiled };
    count.textContent = found || (unsure[kind] || !page.written ? "–" : 0);
    count.closest("label").classList.toggle("none", !found);
  }
}

function showPickers(catalog, { run, id, story, page, link }, beside) {
  const writers = catalog.map((other) => [other, alike(other, run, id)]).filter(([, own]) => own);
  // The two change places if the one chosen is already beside this one.
  const to = (other, own) => asking(address(other.key, own, page.key), { beside: other !== run && other === beside ? run.key : beside?.key });
  const here = address(run.key, id, page.key);
  const opening = (own) => asking(address(run.key, own), { beside: beside?.key });
  offer("stories", run.stories.map(([own, title]) => [opening(own), title]), opening(id));
  offer("pages", story.pages.map(({ key }) => [link(key), key === WHOLE ? "Whole" : key]), link(page.key));
  offer("writers", writers.map(([other, own]) => [to(other, own), other.label]), to(run, id));
  const others = writers.filter(([other]) => other !== run).map(([{ key, label }]) => [asking(here, { beside: key }), label]);
  offer("beside", [[here, "None"], ...others], asking(here, { beside: beside?.key }));
}

/** A wide screen has the verdict in the margin unless it is put away. Elsewhere it is a sheet to call up. */
const verdictIs = { inMargin: stored("localStorage", "verdict") ?? true, calledUp: false };
const verdictState = () => (roomForVerdict.matches && !reader.classList.contains("two") ? "inMargin" : "calledUp");

function placeVerdict() {
  const state = verdictState();
  reader.classList.toggle("margin", state === "inMargin" && verdictIs.inMargin);
  reader.classList.toggle("called-up", state === "calledUp" && verdictIs.calledUp);
  slot("toggle").ariaExpanded = verdictIs[state];
}

/** Gets all that the page needs. `draw` then shows it at once, and says what to move to. */
async function readerPage(where) {
  const { story: id, anchor, query } = where;
  const catalog = await source.catalog();
  const run = catalog.find(({ key }) => key === where.run);
  if (!run) await source.story(where.run, id); // The app may know why it cannot be read.
  const [, title] = must(run?.stories.find(([own]) => own === id));
  const side = await loadSide(run, id, where.page, query);
  const { story, page } = side;
  must(page);
  const beside = catalog.find((other) => other.key === query.beside && other !== run && alike(other, run, id));
  const sides = beside ? [side, await loadSide(beside, alike(beside, run, id), page.key, { beside: run.key })] : [side];
  const extra = sought(page, where);
  const trail = query.by ? await worstFirst(side, query) : query.search || query.habit ? foundHere(side, extra, query) : [];

  function draw() {
    const isSameStory = !reader.hidden && reader.dataset.story === address(run.key, id);
    const pages = sides.map((one) => [one.run.label, one.link(), one.page]);
    reader.dataset.story = address(run.key, id);
    Object.assign(slot("run"), { textContent: run.label, href: address(run.key) });
    Object.assign(slot("title"), { textContent: title, lang: story.language });
    slot("byline").textContent = story.byline;
    const unlike = sides.every((one) => one.story.terms) && sides.some((one) => one.story.terms !== story.terms);
    const warnings = [...story.warnings, ...(unlike ? ["These two had different judges or rubrics, so their scores cannot be compared."] : [])];
    fill("warnings", warnings, () => warnings.map((text) => el("p", { class: "notice" }, text)));
    fill("background", story.background, () => story.background.map(([name, text]) => fold(name, text, !!run.benchmark && name === "Premise" && text.length < 1500, story.language)));
    const outline = story.pages.map(({ score, written, flawed }) => [score, written, flawed]);
    fill("contents", [outline, side.link(page.key)], () => (outline.length > 1 ? contents(side) : []));
    const texts = pages.map(([label, link, own]) => [label, link, own && { ...own, verdict: (beside || own.key === WHOLE) && own.verdict, score: 0, no_verdict: 0 }]);
    fill("text", [texts, extra], () => sides.map((one) => column(one, one === side ? extra : [], !!beside, !unlike)));
    fill("verdict", [pages, query.by], () => {
      slot("verdict").scrollTop = 0;
      const panels = sides.filter((one) => one.page).map((one) => verdictPanel(one, !!beside, query.by));
      return [...panels, el("button", { class: "pill close", type: "button" }, "Close")];
    });
    const ways = turns(side, query);
    fill("turns", ways, () => ways.map(([rel, href, word, name]) => el("a", { rel, href }, el("small", {}, word), name)));
    fill("trail", trail, () => trail.map((part) => part && (Array.isArray(part) ? el("a", { href: part[0] }, part[1]) : el("span", {}, part))));
    slot("trail").hidden = !trail.length;
    slot("toggle").replaceChildren(beside ? "Verdicts" : "Verdict", " ", el("b", {}, !beside && page.verdict?.score));
    showPickers(catalog, side, beside);
    showCounts(side);
    reader.classList.toggle("whole", page.key === WHOLE);
    reader.classList.toggle("two", !!beside);
    placeVerdict();
    for (const old of reader.querySelectorAll(".target")) old.classList.remove("target");
    const first = slot("text").firstChild;
    const targets = [...first.querySelectorAll("[data-anchor]")].filter((mark) => mark.dataset.anchor === anchor);
    for (const target of targets) target.classList.add("target");
    return {
      title: `${title}, ${page.name} · ${run.label}`,
      focus: targets[0] ?? (where.page ? first.querySelector("h2") : slot("title")),
      scrollTo: targets[0] ?? (where.page && (isSameStory || !roomForVerdict.matches) ? slot("top") : null),
      shown: centreContents,
    };
  }
  return { view: reader, draw };
}

/** Do something that changes the text's length, and stay as far through it as before. */
function howFarThrough() {
  const extent = () => (slot("text").querySelector(".prose") ?? slot("text")).getBoundingClientRect();
  const [{ top, height }, was] = [extent(), scrollY];
  return () => (top > 0 ? scrollTo(0, was) : scrollBy(0, extent().top - (top / height) * extent().height));
}

/** The address of another writer's chapter, or of its first if it has fewer. */
async function withThatPage(link) {
  const { run, story, page, query } = parseAddress(link);
  const has = await source.story(run, story).then(({ pages }) => pages.some(({ key }) => key === page), () => true);
  return has ? link : asking(address(run, story), query);
}

function toggleVerdict() {
  const state = verdictState();
  verdictIs[state] = !verdictIs[state];
  stored("localStorage", "verdict", verdictIs.inMargin);
  placeVerdict();
  if (state === "calledUp") slot(verdictIs.calledUp ? "verdict" : "toggle").focus({ preventScroll: true });
}

function setUpReader() {
  const ticked = stored("localStorage", "marks") ?? {};
  for (const box of reader.querySelectorAll("[data-shows]")) {
    const kind = box.dataset.shows;
    box.checked = ticked[kind] ?? box.checked;
    reader.classList.toggle(`show-${kind}`, box.checked);
    box.addEventListener("change", () => {
      reader.classList.toggle(`show-${kind}`, box.checked);
      stored("localStorage", "marks", Object.assign(ticked, { [kind]: box.checked }));
    });
  }
  for (const name of ["stories", "pages"]) slot(name).addEventListener("change", ({ target }) => go(target.value));
  slot("writers").addEventListener("change", async ({ target }) => go(await withThatPage(target.value), howFarThrough()));
  slot("beside").addEventListener("change", ({ target }) => go(target.value, howFarThrough()));
  slot("toggle").addEventListener("click", toggleVerdict);
  roomForVerdict.addEventListener("change", placeVerdict);
  slot("verdict").addEventListener("click", ({ target }) => {
    if (target.closest(".close")) toggleVerdict();
    if (target.closest("a")) verdictIs.calledUp = false;
  });
  slot("text").addEventListener("click", ({ target }) => {
    const mark = target.closest(".show-habit .kind-habit, .show-cast .kind-cast");
    if (mark && getSelection().isCollapsed) go(asking(address(mark.closest("article").dataset.writer), { habit: mark.dataset.entry }));
  });
  addEventListener("keydown", (event) => {
    const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    if (modified || reader.hidden || event.target.closest("select, [type=search], [data-grid]")) return;
    if (event.key === "Escape" && reader.classList.contains("called-up")) toggleVerdict();
    const rel = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
    if (rel) slot("turns").querySelector(`[rel="${rel}"]`)?.click();
  });
}
