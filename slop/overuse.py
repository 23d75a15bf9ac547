"""A writer's slop profile: the words, names and phrases that it keeps coming back to."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slop.hashed import Counts, GroupCounter, HashSet, ngrams
from slop.language import language_of
from slop.repetition import Premise, content_words
from slop.telling import (
    ENGLISH,
    function_words,
    in_one_clause,
    in_prose,
    main_language,
    spelling,
    telling_words,
    usual_rates_in,
)
from slop.text import Hashes, Indices, Text, as_text, once_per_text
from slop.vocabulary import set_of, usual_rates

_RARE_PER_MILLION = 3.0
_MIN_USES = 3
_MIN_RATIO = 3
_PHRASE_WORDS = 6
_IS_STOP = np.isin(np.arange(256), list(b'.!?"#:'))
_NO_NAMES = ("de", "zh", "ja", "ko", "th", "ar", "fa", "he", "hi", "bn", "ur")
"""The commoner languages in which a capital marks no name."""

# The hashes of a text's items, with each one's first and last word.
Items = tuple[Hashes, Indices, Indices]


@dataclass(frozen=True, slots=True)
class Overused:
    """An overused item: `count` uses under `premises` premises.

    For words, `ratio` is times the usual rate. A phrase is chosen, and its `premises` counted, over all its
    wordings; `text` is the commonest of them, and `count` the uses of that one alone.
    """

    text: str
    count: int
    premises: int
    ratio: float | None = None


@dataclass(frozen=True, slots=True)
class Profile:
    words: tuple[Overused, ...]
    names: tuple[Overused, ...]
    phrases: tuple[Overused, ...]


def profile(stories: Mapping[Premise, Sequence[str | Text]], top: int = 20) -> Profile:
    """The most overused words, names and phrases in each premise's chapters.

    Given several premises, an entry must recur across them, which leaves out a story's own subject and cast.
    Only the chapters in the main language count.
    """
    found = {premise: [(text, _language(text)) for text in some] for premise, some in stories.items()}
    language = main_language(code for some in found.values() for _, code in some)
    own = {
        premise: [text for text, code in some if code in (language, None)] for premise, some in found.items()
    }
    return _english_profile(own, top) if language == ENGLISH else _profile_in(language, own, top)


def not_profiled(language: str) -> list[str]:
    """The parts of a profile that are empty in this language because they cannot be looked for."""
    lacks_words = language != ENGLISH and not usual_rates_in(language)
    return ["words"] * lacks_words + ["names"] * (language in _NO_NAMES)


def _language(text: str | Text) -> str | None:
    return language_of(text) if isinstance(text, str) else text.language


def _english_profile(stories: Mapping[Premise, Sequence[str | Text]], top: int) -> Profile:
    every, capitals, named, phrases = (GroupCounter() for _ in range(4))
    length = premises = 0
    for chapters in stories.values():
        texts = [as_text(chapter) for chapter in chapters]
        length += sum(map(len, texts))
        premises += any(map(len, texts))
        every.add([text.stems for text in texts])
        capitals.add([text.stems[text.folded[text.starts] < ord("a")] for text in texts])
        named.add([_names(text)[0] for text in texts])
        phrases.add([_phrases(text)[0] for text in texts])
    if not length:
        return Profile((), (), ())

    every_text = [text for some in stories.values() for text in some]

    def entries(
        counts: Counts, merit: NDArray[Any], items: Callable[[Text], Items]
    ) -> list[tuple[int, str, int, int]]:
        best = _best(merit, top)
        quotes = _quotes(counts.keys[best], every_text, items)
        return [
            (at, quotes[int(counts.keys[at])], int(counts.totals[at]), int(counts.groups[at])) for at in best
        ]

    shared = min(premises, 2)
    words, grams = every.counts(shared), phrases.counts(shared)
    capital_share = capitals.counts(1).totals_of(words.keys) / words.totals
    ratio = 1e6 * words.totals / length / _usual(words.keys)
    lexical = ~set_of("stop_words").mask(words.keys) & (words.totals >= _MIN_USES)
    is_word = lexical & (capital_share < 0.5) & (ratio >= _MIN_RATIO) & (words.groups >= premises / 4)
    is_name = lexical & (capital_share > 0.9) & ~set_of("not_names").mask(words.keys)
    is_name &= named.counts(1).totals_of(words.keys) >= words.totals / 10
    word_merit = is_word * ratio * words.groups
    name_merit = np.where(is_name, words.groups + words.totals / length, 0.0)
    return Profile(
        tuple(
            Overused(_bare(word).lower(), count, spread, float(ratio[at]))
            for at, word, count, spread in entries(words, word_merit, _words)
        ),
        tuple(Overused(_bare(name), *numbers) for _, name, *numbers in entries(words, name_merit, _names)),
        _worst_phrases(grams, every_text, _phrases, top),
    )


def _profile_in(language: str, stories: Mapping[Premise, Sequence[str | Text]], top: int) -> Profile:
    """Names need capitals that nouns lack, and words need a table of usual rates."""
    uses, capitals, named, spread = (Counter[str]() for _ in range(4))
    phrases, phrases_of = GroupCounter(), partial(_phrases_in, language)
    length = premises = 0
    for chapters in stories.values():
        texts, own = [as_text(chapter) for chapter in chapters], Counter[str]()
        for text in texts:
            for at in telling_words(text, language):
                own[word := spelling(text, at)] += 1
                if text.raw[text.starts[at]].isupper():
                    capitals[word] += 1
                    named[word] += at > 0 and in_one_clause(text, at - 1, at)
        uses.update(own)
        spread.update(own.keys())
        length += sum(map(len, texts))
        premises += any(map(len, texts))
        phrases.add([phrases_of(text)[0] for text in texts])
    shared, usual = min(premises, 2), usual_rates_in(language)
    words, names = [], []
    for word, count in uses.items():
        if count < _MIN_USES or spread[word] < shared:
            continue
        capital = capitals[word] > 0.9 * count
        shown = word.capitalize() if capital else word
        if capital and language not in _NO_NAMES:
            names += [Overused(shown, count, spread[word])] * (named[word] >= count / 10)
        elif usual and spread[word] >= premises / 4:
            ratio = 1e6 * count / length / usual[0].get(word, usual[1])
            words += [Overused(shown, count, spread[word], ratio)] * (ratio >= _MIN_RATIO)
    every_text = [text for some in stories.values() for text in some]
    return Profile(
        tuple(sorted(words, key=lambda one: -(one.ratio or 0) * one.premises)[:top]),
        tuple(sorted(names, key=lambda one: (-one.premises, -one.count))[:top]),
        _worst_phrases(phrases.counts(shared), every_text, phrases_of, top),
    )


def _worst_phrases(
    grams: Counts, texts: Iterable[str | Text], items: Callable[[Text], Items], top: int
) -> tuple[Overused, ...]:
    best = _best((grams.totals >= _MIN_USES) * np.sqrt(grams.totals) * grams.groups, top)
    commonest = _commonest(grams.keys[best], texts, items)
    return tuple(Overused(*commonest[int(grams.keys[at])], int(grams.groups[at])) for at in best)


class Uses:
    """Finds in a text the uses that a profile counted, from its words or names and its phrases."""

    def __init__(self, words: Iterable[str], phrases: Iterable[str], language: str | None = None) -> None:
        """`language` is the profile's main one. By default each text is taken to be in that."""
        self._language = language
        words = list(words)
        self._words = {int(stem): word for word in words for stem in Text(word).stems[:1]}
        self._spellings = {word.lower(): word for word in words}
        self._phrases = {_wording(phrase): phrase for phrase in phrases}
        keys = [int(key) for phrase in self._phrases.values() for key in _phrases(Text(phrase))[0]]
        self._stems, self._keys = (HashSet(np.array([*own], np.uint64)) for own in (self._words, keys))

    def __call__(self, text: Text) -> list[tuple[str, int, int]]:
        """Each use's entry, start and end."""
        language = self._language or text.language or ENGLISH
        if text.language not in (language, None):
            return []
        if language != ENGLISH:
            return self._found_in(language, text)
        found = [
            (self._words[int(text.stems[at])], *text.span(at, at)) for at in self._stems.find(text.stems)
        ]
        hashes, first, last = _phrases(text)
        for at in self._keys.find(hashes):
            if phrase := self._phrases.get(_wording(text.quote(first[at], last[at]))):
                found.append((phrase, *text.span(first[at], last[at])))
        return found

    def _found_in(self, language: str, text: Text) -> list[tuple[str, int, int]]:
        words = ((self._spellings.get(spelling(text, at)), at, at) for at in telling_words(text, language))
        spans = zip(*(ends.tolist() for ends in _phrases_in(language, text)[1:]), strict=True)
        phrases = ((self._phrases.get(_wording(text.quote(a, b))), a, b) for a, b in spans)
        return [(entry, *text.span(first, last)) for entry, first, last in chain(words, phrases) if entry]


