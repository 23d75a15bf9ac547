// A reader's page. It moves on only once the server has said that an answer is saved.

const part = (selector) => document.querySelector(selector);
const LINK = location.pathname;
const LIMITS = part(".rate").dataset;
const SETTLE_MS = 500; // A double tap must not rate the next item unread.

let rated = []; // Whether each item has a rating.
let at = -1; // The item in view, or -1 after the last.
let answer = null;
let savedMarks = []; // Those of its marks that the server is known to have.
let undone = null; // The choice that Undo took back.
let passage = null; // What "Add a note" would quote: {side, quote}.
let busy = false;
let shownAt = 0;

async function ask(path, options) {
  let response;
  try {
    response = await fetch(LINK + path, { ...options, signal: AbortSignal.timeout(20000) });
  } catch {
    throw new Error("The app cannot be reached.");
  }
  if (!response.ok) throw new Error(response.status === 502 ? "The app cannot be reached." : await response.text());
  return response.json();
}

/** A link may be open in two places, so a change is made to the stored answer. Returns it as it was. */
async function save(index, change) {
  try {
    const was = (await ask(`/items/${index + 1}`)).answer;
    const body = JSON.stringify({ ...was, ...change(was) });
    await ask(`/items/${index + 1}`, { method: "PUT", headers: { "Content-Type": "application/json" }, body });
    return was;
  } catch (error) {
    throw new Error(`Not saved. ${error.message}`);
  }
}

/** Saves `more`, and the marks that were made or removed here. */
async function saveItem(more) {
  const has = (marks, { side, quote, note }) => marks.some((m) => m.side === side && m.quote === quote && m.note === note);
  const { marks } = answer;
  await save(at, (stored) => {
    const kept = stored.marks.filter((mark) => has(marks, mark) || !has(savedMarks, mark));
    return { ...more, marks: [...kept, ...marks.filter((mark) => !has(savedMarks, mark) && !has(kept, mark))] };
  });
  savedMarks = marks;
}

/** Shows the item at `index`, or else the first that has no rating. */
async function goOn(index) {
  ({ rated } = await ask("/progress"));
  await show(index ?? rated.indexOf(false));
}

function tell(message, again) {
  part("#trouble").hidden = !message;
  part("#trouble span").textContent = message;
  part("#trouble button").hidden = !again;
  part("#trouble button").onclick = again;
}

/** One thing at a time. What fails can be tried again as it was. */
async function attempt(work) {
  if (busy) return;
  busy = true;
  tell("");
  try {
    await work();
  } catch (error) {
    tell(error.message, () => attempt(work));
  }
  busy = false;
}

