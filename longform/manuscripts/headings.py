"""Which lines look like headings, each judged on its own, and the numbers that they give."""

import functools
import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from text_to_num import alpha2digit

from longform.manuscripts.document import LONGEST_TITLE, Document, Line

_UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_NTH = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ROWS = (
    f"{_UNITS} seventeen eighteen nineteen",
    f"{_NTH} fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth",
)
_SMALL = {word: n for row in _ROWS for n, word in enumerate(row.split(), 1)}
_SMALL["zero"] = 0
_ROUND = {w: 10 * n for n, ten in enumerate(_TENS.split(), 2) for w in (ten, f"{ten[:-1]}ieth")}
_WORDS = _SMALL | _ROUND
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}
_HAN_DIGITS = dict(zip("零一二三四五六七八九", range(10), strict=True)) | {"〇": 0, "两": 2}
_HAN_POWERS = {"十": 10, "百": 100, "千": 1000}

_DIGITS = "|".join(word for row in _ROWS for word in row.split()[:9])
_BELOW_100 = rf"(?:(?:{'|'.join(_ROUND)})(?:[- ‐‑–]?(?:{_DIGITS}))?|{'|'.join(_SMALL)})\b"
_IN_WORDS = rf"(?:(?:one|two|three|a) hundred(?: and)?(?: {_BELOW_100})?|{_BELOW_100})"
_IN_ROMAN = r"(?=[ivxlc])c{0,3}(?:x[cl]|l?x{0,3})(?:i[xv]|v?i{0,3})(?<=[ivxlc])"
NUMBER = rf"(?:\d{{1,4}}(?:st|nd|rd|th)?|{_IN_WORDS}|{_IN_ROMAN})(?![^\W_]|['’]\w)"
"""To be matched in any letter case."""
HAN_NUMBER = rf"(?:\d{{1,4}}|[{''.join(_HAN_DIGITS)}{''.join(_HAN_POWERS)}]{{1,8}})"
_NUMBER_WORD = re.compile("|".join(sorted([*_WORDS, "hundred"], key=len, reverse=True)))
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
_IN_OTHER_WORDS = re.compile(
    rf"(?P<lead>(?:{_CHAPTER}|{_PART}) )?(?P<words>[^\W\d_]+(?:[- ][^\W\d_]+){{0,3}})", re.IGNORECASE
)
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


def kind_of(numeral: str) -> str:
    if numeral[0].isdecimal():
        return "digits"
    return "roman" if set(numeral.lower()) <= _ROMAN.keys() else "words"


def value_of(numeral: str) -> int:
    """The value of a match of `NUMBER` or `HAN_NUMBER`."""
    numeral = numeral.lower()
    total = 0
    if kind_of(numeral) == "digits":
        return int(numeral.rstrip("stndrh"))
    if kind_of(numeral) == "roman":
        values = [_ROMAN[letter] for letter in numeral]
        return sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))
    if numeral[0] in _HAN_DIGITS or numeral[0] in _HAN_POWERS:
        digit = 0
        for sign in numeral:
            if sign in _HAN_POWERS:
                total, digit = total + (digit or 1) * _HAN_POWERS[sign], 0
            else:
                digit = 10 * digit + _HAN_DIGITS[sign]
        return total + digit
    for word in _NUMBER_WORD.findall(numeral):
        total = max(total, 1) * 100 if word == "hundred" else total + _WORDS[word]
    return total


@functools.lru_cache(maxsize=1024)
def value_in_other_words(words: str) -> int | None:
    """The number that these German, French or Spanish words spell, as a cardinal or an ordinal."""
    spelt = (
        re.fullmatch(r"(\d{1,4})\S{0,4}", alpha2digit(words.lower(), code, 0)) for code in ("de", "fr", "es")
    )
    return next((int(found[1]) for found in spelt if found), None)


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
    in_digits = _with_digits(text)
    for kind, pattern in _NUMBERED:
        found = pattern.fullmatch(in_digits)
        if not found:
            continue
        if _CONTINUED.fullmatch(rest := found["rest"]):
            return None
        sure = _is_title(rest, bool(level), bare=kind == "number")
        if sure or (kind == "chapter" and _may_be_title(rest)):
            label = text.split()[0].lower() if kind == "part" else kind_of(found["n"])
            label = "words" if kind != "part" and in_digits != text else label
            title = rest.strip(f":.)/{_DECORATION}")
            return Heading(at, kind, text, level, value_of(found["n"]), label, title, doubtful=not sure)
    if (extra := _NAMED_EXTRA.fullmatch(text)) and _is_title(extra["rest"], bool(level)):
        return Heading(at, "extra", text, level, None, extra["name"].lower(), extra["rest"].strip(":. "))
    if _MATTER.fullmatch(text.lower().replace("’", "'").rstrip(":.")) and (level or not is_sentence(text)):
        return Heading(at, "matter", text, level)
    return Heading(at, "title", text, level) if level and len(line.text) <= LONGEST_TITLE else None


def _with_digits(text: str) -> str:
    """Turn `Chapitre treize` into `Chapitre 13`. Without a word for chapter, a number must stand alone."""
    if found := _IN_OTHER_WORDS.match(text):
        start = found.start("words")
        for word in reversed(list(re.finditer(r"[^ -]+", found["words"]))):
            end = start + word.end()
            fits = (
                found["lead"]
                or word.end() == len(found["words"])
                or text[end:].lower().startswith(" kapitel")
            )
            if fits and (number := value_in_other_words(text[start:end])) is not None:
                return f"{text[:start]}{number}{text[end:]}"
    return text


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
    """Whether it could be a title: `What is it?` or `, in which we sail`, but not `was the worst.`"""
    words = rest.lstrip(", ")
    return words != rest and bool(words) and (not words[0].islower() or words[-1].isalnum())


def is_sentence(text: str) -> bool:
    """Whether it ends as a sentence does, and is neither in capitals nor in title case."""
    words = [word for word in text.split() if word[0].isalpha()]
    small = sum(word[0].islower() for word in words)
    return text.rstrip("\"”’'*_").endswith(tuple(".,;!?…")) and (
        small >= len(words) / 2 > 0 or len(words) == 1
    )
