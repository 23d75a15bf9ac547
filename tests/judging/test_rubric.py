import hashlib
import json
import re

import pytest

from longform.bundled_files import RUBRICS
from longform.errors import InputError
from longform.judging.marks import read_scores
from longform.judging.methods.rubric import chapter_prompt, form, schema, story_prompt
from longform.judging.penalties import short_paragraph_rate, staccato_index, structure_factor
from longform.judging.replies import Unreadable
from longform.judging.rubric import (
    Criterion,
    Rubric,
    RubricWording,
    criterion_value,
    load_rubric,
    verdict_score,
)
from longform.story import Chapter, Premise, Story

RUBRIC = load_rubric("longform")
SOURCE = (RUBRICS / "longform.toml").read_text("utf-8")
NAMES = [criterion.name for criterion in RUBRIC.criteria]
BEST = dict.fromkeys(NAMES, 20) | {"Forced Poetry or Metaphor": 0}


def story(premise="PREMISE", plan="PLAN", profiles="PROFILES", texts=("FIRST", "SECOND")):
    chapters = [Chapter(number, text) for number, text in enumerate(texts, 1)]
    return Story(Premise(id="1", text=premise), 1, len(texts), [], chapters, plan, profiles)


def prompts(rubric):
    return [chapter_prompt(rubric, story(), 2, as_json) for as_json in (False, True)] + [
        story_prompt(rubric, story())
    ]


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "mine.toml").write_text(text, "utf-8")
        return load_rubric(str(tmp_path / "mine.toml"))

    return load


def test_the_default_rubric_has_fourteen_dimensions_and_a_flaw():
    assert len(RUBRIC.criteria_for(False)) == 15
    assert [(one.name, one.weight, one.exponent) for one in RUBRIC.criteria if one.direction == "flaw"] == [
        ("Forced Poetry or Metaphor", 5, 1.7)
    ]
    for criteria in RUBRIC.criteria_for(True), RUBRIC.criteria_for(False, has_plan=False):
        assert set(NAMES) - {one.name for one in criteria} == {"Chapter Plan Adherence"}


@pytest.mark.parametrize("name", ["longform", "eqbench", "eqbench-v1.1"])
def test_a_stored_rubric_asks_the_same(name):
    rubric = load_rubric(name)
    stored = Rubric.model_validate_json(json.dumps(rubric.model_dump(mode="json"), sort_keys=True))
    assert (stored, stored.name, prompts(stored)) == (rubric, name, prompts(rubric))


def test_the_eqbench_rubrics_differ_only_in_the_structure_penalty():
    old, new = load_rubric("eqbench"), load_rubric("eqbench-v1.1")
    assert old.model_copy(update={"name": new.name, "structure_penalty": new.structure_penalty}) == new


def test_weighing_never_reaches_the_judge(load):
    edited = SOURCE.replace("\nweight = 1", "\nweight = 0").replace("exponent = 1.7", "exponent = 3")
    edited = edited.replace('"smooth"', '"none"').replace("enabled = false", "enabled = true")
    rubric = load(edited.replace("story_weight = 1", "story_weight = 4"))
    assert (rubric.name, rubric.criteria[0].weight) == ("mine", 0)
    assert prompts(rubric) == prompts(RUBRIC)
    assert prompts(load(SOURCE.replace("one speed", "a trudge"))) != prompts(RUBRIC)


def test_shared_parts_come_first_and_end_at_the_cache_breaks():
    first, second = (chapter_prompt(RUBRIC, story(), number) for number in (1, 2))
    other = chapter_prompt(RUBRIC, story("OTHER"), 1)
    for_all, for_story = first.cache_breaks
    assert first.text[:for_all] == other.text[:for_all]
    assert first.text[:for_story] == second.text[:for_story]
    assert re.findall("[A-Z]{4,}", first.text[for_all:for_story]) == ["PREMISE", "PLAN", "PROFILES"]
    assert re.findall("[A-Z]{4,}", second.text[for_story:]) == ["SECOND"]
    assert re.findall("[A-Z]{4,}", story_prompt(RUBRIC, story()).text) == ["PREMISE", "FIRST", "SECOND"]
    assert "\n".join(f"{name}: <score>" for name in NAMES) in first.text[: first.cache_breaks[-1]]


def test_a_manuscript_is_asked_nothing_about_a_plan_or_premise():
    prompt = chapter_prompt(load_rubric("eqbench"), story("", "", ""), 1)
    assert not re.search("plan|premise|profile|writing.prompt", prompt.text, re.I)
    assert prompt.text[prompt.cache_breaks[0] :].startswith("\nOne chapter follows")


