"""The score that EQ-Bench's own arithmetic gives, and why ours differs.

It averages whatever names its parser found, so a story counts even when a verdict is empty or cut short.
"""

import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from longform.display.wording import counted, number
from longform.hashing import digest
from longform.judging.method import Part
from longform.judging.penalties import staccato_index
from longform.judging.rubric import EQBENCH_RUBRICS, TOP_SCORE, Rubric, criterion_value
from longform.messages import Record
from longform.store.records import Judging
from longform.stories.judged import JudgedRun, JudgedStory

KIND = "eqbench"
"""The folder, inside a run, that holds a `StoredScores` under each judging's name."""


class StoredVerdict(Record):
    part: Part
    reply: str
    """A digest of the judge's reply."""
    scores: dict[str, float]
    staccato: float | None = None


class StoredStory(Record):
    completed: bool
    verdicts: tuple[StoredVerdict, ...]


class StoredScores(Record):
    """The score dictionaries of a runs file, by story, exactly as EQ-Bench read them."""

    stories: dict[str, StoredStory] = {}


@dataclass(frozen=True)
class ReferenceScore:
    by_story: dict[str, float]
    """On 0-100."""
    difference: str | None
    """Why it differs from our score, if it does as the two are printed."""

    @property
    def score(self) -> float:
        return statistics.fmean(self.by_story.values())


def asked_as_eqbench(judging: Judging) -> bool:
    """Whether the judge saw EQ-Bench's instructions. Ours fence the story, and theirs do not."""
    if not judging.has_fixed_rubric or judging.rubric_name not in EQBENCH_RUBRICS:
        return False
    elsewhere = judging.judge.provider in ("imported", "panel")
    return not judging.rubric["wording"]["fence"] and (elsewhere or not judging.rubric["instructions"])


def reference_score(judged: JudgedRun) -> ReferenceScore | None:
    """EQ-Bench's own score, if the verdicts were given under its instructions."""
    if judged.judging is None or not asked_as_eqbench(judged.judging):
        return None
    rubric = Rubric.model_validate(judged.judging.rubric)
    stored = judged.folder.document(KIND, judged.judging.name, StoredScores) or StoredScores()
    by_story: dict[str, float] = {}
    strays: Counter[str] = Counter()
    repeated = 0
    for one in judged.stories:
        theirs = stored.stories.get(one.story.id)
        if one.score is None and not (theirs and theirs.completed):
            continue
        by_part: dict[Part, list[float]] = {}
        for verdict in _verdicts(one, theirs):
            if (value := _verdict_score(rubric, verdict, strays)) is not None:
                by_part.setdefault(verdict.part, []).append(value)
        if by_part:
            by_story[one.story.id] = statistics.fmean(map(statistics.fmean, by_part.values()))
            repeated += len(by_part.get(None, ())) > 1
    return ReferenceScore(by_story, _note(judged, by_story, strays, repeated)) if by_story else None


def _verdicts(judged: JudgedStory, theirs: StoredStory | None) -> Iterator[StoredVerdict]:
    """What the runs file held, except where the judge has been asked since."""
    stored = theirs.verdicts if theirs else ()
    replies = {(verdict.part, verdict.reply) for verdict in stored}
    ours = {
        part: verdict
        for part, verdict in judged.verdicts.items()
        if (part, digest(verdict.text)) not in replies
    }
    yield from (verdict for verdict in stored if verdict.part not in ours)
    for part, verdict in ours.items():
        scores = {name: mark for name, mark in verdict.marks.items() if mark is not None}
        index = None if part is None else staccato_index(judged.story.chapter(part).text)
        yield StoredVerdict(part=part, reply="", scores=scores, staccato=index)


def _verdict_score(rubric: Rubric, verdict: StoredVerdict, strays: Counter[str]) -> float | None:
    """A name that the rubric lacks counts as a merit, and is added to `strays`."""
    criteria = {one.name.lower(): one for one in rubric.criteria_for(verdict.part is None)}
    total = weight = 0.0
    for name, mark in verdict.scores.items():
        criterion = criteria.get(name.lower().strip())
        total += criterion.weight * criterion_value(criterion, mark) if criterion else 100 * mark / TOP_SCORE
        weight += criterion.weight if criterion else 1
        strays[name] += criterion is None
    if not weight:
        return None
    penalty, index = rubric.structure_penalty, verdict.staccato
    if penalty.form == "published" and index is not None and index > penalty.start:
        fall = penalty.floor * (index - penalty.start) / (penalty.end - penalty.start)
        total *= penalty.floor if index > penalty.end else 1 - fall
    return total / weight


def _note(judged: JudgedRun, by_story: dict[str, float], strays: Counter[str], repeated: int) -> str | None:
    ours = {one.story.id: one.score for one in judged.stories if one.score is not None}
    if ours and number(statistics.fmean(ours.values())) == number(statistics.fmean(by_story.values())):
        return None
    causes, lacking = [], "a missing or unreadable verdict"
    if gapped := sum(bool(one.story.gaps) for one in judged.stories if one.story.id in by_story):
        lacking = "a missing chapter" + " or verdict" * (gapped < len(by_story.keys() - ours.keys()))
    if partial := len(by_story.keys() - ours.keys()):
        causes.append(
            f"it counts {counted(partial, 'story', 'stories')} with {lacking}, which our score leaves out"
        )
    if strays := +strays:
        names = ", ".join(f'"{name[:40]}"' for name, _ in strays.most_common(3))
        causes.append(
            f"it takes {counted(strays.total(), 'mark')} under a misspelt or unknown name as a merit "
            f"({names}{', ...' if len(strays) > 3 else ''})"
        )
    if repeated:
        causes.append("it averages repeated whole-story verdicts, where we take the first readable one")
    if not causes and any(abs(by_story.get(name, -1) - score) > 0.005 for name, score in ours.items()):
        causes.append("the numbers that the runs file stores are not those that we read in the replies")
    return f"The EQ-Bench score differs from ours because {'; and '.join(causes)}." if causes else None
