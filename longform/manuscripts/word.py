"""Word documents, read as they would be with every tracked change accepted."""

import re
from collections.abc import Collection, Iterator
from itertools import groupby
from xml.etree.ElementTree import Element

from longform.manuscripts.archive import Archive
from longform.manuscripts.document import BLANK, Document, Line
from longform.manuscripts.headings import classify
from longform.manuscripts.plain import tidy

_NOT_TEXT = frozenset({"del", "moveFrom", "Fallback", "drawing", "pict", "object", "pPr", "rt"})
_SIGNS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_HEADING_STYLE = re.compile(r"heading ?([1-9])|chapter(?: ?(?:title|heading|head|name|number))?")
_CONTENTS_STYLE = re.compile(r"toc ?(?:\d|heading)")
_FURTHER_TITLE = 8
"""The level of the style `Title` after its first use."""
_AFTER_PAGE_BREAK = 9
"""The level of a short line that opens a page: a heading, if the book has no better ones."""


def main_part(archive: Archive) -> str | None:
    named = archive.xml("_rels/.rels") if "_rels/.rels" in archive else Element("none")
    targets = [
        r.get("Target", "").lstrip("/") for r in named if r.get("Type", "").endswith("/officeDocument")
    ]
    return next((n for n in [*targets, "word/document.xml"] if n.startswith("word/") and n in archive), None)


def read_word(archive: Archive, part: str) -> Document:
    root = archive.xml(part)
    styles = archive.xml("word/styles.xml") if "word/styles.xml" in archive else Element("none")
    by_id = {style.get("styleId", ""): style for style in styles.iter("style")}
    document = Document([])
    held: list[tuple[bool, str]] = []
    new_page = True
    for paragraph in _find(root, {"p"}):
        runs = held + [(_is_on(run, "rPr/i"), _text(run)) for run in _find(paragraph, {"r"})]
        joined = any(paragraph.find(f"pPr/rPr/{change}") is not None for change in ("del", "moveFrom"))
        held = runs if joined else []
        if joined:  # Its paragraph mark is deleted.
            continue
        name, level = _style(paragraph, by_id)
        raw = "".join(text for _, text in runs)
        text = raw.strip()
        new_page |= _is_on(paragraph, "pPr/pageBreakBefore") or raw.lstrip(" ").startswith("\f")
        bold = f"**{text}**" if 0 < len(text) < 70 and "\n" not in text and _is_bold(paragraph) else ""
        if name == "title" and not document.title and not classify(Line(text)):
            document.title = " ".join(text.split())
        elif (level or name == "title") and (text or paragraph.find("pPr/numPr") is not None):
            document.lines += [Line(" ".join(text.split()), level or _FURTHER_TITLE), BLANK]
        elif new_page and 0 < len(text) < 70 and text[-1].isalnum() and not _CONTENTS_STYLE.fullmatch(name):
            document.lines += [Line(bold or " ".join(text.split()), _AFTER_PAGE_BREAK), BLANK]
        elif text and not _CONTENTS_STYLE.fullmatch(name):
            document.lines += [*(Line(r.strip()) for r in (bold or _with_italics(runs)).splitlines()), BLANK]
        new_page = raw.rstrip(" ").endswith("\f") or (new_page and not text)
    document.lines += [Line(line) for line in _with_italics(held).splitlines()]
    if any(element.tag in ("ins", "del", "moveTo") for element in root.iter()):
        document.notes.append("Tracked changes are read as accepted.")
    return document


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


def _style(paragraph: Element, styles: dict[str, Element]) -> tuple[str, int]:
    """Its style's name and its heading level. Ids follow the user's language, and built-in names do not."""
    style_id, outline = _value(paragraph, "pPr/pStyle"), _value(paragraph, "pPr/outlineLvl")
    names = []
    for _ in range(10):  # Styles may be based on each other in a ring.
        style = styles.get(style_id, Element("none"))
        names.append((_value(style, "name") or style_id).lower())
        outline = outline or _value(style, "pPr/outlineLvl")
        if not outline and (named := _HEADING_STYLE.fullmatch(names[-1])):
            outline = str(int(named[1] or 1) - 1)
        if outline or not (style_id := _value(style, "basedOn")):
            break
    is_heading = outline in tuple("012345678") and not _CONTENTS_STYLE.fullmatch(names[0])
    return names[0], int(outline) + 1 if is_heading else 0
