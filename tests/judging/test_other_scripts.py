import pytest

from longform.judging.repeats import repeated_share
from longform.story import Chapter, Premise, Story
from tests.support.server_replies import prose

LATIN = "abcdefghijklmnopqrstuvwxyz"
SCRIPTS = {
    "Cyrillic": lambda text: text.lower().translate(str.maketrans(LATIN, "абцдефгхийклмнопщрстувшжыз")),
    "Chinese": lambda text: "".join(chr(0x4E00 + int.from_bytes(w.encode()) % 19997) for w in text.split()),
}


def shares(*texts):
    chapters = [Chapter(*one) for one in enumerate(texts, 1)]
    story = Story(Premise(id="1", text=""), 1, len(texts), chapters=chapters)
    return [repeated_share(story, chapter.number) for chapter in story.chapters]


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_copy_counts_in_any_script_and_new_text_does_not(script):
    first, second, third = (SCRIPTS[script](prose(200, seed)) for seed in (1, 2, 3))
    assert shares(first, first, second, f"{third} {second}") == pytest.approx([0, 1, 0, 0.5], abs=0.04)


def test_an_english_chapter_is_measured_as_if_no_other_script_were_near():
    english = prose(200, 1), prose(100, 2) + prose(200, 1)
    assert shares(*english, SCRIPTS["Cyrillic"](prose(200, 3)))[:2] == shares(*english)
