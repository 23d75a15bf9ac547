// Passages found by a search, or as uses of an entry in the slop profile. The app finds the same in search.py.

const [MOST_HITS, FEWEST_OF_A_RUN, CONTEXT] = [500, 3, 90];
const counted = (count, one, many = one + "s") => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

/** Case, emphasis between words and the style of quotation marks are ignored. */
function matches(query, text) {
  const words = query.split(/[\s*_]+/).filter(Boolean).map((word) => word.replace(/[\\^$.+?()[\]{}|/]/g, "\\$&"));
  if (!words.length || !text) return [];
  const pattern = words.join("[\\s*_]+").replace(/['‘’]/g, "['‘’]").replace(/["“”]/g, '["“”]');
  return [...text.matchAll(new RegExp(pattern, "giu"))].map((one) => ({ start: one.index, end: one.index + one[0].length }));
}

const usesIn = (page, entry) => page.highlights.filter((one) => one.entry === entry);

function findInFile(stories, spansIn) {
  const runs = Map.groupBy(stories, (story) => story.dataset.run);
  const share = Math.max(Math.floor(MOST_HITS / runs.size), FEWEST_OF_A_RUN);
  const found = { counts: [], hits: [] };
  for (const [run, own] of runs) {
    let count = 0;
    for (const { dataset, textContent } of own) {
      for (const page of JSON.parse(textContent).pages) {
        spansIn(page).forEach(({ start, end }, index) => {
          if (++count > share || found.hits.length >= MOST_HITS) return;
          const cut = (from, to) => page.text.slice(Math.max(from, 0), to).toWellFormed().replace(/^\ufffd|\ufffd$/g, "");
          const [before, after] = [cut(start - CONTEXT, start), cut(end, end + CONTEXT)];
          const match = cut(start, Math.min(end, start + 4 * CONTEXT));
          found.hits.push({ run, story: dataset.story, chapter: page.key, number: index + 1, before, match, after });
        });
      }
    }
    if (count) found.counts.push([run, count]);
  }
  return found;
}

/** The words around a hit, within its paragraph. Where words have spaces between them, none is cut. */
function snippet({ before, match, after }) {
  const bare = (text) => text.replace(/[*_#]/g, "");
  const isCut = (text) => [...text].length >= CONTEXT - 2 && !text.includes("\n");
  const lead = isCut(before) ? "…" + before.replace(/^\S{0,20} /, "") : before.split("\n").at(-1);
  const tail = isCut(after) ? after.replace(/ \S{0,20}$/, "") + "…" : after.split("\n")[0];
  return [bare(lead), el("mark", { class: "kind-found" }, bare(match)), bare(tail)];
}

/** Enough for the browser to choose between Japanese and Chinese letter forms. */
const scriptOf = (text) => (/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(text) ? "ja" : /\p{sc=Han}/u.test(text) ? "zh" : null);

function hitList(run, hits, query) {
  const titles = new Map(run.stories.map(([id, title]) => [id, title]));
  const items = hits.map((hit) => {
    const href = asking(address(hit.run, hit.story, hit.chapter, `found-${hit.number}`), query);
    const where = el("small", {}, titles.get(hit.story), !run.benchmark && `, chapter ${hit.chapter}`);
    return el("li", {}, el("a", { href }, where, el("span", { dir: "auto", lang: scriptOf(hit.before + hit.match + hit.after) }, snippet(hit))));
  });
  return el("ol", { class: "hits" }, items);
}

async function foundPage(key, { search, habit }) {
  const catalog = await source.catalog();
  const runs = new Map(catalog.map((run) => [run.key, run]));
  const only = key && must(runs.get(key));
  const { counts, hits } = await (habit ? source.uses(must(key), habit) : source.search(search, key));
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  const byRun = Map.groupBy(hits, (hit) => hit.run);
  const sections = counts.toSorted((a, b) => b[1] - a[1]).flatMap(([name, count]) => {
    const [run, own] = [runs.get(name), byRun.get(name) ?? []];
    if (!run) return [];
    const all = asking(address(name), { search });
    const more = only ? `These are the first ${own.length}.` : el("a", { href: all }, `See ${count > MOST_HITS ? "more" : "all"} →`);
    return [
      !only && el("h2", {}, el("a", { href: address(name) }, run.label), " ", el("small", {}, counted(count, "use"))),
      hitList(run, own, habit ? { habit } : { search }),
      own.length < count && el("p", { class: "aside" }, more),
    ];
  });
  const where = only ? `the ${habit ? "finished " : ""}stories of ${only.label}` : `${counts.length} of ${counted(runs.size, "run")}`;
  const wider = only && runs.size > 1 && el("a", { href: asking("#/", { search: habit ?? search }) }, "Search every run");
  const view = document.getElementById("found");
  const parts = [
    only && el("p", { class: "crumbs" }, el("a", { href: address(key) }, only.label), habit ? " / slop profile" : " / search"),
    el("h1", { dir: "auto" }, `“${habit ?? search}”`),
    el("p", { class: "lede" }, total ? `${counted(total, "use")} in ${where}. ` : "No chapter has that. ", wider),
    ...sections,
  ];
  return { view, draw: () => view.replaceChildren(el("div", {}, parts)) };
}
