import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from longform.store import cache
from longform.store.folder import RunFolder
from longform.stories.judged import loader
from longform.stories.kept import kept_entries, kept_entry
from longform.stories.leaderboard import entry, leaderboard

pytestmark = pytest.mark.usefixtures("no_plots")


def settle():
    """A file that changed within the last tick of the clock is never cached."""
    time.sleep(0.03)


@pytest.fixture
def note(tmp_path, monkeypatch):
    """A file in a run, and a cached reading of it that says whether it had to be read."""
    monkeypatch.setenv(cache.FOLDER_VARIABLE, str(tmp_path / "cache"))
    path = tmp_path / "run" / "calls" / "note"
    path.parent.mkdir(parents=True)
    path.write_text("one")

    def read(options=""):
        settle()
        made = []
        text = cache.derived(
            RunFolder(path.parents[1]), options, str, lambda _: made.append(1) or path.read_text()
        )
        return text, bool(made)

    return path, read


def test_an_entry_lasts_until_the_run_the_options_or_the_code_change(note, monkeypatch):
    path, read = note
    assert [read(), read(), read("other")] == [("one", True), ("one", False), ("one", True)]
    before = path.stat()
    path.write_text("two")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [read(), read()] == [("two", True), ("two", False)]
    monkeypatch.setattr(cache, "code_digest", lambda: "a later version")
    assert read() == ("two", True)
    assert [one.name for one in path.parents[1].rglob("*")] == ["calls", "note"]


def test_a_change_behind_a_link_shows(note, tmp_path):
    path, read = note
    shutil.move(path.parent, tmp_path / "elsewhere")
    path.parent.symlink_to(tmp_path / "elsewhere")
    (path.parent / "loop").symlink_to(path.parents[1])
    read()
    path.write_text("two")
    assert read() == ("two", True)


def test_a_cache_that_is_damaged_gone_or_closed_is_only_slower(note, tmp_path):
    _, read = note
    read()
    (stored,) = (tmp_path / "cache").iterdir()
    whole = stored.read_bytes()
    for damaged in whole.replace(b'"one"', b'"ona"'), whole[:-1], whole[:16], b"", bytes(99), b"\xff" + whole:
        stored.write_bytes(damaged)
        assert read() == ("one", True)
    shutil.rmtree(tmp_path / "cache")
    assert [read(), read()] == [("one", True), ("one", False)]
    shutil.rmtree(tmp_path / "cache")
    (tmp_path / "cache").write_text("in the way")
    assert [read(), read()] == [("one", True), ("one", True)]


def test_a_kept_run_is_the_run_as_it_is_read(lf, api, monkeypatch):
    lf.run("--judge-model", "judge-a", "--judge-model", "judge-b")
    folder = RunFolder(Path("runs/writer"))
    load = loader([folder])
    result, scores = entry(load(folder))
    settle()
    kept_entry(load, folder)
    monkeypatch.setattr("longform.stories.kept.summarise", None)
    kept_result, kept = kept_entry(load, folder)
    assert kept_result == result
    np.testing.assert_array_equal(kept.chapters, scores.chapters)
    assert replace(kept.marks, methods=()) == replace(scores.marks, methods=())
    assert kept.marks.story_scores(["Coherent"]) == scores.marks.story_scores(["Coherent"])
    plain = {"chapters": None, "marks": None, "source": None}
    assert replace(kept, **plain) == replace(scores, **plain)


def test_a_file_that_is_added_renamed_or_removed_shows(note):
    path, read = note
    other = path.with_name("other")
    read()
    for change in other.touch, lambda: other.rename(path.with_name("third")), path.with_name("third").unlink:
        change()
        assert [read(), read()] == [("one", True), ("one", False)]


def test_what_was_made_while_the_run_changed_is_not_used(note):
    path, read = note
    settle()
    cache.derived(
        RunFolder(path.parents[1]), "", str, lambda _: (path.read_text(), path.write_text("two"))[0]
    )
    assert read() == ("two", True)


def test_other_code_or_data_has_another_digest(tmp_path, monkeypatch):
    def digest(process):
        monkeypatch.setattr(cache, "_LOADED", process)
        return cache.code_digest.__wrapped__()

    monkeypatch.setattr(cache, "RUBRICS", tmp_path)
    (tmp_path / "rubric.toml").write_text("one")
    began, later = time.time_ns(), time.time_ns() + 10**12
    first = digest(later)
    assert digest(later + 1) == first
    settle()
    (tmp_path / "rubric.toml").write_text("two")
    # A process that began before the change runs the old code, though it sees the new files.
    assert len({first, digest(later), digest(began)}) == 3


