"""Series, common premises and gaps, on runs with chosen scores."""

import math
from dataclasses import replace

import pytest

from longform.errors import InputError
from longform.trend.common import in_common
from longform.trend.figures import trend_of
from longform.trend.series import Checkpoint
from longform.trend.steps import step_of
from longform.trend.text import gap_notes
from tests.stories.made_up import PIPELINE, made_up


def point(name, step=None, tags=None, premises=range(4), **made):
    judged = made_up(name, premises=premises, **{"chapters": 2} | made)
    run = judged.run.model_copy(update={"step": step, "tags": tags or {}})
    return Checkpoint.of(replace(judged, run=run))


def lines(*runs, by=()):
    return {series.name: [one.run for one in series.points] for series in trend_of(runs, by).series}


@pytest.mark.parametrize(
    ("name", "step"),
    [
        ("checkpoint-200", 200),
        ("step-0_model", 0),
        ("global_step0300", 300),
        ("from-step-5_checkpoint-20", 20),
        ("step-3.5-flash", None),
        ("step-2k", None),
        ("footstep-9", None),
        ("gpt-200", None),
    ],
)
def test_a_step_may_come_from_a_name(name, step):
    judged = made_up(name, premises=[0])
    assert step_of(judged.folder, judged.run) == step
    assert step_of(judged.folder, judged.run.model_copy(update={"step": 0})) == 0


def test_a_line_is_in_order_of_step_and_a_base_model_joins_it():
    found = lines(point("checkpoint-1000"), point("checkpoint-200"), point("base", 0))
    assert found == {"checkpoint-*": ["base", "checkpoint-200", "checkpoint-1000"]}


def test_tags_names_and_settings_tell_experiments_apart():
    tagged = [point(f"{lr}{n}", n, {"lr": lr, "team": "x"}) for lr in "ab" for n in (1, 2)]
    assert lines(*tagged) == {"lr=a": ["a1", "a2"], "lr=b": ["b1", "b2"]}
    assert list(lines(point("sft_step-1"), point("dpo_step-2"))) == ["dpo_step-*", "sft_step-*"]
    assert list(lines(*(point(f"{name}{n}", n) for name in "ab" for n in (1, 2)))) == ["a*", "b*"]
    short = point("step-2", pipeline=PIPELINE | {"chapter_words": 50})
    assert list(lines(point("step-1"), short)) == ["chapter_words 1000", "chapter_words 50"]


def test_by_passes_over_a_tag_that_every_run_has_its_own_of():
    runs = [point(f"r{n}", n, {"lr": "a", "commit": str(n)}) for n in (1, 2)]
    assert "--by" in trend_of(runs).notes[0]
    assert lines(*runs, by=["lr"]) == {"lr=a": ["r1", "r2"]}
    assert len(lines(*runs, by=["none"])) == 1
    with pytest.raises(InputError, match="takes: commit, lr, none"):
        lines(*runs, by=["rl"])
    with pytest.raises(InputError, match="a and b are all step 1"):
        lines(point("a", 1), point("b", 1), by=["none"])


@pytest.mark.parametrize("other", [{"judge": "openai:other"}, {"rubric": "mine"}])
def test_runs_judged_differently_are_never_one_line(other):
    found = trend_of([point("step-1"), point("step-2", **other)], by=["none"])
    assert len(found.series) == 2 and "not joined" in found.warnings[0]


def test_other_premises_fake_no_trend():
    runs = point("step-1", noise=0), point("step-2", premises=range(12), noise=0)
    found = trend_of(runs)
    assert [(one.score, one.own_score) for one in found.series[0].points] == [(61.5, 61.5), (61.5, 65.5)]
    assert "may differ" in found.notes[0]


def test_a_short_trial_or_a_stranger_does_not_thin_out_the_line():
    whole = frozenset(range(12))
    assert in_common([whole, whole - {1}, frozenset({1, 2}), frozenset(range(20, 32)), whole]) == whole - {1}
    assert in_common([frozenset()]) == frozenset()


@pytest.mark.slow
def test_what_cannot_be_measured_is_a_gap_in_the_figures_and_the_plot():
    from longform.trend.plot import trend_figure

    unjudged = point("step-4", unscored=range(4))
    unjudged = Checkpoint.of(replace(unjudged.judged, judging=None))
    runs = [point("step-1"), point("step-2", unscored=[0, 1]), point("step-3", premises=[8, 9]), unjudged]
    found = trend_of([*runs, point("step-5")])
    (series,) = found.series
    assert [one.score is None for one in series.points] == [False, True, True, True, False]
    for one in series.points:
        assert {name for name in ("score", "fall", "slop", "defects") if getattr(one, name) is None} == {
            *one.gaps
        }
    assert "Score and change not measured for step-2: only 2/4 stories are scored." in gap_notes(found)
    score, _, _, defects = trend_figure(found).axes
    assert [math.isnan(y) for y in score.lines[0].get_ydata()] == [False, True, True, True, False]
    assert defects.texts[0].get_text() == "Not measured"


def test_a_judge_with_no_signal_draws_no_score():
    (series,) = trend_of([point("step-1", judge="hf:HuggingFaceTB/SmolLM2-135M-Instruct")]).series
    assert series.points[0].score is None and "signal" in series.points[0].gaps["score"]


@pytest.mark.slow
def test_steps_at_powers_of_two_get_a_log_scale(tmp_path):
    from longform.stories.plot import save
    from longform.trend.plot import trend_figure

    figure = trend_figure(trend_of([point(f"step-{step}") for step in (0, 4, 16, 256, 4096)]))
    assert figure.axes[-1].get_xlabel() == "Step (log scale)"
    save(figure, tmp_path / "trend.svg")
