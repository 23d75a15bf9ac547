"""A runs folder as the app reads it: afresh when its files change, and without the runs it cannot read."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from markupsafe import Markup

from longform import slop_lists
from longform.bench.result import BenchResult, bench_result
from longform.errors import InputError, LongformError
from longform.hashing import digest
from longform.judging.naming import named
from longform.store.cache import Stamp, cached, code_digest, derived, stamp
from longform.store.folder import RunFolder
from longform.store.locate import runs_inside
from longform.stories.judged import load_judged
from longform.stories.kept import kept_entry, load_options
from longform.stories.leaderboard import Leaderboard, rank
from longform.stories.scores import Scores
from longform.stories.text_notes import run_argument
from longform.web import search, views
from longform.web.benchmarks import BenchTable, bench_tables
from longform.web.catalog import Listed, keys_for, listed, told_apart
from longform.web.progress import is_busy, progress
from longform.web.shown import Load, ShownRun, loaders, shown_run
from longform.web.views import Row

T = TypeVar("T")

MOST_STORIES = 200_000
"""In one run. A record that claims more would fill the memory."""
RUNS_IN_MEMORY = 6


class NotHere(LongformError):
    """An address names what the folder does not hold."""


class Memo:
    """The latest value under each name. Callers who want one that is being made wait for it."""

    def __init__(self, most: int | None = None) -> None:
        self._most = most
        self._values: OrderedDict[Hashable, tuple[object, Any]] = OrderedDict()
        self._locks: dict[Hashable, threading.Lock] = {}
        self._lock = threading.Lock()

    def get(self, name: Hashable, state: object, make: Callable[[], T]) -> T:
        with self._locks.setdefault(name, threading.Lock()):
            held = self._values.get(name)
            value: T = held[1] if held and held[0] == state else make()
            with self._lock:
                self._values[name] = state, value
                self._values.move_to_end(name)
                if self._most and len(self._values) > self._most:
                    self._values.popitem(last=False)
            return value

    def peek(self, name: Hashable, state: object) -> Any:
        held = self._values.get(name)
        return held[1] if held and held[0] == state else None


@dataclass(frozen=True)
class Files:
    """The runs folder at one moment, by the runs' keys."""

    paths: dict[str, Path]
    stamps: dict[str, Stamp]
    state: str

    def folder(self, key: str) -> RunFolder:
        """Always a new one, since a folder remembers its listings."""
        return RunFolder(self.paths[key])


@dataclass(frozen=True)
class Listing:
    """The runs whose records can be read, and which of their judgings to show."""

    runs: dict[str, Listed]
    unread: dict[str, str]
    stories: Load
    benchmarks: Load

    def run(self, key: str) -> Listed:
        if key in self.unread:
            raise LongformError(f"{key} cannot be read. {self.unread[key]}")
        if key not in self.runs:
            raise NotHere(key)
        return self.runs[key]

    def load(self, key: str) -> Load:
        return self.benchmarks if self.run(key).benchmark else self.stories


@dataclass(frozen=True)
class Ranking:
    board: Leaderboard
    rows: list[Row]
    """The board's runs in its order, and then the benchmarks' runs."""
    scores: list[Scores]
    unread: dict[str, str]


@dataclass(frozen=True)
class Overview:
    html: str
    standings: dict[str, str]
    is_whole: bool
    """Every run was read. The failure to read one may pass, so only a whole overview is cached."""


