"""EPUB books, read in the order of their spine."""

import posixpath
import re
from html.parser import HTMLParser
from urllib.parse import unquote

from longform.errors import InputError
from longform.manuscripts.archive import Archive
from longform.manuscripts.document import BLANK, Document, Line
from longform.manuscripts.headings import classify
from longform.manuscripts.plain import tidy
from longform.words import count_words
from slop.decoding import decode
from slop.errors import SlopError

CONTAINER = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"
_BLOCKS = {"p", "div", "li", "tr", "blockquote", "section", "article", "body", "pre", "hr", "dd", "dt"}
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_UNSEEN = {"head", "script", "style", "nav", "svg", "rt"}
_NOT_STORY = re.compile(
    r"\b(?:toc|cover|titlepage|halftitlepage|copyright-page|imprint|colophon|dedication|acknowledgments"
    r"|noteref|footnotes?|endnotes|rearnotes|pagebreak|pagenum|pg-boilerplate)\b"
)


def read_epub(archive: Archive) -> Document:
    rootfile = archive.xml(CONTAINER).find(".//rootfile")
    package_path = "" if rootfile is None else rootfile.get("full-path", "")
    package = archive.xml(package_path or "package file")
    items = {item.get("id"): item for item in package.iter("item")}
    paths = {key: _resolve(package_path, item.get("href", "")) for key, item in items.items()}
    locked = archive.xml(_ENCRYPTION).iter("CipherReference") if _ENCRYPTION in archive else ()
    encrypted = {unquote(reference.get("URI", "")) for reference in locked}
    labels: dict[str, str] = {}
    for key, item in items.items():
        if item.get("media-type") == "application/x-dtbncx+xml" and paths[key] in archive:
            for point in archive.xml(paths[key]).iter("navPoint"):
                if (content := point.find("content")) is not None:
                    label = point.findtext("navLabel/text", "")
                    labels.setdefault(_resolve(paths[key], content.get("src", "")), label)
        elif "nav" in item.get("properties", "").split():
            for href, label in _page(archive, paths[key]).links:
                labels.setdefault(_resolve(paths[key], href), label)
    pages = []
    for reference in package.iter("itemref"):
        key = reference.get("idref")
        if key not in items:
            raise archive.damaged(f"its spine names {key}, which it does not hold")
        if paths[key] in encrypted:
            raise InputError(f"{archive.path} is locked with DRM. Import a copy that is not.")
        if reference.get("linear") != "no" and "html" in items[key].get("media-type", "html"):
            pages.append((" ".join(labels.get(paths[key], "").split()), _page(archive, paths[key])))
    document = Document([], " ".join(package.findtext(".//title", "").split()))
    # Where headings are pictures or styled paragraphs, the book's own contents list names the chapters.
    unheaded = sum(line.level > 0 for _, page in pages for line in page.lines) < len(pages) / 2
    for label, page in pages:
        if unheaded and label and page.lines and not page.lines[0].level:
            repeated = page.lines[0].text.lower() == label.lower() or classify(page.lines[0])
            page.lines[:1] = [Line(page.lines[0].text, 1)] if repeated else [Line(label, 1), page.lines[0]]
        document.lines += page.lines
    if left_out := sum(page.left_out for _, page in pages):
        document.notes.append(f"Left out: {left_out:,} words marked as contents, notes or publisher's pages.")
    return document


def _resolve(base: str, href: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), unquote(href.partition("#")[0])))


def _page(archive: Archive, name: str) -> "_Page":
    page = _Page()
    try:
        page.feed(decode(archive.read(name)))
        page.close()
    except (SlopError, AssertionError) as error:  # html.parser asserts on a malformed declaration.
        raise archive.damaged(f"{name}: {error}") from None
    page.end_block()
    return page


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self.links: list[tuple[str, str]] = []
        self.left_out = 0
        self._pieces: list[str] = []
        self._level = 0
        self._href: str | None = None
        self._skipping = ""
        self._depth = 0
        self._keeps_lines = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag == "a":
            self._href = given.get("href")
        classes = [name for name in given.get("class", "").split() if name in ("pagenum", "pg-boilerplate")]
        role = " ".join([given.get("epub:type", ""), given.get("role", ""), *classes])
        if self._skipping:
            self._depth += tag == self._skipping
        elif tag in _UNSEEN or (_NOT_STORY.search(role) and tag not in ("img", "hr", "br")):
            self._skipping, self._depth = tag, 1
        elif tag in _LEVELS or (tag in _BLOCKS and not self._level):
            self.end_block()
            self._level, self._keeps_lines = _LEVELS.get(tag, 0), tag == "pre"
            if tag == "hr" and self.lines:
                self.lines += [Line("* * *"), BLANK]
        elif tag == "br":
            self._pieces.append(" " if self._level else "\n")
        elif tag in ("i", "em") and not self._level:
            self._pieces.append("*")

    def handle_endtag(self, tag: str) -> None:
        if tag == "a":
            self._href = None
        if self._skipping:
            self._depth -= tag == self._skipping
            self._skipping = self._skipping if self._depth else ""
        elif tag in _LEVELS or (tag in _BLOCKS and not self._level):
            self.end_block()
            self._level, self._keeps_lines = 0, False
        elif tag in ("i", "em") and not self._level:
            self._pieces.append("*")
        elif tag == "td":
            self._pieces.append(" ")

    def handle_data(self, data: str) -> None:
        if self._href and data.strip():
            self.links.append((self._href, data))
        if not self._skipping:
            self._pieces.append(data if self._keeps_lines else data.replace("\n", " "))
        elif self._skipping not in ("head", "script", "style"):
            self.left_out += count_words(data)

    def end_block(self) -> None:
        rows = [" ".join(row.split()) for row in tidy("".join(self._pieces)).split("\n")]
        self._pieces = []
        if any(rows):
            self.lines += [*(Line(row, self._level) for row in rows if row or self._keeps_lines), BLANK]
