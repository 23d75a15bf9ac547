"""Cut-off and off-length chapters, and what holds for every kind."""

import gzip
import time

import pytest

from longform.defects.find import find_defects
from longform.defects.kinds import NAMES
from longform.manuscripts.plain import read_plain
from longform.manuscripts.split import Splitting, split
from longform.story import Chapter
from tests.support.defects import found, last, prose, quoted, story


def test_the_stored_flag_is_believed():
    assert found(Chapter(1, prose(), cut_off=True))["cut_off"].detail == "stopped at the token limit"


@pytest.mark.parametrize(
    "ending",
    [
        "She turned to the",
        "Jam",
        "He looked at her,",
        "“You think",
        "The **",
        "*then* *she* *rowed*",
        "He said, “",
    ],
)
def test_text_that_stops_in_mid_sentence_is_cut_off(ending):
    text = f"{prose()}\n\n{ending}\n"
    assert quoted(text, found(text)["cut_off"]) == ending


@pytest.mark.parametrize(
    "ending",
    [
        "“Go.”",
        "And then—",
        "*She knew.*",
        "„Geh.“",
        "**your turn**",
        "THE END",
        "End of Chapter 3",
        "---",
        "Yours ever,\nMargaret",
        "— M",
        "The screen said:\n\nno signal",
        "Status: offline",
        f"- {'rope and tar, ' * 6}a lamp\n- {'bread and salt, ' * 6}a knife",
        "See https://example.com/tides",
    ],
)
def test_an_ending_without_a_full_stop_may_be_whole(ending):
    assert not found(f"{prose()}\n\n{ending}")


def test_thai_has_no_full_stop_to_look_for():
    assert "cut_off" in last("เช้าวันรุ่งขึ้นเธอเดินไปที่ท่าเรือ").unchecked


@pytest.mark.parametrize(("target", "off"), [(384, False), (383, True), (640, False), (641, True)])
def test_off_length_is_more_than_a_quarter_from_the_target(target, off):
    assert ("off_length" in found(prose(480), target=target)) == off


def test_only_length_is_unchecked_without_a_target():
    assert list(last(prose()).unchecked) == ["off_length"]
    assert not last(prose(), target=600).unchecked


def test_defects_come_in_the_order_of_the_tables_and_ignore_later_chapters():
    wreck = f"Here is chapter 2:\n\n{prose()}\n\n" + "*No* more.\n\n" * 300 + "She 仔细观察 the"
    assert list(found(prose(), wreck, target=100)) == list(NAMES)
    assert find_defects(story(prose(), wreck), 600)[:1] == find_defects(story(prose()), 600)


def test_nothing_written_is_no_error():
    assert find_defects(story(), 600) == []
    assert list(found("", " \n", target=600)) == ["off_length"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "unit",
    [
        *"*_ \n\"“'([<#-.,a1字я\ud800",
        "* ",
        "*a",
        "_a ",
        "\n ",
        "1,",
        "a\n",
        "**a:",
        "<i>",
        "字 a",
        "let me know ",
        ", *",
    ],
    ids=ascii,
)
def test_time_grows_in_step_with_pathological_text(unit):
    def seconds(characters):
        run = unit * (characters // len(unit))
        start = time.process_time()
        find_defects(story(prose(), run, f"Go {run}x", f"{prose()}\n\n{run}x"), 600)
        return time.process_time() - start

    assert seconds(120_000) < 24 * seconds(15_000) + 0.3


@pytest.mark.slow
def test_novels_raise_no_alarm(shared_data):
    paths = sorted((shared_data / "human" / "novels").glob("*.txt.gz"))
    assert len(paths) == 22
    for path in paths:
        book = split(read_plain(gzip.decompress(path.read_bytes()).decode()), path.name, Splitting())
        chapters = find_defects(story(*(chapter.text for chapter in book.chapters)), None)
        assert [defect for chapter in chapters for defect in chapter.found] == [], path.name
