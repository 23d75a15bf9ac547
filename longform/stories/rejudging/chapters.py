"""The chapters whose scores differ most between two judgings, and what mainly moved each."""

import heapq
from collections.abc import Iterable, Iterator
from shlex import quote

from longform.judging.method import Verdict
from longform.messages import Record
from longform.store.records import Judging
from longform.stories.judged import JudgedRun, JudgedStory
from longform.stories.text_notes import run_argument

MOST_CHAPTERS = 5
LEAST_MOVE = 0.05
"""A smaller difference would be printed as none."""
PENALTIES = "penalties"


class MovedChapter(Record):
    run: str
    story: str
    chapter: int
    a: float
    b: float
    difference: float
    """A − B."""
    cause: str | None
    """The criterion, or `penalties`, that accounts for over half of it. Often there is none."""
    command: str
    """Opens it with B's verdict."""


class ChapterMoves(Record):
    compared: int
    """The chapters of the stories that both judgings scored."""
    moved: int
    same_replies: int
    """Of those compared, how many rest on one reply of the judge, so that no noise of its own is between."""
    most: list[MovedChapter]


def scored_by_both(a: JudgedRun, b: JudgedRun) -> list[tuple[JudgedStory, JudgedStory]]:
    theirs = {one.story.id: one for one in b.scored}
    return [(one, theirs[one.story.id]) for one in a.scored if one.story.id in theirs]


def chapter_moves(a: JudgedRun, b: JudgedRun) -> ChapterMoves:
    """For two judgings of one run."""
    assert a.judging and b.judging
    pairs, run, moved = list(_verdicts(a, b)), run_argument(a.folder), []
    for story, number, ours, theirs in pairs:
        if abs(difference := ours.score - theirs.score) >= LEAST_MOVE:
            moved.append(
                MovedChapter(
                    run=a.folder.name,
                    story=story,
                    chapter=number,
                    a=ours.score,
                    b=theirs.score,
                    difference=difference,
                    cause=_cause(a.judging, ours, b.judging, theirs),
                    command=f"longform show {run} {quote(story)} --chapter {number} "
                    f"--judging {quote(b.judging.name)}",
                )
            )
    one_sample = a.judging.sample == b.judging.sample and a.judging.judge == b.judging.judge
    same = sum(one_sample and ours.text == theirs.text for _, _, ours, theirs in pairs)
    return ChapterMoves(compared=len(pairs), moved=len(moved), same_replies=same, most=_most(moved))


def together(runs: Iterable[ChapterMoves]) -> ChapterMoves:
    runs = list(runs)
    return ChapterMoves(
        compared=sum(run.compared for run in runs),
        moved=sum(run.moved for run in runs),
        same_replies=sum(run.same_replies for run in runs),
        most=_most(chapter for run in runs for chapter in run.most),
    )


def _most(chapters: Iterable[MovedChapter]) -> list[MovedChapter]:
    return heapq.nlargest(MOST_CHAPTERS, chapters, key=lambda one: abs(one.difference))


def _verdicts(a: JudgedRun, b: JudgedRun) -> Iterator[tuple[str, int, Verdict, Verdict]]:
    for ours, theirs in scored_by_both(a, b):
        for part, verdict in ours.verdicts.items():
            if part is not None and part in theirs.verdicts:
                yield ours.story.id, part, verdict, theirs.verdicts[part]


def _cause(a: Judging, ours: Verdict, b: Judging, theirs: Verdict) -> str | None:
    if not all(one.has_fixed_rubric and one.rubric.get("criteria") for one in (a, b)):
        return None
    centre = ours.marks_score
    before, after = _pulls(a, ours, centre), _pulls(b, theirs, centre)
    moved = ours.score - theirs.score
    shares = {name: (before.get(name, 0) - after.get(name, 0)) / moved for name in before | after}
    main = max(shares, key=shares.__getitem__)
    return main if shares[main] > 0.5 else None


def _pulls(judging: Judging, verdict: Verdict, centre: float) -> dict[str, float]:
    """How far each criterion, and the penalties, pull a score from `centre`. They add up to the distance."""
    marked = {
        one["name"]: (one["weight"], value)
        for one in judging.rubric["criteria"]
        if one["scope"] != "story" and (value := verdict.criteria.get(one["name"])) is not None
    }
    total = sum(weight for weight, _ in marked.values())
    pulls = {name: weight / total * (value - centre) for name, (weight, value) in marked.items()}
    return pulls | {PENALTIES: verdict.score - verdict.marks_score}
