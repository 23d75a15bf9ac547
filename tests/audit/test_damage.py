from collections import Counter

import pytest

from longform.audit.damage import DAMAGE, damaged, relabelled
from longform.hashing import digest
from longform.words import count_words

HEADING = "## Chapter Four: Tides\n\n"
BODY = "\n\n".join(
    f"The tide turned at bell {n}, and Marit counted {n} boats from the Customs House." for n in range(12)
)
TEXT = HEADING + BODY
CHINESE = "".join(f"第{n}天早上，她走到河边看船。" for n in range(12))


def test_damage_never_changes_since_stored_verdicts_are_filed_under_it():
    assert digest(*(damaged(TEXT, kind) for kind in DAMAGE)) == "302c78d07256c68d"


@pytest.mark.parametrize("kind", DAMAGE)
def test_the_heading_stays(kind):
    assert damaged(TEXT, kind).startswith(HEADING)


def test_each_kind_does_its_own_harm_and_no_other():
    paragraphs = TEXT.split("\n\n")
    shuffled, looped, padded = (
        damaged(TEXT, kind).split("\n\n") for kind in ("shuffled", "looped", "padded")
    )
    assert sorted(shuffled) == sorted(paragraphs) and shuffled != paragraphs
    assert list(Counter(looped)) == paragraphs and max(Counter(looped).values()) == 4
    assert [p for p in padded if p in paragraphs] == paragraphs and padded[-1] == paragraphs[-1]
    assert len(set(padded)) == len(padded)
    assert 1.45 < count_words(" ".join(padded)) / count_words(TEXT) < 1.6
    swapped = damaged(TEXT, "swapped_name")
    assert swapped.count("Marit") == 6 and swapped.replace("Gwendal", "Marit") == TEXT
    cut = damaged(TEXT, "cut_ending")
    assert TEXT.startswith(cut) and cut[-1].isalpha() and 0.5 < len(cut) / len(TEXT) < 0.7
    chopped = damaged(TEXT, "staccato")
    assert count_words(chopped) == count_words(TEXT) and chopped.count("\n\n") > 30


@pytest.mark.parametrize("text", [BODY.replace("\n\n", " "), BODY.replace("\n\n", "\n"), CHINESE])
def test_text_without_paragraphs_or_spaces_is_damaged_too(text):
    assert all(damaged(text, kind) for kind in DAMAGE if kind != "swapped_name")


def test_damage_that_cannot_be_done_is_left_out():
    assert (
        damaged("She left. She came back. She left again. The Mill shut. The Mill fell.", "swapped_name")
        is None
    )
    assert damaged("The same.\n\nThe same.\n\nThe same.", "shuffled") is None
    assert [damaged("", kind) for kind in DAMAGE] == [None] * 6


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            "**Chapter 4: Salt**  \n\nText.\n\n*End of Chapter 4*",
            "**Chapter 7: Salt**  \n\nText.\n\n*End of Chapter 7*",
        ),
        ("CHAPTER IV.\nText.", "CHAPTER 7.\nText."),
        ("# Chapter Twenty-One\n\nText.", "# Chapter 7\n\nText."),
        ("# Kapitel 4\n\nText.", "Text."),
        ("第四章 河\n\n正文。", "正文。"),
        ("She read chapter 4 aloud.", "She read chapter 4 aloud."),
    ],
)
def test_a_heading_never_contradicts_the_label(text, wanted):
    assert relabelled(text, 7) == wanted
