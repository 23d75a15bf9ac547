// Model text as DOM. Markdown's emphasis, headings and scene breaks are drawn; all else stays text.
// Everything is a range of the original text, so highlights keep their places.

function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const HEADING = /^ {0,3}#{1,6} +(?=\S)/;
// A first line is the title if it is all bold and no sentence, or if it names the chapter.
const TITLE = /^\*\*[^*]*[^*.!?…"”。]\*\*$|^\**(?:chapter (?:\d+|[a-z-]+)\** *(?:$|[:.–—-])|第.{1,4}章)/i;
const SCENE_BREAK = /^(?:[-*_=~#•◆—–]{3,}|[*#⁂§])$/;

function blocksOf(text) {
  const lines = text.split("\n");
  // Text that was wrapped at a fixed width flows again. Elsewhere each line is a paragraph.
  const wrapped = lines.every((line) => line.length <= 100);
  const blocks = [];
  let start = 0;
  let open = null;
  for (const line of lines) {
    const bare = line.trim();
    const end = start + line.trimEnd().length;
    const heading = HEADING.exec(line);
    let paragraph = null;
    if (SCENE_BREAK.test(bare.replaceAll(" ", ""))) blocks.push({ tag: "hr", start, end });
    else if (heading) blocks.push({ tag: "h3", start: start + heading[0].length, end });
    else if (!blocks.length && bare.length <= 100 && TITLE.test(bare)) blocks.push({ tag: "h3", start, end });
    else if (bare && open) paragraph = Object.assign(open, { end });
    else if (bare) blocks.push((paragraph = { tag: "p", start, end }));
    open = wrapped && bare.length >= 50 && !bare.endsWith("。") ? paragraph : null;
    start += line.length + 1;
  }
  return blocks;
}

/** Ranges to set in `em` or `strong`, and the marks around them to leave out. */
function emphasisOf(text, { start, end }) {
  const ranges = [];
  const waiting = { "*": [], _: [] };
  const isLetter = (character) => /[\p{Script=Latin}\p{Script=Cyrillic}\d]/u.test(character);
  for (const found of text.slice(start, end).matchAll(/\\[*_]|\*+|_+/g)) {
    let at = start + found.index;
    let size = found[0].length;
    const before = at > start ? text[at - 1] : " ";
    const after = at + size < end ? text[at + size] : " ";
    const stack = waiting[text[at]];
    if (!stack) ranges.push({ omit: true, start: at, end: at + 1 });
    if (!stack || size > 3 || (isLetter(before) && isLetter(after))) continue;
    while (size && stack.length && /\S/.test(before) && !isLetter(after)) {
      const opener = stack.at(-1);
      const used = Math.min(size, opener.size, 2);
      opener.size -= used;
      const from = opener.at + opener.size;
      ranges.push(
        { omit: true, start: from, end: from + used },
        { tag: used === 2 ? "strong" : "em", start: from + used, end: at },
        { omit: true, start: at, end: at + used },
      );
      if (!opener.size) stack.pop();
      at += used;
      size -= used;
    }
    if (size && /\S/.test(after) && !isLetter(before) && stack.length < 4) stack.push({ at, size });
  }
  return ranges;
}

function wrap(node, range) {
  if (range.tag) return el(range.tag, {}, node);
  const mark = el("mark", { class: `kind-${range.kind}`, title: range.label || range.name || null }, node);
  if (range.entry) mark.dataset.entry = range.entry;
  if (range.anchor) mark.dataset.anchor = range.anchor;
  return mark;
}

function renderBlock(text, block, highlights) {
  const node = el(block.tag, { dir: "auto" });
  if (block.tag === "hr") return node;
  const ranges = [...emphasisOf(text, block), ...highlights].sort((a, b) => a.start - b.start);
  const inside = ranges.flatMap((r) => [r.start, r.end]).filter((at) => at > block.start && at < block.end);
  let [from, next, active] = [block.start, 0, []];
  for (const to of [...new Set([...inside, block.end])].sort((a, b) => a - b)) {
    while (next < ranges.length && ranges[next].start <= from) active.push(ranges[next++]);
    active = active.filter((range) => range.end > from);
    // The range that began last is the innermost, so its label is the one that shows.
    if (!active.some((range) => range.omit)) node.append(active.reduceRight(wrap, text.slice(from, to)));
    from = to;
  }
  return node;
}

function renderProse(text, highlights = []) {
  const sorted = [...highlights].sort((a, b) => a.start - b.start);
  let [next, active] = [0, []];
  return blocksOf(text).map((block) => {
    while (next < sorted.length && sorted[next].start < block.end) active.push(sorted[next++]);
    active = active.filter((range) => range.end > block.start);
    return renderBlock(text, block, active);
  });
}