def test_the_oldest_entries_make_room_and_other_files_are_left(note, tmp_path, monkeypatch):
    _, read = note
    read("a")
    folder = tmp_path / "cache"
    (first,) = folder.iterdir()
    monkeypatch.setattr(cache, "MOST_BYTES", 3 * first.stat().st_size)
    for name in "mine.txt", "old.derived", f".{'0a' * 16}.tmp":
        (folder / name).touch()
        os.utime(folder / name, (0, 0))
    for options in "bcde":
        read(options)
    assert sorted(one.suffix for one in folder.iterdir()) == [".derived"] * 3 + [".txt"]
    assert [read(options)[1] for options in "cdeb"] == [False, False, False, True]


RACER = """
import shutil, sys
from longform.store import cache
for turn in range(150):
    state = turn // 3 % 2
    assert cache.cached("shared", state, list[int], lambda: [state] * 5000) == [state] * 5000
    if turn % 20 == 0:
        shutil.rmtree(sys.argv[1], ignore_errors=True)
"""


@pytest.mark.slow
def test_processes_may_write_and_delete_at_once(tmp_path):
    settings = os.environ | {cache.FOLDER_VARIABLE: str(tmp_path / "cache")}
    command = [sys.executable, "-c", RACER, tmp_path / "cache"]
    racers = [subprocess.Popen(command, env=settings) for _ in range(3)]
    assert [one.wait(120) for one in racers] == [0, 0, 0]


def test_a_report_from_the_cache_is_always_the_one_made_without_it(lf, api, monkeypatch):
    seen = []

    def report(*flags):
        settle()
        first, again = lf.report("writer", *flags), lf.report("writer", *flags)
        with monkeypatch.context() as patch:
            patch.setenv(cache.FOLDER_VARIABLE, "")
            assert first == again == lf.report("writer", *flags)
        assert not seen or first != seen[-1]
        seen.append(first)

    older = lf.run().json["judging"]
    report()
    lf("judge", "writer", "--judge-model", "judge-b")
    report()
    report("--judging", older)
    lf("pin", "writer", "--judging", older)
    report()
    Path("mine").mkdir()
    Path("mine/slop_list_trigrams.json").write_text("[]")
    for word in "the", "and":
        Path("mine/slop_list.json").write_text(json.dumps([word]))
        report("--slop-lists", "mine")
    report()
    next(Path("runs/writer/calls").rglob("judge-*.json")).write_text("{")
    report()


def test_a_report_needs_no_home_and_writes_nothing_in_the_run(lf, api, monkeypatch):
    score = lf.run().json["score"]
    Path("home").write_text("Nothing can be made in a file, even by root.")
    Path("runs/writer/.lock").unlink(missing_ok=True)
    settle()
    before = cache.stamp(Path("runs/writer"))
    assert lf.report("writer")["score"] == score
    monkeypatch.delenv(cache.FOLDER_VARIABLE)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    for home in Path("home").resolve(), "not absolute":
        monkeypatch.setenv("HOME", str(home))
        assert lf.report("writer")["score"] == score
    assert cache.stamp(Path("runs/writer")) == before
    assert not Path("runs/writer/.lock").exists() and not Path("not absolute").exists()


def test_only_runs_that_are_not_kept_are_sent_to_other_processes(lf, api, monkeypatch):
    lf.run()
    folders = [RunFolder(shutil.copytree("runs/writer", Path("runs", name))) for name in "abc"]
    load, sent = loader(folders), []
    settle()
    kept_entry(load, folders[1])
    monkeypatch.setattr(
        "longform.stories.kept.Processes", lambda _: lambda work, some: sent.extend(some) or map(work, some)
    )
    assert [result.run for result, _ in kept_entries(load, folders, 2)] == ["a", "b", "c"]
    assert sent == [folders[0], folders[2]]


def test_a_ranking_is_kept_until_any_of_its_runs_changes(lf, api, monkeypatch):
    lf.run()
    paths = [shutil.copytree("runs/writer", Path("runs", name)) for name in "abc"]

    def board(paths, baseline=None):
        settle()
        return leaderboard([RunFolder(path) for path in paths], baseline=baseline)

    asked = [(paths, None), (paths, 0), (paths, 1), (paths[::-1], 0), (paths[:2], 0)]
    first = [board(*one) for one in asked]
    assert all(one != other for one, other in combinations(first, 2))
    with monkeypatch.context() as patch:
        patch.setattr("longform.stories.leaderboard.rank", None)
        assert [board(*one) for one in asked] == first
    next(paths[2].rglob("judge-*.json")).unlink()
    assert [one.stories.scored for one in board(paths).results] == [
        one.stories.scored - (one.run == "c") for one in first[0].results
    ]
