"""What is particular to each pipeline that follows a published system."""

import json

import pytest

from tests.pipelines.scripted import cooperative, written

REJECTED = {"problems": "The ferry flies.", "accepted": False}


def test_agentwrite_gives_each_chapter_its_line_and_all_the_text():
    desk = written(
        "after-agentwrite", script={"plan": "Gladly!\n\n1. Ash.\n**2.** Birch.\nChapter 3: Cedar."}
    )
    assert "this chapter\nBirch.\n" in desk.prompts["chapter-2"]
    assert all(chapter in desk.prompts["chapter-3"] for chapter in desk.chapters[:2])
    assert not desk.notes


@pytest.mark.parametrize("chapters", [2, 8])
def test_agents_room_has_every_stage_and_one_scratchpad(chapters):
    desk = written("after-agents-room", chapters=chapters)
    *earlier, last = desk.prompts
    assert earlier[:4] == ["conflict", "characters", "setting", "plot"]
    assert all(desk.replies[step] in desk.prompts[last] for step in earlier)
    jobs = [prompt.partition("Yours is the ")[2].partition(".")[0] for prompt in desk.prompts.values()][4:]
    assert list(dict.fromkeys(jobs)) == [
        "exposition",
        "rising action",
        "climax",
        "falling action",
        "resolution",
    ]
    assert "\n\n".join(desk.chapters) == "\n\n".join(list(desk.replies.values())[4:])
    assert desk.profiles == desk.replies["characters"]


def test_re3_keeps_the_best_candidate_that_does_not_repeat_itself():
    drafts = {1: "A dull one.", 2: "A fine one. " * 30, 3: "A good one."}

    def script(step, prompt):
        if step == "marks-1":
            mark = 10 if "A fine" in prompt else 8 if "A good" in prompt else 3
            return {"reason": "", "fits_the_point": mark, "follows_the_text": mark}
        return drafts[int(step[-1])] if step.startswith("draft-1") else None

    assert written("after-re3", script=script).chapters[0] == "A good one."


def test_re3_mends_a_contradiction_and_keeps_the_earlier_fact():
    def check(eyes, consistent):
        attributes = [{"character": "Ilse", "attribute": "Eyes", "value": eyes}]
        return {"contradictions": f"Her eyes are {eyes}.", "consistent": consistent, "attributes": attributes}

    script = {"check-1": check("grey", True), "check-2": check("brown", False), "mend-2": "Mended."}
    desk = written("after-re3", script=script)
    assert "Her eyes are brown." in desk.prompts["mend-2"]
    assert "Ilse, eyes: grey" in desk.prompts["check-3"]
    assert desk.chapters[1] == "Mended."
    assert "Mended." in desk.prompts["summary-2"]


def events(*texts):
    return {"events": [{"event": text, "scene": "The quay.", "cast": ["Ilse"]} for text in texts]}


def test_doc_grows_breadth_first_and_shrinks_finished_branches():
    script = {
        "outline-1-6": events("Spring.", "Summer.", "Autumn."),
        "outline-1-2": events("March.", "April."),
        "outline-3-4": events("June.", "July."),
        "outline-4-4": events("Morning.", "Evening."),
    }
    desk = written("after-doc", script=script, chapters=6)
    steps = [step.removeprefix("outline-") for step in desk.prompts if step.startswith("outline")]
    assert steps[:5] == ["1-6", "1-2", "3-4", "5-6", "1-1"]
    prompt = desk.prompts["scene-4-2-candidate-1"]
    assert all(text in prompt for text in ("Spring.", "Summer.", "June.", "July.", "Morning.", "Evening."))
    assert not any(text in prompt for text in ("March.", "Autumn."))
    assert "Evening." not in desk.prompts["scene-4-1-candidate-1"]
    assert "Chapter 4: July." in desk.plan


def test_doc_refuses_a_near_copy_and_keeps_the_likeliest_candidate():
    def script(step, prompt):
        if step == "outline-1-1":
            return events("Ilse sells the old ferry to Tomas", "Ilse sells the old ferry to Tomas again")
        if step.startswith("answers"):
            chance = 70 if "Take 2." in prompt.partition("# A draft")[2] else 20
            return {"reason": "", "event_happens": chance, "follows_the_text": 90, "is_only_story": 90}
        return f"Take {step[-1]}." if step.startswith("scene") else None

    desk = written("after-doc", script=script, chapters=1)
    assert "nearly a copy" in desk.prompts["outline-1-1-try-2"]
    assert desk.chapters == ["Take 2.\n\nTake 2."]
    assert not desk.notes


