"""The part of a run's slop profile that is safe to ban.

A profile is for reading. A ban is absolute and ignores case, so it must spare whatever a story needs.
"""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import slop
from longform.bundled_files import bundled_toml
from longform.training.ban_text import Prose
from slop.vocabulary import usual_rates, words_in

LEAST_RATIO = 20
"""Times a word's usual rate. That rate is from old novels, so a plain modern word can reach ten."""
COMMON_PER_MILLION = 25
"""Prose cannot do without a word whose usual rate is higher."""
LEAST_USES = {"word": 6, "name": 10}
_PROFILED = 2000
_PHRASE_WORDS = 6
_SPARED = bundled_toml(Path(__file__).with_name("ban_words.toml"))
_TITLES = _SPARED["titles"].split()
_FACTS = re.compile(rf"\b(?:{'|'.join(_SPARED['facts'].split())})\b")
_WORD = re.compile(r"[^\W\d_]+")
"""Words as they are written. `slop` folds their case, which is what tells a name."""
_STOP = re.compile(r'[.!?…"“”#:*\n]')


@dataclass(frozen=True)
class Habit:
    kind: str
    text: str
    """In lower case."""
    count: int
    premises: int
    content: tuple[str, ...] = ()
    """A phrase's three content words, which its other wordings share."""


def habits(prose: Prose) -> Iterator[Habit]:
    found, premises = slop.profile(prose.chapters, _PROFILED), len(prose.chapters)
    asked = [{_root(word) for word in text.words()} for text in prose.asked]
    given = set[str]().union(*asked)
    written = [_WORD.findall(" ".join(text.raw for text in texts)) for texts in prose.chapters.values()]
    by_premise = list(map(Counter, written))
    uses = Counter(itertools.chain(*written))
    pairs = itertools.pairwise(itertools.chain(*written))
    after_the = Counter(word for first, word in pairs if first.lower() in ("the", "a"))

    def is_own(one: slop.Overused, kind: str) -> bool:
        roots = map(_root, slop.Text(one.text).words())
        is_plain = one.text.isalpha() and not _FACTS.search(one.text)
        return is_plain and one.count >= LEAST_USES[kind] and given.isdisjoint(roots)

    for one in found.words:
        # A story's own subject is no habit, so its premise counts only as much as the next.
        *_, second, most = sorted(own[one.text] for own in by_premise)
        if is_own(one, "word") and _is_rare(one.text, (one.ratio or 0) * (1 - (most - second) / one.count)):
            yield Habit("word", one.text, one.count, one.premises)
    for one in found.names:
        # Not "Hope", whose ban would take the word with it, nor "the Director".
        is_personal = one.text.lower() not in _TITLES
        is_personal &= uses[one.text.lower()] < 2 and after_the[one.text] <= one.count / 10
        if is_own(one, "name") and is_personal and one.premises >= premises / 8:
            yield Habit("name", one.text.lower(), one.count, one.premises)
    names = {
        word.lower() for word, count in uses.items() if word.istitle() and count > uses[word.lower()] * 9
    }
    wanted = {}
    for one in found.phrases:
        text = slop.Text(one.text)
        content = tuple(word for _, word in _content(text))
        from_premise = any(own.issuperset(map(_root, content)) for own in asked)
        is_style = names.isdisjoint(content) and not _FACTS.search(one.text.lower())
        if is_style and not from_premise and one.premises >= min(3, math.ceil(premises / 4)):
            wanted[content] = one
    yield from _wordings(prose, wanted)


def _root(word: str) -> str:
    """Enough of a word to match a premise's "sneakers" with "sneaker", and "pulse" with "pulsing"."""
    return re.sub(r"(?<=...)(?:ing|ed|es|s|e)$", "", word.removesuffix("'s"))


def _is_rare(text: str, ratio: float) -> bool:
    """The novels are in the past tense, so "pulls" is held to the rate of "pulled"."""
    rates = usual_rates()
    stems = [text[:-1], text[:-2], text[:-1] + text[-2], f"{text[:-3]}i"] if text.endswith("s") else []
    forms = [*stems[:1], *(stem + ending for stem in stems for ending in ("ed", "d"))]
    own = max(rates.get(text, 0), 3)
    usual = max([own, *(rates.get(form, 0) for form in forms)])
    return usual <= COMMON_PER_MILLION and ratio * own / usual >= LEAST_RATIO


def _content(text: slop.Text) -> Sequence[tuple[int, str]]:
    stop_words = words_in("stop_words")
    words = (word.removesuffix("'s") for word in text.words())
    return [(at, word) for at, word in enumerate(words) if word not in stop_words]


def _wordings(prose: Prose, wanted: dict[tuple[str, ...], slop.Overused]) -> Iterator[Habit]:
    """A ban is literal, so a phrase needs its commonest wording and any other that recurs."""
    found: dict[tuple[str, ...], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for premise, texts in prose.chapters.items():
        for text in texts:
            words = _content(text)
            for (first, a), (_, b), (last, c) in zip(words, words[1:], words[2:], strict=False):
                if (a, b, c) in wanted and last - first < _PHRASE_WORDS:
                    start, end = text.span(first, last)
                    if not _STOP.search(quote := text.raw[start:end]):
                        found[a, b, c][" ".join(quote.lower().split())].append(premise)
    for content, wordings in found.items():
        for place, (quote, uses) in enumerate(sorted(wordings.items(), key=lambda one: -len(one[1]))):
            if not place or len(set(uses)) > 1:
                yield Habit("phrase", quote, len(uses), len(set(uses)), content)
