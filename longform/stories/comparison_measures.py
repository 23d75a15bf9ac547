"""What two runs' texts and bills say, beside their scores. Fields may be added, never removed or renamed."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from pydantic import Field

from longform import slop_lists
from longform.defects.kinds import NAMES, Kind
from longform.display.wording import listed
from longform.messages import Record
from longform.stats.bootstrap import Interval, has_no_width
from longform.stats.difference import ByPremise, Difference, scored_premises
from longform.stories.defect_counts import MILD
from longform.stories.measures import Measured, RunText, mean, pooled
from longform.stories.result import Writing
from longform.story import Story

Test = Callable[[ByPremise, ByPremise], Difference]


class MeasureDifference(Record):
    """A measure on each side, and A − B. What is unknown or cannot be compared is `None`."""

    a: float | None
    b: float | None
    difference: float | None = None
    ci: Interval | None = None
    """Not corrected for the number of measures. There is none where every premise ties."""
    premises: int | None = None
    """How many pairs the difference rests on."""
    note: str | None = None


class Measures(Record):
    """The first four are means over the compared stories. The rest are of whole runs, with no interval."""

    words: MeasureDifference
    """In a chapter."""
    slop: MeasureDifference
    repetition: MeasureDifference
    """Within a story, as a percentage."""
    defects: MeasureDifference
    """The percentage of chapters that have any, length apart."""
    repetition_across_stories: MeasureDifference
    writing_usd_per_story: MeasureDifference
    slop_lists: str = Field(default_factory=slop_lists.name)


@dataclass(frozen=True)
class SideText:
    text: RunText
    compared: Sequence[Story]
    writing: Writing

    def chapters(self) -> list[Measured]:
        return [chapter for story in self.compared for chapter in self.text.by_story[story.id]]

    def values(self, of: Callable[[Sequence[Measured]], float | None]) -> ByPremise:
        found = defaultdict(list)
        for story in self.compared:
            if (value := of(self.text.by_story[story.id])) is not None:
                found[story.premise_key].append(value)
        return found


def compare_measures(a: SideText, b: SideText, test: Test, *, paired: bool, spans_differ: bool) -> Measures:
    def tested(
        of: Callable[[Sequence[Measured]], float | None], note: str | None = None
    ) -> MeasureDifference:
        return _tested(a.values(of), b.values(of), test, paired).model_copy(update={"note": note})

    kinds, uneven = _checked_kinds(a.chapters(), b.chapters())
    left_out = f"The defect rate leaves out what was not checked in every chapter: {listed(uneven, 9)}."
    repetition = tested(lambda story: pooled(story)["repetition"])
    if spans_differ:
        repetition = _apart(repetition.a, repetition.b, "a story of more chapters has more to repeat")
    return Measures(
        words=tested(lambda story: pooled(story)["words"]),
        slop=_slop(a, b, tested(lambda story: pooled(story)["slop"])),
        repetition=repetition,
        defects=tested(lambda story: _defect_rate(story, kinds), left_out if uneven else None),
        repetition_across_stories=_across(a, b),
        writing_usd_per_story=_plain(a.writing.cost_per_story_usd, b.writing.cost_per_story_usd),
    )


def _tested(ours: ByPremise, theirs: ByPremise, test: Test, paired: bool) -> MeasureDifference:
    """Both means are on the premises that the difference uses."""
    common = scored_premises(ours) & scored_premises(theirs)
    a, b = (
        mean(value for premise, values in side.items() if premise in common or not common for value in values)
        for side in (ours, theirs)
    )
    if a is None or b is None or (paired and not common):
        return MeasureDifference(a=a, b=b)
    change = test(ours, theirs)
    ci = None if has_no_width(change.ci) else change.ci
    return MeasureDifference(a=a, b=b, difference=change.difference, ci=ci, premises=len(common) or None)


def _slop(a: SideText, b: SideText, found: MeasureDifference) -> MeasureDifference:
    """Leaving out the stories that loop must not pass unseen, nor give a figure that `report` withholds."""
    sides = {"A": a, "B": b}
    if withheld := [name for name, side in sides.items() if side.text.slop().withheld]:
        ours, theirs = (
            None
            if name in withheld
            else mean(pooled(side.text.by_story[one.id])["slop"] for one in side.compared)
            for name, side in sides.items()
        )
        note = f"Slop is withheld for {listed(withheld)}: most of the text is loops or copies."
        return MeasureDifference(a=ours, b=theirs, note=note)
    lost = {
        name: sum(pooled(side.text.by_story[one.id])["slop"] is None for one in side.compared)
        for name, side in sides.items()
    }
    if found.difference is None or not any(lost.values()):
        return found
    counts = listed([f"{count} of {name}'s" for name, count in lost.items() if count])
    return found.model_copy(
        update={"note": f"Slop leaves out {counts} stories: mostly loops, or not English."}
    )


def _checked_kinds(*sides: Sequence[Measured]) -> tuple[list[Kind], list[str]]:
    """The kinds that were looked for in every chapter, and the names of those that were only in some."""
    unchecked = [chapter.defects.unchecked for side in sides for chapter in side]
    gaps = {kind: sum(kind in own for own in unchecked) for kind in NAMES if kind != MILD}
    partly = [NAMES[kind] for kind, count in gaps.items() if count]
    return [kind for kind, count in gaps.items() if not count], partly


def _defect_rate(story: Sequence[Measured], kinds: Collection[Kind]) -> float | None:
    flawed = (any(defect.kind in kinds for defect in chapter.defects.found) for chapter in story)
    return mean(100.0 * one for one in flawed) if kinds else None


def _across(a: SideText, b: SideText) -> MeasureDifference:
    ours, theirs = a.text.repetition(), b.text.repetition()
    if ours.premises != theirs.premises:
        return _apart(ours.across_stories, theirs.across_stories, "it grows with the number of premises")
    return _plain(ours.across_stories, theirs.across_stories)


def _apart(a: float | None, b: float | None, why: str) -> MeasureDifference:
    note = (
        None if a is None or b is None else f"Repetition with no difference given is not comparable: {why}."
    )
    return MeasureDifference(a=a, b=b, note=note)


def _plain(a: float | None, b: float | None) -> MeasureDifference:
    return MeasureDifference(a=a, b=b, difference=None if a is None or b is None else a - b)
