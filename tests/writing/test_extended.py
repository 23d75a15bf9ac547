"""The extended premises: their balance, and every way of asking for them."""

import re
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest

import longform
from longform.sweep.file import read_sweep
from longform.writing.premises import extended_premises, load_premises

ALL = extended_premises()
TINY = ("--pipeline", "direct", "--chapters", 1)
# Model-labelled, a dozen to a line. A form is what the brief prescribes: the third or first person,
# documents, another voice ("we", "you" or speech alone), or nothing.
TONES = """
grave light tense tense warm light warm light grave tense grave warm
tense warm grave light tense warm grave light tense warm grave light
warm grave light tense warm grave light tense warm grave light tense
grave light tense warm grave light tense warm grave light tense warm
light tense warm grave light tense warm grave light tense warm grave
"""
FORMS = """
third papers free free first free third first voice third papers voice
third papers free first voice third free papers third first free voice
third papers free first voice third free papers third first free voice
third papers free first voice third free papers third first free voice
third papers free first voice third free papers third first free voice
"""
LENGTHS = ["short" if (n := len(one.text.split())) < 43 else "long" if n > 110 else "middling" for one in ALL]


def test_the_default_twelve_come_first_and_no_two_are_alike():
    assert ALL[:12] == load_premises()
    assert [one.id for one in ALL] == [str(number) for number in range(1, 61)]
    assert len({one.title for one in ALL}) == 60
    words = [set(re.findall(r"[a-z]{5,}", one.text.lower())) for one in ALL]
    assert max(len(a & b) / len(a | b) for a, b in combinations(words, 2)) < 0.15


@pytest.mark.parametrize(
    ("labels", "slack"),
    [([one.category for one in ALL], 1), (TONES.split(), 1.1), (FORMS.split(), 1.5), (LENGTHS, 1.5)],
    ids=["genre", "tone", "form", "length"],
)
def test_every_prefix_has_its_share_of_each_kind(labels, slack):
    assert len(labels) == len(ALL)
    whole = Counter(labels)
    for size in range(1, 61):
        prefix = Counter(labels[:size])
        assert all(abs(prefix[kind] - count * size / 60) <= slack for kind, count in whole.items()), size


def test_no_genre_keeps_to_one_tone_or_form():
    for genre in {one.category for one in ALL}:
        for labels in TONES.split(), FORMS.split():
            assert len({label for label, one in zip(labels, ALL, strict=True) if one.category == genre}) > 2


def test_copy_hands_out_all_sixty_and_the_default_stays(lf):
    assert load_premises(Path(lf("copy", "extended", "--format", "json").json["path"])) == ALL
    assert load_premises(Path(lf("copy", "premises", "--format", "json").json["path"])) == ALL[:12]
    lf("copy", "premises/extended", "again.toml")


def test_a_file_of_the_same_name_comes_first(lf):
    Path("sweeps").mkdir()
    sweep = Path("sweeps/s.toml")
    sweep.write_text('test_model = "w"\nprompts = "extended"\n')
    assert load_premises(read_sweep(sweep).shared.prompts) == ALL
    Path("sweeps/extended").write_text("A lock keeper.\n")
    assert [one.text for one in load_premises(read_sweep(sweep).shared.prompts)] == ["A lock keeper."]
    Path("extended").write_text("A ferry.\n")
    assert [one.text for one in load_premises(Path("extended"))] == ["A ferry."]


@pytest.mark.slow
def test_extending_a_default_run_pays_only_for_the_new_premises(lf, api, no_plots):
    first = lf.run(*TINY, "--limit", 14)
    assert "--limit is 14, and the default set holds only 12 premises" in first.err
    assert "--prompts extended has 60" in first.err
    before = api.calls["writer"]
    options = {"pipeline": "direct", "chapters": 1, "chapter_words": 60, "judge_model": "judge"}
    result = longform.run("writer", prompts="extended", limit=14, **options)
    assert (result.stories.scored, api.calls["writer"] - before) == (14, 2)
    beyond = lf.run(*TINY, "--prompts", "extended", "--limit", 61, "--dry-run").err
    assert "holds only 60 premises. --iterations" in beyond
