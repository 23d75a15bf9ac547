import json
import re
import subprocess
import sys
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import slop
from slop import contrast, denial
from slop.hashed import first_seen
from slop.language import length
from slop.language.scripts import unit_spans
from slop.lists import Scale
from slop.scoring import PIECE_CHARS, pieces, tally, tally_all, tally_each, total

LISTS = slop.Lists(
    frozenset({"tapestry", "elara's", "incomprehensibilities"}),
    frozenset({"barely a whisper"}),
    Scale("test", words=(0, 200), trigrams=(0, 100), contrasts=(0, 50)),
)
FRAGMENTS = [
    *("not ", "wasn’t ", "no longer ", "didn't ", "It was ", "it's ", "but ", "a ", "just ", "be ", "he "),
    *("TAPESTRY", "Elara’s ", "barely a\nwhisper", "Not ", "because ", "rather", "never ", "that "),
    *(". ", ", ", "; ", "—", " -- ", "…", '"', "'", "*", " ", "\n\n", "İ", "é", "😀", "雨", "\ud800"),
]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def test_the_score_weights_each_scaled_rate():
    score = slop.score("It was not a tapestry but barely a whisper now", LISTS)
    assert (score.words, score.words_per_1k, score.trigrams_per_1k, score.contrasts) == (10, 100, 100, 1)
    assert score.contrasts_per_1k_chars == pytest.approx(1000 / 46)
    assert score.score == pytest.approx(60 * 0.5 + 15 * 1 + 25 * (1000 / 46) / 50)


def test_long_words_are_told_apart():
    text = "incomprehensibilities incomprehensibilitied incomprehension tapestry tapestrys"
    assert [hit.start for hit in slop.hits(text, LISTS)] == [0, text.index("tapestry")]


def test_combining_weights_by_length():
    long, short = (
        slop.score("the dog sat down " * 24 + "by the old door", LISTS),
        slop.score("the tapestry", LISTS),
    )
    both = slop.combine([long, short])
    assert (both.words, both.words_per_1k) == (102, pytest.approx(1000 / 102))
    with pytest.raises(slop.SlopError, match="different lists"):
        slop.combine([long, slop.score("the tapestry")])
    with pytest.raises(slop.SlopError, match="no scores"):
        slop.combine([])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (" \n--- 123", "empty"),
        ("Il était une fois une petite fille qui vivait dans un village.", "English"),
        ("Der Hund lief schnell über die Straße, und er war so müde.", "English"),
        ("Het was een koude dag in de winter en we gingen naar huis.", "English"),
        ("Olipa kerran pieni tyttö, joka asui metsässä.", "English"),
        ("Была тёмная ночь, и никто не знал, что будет.", "English"),
        ("那天晚上下着雨，他说 OK 然后走了。", "English"),
    ],
)
def test_unscorable_text_is_refused(text, cause):
    with pytest.raises(slop.SlopError, match=cause):
        slop.score(text)


def test_english_may_borrow_words():
    assert slop.score(
        "She said “ça va” and took the night boat to Rio de la Plata, as 雨 fell on the deck."
    ).words


def test_our_lists_hold_slop_and_not_modern_life():
    lists = slop.load_lists()
    assert {"tapestry", "elara", "shimmered"} <= lists.words
    assert "barely a whisper" in lists.trigrams
    assert lists.words.isdisjoint({"phone", "computer", "internet", "email", "laptop", "okay", "video"})


def test_lists_in_the_published_layout_get_the_published_ranges(tmp_path):
    (tmp_path / "slop_list.json").write_text('[["Gloom"], ["kael’s"]]', encoding="utf-16")
    (tmp_path / "slop_list_trigrams.json").write_text('["took deep breath"]')
    lists = slop.load_lists(tmp_path)
    assert (lists.words, lists.trigrams) == ({"gloom", "kael's"}, {"took deep breath"})
    assert lists.scale.words == (2.121488, 43.924784)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("slop_list.json", [], "no words"),
        ("slop_list.json", ["two words"], "2 words, not 1"),
        ("slop_list.json", [3], "list of strings"),
        ("manifest.json", {"version": "1", "ranges": {"words": [1, 1]}}, "ranges"),
    ],
)
def test_bad_lists_are_refused(tmp_path, name, content, cause):
    files = {"slop_list.json": ["gloom"], "slop_list_trigrams.json": [], name: content}
    for file, entries in files.items():
        (tmp_path / file).write_text(json.dumps(entries))
    with pytest.raises(slop.SlopError, match=cause):
        slop.load_lists(tmp_path)


