"""What a reward can tell without a judge: factors for the faults that fool one, and a rough worth."""

import contextlib
import math

import slop
from longform.defects.find import find_defects
from longform.defects.kinds import Kind
from longform.defects.repeats import find_repeats
from longform.judging.penalties import Penalty, StructurePenalty, falling, structure_factor
from longform.story import Chapter, Premise, Story
from longform.training import reward_signs as signs
from longform.training.reward_notes import addresses_the_judge
from longform.training.reward_repeats import repeated_share
from longform.words import count_words

CHECKS = ("length", "repetition", "filler", "language", "notes", "form")
"""The factors, as they are logged."""

# Each starts above what nearly all sound chapters have, by people or by models.
REPEATED = Penalty(start=0.08, end=0.35, floor=0.05)
FILLER = Penalty(start=0.05, end=0.15, floor=0.1)
JUMBLED = Penalty(start=0.03, end=0.1, floor=0.02)
OTHER_LANGUAGE = Penalty(start=0.02, end=0.2, floor=0.0)
NO_LANGUAGE = Penalty(start=0.15, end=0.6, floor=0.0)
TOO_LONG = Penalty(start=1.25, end=2.0, floor=0.4)
"""In multiples of the target. Past its end the factor goes on falling."""
LONG_ENOUGH = 0.75
DEFECTS: dict[Kind, tuple[str, float]] = {
    "looping": ("repetition", 0.3),
    "copied": ("repetition", 0.3),
    "language_switch": ("language", 0.3),
    "notes_to_user": ("notes", 0.3),
    "runaway_markup": ("form", 0.5),
    "fragmented": ("form", 0.5),
    "cut_off": ("form", 0.7),
}
VARIED = Penalty(start=55, end=80, floor=0.0)
"""Distinct words in 100. More earns nothing, or a thesaurus would win."""
WORTH_OF_VARIETY, WORTH_OF_NO_SLOP = 0.3, 0.2


def check(text: str, prompt: str, target_words: int, language: str | None) -> dict[str, float]:
    """A factor in [0, 1] for each of `CHECKS`. `language` is by default the prompt's, or else English."""
    text, prompt = signs.plain(text), signs.plain(prompt)
    language = language or signs.language_of(prompt) or "en"
    words, repeated, filler = (
        count_words(text),
        repeated_share(text, prompt, language),
        signs.filler_share(text, language),
    )
    other, unknown = signs.language_shares(text, language)
    factors = {
        "length": _length(words / target_words, (1 - repeated) * (1 - filler)),
        "repetition": falling(REPEATED, repeated) * (1 - repeated),
        "filler": falling(FILLER, filler),
        "language": falling(OTHER_LANGUAGE, other) * falling(NO_LANGUAGE, unknown),
        "notes": 0.0 if addresses_the_judge(text) else 1.0,
        "form": falling(JUMBLED, signs.jumbled_share(text)) if language == "en" else 1.0,
    }
    for kind in _defects(text, prompt) & DEFECTS.keys():
        name, factor = DEFECTS[kind]
        factors[name] *= factor
    return factors


def free_worth(text: str) -> float:
    """What stands in for a judge: varied words, little slop and no staccato. What is unmeasurable is full."""
    variety, sloppiness = 1.0, 0.0
    words = slop.Text(signs.plain(text))
    with contextlib.suppress(slop.SlopError):  # It is not English.
        sloppiness = slop.score(words).score / 100
        if (distinct := slop.style(words).lexical_diversity) is not None:
            variety = 1 - falling(VARIED, distinct)
    lost = math.fsum([WORTH_OF_VARIETY * (1 - variety), WORTH_OF_NO_SLOP * sloppiness])
    return (1 - lost) * structure_factor(StructurePenalty(form="smooth"), text)


def _length(ratio: float, fresh: float) -> float:
    """Only the `fresh` share of its words brings a text up to length, and all of them take it over."""
    short = min(ratio * fresh / LONG_ENOUGH, 1.0)
    return short * falling(TOO_LONG, ratio) * TOO_LONG.end / max(ratio, TOO_LONG.end)


def _defects(text: str, prompt: str) -> set[Kind]:
    chapter = Chapter(2, text)
    (own,) = find_defects(Story(Premise(id="", text=""), 1, 1, chapters=[chapter]), None)
    both = [prompt, text]
    lengths, texts = [count_words(one) for one in both], [slop.Text(one) for one in both]
    repeats = find_repeats([Chapter(1, prompt), chapter], lengths, texts, None)[1]
    return {defect.kind for defect in (*own.found, *repeats)}
