import random

import pytest

from longform.hashing import digest
from longform.judging.window import divide, part_notice
from longform.providers.tokens import estimate_tokens
from longform.story import Chapter


@pytest.mark.parametrize("unit", ["A line of prose.\n\n", "A sentence. ", "word ", "x", "潮水来了。"])
def test_parts_fit_and_lose_nothing(unit):
    rng = random.Random(0)
    chapters = [Chapter(n, unit * rng.randrange(1, 8_000 // len(unit))) for n in range(1, 6)]
    parts = divide(chapters, 500)
    assert all(0 < sum(estimate_tokens(chapter.text) for chapter in part) <= 500 for part in parts)
    for chapter in chapters:
        assert "".join(c.text for part in parts for c in part if c.number == chapter.number) == chapter.text


def test_parts_are_even_and_end_with_chapters():
    parts = divide([Chapter(n, "word " * 80) for n in range(1, 7)], 560)
    assert [[chapter.number for chapter in part] for part in parts] == [[1, 2, 3], [4, 5, 6]]


def test_the_notice_that_stored_verdicts_are_filed_under_has_not_changed():
    assert digest(part_notice(1, 2)) == "2e621ac5002baa6a"
