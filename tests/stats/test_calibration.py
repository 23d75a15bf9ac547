"""Shorter runs of the simulations in benchmarks/statistics_calibration.py, held to the same targets."""

import numpy as np
import pytest

from benchmarks import statistics_calibration as calibration

pytestmark = pytest.mark.slow


def misses(figures):
    figures = list(figures)
    assert figures
    return {label: value for label, value, low, high in figures if not low <= value <= high}


@pytest.mark.parametrize(
    ("section", "trials"),
    [(calibration.coverage, 600), (calibration.planted_shapes, 150), (calibration.ranks, 200)],
)
def test_simulated_targets(section, trials):
    assert misses(section(np.random.default_rng(1), trials)) == {}


@pytest.mark.parametrize("premises", [2, 3, 6, 12])
def test_a_flat_model_is_seldom_given_a_shape(premises):
    rng = np.random.default_rng(1)
    found = [calibration.degradation(*calibration.simulate(rng, premises=premises)) for _ in range(700)]
    assert np.mean([each.shape not in calibration.UNNAMED for each in found]) <= 0.07


def test_real_scores_with_chapters_shuffled_are_seldom_given_a_shape(shared_data):
    assert misses(calibration.shuffled(np.random.default_rng(1), 200, shared_data / "eqbench")) == {}
