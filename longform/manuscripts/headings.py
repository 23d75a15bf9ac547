"""Which lines look like headings, each judged on its own, and the numbers that they give."""

import difflib
import functools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from longform.manuscripts.document import LONGEST_TITLE, WIDE, Document, Line, columns
from longform.manuscripts.heading_words import any_of, entries
from longform.manuscripts.numerals import HAN_SIGNS, folded, is_mistyped_numeral, leading_numeral

Kind = Literal["chapter", "part", "section", "number", "extra", "matter", "title"]
"""`Chapter 4`; `Book Two`; `Letter 3`; `IV.`; `Prologue`; `Acknowledgements`; any other heading."""
_COUNTED: tuple[Kind, ...] = ("chapter", "part", "section")
_pattern = functools.partial(re.compile, flags=re.IGNORECASE)

_WORD = "|".join(f"(?P<{kind}>{any_of(kind)})" for kind in _COUNTED)
_WORD_FIRST = _pattern(rf"(?:{_WORD})(?:[ _#:№-]+|(?<=\.)|(?=\d))(?:{any_of('before')} )?")
_WORD_SECOND = _pattern(rf"\.? +(?:{_WORD})(?!\w)")
_AROUND = [
    (kind, _pattern(entry.replace("#", rf"\s*(\d{{1,4}}|[{HAN_SIGNS}]{{1,8}})\s*")))
    for kind in _COUNTED
    for entry in entries(kind)
    if "#" in entry
]
_BEFORE = _pattern(rf"{any_of('before')}(?:\s+|(?=第))|§ ?")
_EXTRA = _pattern(
    rf"(?:(?P<count>\w+) (?={any_of('extra')}))?(?P<name>{any_of('opening', 'closing', 'extra')})(?![a-z])"
)
_ITS_NUMBER = re.compile(rf"\s*之?[\d{HAN_SIGNS}]{{0,4}}")
_MATTER = _pattern(
    rf"(?P<name>{any_of('note', 'matter', 'plan', 'contents')})(?P<rest>\s*[:：(（—–].*| - .*)?"
)
_CONTINUED = _pattern(rf"\W*{any_of('continued')}\W*")
_AND_LAST = _pattern(rf",? {any_of('and_last')}(?!\w)")
_SEPARATOR = re.compile(r"\s*[:.)\]|/·•–—：．、・（(「『《【―-]|\s{2,}|[\t\u3000]")
_DECORATION = "*_=~-–—•·#＃[]<>| \t\u3000"
_BRACKETED = re.compile(
    r"[【〔〖［（《〈]([^【〔〖［（《〈]{1,60}?)[】〕〗］）》〉]|\((\w{1,4})\)|[「『](第\w{1,8}[章話话回])[」』]"
)
_SPACED_OUT = re.compile(rf"(?:[A-ZА-Я] ){{3,}}[A-ZА-Я]\b|{WIDE.pattern}\s+{WIDE.pattern}(?=\s|$)")
_AFTER_NAME = re.compile(r"(?P<name>.{1,40}?)(?: ?[:|] | [-–—] |\s(?=第))(?P<heading>.+)")
_PUNCTUATION = re.compile("[，。！？…；：”」]")
_TAG = _pattern(r"</?(?:center|b|strong|i|em|u|p|div|span)\b[^<>]*>")
_ORNAMENTS = re.compile(r"^[\u2500-\u27bf\s、]+|[\u2500-\u27bf\s]+$")
_EMOJI = re.compile("[\U0001f300-\U0001faff\ufe0f]")
_ROMAN_SIGNS = {sign: unicodedata.normalize("NFKC", chr(sign)) for sign in range(0x2160, 0x217C)}
_NEARLY = re.compile(r"(?P<word>[^\W\d_]{4,12}) +(?P<number>\w{1,20})(?P<rest>.*)")
_UNSPACED_PROSE = re.compile(rf"\s*(?:(?![第：\s])(?:{WIDE.pattern}|[“”])){{8}}.*[。”」]")
"""Most lines of a Chinese or Japanese book, which are told quickly."""
_LONGEST = 200
_WRAPPED_AT = 39  # columns, at the least


