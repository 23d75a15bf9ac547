"""Numbers as headings write them: in digits, Roman or Chinese numerals, or words."""

import functools
import re
import unicodedata
from typing import Literal, NamedTuple

from longform.manuscripts.heading_words import LANGUAGES

_MOST_IN_WORDS = 399
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}
_HAN_DIGITS = {
    sign: value for row in ("零一二三四五六七八九", "〇壹贰叁肆伍陆柒捌玖") for value, sign in enumerate(row)
} | {"两": 2, "兩": 2, "弐": 2, "壱": 1, "○": 0}
_HAN_POWERS = {"十": 10, "拾": 10, "廿": 20, "卅": 30, "百": 100, "佰": 100, "千": 1000}
HAN_SIGNS = "".join([*_HAN_DIGITS, *_HAN_POWERS])

_WHOLE = r"(?![^\W_]|['’]\w)"
_DIGITS = re.compile(
    rf"(\d{{1,4}})(?:st|nd|rd|th|er|[èe]?re|[èe]me|e|\.?[º°ª]|-?[ая]?я)?{_WHOLE}|(0\d{{1,3}})(?!\d)",
    re.IGNORECASE,
)
_IN_ROMAN = re.compile(
    r"(?=[ivxlc])(c{0,3}(?:x[cl]|l?x{0,3})(?:i[xv]|v?i{0,3}))(?<=[ivxlc])"
    rf"(?:(?-i:(?<=^I)(?:er|è?re)))?{_WHOLE}",
    re.IGNORECASE,
)
_CYRILLIC_LOOKALIKES = str.maketrans("ХІ", "XI")
_IN_HAN = re.compile(f"[{HAN_SIGNS}]{{1,8}}")
_WORD = re.compile(rf"[- ‐‑–]?[^\W\d_]{{1,40}}{_WHOLE}")
_LONGEST = 7  # words, as in trois cent quatre-vingt-dix-neuf


class Numeral(NamedTuple):
    value: int
    form: Literal["digits", "roman", "han", "words", "ordinal"]
    length: int
    """In characters."""


def leading_numeral(text: str) -> Numeral | None:
    """The number that the text begins with."""
    if found := _DIGITS.match(text):
        return Numeral(int(found[1] or found[2]), "digits", found.end())
    if found := _IN_ROMAN.match(text[:30].translate(_CYRILLIC_LOOKALIKES)):
        values = [_ROMAN[letter] for letter in folded(found[1])]
        total = sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))
        return Numeral(total, "roman", found.end())
    if found := _IN_HAN.match(text):
        return Numeral(_han_value(found[0]), "han", found.end())
    spelt, beginnings = _in_words()
    numeral, key, end = None, "", 0
    for _ in range(_LONGEST):
        if not (word := _WORD.match(text, end)) or (key := key + folded(word[0])) not in beginnings:
            break
        end = word.end()
        numeral = spelt[key]._replace(length=end) if key in spelt else numeral
    return numeral


def is_mistyped_numeral(word: str) -> bool:
    """Whether it is a slip such as `l0`, `IIII` or `Fuor`."""
    if re.fullmatch(r"[IVXLCl1]{2,8}|[\dOolI]*\d[\dOolI]*", word):
        return True
    return not _shortened(folded(word)).isdisjoint(_near_numbers())


@functools.lru_cache(maxsize=4096)
def folded(text: str) -> str:
    """Its letters and digits alone, small and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))))


def _han_value(signs: str) -> int:
    total = digit = 0
    for sign in signs:
        if sign in _HAN_POWERS:
            total, digit = total + (digit or 1) * _HAN_POWERS[sign], 0
        else:
            digit = 10 * digit + _HAN_DIGITS[sign]
    return total + digit


@functools.cache
def _near_numbers() -> set[str]:
    return {
        near for key, numeral in _in_words()[0].items() if numeral.value < 100 for near in _shortened(key)
    }


def _shortened(word: str) -> set[str]:
    """The word, and it without any one letter after its first. Words one slip apart share one of these."""
    return {word, *(word[:at] + word[at + 1 :] for at in range(1, len(word)))}


@functools.cache
def _in_words() -> tuple[dict[str, Numeral], set[str]]:
    """Every number as ICU spells it in each language, folded; and all the ways in which one begins."""
    from icu4py.messageformat import MessageFormat

    spelt: dict[str, Numeral] = {}
    for code, language in LANGUAGES.items():
        spellings = [
            (folded(a), folded(b)) for a, others in language.get("spellings", {}).items() for b in others
        ]
        for rules in (*language.get("cardinals", ()), *language.get("ordinals", ())):
            speller = MessageFormat(f"{{n,spellout,%spellout-{rules}}}", code)
            is_cardinal = rules in language["cardinals"]
            keys = [(n, folded(speller.format({"n": n}))) for n in range(_MOST_IN_WORDS + 1)]
            if language.get("joins_ordinals") and not is_cardinal:
                keys += [(n, keys[n - n % 10][1] + keys[n % 10][1]) for n in range(11, 100) if n % 10]
            for value, key in keys:
                numeral = Numeral(value, "words" if is_cardinal else "ordinal", 0)
                for one in (key, *(key.replace(a, b) for a, b in spellings if a in key)):
                    spelt.setdefault(one, numeral)
    return spelt, {key[:end] for key in spelt for end in range(1, len(key) + 1)}
