"""What a report says beside a number that would mislead without it."""

import random
import shutil
from dataclasses import replace

import pytest
from rich.cells import cell_len

from longform.display import terminal
from longform.errors import InputError
from longform.stories import run_text, story_text
from longform.stories.leaderboard import entry, rank
from longform.stories.leaderboard_text import leaderboard_text, ranked_rows
from longform.stories.plot import _how_judged, curve_of_run
from longform.stories.result import RoleCost
from longform.stories.run_text import shape
from longform.stories.summary import story_results, summarise
from longform.story import Chapter
from tests.stories.made_up import made_up
from tests.support.server import is_judging, prose, verdict

pytestmark = pytest.mark.usefixtures("no_plots")


def with_text(judged, text):
    for one in judged.stories:
        one.story.chapters = [Chapter(chapter.number, text) for chapter in one.story.chapters]
    return judged


def listed(judged):
    return terminal.plain(*story_text.story_list(judged, story_results(judged.stories)))


@pytest.mark.parametrize("judges", [("judge",), ("judge", "other-judge")])
def test_a_penalty_is_shown_with_its_sum_and_its_cost(lf, api, judges):
    def marks(request):
        return verdict(request, lambda name: 0 if name.startswith("Forced") else 20)

    api.reply = lambda request: marks(request) if is_judging(request) else "He ran.\n\n" * 30
    result = lf.run(*(word for judge in judges for word in ("--judge-model", judge))).json
    shown = lf("show", "writer", "1").out
    assert "Verdict on chapter 2: 60.0 (100.0 × 0.60 for short paragraphs)\n" in shown
    assert "Verdict on the whole story: 100.0\n" in shown
    assert "100.0 × 0.60 for short paragraphs" in lf("report", "writer", "--format", "html").out
    assert result["score"] == pytest.approx(100 - 80 / 3)
    note = "Penalties for short paragraphs lower 4 of 4 scored chapters, and take 26.7 points off the score."
    assert note in result["notes"]


def test_a_newer_judging_that_other_runs_lack_is_named(lf, api):
    assert not any("Penalties" in note or "empty" in note for note in lf.run().json["notes"])
    shutil.copytree("runs/writer", "runs/twin")
    lf("judge", "writer", "--judge-model", "second-judge")
    newer = "lack this one's newer second-judge_longform"
    ours, theirs = lf("report", "writer", "twin", "--format", "json").json
    assert [newer in " ".join(result["notes"]) for result in (ours, theirs)] == [True, False]
    assert newer in lf("compare", "writer", "twin").err
    assert "newer second-judge_longform" in lf("report", "writer", "twin", "--format", "html").out
    assert newer not in lf("report", "writer", "twin", "--judging", "judge_longform").out
    lf("judge", "twin", "--judge-model", "second-judge")
    assert newer not in lf("report", "writer", "twin").out


def test_judgings_go_by_short_names_and_compare_takes_the_newest_two(lf, api):
    lf.run()
    lf("judge", "writer", "--judge-model", "second-judge")
    lf("judge", "writer", "--judge-model", "judge", "--rubric", "eqbench")
    api.reply = lambda request: "No marks."
    lf("judge", "writer", "--judge-model", "broken-judge", "--rubric", "longform", status=None)
    found = lf("compare", "writer", "--format", "json").json
    assert (found["a"]["judging"], found["b"]["judging"]) == ("second-judge_longform", "judge_eqbench")
    assert lf.report("writer", "--judging", "EQBench")["judging"] == "judge_eqbench"
    assert lf.report("writer", "--judging", "nd-judge_longform")["judging"] == "second-judge_longform"
    assert "Several judgings" in lf("report", "writer", "--judging", "longform", status=2).err
    assert (
        "twice" in lf("compare", "writer", "--judging", "eqbench", "--judging", "judge_eqbench", status=2).err
    )


@pytest.mark.parametrize(
    ("at", "size", "words"), [(2, 5, "5-point cliff at chapter 2"), (8, 30, "30-point drop at the end")]
)
def test_a_drop_is_named_with_its_size(at, size, words):
    judged = made_up("run", chapters=8, noise=0.3)
    for one in judged.stories:
        one.verdicts = {n: replace(v, score=v.score - size * (n >= at)) for n, v in one.verdicts.items()}
    result = summarise(judged)
    assert shape(result) == words
    assert result.degradation.shape in ("cliff", "final-collapse")


