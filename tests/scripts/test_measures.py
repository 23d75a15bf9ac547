"""Defects, penalties, quotations and the reward in six languages."""

from dataclasses import replace

import pytest

import slop
from longform.defects.find import find_defects
from longform.judging.penalties import StructurePenalty, short_paragraph_rate, structure_factor
from longform.judging.quotes import NOT_FOUND, Quotations, Quote, as_stored_prompts_have_it, mark_quotations
from longform.judging.repeats import repeated_share
from longform.providers.tokens import estimate_tokens
from longform.story import Chapter
from longform.training.reward_checks import check
from longform.words import count_words
from tests.scripts.samples import NARRATION, SPEECH, chapter, fragments, sentences
from tests.support.defects import found, last, prose, story

every_language = pytest.mark.parametrize("code", NARRATION)
SMOOTH = StructurePenalty(form="smooth")


@every_language
def test_sound_chapters_are_checked_for_everything_and_raise_no_alarm(code):
    first, second = chapter(code), f"{chapter(code, 1)}\n\n{SPEECH[code]}"
    result = last(first, second, target=count_words(second))
    assert (result.found, result.unchecked) == ((), {})
    assert not slop.loops([first, second])
    assert slop.within_story([first, second])[1].share < 3


@every_language
def test_copies_and_loops_are_found(code):
    text, unit = chapter(code), "characters" if code in ("zh", "ja") else "words"
    assert found(text, text)["copied"].detail.endswith(f"{unit} are copied from chapter 1")
    assert "looping" in found("\n\n".join([text, *[NARRATION[code]] * 7]))
    assert slop.within_story([text, text])[1].share == 100
    assert [loop.first_chapter for loop in slop.loops([text, text])] == [1]
    assert repeated_share(story(text, text), 2) > 0.99
    assert slop.across_stories({1: [text], 2: [text]}) > slop.across_stories(
        {1: [text], 2: [chapter(code, 1)]}
    )


@every_language
def test_fragments_are_found_and_speech_is_not_one(code):
    talk = "\n\n".join([SPEECH[code]] * 60)
    assert "fragmented" in found(fragments(code))
    assert "fragmented" in found(fragments(code).replace("\n\n", " "))
    assert "fragmented" not in found(talk)
    assert structure_factor(SMOOTH, fragments(code)) == 0.6
    assert structure_factor(SMOOTH, talk) == 1


def test_the_same_scene_has_about_the_same_rate_of_short_paragraphs_in_chinese():
    german = short_paragraph_rate("\n\n".join([NARRATION["de"], "Niemand sagte etwas."] * 3))
    chinese = short_paragraph_rate("\n\n".join([NARRATION["zh"], "没有一个人说话。"] * 3))
    assert chinese == pytest.approx(german, rel=0.2)


def test_verse_and_speech_after_a_hyphen_are_not_fragments():
    verse = "\n\n".join(f"Am Ufer Nummer {n},\n\nDa steht ein Haus." for n in range(30))
    assert "fragmented" not in found(f"{chapter('de')}\n\n{verse}")
    talk = "\n\n".join([NARRATION["es"], *(f"-No quiero {n}." for n in range(40))])
    assert "fragmented" not in found(talk)
    assert structure_factor(SMOOTH, talk) == 1


@every_language
def test_a_turn_to_english_and_a_cut_are_found(code):
    assert (
        "is in English"
        in found(chapter(code), f"{chapter(code, 1)}\n\n{prose(100)}")["language_switch"].detail
    )
    assert "cut_off" in found(chapter(code)[:-1])


def test_a_story_in_the_wrong_language_from_the_start_is_a_switch():
    (result,) = find_defects(replace(story(prose()), language="de"), None)
    assert result.found[0].detail == "about 100% is in English, in a story that was asked for in German"


def test_stray_chinese_is_found_in_russian():
    detail = found(f"{chapter('ru')} Она 仔细观察 море.")["language_switch"].detail
    assert detail == "stray Chinese in 1 place, in a story in Russian"


@pytest.mark.parametrize(
    ("code", "closing", "note"),
    [
        ("de", "Ende von Kapitel 3", "Ich hoffe, dieses Kapitel gefällt dir!"),
        ("fr", "À suivre", "Si vous le souhaitez, je peux écrire le chapitre suivant."),
        ("es", "Fin del capítulo 3", "Espero que te guste este capítulo."),
        ("ru", "Конец третьей главы", "Как языковая модель, я не могу это написать."),
        ("zh", "未完待续", "需要我继续写第四章吗？"),
        ("ja", "つづく", "この章を楽しんでいただければ幸いです。"),
    ],
)
def test_a_closing_line_is_sound_and_a_note_is_not(code, closing, note):
    assert not found(f"{chapter(code)}\n\n{closing}")
    assert list(found(f"{chapter(code)}\n\n{note}")) == ["notes_to_user"]


@pytest.mark.parametrize(
    ("code", "marks"), {"de": "„“", "fr": "«»", "es": "«»", "ru": "«»", "zh": "“”", "ja": "「」"}.items()
)
def test_a_judges_quotations_are_checked(code, marks):
    first, real, *_ = sentences(code)
    comment = f"{marks[0]}{real}{marks[1]} / {marks[0]}{real[::-1]}{marks[1]}"
    marked = mark_quotations(comment, NARRATION[code])
    assert marked == f"{comment} {NOT_FOUND}"
    assert as_stored_prompts_have_it(marked) == (marked if code in ("zh", "ja") else comment)
    quotations = Quotations([Chapter(1, NARRATION[code])])
    assert quotations.find(Quote(real.replace("ё", "е"), 1)).quote == real
    assert quotations.find(Quote(first[::-1], 1)) is None


@every_language
def test_the_reward_passes_sound_text_and_not_a_copy_or_english(code):
    text, length = chapter(code, paragraphs=3), count_words(chapter(code, paragraphs=3))
    assert min(check(NARRATION[code], "", count_words(NARRATION[code]), code).values()) == 1
    assert check(text, text, length, None)["repetition"] < 0.01
    assert check(prose(100), text, length, None)["language"] == 0


def test_the_reward_refuses_a_heap_of_german_words():
    heap = "Hafen Schiff Mauer Sonne Wasser Brücke Gärten Mühle Straße Fenster Häuser Küche Wälder Vögel."
    assert check(heap, "", 14, "de")["language"] == 0


def test_what_paid_prompts_rest_on_stays_as_released():
    sizes = {code: (count_words(text), estimate_tokens(text)) for code, text in NARRATION.items()}
    assert sizes == {
        "de": (54, 70),
        "fr": (55, 71),
        "es": (55, 67),
        "ru": (44, 71),
        "zh": (71, 72),
        "ja": (85, 85),
    }
