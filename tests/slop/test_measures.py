import random
from itertools import product

import pytest

import slop

VOCABULARY = ["".join(letters) for letters in product("bcfgk", "aeiou", "lmnpr", "aeiou", "xz")]


def filler(seed, count):
    return " ".join(random.Random(seed).choices(VOCABULARY, k=count))


def test_across_stories_counts_only_what_premises_share():
    stories = {
        "a": ["The cold iron gate. A cold iron key."],
        "b": ["Cold iron, and the gate"],
        "c": ["red fox " * 4],
    }
    # "cold iron" three times, "iron gate" and "cold iron gate" twice each, in 21 words.
    assert slop.across_stories(stories) == pytest.approx(1000 * 7 / 21)


@pytest.mark.parametrize(
    "stories", [{}, {"a": ["cold iron", "cold iron"]}, {"a": ["cold iron"], "b": [""], "c": []}]
)
def test_across_stories_needs_two_premises(stories):
    assert slop.across_stories(stories) is None


def test_within_story_reports_what_earlier_chapters_used():
    chapters = [
        "He opened the old green door slowly.",
        "Then she OPENED the old\ngreen door and ran far.",
        "Go.",
    ]
    first, second, third = slop.within_story(chapters, spans=True)
    assert (first.share, third.share) == (None, None)
    assert (second.chapter, second.repeated, second.ngrams) == (2, 1, 6)
    assert second.share == pytest.approx(100 / 6)
    assert second.phrases == (slop.Repeat("OPENED the old green door", 5, 1),)
    assert [chapters[1][start:end] for start, end in second.spans] == ["OPENED the old\ngreen door"]


def test_repeats_inside_one_chapter_are_not_earlier_use():
    assert slop.within_story([filler(1, 50), (filler(2, 50) + " ") * 2])[1].share == 0


def test_a_loop_is_found_despite_a_changed_word_and_points_at_its_source():
    opening, closing = filler(1, 30), filler(2, 30)
    again = f"{opening} she {closing}"
    chapters = ["", f"Once: {opening} he {closing}", f"{filler(3, 20)}. {again}. {filler(4, 20)}"]
    (loop,) = slop.loops(chapters)
    assert chapters[2][loop.start : loop.end] == again
    assert (loop.chapter, loop.words, loop.first_chapter, loop.first_start) == (3, 61, 2, 6)


def test_a_stuck_phrase_is_a_loop_and_a_refrain_is_not():
    assert [loop.words for loop in slop.loops(["and on it went " * 50])] == [196]
    assert slop.loops([f"{filler(seed, 100)} {filler(0, 20)}" for seed in range(1, 5)]) == []


@pytest.mark.parametrize("marks", ['""', "“”", "‘’", "''"])
def test_style(marks):
    speech = f"{marks[0]}Don't go,{marks[1]} he said."
    style = slop.style(
        f"# One\n\nRain.\n\n* * *\n\n{speech}\n\nShe went out by the\nboys' gate.\n\nGone now."
    )
    assert (style.words, style.short_paragraph_rate, style.lexical_diversity) == (19, 50, None)
    assert style.dialogue_share == pytest.approx(100 * 2 / 15)


@pytest.mark.parametrize(
    ("paragraph", "rate"),
    [
        ('She said, "Stay here."', 0),
        ("She said: *“Stay here”*", 0),
        ("She said, ‘Stay here.’", 0),
        ("She smiled. “Stay here—”", 0),
        ("She stayed, the boys' aunt.", 50),
        ('A so-called "friend".', 50),
    ],
)
def test_speech_after_its_tag_is_no_short_paragraph(paragraph, rate):
    assert slop.style(f"{paragraph}\n\nHe went out by the old gate.").short_paragraph_rate == rate


def test_diversity_is_the_mean_over_windows_whatever_the_length():
    words = filler(1, 300).split()
    windows = [len(set(words[at : at + 100])) for at in range(201)]
    assert slop.style(" ".join(words)).lexical_diversity == pytest.approx(sum(windows) / 201)
    assert slop.style(filler(2, 20_000)).lexical_diversity == pytest.approx(sum(windows) / 201, abs=2)


def test_a_profile_keeps_what_recurs_across_premises():
    habit = "# The Aftermath\n\nThe sea shimmered for Elara’s sake, her voice barely above a whisper. "
    stories = {
        premise: [f"{habit}It was {name} and the {thing}.\n\n" * 3]
        for premise, name, thing in [(1, "Tom", "zeppelin"), (2, "Ida", "walrus")]
    }
    profile = slop.profile(stories)
    assert (profile.words[0].text, profile.words[0].count, profile.words[0].premises) == ("shimmered", 6, 2)
    assert {"zeppelin", "the", "elara"}.isdisjoint(word.text for word in profile.words)
    assert profile.names == (slop.Overused("Elara", 6, 2),)
    assert slop.Overused("voice barely above a whisper", 6, 2) in profile.phrases


@pytest.mark.parametrize("text", ["", "A", "'", "\n", "雨が降る", "Go on"])
def test_next_to_nothing_is_measured_without_error(text):
    assert slop.style(text).lexical_diversity is None
    assert slop.profile({1: [text], 2: [text], 3: []}) == slop.Profile((), (), ())
    assert slop.loops([text, text]) == slop.loops([]) == slop.within_story([]) == []
    assert slop.within_story([text, text])[1].share is None


def test_a_phrase_is_shown_and_counted_in_its_commonest_wording():
    rare, usual = "Her voice was barely a whisper. ", "Her voice barely above a whisper, she shimmered. "
    stories = {premise: [rare + usual * 3 + usual.upper()] for premise in (1, 2)}
    profile = slop.profile(stories)
    assert slop.Overused("voice barely above a whisper", 8, 2) in profile.phrases
    find = slop.Uses([one.text for one in profile.words], [one.text for one in profile.phrases])
    found = find(slop.Text(text := stories[1][0]))
    assert all(text[start:end].lower() == entry for entry, start, end in found)
    for one in profile.words + profile.phrases:
        assert 2 * [entry for entry, _, _ in found].count(one.text) == one.count