async function show(index) {
  const item = index < 0 ? null : await ask(`/items/${index + 1}`);
  [at, answer, passage, shownAt] = [index, item?.answer, null, performance.now()];
  savedMarks = answer?.marks;
  part("#item").hidden = part("#controls").hidden = !item;
  part("#done").hidden = Boolean(item);
  part("#count").textContent = item ? `${index + 1} of ${rated.length}` : `All ${rated.length} rated`;
  Object.assign(part("#bar"), { max: rated.length, value: rated.filter(Boolean).length });
  part("#undo").disabled = !rated.includes(true);
  for (const button of document.querySelectorAll("[data-choice]")) {
    button.setAttribute("aria-pressed", button.dataset.choice === undone);
  }
  undone = null;
  if (item) drawTexts(item.texts);
  part(item ? "#item h1" : "#done h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

function drawTexts(texts) {
  const [{ premise, chapter, chapters }] = texts;
  const what = texts.length > 1 ? `Two stories were written from one prompt. Here is chapter ${chapter} of each.` : `This is chapter ${chapter} of ${chapters}.`;
  const unseen = chapter > 1 ? " Make allowance for not having read the earlier chapters." : "";
  part("#where").textContent = what + unseen;
  part("#premise").hidden = !premise;
  part("#premise p").textContent = premise;
  const articles = texts.map(({ text }, side) => {
    const prose = el("div", { class: "text", "data-side": side }, renderProse(text).flatMap((block) => [block, "\n"]));
    prose.querySelectorAll(":scope > :not(hr)").forEach((block, index) => (block.tabIndex = index ? -1 : 0));
    const name = texts.length > 1 ? `Text ${"AB"[side]}` : null;
    return el("article", { "aria-label": name }, name && el("h2", {}, name), prose, el("ul", { class: "rows" }));
  });
  part("#texts").replaceChildren(...articles);
  drawMarks();
}

function drawMarks() {
  const ranges = [];
  document.querySelectorAll("article").forEach((article, side) => {
    const own = answer.marks.filter((mark) => mark.side === side);
    ranges.push(...own.flatMap((mark) => rangeOf(article.querySelector(".text"), mark.quote)));
    const rows = own.map((mark) => {
      const remove = el("button", { class: "act", type: "button" }, "Remove the note");
      remove.onclick = () => busy || setMarks(answer.marks.filter((other) => other !== mark));
      return el("li", {}, el("blockquote", { dir: "auto" }, mark.quote), el("p", { class: "said", dir: "auto" }, mark.note), remove);
    });
    article.querySelector(".rows").replaceChildren(...rows);
  });
  CSS.highlights?.set("marked", new Highlight(...ranges));
}

function rangeOf(prose, quote) {
  const start = prose.textContent.indexOf(quote);
  const nodes = document.createTreeWalker(prose, NodeFilter.SHOW_TEXT);
  const range = new Range();
  for (let passed = 0; start >= 0 && nodes.nextNode(); passed += nodes.currentNode.length) {
    const node = nodes.currentNode;
    if (passed <= start && start < passed + node.length) range.setStart(node, start - passed);
    if (start + quote.length > passed + node.length) continue;
    range.setEnd(node, start + quote.length - passed);
    return [range];
  }
  return [];
}

function choose(choice) {
  if (at < 0 || performance.now() - shownAt < SETTLE_MS) return;
  attempt(async () => {
    await saveItem({ choice });
    await goOn();
  });
}

function undo() {
  const index = rated.lastIndexOf(true);
  if (index < 0) return;
  attempt(async () => {
    if (at >= 0 && answer.marks !== savedMarks) await saveItem();
    undone = (await save(index, () => ({ choice: null }))).choice ?? undone;
    await goOn(index);
  });
}

function setMarks(marks) {
  // They are kept here first, so that a note whose saving failed still goes with the rating.
  answer = { ...answer, marks };
  drawMarks();
  attempt(saveItem);
}

function notePassage(node, text) {
  const prose = (node instanceof Element ? node : node.parentElement)?.closest(".text");
  const quote = [...text.trim().toWellFormed()].slice(0, LIMITS.longest).join("");
  if (prose && quote) passage = { side: Number(prose.dataset.side), quote };
}

function mark() {
  if (at < 0 || busy) return;
  if (!passage) return tell("First select some words, or tap a paragraph.");
  if (answer.marks.length >= LIMITS.mostMarks) return tell(`A rating can have at most ${LIMITS.mostMarks} notes.`);
  const [dialog, chosen] = [part("#note"), passage];
  dialog.querySelector("blockquote").textContent = chosen.quote;
  dialog.querySelector("textarea").value = "";
  dialog.querySelector("form").onsubmit = ({ submitter }) => {
    const note = dialog.querySelector("textarea").value.trim().toWellFormed();
    if (submitter.value) setMarks([...answer.marks, { ...chosen, note }]);
  };
  tell("");
  dialog.showModal();
}

function moveInText(step) {
  const here = document.activeElement.closest(".text > *");
  const blocks = [...(here?.parentElement ?? part(".text"))?.querySelectorAll("[tabindex]") ?? []];
  const next = blocks[here ? blocks.indexOf(here) + step : 0];
  if (!next) return;
  for (const block of blocks) block.tabIndex = block === next ? 0 : -1;
  getSelection().removeAllRanges();
  next.focus();
}

// On a phone, touching the button ends the selection, so the passage is noted beforehand.
document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  if (selection.isCollapsed) return;
  const range = selection.getRangeAt(0);
  const node = range.commonAncestorContainer;
  notePassage(node, range.toString());
});
part("#texts").addEventListener("focusin", ({ target }) => notePassage(target, target.textContent));
part("#undo").onclick = undo;
part("#mark").onclick = mark;
for (const button of document.querySelectorAll("[data-choice]")) button.onclick = () => choose(button.dataset.choice);
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || part("#note").open) return;
  const key = event.key.toLowerCase();
  const button = [...document.querySelectorAll("[aria-keyshortcuts]")].find((one) => one.ariaKeyShortcuts === key);
  if (key === "j" || key === "k") moveInText(key === "j" ? 1 : -1);
  else if (button && !event.repeat) button.click();
  else return;
  event.preventDefault();
});

attempt(goOn);