@dataclass(frozen=True)
class Heading:
    at: int
    """Its line's index."""
    kind: Kind
    text: str
    level: int = 0
    number: int | None = None
    word: str = ""
    """The word that gives its kind, in small letters. For a bare number, the kind of numeral."""
    rest: str = ""
    """What follows the number or that word."""
    doubtful: bool = False
    """It counts only where its number is due: it may be a sentence, or a slip of the keys."""
    own_line: bool = True
    """False if the contents list names it, and its line is already story."""
    echoes: tuple[int, ...] = ()
    """Later lines that head the same chapter again."""

    @property
    def title(self) -> str:
        return self.rest.strip(f":.)/：．、{_DECORATION}")

    @property
    def end(self) -> int:
        """The first line after it."""
        return max((self.at, *self.echoes)) + self.own_line

    @property
    def name(self) -> object:
        """What it shares with another heading of the same chapter."""
        if self.number is None:
            return folded(self.text) if self.kind == "title" else self.word
        return (self.word, self.number) if self.kind in ("part", "section") else self.number

    def is_one_of(self, words: str) -> bool:
        """Whether its word is in this list of `heading_words.toml`."""
        return bool(_listed(words).fullmatch(self.word))


@functools.cache
def _listed(words: str) -> re.Pattern[str]:
    return _pattern(any_of(words))


class _Count(NamedTuple):
    kind: Kind
    word: str
    number: int
    rest: str


def find_headings(document: Document) -> list[Heading]:
    lines = document.lines
    found: dict[int, Heading] = {}
    short: list[int] = []
    above = None
    for at, line in enumerate(lines):
        if not (line.level or line.text):
            continue
        if not line.level and _UNSPACED_PROSE.fullmatch(line.text):
            above = None
            continue
        before = lines[at - 1].text if at and at - 1 not in found else ""
        # In wrapped text, a line may begin with anything if the line before it ran on.
        runs_on = document.wrapped and before and (before[-1].isalpha() or before[-1] in ",;，、")
        if not line.level and runs_on and columns(before) > _WRAPPED_AT:
            continue
        heading = classify(line, at)
        if heading and document.wrapped and not line.level and at + 1 < len(lines):
            after = lines[at + 1].text
            if (heading.doubtful and after) or (
                before and after[:1].islower() and len(line.text) > _WRAPPED_AT
            ):
                heading = None
        if len(line.text) < 80 and (not heading or heading.kind == "title"):
            short.append(at)
            if above and above.level and not heading and folded(above.text) == folded(line.text) != "":
                heading = replace(above, at=at)
        if above := heading:
            found[at] = above
    words = Counter(heading.word for heading in found.values() if heading.kind == "chapter").most_common(1)
    late = (_mistyped(lines[at], at, words[0][0]) for at in short) if words else _after_name(lines, short)
    found |= {heading.at: heading for heading in late if heading}
    return [found[at] for at in sorted(found)]


def _after_name(lines: Sequence[Line], short: Sequence[int]) -> list[Heading]:
    """Headings that follow the book's name, as in `Tides: Chapter 2`."""
    by_name: dict[str, list[Heading]] = defaultdict(list)
    for at in short:
        if not lines[at].level and (found := _AFTER_NAME.fullmatch(text := undecorated(lines[at].text))):
            heading = classify(Line(found["heading"]), at)
            if heading and heading.kind == "chapter" and not heading.doubtful:
                by_name[found["name"]].append(replace(heading, text=text))
    return [heading for headings in by_name.values() if len(headings) > 1 for heading in headings]


