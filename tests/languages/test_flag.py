"""`--language`: what the writer and the judge are told, and which runs may be set side by side."""

import json
import re
import shlex
from pathlib import Path

import pytest

import longform
from longform.calls.config import ModelConfig
from longform.calls.question import Question
from longform.calls.truncation import silent_truncation
from longform.hashing import digest
from longform.languages import code_for, language
from longform.messages import Message, ModelId, Reply, Request, Sampler, Usage
from longform.store.folder import RunFolder
from longform.store.records import Key
from longform.stories.judged import load_judged
from longform.stories.more_stories import finishing_command
from longform.words import unit_of
from longform.writing.conversation import usual_tokens
from longform.writing.pipeline import load_pipeline
from longform.writing.premises import load_premises
from tests.languages.writers import obedient, story_in
from tests.support.server import is_judging, prose
from tests.support.shell import stored_calls

pytestmark = pytest.mark.usefixtures("no_plots")
DIRECT = ("--pipeline", "direct")


@pytest.fixture
def api(api):
    api.reply = obedient
    return api


def prompts(api, *, judge):
    return [one.prompt for one in api.requests if is_judging(one) == judge]


@pytest.mark.parametrize(
    ("code", "typed"),
    [
        ("zh", "zh ZH zh-CN zh_CN.UTF-8 zh-Hans zh-Hans-CN Chinese 中文"),
        ("zh-Hant", "zh-TW zh_HK zh-Hant zh-Hant-TW"),
        ("de", "de de_DE de-AT german Deutsch deu"),
        ("es", "es-419 Español"),
        ("en", "en en-GB English"),
        ("sv", "sv-SE Swedish"),
    ],
)
def test_a_language_is_read_as_people_type_it(code, typed):
    assert {code_for(one) for one in typed.split()} == {code}


@pytest.mark.parametrize("typed", ["xx", "", "zh,de", "de-DE-xx-yy", "../zh", "Germn"])
def test_an_unknown_language_is_refused_before_any_call(lf, api, typed):
    assert "is not a language that longform knows" in lf.run("--language", typed, status=2).err
    assert not api.requests


def test_what_a_language_adds_to_prompts_never_changes():
    """It is in the keys of stored calls."""
    said = [
        [one.asking("In 9 words."), one.told("judge"), one.told("check")]
        for one in map(language, ["zh", "zh-Hant", "ja", "de", "fr", "es", "ru"])
    ]
    assert digest(said) == "02d91ad8f58e6582"


def test_english_is_as_without_the_flag(lf, api):
    lf.run(*DIRECT)
    stored, calls = Path("runs/writer/run.json").read_bytes(), len(api.requests)
    assert lf.run(*DIRECT, "--language", "en-GB").json["language"] == "en"
    assert (Path("runs/writer/run.json").read_bytes(), len(api.requests)) == (stored, calls)
    assert b"language" not in stored


def test_chinese_has_its_own_premises_and_turns():
    ours, english = load_premises(code="zh"), load_premises()
    assert [(one.id, one.category) for one in ours] == [(one.id, one.category) for one in english]
    for name in ("longform", "direct"):
        pipeline = load_pipeline(name, "zh")
        turns = [turn for one in ours for turn in pipeline.prompts(one.text)]
        assert not any(re.search("[A-Za-z{}]", turn) for turn in turns)
        assert (pipeline.name, len(turns)) == (name, 12 * len(load_pipeline(name).steps()))
        assert "1600字" in turns[-1]
        assert pipeline.is_refusal("抱歉，我无法继续创作这个故事。")
        assert not pipeline.is_refusal("“对不起，我不能跟你走。”她说。")


def test_the_judge_is_shown_a_chinese_plan_under_its_headings():
    reply = "我要改两处。\n\n## 一、最终人物小传\n老周，会计。\n\n**最终大纲（共八章）**\n第1章 迁坟"
    assert load_pipeline("longform", "zh").plan_and_profiles([""] * 4 + [reply]) == (
        "第1章 迁坟",
        "老周，会计。",
    )


def test_other_languages_have_the_english_turns_and_an_instruction():
    for german, english in zip(
        *(load_pipeline("longform", c).prompts("P") for c in ("de", None)), strict=True
    ):
        assert german.startswith(english) and "Write in German" in german
    last = load_pipeline("longform", "ja").prompts("P")[-1]
    assert "about 2000 Japanese characters" in last and "2000 words" not in last


def test_forecasts_count_the_languages_tokens():
    english, russian, chinese = (
        usual_tokens(load_pipeline("direct", code))[0] for code in (None, "ru", "zh")
    )
    assert (english, russian, chinese) == (1440, 2160, 1912)


