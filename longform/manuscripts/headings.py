"""Which lines look like headings, each judged on its own."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from longform.manuscripts.document import LONGEST_TITLE, Document, Line
from longform.manuscripts.numerals import HAN_NUMBER, NUMBER, kind_of, value_of

Kind = Literal["chapter", "number", "part", "extra", "matter", "title"]
"""`Chapter 4`; `IV.`; `Book Two`; `Prologue`; `Acknowledgements`; any other heading."""

_CHAPTER = (
    r"chapter|chap\.?|ch\.?|stave|episode"  # Then German, French, Spanish, Italian, Dutch, Polish, Russian.
    r"|kapitel|chapitre|cap[ií]tulo|capitolo|hoofdstuk|rozdział|глава"
)
_PART = r"part|book|volume|vol\.|act|section|canto|letter|day|teil|buch|partie|livre|parte|libro|часть"
_EXTRA = r"prolog(?:ue|o)?|epilog(?:ue|o)?|prólogo|[ée]p[ií]log(?:ue|o)|interlude|prelude|coda|пролог|эпилог"
_MATTER = re.compile(
    r"(?:table of )?contents|toc|(?:list of )?illustrations|(?:author's )?(?:preface|foreword|afterword)"
    r"|introduction|dedication|epigraph|acknowledge?ments?|about the (?:author|publisher|book)s?|cover"
    r"|(?:also|other books) by .{3,40}|(?:un)?copyright(?: page| notice)?|licen[cs]e|colophon"
    r"|imprint|(?:half ?)?title ?page|(?:foot|end) ?notes"
    r"|(?:author|transcriber|translator|editor)'?s'? notes?"
    r"|notes|a note (?:on|about) the (?:text|type|author)"
    r"|appendix(?: \w{1,4})?|glossary|index|bibliography|synopsis|outline|read ?me|summary"
    r"|dramatis personae|(?:cast of )?characters|(?:front|back) ?matter|inhalt(?:sverzeichnis)?|目录|目次"
)
_FORMS: tuple[tuple[Kind, str], ...] = (
    ("chapter", rf"(?:(?:{_PART}) {NUMBER}\W+|\d+\. )?(?:{_CHAPTER})[ _#:-]*(?:the )?(?P<n>{NUMBER})"),
    ("chapter", rf"(?:{_CHAPTER}) ?(?P<n>\d{{1,4}})[a-f]\b"),
    ("chapter", rf"(?:the )?(?P<n>{NUMBER})\.? (?:chapter|kapitel)\b"),
    ("part", rf"(?:{_PART}) (?:the )?(?P<n>{NUMBER})"),
    ("number", rf"(?:§ ?)?(?P<n>{NUMBER})"),
)
_NUMBERED = [(kind, re.compile(rf"{form}(?P<rest>.*)", re.IGNORECASE)) for kind, form in _FORMS]
_HAN = re.compile(
    rf"[第제] ?(?P<n>{HAN_NUMBER}) ?(?P<unit>[章回話话장화卷部])(?:[\s:：、.].*|[^，。]{{0,20}})"
)
_NAMED_EXTRA = re.compile(
    rf"(?:the )?(?:{NUMBER} (?=interlude))?"
    rf"(?P<name>{_EXTRA}|(?:last|final) chapter|chapter the last|序章|楔子|尾声|終章)\b(?P<rest>.*)",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"\s*[:.)\]|/·•–—-]|\s{2,}|\t")
_DECORATION = "*_=~-–—•·#[]<>| \t\u3000"
_TAG = re.compile(r"</?(?:center|b|strong|i|em|u|p|div|span)\b[^<>]*>", re.IGNORECASE)
_ORNAMENTS = re.compile(r"^[\u2500-\u27bf\s]+|[\u2500-\u27bf\s]+$")
_ROMAN_SIGNS = {sign: unicodedata.normalize("NFKC", chr(sign)) for sign in range(0x2160, 0x217C)}
_CONTINUED = re.compile(r"\W*cont(?:inued|['’]?d)?\W*", re.IGNORECASE)
_LONGEST = 200


@dataclass(frozen=True)
class Heading:
    at: int
    """Its line's index."""
    kind: Kind
    text: str
    level: int = 0
    number: int | None = None
    label: str = ""
    """The kind of numeral, the word for a part, or the name of an extra."""
    title: str = ""
    """What follows the number."""
    doubtful: bool = False
    """It could as well be a sentence that begins with `Chapter two`."""