def _mistyped(line: Line, at: int, word: str) -> Heading | None:
    """A heading with one slip, as `Chapte 6` or `Chapter l0`, where the others say `word`."""
    text = undecorated(line.text)
    found = _NEARLY.fullmatch(re.sub(rf"(?i)^({re.escape(word)})(?=[ivxl]+\b)", r"\1 ", text))
    if not found or not _is_title(found["rest"], marked=False):
        return None
    heading = Heading(at, "chapter", text, line.level, None, word, found["rest"], doubtful=not line.level)
    if numeral := leading_numeral(found["number"]):
        is_near = difflib.SequenceMatcher(None, found["word"].lower(), word).ratio() >= 0.8
        is_slip = is_near and not text.lower().startswith(f"{word} ")
        return replace(heading, number=numeral.value) if is_slip else None
    return heading if found["word"].lower() == word and is_mistyped_numeral(found["number"]) else None


def as_sequel(heading: Heading) -> Heading | None:
    """Read it as following a chapter of its number, like `Chapter 2 Summary` or `Chapter 2: Ebb (cont.)`."""
    about = classify(Line(heading.title)) if heading.rest.startswith(" ") else None
    if about and about.kind == "matter":
        return replace(heading, kind="matter", number=None, word=about.word, rest=heading.rest)
    return None if _CONTINUED.fullmatch(re.split("[(（]", heading.text)[-1]) else heading


def undecorated(text: str) -> str:
    text = _TAG.sub("", text).replace("**", "").translate(_ROMAN_SIGNS).strip(_DECORATION)
    return _ORNAMENTS.sub("", text).strip(_DECORATION)


def classify(line: Line, at: int = 0) -> Heading | None:
    is_quoted = line.text.startswith("> ") and not line.text.endswith("<")
    if (len(line.text) > _LONGEST or is_quoted) and not line.level:
        return None
    text, level = undecorated(line.text[: 2 * _LONGEST]), line.level
    bare = _EMOJI.sub("", text.replace("’", "'")).strip()
    if "①" <= bare[:1] <= "⑳":
        bare = f"({ord(bare[0]) - ord('①') + 1}){bare[1:]}"
    if bracketed := _BRACKETED.match(bare):
        bare = (
            f"{bracketed[bracketed.lastindex or 0].strip()}\u3000{bare[bracketed.end() :].lstrip()}".rstrip()
        )
    if before := _BEFORE.match(bare):
        bare = bare[before.end() :]
    count = _innermost(bare) or (None if before and before[0][0] != "§" else _bare_number(bare))
    if (not count or count.word == "roman") and (spaced := _SPACED_OUT.match(bare)):
        bare = "".join(spaced[0].split()) + bare[spaced.end() :]
        count = _innermost(bare)
    if count:
        if _CONTINUED.fullmatch(count.rest):
            return None
        sure = _is_title(count.rest, bool(level), bare=count.kind == "number")
        if count.word == "digits" and re.fullmatch(r" +[A-ZА-ЯÀ-Þ].{0,50}\w", count.rest):
            sure = True
        if sure or (count.kind == "chapter" and _may_be_title(count.rest)):
            return Heading(at, count.kind, text, level, count.number, count.word, count.rest, not sure)
    if (extra := _EXTRA.match(bare)) and (not extra["count"] or leading_numeral(extra["count"])):
        rest = bare[extra.end() :]
        after = _ITS_NUMBER.sub("", rest, count=1) if WIDE.match(extra["name"]) and rest[:1].strip() else rest
        # A title may follow with no space, after a word that begins no sentences.
        may_adjoin = after != rest or extra["name"].endswith(("章", "番外"))
        if (may_adjoin or not after[:1].isalnum()) and _is_title(after, bool(level)):
            return Heading(at, "extra", text, level, None, extra["name"].lower(), rest)
    if not before and (matter := _MATTER.fullmatch(bare.rstrip(":.： "))):
        heading = Heading(at, "matter", text, level, None, matter["name"].lower(), matter["rest"] or "")
        may_run_on = heading.is_one_of("note") or (level and not heading.is_one_of("also_in_stories"))
        if may_run_on if heading.rest else (level or not is_sentence(text)):
            return heading
    return Heading(at, "title", text, level) if level and len(line.text) <= LONGEST_TITLE else None


