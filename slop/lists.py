"""The lists of overused words and trigrams, and the ranges that their rates are scaled to."""

import json
import math
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from slop.decoding import decode
from slop.errors import SlopError
from slop.hashed import HashSet
from slop.text import Text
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
    contrasts: Range


@dataclass(frozen=True)
class Lists:
    words: frozenset[str]
    trigrams: frozenset[str]
    scale: Scale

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
    words, trigrams = _entries(folder / WORDS_FILE, 1), _entries(folder / TRIGRAMS_FILE, 3)
    if not words:
        raise SlopError(f"{folder / WORDS_FILE} lists no words, so every text would look clean.")
    manifest = folder / MANIFEST_FILE
    return Lists(words, trigrams, _scale(manifest) if manifest.exists() else _published_scale())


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


def _entries(path: Path, length: int) -> frozenset[str]:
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
            words = Text(entry).words()
        if words and len(words) != length:
            raise SlopError(f"{path}: {entry!r} has {len(words)} words, not {length}. Correct or remove it.")
        found.add(" ".join(words).lower())
    return frozenset(found - {""})


def _scale(path: Path) -> Scale:
    manifest = _read_json(path)
    try:
        if not isinstance(manifest, dict):
            raise TypeError
        pairs = (manifest["ranges"][name] for name in ("words", "trigrams", "contrasts"))
        ranges = [(float(low), float(high)) for low, high in pairs]
        if not all(-math.inf < low < high < math.inf for low, high in ranges):
            raise ValueError
        return Scale(str(manifest["version"]), *ranges)
    except (KeyError, TypeError, ValueError):
        raise SlopError(
            f'{path} needs "version" and "ranges", with [low, high] for words, trigrams and contrasts.'
        ) from None
