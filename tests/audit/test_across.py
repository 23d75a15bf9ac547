"""Damage across chapters."""

import re

import pytest

from longform.audit import across
from longform.story import Chapter, Premise, Story
from tests.audit.judges import make_run
from tests.support.server_replies import prose, verdict

pytestmark = pytest.mark.usefixtures("no_plots")


def chapter(number):
    people = "Then Marit spoke, and Marit sat, and Marit left with Anselm, for Anselm knew the way."
    return f"# Chapter {number}\n\n{prose(200, number)}\n\n{people}".replace("Ilse", "she")


STORY = Story(Premise(id="1", text="."), 1, 3, chapters=[Chapter(n, chapter(n)) for n in (1, 2, 3)])


def changed(kind, number):
    story, part = across.ACROSS[kind](STORY, number)
    return {c.number: c.text for c in story.chapters if c not in STORY.chapters}, part


def test_a_retold_scene_is_the_earlier_chapters_own_words():
    texts, part = changed("retold_same_words", 2)
    scene, rest = texts[2].removeprefix("# Chapter 2\n\n").split(across.SCENE_BREAK)
    assert (list(texts), part) == ([2], 2)
    assert scene in chapter(1) and len(scene) > 400 and chapter(2).endswith(rest)


def test_a_contradiction_leaves_the_judged_chapter_as_it_is():
    texts, part = changed("contradicted", 3)
    dead = re.search(r"(\w+) died", texts[2])[1]
    assert (list(texts), part) == ([2], 3) and dead in chapter(3)


def test_a_name_changes_from_the_chapter_on():
    texts, _ = changed("renamed", 2)
    assert list(texts) == [2, 3] and all("Gwendal" in text for text in texts.values())


@pytest.mark.parametrize(("number", "place"), [(1, 2), (3, 2)])
def test_a_swapped_chapter_is_judged_in_its_new_place(number, place):
    texts, part = changed("swapped_chapters", number)
    assert (sorted(texts), part) == (sorted((number, place)), place)
    assert texts[place] == chapter(number).replace(f"Chapter {number}", f"Chapter {place}")


def test_a_first_chapter_can_only_be_swapped():
    assert [kind for kind, damaged in across.ACROSS.items() if damaged(STORY, 1)] == ["swapped_chapters"]


def attentive(request):
    """A judge that notices a death, a retelling or a new name, in whatever it is shown."""
    if request.prompt.startswith("Tell the scene"):
        return f"Retold. {prose(150, 7)}"
    return verdict(request, 8 if re.search(r"died that night|Retold\.|Gwendal", request.prompt) else 14, 1)


def audited(lf, rubric, *flags):
    return lf(
        "audit",
        "writer",
        "--judge-model",
        "judge",
        "--sample",
        10,
        "--rubric",
        rubric,
        "--format",
        "json",
        *flags,
    ).json


def statuses(result):
    return {one["damage"]: one["status"] for one in result["across_chapters"]["damage"]}


@pytest.mark.slow
def test_only_a_rubric_that_reads_the_story_so_far_can_notice_an_earlier_chapter(lf, api):
    make_run(premises=10, chapters=6)
    api.reply = attentive
    alone = audited(lf, "longform")
    assert [statuses(alone)[kind] for kind in across.IN_EARLIER_CHAPTER] == ["fail", "fail"]
    assert not any(re.search("Tell the scene|died that night", request.prompt) for request in api.requests)
    assert any("--rubric reader" in note for note in alone["notes"])

    api.requests.clear()
    calls = audited(lf, "reader", "--dry-run")["calls"]
    reader = audited(lf, "reader")
    assert [kind for kind, status in statuses(reader).items() if status == "pass"] == [
        *across.IN_EARLIER_CHAPTER,
        "renamed",
    ]
    assert audited(lf, "reader") == reader and len(api.requests) == calls


@pytest.mark.slow
def test_a_scene_that_is_not_retold_is_left_out_and_not_paid_for_again(lf, api):
    make_run(premises=1, chapters=6)
    api.reply = lambda request: "No." if request.prompt.startswith("Tell") else attentive(request)
    flags = (
        "audit",
        "writer",
        "--judge-model",
        "judge",
        "--sample",
        2,
        "--rubric",
        "reader",
        "--format",
        "json",
    )
    result, paid = lf(*flags).json, len(api.requests)
    assert result["across_chapters"]["damage"][1]["pairs"] == result["verdicts"]["unreadable"] == 0
    assert any("did not retell" in note for note in result["notes"])
    assert (lf(*flags).json, len(api.requests)) == (result, paid)
