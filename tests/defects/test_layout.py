"""Runaway markup, and collapse into fragments."""

import itertools

import pytest

from tests.support.defects import NOUNS, TRAITS, VERBS, found, prose, quoted

PAIRS = list(itertools.product(VERBS.split(), NOUNS.split()))[:60]


def stressed(text, every, mark="*{}*"):
    words = text.split(" ")
    return " ".join(mark.format(w) if at % every == 1 and w.isalpha() else w for at, w in enumerate(words))


@pytest.mark.parametrize("mark", ["*{}*", "**{}**", "***{}***", "_{}_", "<i>{}</i>"])
def test_emphasis_on_every_few_words_has_run_away(mark):
    text = stressed(prose(seed=1), 12, mark)
    defect = found(prose(), text)["runaway_markup"]
    rate = 1000 * text.count(mark.partition("{}")[2] + " ") / len(text.split())
    assert defect.detail == (
        f"{rate:.0f} phrases stressed in italics or bold per 1,000 words, against 0 in the first chapter"
    )
    assert mark[0] in quoted(text, defect)


def test_emphasis_once_in_a_paragraph_or_so_is_style():
    assert not found(prose(), stressed(prose(1000, 1), 36))


def test_bold_runs_away_sooner_than_italics():
    assert "in bold" in found(stressed(prose(1000, 1), 36, "**{}**"))["runaway_markup"].detail


@pytest.mark.parametrize("line", ['*"{} {},"* he said.', "“*{} {}.*”", '**"{} {}?"**', "*«{} {}»*"])
def test_speech_in_italics_has_run_away_only_if_it_is_most_of_the_speech(line):
    marked = [line.format(*pair) for pair in PAIRS[:25]]
    plain = ['"{} {}."'.format(*pair) for pair in PAIRS[25:]]
    defect = found("\n\n".join([prose(), *marked]))["runaway_markup"]
    assert defect.detail == "25 of its 25 speeches are in italics or bold"
    assert not found("\n\n".join([prose(300), *marked, *plain]))


def test_thoughts_on_lines_of_their_own_are_not_stress():
    thoughts = (f"*{verb} {noun}?*" for verb, noun in PAIRS[:18])
    assert not found("\n\n".join([prose(384), *thoughts]))


@pytest.mark.parametrize("mark", ["**{}**", "* {}", "### {}"])
def test_prose_that_turns_to_bold_or_lists_has_run_away(mark):
    text = "\n\n".join(map(mark.format, prose(seed=1).split("\n\n")))
    assert "runaway_markup" in found(prose(), text)


def test_a_chat_scene_breaks_and_a_letter_in_italics_are_layout():
    chat = "\n\n".join(f"**Leo:** *{verb} {noun}*" for verb, noun in PAIRS)
    letter = "\n\n* * *\n\n".join(f"*{paragraph}*" for paragraph in prose(900, 2).split("\n\n"))
    assert not found(prose(), f"{chat}\n\n{prose(seed=1)}")
    assert not found(prose(), letter)


@pytest.mark.parametrize(("gap", "units"), [("\n\n", "paragraphs"), (" ", "sentences")])
def test_a_collapse_is_found(gap, units):
    text = gap.join(f"She {verb} {noun}s." for verb, noun in PAIRS)
    defect = found(text)["fragmented"]
    assert defect.detail.startswith(f"60 of its 60 {units} of narration")
    assert quoted(text, defect).count("She") == 8


def test_narration_in_single_short_lines_is_a_collapse():
    text = "\n\n".join(f"Then she {verb} the {noun} once more." for verb, noun in PAIRS)
    assert found(text)["fragmented"].detail == "60 of its 60 paragraphs of narration have 10 words or fewer"


def test_a_collapse_at_the_end_of_a_long_chapter_is_found():
    assert "fragmented" in found("\n\n".join([prose(3000), *(f"It {v} {n}s." for v, n in PAIRS[:30])]))


@pytest.mark.parametrize(
    "line",
    [
        '"{} {}."',
        'She said, "{} {}."',
        "She said, ‘{} {}.’",
        "— {} {}.",
        "«{} {}.»",
        "ANN: {} {}.",
        "ANN\n{} {}.",
    ],
)
def test_speech_is_no_fragment(line):
    assert "fragmented" not in found("\n\n".join(line.format(*pair) for pair in PAIRS))


def test_a_short_paragraph_now_and_then_is_style():
    beats = (f"{trait.title()}." for trait in TRAITS.split())
    assert not found("\n\n".join(itertools.chain(*zip(prose().split("\n\n"), beats, strict=True))))
