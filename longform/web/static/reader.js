// The reader: one chapter beside its verdict. A story's data is parsed only when it is opened.

const WHOLE = "whole";
const slot = (name) => document.querySelector(`#reader [data-slot="${name}"]`);
const fill = (name, ...children) => slot(name).replaceChildren(el("div", {}, ...children));
const address = (...parts) => "#/" + parts.map(encodeURIComponent).join("/");
const shelf = () => [...document.querySelectorAll("script[data-story]")];

let opened = { source: null, story: null };

function meter(value) {
  if (value === null || value === undefined) return null;
  const bar = el("span");
  bar.style.width = `${value}%`;
  return el("span", { class: "meter", "aria-hidden": "true" }, bar);
}

function fold(title, text, open = false) {
  if (!text) return null;
  return el("details", { open }, el("summary", {}, title), el("div", { class: "plain" }, renderProse(text)));
}

function offer(name, sources, label) {
  const options = sources.map((source) => {
    const { run, story } = source.dataset;
    return el("option", { value: address(run, story), selected: source === opened.source }, label(source));
  });
  slot(name).replaceChildren(...options);
  slot(name).closest("label").hidden = sources.length < 2;
}

function openStory(source) {
  const story = JSON.parse(source.textContent);
  const { run, title, model, premise, iteration } = source.dataset;
  opened = { source, story };
  slot("run").textContent = model;
  slot("run").href = address(run);
  slot("title").textContent = title;
  slot("byline").textContent = story.byline;
  fill("warnings", story.warnings.map((text) => el("p", { class: "notice" }, text)));
  fill("background", story.background.map(([name, text]) => fold(name, text)));
  const all = shelf();
  offer("stories", all.filter(({ dataset }) => dataset.run === run), ({ dataset }) => dataset.title);
  const alike = all.filter(({ dataset }) => dataset.premise === premise && dataset.iteration === iteration);
  offer("writers", alike, ({ dataset }) => dataset.model);
}

function contents(pages, current, link) {
  return pages.map((page) =>
    el(
      "a",
      {
        href: link(page),
        class: page.text === null && page.key !== WHOLE ? "unwritten" : page.flawed ? "flawed" : null,
        "aria-current": page === current && "page",
        "aria-label": `${page.name}: ${page.verdict ? "score " + page.verdict.score : "no score"}${page.flawed && "; " + page.flawed}`,
        title: [page.title, page.flawed].filter(Boolean).join(" · ") || null,
      },
      el("b", {}, page.key === WHOLE ? "Whole" : page.key),
      el("span", {}, page.verdict?.score ?? "–"),
      meter(page.verdict?.value),
    ),
  );
}

function centreContents() {
  const current = slot("contents").querySelector("[aria-current]");
  const list = current?.parentElement;
  if (list) list.scrollTop = current.offsetTop - (list.clientHeight - current.offsetHeight) / 2;
}

function marksTable(marks) {
  if (!marks.length) return null;
  const rows = marks.map(([name, mark, value]) =>
    el("tr", {}, el("th", { scope: "row" }, name), el("td", {}, meter(value)), el("td", {}, mark)),
  );
  const bars = marks.some(([, , value]) => value !== null);
  const caption = `Marks as the judge gave them.${bars ? " A longer bar is better, even for a flaw." : ""}`;
  return el("table", { class: "marks" }, el("caption", {}, caption), el("tbody", {}, rows));
}

/** Highlights that have both a label and an anchor are listed, so that a keyboard can reach them. */
function passages(page, link) {
  const items = page.highlights
    .filter((found) => found.anchor && found.label)
    .map((found) =>
      el(
        "li",
        {},
        el("a", { href: `${link(page)}/${encodeURIComponent(found.anchor)}` }, found.label),
        found.related && " · ",
        found.related && el("a", { href: found.related }, "see the other passage"),
      ),
    );
  return items.length ? el("ul", { class: "passages" }, items) : null;
}

/** A chapter's defects stand above its text, so that they show on a narrow screen too. */
function defects(page, link) {
  const items = page.defects.map(([name, detail, anchor]) =>
    el("li", {}, anchor ? el("a", { href: `${link(page)}/${anchor}` }, name) : el("b", {}, name), `: ${detail}`),
  );
  return [
    items.length ? el("ul", { class: "notice defects" }, items) : null,
    page.unchecked && el("p", { class: "aside defects" }, `Not checked: ${page.unchecked}.`),
  ];
}

/** A passage may be drawn as many marks, and only the first bears its name. */
function namePassages(page) {
  const marks = [...slot("text").querySelectorAll("[data-anchor]")];
  for (const { name, anchor } of page.highlights.filter((found) => found.name)) {
    marks.find((mark) => mark.dataset.anchor === anchor)?.setAttribute("data-name", name);
  }
}

