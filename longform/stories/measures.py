"""Slop, repetition and style of a run's stories. They stand beside the score and never enter it.

A loop never improves one. It counts as repetition; slop and repetition across stories are the worse of the
text's with and without its loops, and are withheld if it is mostly loops.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import slop
from longform import slop_lists
from longform.defects.find import find_defects
from longform.defects.kinds import ChapterDefects
from longform.stories.defect_counts import with_excerpts
from longform.stories.judged import JudgedStory
from longform.stories.result import Loop, Overuse, Repetition, Slop, SlopProfile, StoryChapter
from longform.stories.unlooped import MOST_LOOPED, unlooped
from longform.story import Story
from longform.words import is_unspaced, units_per_word
from slop.language import name_of
from slop.scoring import JSON_FIELDS

MOST_KEPT_CHARACTERS = 3_000_000
"""This much of a run stays tokenised between measures. For the rest, memory matters more than time."""


@dataclass(frozen=True)
class Measured:
    """One chapter's measures, with the counts that let chapters be pooled."""

    shown: StoryChapter
    score: slop.Score | None
    unlooped_score: slop.Score | None
    characters: int
    looped_characters: int
    repeats: slop.ChapterRepeats
    repeated: int
    """Of `repeats.ngrams`, those that an earlier chapter used or that are in a loop."""
    tokenised: bool
    """Most of it is words, so that finding no repeats means something. A page of digits is not."""
    language: str | None
    uncovered: str | None
    """Its story's language or else its own, if it has no score because the slop lists are for another."""
    defects: ChapterDefects


class RunText:
    def __init__(self, stories: Sequence[JudgedStory], target_words: int | None = None) -> None:
        self.by_story: dict[str, list[Measured]] = {}
        self.finished: list[Measured] = []
        """Run figures leave out unfinished stories, which would tilt them towards early chapters."""
        self._by_premise: dict[str, list[str | slop.Text]] = defaultdict(list)
        self._unlooped: dict[str, list[str | slop.Text]] = defaultdict(list)
        characters = 0
        for judged in stories:
            chapters = judged.story.chapters
            texts = [slop.Text(chapter.text, judged.story.language) for chapter in chapters]
            characters += sum(len(chapter.text) for chapter in chapters)
            keep = characters <= MOST_KEPT_CHARACTERS
            measured, left = _measure(judged.story, texts, target_words)
            self.by_story[judged.story.id] = measured
            if judged.story.complete:
                self.finished += measured
                if any(chapter.score or chapter.language not in ("en", None) for chapter in measured):
                    for filed, own in (self._by_premise, texts), (self._unlooped, left):
                        filed[judged.story.premise_key] += own if keep else [text.raw for text in own]

    def defects(self) -> list[ChapterDefects]:
        """One entry for every written chapter, in unfinished stories too."""
        return [chapter.defects for story in self.by_story.values() for chapter in story]

    def slop(self) -> Slop:
        score = _combined(self.finished)
        if score is None:
            return Slop(withheld=_slop_withheld(self.finished), unmeasured=why_no_slop(self.finished))
        return Slop(**{name: getattr(score, name) for name in Slop.model_fields if name in JSON_FIELDS})

    def repetition(self) -> Repetition:
        loops = sum(len(chapter.shown.loops) for chapter in self.finished)
        mostly_seen = sum(chapter.tokenised for chapter in self.finished) > len(self.finished) / 2
        withheld = _withheld(self.finished)
        across = None if withheld else slop.across_stories(self._by_premise)
        if across is not None and any(chapter.looped_characters for chapter in self.finished):
            across = max(across, slop.across_stories(self._unlooped) or 0)
        return Repetition(
            across_stories=across,
            withheld=withheld,
            premises=len(self._by_premise),
            within_story=_repeated_share(self.finished),
            loops=loops if loops or mostly_seen else None,
        )

    def profile(self) -> SlopProfile:
        found = slop.profile(self._by_premise)
        return SlopProfile(
            **{
                kind: [Overuse(text=entry.text, count=entry.count) for entry in getattr(found, kind)]
                for kind in SlopProfile.model_fields
            }
        )


def pooled(chapters: Sequence[Measured]) -> dict[str, Any]:
    """The fields of `TextMeasures` for several chapters taken together."""
    averaged = ("words", "short_paragraph_rate", "dialogue_share", "lexical_diversity")
    means = {name: mean(getattr(chapter.shown, name) for chapter in chapters) for name in averaged}
    return means | _rates(chapters)


def why_no_slop(chapters: Sequence[Measured]) -> str | None:
    """Why these chapters have no slop score together, unless it is for their loops."""
    if language := _uncovered(chapters):
        return f"the slop lists do not cover {name_of(language)}"
    if any(chapter.score for chapter in chapters) or _withheld(chapters):
        return None
    return "the text is too short, or not in the lists' language" if chapters else "no story is finished"