def _innermost(text: str) -> _Count | None:
    """The chapter in `Book 2, Chapter 3` or `4. Chapter 3`; else whatever the text counts."""
    count = _counted(text)
    if count and count.kind != "part":
        return count
    outer = count or _bare_number(text)
    if outer and (count or (outer.word == "digits" and outer.rest.startswith(". "))):
        # A Chinese volume's title may come between.
        inner = _counted(re.sub(r"^(?:[^第，。]{0,20}(?=第)|\W+)", "", outer.rest))
        if inner and inner.kind == "chapter":
            return inner
    return count


def _counted(text: str) -> _Count | None:
    """Read `Chapter 4`, `Viertes Kapitel` or `第四章`."""
    text = _AND_LAST.sub("", text, count=1)
    if not text.isascii():
        for kind, pattern in _AROUND:
            if (found := pattern.match(text)) and (numeral := leading_numeral(found[1])):
                word = "".join(found[0].replace(found[1], "").split())
                return _Count(kind, word, numeral.value, text[len(found[0].rstrip()) :])
    if found := _WORD_FIRST.match(text):
        rest = re.sub(r"(?i)^(\d{1,4})[a-f]\b", r"\1", text[found.end() :])
        if numeral := leading_numeral(rest):
            return _Count(*_kind_and_word(found), numeral.value, rest[numeral.length :])
    elif (numeral := leading_numeral(text)) and (found := _WORD_SECOND.match(text, numeral.length)):
        kind, word = _kind_and_word(found)
        is_ordinal = numeral.form == "ordinal" or (numeral.form != "words" and not found[0].startswith(" "))
        is_ordinal |= numeral.form == "digits" and not text[: numeral.length].isdecimal()
        rest = text[found.end() :]
        if is_ordinal and not (_WORD_FIRST.match(text, found.start(kind)) and leading_numeral(rest.lstrip())):
            return _Count(kind, word, numeral.value, rest)
    return None


def _kind_and_word(found: re.Match[str]) -> tuple[Kind, str]:
    return next((kind, found[kind].lower()) for kind in _COUNTED if found[kind])


def _bare_number(text: str) -> _Count | None:
    numeral = leading_numeral(text)
    return numeral and _Count("number", numeral.form, numeral.value, text[numeral.length :])


def _is_title(rest: str, marked: bool, bare: bool = False) -> bool:
    """Whether what follows `Chapter two` is a title, and not the rest of a sentence."""
    if not rest.strip(". "):
        return True
    if WIDE.search(rest):
        apart = bool(_SEPARATOR.match(rest)) or rest[0] == " "
        if bare:
            return (
                apart
                and not rest[1:2].isdecimal()
                and (marked or (len(rest) <= 30 and not is_sentence(rest)))
            )
        return marked or apart or (len(rest) <= 20 and not _PUNCTUATION.search(rest))
    if _SEPARATOR.match(rest):
        return not (bare and not marked and (is_sentence(rest) or rest[1:2].isalnum()))
    if bare:
        return rest.isupper() and rest[0] == " " and not rest.endswith(("!", '"', "”"))
    return marked or (rest[0] == " " and not rest[1].islower() and not is_sentence(rest))


def _may_be_title(rest: str) -> bool:
    """Whether it could be a title: `What is it?` or `, in which we sail`, but not `was the worst.`"""
    if WIDE.search(rest):
        return len(rest) <= 40 and not re.search("。|[，：]$", rest)
    words = rest.lstrip(", ")
    return words != rest and bool(words) and (not words[0].islower() or words[-1].isalnum() or rest[0] == ",")


def is_sentence(text: str) -> bool:
    """Whether it ends as a sentence does, and is neither in capitals nor in title case."""
    if text.rstrip("”’」』）*_").endswith(tuple("。，；")):
        return True
    words = [word for word in text.split() if word[0].isalpha()]
    small = sum(word[0].islower() for word in words)
    return text.rstrip("\"”’'*_").endswith(tuple(".,;!?…")) and (
        small >= len(words) / 2 > 0 or len(words) == 1
    )
