"""Both SDKs against a real llama-server."""

import asyncio
import json

import pytest

from longform.messages import Message, Request, Sampler
from longform.providers.base import ProviderError
from longform.providers.routing import connect, identify
from tests.support.llama import MODEL, llama_server, model_file

pytestmark = pytest.mark.llama

GREEDY = Sampler(temperature=0)
QUESTION = "What is the capital of France?"


@pytest.fixture(scope="module")
def server():
    with llama_server(context=512) as url:
        yield url


@pytest.fixture(params=["", "/messages"], ids=["openai", "anthropic"])
def url(request, server):
    return server + request.param


def ask(url, text, sampler=GREEDY, max_tokens=60, **fields):
    request = Request((Message(role="user", content=text),), sampler, max_tokens=max_tokens, **fields)

    async def call():
        provider = connect(identify(MODEL, url), "test", url, timeout=120)
        try:
            return await provider.complete(request, lambda: None)
        finally:
            await provider.close()

    return asyncio.run(call())


def test_a_sensible_reply_with_its_usage(url):
    first, again = (ask(url, QUESTION, cache="conversation") for _ in range(2))
    assert "Paris" in first.text
    assert (first.stop, first.served_model, first.usage.estimated) == ("end", MODEL, False)
    assert 2 < first.usage.output < 60
    # The count of the checkpoint's own tokenizer, whether or not the server had the prompt cached.
    assert first.usage.input == again.usage.input == 37
    assert again.usage.cache_read > 30


def test_a_reply_cut_off_at_the_limit(url):
    # Without top_k, about one reply in a hundred ends by itself within the limit.
    reply = ask(url, "Tell me a long story.", Sampler(temperature=0.7, min_p=0.1, top_k=1), max_tokens=5)
    assert (reply.stop, reply.usage.output) == ("length", 5)
    assert reply.sent["temperature"] == 0.7


def test_a_prompt_beyond_the_window_is_an_overflow(url):
    with pytest.raises(ProviderError) as failure:
        ask(url, "word " * 600)
    assert failure.value.fault == "overflow"


def test_a_schema_constrains_the_reply(server):
    schema = {
        "type": "object",
        "properties": {"Pacing": {"type": "integer", "minimum": 0, "maximum": 20}},
        "required": ["Pacing"],
        "additionalProperties": False,
    }
    verdict = json.loads(ask(server, QUESTION, schema=schema).text)
    assert list(verdict) == ["Pacing"]
    assert verdict["Pacing"] in range(21)


SHORT = ("--pipeline", "direct", "--chapters", 1, "--max-tokens", 60, "--extra", '{"ignore_eos": true}')
UNJUDGED = ("--skip-chapter-judging", "--skip-final-judging", "--judge-url", "http://127.0.0.1:9")


def test_four_stories_finish_on_the_default_slots_which_share_one_window(lf, no_plots):
    with llama_server(context=512) as url:
        done = lf.run("--test-model", MODEL, "--test-url", url, "--limit", 4, *SHORT, *UNJUDGED)
        assert lf("list", "--format", "json").json[0]["written"] == 4
        assert "Fewer are now sent" in done.err and "--context-tokens" not in done.err
        flags = ("--test-model", MODEL, "--test-url", url, "--judge-url", url, "--judge-model", MODEL)
        assert (
            "it holds 512. Raise the server's --ctx-size"
            in lf("doctor", *flags, "--max-tokens", 50, "--run-id", "d", status=1).out
        )


def test_a_reply_that_fills_the_window_is_an_overflow_and_no_chapter(server):
    with pytest.raises(ProviderError, match="full before the reply ended"):
        ask(server, "word " * 440, Sampler(extra={"ignore_eos": True}), max_tokens=200)


def test_other_weights_under_one_alias_are_told_apart(server, tmp_path):
    (tmp_path / "other.gguf").symlink_to(model_file())
    with llama_server(context=512, weights=tmp_path / "other.gguf") as other:
        first, again, second = (
            ask(url, QUESTION, max_tokens=2) for url in (server, server + "/messages", other)
        )
    assert first.served_model == second.served_model
    assert first.weights == again.weights != second.weights
