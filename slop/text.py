"""Tokenising, done once and in numpy: a word is a 64-bit hash and a span, never a Python string."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, wraps
from hashlib import blake2b
from string import ascii_letters
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from slop.language import language_of, word_spans
from slop.language.scripts import NOT_LATIN_BLOCKS

T = TypeVar("T")
Hashes = NDArray[np.uint64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

OTHER_SCRIPT = 1
OTHER_SHARE = 0.05
"""With no more of its characters in other scripts, a text is read as its Latin words."""
_SYMBOL = 2
_LOOKALIKES = {
    "'": "`‘’‚‛′ʼ＇",
    '"': "“”„‟«»",
    "-": "‐‑‒–—―−⸺",
    ".": "…",
    " ": "\t\r\v\f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B))),
    "*": "_>\u200b\u2060\ufeff",
    "o": "øœ",
    "a": "æ",
    "s": "ß",
    "l": "ł",
    "i": "ı",
}
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MIX_SHIFT = np.uint64(29)
_FIRST_BYTES = np.array([(1 << 8 * n) - 1 for n in range(9)], dtype=np.uint64)
_LOWER_CASE = np.uint64(0x2020202020202020)
_UNIFORM = bytes.maketrans(b"`\nABCDEFGHIJKLMNOPQRSTUVWXYZ", b'" abcdefghijklmnopqrstuvwxyz')


@cache
def _folding() -> Bytes:
    """One ASCII byte for each character, so that offsets in the folded text are offsets in the original."""
    table = np.full(0x10000, _SYMBOL, dtype=np.uint8)
    table[32:127] = range(32, 127)
    table[10] = 10
    for first, last in NOT_LATIN_BLOCKS:
        table[first : last + 1] = OTHER_SCRIPT
    for code in (*range(0xC0, 0x250), *range(0x1E00, 0x1F00)):
        if (base := unicodedata.normalize("NFD", chr(code))[0]) in ascii_letters:
            table[code] = ord(base)
    for plain, variants in _LOOKALIKES.items():
        table[[ord(variant) for variant in variants]] = ord(plain)
    return table


def _letters(folded: Bytes) -> Mask:
    return (folded | np.uint8(32)) - np.uint8(97) < 26


def mix(values: Hashes) -> Hashes:
    values = values * _ODD
    values ^= values >> _MIX_SHIFT
    return values


def _folded_word(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().replace("ё", "е")


@lru_cache(maxsize=1 << 16)
def hash_word(word: str) -> bytes:
    return blake2b(_folded_word(word).encode("utf-8", "replace"), digest_size=8).digest()


class Text:
    """A text split into words. Every measure takes one in place of a string, to share that work.

    A word is a run of Latin letters with inner apostrophes; case and accents are ignored. Words in other
    scripts are ICU's. They are left out if they are only strays, unless `any_script` says which to do.
    """

    def __init__(self, raw: str, language: str | None = None, *, any_script: bool | None = None) -> None:
        """`language`, if given, is the one to assume where the text could be in it."""
        self._expected = language
        self.raw = raw
        codes = np.frombuffer(raw.encode("utf-32-le", "surrogatepass"), dtype="<u4")
        self.folded: Bytes = _folding().take(codes, mode="clip")
        inside = np.zeros(len(raw) + 2, dtype=np.bool_)
        inside[1:-1] = _letters(self.folded)
        apostrophes = self.folded == ord("'")
        inner = apostrophes & inside[:-2] & inside[2:]
        inside[1:-1] |= inner
        self.folded[apostrophes ^ inner] = ord("`")  # a single quotation mark, now told from an apostrophe
        edges = (inside[1:] != inside[:-1]).nonzero()[0]
        self.starts: Indices = edges[0::2]
        self.ends: Indices = edges[1::2]
        self.ids: Hashes = self._hash(self.starts, self.ends)
        if any_script is None and not raw.isascii():
            any_script = bool(np.count_nonzero(self.folded == OTHER_SCRIPT) > OTHER_SHARE * len(raw))
        self.any_script = bool(any_script)
        if any_script:
            self._add_other_scripts()

    def __len__(self) -> int:
        return len(self.ids)

    def _add_other_scripts(self) -> None:
        others = np.append(0, np.cumsum(self.folded == OTHER_SCRIPT))
        spans = np.array(word_spans(self.raw), dtype=np.intp).reshape(-1, 2)
        spans = spans[others[spans[:, 1]] > others[spans[:, 0]]]
        ids = np.frombuffer(b"".join([hash_word(self.raw[a:b]) for a, b in spans.tolist()]), dtype="<u8")
        # Latin letters inside such a word are part of it.
        alone = spans.ravel().searchsorted(self.starts, side="right") % 2 == 0
        starts = np.append(self.starts[alone], spans[:, 0])
        order = starts.argsort()
        self.starts, self.ends = starts[order], np.append(self.ends[alone], spans[:, 1])[order]
        self.ids = np.append(self.ids[alone], ids)[order]

    @cached_property
    def language(self) -> str | None:
        """The ISO 639-1 code of the language that most of it is in, if that can be told."""
        from slop.vocabulary import is_plainly_english  # Its word sets are made by this class.

        return "en" if is_plainly_english(self.ids) else language_of(self.raw, self._expected)

    @property
    def latin(self) -> "Text":
        """The same text, read as its Latin words alone."""
        return Text(self.raw, self._expected, any_script=False) if self.any_script else self

    def _hash(self, starts: Indices, ends: Indices) -> Hashes:
        """Hash eight letters at a time. Past 24 letters only a word's length tells it from another."""
        padded = self.folded.tobytes() + bytes(8)
        eights: Hashes = np.ndarray(len(padded) - 7, dtype="<u8", buffer=padded, strides=(1,))
        lengths = ends - starts
        ids = mix((eights[starts] | _LOWER_CASE) & _FIRST_BYTES.take(lengths, mode="clip"))
        for offset in (8, 16):
            long = (lengths > offset).nonzero()[0]
            if not len(long):
                break
            left = lengths[long] - offset
            more = (eights[starts[long] + offset] | _LOWER_CASE) & _FIRST_BYTES.take(left, mode="clip")
            ids[long] = mix(mix(ids[long] + left.astype(np.uint64)) + more)
        return ids

    @cached_property
    def stems(self) -> Hashes:
        """The words' hashes with any final 's left off."""
        marked = (
            (self.ends - self.starts > 2) & (self.folded.take(self.ends - 2, mode="clip") == ord("'"))
        ).nonzero()[0]
        marked = marked[self.folded[self.ends[marked] - 1] | 32 == ord("s")]
        stems = self.ids.copy()
        stems[marked] = self._hash(self.starts[marked], self.ends[marked] - 2)
        return stems

    @cached_property
    def spaced_words(self) -> int:
        """The length as a word processor counts it."""
        blank = (self.folded == ord(" ")) | (self.folded == ord("\n"))
        return int(np.count_nonzero(blank[:-1] > blank[1:]) + np.count_nonzero(~blank[:1]))

    def words(self) -> list[str]:
        """As they are compared: in lower case, and without accents if they are Latin."""
        plain = self.folded.tobytes().lower().decode("ascii")
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        other = chr(OTHER_SCRIPT)
        return [_folded_word(self.raw[a:b]) if other in (word := plain[a:b]) else word for a, b in spans]

    def span(self, first: int, last: int) -> tuple[int, int]:
        """The offsets of words `first` to `last`, inclusive."""
        return int(self.starts[first]), int(self.ends[last])

    def quote(self, first: int, last: int) -> str:
        start, end = self.span(first, last)
        return " ".join(self.raw[start:end].split())