def _uncovered(chapters: Sequence[Measured]) -> str | None:
    """Their language, if most are in one that cannot be scored. The others would not stand for the whole."""
    others = [one.uncovered for one in chapters if one.uncovered]
    return statistics.mode(others) if len(others) > len(chapters) / 2 else None


def lists_language() -> str:
    return (slop_lists.chosen() or slop.load_lists()).language


def _unless_covered(language: str | None) -> str | None:
    return None if language == lists_language() else language


def _slop_withheld(chapters: Sequence[Measured]) -> str | None:
    return None if _uncovered(chapters) else _withheld(chapters)


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


def _measure(
    story: Story, texts: Sequence[slop.Text], target_words: int | None
) -> tuple[list[Measured], list[slop.Text]]:
    """Each chapter's measures, and its text without its loops."""
    chapters, loops = story.chapters, slop.loops(texts)
    found, earlier = (
        find_defects(story, target_words, texts, loops),
        slop.within_story(texts, spans=bool(loops)),
    )
    measured, left, by_chapter = [], [], defaultdict(list)
    for loop in loops:
        by_chapter[loop.chapter].append(loop)
    # The English that a German story drifts into says nothing of its slop.
    opening = max(texts[:2], key=lambda text: len(text.raw), default=None)
    abroad = _unless_covered(story.language or (None if opening is None else opening.language))
    for chapter, text, repeats, defects in zip(chapters, texts, earlier, found, strict=True):
        own_loops = by_chapter[repeats.chapter]
        rest, score = unlooped(text, own_loops, defects, repeats.spans), _slop(text)
        style, words = slop.style(text), chapter.length
        tokenised = len(text) >= words / units_per_word(chapter.text) / 2
        is_prose = score or text.language not in ("en", None)
        score = None if abroad else score
        shown = StoryChapter(
            chapter=chapter.number,
            cut_off=chapter.cut_off,
            words=words,
            short_paragraph_rate=style.short_paragraph_rate if is_prose else None,
            dialogue_share=style.dialogue_share if is_prose else None,
            lexical_diversity=style.lexical_diversity if tokenised else None,
            repeated_phrases=[phrase.text for phrase in repeats.phrases],
            loops=[
                Loop(
                    start=loop.start,
                    end=loop.end,
                    words=loop.words,
                    first_chapter=chapters[loop.first_chapter - 1].number,
                    opening=_opening(chapter.text[loop.start : loop.start + 200]),
                )
                for loop in own_loops
            ],
            defects=[with_excerpts(defect, chapter.text) for defect in defects.found],
            defects_unchecked=defects.unchecked,
        )
        one = Measured(
            shown=shown,
            score=score,
            unlooped_score=_slop(rest.text) if rest.looped_characters and not abroad else score,
            characters=len(chapter.text),
            looped_characters=rest.looped_characters,
            repeats=replace(repeats, spans=()),
            repeated=min(repeats.repeated + rest.new_repeats, repeats.ngrams),
            tokenised=tokenised,
            language=text.language,
            uncovered=abroad or (None if score else _unless_covered(text.language)),
            defects=defects,
        )
        measured.append(replace(one, shown=shown.model_copy(update=_rates([one]))))
        left.append(rest.text)
    return measured, left


def _opening(passage: str) -> str:
    return " ".join((passage[:24] if is_unspaced(passage) else passage).split()[:12])


def _slop(text: slop.Text) -> slop.Score | None:
    try:
        return slop.score(text, slop_lists.chosen())
    except slop.SlopError:
        return None


def _rates(chapters: Sequence[Measured]) -> dict[str, Any]:
    score = _combined(chapters)
    return {
        "slop": score.score if score else None,
        "slop_withheld": bool(_slop_withheld(chapters)),
        "repetition": _repeated_share(chapters),
    }


def _withheld(chapters: Sequence[Measured]) -> str | None:
    seen = [chapter for chapter in chapters if chapter.tokenised or chapter.score]
    share = 100 * sum(c.looped_characters for c in seen) / (sum(c.characters for c in seen) or 1)
    return f"{math.floor(share)}% of the text is loops or copies" if share > MOST_LOOPED else None


def _combined(chapters: Sequence[Measured]) -> slop.Score | None:
    if _withheld(chapters) or _uncovered(chapters):
        return None
    scored = [chapter for chapter in chapters if chapter.score]
    versions = [c.score for c in scored if c.score], [c.unlooped_score for c in scored if c.unlooped_score]
    return max((slop.combine(some) for some in versions if some), key=lambda one: one.score, default=None)


def _repeated_share(chapters: Sequence[Measured]) -> float | None:
    """First chapters have nothing earlier to repeat, so they count only if their loops raise the share."""
    seen = [chapter for chapter in chapters if chapter.tokenised]
    later = [chapter for chapter in seen if chapter.repeats.share is not None]
    versions = (later, seen) if any(c.repeated for c in seen if c.repeats.share is None) else (later,)
    shares = (
        100 * sum(c.repeated for c in some) / sum(c.repeats.ngrams for c in some) for some in versions if some
    )
    return max(shares, default=None)