function verdictPanel(page, link) {
  const { verdict } = page;
  const facts = page.facts.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value)));
  const score = verdict && el("p", { class: "figure" }, verdict.score, el("small", {}, " / 100"));
  return [
    el("header", {}, el("h2", { class: "eyebrow" }, "Verdict"), score),
    verdict?.penalties ? el("p", { class: "notice" }, `${verdict.score} (${verdict.penalties})`) : null,
    !verdict && el("p", { class: "notice" }, page.no_verdict),
    facts.length ? el("dl", { class: "measures" }, facts) : null,
    passages(page, link),
    verdict && marksTable(verdict.marks),
    verdict && page.key !== WHOLE && fold("The judge’s words", verdict.text, true),
  ];
}

function pageText(page, link) {
  const heading = el("h2", { class: "eyebrow", tabindex: -1 }, page.name);
  const notice = page.notice && el("p", { class: "notice" }, page.notice);
  if (page.key === WHOLE) return [heading, el("div", { class: "plain" }, renderProse(page.verdict?.text ?? ""))];
  const blocks = renderProse(page.text ?? "", page.highlights);
  const titled = blocks[0]?.textContent.includes(page.title) && blocks[0].tagName === "H3";
  const title = page.title && !titled && el("h3", { dir: "auto" }, page.title);
  return [heading, ...defects(page, link), el("div", { class: "prose" }, title, blocks), notice];
}

function turns(pages, page, link) {
  const at = pages.indexOf(page);
  const turn = (rel, href, word, name) => el("a", { rel, href }, el("small", {}, word), name);
  const stories = shelf().filter(({ dataset }) => dataset.run === opened.source.dataset.run);
  const following = stories[stories.indexOf(opened.source) + 1]?.dataset;
  return [
    at > 0 && turn("prev", link(pages[at - 1]), "← Previous", pages[at - 1].name),
    at + 1 < pages.length
      ? turn("next", link(pages[at + 1]), "Next →", pages[at + 1].name)
      : following && turn("next", address(following.run, following.story), "Next story →", following.title),
  ];
}

/** Fill the reader. Returns what to move to, or null if the report has no such page. */
function showPage(run, id, key, anchor) {
  const source = shelf().find(({ dataset }) => dataset.run === run && dataset.story === id);
  if (!source) return null;
  const sameStory = source === opened.source;
  if (!sameStory) openStory(source);
  const { pages } = opened.story;
  const page = key ? pages.find((one) => one.key === key) : pages[0];
  if (!page) return null;
  const link = (one) => address(run, id, one.key);
  fill("contents", pages.length > 1 ? contents(pages, page, link) : []);
  fill("text", pageText(page, link));
  namePassages(page);
  requestAnimationFrame(centreContents); // The reader may still be hidden.
  fill("verdict", verdictPanel(page, link));
  fill("turns", turns(pages, page, link));
  slot("verdict").scrollTop = 0;
  slot("writers").dataset.page = page.key;
  document.getElementById("reader").classList.toggle("whole", page.key === WHOLE);
  for (const count of document.querySelectorAll("[data-count]")) {
    const found = page.highlights.filter(({ kind }) => kind === count.dataset.count).length;
    // In another language, finding nothing does not mean that there is nothing.
    count.textContent = found || (page.english ? 0 : "–");
    // Nor does it in a story that was not checked.
    if (count.dataset.count === "continuity") count.textContent = found || (opened.story.checked ? 0 : "–");
    if (count.dataset.count === "defect") {
      count.textContent = page.defects.length || (page.unchecked || page.text === null ? "–" : 0);
    }
  }
  const targets = [...slot("text").querySelectorAll("[data-anchor]")].filter((m) => m.dataset.anchor === anchor);
  for (const target of targets) target.classList.add("target");
  return {
    title: `${source.dataset.title}, ${page.name} · ${source.dataset.model}`,
    focus: targets[0] ?? (key ? slot("text").querySelector("h2") : slot("title")),
    scrollTo: targets[0] ?? (key && sameStory ? slot("contents") : null),
  };
}

function setUpReader() {
  const reader = document.getElementById("reader");
  for (const box of reader.querySelectorAll("[data-shows]")) {
    const apply = () => reader.classList.toggle(`show-${box.dataset.shows}`, box.checked);
    box.addEventListener("change", apply);
    addEventListener("pageshow", apply);
    apply();
  }
  slot("stories").addEventListener("change", ({ target }) => (location.hash = target.value));
  slot("writers").addEventListener("change", ({ target }) => {
    const source = shelf().find(({ dataset }) => address(dataset.run, dataset.story) === target.value);
    const has = JSON.parse(source.textContent).pages.some(({ key }) => key === target.dataset.page);
    location.hash = target.value + (has ? `/${target.dataset.page}` : "");
  });
  addEventListener("keydown", (event) => {
    const rel = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
    const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    if (!rel || modified || reader.hidden || event.target.closest("select")) return;
    slot("turns").querySelector(`[rel="${rel}"]`)?.click();
  });
}
