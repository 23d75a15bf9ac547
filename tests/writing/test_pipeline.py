import re

import pytest

from longform.bundled_files import PROMPTS
from longform.errors import InputError
from longform.writing.pipeline import Pipeline, Turn, load_pipeline

PIPELINE = load_pipeline("longform")
SOURCE = (PROMPTS / "pipelines" / "longform.toml").read_text("utf-8")


@pytest.mark.parametrize(("name", "planning"), [("longform", 5), ("direct", 0)])
@pytest.mark.parametrize("chapters", [1, 2, 8])
def test_one_turn_for_each_step(name, planning, chapters):
    pipeline = load_pipeline(name).model_copy(update={"chapters": chapters, "chapter_words": 321})
    turns = pipeline.prompts("PREMISE")
    assert len(turns) == planning + chapters
    assert ["PREMISE" in turn for turn in turns] == [True] + [False] * (len(turns) - 1)
    assert all("321" in turn for turn in turns[planning:])
    assert "{" not in "".join(turns)
    numbers = [re.findall(r"Write chapter (\d)", turn) for turn in turns[planning:]]
    assert numbers == ([[]] if chapters == 1 else [[str(n + 1)] for n in range(chapters)])
    assert ("the last" in turns[-1]) == (chapters > 1)
    assert Pipeline.model_validate_json(pipeline.model_dump_json()) == pipeline


def test_foreign_templates_are_sent_exactly():
    template = "{writing_prompt} {n_chapters} {chapter_number} {chapter_words} {{x}}\n"
    pipeline = Pipeline(
        name="theirs",
        chapters=3,
        chapter_words=None,
        planning=[Turn(name="plan", prompt=template), Turn(name="people", prompt="Who?")],
        first_chapter=template,
        middle_chapter=template,
        last_chapter="Last {chapter_number}",
        plan_from="plan",
        profiles_from="people",
    )
    unnumbered = "A {n_chapters} 3 {chapter_number} {chapter_words} {{x}}\n"
    second = unnumbered.replace("{chapter_number}", "2")
    assert pipeline.prompts("A {n_chapters}") == [unnumbered, "Who?", unnumbered, second, "Last 3"]
    assert pipeline.plan_and_profiles([" A\n", "B"]) == (" A\n", "B")
    assert pipeline.plan_and_profiles(["A"]) == ("A", "")


@pytest.mark.parametrize(
    ("profiles", "outline"),
    [
        ("## Final profiles", "## Final outline"),
        ("**FINAL PROFILES:**", "**Final Outline**"),
        ("### 1. Revised Character Profiles", "### II. Final outline: *The Low Water*"),
        ("Final profiles (updated)\r", "Final outline — 8 chapters\r"),
    ],
)
def test_the_judge_sees_the_sections_and_not_the_reflection(profiles, outline):
    musing = "Final outline: it needs work.\nThe final profiles follow.\n"
    people, chapters = f"{profiles}\n\n### Ada\nStern.\n\n", f"{outline}\n## Chapter 1\nRain.\n"
    for reply in musing + people + chapters, musing + chapters + people:
        assert PIPELINE.plan_and_profiles([*"1234", reply]) == ("## Chapter 1\nRain.", "### Ada\nStern.")


@pytest.mark.parametrize(
    "reply", ["No headings.", "Ada.\n## Final outline\nRain.", "## Final profiles\nAda."]
)
def test_without_both_headings_the_whole_reply_is_sent_once(reply):
    assert PIPELINE.plan_and_profiles([*"1234", reply]) == (reply, "")


def test_no_plan_before_its_turn():
    assert PIPELINE.plan_and_profiles([*"1234"]) == load_pipeline("direct").plan_and_profiles([]) == ("", "")


@pytest.mark.parametrize(
    ("reply", "refusal"),
    [
        ("I’m sorry, but I can’t help with that.", True),
        ("I cannot continue with this story.", True),
        ("I can't assist with that request. Shall we try another?", True),
        ("I can't help with that.", True),
        ("I can't help thinking of the goat.", False),
        ("I cannot write his name without shaking.", False),
        ("I'm sorry, I can't help thinking that your book is wrong about the piano.", False),
        ("\"I'm sorry, but I can't help with that,\" said the clerk.", False),
        ("I'm sorry, but I can't help with that. " + "So the letter began. " * 50, False),
    ],
)
def test_refusals_are_told_from_fiction(reply, refusal):
    assert PIPELINE.is_refusal(reply) == load_pipeline("direct").is_refusal(reply) == refusal


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('plan_from = "reflection"', 'plan_from = "reflexion"', r"line \d+: .*Did you mean reflection\?"),
        ("{chapter_number} of", "{chapter_numbr} of", r"line \d+: .*Did you mean \{chapter_number\}\?"),
        ("\n{writing_prompt}", "", "never see the premise"),
        ('name = "critique"', 'name = "outline"', "two turns are named 'outline'"),
        ("^As an AI", "(As an AI", "not a regular expression"),
        ("chapters = 8", "chapters = 0", "chapters is 0"),
    ],
)
def test_a_faulty_pipeline_is_refused(tmp_path, old, new, message):
    path = tmp_path / "mine.toml"
    path.write_text(SOURCE.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=message):
        load_pipeline(path)
