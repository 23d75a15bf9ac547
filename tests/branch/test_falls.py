"""The rule that names a cause, on scores whose truth is known."""

import random
from collections import Counter

import pytest

from longform.branch.falls import Change, Fall, excess, fall, name_cause, unsound


def stories(dice, drop, premises=12, noise=6.0, level=75.0, name="p"):
    return [
        Change(f"{name}{n}", dice.gauss(level, noise), dice.gauss(level - drop, noise))
        for n in range(premises)
    ]


def named(own_drop, sound_drop, trials, **how):
    dice, found = random.Random(0), Counter()
    for _ in range(trials):
        own, sound = stories(dice, own_drop, **how), stories(dice, sound_drop, **how)
        found[name_cause(fall(own), fall(sound), excess(own, sound))] += 1 / trials
    return found


def about(points, margin):
    return Fall(points=points, ci=(points - margin, points + margin), premises=12)


@pytest.mark.parametrize(
    ("own", "sound", "margin", "cause"),
    [
        (20, 0, 4, "history"),
        (20, 20, 4, "length"),
        (20, 10, 4, "both"),
        (20, 3, 1, "history"),
        (0, 0, 4, "neither"),
        (2, 2, 1, "neither"),
        (0, 0, 9, "unclear"),
        (0, 15, 4, "unclear"),
        (20, 5, 12, "unclear"),  # A fall that is not found is not thereby ruled out.
        (20, 15, 12, "unclear"),
    ],
)
def test_a_cause_is_named_only_if_the_other_is_ruled_out(own, sound, margin, cause):
    assert name_cause(about(own, margin), about(sound, margin), about(own - sound, margin)) == cause


def test_shared_premises_are_paired_and_others_are_not():
    own = [Change(f"p{n}", 80, 70 - 8 * n) for n in range(6)]
    sound = [Change(f"p{n}", 80, 75 - 8 * n + n % 2) for n in range(6)]
    strangers = [Change(f"q{n}", one.early, one.late) for n, one in enumerate(sound)]
    assert excess(own, sound).points == excess(own, strangers).points == 5.5
    assert excess(own, strangers).low < 0 < excess(own, sound).low


def test_a_history_is_sound_if_it_is_level_and_no_worse_than_where_the_model_begins():
    dice = random.Random(0)
    own = stories(dice, 20, noise=1)
    assert unsound(stories(dice, 0, noise=1), own) is None
    assert unsound(stories(dice, 6, noise=1, level=90), own) == "falls"
    assert unsound(stories(dice, 0, noise=1, level=55), own) == "weak"


@pytest.mark.slow
@pytest.mark.parametrize("premises", [4, 12])
@pytest.mark.parametrize(
    ("own", "sound", "truth"), [(20, 0, "history"), (20, 20, "length"), (20, 10, "both"), (0, 0, "neither")]
)
def test_a_wrong_cause_is_rare_however_few_the_premises(own, sound, truth, premises):
    found = named(own, sound, 1000, premises=premises)
    assert 1 - found[truth] - found["unclear"] < 0.06
    if premises == 12 and truth in ("history", "length"):
        assert found[truth] > 0.7
