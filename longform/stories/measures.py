"""Slop, repetition and style of a run's stories. They stand beside the score and never enter it."""

import contextlib
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import slop
from longform.defects.find import find_defects
from longform.defects.kinds import ChapterDefects
from longform.stories.defect_counts import with_excerpts
from longform.stories.judged import JudgedStory
from longform.stories.result import Loop, Overuse, Repetition, Slop, SlopProfile, StoryChapter
from longform.story import Story
from longform.words import count_words

MOST_KEPT_CHARACTERS = 3_000_000
"""Up to this much text stays tokenised between measures. Beyond it, memory matters more than time."""


@dataclass(frozen=True)
class Measured:
    """One chapter's measures, with the counts that let chapters be pooled."""

    shown: StoryChapter
    score: slop.Score | None
    repeats: slop.ChapterRepeats
    tokenised: bool
    """`slop` sees only Latin letters, so in another script it finds no repeats however many there are."""
    defects: ChapterDefects


class RunText:
    def __init__(self, stories: Sequence[JudgedStory], target_words: int | None = None) -> None:
        self.by_story: dict[str, list[Measured]] = {}
        self.finished: list[Measured] = []
        """Run figures leave out unfinished stories, which would tilt them towards early chapters."""
        self._by_premise: dict[str, list[str | slop.Text]] = defaultdict(list)
        keep = sum(len(c.text) for judged in stories for c in judged.story.chapters) <= MOST_KEPT_CHARACTERS
        for judged in stories:
            chapters = judged.story.chapters
            texts = [slop.Text(chapter.text) for chapter in chapters]
            measured = self.by_story[judged.story.id] = _measure(judged.story, texts, target_words)
            if judged.story.complete:
                self.finished += measured
                if any(chapter.score for chapter in measured):
                    self._by_premise[judged.story.premise_key] += (
                        texts if keep else [c.text for c in chapters]
                    )

    def defects(self) -> list[ChapterDefects]:
        """One entry for every written chapter, in unfinished stories too."""
        return [chapter.defects for story in self.by_story.values() for chapter in story]

    def slop(self) -> Slop:
        score = _combined(self.finished)
        return Slop(**{name: getattr(score, name) for name in Slop.model_fields}) if score else Slop()

    def repetition(self) -> Repetition:
        loops = sum(len(chapter.shown.loops) for chapter in self.finished)
        mostly_seen = sum(chapter.tokenised for chapter in self.finished) > len(self.finished) / 2
        return Repetition(
            across_stories=slop.across_stories(self._by_premise),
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
    score = _combined(chapters)
    averaged = ("words", "short_paragraph_rate", "dialogue_share", "lexical_diversity")
    means = {name: mean(getattr(chapter.shown, name) for chapter in chapters) for name in averaged}
    return means | {"slop": score.score if score else None, "repetition": _repeated_share(chapters)}


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


def _measure(story: Story, texts: Sequence[slop.Text], target_words: int | None) -> list[Measured]:
    chapters, loops = story.chapters, slop.loops(texts)
    found = find_defects(story, target_words, texts, loops)
    measured = []
    for chapter, text, repeats, defects in zip(chapters, texts, slop.within_story(texts), found, strict=True):
        score = None
        with contextlib.suppress(slop.SlopError):
            score = slop.score(text)
        style, words = slop.style(text), count_words(chapter.text)
        tokenised = len(text) >= words / 2
        shown = StoryChapter(
            chapter=chapter.number,
            cut_off=chapter.cut_off,
            words=words,
            slop=score.score if score else None,
            repetition=repeats.share if tokenised else None,
            short_paragraph_rate=style.short_paragraph_rate if score else None,
            dialogue_share=style.dialogue_share if score else None,
            lexical_diversity=style.lexical_diversity if tokenised else None,
            repeated_phrases=[phrase.text for phrase in repeats.phrases],
            loops=[
                Loop(
                    start=loop.start,
                    end=loop.end,
                    words=loop.words,
                    first_chapter=chapters[loop.first_chapter - 1].number,
                    opening=" ".join(chapter.text[loop.start : loop.start + 200].split()[:12]),
                )
                for loop in loops
                if chapters[loop.chapter - 1] is chapter
            ],
            defects=[with_excerpts(defect, chapter.text) for defect in defects.found],
            defects_unchecked=defects.unchecked,
        )
        measured.append(Measured(shown, score, repeats, tokenised, defects))
    return measured


def _combined(chapters: Sequence[Measured]) -> slop.Score | None:
    scores = [chapter.score for chapter in chapters if chapter.score]
    return slop.combine(scores) if scores else None


def _repeated_share(chapters: Sequence[Measured]) -> float | None:
    later = [chapter.repeats for chapter in chapters if chapter.shown.repetition is not None]
    return 100 * sum(r.repeated for r in later) / sum(r.ngrams for r in later) if later else None
