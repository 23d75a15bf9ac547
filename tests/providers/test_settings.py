import asyncio

import pytest

from longform.messages import Sampler
from tests.support.server import Answer, Error
from tests.support.server_protocols import tokens

USUAL = Sampler(temperature=0.7, min_p=0.1)
SCHEMA = {
    "type": "object",
    "properties": {"Pacing": {"type": "integer", "minimum": 0, "maximum": 20}},
    "required": ["Pacing"],
    "additionalProperties": False,
}


@pytest.mark.parametrize(
    ("spec", "dropped", "limit"),
    [
        ("writer", (), {"max_tokens": 16000}),
        ("openrouter:qwen/qwen3", (), {"max_tokens": 16000}),
        ("openrouter:anthropic/claude-opus-4.7", ("temperature", "min_p"), {"max_tokens": 16000}),
        ("openai:gpt-4.1", ("min_p",), {"max_completion_tokens": 16000}),
        ("openai:gpt-4-turbo", ("min_p",), {"max_completion_tokens": 4096}),
        ("openai:gpt-5", ("temperature", "min_p"), {"max_completion_tokens": 16000}),
        ("anthropic:claude-sonnet-4-6", ("min_p",), {"max_tokens": 16000}),
        ("anthropic:claude-3-5-haiku-latest", ("min_p",), {"max_tokens": 8192}),
        ("anthropic:claude-opus-5-6", ("temperature", "min_p"), {"max_tokens": 16000}),
    ],
)
def test_known_quirks_cost_no_request(server, client_for, spec, dropped, limit):
    reply = client_for(spec).once(sampler=USUAL)
    body = server.requests[0].body
    assert reply.dropped == dropped
    assert {"temperature", "min_p"} - body.keys() == set(dropped)
    assert {name: value for name, value in body.items() if name.startswith("max_")} == limit


def test_anthropics_older_version_is_used_only_for_samplers(server, client_for):
    client = client_for("anthropic:claude-sonnet-4-6")
    assert client.once(sampler=Sampler(temperature=0, top_p=0.9)).dropped == ("top_p",)
    client.once()
    assert [request.headers["anthropic-version"] == "2023-06-01" for request in server.requests] == [
        True,
        False,
    ]
    assert server.requests[0].body["temperature"] == 0


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("writer", {"reasoning_effort": "low", "temperature": 0.7}),
        ("openrouter:a/b", {"reasoning": {"effort": "low"}}),
        ("anthropic:claude-sonnet-4-6", {"output_config": {"effort": "low"}, "temperature": None}),
        ("anthropic:claude-haiku-4-5", {"thinking": {"type": "enabled", "budget_tokens": 2048}}),
    ],
)
def test_reasoning_effort_in_each_dialect(server, client_for, spec, expected):
    client_for(spec).once(sampler=Sampler(temperature=0.7, reasoning_effort="low"))
    assert {name: server.requests[0].body.get(name) for name in expected} == expected


def test_refused_settings_are_dropped_once(server, client_for):
    server.refuses = ("min_p", "temperature", "reasoning_effort", "stream_options", "stream", "max_tokens")
    client = client_for()
    sampler = Sampler(temperature=0.7, min_p=0.1, top_k=40, reasoning_effort="low")
    client.ask(sampler=sampler)
    assert client.adaptations == len(server.refuses)
    reply = client.once(sampler=sampler)
    assert reply.dropped == ("temperature", "min_p", "reasoning_effort")
    assert reply.sent == {"top_k": 40, "max_completion_tokens": 16000}


@pytest.mark.parametrize("refused", ["temperature", "max_completion_tokens", "prompt_cache_key"])
def test_requests_in_flight_all_learn_from_one_refusal(server, client_for, refused):
    server.refuses = (refused,)
    client = client_for("openai:gpt-4.1")

    async def together():
        request = client.request(sampler=USUAL, cache="conversation")
        calls = [client.provider.complete(request, lambda: None) for _ in range(5)]
        await client.provider.open()
        return await asyncio.gather(*calls, return_exceptions=True)

    assert [error.fault for error in client.run(together())] == ["setting"] * 5
    assert refused not in client.once(sampler=USUAL, cache="conversation").sent


