// A chapter's verdict: its score, its marks with their scale, and the judge's words.

function meter(value, top) {
  if (!Number.isFinite(value) || !top) return null;
  const bar = el("span");
  bar.style.width = `${(100 * value) / top}%`;
  return el("span", { class: "meter", "aria-hidden": "true" }, bar);
}

function fold(title, text, open = false, lang = null) {
  if (!text) return null;
  return el("details", { open }, el("summary", {}, title), el("div", { class: "plain", lang }, renderProse(text)));
}

function marksTable({ marks, scale }, flaws, chosen) {
  const rows = marks
    .filter(([, , isFlaw]) => isFlaw === flaws)
    .map(([name, mark]) =>
      el(
        "tr",
        { class: chosen === `criterion:${name}` && "chosen" },
        el("th", { scope: "row" }, name),
        el("td", {}, meter(Number(mark), scale?.[1])),
        el("td", {}, mark, scale && mark !== "N/A" && el("small", {}, `/${scale[1]}`)),
      ),
    );
  if (!rows.length) return null;
  const sense = scale ? `${scale.join("–")}, ${flaws ? "lower" : "higher"} is better` : "on the benchmark’s own scales";
  const caption = el("caption", {}, el("b", {}, flaws ? "Flaws" : scale ? "Merits" : "Marks"), ` ${sense}`);
  return el("table", { class: `marks${flaws ? " flaws" : ""}` }, caption, el("tbody", {}, rows));
}

/** Highlights that have both a label and an anchor are listed, so that a keyboard can reach them. */
function passages(side, ...kinds) {
  const items = side.page.highlights
    .filter((found) => found.anchor && found.label && kinds.includes(found.kind))
    .map((found) =>
      el(
        "li",
        {},
        el("a", { href: side.link(side.page.key, found.anchor) }, found.label),
        found.related && " · ",
        found.related && el("a", { href: found.related }, "see the other passage"),
      ),
    );
  return items.length ? el("ul", { class: "passages" }, items) : null;
}

function habits({ run, story, page }) {
  const uses = Map.groupBy(page.highlights.filter((one) => one.entry), (one) => one.entry);
  const items = [...uses].sort((a, b) => b[1].length - a[1].length).map(([habit, { length }]) => {
    return el("li", {}, el("a", { href: asking(address(run.key), { habit }) }, habit, " ", el("small", {}, `${length}`)));
  });
  const list = el("ul", { class: "chips", lang: story.language }, items);
  return items.length ? el("details", {}, el("summary", {}, "Its habits in this chapter"), list) : null;
}

function verdictPanel(side, named, chosen) {
  const { page, story } = side;
  const { verdict } = page;
  const facts = page.facts.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value)));
  const score = verdict && el("p", { class: "figure" }, verdict.score, el("small", {}, ` ${story.scale_words}`));
  return el(
    "section",
    {},
    el("header", {}, el("h2", { class: "eyebrow" }, named ? side.run.label : "Verdict"), score),
    verdict?.penalties ? el("p", { class: "notice" }, `${verdict.score} (${verdict.penalties})`) : null,
    !verdict && el("p", { class: "notice" }, page.no_verdict),
    facts.length ? el("dl", { class: "measures" }, facts) : null,
    passages(side, "loop"),
    verdict && [marksTable(verdict, false, chosen), marksTable(verdict, true, chosen)],
    habits(side),
    verdict && page.key !== WHOLE && fold("The judge’s words", verdict.text, true),
  );
}