def test_storywriter_drops_a_rejected_outline_and_stops_after_three():
    desk = written("after-storywriter", script={f"validate-{n}": REJECTED for n in (1, 2, 3)})
    first, last = (json.loads(desk.replies[f"events-{n}"])["events"][0]["action"] for n in (1, 3))
    assert "The ferry flies." in desk.prompts["events-2"]
    assert last in desk.prompts["split-1"]
    assert first not in desk.prompts["split-1"]
    assert list(desk.notes) == ["The critic accepted none of 3 outlines, so the last was kept."]


@pytest.mark.parametrize(
    ("order", "first_chapter"),
    [([1, 4, 2, 5, 3, 6], "A D"), ([1, 4, 4, 5, 3, 6], "A B"), ([6, 5, 4, 3, 2, 1], "A B"), ([], "A B")],
)
def test_storywriter_interleaves_events_only_in_a_whole_order(order, first_chapter):
    script = {"split-1": {"sub_events": list("ABC")}, "split-2": {"sub_events": list("DEF")}}
    desk = written("after-storywriter", script=script | {"order": {"order": order}})
    assert desk.plan.startswith(f"Chapter 1: {first_chapter}\n")
    assert bool(desk.notes) == (first_chapter == "A B")


def test_storywriter_rewrites_what_strays_and_condenses_what_is_past():
    desk = written("after-storywriter", script={"review-1-2": REJECTED, "rewrite-1-2": "It floats."})
    assert desk.chapters[0].endswith("It floats.")
    assert desk.replies["condense-1"] in desk.prompts["passage-3-1"]
    assert "It floats." not in desk.prompts["passage-3-1"]


def key(state, how=""):
    return {
        "items": [
            {"name": "The key" if state == "active" else "key", "state": state, "how_it_came_back": how}
        ]
    }


@pytest.mark.parametrize("gone", ["lost", "destroyed"])
@pytest.mark.parametrize("after_the_rewrite", ["gone", "active"])
def test_an_item_that_comes_back_unexplained_is_caught(gone, after_the_rewrite):
    script = {"items-1": key(gone), "items-3": key("active"), "mend-3": "Mended."}
    script["items-again-3"] = key("active" if after_the_rewrite == "active" else gone)
    desk = written("after-storywriter", script=script)
    assert f"key: {gone}" in desk.prompts["passage-3-1"]
    assert f"key: {gone}" in desk.prompts["mend-3"]
    assert desk.chapters[2] == "Mended."
    assert ["chapter 3" in note and "key" in note for note in desk.notes] == [True] * (
        after_the_rewrite == "active"
    )


def test_an_item_may_come_back_with_an_explanation():
    desk = written("after-storywriter", script={"items-1": key("lost"), "items-2": key("active", "A net.")})
    assert "mend-2" not in desk.prompts
    assert "key: active" in desk.prompts["passage-3-1"]


def test_recurrentgpt_follows_the_chosen_plan_and_recalls_what_it_names():
    script = {
        "extend-1": "Ilse buried the astrolabe.",
        "memory-6": {"summary": "All is calm.", "plans": ["Stay.", "Dig.", "Leave."]},
        "choose-6": {"reason": "", "plan": 2},
        "revise-6": "Dig up astrolabe.",
    }
    desk = written("after-recurrentgpt", script=script, chapters=6)
    assert "Dig." in desk.prompts["revise-6"]
    assert "Stay." not in desk.prompts["revise-6"]
    assert all(text in desk.prompts["draft-6"] for text in ("All is calm.", "Dig up", "Ilse buried"))
    assert desk.replies["draft-6"] in desk.prompts["extend-6"]
    assert desk.chapters[5] == desk.replies["extend-6"]


@pytest.mark.slow
def test_recurrentgpt_has_prompts_of_one_size_and_seeded_chance():
    desk, again = (written("after-recurrentgpt", cooperative, chapters=50) for _ in range(2))
    assert desk.prompts == again.prompts
    assert 1 <= sum("someone new" in prompt for prompt in desk.prompts.values()) <= 12
    assert len(desk.prompts["draft-50"]) < 1.3 * len(desk.prompts["draft-5"])
