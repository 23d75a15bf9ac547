"""A run's result and scores in a form that the cache can hold, so that a leaderboard reads each run once."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, get_type_hints

import numpy as np
from pydantic import TypeAdapter

from longform import slop_lists
from longform.judging.method import Part, Verdict, method_for
from longform.messages import Record
from longform.store.cache import derived, derived_before
from longform.store.folder import RunFolder
from longform.store.records import Judging, Run
from longform.stories.judged import JudgedRun
from longform.stories.preload import preload
from longform.stories.result import RunResult
from longform.stories.reweighing import Marks, Need
from longform.stories.scores import Scores, scores_of
from longform.stories.summary import summarise
from longform.stories.text_notes import run_argument
from slop.parallel import Processes

_NOT_DATA = ("chapters", "marks", "source", "left_out")


class _Kept(Record):
    result: RunResult
    scores: dict[str, Any]
    """The fields of `Scores` that are plain data. The rest are built again from what follows."""
    run: Run
    chapters: list[list[float]]
    width: int
    judgings: list[Judging]
    verdicts: list[list[list[tuple[Part, Verdict]]]]
    lacks: list[frozenset[Need]]
    needs: dict[str, frozenset[Need]]


def load_options(load: Callable[[RunFolder], JudgedRun], folder: RunFolder) -> list[object]:
    """All that a run's figures depend on besides its files. `load` is from `judged.loader`."""
    assert isinstance(load, partial)
    lists = slop_lists.in_use()  # The bundled ones are part of the code, and slow to load for their name.
    return [load.keywords, lists and lists.name, run_argument(folder)]


def kept_entries(
    load: Callable[[RunFolder], JudgedRun], folders: Sequence[RunFolder], jobs: int
) -> list[tuple[RunResult, Scores]]:
    """`kept_entry` of each run. Only those that the cache lacks are worth one of the `jobs` processes."""
    found = [_if_kept(load, folder) for folder in folders]
    missing = [folder for folder, entry in zip(folders, found, strict=True) if entry is None]
    if len(missing) > 1:
        preload()
    made = iter(list(Processes(jobs)(slop_lists.carried(partial(kept_entry, load)), missing)))
    return [entry or next(made) for entry in found]


def kept_entry(load: Callable[[RunFolder], JudgedRun], folder: RunFolder) -> tuple[RunResult, Scores]:
    """`leaderboard.entry` of the run, from the cache if it is there."""
    return _entry(folder, derived(folder, _options(load, folder), _Kept, lambda fresh: _keep(load(fresh))))


def _if_kept(load: Callable[[RunFolder], JudgedRun], folder: RunFolder) -> tuple[RunResult, Scores] | None:
    kept = derived_before(folder, _options(load, folder), _Kept)
    return None if kept is None else _entry(folder, kept)


def _options(load: Callable[[RunFolder], JudgedRun], folder: RunFolder) -> list[object]:
    return ["entry", *load_options(load, folder)]


def _entry(folder: RunFolder, kept: _Kept) -> tuple[RunResult, Scores]:
    fields = {name: _reader(name).validate_python(value) for name, value in kept.scores.items()}
    marks = Marks(
        methods=[method_for(judging, kept.run) for judging in kept.judgings],
        verdicts=[[dict(own) for own in story] for story in kept.verdicts],
        lacks=kept.lacks,
        needs=kept.needs,
    )
    chapters = np.array(kept.chapters, float).reshape(len(kept.chapters), kept.width)
    source = JudgedRun(RunFolder(folder.path), kept.run, fields["judging"], [])
    source.folder.name = folder.name
    return kept.result, Scores(**fields, chapters=chapters, marks=marks, source=source)


def _keep(judged: JudgedRun) -> _Kept:
    scores = scores_of(judged)
    return _Kept(
        result=summarise(judged, scores),
        scores={name: value for name, value in vars(scores).items() if name not in _NOT_DATA},
        run=judged.run,
        chapters=scores.chapters.tolist(),
        width=scores.chapters.shape[1],
        judgings=[method.judging for method in scores.marks.methods],
        verdicts=[[list(own.items()) for own in story] for story in scores.marks.verdicts],
        lacks=list(scores.marks.lacks),
        needs=scores.marks.needs,
    )


@cache
def _reader(field: str) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(Scores)[field])
