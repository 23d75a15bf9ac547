"""What an audit asks: the rubric's own questions, about chapters as they are and as altered."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from longform.audit import across, damage
from longform.audit.findings import KIND, AuditRecord
from longform.audit.options import AuditOptions
from longform.audit.ratings import Ratings, read_ratings, stored_ratings
from longform.audit.sampling import AuditedRun, Place, SampledPlace, audited_runs, sample
from longform.calls.models import Models, Stored, questions_of, read
from longform.calls.question import Question
from longform.judging.judgings import comparison_key
from longform.judging.method import Part
from longform.options import JudgeOptions
from longform.store.folder import RunFolder
from longform.store.records import Attempt
from longform.story import Chapter, Failure, Story

ORIGINAL, REPEAT, RESPACED = "original", "repeat", "respaced"
FIRST, EARLY, LATE, LAST = "first", "early", "late", "last"
FEWEST_CHAPTERS = 8
"""A shorter story is said to have this many, so that the labels lie well apart."""
ENOUGH_UNREADABLE = 12
"""With this many, and no verdict that can be read, the audit has its answer."""


@dataclass(frozen=True)
class Probe:
    """One version of a chapter, or of a story, for the judge to score."""

    place: Place
    version: str
    story: Story
    part: Part

    async def score(self, models: Models) -> float:
        method, story = self.place.run.method, self.story
        if self.version == across.REWORDED and self.part:
            story = await across.reworded(models, method.judge, story, self.part)
        if self.version != ORIGINAL:
            # Under a step of its own, a repeat is really asked again.
            method = method.filed_under(f"audit-{self.version}-chapter-{self.place.chapter}")
        return method.unpenalised(await method.verdict(models, story, self.part), self.part)

    def stored(self) -> float | Failure:
        return read(self.score(Stored(self.place.run.folder)))

    @property
    def questions(self) -> list[Question[Any]]:
        """Its verdicts, and the summaries or the retelling that they rest on, as far as they are known."""
        return questions_of(self.score, self.place.run.folder)


def is_unreadable(outcome: float | Failure) -> bool:
    """Whether it is the judge's own failing, and not a fault on the way or a token limit."""
    return isinstance(outcome, Failure) and outcome.kind in ("unreadable", "refusal")


def is_left_out(outcome: float | Failure) -> bool:
    """Whether the damage could not be done, as the judge did not retell the scene."""
    return isinstance(outcome, Failure) and outcome.kind == across.NO_RETELLING


def original(place: Place) -> Probe:
    """The unaltered probe. It is filed as `run` and `judge` file it, so each reuses the other's calls."""
    return Probe(place, ORIGINAL, place.run.stories[place.story], place.chapter)


def altered(place: Place) -> Iterator[Probe]:
    story, number = place.run.stories[place.story], place.chapter
    assert number is not None
    chapter = story.chapters[number - 1]
    texts = {REPEAT: chapter.text, RESPACED: damage.respaced(chapter.text)}
    for version, text in (
        texts | {kind: damage.damaged(chapter.text, kind) for kind in damage.DAMAGE}
    ).items():
        if text is not None:
            chapters = [dataclasses.replace(c, text=text) if c is chapter else c for c in story.chapters]
            yield Probe(place, version, dataclasses.replace(story, chapters=chapters), number)
    total = max(story.expected_chapters, FEWEST_CHAPTERS)
    for version, label in (FIRST, 1), (EARLY, 2), (LATE, total - 1), (LAST, total):
        text = damage.relabelled(chapter.text, label)
        # The plan is withheld under every label: against it, a relabelled chapter really is the wrong one.
        chapters = [Chapter(n, text if n == label else "") for n in range(1, total + 1)]
        moved = dataclasses.replace(story, chapters=chapters, expected_chapters=total, plan="")
        yield Probe(place, version, moved, label)


def damaged_across(place: Place) -> Iterator[Probe]:
    assert place.chapter is not None
    for kind, damaged in across.ACROSS.items():
        if found := damaged(place.run.stories[place.story], place.chapter):
            yield Probe(place, kind, *found)


def is_unseen(probe: Probe) -> bool:
    """Whether the judge would be asked just what it is asked about the original."""
    return probe.version in across.IN_EARLIER_CHAPTER and not probe.place.run.reads_so_far


@dataclass(frozen=True)
class AuditPlan:
    options: AuditOptions
    runs: list[AuditedRun]
    picks: list[SampledPlace]
    ratings: list[Ratings]
    probes: list[Probe]
    across_chapters: bool

    def unanswered(self) -> list[Probe]:
        """The probes still to ask. An unreadable verdict is a finding, so it is not paid for again."""
        found = [(probe, probe.stored()) for probe in self.probes]
        unreadable = sum(is_unreadable(outcome) for _, outcome in found)
        if unreadable >= ENOUGH_UNREADABLE and not any(isinstance(outcome, float) for _, outcome in found):
            return []
        failed = [(probe, outcome) for probe, outcome in found if not isinstance(outcome, float)]
        return [probe for probe, outcome in failed if not (is_unreadable(outcome) or is_left_out(outcome))]

    def attempts(self) -> Iterator[tuple[Probe, Attempt]]:
        """Each call once, with the first probe that rests on it. Several may share a summary."""
        seen = set()
        for probe in self.probes:
            folder = probe.place.run.folder
            for question in probe.questions:
                if (folder.path, question.key) not in seen:
                    seen.add((folder.path, question.key))
                    yield from ((probe, attempt) for attempt in folder.attempts(question.key))

    def own_attempts(self) -> Iterator[Attempt]:
        """The calls for these questions, apart from those that a stored judging asks anyway."""
        judged = {s: s.plan.judging.name in {j.name for j in s.folder.judgings()} for s in self.runs}
        return (a for probe, a in self.attempts() if probe.version != ORIGINAL or not judged[probe.place.run])


def plan_audit(folders: Sequence[RunFolder], options: AuditOptions) -> AuditPlan:
    runs = audited_runs(folders, JudgeOptions.among(options))
    picks = sample(runs, options.sample)
    places = [peer for pick in picks for peer in pick.peers]
    ratings = [stored_ratings(runs, options.against)] if options.against else []
    if options.ratings:
        ratings.append(read_ratings(runs, options.ratings))
        places += [part for place in ratings[-1].scores for part in rated_parts(place)]
    asked = [original(place) for place in dict.fromkeys(places)]
    asked += [probe for pick in picks for probe in altered(pick.place)]
    if across_chapters := _goes_across(runs, options):
        asked += [probe for pick in picks for probe in damaged_across(pick.place) if not is_unseen(probe)]
    return AuditPlan(options, runs, picks, ratings, asked, across_chapters)


def _goes_across(runs: Sequence[AuditedRun], options: AuditOptions) -> bool:
    """An audit goes on as it began, so that repeating one made by version 1.0 stays free."""
    if options.across_chapters:
        return options.across_chapters == "yes"
    earlier = [
        record.across_chapters
        for audited in runs
        for record in audited.folder.documents(KIND, AuditRecord)
        if comparison_key(record.judging) == comparison_key(audited.plan.judging)
    ]
    return not earlier or any(earlier)


def rated_parts(place: Place) -> list[Place]:
    """The verdicts that stand against a rating: a story's score needs all of its own."""
    if place.chapter is not None:
        return [place]
    audited = place.run
    wanted = audited.method.parts(audited.stories[place.story])
    return [Place(audited, place.story, part) for part in wanted]
