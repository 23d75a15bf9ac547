import functools
import threading

import pytest
import tiktoken

from longform.providers import tokens


@pytest.fixture
def table(monkeypatch):
    """Sets what tiktoken does when it is asked for its table."""
    monkeypatch.setattr(tokens, "_encoding", functools.cache(tokens._load_encoding))
    return lambda get: monkeypatch.setattr(tiktoken, "get_encoding", get)


def test_counts_come_from_the_table(table):
    ranks = {bytes([byte]): byte for byte in range(256)} | {b"ab": 256}
    special = {"<|endoftext|>": 257}
    table(
        lambda name: tiktoken.Encoding(
            "tiny", pat_str=r"\S+|\s", mergeable_ranks=ranks, special_tokens=special
        )
    )
    assert tokens.count_tokens("abab c") == 4
    assert tokens.count_tokens("<|endoftext|>") == 13
    assert tokens.count_tokens("\ud800") == 3
    assert not tokens.is_estimate()


def test_a_failed_download_means_an_estimate(table):
    def fail(name):
        raise OSError("no route")

    table(fail)
    assert (tokens.count_tokens("x" * 40), tokens.is_estimate()) == (10, True)


def test_a_stalled_download_is_left_behind(table, monkeypatch):
    done = threading.Event()
    monkeypatch.setattr(tokens, "PATIENCE_SECONDS", 0.01)
    table(lambda name: done.wait())
    assert tokens.is_estimate()
    done.set()
    assert tokens.count_tokens("x" * 40) == 10


def test_estimates_know_that_scripts_differ():
    assert [tokens.estimate_tokens(letter * 120) for letter in ("", "a", "ж", "雨")] == [0, 30, 40, 108]