def test_chinese_gets_no_flattering_zero_and_a_short_title():
    judged = with_text(
        made_up("run", premises=[0]), "雨停了，她把灯熄灭，又把门关上。" * 40 + "see you at the old gate"
    )
    result = summarise(judged)
    assert (result.repetition.loops, result.repetition.within_story) == (3, 100)
    assert dict(run_text.run_facts(result))["Slop"] == "not measured: the slop lists do not cover Chinese"
    story = judged.stories[0].story
    story.premise = story.premise.model_copy(update={"text": "写一个故事" * 50})
    row = listed(judged).splitlines()[3]
    assert row.split()[-4:] == ["–", "100.0%", "3", "3/3"]
    assert cell_len(row) < 110
    assert summarise(with_text(judged, prose(10))).repetition.loops == 0


def test_a_benchmark_run_says_its_scale_and_is_no_run_of_stories():
    judged = made_up("run", premises=[0])
    assert "× 10" not in listed(judged)
    judged.run = judged.run.model_copy(update={"kind": "wildbench"})
    assert "marks × 10" in listed(judged)
    with pytest.raises(InputError, match="run of wildbench, not of stories"):
        summarise(judged)


def test_a_narrow_leaderboard_keeps_what_fits_and_explains_only_that():
    board = rank(entry(made_up(f"checkpoint-{n}", 50 + n, slope=-3)) for n in (1, 2))
    wide, narrow, tiny = (terminal.plain(*leaderboard_text(board, width)) for width in (200, 80, 60))
    assert "Change" in narrow.splitlines()[3]
    assert len(narrow.splitlines()[3]) <= 80
    assert ["minus is a drop" in text for text in (wide, narrow, tiny)] == [True, True, False]
    assert ["lower is better" in text for text in (wide, tiny)] == [True, False]


@pytest.mark.parametrize(
    ("run", "name"), [("writer", "writer"), ("v2_writer", "v2_writer"), ("twin", "twin (writer)")]
)
def test_the_heading_tells_a_models_runs_apart(run, name):
    result = summarise(made_up("writer", premises=[0])).model_copy(update={"run": run})
    assert run_text.title(result).startswith(f"{name}, judged")


def test_nearly_empty_chapters_are_counted():
    judged = with_text(made_up("run", premises=[0, 1]), prose(60))
    judged.stories[0].story.chapters[2] = Chapter(3, "x")
    assert any("(under 20 words) in finished stories: 1 of 6" in note for note in summarise(judged).notes)


def test_a_cost_that_is_partly_known_is_a_floor():
    (a, a_scores), b = entry(made_up("a", 70)), entry(made_up("b", 30))
    a = a.model_copy(update={"cost": a.cost.model_copy(update={"judge_usd": 1.04})})
    rows = ranked_rows(rank([(a, a_scores), b]))
    assert [row["Cost"] for row in rows] == ["over $1.04", "–"]


@pytest.mark.parametrize(("written", "said"), [(13, "no price for the writer, "), (0, "")])
def test_an_unknown_cost_names_who_was_called_at_no_known_price(written, said):
    result = summarise(made_up("run", premises=[0]))
    roles = [RoleCost(role="writer", model="run", calls=written, cost_usd=None)] if written else []
    cost = result.cost.model_copy(update={"judge_usd": 1.04, "calls": 22, "by_role": roles})
    facts = dict(run_text.run_facts(result.model_copy(update={"cost": cost})))
    assert facts["Cost"].endswith(f" ({said}judges $1.04, 22 calls)")


def test_an_overlay_warns_of_other_guides_and_of_a_newer_judging():
    a, b, c = (
        curve_of_run(made_up(name, guides=lambda n, k=name: [n, n == 3 and k == "c"])) for name in "abc"
    )
    assert "cannot be compared" not in _how_judged([a, b])
    assert "reference differ, so the levels cannot be compared" in _how_judged([a, c])
    assert "a newer judging of b" in _how_judged([a, replace(b, passed_over="judge_mine_2")])


def test_a_reference_judging_names_its_reference():
    judged = made_up("run", premises=[0], guides=lambda n: {"run": "gold", "chapters": ["Words."]})
    judged.judging = judged.judging.model_copy(update={"method": "reference"})
    assert "Judged against references from run gold. A score of 80 is parity." in summarise(judged).notes


@pytest.mark.parametrize("tied", [True, False])
def test_an_interval_without_width_is_not_left_to_look_certain(lf, api, tied):
    draw = random.Random(0)

    def marks(request):
        mark = 12 if tied else round(draw.uniform(0, 20), 6)
        return verdict(request, lambda name: 0 if name.startswith("Forced") else mark)

    api.reply = lambda request: marks(request) if is_judging(request) else prose(60)
    lf.run()
    lf.run("--test-model", "other")
    assert ("no width" in lf("report", "writer").out) == tied
    assert ("no width" in lf("compare", "writer", "other").err) == tied
