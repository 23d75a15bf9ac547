import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longform.hashing import digest
from longform.store.disk import json_bytes, safe_name, unique_name, write_atomic

ANY_TEXT = st.text(st.characters(codec=None) | st.characters(categories=["Cs"]) | st.sampled_from("./\\ "))
quick = settings(max_examples=150, derandomize=True, database=None, deadline=None)


@quick
@given(ANY_TEXT)
def test_any_text_keeps_its_digest_through_the_disk(text):
    assert digest(json.loads(json_bytes({"text": text}))["text"]) == digest(text)


@quick
@given(ANY_TEXT, st.integers(1, 40))
def test_any_text_gives_one_short_visible_file_name(text, times):
    name = safe_name(text * times)
    assert name == os.path.basename(name) == safe_name(name)
    assert not name.startswith(".")
    assert 0 < len(name.encode()) <= 100


def test_names_that_a_file_system_would_confuse_stay_apart():
    assert len({unique_name(text).lower() for text in ("a/b", "a_b", "A_b", "a b")}) == 4
    assert safe_name("NUL.txt") == "x_NUL.txt"


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def full(handle):
        raise OSError("No space left on device")

    write_atomic(tmp_path / "record.json", b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        write_atomic(tmp_path / "record.json", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
