"""The lists of overused words and trigrams, and the ranges that their rates are scaled to."""

import json
import math
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from slop.decoding import decode
from slop.errors import SlopError
from slop.hashed import HashSet
from slop.language.table import table
from slop.telling import ENGLISH
from slop.text import OTHER_SCRIPT, Text
from slop.vocabulary import DATA

WORDS_FILE = "slop_list.json"
TRIGRAMS_FILE = "slop_list_trigrams.json"
MANIFEST_FILE = "manifest.json"
MAX_FILE_BYTES = 10_000_000

Range = tuple[float, float]


@dataclass(frozen=True)
class Scale:
    """The rates that score 0 and 100. Scores compare only when their scales are equal."""

    version: str
    words: Range
    trigrams: Range
    contrasts: Range | None
    """`None` outside English, where contrasts are not looked for."""


@dataclass(frozen=True)
class Lists:
    words: frozenset[str]
    trigrams: frozenset[str]
    scale: Scale
    language: str = ENGLISH

    @cached_property
    def word_set(self) -> HashSet:
        return HashSet.of(self.words)

    @cached_property
    def trigram_set(self) -> HashSet:
        return HashSet.of(self.trigrams, 3)


def load_lists(folder: str | Path | None = None) -> Lists:
    """Read the lists in `folder`, from `slop derive` or the slop-score project; by default, ours."""
    if folder is None:
        return _bundled()
    folder = Path(folder)
    manifest = folder / MANIFEST_FILE
    scale, language = _manifest(manifest) if manifest.exists() else (_published_scale(), ENGLISH)
    words, trigrams = (
        _entries(folder / WORDS_FILE, 1, language),
        _entries(folder / TRIGRAMS_FILE, 3, language),
    )
    if not words:
        raise SlopError(f"{folder / WORDS_FILE} lists no words, so every text would look clean.")
    return Lists(words, trigrams, scale, language)


@cache
def _bundled() -> Lists:
    return load_lists(DATA / "lists")


def _published_scale() -> Scale:
    """The slop-score leaderboard's ranges for its lists. Contrasts are counted our way, so keep our range."""
    ours = _bundled().scale
    return Scale(f"slop-score+{ours.version}", (2.121488, 43.924784), (-0.027052, 1.229361), ours.contrasts)


def _read_json(path: Path) -> object:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SlopError(f"The limit for a list is {MAX_FILE_BYTES // 1_000_000} MB.")
        return json.loads(decode(path.read_bytes()))
    except OSError as error:
        raise SlopError(
            f"{path}: {error.strerror}. A lists folder holds {WORDS_FILE} and {TRIGRAMS_FILE}."
        ) from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise SlopError(f"{path} is not valid JSON: {error}.") from None
    except SlopError as error:
        raise SlopError(f"{path}: {error}") from None


def _entries(path: Path, length: int, language: str) -> frozenset[str]:
    rows = _read_json(path)
    if not isinstance(rows, list):
        raise SlopError(f"{path} must hold a JSON list of strings.")
    entries = [row[0] if isinstance(row, list) and row else row for row in rows]
    for entry in entries:
        if not isinstance(entry, str):
            raise SlopError(f"{path} must hold a JSON list of strings, but has {entry!r}.")
    found = set()
    for entry in entries:
        words = entry.split()
        if not (entry.isascii() and all(word.isalpha() for word in words)):
            words = _words_of(entry, path, language)
        if words and len(words) != length:
            raise SlopError(f"{path}: {entry!r} has {len(words)} words, not {length}. Correct or remove it.")
        found.add(" ".join(words).lower())
    return frozenset(found - {""})


def _words_of(entry: str, path: Path, language: str) -> list[str]:
    """In other scripts the words are as the entry spaces them."""
    text = Text(entry, any_script=False)
    if OTHER_SCRIPT not in text.folded or (language == ENGLISH and len(text)):
        return text.words()
    if language == ENGLISH:
        raise SlopError(f'{path}: {entry!r} is not English. State the "language" in {MANIFEST_FILE}.')
    return entry.split()


def _manifest(path: Path) -> tuple[Scale, str]:
    """The lists' scale and language."""
    manifest = _read_json(path)
    try:
        if not isinstance(manifest, dict):
            raise TypeError
        language = manifest.get("language", ENGLISH)
        if language not in table()["names"]:
            raise SlopError(f'{path}: "language" must be a two-letter code such as zh, not {language!r:.40}.')
        names = ["words", "trigrams", *["contrasts"] * (language == ENGLISH)]
        pairs = (manifest["ranges"][name] for name in names)
        ranges = [(float(low), float(high)) for low, high in pairs]
        if not all(-math.inf < low < high < math.inf for low, high in ranges):
            raise ValueError
        contrasts = ranges[2] if language == ENGLISH else None
        return Scale(str(manifest["version"]), ranges[0], ranges[1], contrasts), language
    except SlopError:
        raise
    except (KeyError, TypeError, ValueError):
        raise SlopError(
            f'{path} needs "version" and "ranges", with [low, high] for words, trigrams and contrasts.'
        ) from None
