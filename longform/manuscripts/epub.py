"""EPUB books, read in the order of their spine."""

import posixpath
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from longform.errors import InputError
from longform.manuscripts.archive import Archive
from longform.manuscripts.document import BLANK, SET_APART, Document, Entry, Line
from longform.manuscripts.headings import classify
from longform.manuscripts.plain import tidy
from longform.manuscripts.remarks import left_out
from longform.words import count_words
from slop.decoding import decode
from slop.errors import SlopError

CONTAINER = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"
_BLOCKS = {"p", "div", "li", "tr", "blockquote", "section", "article", "body", "pre", "hr", "dd", "dt"}
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_UNSEEN = {"head", "script", "style", "nav", "svg", "rt", "rp"}
_WITHIN_HEADING = 100  # characters
_NOT_STORY = re.compile(
    r"\b(?:toc|cover|titlepage|halftitlepage|copyright-page|imprint|colophon|dedication|acknowledgments"
    r"|noteref|footnotes?|endnotes|rearnotes|pagebreak|pagenum|pg-boilerplate)\b"
)


class _Link(NamedTuple):
    href: str
    label: str
    depth: int


def read_epub(archive: Archive) -> Document:
    rootfile = archive.xml(CONTAINER).find(".//rootfile")
    package_path = "" if rootfile is None else rootfile.get("full-path", "")
    package = archive.xml(package_path or "package file")
    items = {item.get("id"): item for item in package.iter("item")}
    paths = {key: _resolve(package_path, item.get("href", "")) for key, item in items.items()}
    locked = archive.xml(_ENCRYPTION).iter("CipherReference") if _ENCRYPTION in archive else ()
    encrypted = {unquote(reference.get("URI", "")) for reference in locked}
    document = Document([], " ".join(package.findtext(".//title", "").split()))
    places: dict[tuple[str, str], int] = {}
    unread = 0
    for reference in package.iter("itemref"):
        key = reference.get("idref")
        if key not in items:
            raise archive.damaged(f"its spine names {key}, which it does not hold")
        if paths[key] in encrypted:
            raise InputError(f"{archive.path} is locked with DRM. Import a copy that is not.")
        is_aside = reference.get("linear") == "no"
        if "html" not in items[key].get("media-type", "html") or (is_aside and paths[key] not in archive):
            continue
        page = _page(archive, paths[key])
        unread += page.left_out + is_aside * sum(count_words(line.text) for line in page.lines)
        if page.lines and not is_aside:
            places |= {(paths[key], name): len(document.lines) + at for name, at in page.anchors.items()}
            document.lines += page.lines
    # A book may have both kinds of contents list, of which the fuller is taken.
    lists = [(paths[key], _links(archive, item, paths[key])) for key, item in items.items()]
    document.contents = max((_entries(*one, places, document.lines) for one in lists), key=len, default=[])
    document.remarks += left_out(
        "readings, and what is marked as contents, notes or publisher's pages", unread
    )
    return document


def _links(archive: Archive, item: Element, path: str) -> list[_Link]:
    """The item's entries, if it is a contents list."""
    if item.get("media-type") == "application/x-dtbncx+xml" and path in archive:
        return list(_points(archive.xml(path)))
    return _page(archive, path).links if "nav" in item.get("properties", "").split() else []


def _points(root: Element) -> Iterator[_Link]:
    stack = [(root, 0)]
    while stack:
        element, depth = stack.pop()
        if element.tag == "navPoint":
            depth += 1
            if (content := element.find("content")) is not None:
                yield _Link(content.get("src", ""), element.findtext("navLabel/text", ""), depth)
        stack.extend((child, depth) for child in reversed(element))