@seeded
@given(texts)
def test_spans_point_at_what_was_counted(text):
    found = slop.hits(text, LISTS)
    for hit in found:
        assert 0 <= hit.start < hit.end <= len(text)
        words = slop.Text(text[hit.start : hit.end]).words()
        if hit.kind == "contrast":
            assert re.fullmatch(r"not?|never|.*n't", words[0])
        else:
            assert " ".join(words) in (LISTS.words if hit.kind == "word" else LISTS.trigrams)
    counts = tally(slop.Text(text), LISTS, 0, len(text))
    assert len(found) == counts.word_hits + counts.trigram_hits + counts.contrasts


@seeded
@given(texts, st.integers(20, 60))
def test_cutting_a_text_into_pieces_changes_nothing(text, size):
    text = "It was not a wall, but a tapestry. " + text + " The end. " * 210
    blocks = (text[at : at + 300] for at in range(0, len(text), 300))
    parts = (tally(slop.Text(piece.text), LISTS, piece.start, piece.end) for piece in pieces(blocks, size))
    assert total(parts) == tally(slop.Text(text), LISTS, 0, len(text))


class Metered:
    """A pattern that adds up how much text it is allowed to search."""

    def __init__(self, pattern, meter):
        self.pattern, self.meter = pattern, meter

    def __getattr__(self, method):
        def call(chars, start=0, end=sys.maxsize):
            result = getattr(self.pattern, method)(chars, start, end)
            if method == "match":
                end = result.end() if result else start
            self.meter.append(min(end, len(chars)) - start)
            return result

        return call


@settings(seeded, max_examples=25)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=3).map("".join))
def test_the_text_searched_for_a_negation_does_not_grow_with_the_input(unit):
    def searched(size):
        meter = []
        with pytest.MonkeyPatch.context() as patch:
            for module in (contrast, denial):
                for name, value in vars(module).items():
                    if isinstance(value, re.Pattern):
                        patch.setattr(module, name, Metered(value, meter))
            slop.hits(f" not not {unit}" * size, LISTS)
        return sum(meter) / size

    assert 0 < searched(400) < 1.5 * searched(100)


def test_importing_the_command_loads_nothing_heavy():
    code = "import sys, slop.cli, slop.decoding; print(*{'numpy', 'nltk', 'longform'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_every_public_name_loads():
    assert all(getattr(slop, name).__name__ == name for name in slop.__all__)


@settings(seeded, max_examples=40)
@given(st.lists(texts, max_size=20))
def test_texts_counted_together_count_as_they_do_alone(some):
    some = [f"{text}{' of the' * 20 * (at % 2)}" for at, text in enumerate(some)]
    with mock.patch("slop.vocabulary.evidence", lambda ids, text: (len(ids), len(text))):  # Spares the model.
        assert tally_each(some, LISTS) == [tally_all(text, LISTS) for text in some]


def test_nothing_is_found_across_two_texts():
    ending = ["It was barely a", "whisper. It was not a map", ", but a dare. Elara", "’s tapestry"]
    some = [f"{'the rain of ' * 200}{text}" if at % 2 == 0 else text for at, text in enumerate(ending)]
    for texts in some, [*some, "not a map, but a dare. " * (PIECE_CHARS // 20)]:
        assert tally_each(texts, LISTS) == [tally_all(text, LISTS) for text in texts]


@seeded
@given(st.text(st.sampled_from("a1_-'. \n\x1c\x00—’é\xa0\u2003½雨ก\u0e48😀\ud800"), max_size=12))
def test_a_length_is_the_number_of_units(text):
    assert length(text) == len(unit_spans(text))


@seeded
@given(st.lists(st.sampled_from([0, 1, 2, 2**63, 2**64 - 1]), max_size=8))
def test_each_item_is_traced_to_its_first_use(items):
    assert first_seen(np.array(items, dtype=np.uint64)).tolist() == [items.index(item) for item in items]
