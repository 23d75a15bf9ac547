import pytest

from longform.continuity.names import find_drifts
from longform.story import Chapter


def drifts(*chapters):
    """Each chapter is a list of the names that it uses, in order."""
    texts = [" ".join(f"Then {name} went down to the quay." for name in names) for names in chapters]
    return [(d.name, d.variant) for d in find_drifts([Chapter(n, t) for n, t in enumerate(texts, 1)])]


@pytest.mark.parametrize("variant", ["Greythorpe", "Greythorn", "Greythornne", "Gerythorne", "Greythorwick"])
def test_a_name_that_slips_or_changes_is_found(variant):
    name = "Greythorne"
    assert drifts([name] * 5, [name, variant, name]) == [(name, variant)]
    assert drifts([name] * 4, [variant] * 4, [name] * 4) == [(name, variant)]
    assert drifts([name] * 3, [variant] * 9) == [(name, variant)]


@pytest.mark.parametrize(
    "chapters",
    [
        (["Marian", "Marion"] * 6, ["Marion", "Marian"] * 6),
        (["Emerson"] * 9, ["the Emersons", "Emerson’s sister", "EMERSON"]),
        (["Italy"] * 6, ["an Italian"]),
        (["Mr. Hale"] * 9, ["Mrs. Hale"]),
        (["Jane Eyre"] * 6, ["June Carter", "Jane Eyre"]),
        (["Thea"] * 9, ["then"]),
    ],
)
def test_other_names_and_words_are_not_drift(chapters):
    assert drifts(*chapters) == []


def test_a_long_name_that_changes_in_two_places():
    assert drifts(["Greythorne"] * 9, ["Graythorn"] * 9) == [("Greythorne", "Graythorn")]


def test_names_in_other_alphabets():
    assert drifts(["Раскольников"] * 5, ["Раскальников"]) == [("Раскольников", "Раскальников")]


@pytest.mark.parametrize(("line", "found"), [('"Liar." She left.', []), ('"Liamm." She left.', ["Liamm"])])
def test_one_english_word_that_opens_a_sentence_is_no_slip(line, found):
    uses = "Then Liam went down to the quay. " * 27
    assert [drift.variant for drift in find_drifts([Chapter(1, f"{uses}{line} {uses}")])] == found