def _entries(
    base: str, links: list[_Link], places: dict[tuple[str, str], int], lines: list[Line]
) -> list[Entry]:
    entries, seen = [], set()
    for href, label, depth in links:
        page, anchor = _resolve(base, href), unquote(href.partition("#")[2])
        at = places.get((page, anchor), None if page in seen else places.get((page, "")))
        seen.add(page)
        if at is not None and at < len(lines):
            entries.append(Entry(at, " ".join(tidy(label).split()), depth))
    return sorted(entries, key=lambda entry: entry.at)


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
    page.lines += [page.picture, BLANK] if page.picture and not page.lines and not page.left_out else []
    return page


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[Line] = []
        self.anchors = {"": 0}
        """The line that each id belongs to."""
        self.links: list[_Link] = []
        """Those of its contents list."""
        self.left_out = 0
        self._pieces: list[str] = []
        self._late: list[str] = []
        """Ids far into this block, which belong to the next."""
        self._level = 0
        self.picture: Line | None = None
        """A heading for the next block, if that is not one itself."""
        self._in_contents = False
        self._in_link = False
        self._lists = 0
        self._skipping = ""
        self._depth = 0
        self._keeps_lines = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        classes = [name for name in given.get("class", "").split() if name in ("pagenum", "pg-boilerplate")]
        role = " ".join([given.get("epub:type", ""), given.get("role", ""), *classes])
        self._list_entry(tag, given, role)
        if tag in ("img", "image") and self._skipping in ("", "svg"):
            self._note_picture(given.get("alt", ""))
        if self._skipping in ("rt", "rp") and tag in ("rt", "rp", "rb"):  # These need no end tags.
            self._skipping = ""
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
        # An entry that points into notes or the like must not name the story's next line.
        is_in_story = self._skipping in ("", "svg") or tag in ("a", "span") or "pagebreak" in role
        if (name := given.get("id") or given.get("name")) and is_in_story:
            if sum(map(len, self._pieces[:200])) < _WITHIN_HEADING:
                self.anchors.setdefault(name, len(self.lines))
            else:
                self._late.append(name)

    def _list_entry(self, tag: str, given: dict[str, str], role: str) -> None:
        if tag == "nav":
            self._in_contents = "toc" in role or not role.strip()
        self._lists += tag in ("ol", "ul")
        if tag == "a" and self._in_contents and "href" in given:
            self._in_link = True
            self.links.append(_Link(given["href"], "", max(1, self._lists)))

    def _note_picture(self, alt: str) -> None:
        """A picture stands for a heading if it is described as one, or opens the page."""
        alt = " ".join(alt.split())
        named = (heading := classify(Line(alt))) is not None and heading.kind in ("chapter", "extra")
        if (named or not self.lines) and not "".join(self._pieces).strip():
            level = self._level or SET_APART
            self.picture = Line(alt if named else "", level)

    def handle_endtag(self, tag: str) -> None:
        self._in_link &= tag != "a"
        self._in_contents &= tag != "nav"
        self._lists -= tag in ("ol", "ul")
        if self._skipping:
            self._depth -= tag == self._skipping or (tag == "ruby" and self._skipping in ("rt", "rp"))
            self._skipping = self._skipping if self._depth else ""
        elif tag in _LEVELS or (tag in _BLOCKS and not self._level):
            self.end_block()
            self._level, self._keeps_lines = 0, False
        elif tag in ("i", "em") and not self._level:
            self._pieces.append("*")
        elif tag == "td":
            self._pieces.append(" ")

    def handle_data(self, data: str) -> None:
        if self._in_link:
            self.links[-1] = self.links[-1]._replace(label=self.links[-1].label + data)
        if not self._skipping:
            self._pieces.append(data if self._keeps_lines else data.replace("\n", " "))
        elif self._skipping not in ("head", "script", "style"):
            self.left_out += count_words(data)

    def end_block(self) -> None:
        rows = [" ".join(row.split()) for row in tidy("".join(self._pieces)).split("\n")]
        self._pieces = []
        if any(rows):
            if self.picture and not self._level and not classify(Line(rows[0])):
                self.lines += [self.picture, BLANK]
            self.picture = None
            self.lines += [*(Line(row, self._level) for row in rows if row or self._keeps_lines), BLANK]
        self.anchors |= dict.fromkeys(self._late, len(self.lines))
        self._late = []