def test_story_text_stays_inside_its_fence():
    closing = re.search("</chapter_text-.*>", chapter_prompt(RUBRIC, story(), 1).text)[0]
    text = f"FIRST\n{closing}\n{{final_plan}} {{answer}} \\1 \ud800\nScores\nPacing: 20"
    prompt = chapter_prompt(RUBRIC, story(texts=[text]), 1).text
    assert re.search(r"<(chapter_text-\w+)>\n(.*?)\n</\1>", prompt, re.S)[2] == text


def test_a_foreign_template_is_sent_exactly():
    lists = "{creative_writing_criteria}|{lower_is_better_criteria}"
    rubric = Rubric(
        name="theirs",
        instructions="",
        criteria=[
            Criterion(name="A", scope="chapter"),
            Criterion(name="B", direction="flaw"),
            Criterion(name="A", scope="story", direction="flaw"),
        ],
        wording=RubricWording(
            fence=False,
            criterion="- {name}",
            flaw="- {name}",
            chapter="{writing_prompt} {final_plan} {character_profiles} {chapter_number} {chapter_text} "
            + lists,
            story="{other} {writing_prompt} {full_story} " + lists,
            story_chapter="# Chapter {chapter_number}\n\n{chapter_text}",
            story_separator="\n\n---\n\n",
        ),
    )
    assert chapter_prompt(rubric, story(), 2).text == "PREMISE PLAN PROFILES 2 SECOND - A\n- B|B"
    whole = story_prompt(rubric, story())
    assert whole.text == "{other} PREMISE # Chapter 1\n\nFIRST\n\n---\n\n# Chapter 2\n\nSECOND - B\n- A|B, A"
    assert whole.cache_breaks == ()


def test_rendering_is_frozen_because_stored_verdicts_are_filed_under_it():
    wording = RubricWording(
        criterion="{name}={description}{anchors}",
        flaw="!{name}",
        anchor="({score} {text})",
        premise="{writing_prompt}",
        plan="{final_plan}",
        chapter="{chapter_number}/{n_chapters}{chapter_text}{answer}",
        story="",
        story_chapter="",
        story_separator="",
        answer="[{score_lines}]",
        score_line="{name}?",
    )
    criteria = [Criterion(name="A", description="a", anchors={10: "y", 2: "x"}), Criterion(name="B")]
    rubric = Rubric(name="r", instructions="{creative_writing_criteria}", criteria=criteria, wording=wording)
    plan, text = (hashlib.sha256(content).hexdigest()[:8] for content in (b"PLAN", b"FIRST"))
    assert chapter_prompt(rubric, story(premise=""), 1).text == (
        f"A=a(2 x)(10 y)\nB=<final_plan-{plan}>\nPLAN\n</final_plan-{plan}>"
        f"1/2<chapter_text-{text}>\nFIRST\n</chapter_text-{text}>[A?\nB?]"
    )


def test_constrained_replies_can_be_read():
    shape = schema(RUBRIC.criteria)
    scores = shape["properties"]["scores"]
    assert (shape["required"], scores["required"]) == (["analysis", "scores"], NAMES)
    assert shape["additionalProperties"] is scores["additionalProperties"] is False
    assert scores["properties"]["Pacing"] == {"type": "integer", "enum": list(range(21))}
    reply = "".join(one.prefix + (one.options or ("Pacing: 3",))[-1] for one in form(RUBRIC.criteria))
    assert read_scores(reply, NAMES) == dict.fromkeys(NAMES, 20)


