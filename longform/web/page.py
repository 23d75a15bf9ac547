"""The report as one file that holds everything, and asks nothing of the network."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from longform import slop_lists
from longform.store.disk import write_atomic
from longform.store.folder import RunFolder
from longform.stories.judged import require_stories
from longform.stories.leaderboard import rank
from longform.stories.scores import Scores, scores_of
from longform.web import views
from longform.web.benchmarks import bench_tables
from longform.web.catalog import keys_for, listed, told_apart
from longform.web.shown import Load, ShownRun, loaders, shown_run
from longform.web.views import Row
from slop.parallel import Processes

MOST_BASELINES = 40
"""Every run is on offer as the baseline, up to so many. The tests grow with the square of their number."""


def write_html(
    folders: Sequence[RunFolder],
    judging: str | None = None,
    path: Path | None = None,
    jobs: int = 1,
    baseline: int | None = None,
) -> str:
    """The page, which is also saved to `path` if there is one. `jobs` processes read the runs."""
    if baseline is not None:
        require_stories(folders[baseline].name, folders[baseline].run())
    keys = keys_for(folder.name for folder in folders)
    runs = told_apart([listed(key, folder.run()) for key, folder in zip(keys, folders, strict=True)])
    loads = loaders([f for f, run in zip(folders, runs, strict=True) if not run.benchmark], judging)
    read = slop_lists.carried(partial(_read, *loads))
    found = list(Processes(jobs)(read, list(zip(keys, folders, strict=True))))
    shown = {key: one for key, (one, _) in zip(keys, found, strict=True)}

    entries = [(one.result, scores) for one, scores in found if one.result and scores]
    board, field = rank(entries), [run for run in runs if not run.benchmark]
    rows = [Row(run, result) for run, result in zip(field, board.results, strict=True)]
    rows += [Row(run, bench=shown[run.key].bench) for run in runs if run.benchmark]
    given = None if baseline is None else keys[baseline]
    tables = {
        run.key: views.against(board, field, [scores for _, scores in entries], place)
        for place, run in enumerate(field)
        if len(field) > 1 and (len(field) <= MOST_BASELINES or run.key == given)
    }
    alone, models = len(runs) == 1, defaultdict(list)
    benched = {run.key: f for run, f in zip(runs, folders, strict=True) if run.benchmark and not alone}
    benchmarks = bench_tables(list(benched), map(loads[1], benched.values()))
    standings = views.standings(rows, benchmarks)
    for row in rows:
        models[row.listed.identity].append(row)
    opening = (given, tables[given]) if given in tables else None
    parts = [] if alone else [views.overview(board, rows, benchmarks, {}, tables, opening)]
    parts += [views.run_view(run, shown[run.key], standings.get(run.key, ""), alone) for run in runs]
    parts += [] if alone else [views.model_view(own, standings) for own in models.values()]
    page = views.whole_page(runs, views=parts, baselines=tables, shown=shown).html
    if path:
        write_atomic(path, page.encode())
    return page


def _read(stories: Load, benchmarks: Load, named: tuple[str, RunFolder]) -> tuple[ShownRun, Scores | None]:
    key, folder = named
    if folder.run().is_benchmark:
        return shown_run(key, benchmarks(folder)), None
    judged = stories(folder)
    return shown_run(key, judged), scores_of(judged)
