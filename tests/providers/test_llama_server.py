"""Both SDKs against a real llama-server."""

import asyncio
import json

import pytest

from longform.messages import Message, Request, Sampler
from longform.providers.base import ProviderError
from longform.providers.routing import connect, identify
from tests.support.llama import MODEL, llama_server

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
    reply = ask(url, "Tell me a long story.", Sampler(temperature=0.7, min_p=0.1), max_tokens=5)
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