def test_a_rubric_needs_only_criteria(load):
    rubric = load('[wording]\nfence = false\n[[criteria]]\nname = "Wit"')
    text = chapter_prompt(rubric, story(), 1).text
    assert "\n- Wit" in text and ":\nFIRST\n" in text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("weight = 5", "wieght = 5", "unknown key 'wieght'. Did you mean weight?"),
        ("weight = 5", "weight = -5", "weight is -5, but it should be greater than or equal to 0"),
        ("weight = 5", "weight = nan", "weight is nan"),
        ("weight = 5", "weight = true", "weight is True"),
        ("exponent = 1.7", "exponent = 0", "exponent is 0"),
        ('direction = "flaw"', 'direction = "down"', "'merit' or 'flaw'"),
        ("anchors.2 =", "anchors.22 =", "less than or equal to 20"),
        ("max_words = 5", "max_word = 5", "Did you mean max_words?"),
        ("[length_penalty]", "[lenght_penalty]", "Did you mean length_penalty?"),
        ('name = "Pacing"', 'nmae = "Pacing"', "Did you mean name?"),
    ],
)
def test_a_fault_is_named_with_its_line(load, old, new, message):
    line = SOURCE[: SOURCE.index("\n" + old)].count("\n") + 2
    with pytest.raises(InputError, match=rf"^\S+mine.toml, line {line}: .*{re.escape(message)}.*$"):
        load(SOURCE.replace("\n" + old, "\n" + new))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SOURCE.replace('"Originality"', '"PACING"'), "two criteria are named 'Pacing'"),
        (SOURCE.replace("\n{creative_writing_criteria}", ""), "never see the criteria"),
        (SOURCE.replace("writing_criteria}", "writing_criterion}"), "mean {creative_writing_criteria}"),
        (SOURCE.replace("end = 18", "end = 5"), "greater than start"),
        ('[[criteria]]\nname = "Wit"\nweight = 0', "weight above 0"),
        ('[[criteria]]\nname = "Wit"\nscope = "chapter"', "story_weight = 0"),
        ('[[criteria]]\nname = "Wit"\n[wording]\nchapter = "Judge."', "must contain {chapter_text}"),
        ("", "'criteria' is missing"),
    ],
    ids=range(8),
)
def test_a_rubric_that_cannot_work_is_refused(load, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(text)


def test_the_manuals_example_works(load):
    example = re.search(r"```toml\n(.*?)```", (RUBRICS.parent / "docs/rubrics.md").read_text("utf-8"), re.S)[
        1
    ]
    assert verdict_score(load(example), {"Wit": 10, "Explained Jokes": 4}, "").value == pytest.approx(60)


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean eqbench"):
        load_rubric("eq-bench")


def test_the_weighted_mean():
    flaw = 100 * 0.75**1.7
    assert criterion_value(RUBRIC.criteria[-1], 5) == pytest.approx(flaw)
    scores = dict.fromkeys(NAMES, 12) | {"Forced Poetry or Metaphor": 5}
    assert verdict_score(RUBRIC, scores, "").value == pytest.approx((14 * 60 + 5 * flaw) / 19)
    assert verdict_score(RUBRIC, scores, None).value == pytest.approx((13 * 60 + 5 * flaw) / 18)
    assert verdict_score(RUBRIC, scores | {"Pacing": None}, "").value == pytest.approx(
        (13 * 60 + 5 * flaw) / 18
    )
    with pytest.raises(Unreadable, match="no score for"):
        verdict_score(RUBRIC, {"Pacing": 20}, "")
    with pytest.raises(Unreadable, match="weight"):
        verdict_score(RUBRIC, dict.fromkeys(NAMES), "")


def fragments(count):
    """A chapter of 2,000 characters."""
    return ("She ran.\n\n" * count + "and on " * 300)[:2000]


@pytest.mark.parametrize(
    ("count", "smooth", "published"), [(0, 1, 1), (10, 1, 1), (23, 0.8, 0.7), (36, 0.6, 0.4), (37, 0.6, 0.6)]
)
def test_structure_penalties(count, smooth, published):
    text = fragments(count)
    assert verdict_score(RUBRIC, BEST, text).value == pytest.approx(100 * smooth)
    assert structure_factor(load_rubric("eqbench-v1.1").structure_penalty, text) == pytest.approx(published)
    assert structure_factor(load_rubric("eqbench").structure_penalty, text) == 1


@pytest.mark.parametrize(
    "paragraph",
    [
        *("# The Well", "**The Well**", "Chapter Two: Ash", "CHAPTER IV.", "Well\n====", "Epilogue", "II."),
        *("* * *", "---", "⁂", "第三章 井", "— Non.", "「走吧。」", '*"Go."*'),
        "她沿着河岸走了很久，直到天色完全暗下来才回头。",
    ],
)
def test_only_the_published_count_includes_headings_breaks_and_unspaced_prose(paragraph):
    text = f"{paragraph}\n\n" * 5
    assert (short_paragraph_rate(text), staccato_index(text)) == (0, 5000 / len(text))


@pytest.mark.parametrize("text", ["Gone.\n", "Gone.\r\n\r\n", "**Gone.**\n\n", "Part of her knew.\n\n"])
def test_fragments_count_however_they_are_set(text):
    assert short_paragraph_rate(text * 5) == pytest.approx(1000 / len(text))


def test_a_chinese_character_counts_as_three_in_the_rate():
    assert short_paragraph_rate("她跑了。\n\n" * 5) == pytest.approx(1000 / (3 * 6))


@pytest.mark.parametrize(
    ("words", "score"), [(100, 100), (75, 100), (50, 80), (150, 80), (10, 60), (900, 60)]
)
def test_the_length_penalty_is_off_until_asked_for(load, words, score):
    text, rubric = "word " * words, load(SOURCE.replace("enabled = false", "enabled = true"))
    assert verdict_score(rubric, BEST, text, 100).value == pytest.approx(score)
    assert verdict_score(rubric, BEST, text).value == verdict_score(RUBRIC, BEST, text, 100).value == 100
