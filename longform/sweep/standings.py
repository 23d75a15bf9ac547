"""A sweep's results."""

from collections.abc import Iterator, Sequence

from longform.results.judged import JudgedRun, load_judged
from longform.results.leaderboard import Leaderboard, entry, rank
from longform.store.folder import RunFolder
from longform.sweep.one_run import Ending
from longform.sweep.prepare import Prepared


def standings(runs: Sequence[Prepared], endings: Sequence[Ending]) -> Leaderboard:
    """Under the sweep's own judging, whatever others the runs hold. Runs that never began are left out."""

    def begun() -> Iterator[JudgedRun]:
        for run, ending in zip(runs, endings, strict=True):
            judging = ending.judging or run.plan.judging.name
            folder = RunFolder(run.folder.path)  # The one that was planned with remembers what it lacked.
            if folder.exists() and any(stored.name == judging for stored in folder.judgings()):
                yield load_judged(folder, judging)

    return rank(map(entry, begun()))