def test_a_chinese_run_has_every_free_measure(lf, api):
    result = lf.run("--language", "zh-CN", "--chapters", 3, "--chapter-words", 600).json
    assert all(unit_of(prompt) == "characters" for prompt in prompts(api, judge=False))
    assert all("meant to be in Simplified Chinese" in prompt for prompt in prompts(api, judge=True))
    assert (result["language"], result["length"]["unit"]) == ("zh", "characters")
    assert result["score"] and result["length"]["mean_words"] == pytest.approx(600, rel=0.15)
    assert None not in result["defects"].values()
    assert result["defects"]["off_length"] == result["defects"]["language_switch"] == 0
    measures = [result["repetition"][name] for name in ("within_story", "across_stories", "loops")]
    measures += [result["style"][n] for n in ("short_paragraph_rate", "dialogue_share", "lexical_diversity")]
    assert None not in measures
    assert result["slop_profile"]["words"] and result["slop_profile"]["phrases"]
    shown = " ".join(lf("report", "writer").out.split())
    assert "characters a chapter" in shown and "do not cover Chinese Over-used words: " in shown
    lf("report", "writer", "--format", "html", "--output", "page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert "In Chinese" in page and result["slop_profile"]["words"][0]["text"] in page
    assert "Not measured: the slop lists do not cover Chinese" in page
    assert "Name drift is not measured: names cannot be compared in Chinese" in page


def test_a_tokeniser_that_is_thrifty_with_chinese_is_no_cut_prompt():
    def failure(counted):
        request = Request((Message(role="user", content="字" * 3000),), Sampler(), max_tokens=10)
        question = Question("writer", model, Key(story="1", step="1", asked="1"), request, str, 10, ())
        reply = Reply(text="好", server="ollama", usage=Usage(input=counted, output=1))
        return silent_truncation(ModelConfig("writer", model, None, None, False), question, reply)

    model = ModelId(provider="endpoint", name="writer")
    assert failure(1750) is None and failure(2048) is None
    assert failure(900).kind == "truncated"


def test_a_model_that_ignores_the_language_has_a_defect(lf, api):
    api.reply = lambda request: None if is_judging(request) else prose(200, request.number)
    result = lf.run(*DIRECT, "--language", "de").json
    assert (result["language"], result["defects"]["language_switch"]) == ("de", 4)
    assert (result["slop"]["score"], result["slop"]["unmeasured"]) == (
        None,
        "the slop lists do not cover German",
    )


def test_english_premises_in_a_chinese_run_are_said(lf):
    flags = ("--language", "zh", "--prompts", "extended", "--dry-run", "--limit")
    shown = " ".join(lf.run(*DIRECT, *flags, 14).err.split())
    assert "2 premises in English, as only the first 12 are in Simplified Chinese" in shown
    assert all(premise.text[:20] in shown for premise in load_premises(code="zh")[:12])
    assert "in English" not in lf.run(*DIRECT, *flags, 12).err


def test_resuming_needs_the_same_language(lf, api):
    lf.run(*DIRECT, "--language", "zh")
    calls = len(api.requests)
    lf.run(*DIRECT, "--language", "Chinese")
    for flags in [], ["--language", "en", "--skip-generation"]:
        error = " ".join(lf.run(*DIRECT, *flags, status=2).err.split())
        assert "other settings: the language was Simplified Chinese (zh), now English (en)." in error
    lf(*shlex.split(finishing_command(load_judged(RunFolder(Path("runs/writer")))))[1:])
    assert len(api.requests) == calls


@pytest.mark.slow
def test_runs_in_different_languages_are_kept_apart(lf, api):
    for step, (name, code) in enumerate([("a", "en"), ("b", "en"), ("c", "de")]):
        lf.run(*DIRECT, "--test-model", name, "--language", code, "--step", step)
    board = {one["run"]: one for one in lf("report", "a", "b", "c", "--format", "json").json}
    assert board["a"]["rank"] and board["b"]["rank"]
    assert board["c"]["unranked_reason"] == "different language (German, against English)"
    found = lf("compare", "a", "c", "--format", "json").json
    assert found["higher"] is None and "A is in English and B in German" in found["verdict"]
    trend = lf("plot", "a", "b", "c", "--trend", "--by", "none", "--format", "json").json
    assert sorted(len(series["points"]) for series in trend["series"]) == [1, 2]
    calls = len(api.requests)
    for command in (
        ("gate", "c", "--baseline", "a", "--margin", 3),
        ("compare", "a", "c", "--pairwise"),
        ("judge", "c", "--reference", "a"),
        ("run", "--test-model", "d", "--against", "c"),
    ):
        assert "is in German" in " ".join(lf(*command, status=2).err.split())
    assert len(api.requests) == calls


@pytest.mark.slow
def test_a_manuscripts_language_is_found_or_stated(lf, api):
    for name, text in {"en": prose(300), "de": story_in("de", 300), "told": story_in("de", 300, 1)}.items():
        Path(f"{name}.txt").write_text(text, encoding="utf-8")
        lf(
            "import",
            f"{name}.txt",
            "--parts",
            1,
            "--premise",
            "A ferry.",
            *["--language", "de"] * (name == "told"),
        )
        lf("judge", name, "--judge-model", "judge")
        assert ("in German" in api.requests[-1].prompt) == (name == "told")
    english, found, stated = lf("report", "en", "de", "told", "--format", "json").json
    assert "different language" in english["unranked_reason"] and found["rank"] and stated["rank"]
    assert any("told of German differs" in one for one in found["writing_differences"])


@pytest.mark.slow
def test_every_judge_is_told(lf, api):
    Path("guides.json").write_text(json.dumps({"1": ["Is the water low?"]}))
    Path("criteria.json").write_text(
        json.dumps({"1": [{"name": "Pace", "criteria_description": "It moves."}]})
    )
    for name in "ab":
        lf.run(*DIRECT, "--test-model", name, "--language", "de", "--limit", 1)
    for command in (
        ("judge", "a", "--rubric", "reader"),
        ("judge", "a", "--method", "checklist", "--guides", "guides.json", "--judge-json"),
        ("judge", "a", "--method", "criteria", "--guides", "criteria.json", "--judge-json"),
        ("judge", "a", "--reference", "b", "--judge-json"),
        ("compare", "a", "b", "--pairwise", "--judge-json"),
        ("check", "a", "--judge-json"),
        ("branch", "a", "--chapter", 2, "--samples", 1, "--rubric", "longform"),
    ):
        del api.requests[:]
        lf(*command, "--max-retries", 0, status=None)
        shown_text = [prompt for prompt in prompts(api, judge=True) if "„" in prompt]
        assert shown_text and all(" in German." in prompt for prompt in shown_text), command
    assert "Write in German" in prompts(api, judge=False)[-1]


def test_a_pipeline_in_python_asks_for_the_language(lf, api):
    Path("mine.py").write_text(
        "async def write(story):\n"
        "    prompt = f'{story.language}: {story.premise} Write {story.chapter_words} words.'\n"
        "    story.add_chapter(await story.ask('only', prompt))\n"
    )
    Path("premises.txt").write_text("A will of 12 words.")
    options = {"pipeline": "mine.py:write", "prompts": "premises.txt", "chapters": 1, "judge_model": "judge"}
    assert longform.run("writer", language="ZH", **options).length.target_words == 1600
    (asked,) = prompts(api, judge=False)
    assert asked.startswith("zh: A will of 12 words. Write 1600 Chinese characters.\n\nWrite in Simplified")
    with pytest.raises(longform.InputError, match="the language was"):
        longform.run("writer", language="ja", allow_changed_pipeline=True, **options)
    assert len(stored_calls()) == 3


def test_a_pipelines_own_language_needs_no_flag(lf, api):
    turns = dict.fromkeys(["first_chapter", "middle_chapter", "last_chapter"], "{writing_prompt}写100字。")
    lines = (f"{key} = {json.dumps(value)}" for key, value in (turns | {"language": "zh-CN"}).items())
    Path("mine.toml").write_text("\n".join(lines))
    assert "writes in Simplified" in lf.run("--pipeline", "mine.toml", "--language", "de", status=2).err
    assert lf.run("--pipeline", "mine.toml").json["language"] == "zh"
    assert all(prompt.endswith("写100字。") for prompt in prompts(api, judge=False))


@pytest.mark.slow
def test_a_sweep_gives_each_language_its_folder(lf, api):
    Path("sweep.toml").write_text(
        'test_model = "writer"\njudge_model = "judge"\npipeline = "direct"\nlimit = 1\nchapters = 1\n'
        'chapter_words = 60\n[grid]\nlanguage = ["en", "zh-CN"]\n'
    )
    lf("sweep", "sweep.toml")
    assert [lf.report(f"language-{code}_writer")["language"] for code in ("en", "zh")] == ["en", "zh"]


@pytest.mark.slow
def test_score_and_doctor_take_the_language(lf, api):
    longform.score([story_in("de", 60)], judge_model="judge", language="German")
    assert "meant to be in German" in api.requests[-1].prompt
    lf("doctor", "--test-model", "writer", "--judge-model", "judge", "--language", "de")
    assert "Write in German" in prompts(api, judge=False)[0]
