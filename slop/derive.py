"""Derives lists of overused words and trigrams from model text, against a human baseline.

`Rules` holds the thresholds. A word's human rate is the higher of the baseline's and wordfreq's. A trigram's
is the baseline's, raised by as much as its most modern word has grown. Each range spans the rates of the
models and the baseline, widened by a tenth at each end but not below zero. All input is held in memory.
"""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from importlib.metadata import version
from math import ceil
from pathlib import Path
from typing import Any

from slop.errors import SlopError
from slop.language import language_of, name_of, stop_words
from slop.lists import MANIFEST_FILE, TRIGRAMS_FILE, WORDS_FILE, Lists, Range, Scale
from slop.scoring import Score, from_tally, tally_all, total
from slop.telling import (
    ENGLISH,
    function_words,
    in_one_clause,
    in_prose,
    main_language,
    spelling,
    telling_words,
)
from slop.text import Text
from slop.vocabulary import words_in

METHOD_VERSION = 1
RAREST = 1e-6
# Three words of one sentence, with no number, hyphen or capital that would make them a name or a term.
_PHRASE = re.compile(r"\w[a-z'’]*(?:,?\s+[a-z'’]+){2}")
Frequency = Callable[[str], float]
# One model's texts, each with the prompt that it answers. They are read twice.
Corpus = Iterable[tuple[str, str]]


@dataclass(frozen=True)
class Rules:
    """What makes an entry. A ratio is its rate in model text over its rate in human text."""

    word_ratio: float = 7
    trigram_ratio: float = 6
    model_share: float = 0.4
    prompts: int = 8
    max_share_of_one_prompt: float = 0.5
    max_modern_per_million: float = 5
    max_modern_per_million_in_trigram: float = 100
    max_words: int = 1500
    max_trigrams: int = 400


@dataclass
class Usage:
    """One corpus's counts of words and trigrams, in all and under each prompt."""

    length: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    by_prompt: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def rate(self, entry: str) -> float:
        return self.counts[entry] / self.length


def usage(corpus: Corpus) -> Usage:
    from nltk.util import trigrams

    stop = words_in("stop_words")
    found = Usage()
    for prompt, raw in corpus:
        text = Text(raw)
        words = text.words()
        entries = [word for word in words if word not in stop and "'" not in word]
        for at, (a, b, c) in enumerate(trigrams(words)):
            if (a in stop) + (b in stop) + (c in stop) < 2 and _PHRASE.fullmatch(raw, *text.span(at, at + 2)):
                entries.append(f"{a} {b} {c}")
        found.length += len(words)
        found.counts.update(entries)
        found.by_prompt[prompt].update(entries)
    return found


def usage_in(language: str, corpus: Corpus) -> Usage:
    """`usage` outside English. Words keep their accents, so that they can be read and looked up."""
    found = Usage()
    for prompt, raw in corpus:
        text = Text(raw, language)
        telling, prose = telling_words(text, language), in_prose(text)
        entries = [spelling(text, at) for at in telling]
        small = function_words(text, language).tolist()
        for at in sorted({first for last in telling for first in range(max(last - 2, 0), last + 1)}):
            if (
                at + 2 < len(text)
                and prose[at]
                and sum(small[at : at + 3]) < 2
                and in_one_clause(text, at, at + 2)
            ):
                entries.append(" ".join(spelling(text, word) for word in range(at, at + 3)))
        found.length += len(text)
        found.counts.update(entries)
        found.by_prompt[prompt].update(entries)
    return found


def modern_frequency(language: str = ENGLISH) -> Frequency:
    """A word's share of today's text, or 0 if it is not known."""
    try:
        from wordfreq import available_languages, get_frequency_dict, word_frequency
    except ImportError:
        raise SlopError("Deriving lists needs wordfreq. Install it: pip install wordfreq") from None
    if language == ENGLISH:
        return lambda word: float(word_frequency(word, ENGLISH))
    if language not in available_languages():
        raise SlopError(f"Lists cannot be derived in {name_of(language)}, which wordfreq has no table for.")
    # Its own look-up would cut the word again, and needs other segmenters for Chinese and Japanese.
    table = get_frequency_dict(language)
    return lambda word: float(table.get(word.casefold(), 0))


def select(
    models: list[Usage], human: Usage, modern: Frequency, rules: Rules, language: str = ENGLISH
) -> tuple[list[str], list[str]]:
    """The overused words and trigrams, worst first."""
    needed = max(ceil(rules.model_share * len(models)), min(len(models), 2))
    shortest = 2 if language == ENGLISH else 0
    users = Counter(entry for model in models for entry in model.counts)
    candidates = {entry for entry, count in users.items() if count >= needed and len(entry) > shortest}
    by_prompt: dict[str, Counter[str]] = defaultdict(Counter)
    for model in models:
        for prompt, counts in model.by_prompt.items():
            for entry in candidates.intersection(counts):
                by_prompt[entry][prompt] += counts[entry]

    def modernity(word: str) -> float:
        """How much commoner a word is now than in the baseline, which cannot know "the parking lot"."""
        uncounted = word in stop or (language != ENGLISH and word not in users)
        return 1 if uncounted else modern(word) * human.length / (human.counts[word] + 1)

    stop = stop_words(language)
    words: dict[str, float] = {}
    trigrams: dict[str, float] = {}
    for entry, uses in by_prompt.items():
        if len(uses) < rules.prompts or max(uses.values()) > rules.max_share_of_one_prompt * uses.total():
            continue
        usual = (human.counts[entry] + 1) / human.length
        rarest = 1e6 * min(map(modern, entry.split()))
        if " " in entry and rarest <= rules.max_modern_per_million_in_trigram:
            ratio, kept = rules.trigram_ratio, trigrams
            usual *= max(1, *map(modernity, entry.split()))
        elif " " not in entry and rarest <= rules.max_modern_per_million:
            if language != ENGLISH and rarest:
                # One more use in a baseline of a novel or two would outweigh any habit.
                usual = max(human.rate(entry), RAREST)
            ratio, kept, usual = rules.word_ratio, words, max(usual, modern(entry))
        else:
            continue
        rates = sorted((model.rate(entry) for model in models), reverse=True)
        mean = sum(rates) / len(rates)
        if min(rates[needed - 1], mean) >= ratio * usual:
            kept[entry] = mean / usual

    def worst(ratios: dict[str, float], limit: int) -> list[str]:
        return sorted(ratios, key=lambda entry: (-ratios[entry], entry))[:limit]

    return worst(words, rules.max_words), worst(trigrams, rules.max_trigrams)