def once_per_text(measure: Callable[[Text], T]) -> Callable[[Text], T]:
    """Keep what `measure` finds in a text for as long as the text is kept."""
    found: WeakKeyDictionary[Text, T] = WeakKeyDictionary()

    @wraps(measure)
    def remembered(text: Text) -> T:
        if text not in found:
            found[text] = measure(text)
        return found[text]

    return remembered


def as_text(text: str | Text) -> Text:
    return text if isinstance(text, Text) else Text(text)


@dataclass(frozen=True)
class Plain:
    """`chars[i]` stands for the character at `offsets[i]` in the original."""

    chars: str
    offsets: Indices


def plain(text: Text) -> Plain:
    """Lower-case the text, drop emphasis marks, and shrink each run of blanks, dashes or dots to one.

    A run of blanks with any kind of dash or hyphen in it becomes one hyphen.
    """
    offsets = (text.folded != ord("*")).nonzero()[0]
    chars = np.frombuffer(text.folded.tobytes().translate(_UNIFORM, b"*"), dtype=np.uint8)
    dash, dot = chars == ord("-"), chars == ord(".")
    gap = dash | (chars == ord(" "))
    keep = np.ones(len(chars), dtype=np.bool_)
    keep[1:] = ~((gap[1:] & gap[:-1]) | (dot[1:] & dot[:-1]))
    dashes = offsets[dash]
    offsets, chars = offsets[keep], chars[keep]
    chars[offsets.searchsorted(dashes, side="right") - 1] = ord("-")
    whole = chars.tobytes().decode("ascii")
    first = int(whole.startswith(" "))
    trimmed = whole.strip(" ")
    return Plain(trimmed, offsets[first : first + len(trimmed)])
