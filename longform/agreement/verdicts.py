"""The judge's side of each rated pair: by its stored head-to-head verdicts, and by its scores."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from longform.agreement.items import Pair
from longform.agreement.library import Library
from longform.calls.models import Stored, read
from longform.calls.served import mixed_judge_notes
from longform.display.wording import counted, listed
from longform.pairwise.judge import PairJudging
from longform.pairwise.matches import (
    ComparedRun,
    Pairing,
    StoryKey,
    StoryVerdicts,
    chapters_of,
    compared_runs,
    part_reward,
)
from longform.pairwise.task import KIND, PairwiseRecord
from longform.stats.bootstrap import drop_rounding
from longform.stories.text_notes import run_argument
from longform.story import Failure


@dataclass
class Margins:
    name: str
    through: Literal["pairwise verdicts", "score differences"]
    margins: list[float | None]
    """For each pair, how far the judge favours its first text. `None` if it has not said."""
    notes: list[str] = field(default_factory=list)

    @property
    def count(self) -> int:
        return sum(margin is not None for margin in self.margins)


def judges_margins(pairs: Sequence[Pair], library: Library) -> list[Margins]:
    """Each stored pairwise judge on its own, the latest first; then the differences of scores."""
    found = _by_verdicts(pairs, library)
    if library.judged:
        scores = ((library.score(pair.first), library.score(pair.second)) for pair in pairs)
        margins = [None if a is None or b is None else drop_rounding(a - b) for a, b in scores]
        found.append(Margins(library.judge_name, "score differences", margins))
    return found


def _by_verdicts(pairs: Sequence[Pair], library: Library) -> list[Margins]:
    folders = [run.folder for run in library.runs.values() if any(one.story.complete for one in run.stories)]
    if len(folders) < 2 or not any((folder.path / "pairwise").is_dir() for folder in folders):
        return []
    sides = compared_runs(folders)
    records = [record for side in sides.values() for record in side.store.documents(KIND, PairwiseRecord)]
    judges: list[PairJudging] = []
    for record in sorted(records, key=lambda record: record.used, reverse=True):
        judges += [record.judge] * (record.judge not in judges)
    return [_of_judge(pairs, sides, judge) for judge in judges]


def _of_judge(pairs: Sequence[Pair], sides: dict[str, ComparedRun], judge: PairJudging) -> Margins:
    pairing = Pairing(sides, [], judge.judge(), judge.instructions)
    keys = {(name, story.id): key for name, side in sides.items() for key, story in side.stories.items()}
    models = Stored(*pairing.stores)

    @functools.cache
    def verdicts(a: str, b: str, key: StoryKey) -> StoryVerdicts:
        found = read(pairing.compare(a, b, key, models))
        return {} if isinstance(found, Failure) else found

    margins: list[float | None] = []
    lacking: Counter[tuple[str, str]] = Counter()
    for pair in pairs:
        runs, margin = (pair.first.run, pair.second.run), None
        key = keys.get((pair.first.run, pair.first.story))
        if key and key == keys.get((pair.second.run, pair.second.story)):
            margin = _reward(verdicts(*runs, key), pair.first.chapter)
            lacking[runs] += margin is None
        margins.append(margin)
    found = Margins(
        judge.model.name, "pairwise verdicts", margins, mixed_judge_notes(frozenset(models.served))
    )
    if found.notes:
        found.margins = [None] * len(pairs)
    elif found.count and +lacking:
        names = (" ".join(run_argument(sides[run].folder) for run in runs) for runs in sorted(+lacking))
        found.notes.append(
            f"{found.name} has no verdict on {counted(lacking.total(), 'rated pair')}. "
            f"`compare --pairwise` can add them, given these runs: {listed(list(names))}."
        )
    return found


def _reward(verdicts: StoryVerdicts, chapter: int | None) -> float | None:
    """A story of one chapter is compared only whole, and a long one maybe only by chapter."""
    chapters = chapters_of(verdicts)
    if chapter is not None and chapters:
        return part_reward(verdicts, [chapter], None)
    whole = part_reward(verdicts, [None], None)
    return part_reward(verdicts, chapters, None) if whole is None else whole