def find_headings(document: Document) -> list[Heading]:
    found: list[Heading] = []
    before = ""
    for at, line in enumerate(document.lines):
        # In wrapped text, a line may begin with anything if the line before it ran on.
        runs_on = document.wrapped and len(before) > 45 and (before[-1].isalpha() or before[-1] in ",;")
        heading = classify(line, at) if line.level or (line.text and not runs_on) else None
        if heading and heading.doubtful and document.wrapped and _has_more(document, at):
            heading = None
        if heading:
            found.append(heading)
        before = "" if heading else line.text
    return found


def _has_more(document: Document, at: int) -> bool:
    return any(line.text for line in document.lines[at + 1 : at + 2])


def undecorated(text: str) -> str:
    text = _TAG.sub("", text).replace("**", "").translate(_ROMAN_SIGNS).strip(_DECORATION)
    return _ORNAMENTS.sub("", text).strip(_DECORATION)


def classify(line: Line, at: int = 0) -> Heading | None:
    is_quoted = line.text.startswith("> ") and not line.text.endswith("<")
    if (len(line.text) > _LONGEST or is_quoted) and not line.level:
        return None
    text, level = undecorated(line.text[: 2 * _LONGEST]), line.level
    if han := _HAN.fullmatch(text):
        return Heading(at, "part" if han["unit"] in "卷部" else "chapter", text, level, value_of(han["n"]))
    for kind, pattern in _NUMBERED:
        found = pattern.fullmatch(text)
        if not found:
            continue
        if _CONTINUED.fullmatch(rest := found["rest"]):
            return None
        sure = _is_title(rest, bool(level), bare=kind == "number")
        if sure or (kind == "chapter" and _may_be_title(rest)):
            label = text.split()[0].lower() if kind == "part" else kind_of(found["n"])
            title = rest.strip(f":.)/{_DECORATION}")
            return Heading(at, kind, text, level, value_of(found["n"]), label, title, doubtful=not sure)
    if (extra := _NAMED_EXTRA.fullmatch(text)) and _is_title(extra["rest"], bool(level)):
        return Heading(at, "extra", text, level, None, extra["name"].lower(), extra["rest"].strip(":. "))
    if _MATTER.fullmatch(text.lower().replace("’", "'").rstrip(":.")) and (level or not is_sentence(text)):
        return Heading(at, "matter", text, level)
    return Heading(at, "title", text, level) if level and len(line.text) <= LONGEST_TITLE else None


def _is_title(rest: str, marked: bool, bare: bool = False) -> bool:
    """Whether what follows `Chapter two` is a title, and not the rest of a sentence."""
    if not rest.strip(". "):
        return True
    if _SEPARATOR.match(rest):
        return not (bare and not marked and (is_sentence(rest) or rest[1:2].isalnum()))
    if bare:
        return rest.isupper() and rest[0] == " " and not rest.endswith(("!", '"', "”"))
    return marked or (rest[0] == " " and not rest[1].islower() and not is_sentence(rest))


def _may_be_title(rest: str) -> bool:
    """`What is it?` or `, in which we sail`, but not `was the worst.`"""
    words = rest.lstrip(", ")
    return words != rest and bool(words) and (not words[0].islower() or words[-1].isalnum())


def is_sentence(text: str) -> bool:
    """It ends as a sentence does, and is neither in capitals nor in title case."""
    words = [word for word in text.split() if word[0].isalpha()]
    small = sum(word[0].islower() for word in words)
    return text.rstrip("\"”’'*_").endswith(tuple(".,;!?…")) and (
        small >= len(words) / 2 > 0 or len(words) == 1
    )
