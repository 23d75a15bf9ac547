import pytest

import slop
from longform.defects.find import find_defects
from longform.story import Chapter
from tests.support.defects import chinese, found, prose, quoted, story

REFRAIN = "And the sea kept what the sea was given, as it always had and always would."


@pytest.mark.parametrize(
    "loop",
    [
        "She waited by the door. " * 2000,
        "no " * 3000,
        "It was over. " * 40,
        "ha" * 400,
        "." * 900,
        "7 " * 500,
        "他走了。" * 300,
        "Она ждала у двери. " * 300,
        f"{prose(150, 9)}\n\n" * 3,
    ],
    ids=lambda loop: loop[:12],
)
def test_a_loop_is_found_where_it_is(loop):
    sound = prose(1000)
    defect = found(f"{sound}\n\n{loop}")["looping"]
    assert all(start >= len(sound) - 1 for start, _ in defect.passages)


def test_a_refrain_is_neither_loop_nor_copy():
    chapters = ["".join(f"{prose(100, 10 * n + at)}\n\n{REFRAIN}\n\n" for at in range(8)) for n in range(3)]
    assert not any(chapter.found for chapter in find_defects(story(*chapters), None))


def test_one_letter_quoted_again_is_no_copy():
    letter = prose(96, 7)
    assert not found(f"{prose(900)}\n\n{letter}", f"{letter}\n\n{prose(900, 1)}")


def test_a_copy_names_its_share_and_its_source_by_number():
    source = prose(480, 1)
    text = f"{prose(480, 2)}\n\n{source}"
    defects = found(Chapter(1, prose()), Chapter(3, source), Chapter(4, text))
    assert list(defects) == ["copied"]
    assert defects["copied"].detail == "50% of its 960 words are copied from chapter 3"
    assert quoted(text, defects["copied"]).endswith(source[:-1])


def test_the_main_source_is_not_merely_the_first():
    one, two = prose(96, 1), prose(480, 2)
    assert found(one, two, f"{one}\n\n{two}")["copied"].detail.endswith("above all chapter 2")


def test_a_copy_with_a_word_changed_here_and_there_is_found():
    assert "copied" in found(prose(), prose().replace("lantern", "torch"))


def test_a_loop_that_starts_from_an_old_sentence_is_no_copy():
    assert list(found(f"{prose()} {REFRAIN}", f"{REFRAIN} He knew it well, and said so. " * 200)) == [
        "looping"
    ]


def test_a_loop_does_not_multiply_one_old_paragraph_into_a_copy():
    old = prose(48, 7)
    assert list(found(f"{prose()}\n\n{old}", prose(600, 1) + f"\n\n{old}" * 30)) == ["looping"]


def test_a_loop_does_not_drown_a_copy():
    old = prose(192, 7)
    text = f"{old}\n\n{prose(480, 1)} " + "She waited by the door. " * 600
    assert list(found(f"{prose()}\n\n{old}", text)) == ["looping", "copied"]


def test_a_patchwork_of_short_pieces_is_a_copy():
    old = prose(960).split("\n\n")
    pieces = [old[0], *(" ".join(paragraph.split()[:24]) for paragraph in old[1:10])]
    text = "\n\n".join(f"{piece} {prose(48, 50 + at)}" for at, piece in enumerate(pieces))
    assert "copied" in found(prose(960), text)


def test_chinese_is_checked_too():
    assert not found(chinese(), chinese(seed=1))
    assert list(found(chinese(), chinese())) == ["copied"]


def test_a_callers_texts_and_loops_change_nothing():
    for chapters in ([prose(), prose(), "Go on. " * 200], [prose(), "." * 900], [chinese(), chinese()]):
        texts = [slop.Text(chapter) for chapter in chapters]
        alone = find_defects(story(*chapters), 600)
        assert find_defects(story(*chapters), 600, texts, slop.loops(texts)) == alone
