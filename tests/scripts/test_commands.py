"""What the commands say of stories that are not in English."""

import csv
import io
import json
from pathlib import Path

import pytest

from longform.continuity.names import find_drifts
from longform.story import Chapter
from tests.scripts.samples import chapter
from tests.support.defects import prose


@pytest.fixture
def imported(lf):
    def store(*chapters):
        text = "\n\n".join(f"# Chapter {number}\n\n{one}" for number, one in enumerate(chapters, 1))
        Path("tale.md").write_text(text, encoding="utf-8")
        lf("import", "tale.md")
        return json.loads(lf("report", "tale", "--format", "json").out)[0]

    return store


def test_a_chinese_copy_is_measured_and_the_rest_says_why_not(lf, imported):
    result = imported(chapter("zh"), chapter("zh", 1), chapter("zh"))
    assert result["repetition"]["loops"] == result["defects"]["copied"] == 1
    assert 45 < result["repetition"]["within_story"] < 55
    assert result["style"]["lexical_diversity"] > 0 == result["style"]["dialogue_share"]
    why = "the slop lists do not cover Chinese"
    assert (result["slop"]["score"], result["slop"]["unmeasured"]) == (None, why)
    assert not result["chapters"][2]["slop_withheld"]
    assert f"not measured: {why}" in lf("report", "tale").out
    rows = csv.DictReader(io.StringIO(lf("report", "tale", "--format", "csv").out))
    assert {(row["slop"], row["slop_unmeasured"]) for row in rows} == {("", why)}
    names = json.loads(lf("check", "tale", "--names-only", "--format", "json").out)
    assert (names["name_drifts"], names["names_unchecked"]) == (None, "names cannot be compared in Chinese")
    assert "not measured" in lf("check", "tale", "--names-only").out


def test_a_german_story_that_turns_english_has_a_switch_and_no_slop_score(imported):
    result = imported(chapter("de"), chapter("de", 1), prose(), prose(), prose())
    assert (result["defects"]["language_switch"], result["slop"]["score"]) == (3, None)
    assert result["slop"]["unmeasured"] == "the slop lists do not cover German"
    assert {one["slop"] for one in result["chapters"]} == {None}


def test_a_text_of_copies_shows_no_habits_and_does_not_call_its_slop_withheld(lf, imported):
    assert imported(*[chapter("ru")] * 3)["repetition"]["withheld"]
    shown = " ".join(lf("report", "tale").out.split())
    assert "Note: Repetition across stories is withheld" in shown and "Over-used" not in shown


def test_names_are_checked_in_the_chapters_that_allow_it(lf, imported):
    imported(prose(), chapter("ja"))
    shown = " ".join(lf("check", "tale", "--names-only").out.split())
    assert "0 in 1 story; 1 chapter left out, as names cannot be compared in Japanese" in shown


@pytest.mark.parametrize(("variant", "drifts"), [("Самойленком", 0), ("Самайленко", 1)])
def test_a_russian_name_may_change_its_ending(variant, drifts):
    texts = [f"Потом {name} пошёл домой. " * 6 for name in ("Самойленко", variant)]
    assert len(find_drifts([Chapter(number, text) for number, text in enumerate(texts, 1)])) == drifts
