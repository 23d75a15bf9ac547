"""The Degradation of EQ-Bench's leaderboard."""

import csv
import io

import pytest

from longform.judging.method import Verdict
from longform.stories.eqbench_degradation import leaderboard_degradation
from longform.stories.leaderboard import entry, rank
from longform.stories.leaderboard_text import key, ranked_rows
from longform.stories.rows import csv_text, run_rows
from longform.stories.run_text import run_facts
from longform.stories.summary import summarise
from tests.stories.made_up import made_up

ON_THE_PAGE = {
    "claude-opus-5": 0.0,
    "o3": 0.181,
    "claude-haiku-4.5": 0.462,
    "google/gemma-3-27b-it": 0.600,
    "meituan-longcat/LongCat-Flash-Chat-FP8": 1.311,
}


def published(path):
    """Each model's row, with the figure that the page computes from its chapter columns."""
    rows = list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))
    for row in rows:
        row["figure"] = leaderboard_degradation([float(row[f"chapter{n}_avg"]) for n in range(1, 9)])
    return {row["model_name"].lstrip("*"): row for row in rows}


def falling(name="run", **how):
    """Marks of 80, 78 ... 66: a slope of -2 on an early level of 76."""
    plain = {"chapters": 8, "slope": -2, "noise": 0, "criteria": lambda n, score: {"Prose": score - n}}
    return made_up(name, 80, range(3), **plain | how)


def test_the_leaderboards_figures_are_reproduced(shared_data):
    rows = published(shared_data / "eqbench-longform-2026" / "published.csv")
    assert {model: rows[model]["figure"] for model in ON_THE_PAGE} == pytest.approx(ON_THE_PAGE, abs=0.0005)


@pytest.mark.slow
def test_imported_runs_give_the_figure_of_their_published_rows(lf, shared_data):
    rows = published(shared_data / "eqbench" / "published.csv")
    # Our weighted chapter scores would give 0.58 and 0.49 for the first two, and not 1.00 and 0.60.
    for model in (
        "microsoft/phi-4-multimodal-instruct",
        "meta-llama/Llama-4-Maverick-17B-128E-Instruct",
        "CohereForAI/c4ai-command-a-03-2025",
    ):
        (run,) = lf("import", shared_data / "eqbench" / rows[model]["file"], "--format", "json").json
        assert lf.report(run["run"])["degradation"]["eqbench"] == pytest.approx(
            rows[model]["figure"], abs=0.01
        )


def test_it_stands_beside_ours_in_every_form():
    result = summarise(falling())
    assert (result.degradation.eqbench, result.degradation.eqbench_missing) == (pytest.approx(20 / 76), None)
    assert ("", "degradation by EQ-Bench's formula: 0.263 (0 is best)") in run_facts(result)
    rows = csv.DictReader(io.StringIO(csv_text(run_rows(falling()))))
    assert {row["eqbench_degradation"] for row in rows} == {"0.263158"}
    board = rank([entry(falling()), entry(falling("rising", slope=1))])
    assert {row["Run"]: row["EQ-Bench degr."] for row in ranked_rows(board)} == {
        "run": "0.263",
        "rising": "0.000",
    }
    assert "formula of EQ-Bench's leaderboard" in str(key(board))


def test_weights_and_penalties_are_no_part_of_it():
    judged = falling()
    for one in judged.stories:
        last = one.verdicts[8]
        one.verdicts[8] = Verdict(0, last.criteria, last.marks, "")
    assert summarise(judged).degradation.eqbench == pytest.approx(20 / 76)


@pytest.mark.parametrize(
    ("how", "why"),
    [
        ({"chapters": 7}, "8 chapters"),
        ({"chapters": 9}, "8 chapters"),
        ({"unscored": range(3)}, "no story is scored"),
        ({"criteria": lambda *_: {"Prose": 0.0}}, "above 0"),
    ],
)
def test_where_the_formula_does_not_apply_there_is_a_reason(how, why):
    fall = summarise(falling(**how)).degradation
    assert fall.eqbench is None
    assert why in fall.eqbench_missing
