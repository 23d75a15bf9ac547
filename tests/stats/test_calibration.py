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


@pytest.mark.parametrize("losing", ["any", "hard"])
def test_a_fitted_scores_interval_covers(losing):
    rng, hits = np.random.default_rng(1), []
    for _ in range(200):
        runs, truth = calibration.gappy_field(rng, [12] * 8, 3, losing, premise_sd=6)
        fits = calibration.fitted_scores(runs, runs[0])
        hits += [calibration.covers(fit.ci, true) for fit, true in zip(fits, truth, strict=True)][1::2]
    assert 0.92 <= np.mean(hits) <= 0.98


@pytest.mark.parametrize("premises", [2, 3, 6, 12])
def test_a_flat_model_is_seldom_given_a_shape(premises):
    rng = np.random.default_rng(1)
    found = [calibration.degradation(*calibration.simulate(rng, premises=premises)) for _ in range(700)]
    assert np.mean([each.shape not in calibration.UNNAMED for each in found]) <= 0.07


def test_real_scores_with_chapters_shuffled_are_seldom_given_a_shape(shared_data):
    assert misses(calibration.shuffled(np.random.default_rng(1), 200, shared_data / "eqbench")) == {}
