"""Word documents, read as they would be with every tracked change accepted."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import groupby, pairwise
from xml.etree.ElementTree import Element

from longform.manuscripts.archive import Archive
from longform.manuscripts.contents import pointed_to
from longform.manuscripts.document import BLANK, SET_APART, Document, Line
from longform.manuscripts.headings import classify
from longform.manuscripts.plain import tidy
from longform.manuscripts.remarks import Remark, left_out
from longform.words import count_words

_NOT_TEXT = frozenset({"del", "moveFrom", "Fallback", "drawing", "pict", "object", "pPr", "rt"})
_SIGNS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_HEADING_STYLE = re.compile(r"heading ?([1-9])|chapter(?: ?(?:title|heading|head|name|number))?")
_CONTENTS_STYLE = re.compile(r"toc ?(?:(\d)|heading)")
_FURTHER_TITLE = 8
"""The level of the style `Title` after its first use."""


def main_part(archive: Archive) -> str | None:
    named = archive.xml("_rels/.rels") if "_rels/.rels" in archive else Element("none")
    targets = [
        r.get("Target", "").lstrip("/") for r in named if r.get("Type", "").endswith("/officeDocument")
    ]
    return next((n for n in [*targets, "word/document.xml"] if n.startswith("word/") and n in archive), None)


def read_word(archive: Archive, part: str) -> Document:
    root = archive.xml(part)
    styles = {style.get("styleId", ""): style for style in _optional(archive, "styles").iter("style")}
    numbering = _Numbering(_optional(archive, "numbering"))
    document = Document([])
    held: list[tuple[bool, str]] = []
    contents: list[tuple[str, int]] = []
    items: list[int] = []
    new_page = True
    for paragraph in _find(root, {"p"}):
        runs = held + [(_is_on(run, "rPr/i"), _text(run)) for run in _find(paragraph, {"r"})]
        joined = any(paragraph.find(f"pPr/rPr/{change}") is not None for change in ("del", "moveFrom"))
        held = runs if joined else []
        if joined:  # Its paragraph mark is deleted.
            continue
        sources = _with_styles(paragraph, styles)
        name, level = _style(sources)
        number = numbering.next(sources)
        raw = "".join(text for _, text in runs)
        text, line = raw.strip(), " ".join(raw.split())
        new_page |= any(_is_on(one, "pPr/pageBreakBefore") for one in sources) or raw.lstrip(" ").startswith(
            "\f"
        )
        bold = f"**{text}**" if 0 < len(text) < 70 and "\n" not in text and _is_bold(paragraph) else ""
        is_short = 0 < len(text) < 70 and text[-1].isalnum()
        if listed := _CONTENTS_STYLE.fullmatch(name):
            contents.append((line, int(listed[1] or 0)))
        elif name == "title" and not document.title and not classify(Line(text)):
            document.title = line
            document.remarks += left_out("the title", count_words(line))
        elif number and len(text) < 100 and (named := classify(Line(number))) and named.kind != "number":
            # Word supplies `Chapter 3`, which the text may already say.
            typed = (own := classify(Line(line))) is not None and own.kind == named.kind
            document.lines += [Line(line if typed else f"{number} {line}".strip(), level or SET_APART), BLANK]
        elif (level or name == "title") and (text or number is not None):
            document.lines += [Line(line, level or _FURTHER_TITLE), BLANK]
        elif new_page and is_short:
            document.lines += [Line(bold or line, SET_APART), BLANK]
        elif text or number:
            may_be_title = is_short or (len(text) < 70 and not text.endswith((".", "。")))
            items += [len(document.lines)] if number and may_be_title else []
            document.lines += [*(Line(r.strip()) for r in (bold or _with_italics(runs)).splitlines()), BLANK]
        new_page = raw.rstrip(" ").endswith("\f") or (new_page and not text)
    document.lines += [Line(line) for line in _with_italics(held).splitlines()]
    for at in _alone(items):
        document.lines[at] = Line(document.lines[at].text, SET_APART)
    document.contents = pointed_to([entry for entry in contents if all(entry)], document.lines)
    document.remarks += left_out("the contents list", sum(count_words(label) for label, _ in contents))
    document.remarks += left_out(
        "notes, comments, readings, hidden text and text boxes", _unread(archive, root)
    )
    if any(element.tag in ("ins", "del", "moveTo") for element in root.iter()):
        document.remarks.append(Remark(text="Tracked changes are read as accepted."))
    return document


def _optional(archive: Archive, name: str) -> Element:
    return archive.xml(f"word/{name}.xml") if f"word/{name}.xml" in archive else Element("none")


def _alone(items: list[int]) -> list[int]:
    """Of the lines that Word numbers, those that are no items of a list, since text stands between them."""
    close = {at for pair in pairwise(items) if pair[1] - pair[0] <= 2 for at in pair}
    return [at for at in items if at not in close]


def _unread(archive: Archive, root: Element) -> int:
    """The words that are in the file and not in its running text."""
    asides = [_optional(archive, name) for name in ("footnotes", "endnotes", "comments")]
    stack = [root]
    while stack:
        element = stack.pop()
        if element.tag in ("txbxContent", "rt") or (element.tag == "r" and _is_on(element, "rPr/vanish")):
            asides.append(element)
        elif element.tag not in ("Fallback", "del", "moveFrom", "pPr", "rPr"):
            stack.extend(element)
    blocks = (block for aside in asides for block in aside.findall(".//p") or [aside])
    return sum(count_words("".join(t.text or "" for t in block.iter("t"))) for block in blocks)


class _Numbering:
    """Word's automatic numbers, which are in no paragraph's text. They are given in digits."""

    def __init__(self, root: Element) -> None:
        kinds = {kind.get("abstractNumId"): kind for kind in root.findall("abstractNum")}
        self._lists = {one.get("numId"): _value(one, "abstractNumId") for one in root.findall("num")}
        self._levels = {
            (key, lvl.get("ilvl")): lvl for key, kind in kinds.items() for lvl in kind.iter("lvl")
        }
        self._counts: Counter[tuple[str, int]] = Counter()

    def next(self, sources: list[Element]) -> str | None:
        """Count a paragraph and return its label: empty if it is not known, and None if it has none."""
        found = [one for source in sources if (one := source.find("pPr/numPr")) is not None]
        list_id = next(filter(None, (_value(one, "numId") for one in found)), "")
        if not found or list_id == "0":
            return None
        key, depth = (
            self._lists.get(list_id, ""),
            next(filter(None, (_value(one, "ilvl") for one in found)), "0"),
        )
        level = self._levels.get((key, depth))
        if level is None or not depth.isdecimal() or _value(level, "numFmt") == "bullet":
            return ""
        self._counts[key, int(depth)] += 1
        for deeper in range(int(depth) + 1, 9):
            if _value(self._levels.get((key, str(deeper)), level), "lvlRestart") != "0":
                self._counts[key, deeper] = 0
        return re.sub(
            r"%([1-9])", lambda place: self._number(key, int(place[1]) - 1), _value(level, "lvlText")[:80]
        )

    def _number(self, key: str, depth: int) -> str:
        start = _value(self._levels.get((key, str(depth)), Element("none")), "start")[:4]
        return str(self._counts[key, depth] + (int(start) - 1 if start.isdecimal() else 0))


def _find(root: Element, tags: Collection[str]) -> Iterator[Element]:
    """The outermost elements with these tags, in order, that a reader would see."""
    stack = list(reversed(root))
    while stack:
        element = stack.pop()
        if element.tag in tags:
            yield element
        elif element.tag not in _NOT_TEXT and element.find("trPr/del") is None:
            stack.extend(reversed(element))


def _text(run: Element) -> str:
    if _is_on(run, "rPr/vanish"):
        return ""
    found = _find(run, {"t", *_SIGNS})
    return tidy("".join("\f" if e.get("type") == "page" else _SIGNS.get(e.tag, e.text or "") for e in found))


def _is_on(element: Element, path: str) -> bool:
    found = element.find(path)
    return found is not None and found.get("val") not in ("0", "false", "off")


def _is_bold(paragraph: Element) -> bool:
    return all(_is_on(run, "rPr/b") for run in _find(paragraph, {"r"}) if _text(run).strip())


def _with_italics(runs: list[tuple[bool, str]]) -> str:
    """The text with italics as Markdown, since they are often all that marks a thought."""
    pieces = []
    for italic, group in groupby(runs, key=lambda run: run[0]):
        text = "".join(text for _, text in group)
        pieces.append(text.replace(text.strip(), f"*{text.strip()}*", 1) if italic and text.strip() else text)
    return "".join(pieces)


def _value(element: Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else found.get("val", "")


def _with_styles(paragraph: Element, styles: dict[str, Element]) -> list[Element]:
    """The paragraph, its style, and those that its style is based on."""
    sources, style_id = [paragraph], _value(paragraph, "pPr/pStyle")
    while style_id and len(sources) <= 10:  # Styles may be based on each other in a ring.
        sources.append(styles.get(style_id, Element("style", styleId=style_id)))
        style_id = _value(sources[-1], "basedOn")
    return sources


def _style(sources: list[Element]) -> tuple[str, int]:
    """Its style's name and its heading level. Ids follow the user's language, and built-in names do not."""
    names = [(_value(source, "name") or source.get("styleId", "")).lower() for source in sources]
    own = names[min(1, len(names) - 1)]
    for source, name in zip(sources, names, strict=True):
        if outline := _value(source, "pPr/outlineLvl"):
            return own, int(outline) + 1 if outline in tuple("012345678") else 0
        if named := _HEADING_STYLE.fullmatch(name):
            return own, int(named[1] or 1)
    return own, 0
