import pytest

from longform.templates import fence, fill
from longform.words import count_words


def test_values_and_other_braces_are_never_interpreted():
    assert fill('{a} {b} {c} {"x": {a}} { a }', {"a": r"{b}\1", "b": 2}) == r'{b}\1 2 {c} {"x": {b}\1} { a }'


def test_a_fence_is_the_same_for_ever():
    assert fence("story", "abc") == "<story-ba7816bf>\nabc\n</story-ba7816bf>"


@pytest.mark.parametrize(
    ("text", "words"),
    [("", 0), ("* * *", 0), ("“Don’t,” she said — well-meant.", 4), ("“你好，”Ada说。", 4), ("나는 간다", 2)],
)
def test_count_words(text, words):
    assert count_words(text) == words
