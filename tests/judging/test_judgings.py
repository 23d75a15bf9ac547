"""Judgings' names and order, and the changes between two."""

import asyncio

from longform.judging.naming import fitting, new_name
from longform.judging.rubric import load_rubric
from longform.judging.shown import make_latest
from longform.messages import ModelId, Sampler
from longform.store.folder import RunFolder
from longform.store.records import Judging
from longform.stories.rejudging.changes import changes

JUDGE = ModelId(provider="endpoint", name="judge")


def judging(edit=lambda rubric: None, **fields):
    rubric = load_rubric("longform").model_dump(mode="json")
    edit(rubric)
    return Judging(**{"judge": JUDGE, "rubric": rubric} | fields)


def test_only_an_unedited_bundled_rubric_goes_without_its_hash():
    plain, edited = judging(), judging(lambda rubric: rubric.update(story_weight=2.0))
    assert new_name(plain, []) == "judge_longform"
    assert new_name(plain, [judging(name="judge_longform")]) == "judge_longform_2"
    assert new_name(edited, []) == f"judge_longform_{edited.rubric_hash}"
    misnamed = edited.model_copy(update={"name": "judge_longform"})
    assert new_name(plain, [misnamed]) == f"judge_longform_{plain.rubric_hash}"


def test_a_name_without_its_hash_still_finds_a_judging():
    stored = []
    for _ in range(2):
        one = judging(lambda rubric: rubric.update(name="mine"))
        stored.append(one.model_copy(update={"name": new_name(one, stored)}))
    assert fitting(stored, "judge_mine") == stored[:1]
    assert fitting(stored, "judge_mine_2") == fitting(stored, "mine_2") == stored[1:]
    assert fitting(stored, "mine") == stored


def test_going_back_sticks_in_a_run_from_a_machine_whose_clock_is_ahead(tmp_path):
    async def go(folder):
        async with folder.lock():
            for name, year in ("a", 2998), ("b", 2999):
                folder.save_judging(judging(name=name, created=f"{year}-01-01"))
            for name in "abab":
                make_latest(folder, name)
                assert folder.judgings()[-1].name == name

    asyncio.run(go(RunFolder(tmp_path)))


def test_every_kind_of_edit_is_told():
    def edit(rubric):
        rubric["instructions"] = "Be kind. " + rubric["instructions"]
        rubric["criteria"][0] |= {"name": "Heart"}
        rubric["criteria"][1] |= {"weight": 2.5, "direction": "flaw"}
        rubric["repeat_penalty"] = {"enabled": True}

    before = judging()
    first, second = (one["name"] for one in before.rubric["criteria"][:2])
    found = changes([before], [judging(edit, sampler=Sampler(reasoning_effort="low"))])
    assert [(one.kind, one.what, one.text) for one in found[:-1]] == [
        ("judge", "reasoning_effort", "none → low"),
        ("criteria", first, "removed: a merit of weight 1"),
        ("criteria", f"{second}: direction", "merit → flaw"),
        ("criteria", "Heart", "added: a merit of weight 1"),
        ("weights", f"{second}: weight", "1 → 2.5"),
        ("penalties", "repeat_penalty.enabled", "false → true"),
    ]
    assert found[-1].what == "instructions" and '→ "Be kind. ' in found[-1].text
    assert changes([before], [before]) == []
    assert [one.what for one in changes([before], [judging(sample=2)])] == ["sample"]
