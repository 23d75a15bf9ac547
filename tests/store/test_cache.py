import os
import shutil
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from longform.store import cache
from longform.store.folder import RunFolder
from longform.stories.judged import loader
from longform.stories.kept import kept_entry
from longform.stories.leaderboard import entry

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
    for rest in "[1", "[1]":
        stored.write_text(f"{stored.read_text().split()[0]}\n{rest}")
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