def calibrate(scores: list[Score]) -> dict[str, Range]:
    """Each rate's span over these scores, widened by a tenth at each end but not below zero."""

    def span(rates: list[float]) -> Range:
        margin = (max(rates) - min(rates)) / 10 or 1.0
        return round(max(min(rates) - margin, 0), 4), round(max(rates) + margin, 4)

    contrasts = [one.contrasts_per_1k_chars for one in scores if one.contrasts_per_1k_chars is not None]
    return {
        "words": span([one.words_per_1k for one in scores]),
        "trigrams": span([one.trigrams_per_1k for one in scores]),
    } | ({"contrasts": span(contrasts)} if contrasts else {})


def derive(
    models: Mapping[str, Corpus], human: Corpus, rules: Rules, language: str | None = None
) -> tuple[Lists, dict[str, Any]]:
    """Make the lists, and a manifest that records how. `language` is by default that of the models' text."""
    language = language or main_language(language_of(raw) for corpus in models.values() for _, raw in corpus)
    modern = modern_frequency(language)
    corpora = {**{f"model {name}": corpus for name, corpus in models.items()}, "human": human}
    if language != ENGLISH:
        corpora = {name: _only_in(language, corpus, name) for name, corpus in corpora.items()}
    *usages, baseline = map(usage if language == ENGLISH else partial(usage_in, language), corpora.values())
    for name, used in zip(corpora, [*usages, baseline], strict=True):
        if not used.length:
            raise SlopError(f"The {name} text is empty.")
    prompts = len({prompt for used in usages for prompt in used.by_prompt})
    if prompts < rules.prompts:
        raise SlopError(
            f"An entry must recur under {rules.prompts} prompts, but the model text has {prompts}. "
            "Give more texts: each file or JSONL record is a prompt, unless records share an id."
        )
    words, trigrams = select(usages, baseline, modern, rules, language)
    if not words:
        raise SlopError("No word is overused across these models and prompts. Give more text of both kinds.")
    draft = Scale("", (0, 1), (0, 1), (0, 1) if language == ENGLISH else None)
    return _calibrated(Lists(frozenset(words), frozenset(trigrams), draft, language), corpora, rules, prompts)


def _only_in(language: str, corpus: Corpus, name: str) -> Corpus:
    """Without the odd text in another language, all of whose words would look rare."""
    texts = list(corpus)
    kept = [(prompt, raw) for prompt, raw in texts if language_of(raw, language) == language]
    if sum(len(raw) for _, raw in kept) < sum(len(raw.strip()) for _, raw in texts) / 2:
        raise SlopError(
            f"{name}: The text does not look like {name_of(language)}. Give all of it in one language."
        )
    return kept


def _calibrated(
    draft: Lists, corpora: Mapping[str, Corpus], rules: Rules, prompts: int
) -> tuple[Lists, dict[str, Any]]:
    words, trigrams, language = draft.words, draft.trigrams, draft.language
    scores = {
        name: from_tally(total(tally_all(raw, draft) for _, raw in corpus), draft.scale)
        for name, corpus in corpora.items()
    }
    for name, one in scores.items():
        try:
            one.tally.require_language(language)
        except SlopError as error:
            raise SlopError(f"{name}: {error}") from None
    ranges = calibrate(list(scores.values()))
    digest = hashlib.sha256(json.dumps([sorted(words), sorted(trigrams), ranges]).encode()).hexdigest()
    scale = Scale(
        f"{METHOD_VERSION}-{digest[:8]}", ranges["words"], ranges["trigrams"], ranges.get("contrasts")
    )
    manifest = {
        "version": scale.version,
        **({} if language == ENGLISH else {"language": language}),
        "ranges": ranges,
        "made_by": "slop derive",
        "rules": asdict(rules),
        "wordfreq": version("wordfreq"),
        "prompts": prompts,
        "entries": {"words": len(words), "trigrams": len(trigrams)},
        "sources": {name: from_tally(one.tally, scale).as_dict() for name, one in scores.items()},
    }
    return replace(draft, scale=scale), manifest


def save(lists: Lists, manifest: dict[str, Any], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    files = {WORDS_FILE: sorted(lists.words), TRIGRAMS_FILE: sorted(lists.trigrams), MANIFEST_FILE: manifest}
    for name, content in files.items():
        # A model's name comes from its file's, which need not be valid text.
        (folder / name).write_text(
            json.dumps(content, indent=1, ensure_ascii=False) + "\n", "utf-8", "backslashreplace"
        )
