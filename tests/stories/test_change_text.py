"""Change across chapters reads one way on every screen, and no name claims more than the data show."""

import pytest

from longform.display import terminal
from longform.judging.rubric import load_rubric
from longform.stats.degradation import Degradation
from longform.stories.change_text import moves, shape_name
from longform.stories.comparison import compare_judged
from longform.stories.comparison_text import comparison_text
from longform.stories.leaderboard import entry, rank
from longform.stories.leaderboard_text import board_answer, ranked_rows
from longform.stories.run_text import answer, run_facts
from longform.stories.summary import summarise
from tests.stories.made_up import made_up


@pytest.mark.parametrize(
    ("change", "ci", "words"),
    [
        (-12, (-15, -9), "drops 12.0 points (9.0 to 15.0)"),
        (3.5, (1, 6), "rises 3.5 points (1.0 to 6.0)"),
        (-1, (-4, 2), "drops 1.0 points (anywhere from 4.0 down to 2.0 up)"),
        (-0.01, None, "moves 0.0 points"),
    ],
)
def test_a_change_is_said_with_its_direction(change, ci, words):
    assert moves(change, ci) == words


@pytest.mark.parametrize(
    ("shape", "fall", "ci", "slope_ci", "words"),
    [
        ("decay", 5, (3, 7), (-1, -0.5), "slight decline"),
        ("decay", 9.96, (8, 12), (-2, -1), "moderate decline"),
        ("decay", 33, (25, 41), (-6, -4), "steep decline"),
        ("flat", 0.5, (-1, 2), (-0.2, 0.2), "steady"),
        ("undetermined", 0.5, (-9, 10), (-1, 1), "no clear trend"),
        ("undetermined", 12, (2, 22), (-3, 1), "ends lower"),
        ("undetermined", -12, (-22, -2), (-1, 3), "ends higher"),
        ("undetermined", 4, (-2, 10), (-2, -0.1), "trends down"),
        ("undetermined", 0, None, None, "too few to tell"),
    ],
)
def test_a_shape_is_named_by_its_size_and_its_evidence(shape, fall, ci, slope_ci, words):
    slope = slope_ci and sum(slope_ci) / 2
    found = Degradation(shape=shape, first_to_last=fall, first_to_last_ci=ci, slope=slope, slope_ci=slope_ci)
    assert shape_name(found, []) == words


def test_a_drop_is_a_minus_in_every_table_and_stays_a_plus_in_the_json():
    tiring, level = made_up("tiring", 70, slope=-6, noise=0.01), made_up("level", 80, noise=0.01)
    result = summarise(tiring)
    last = len(result.chapters)
    size = 6 * (last - 1)
    assert result.degradation.first_to_last == pytest.approx(size, abs=0.05)
    assert answer(result).endswith(f"and drops {size:.1f} points from chapter 1 to {last}.")
    assert answer(summarise(level)).endswith(f"and is steady from chapter 1 to {last}.")
    assert "is steady, though it drops" in answer(summarise(made_up("slight", slope=-0.3, noise=0.01)))
    board = rank(map(entry, (tiring, level)))
    assert [row["Change"] for row in ranked_rows(board)] == ["0.0", f"-{size:.1f}"]
    assert board_answer(board).startswith("level is first")
    shown = terminal.plain(*comparison_text(compare_judged(tiring, level))).splitlines()
    row = next(line for line in shown if line.startswith("Change"))
    assert row.split()[-6:] == [f"-{size:.1f}", "0.0", f"-{size:.1f}", f"-{size:.1f}", "to", f"-{size:.1f}"]


def test_a_lead_within_noise_is_not_called_settled():
    runs = made_up("one", noise=5), made_up("other", noise=5)
    assert compare_judged(*runs).higher is None
    assert board_answer(rank(map(entry, runs))).endswith("could be too.")


def test_a_flaw_is_named_so_that_a_drop_is_bad():
    judged = made_up("run", slope=-6, criteria=lambda _, score: {"Amateurish": score})
    rubric = load_rubric("eqbench").model_dump(mode="json")
    judged.judging = judged.judging.model_copy(update={"rubric": rubric})
    assert dict(run_facts(summarise(judged)))["Worsens"].startswith("avoiding Amateurish by ")
