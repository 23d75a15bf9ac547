"""Reusing a cache must save work and change nothing."""

import pytest

pytestmark = pytest.mark.hf

RULES = "Judge this chapter by its plot, its prose and its people. " * 8
# Not Mamba, which forgets its state when it is given several tokens at once.
RESUME = ["llama", "gemma3_text", "lfm2", "qwen3_5_text"]


def converse(ask, *, reuses=True):
    """Two conversations that take turns."""
    stories = [["Write about a lighthouse. " * 6], ["Tell me of a desert caravan. " * 6]]
    sizes = [0, 0]
    for _ in range(3):
        for number, turns in enumerate(stories):
            reply = ask(*turns, cache="conversation")
            assert reply.text == ask.uncached(*turns).text
            assert reply.usage.cache_read >= sizes[number] - 6 or not reuses
            sizes[number] = reply.usage.input
            turns += [reply.text, "Go on."]


def test_interleaved_conversations_on_a_real_model(smol):
    converse(smol)


def test_interleaved_conversations_with_each_kind_of_cache(tiny, client, architecture):
    ask = client(tiny(architecture))
    converse(ask, reuses=architecture in RESUME)
    assert len(ask.engine.pool.entries) <= 2


def test_a_judges_shared_prefix_is_kept_once(tiny, client, architecture):
    ask = client(tiny(architecture))
    for number, chapter in enumerate(["Rain fell.", "She left.", "Nobody came."]):
        reply = ask(RULES + chapter, cache="prefix", cache_breaks=(len(RULES),))
        assert reply.text == ask.uncached(RULES + chapter).text
        if architecture in RESUME:
            assert (reply.usage.cache_read > 120) == (number > 0)
    assert len(ask.engine.pool.entries) <= 1


def test_a_prompt_that_leaves_a_cached_one_midway(tiny, client, architecture):
    ask = client(tiny(architecture))
    ask(RULES + "The first way. " * 9)
    reply = ask(RULES + "Another way.")
    assert reply.text == ask.uncached(RULES + "Another way.").text
    assert (reply.usage.cache_read > 0) == (architecture == "llama")


def test_reading_in_pieces_matches_one_pass_of_the_model(tiny, client, architecture):
    import torch

    from longform.providers.hf_cache import Context

    ask = client(tiny(architecture))
    ask("Hello")
    tokens = list(range(1000, 1600))
    with torch.inference_mode():
        context = Context.empty(ask.engine.model)
        context.read(tokens[:-4])
        context.peek([7, 8])
        context.read(tokens[-4:-1])
        model = ask.engine.model
        expected = model(torch.tensor([tokens], device=model.device)).logits[0, -1].cpu()
        torch.testing.assert_close(context.read(tokens[-1:]), expected, atol=2e-3, rtol=0)


@pytest.mark.parametrize("kind", RESUME)
def test_the_pool_stays_within_its_bytes_and_keeps_the_latest(tiny, client, kind):
    ask = client(tiny(kind))
    ask("0 " + RULES)
    pool = ask.engine.pool
    pool.max_bytes = pool.size() * 5 // 2
    for number in range(1, 6):
        ask(f"{number} {RULES}")
    assert 2 <= len(pool.entries) <= 3
    assert 0 < pool.size() <= pool.max_bytes
    assert ask("5 " + RULES).usage.cache_read > 100
    assert ask("1 " + RULES).usage.cache_read < 30
