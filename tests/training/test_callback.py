"""The callback's options and figures, without a trainer. `test_trl.py` trains with it."""

import sys

import pytest

import longform
from longform.training.callback_runs import figures

SHORT = {"judge_model": "judge", "pipeline": "direct", "limit": 2, "chapters": 2, "chapter_words": 40}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "ANTHROPIC_API_KEY"),
        ({"limt": 2}, "limit"),
        ({"step": 2}, "takes no step"),
        ({"prompts": "absent.txt"}, "absent.txt"),
        ({"rubric": "absent"}, "absent"),
    ],
)
def test_a_mistake_shows_before_training_begins(lf, options, message):
    with pytest.raises(longform.InputError, match=message):
        longform.callback(**options)


def test_it_names_what_to_install(api, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "longform.training.callback", raising=False)
    with pytest.raises(longform.InputError, match="hf extra"):
        longform.callback(**SHORT)


@pytest.mark.slow
def test_a_figure_that_rests_on_too_little_is_left_out(api):
    api.fault = lambda request: "refusal" if request.number == 0 else None
    found, gaps = figures(longform.run("writer", **SHORT))
    assert found == {"scored": 1, "total": 2} and "Only 1 of 2" in gaps[0]

    result = longform.run("writer", **SHORT)
    found, gaps = figures(result)
    assert (found["score"], found["score_low"], gaps) == (result.score, result.ci[0], [])
    assert "score" not in figures(result.model_copy(update={"no_signal": True}))[0]
