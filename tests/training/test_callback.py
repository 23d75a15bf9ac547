"""The callback's options and figures, without a trainer. `test_trl.py` trains with it."""

import sys
from pathlib import Path

import pytest

import longform
from longform.api import CallbackKeywords, RunKeywords
from longform.training.callback_runs import NOT_FOR_CHECKPOINTS, Checkpoints, figures

SHORT = {"judge_model": "judge", "pipeline": "direct", "limit": 2, "chapters": 2, "chapter_words": 40}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "ANTHROPIC_API_KEY"),
        ({"limt": 2}, "limit"),
        ({"step": 2}, "takes no step"),
        ({"prompts": "absent.txt"}, "absent.txt"),
        ({"rubric": "absent"}, "absent"),
        ({"pipeline": "absent"}, "no pipeline named"),
        ({"tag": "bare"}, "KEY=VALUE"),
        ({"method": "reference"}, "reference"),
        ({"role": "editor=other"}, "role"),
    ],
)
def test_a_mistake_shows_before_training_begins(lf, options, message):
    with pytest.raises(longform.InputError, match=message):
        longform.callback(**options)


def test_checking_the_options_calls_and_stores_nothing(api, monkeypatch):
    async def write(story):
        raise AssertionError

    tried = []  # The check names an address that is not the stand-in's.
    monkeypatch.setattr("socket.socket.connect", lambda _, address: tried.append(address))
    Checkpoints(longform.run, SHORT | {"pipeline": write, "no_repeat_ngram_size": 8, "batch": "judge"})
    assert (tried, list(Path().iterdir())) == ([], [])


def test_its_keywords_are_those_of_run_that_it_takes():
    assert RunKeywords.__annotations__.keys() - NOT_FOR_CHECKPOINTS == CallbackKeywords.__annotations__.keys()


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
