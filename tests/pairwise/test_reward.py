import json

import numpy as np
import pytest

from longform.stats.reward import OUTCOMES, mixed_reward, reward, with_margin


@pytest.mark.parametrize(
    ("outcome", "length", "other", "margin", "expected"),
    [
        (1, 1501, 1000, 500, 0),
        (1, 1500, 1000, 500, 1),
        (1, 1000, 9000, 500, 1),
        (-1, 1000, 1501, 500, 0),
        (-1, 9000, 1000, 500, -1),
        (2, 9000, 1000, 500, 2),
        (-2, 1000, 9000, 500, -2),
        (1, 1001, 1000, 0, 0),
        (1, 9000, 1000, None, 1),
        (1, 9000, 1000, -1, 1),
    ],
)
def test_only_a_slight_win_by_a_longer_text_becomes_a_tie(outcome, length, other, margin, expected):
    assert with_margin(outcome, length, other, margin) == expected


def test_nothing_judged_is_no_reward():
    assert reward([2, 1, 0, -1]) == 25
    assert reward([]) is None
    assert mix([30, 0, -60]) == -10
    assert mix([30, None]) is None


def mix(rewards):
    return mixed_reward(np.array([rewards], float), ["premise"])[0]


def outcomes(counts):
    return [value for name, value in OUTCOMES.items() for _ in range(counts.get(name, 0))]


def test_wildbench_published_rewards(shared_data):
    published = json.loads((shared_data / "wildbench" / "published.pairwise.json").read_text())
    tables = [table for model in published.values() for table in model.values()]
    assert len(tables) == 8
    for table in tables:
        rewards = []
        for row in table["baselines"].values():
            skipped = [0] * (row["total"] - len(outcomes(row)))
            rewards.append(reward(outcomes(row) + skipped))
            assert rewards[-1] == pytest.approx(100 * row["reward"])
            for group, counts in row["task_categorized_results"].items():
                assert reward(outcomes(counts)) == pytest.approx(100 * row["task_categorized_rewards"][group])
        itself = [0.0] * (3 - len(rewards))
        assert mix(rewards + itself) == pytest.approx(table["mixture_of_rewards"])
