import pytest

from tests.support.defects import chinese, found, last, prose, quoted

CLOSING = [
    "(Word count: 2,317)",
    "**Word Count**: ~1,000",
    "*(≈1\u202f000 words)*",
    "**998 words**",
    "[End of Chapter 3 - 1,050 words]",
    "Let me know if you'd like any changes!",
    "Would you like me to continue with Chapter 4?",
    "Shall I continue?",
    "I hope you enjoyed this chapter.",
    "*(Note: This is condensed to fit the 1,000-word target.)*",
    "**Author’s Note:** I wanted the sea to feel like a person.",
    "This chapter sets up the conflict between the sisters.",
    "__Key elements:__",
    "**Next chapter preview:**",
    "[Continue the scene here]",
    "Lass mich wissen, ob ich mit Kapitel 4 fortfahren soll.",
]
OPENING = [
    "Here is chapter 3:",
    "Okay, here's Chapter Three, aiming for a darker tone.",
    "Certainly! Below is the next chapter of your story.",
    "Okay, the user wants the third chapter, so I should recall the plan.",
    "Voici le chapitre 3 :",
]
MIDDLE = [
    "</think>",
    "<|im_end|>",
    "(Word count so far: 500)",
    "Let me know if you want the rest of the chapter.",
    "As an AI language model, I will keep this scene tasteful.",
]
STORY = [
    "“Let me know if you’d like me to revise the chapter,” said her editor.",
    'She said, "Would you like me to continue the story?"',
    "‘Let me know if the plot needs work,’ he said.",
    "Dear Ann, the roof is mended. Let me know if you would like to visit.",
    "*Let me know if you need anything.*",
    "Here is the house where I was born.",
    "Here’s the thing about my story: nobody believes it.",
    "This chapter of her life was over.",
    "She checked the word count and shut the laptop.",
    "Note: the east door sticks in wet weather.",
    "Three words. That was all he had left her.",
    "Of course, the tide had other plans.",
    "**End of Chapter 3**",
    "To be continued…",
]


@pytest.mark.parametrize(
    ("before", "note", "after"),
    [(600, note, 0) for note in CLOSING] + [(0, n, 600) for n in OPENING] + [(300, n, 300) for n in MIDDLE],
)
def test_a_note_is_found_and_is_the_only_defect(before, note, after):
    text = f"{prose(before)}\n\n{note}\n\n{prose(after, 1)}"
    defects = found(text)
    assert list(defects) == ["notes_to_user"]
    assert quoted(text, defects["notes_to_user"]) == note


@pytest.mark.parametrize("line", STORY)
def test_letters_speech_and_narration_are_not_notes(line):
    assert not found(f"{line}\n\n{prose(300)}\n\n{line}\n\n{prose(300, 1)}\n\n{line}")


def test_notes_in_chinese_are_found():
    notes = found(f"好的，以下是第三章：\n\n{chinese()}\n\n希望这个故事合你的心意。")["notes_to_user"]
    assert len(notes.passages) == 2


def test_a_count_at_the_end_of_a_paragraph_is_found():
    assert "a word count" in found(f"{prose()} (1,004 words)")["notes_to_user"].detail


def test_the_most_telling_note_comes_first():
    text = f"{prose()}\n\nWord count: 600\n\nLet me know if you'd like any changes!"
    notes = found(text)["notes_to_user"]
    assert notes.detail == "2 lines are not story: an offer or question, a word count"
    assert quoted(text, notes).startswith("Let me know")


def test_notes_in_a_language_without_wording_are_unchecked():
    dutch = "Hij liep naar het huis en zij was er niet, maar dat wist hij nog niet."
    assert last(dutch).unchecked["notes_to_user"] == "notes in Dutch are not recognised"
    assert "notes_to_user" not in last(chinese()).unchecked
