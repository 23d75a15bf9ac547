"""Words, sentences, speech, length and language."""

import subprocess
import sys

import pytest

import slop
from slop.language import language_of, length, sentence_spans, speech_spans, unit_of, word_spans, words
from tests.scripts.samples import NARRATION, SPEECH, sentences


@pytest.mark.parametrize("code", NARRATION)
def test_each_language_is_named_and_cut_into_sentences(code):
    assert language_of(NARRATION[code]) == code
    assert len(sentences(code)) == 4
    assert unit_of(NARRATION[code]) == ("characters" if code in ("zh", "ja") else "words")


@pytest.mark.parametrize("text", ["", "1 2 3", "Ja.", "xqz vbn wrt plk"])
def test_no_language_is_guessed(text):
    assert language_of(text) is None


def test_a_text_that_could_be_in_the_expected_language_is():
    assert (language_of("東京大学"), language_of("東京大学", "ja")) == ("zh", "ja")
    assert language_of(NARRATION["fr"], "de") == "fr"


def test_words_keep_their_places_after_characters_that_icu_counts_twice():
    assert words("😀 我们今天去公园 \ud800 _dort_ 42") == ["我们", "今天", "去", "公园", "dort"]
    assert word_spans("𠀀 ab") == [(0, 1), (2, 4)]
    assert length("我们今天去公园。OK") == 8


def test_an_abbreviation_or_a_wrapped_line_ends_no_sentence():
    text = "Dr. Weber kam\nnach Hause. Sie schlief."
    assert [text[a:b] for a, b in sentence_spans(text, "de")] == [text[:25], "Sie schlief."]
    assert sentence_spans(text, "de", within=[(26, len(text))]) == [(26, len(text))]


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        (SPEECH["de"], "Wo ist das Boot"),
        ("»Komm«, sagte er, »sofort.«", "Komm sofort"),
        (SPEECH["fr"], "Où est le bateau"),
        ("—Sí —dijo él—. Vamos.\n\nElla calló.", "Sí Vamos"),
        ("— Это — мой дом, — сказал он. — Входи.\nОн ушёл — навсегда.", "Это мой дом Входи"),
        (SPEECH["zh"], "船 在 哪里"),
        (SPEECH["ja"], "舟 は どこ"),
    ],
)
def test_speech_is_told_from_its_tags(text, spoken):
    assert [word for a, b in speech_spans(text) for word in words(text[a:b])] == spoken.split()


@pytest.mark.parametrize("code", NARRATION)
def test_style_counts_speech_and_short_narration(code):
    short = words(NARRATION[code])[0] + "."
    style = slop.style("\n\n".join([NARRATION[code], SPEECH[code], short, NARRATION[code]]))
    assert style.short_paragraph_rate == 25
    assert 1 < style.dialogue_share < 5


def test_strays_in_english_are_not_words_and_a_mixed_word_is_one():
    english = "She walked down to the harbour and waited there for the boat to come in."
    assert len(slop.Text(f"{english} 你好")) == len(slop.Text(english))
    assert slop.Text("Ёлка и дoм near").words() == ["елка", "и", "дoм", "near"]


@pytest.mark.parametrize(
    "text",
    [
        "Die drei Männer gingen fort.",
        "Einst war eine Stimme darunter, die so hell klingt.",
        "Die Hand war warm.",
        "Son las once",
        "Elle a six ans",
    ],
)
def test_a_short_foreign_text_has_no_slop_score(text):
    with pytest.raises(slop.SlopError, match="does not look like English"):
        slop.score(text)


@pytest.mark.parametrize("text", ["Elara whispered.", "Men die young.", "War came.", "Kael nodded slowly"])
def test_a_short_english_text_has_one(text):
    assert slop.score(text).words == len(text.split())


def test_english_loads_none_of_the_libraries():
    program = (
        "import sys, slop; from tests.support.defects import found, prose\n"
        "text = prose() + ' “Café?” she asked. Étienne shrugged — déjà vu.'\n"
        "found(text), slop.score(text), slop.style(text), slop.across_stories({1: [text], 2: [text]})\n"
        "assert not {'icu4py', 'py3langid', 'stopwordsiso'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