@pytest.mark.parametrize(
    ("body", "dropped"),
    [
        ({"error": {"message": "`temperature` is deprecated for this model."}}, ("temperature",)),
        ({"error": {"message": "temperature and min_p cannot both be specified"}}, ("min_p",)),
        ({"detail": [{"loc": ["body", "min_p"], "msg": "Extra inputs", "input": "temperature"}]}, ("min_p",)),
        ([{"error": {"message": 'Invalid JSON payload received. Unknown name "min_p"'}}], ("min_p",)),
        ({"error": {"message": "Bad", "metadata": {"raw": "min_p is not supported"}}}, ("min_p",)),
    ],
)
def test_wordings_of_a_refused_sampler(server, client_for, body, dropped):
    server.fault = lambda request: Error(400, body=body) if request.number == 0 else None
    assert client_for().ask(sampler=USUAL).dropped == dropped


def test_story_text_in_an_error_drops_nothing(server, client_for):
    echo = Error(400, "[{'msg': 'bad role', 'input': 'The temperature of the stream fell.'}]")
    server.fault = lambda request: echo if request.number == 0 else None
    client = client_for()
    assert client.error(sampler=USUAL).fault == "rejected"
    assert client.once(sampler=USUAL).dropped == ()


def test_what_ollama_ignores_is_reported(server, client_for):
    server.reply = lambda request: Answer("Text", fields={"system_fingerprint": "fp_ollama"})
    assert client_for().once(sampler=USUAL).dropped == ("min_p",)


@pytest.mark.parametrize("name", ["mirostat", "min_p"])
def test_an_extra_field_is_sent_and_never_dropped(server, client, name):
    sampler = Sampler(min_p=0.1, extra={name: 2})
    assert client.once(sampler=sampler).sent[name] == server.requests[0].body[name] == 2
    server.refuses = (name,)
    error = client.error(sampler=sampler)
    assert (error.fault, f"extra request field {name!r}" in str(error)) == ("fatal", True)


def test_an_extra_field_cannot_change_the_model_or_the_limit(server, client):
    for name in ("model", "max_tokens"):
        assert client.error(sampler=Sampler(extra={name: 1})).fault == "fatal"
    assert not server.requests


def test_a_schema_is_sent_and_never_dropped(server, client):
    reply = client.once(schema=SCHEMA)
    assert ('"Pacing": 1' in reply.text, reply.dropped) == (True, ())
    server.reply = lambda request: "Pacing: 12"
    assert client.once(schema=SCHEMA).dropped == ("schema",)
    server.refuses = ("response_format", "output_config")
    assert client.error(schema=SCHEMA).fault == "fatal"


@pytest.mark.parametrize(
    ("message", "settles_at"),
    [
        ("max_tokens: {sent} > 8192, which is the maximum allowed for claude-3-5-haiku-20241022", 8192),
        ("max_tokens is too large: {sent}. This model supports at most 4,096 completion tokens", 4096),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        ("max_tokens is too large", 4000),
    ],
)
def test_too_high_a_limit_is_lowered_for_good(server, client, message, settles_at):
    server.fault = lambda r: (
        Error(400, message.format(sent=r.max_tokens)) if r.max_tokens > settles_at else None
    )
    client.ask()
    assert client.once("Another.").sent["max_tokens"] == settles_at


WINDOW = "This model's maximum context length is 8192 tokens"


@pytest.mark.parametrize(
    "message",
    [
        WINDOW
        + ". However, you requested {total} tokens ({input} in the messages, {sent} in the completion).",
        WINDOW
        + ". However, you requested about {total} tokens ({input} of text input, {sent} in the output).",
        "'max_tokens' is too large: {sent}. " + WINDOW + " and your request has {input} input tokens.",
        "input length and `max_tokens` exceed context limit: {input} + {sent} > 8192",
    ],
)
def test_output_that_is_counted_against_the_window_is_cut_to_fit(server, client_for, message):
    def fault(request):
        size, sent = tokens(request.text) * 5 // 4, request.max_tokens
        words = message.format(input=size, sent=sent, total=size + sent)
        return Error(400, words) if size + sent > 8192 else None

    server.fault = fault
    client = client_for()
    assert 2000 < client.ask("word " * 3200).sent["max_tokens"] <= 3192
    assert client.once("Short.", max_tokens=8000).sent["max_tokens"] == 8000
    with pytest.raises(Exception, match="does not fit the context window"):
        client.ask("word " * 5000)