class Library:
    """Every method blocks, and may be called from several threads. None writes in the runs folder."""

    def __init__(self, runs_dir: Path, judging: str | None) -> None:
        self._runs_dir, self._judging = runs_dir, judging
        self._memo, self._shown = Memo(), Memo(RUNS_IN_MEMORY)
        self._reading = ""
        code_digest()  # Of the code that is running, though it may be upgraded while the app is up.

    def files(self) -> Files:
        folders = list({one.path.resolve(): one for one in runs_inside(self._runs_dir)}.values())
        paths = dict(zip(keys_for(one.name for one in folders), (one.path for one in folders), strict=True))
        stamps = {key: stamp(path) for key, path in paths.items()}
        return Files(paths, stamps, digest([(key, one.digest) for key, one in stamps.items()]))

    def status(self, files: Files) -> dict[str, Any]:
        busy = [key for key in files.paths if is_busy(files.folder(key))]
        return {"state": digest(files.state, busy), "busy": busy, "reading": self._reading}

    def catalog(self, files: Files) -> list[Listed]:
        return list(self._listing(files).runs.values())

    def overview(self, files: Files) -> Markup:
        def make() -> Overview:
            ranking = self._ranking(files)
            field = [row.listed.key for row in ranking.rows if row.result]
            tables = self._bench_tables(files, [row.listed.key for row in ranking.rows if row.bench])
            offered = field if len(field) > 1 else ()
            html = views.overview(ranking.board, ranking.rows, tables, ranking.unread, offered)
            return Overview(html, views.standings(ranking.rows, tables), not ranking.unread)

        def stored() -> Overview:
            name = ["overview", str(self._runs_dir.resolve()), self._judging, slop_lists.name()]
            arguments = [run_argument(files.folder(key)) for key in files.paths]
            return cached(name, [files.state, arguments], Overview, make, keep=lambda one: one.is_whole)

        return Markup(self._memo.get("overview", files.state, stored).html)

    def against(self, files: Files, key: str) -> Markup:
        ranking = self._ranking(files)
        field = [row.listed for row in ranking.rows if row.result]
        if len(field) < 2 or key not in (keys := [run.key for run in field]):
            raise NotHere(key)
        return views.against(ranking.board, field, ranking.scores, keys.index(key))

    def run_view(self, files: Files, key: str) -> Markup:
        standing = self._standings(files).get(key, "")
        return views.run_view(self._listing(files).run(key), self.shown(files, key), standing)

    def model_view(self, files: Files, identity: str) -> Markup:
        runs = [run for run in self.catalog(files) if run.identity == identity]
        rows = [row for _, (row, _) in _each([run.key for run in runs], partial(self._row, files), {})]
        if not rows:
            raise NotHere(identity)
        return views.model_view(rows, self._standings(files))

    def shown(self, files: Files, key: str) -> ShownRun:
        load, folder = self._listing(files).load(key), files.folder(key)
        options = ["shown", key, *load_options(load, folder)]
        make = partial(derived, folder, options, ShownRun, lambda fresh: shown_run(key, load(fresh)))
        return self._shown.get(key, (files.stamps[key], options), make)

    def search(self, files: Files, query: str, run: str) -> search.Found:
        listing = self._listing(files)
        keys = [listing.run(run).key] if run else list(listing.runs)
        texts = _each(
            keys, lambda key: derived(files.folder(key), "texts", search.Texts, search.texts_of), {}
        )
        return search.search(query, texts, len(keys))

    def progress(self, files: Files) -> Markup:
        def of_run(key: str) -> Any:
            return self._memo.get(("progress", key), files.stamps[key], lambda: progress(files.folder(key)))

        busy = self.status(files)["busy"]
        runs = self._listing(files).runs if busy else {}
        found = _each([key for key in busy if key in runs], of_run, {})
        return views.render("progress", runs=[(runs[key], one) for key, one in found])

    def _standings(self, files: Files) -> dict[str, str]:
        """Only if they are at hand, so that one run's page never waits for all the others."""
        overview = self._memo.peek("overview", files.state)
        return overview.standings if overview else {}

    def _listing(self, files: Files) -> Listing:
        def make() -> Listing:
            unread: dict[str, str] = {}
            runs = dict(_each(list(files.paths), partial(self._listed, files), unread))
            keys = [key for key, run in runs.items() if not run.benchmark]
            try:
                loads = loaders([files.folder(key) for key in keys], self._judging)
            except Exception:  # Choosing a judging may read any run whole. See which it could not.
                sound = _each(keys, lambda key: bool(load_judged(files.folder(key), self._judging)), unread)
                loads = loaders([files.folder(key) for key, _ in sound], self._judging)
            kept = told_apart([run for key, run in runs.items() if key not in unread])
            return Listing({run.key: run for run in kept}, unread, *loads)

        return self._memo.get("listing", files.state, make)

    def _listed(self, files: Files, key: str) -> Listed:
        def make() -> Listed:
            folder = files.folder(key)
            run = folder.run()
            if len(run.premises) * run.iterations > MOST_STORIES:
                raise InputError(f"It has over {MOST_STORIES:,} stories, which is more than the app shows.")
            if self._judging and not run.is_benchmark:
                named(folder.name, folder.judgings(), self._judging)
            return listed(key, run)

        for path in files.stamps[key].unusual:
            if not (path.is_file() and path.resolve().is_relative_to(self._runs_dir.resolve())):
                raise InputError(f"Its {path.name} is not a plain file inside the runs folder.")
        return self._memo.get(("listed", key), files.stamps[key], make)

    def _ranking(self, files: Files) -> Ranking:
        def make() -> Ranking:
            listing = self._listing(files)
            unread, found = dict(listing.unread), []
            for _, one in _each(list(listing.runs), partial(self._row, files), unread):
                found.append(one)
                self._reading = f"Reading run {len(found):,} of {len(listing.runs):,}."
            self._reading = ""
            entries = [(row, row.result, scores) for row, scores in found if row.result and scores]
            board = rank((result, scores) for _, result, scores in entries)
            rows = [
                Row(row.listed, result) for (row, _, _), result in zip(entries, board.results, strict=True)
            ]
            rows += [row for row, _ in found if row.bench]
            return Ranking(board, rows, [scores for _, _, scores in entries], unread)

        return self._memo.get("ranking", files.state, make)

    def _bench_tables(self, files: Files, keys: list[str]) -> list[BenchTable]:
        load = self._listing(files).benchmarks
        state = [(key, files.stamps[key].digest, load_options(load, files.folder(key))) for key in keys]
        make = partial(bench_tables, keys, (load(files.folder(key)) for key in keys))
        return cached(["benchmarks", str(self._runs_dir.resolve())], state, list[BenchTable], make)

    def _row(self, files: Files, key: str) -> tuple[Row, Scores | None]:
        listing, folder = self._listing(files), files.folder(key)
        run, load = listing.run(key), listing.load(key)
        options = load_options(load, folder)

        def make() -> tuple[Row, Scores | None]:
            if run.benchmark:
                bench = derived(folder, ["bench", *options], BenchResult, lambda f: bench_result(load(f)))
                return Row(run, bench=bench), None
            result, scores = kept_entry(load, folder)
            return Row(run, result), scores

        return self._memo.get(("row", key), (files.stamps[key], options, run.label), make)


def in_words(error: Exception) -> str:
    if isinstance(error, LongformError):
        return str(error)
    return f"Its files are not as this version expects ({type(error).__name__})."


def _each(keys: list[str], read: Callable[[str], T], unread: dict[str, str]) -> Iterator[tuple[str, T]]:
    """What can be read of these runs. A folder may be anyone's, so any error is one run's alone."""
    for key in keys:
        try:
            yield key, read(key)
        except Exception as error:
            unread[key] = in_words(error)
