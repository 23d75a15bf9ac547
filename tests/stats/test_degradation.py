import json

import numpy as np
import pytest

from benchmarks.statistics_calibration import PLANTED, simulate
from longform.stats.degradation import Degradation, criteria_changes, degradation

NAMES = list("abcdefghijkl")


def exact(curve, premises=12):
    """Stories that differ only in level."""
    return 40.1 + 2.3 * np.arange(premises)[:, None] + np.array(curve, float), NAMES[:premises]


def test_figures_of_a_known_decay():
    found = degradation(*exact(-2 * np.arange(8)))
    assert (found.best_to_worst, found.first_to_last, found.slope) == pytest.approx((14, 14, -2))
    assert (*found.first_to_last_ci, *found.slope_ci) == pytest.approx((14, 14, -2, -2))
    assert (found.best_to_worst_noise, found.shape, found.cliff_chapter) == (0, "decay", None)


@pytest.mark.parametrize("premises", [2, 12])
@pytest.mark.parametrize("label", PLANTED)
def test_noiseless_shapes_are_named(label, premises):
    shape, curve = PLANTED[label]
    found = degradation(*exact(curve, premises))
    assert found.shape == shape
    assert found.cliff_chapter == (int(label[-1]) if shape == "cliff" else None)


@pytest.mark.parametrize(
    ("curve", "shape"),
    [
        ([15, 0], "decay"),
        ([0, 15], "rising"),
        ([0, 0], "flat"),
        ([16, 8, 0], "decay"),
        ([15, 0, 0], "cliff"),
        ([15, 15, 0], "final-collapse"),
        ([15, 0, 15], "middle-sag"),
        ([15, 0, 15, 0], "oscillation"),
        ([15] * 13 + [0] * 7, "cliff"),
        ([15] * 7 + [0] * 6 + [15] * 7, "middle-sag"),
        ([15] * 19 + [0], "final-collapse"),
        (np.linspace(15, 0, 200), "decay"),
        (np.linspace(1, 0, 8), "flat"),
        ([0, 0, 0, 0, 15, 15, 15, 15], "rising"),
        ([0, 5, 10, 15, 15, 10, 5, 0], "undetermined"),
        ([15, 0, 15, 15, 15, 15, 15, 15], "undetermined"),
        ([0, 0, 0, 0, 0, 0, 0, 15], "undetermined"),
        ([8, 0, 0, 15, 15, 0, 8, 15], "undetermined"),
    ],
)
def test_other_lengths_and_curves_without_a_name(curve, shape):
    assert degradation(*exact(curve)).shape == shape


def test_level_stories_show_exactly_no_change():
    found = degradation(*exact([0.7] * 7))
    assert (found.best_to_worst, found.first_to_last, found.slope_ci, found.shape) == (0, 0, (0, 0), "flat")


@pytest.mark.parametrize("matrix", [[], [[50], [60]], [[np.nan, np.nan], [50, np.nan]], np.zeros((0, 8))])
def test_nothing_to_measure(matrix):
    assert degradation(matrix, NAMES[: len(matrix)]) == Degradation()


def test_one_premise_has_figures_but_no_intervals_or_shape():
    found = degradation([[80, 60, 40], [70, 50, 30]], ["a", "a"])
    assert (found.best_to_worst, found.first_to_last, found.slope) == pytest.approx((40, 40, -20))
    assert (found.best_to_worst_noise, found.slope_ci, found.shape) == (None, None, "undetermined")


def test_weak_stories_running_longer_is_not_decay():
    scores, groups = exact(np.zeros(8))
    scores[6:, 4:] = scores[11, 1:] = np.nan
    found = degradation(scores, groups)
    assert (found.best_to_worst, found.first_to_last, found.slope, found.shape) == (0, 0, 0, "flat")


def test_a_cliff_keeps_its_chapter_when_others_are_absent():
    scores, groups = exact([15, 15, 15, 15, 15, 0, 0, 0])
    scores[:, 1] = scores[8:, 4:] = np.nan
    found = degradation(scores, groups)
    assert (found.shape, found.cliff_chapter, found.best_to_worst) == ("cliff", 6, pytest.approx(15))


def test_one_collapsing_story_does_not_name_the_model():
    scores, groups = exact(np.zeros(8))
    scores[0, 4:] -= 40
    assert degradation(scores, groups).shape in {"flat", "undetermined"}


def test_a_level_mean_of_noisy_stories_is_not_flat():
    wobble = np.array([9, -9, -9, 9, 9, -9, 9, -9])
    assert degradation([50 + wobble, 50 - wobble], ["a", "b"]).shape == "undetermined"


def test_any_ragged_matrix_gives_plain_json_whatever_its_order():
    rng = np.random.default_rng(0)
    for _ in range(150):
        rows, chapters = rng.integers(1, 9, 2)
        scores = rng.uniform(0, 100, (rows, chapters))
        scores[rng.random(scores.shape) < rng.random()] = np.nan
        groups, order = rng.choice(NAMES[:4], rows), rng.permutation(rows)
        with np.errstate(all="raise", under="ignore"):
            found = degradation(scores, list(groups))
        json.dumps(found.model_dump(), allow_nan=False)
        assert degradation(scores[order], list(groups[order])) == found


def test_criteria_come_largest_fall_first_with_corrected_significance():
    rng = np.random.default_rng(3)
    matrices = {
        name: simulate(rng, np.linspace(0, -fall, 8))[0] for name, fall in [("up", -30), ("down", 30)]
    }
    matrices["marginal"] = np.array([[53.6 + swing, 50] for swing in (-5, 5) * 6])
    matrices["level"], matrices["unmarked"] = np.full((12, 8), 50), np.full((12, 8), np.nan)
    found = criteria_changes(matrices, NAMES)
    expected = [("down", True), ("marginal", False), ("level", False), ("up", True)]
    assert [(change.criterion, change.significant) for change in found] == expected
    assert criteria_changes({"marginal": matrices["marginal"]}, NAMES)[0].significant


@pytest.mark.parametrize(("premises", "significant"), [(1, False), (3, False), (12, True)])
def test_a_few_identical_marks_prove_nothing(premises, significant):
    (change,) = criteria_changes({"Coherent": [[60, 55]] * premises}, NAMES[:premises])
    assert (change.first_to_last, change.significant) == (5, significant)