def _best(merit: NDArray[Any], top: int) -> list[int]:
    return [at for at in np.argsort(-merit, kind="stable")[:top].tolist() if merit[at] > 0]


def _wording(quote: str) -> str:
    return quote.lower().replace("’", "'")


def _commonest(
    keys: Hashes, texts: Iterable[str | Text], items: Callable[[Text], Items]
) -> dict[int, tuple[str, int]]:
    """Each phrase's commonest wording, as it is most often spelt, and that wording's uses."""
    wanted = HashSet(keys)
    found: dict[int, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for text in map(as_text, texts if len(keys) else ()):
        hashes, first, last = items(text)
        for at in wanted.find(hashes):
            quote = text.quote(first[at], last[at])
            found[int(hashes[at])][_wording(quote)][quote] += 1
    spellings = {key: max(own.values(), key=Counter.total) for key, own in found.items()}
    return {key: (own.most_common(1)[0][0], own.total()) for key, own in spellings.items()}


def _bare(word: str) -> str:
    return word[:-2] if len(word) > 2 and not word[-2].isalpha() and word[-1] in "sS" else word


def _words(text: Text) -> Items:
    at = np.arange(len(text))
    return text.stems, at, at


@once_per_text
def _names(text: Text) -> Items:
    """Capitalised words that follow a lower-case word or a title, outside headings."""
    folded, starts = text.folded, text.starts
    capital = folded[starts] < ord("a")
    at = (capital & (folded.take(starts + 1, mode="clip") >= ord("a")))[1:].nonzero()[0] + 1
    gap = starts[at] - text.ends[at - 1]
    follows_word = ~capital[at - 1] & ((gap == 1) | (folded[text.ends[at - 1]] == ord(",")))
    follows_title = set_of("not_names").mask(text.ids[at - 1])
    line_starts = np.append(0, (folded == ord("\n")).nonzero()[0] + 1)
    line_opens = folded[line_starts[line_starts.searchsorted(starts[at], side="right") - 1]]
    is_prose = (line_opens != ord("#")) & (line_opens != ord("*"))
    at = at[(follows_word | follows_title) & (gap <= 2) & (folded[starts[at] - 1] == ord(" ")) & is_prose]
    return text.stems[at], at, at


@once_per_text
def _phrases(text: Text) -> Items:
    """Three content words close together in one sentence, whatever function words lie between."""
    at = content_words(text)
    first, last = at[:-2], at[2:]
    stops = _IS_STOP.take(text.folded).nonzero()[0]
    sentence = stops.searchsorted(text.starts[at])
    kept = (last - first < _PHRASE_WORDS) & (sentence[:-2] == sentence[2:])
    return ngrams(text.stems[at], 3)[kept], first[kept], last[kept]


def _phrases_in(language: str, text: Text) -> Items:
    """As `_phrases`, but within one clause of prose."""
    at = (in_prose(text) & ~function_words(text, language)).nonzero()[0]
    first, last = at[:-2], at[2:]
    spans = zip(first.tolist(), last.tolist(), strict=True)
    kept = np.array([b - a < _PHRASE_WORDS and in_one_clause(text, a, b) for a, b in spans], dtype=np.bool_)
    return ngrams(text.ids[at], 3)[kept], first[kept], last[kept]


def _quotes(keys: Hashes, texts: Iterable[str | Text], items: Callable[[Text], Items]) -> dict[int, str]:
    """Turn hashes back into words, by finding each one's first use."""
    wanted, quotes = HashSet(keys), dict[int, str]()
    for text in map(as_text, texts):
        if len(quotes) == len(keys):
            break
        hashes, first, last = items(text)
        for at in wanted.find(hashes):
            if int(hashes[at]) not in quotes:
                quotes[int(hashes[at])] = text.quote(first[at], last[at])
    return quotes


@cache
def _usual_table() -> tuple[Hashes, NDArray[np.float64]]:
    keys = Text(" ".join(usual_rates())).ids
    order = keys.argsort()
    return keys[order], np.array(list(usual_rates().values()))[order]


def _usual(words: Hashes) -> NDArray[np.float64]:
    keys, rates = _usual_table()
    at = keys.searchsorted(words).clip(max=len(keys) - 1)
    return np.where(keys[at] == words, rates[at], 0).clip(min=_RARE_PER_MILLION)
