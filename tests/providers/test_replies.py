import asyncio
import json

import pytest

from longform.messages import Message, Request, Usage
from longform.providers import remote
from longform.providers.reasoning import split_reasoning
from tests.support.server import Answer, Error


@pytest.mark.parametrize("streams", [True, False])
def test_a_reply_arrives_whole(server, client, streams):
    text = "Él dijo\u2028«sí».\n\ndata: [DONE]\n\n雨 🌧 \ud83d alone\x00 "
    server.streams, server.chunk_size = streams, 3
    server.reply = lambda request: Answer(text, "Hmm.", model="writer-0613")
    reply = client.once("x" * 40)
    assert (reply.text, reply.reasoning, reply.raw, reply.stop) == (text, "Hmm.", None, "end")
    assert reply.served_model == "writer-0613"
    assert reply.usage == Usage(input=10, output=12, reasoning=1)
    assert client.starts == 1
    body = server.requests[0].body
    assert reply.sent == {name: body[name] for name in body.keys() - {"model", "messages"}}


def test_a_surrogate_pair_split_between_events_is_joined(server, client):
    server.chunk_size, server.reply = 1, lambda request: "\ud83c\udf27"
    assert client.once().text == "🌧"


def test_a_lone_surrogate_can_be_sent(server, client):
    client.once("half \ud83d of 🌧")
    assert server.requests[0].prompt == "half \ufffd of 🌧"


def test_many_calls_at_once_are_spread_over_clients_that_are_used_again(server, client, monkeypatch):
    monkeypatch.setattr(remote, "CALLS_PER_CLIENT", 2)
    prompts = [f"Write {number}." for number in range(5)]

    async def at_once():
        calls = (client.provider.complete(client.request(prompt), lambda: None) for prompt in prompts)
        return [reply.text for reply in await asyncio.gather(*calls)]

    server.delay, server.reply = 0.2, lambda request: request.prompt
    assert client.run(at_once()) == client.run(at_once()) == prompts
    assert len(client.provider._clients) == 3


def test_system_messages_arrive(server, client):
    messages = (Message(role="system", content="Be brief."), Message(role="user", content="Write."))
    client.run(client.provider.complete(Request(messages), lambda: None))
    assert server.requests[0].messages == [message.model_dump() for message in messages]
    assert ("system" in server.requests[0].body) == (server.requests[0].protocol == "anthropic")


ENDINGS = {
    "end": ["stop", "STOP", "eos", "eos_token", "end_turn", "EndTurn", "stop_sequence", "FinishReason.STOP"],
    "length": ["length", "MAX_TOKENS", "max_output_tokens"],
    "refusal": ["refusal", "content_filter: PROHIBITED_CONTENT", "RECITATION", "sensitive", "SAFETY"],
    "unknown": ["tool_calls", "tool_use", "OTHER", "a new word"],
}


def test_stop_reasons(server, client):
    server.reply = lambda request: Answer("Text", stop=request.prompt)
    assert {
        stop: [word for word in words if client.once(word).stop == stop] for stop, words in ENDINGS.items()
    } == ENDINGS
    faults = {"network_error": "transient", "ABORT": "transient", "model_context_window_exceeded": "overflow"}
    assert {word: client.error(word).fault for word in faults} == faults


def events(*choices):
    return Error(200, body="".join(f"data: {json.dumps({'choices': [choice]})}\n\n" for choice in choices))


@pytest.mark.parametrize(
    ("ending", "stop"),
    [
        ([{"finish_reason": "stop", "native_finish_reason": "RECITATION"}], "refusal"),
        ([{"finish_reason": "stop", "native_finish_reason": "its_own_word"}], "end"),
        ([{"finish_reason": "content_filter", "native_finish_reason": "MAX_TOKENS"}], "refusal"),
        ([{"delta": {"content": "."}, "finish_reason": "null"}, {"finish_reason": "stop"}], "end"),
        ([{"finish_reason": "content_filter"}, {"finish_reason": "stop"}], "refusal"),
    ],
)
def test_a_gateways_stop_hides_nothing_worse(server, client_for, ending, stop):
    server.fault = lambda request: events({"delta": {"content": "Text"}}, *ending)
    assert client_for().once().stop == stop


def test_a_gateway_that_says_stop_with_every_piece_is_believed_only_at_the_end(server, client_for):
    stream = events(*({"delta": {"content": word}, "finish_reason": "stop"} for word in "ab")).body
    server.fault = lambda request: Error(200, body=f"{stream}data: {request.prompt}\n\n")
    assert client_for().once("[DONE]").text == "ab"
    assert client_for().error('{"error": "Upstream failed."}').partial.stop == "broken"


def test_a_second_reply_is_not_woven_into_the_first(server, client_for):
    pieces = [{"index": n % 2, "delta": {"content": letter}} for n, letter in enumerate("aXbYcZ")]
    ends = [{"index": 1, "finish_reason": "length"}, {"index": 0, "finish_reason": "stop"}]
    server.fault = lambda request: events(*pieces, *ends)
    reply = client_for().once()
    assert (reply.text, reply.stop) == ("abc", "end")


def test_missing_counts_are_estimated(server, client):
    server.reply = lambda request: Answer("y" * 80, usage=False)
    assert client.once("x" * 40).usage == Usage(input=10, output=20, estimated=True)


def test_openrouter_gives_its_own_cost_and_reasoning_field(server, client_for):
    server.reply = lambda request: Answer("Text", "Hmm.", reasoning_field="reasoning", cost=0.0123)
    reply = client_for("openrouter:a/b").once()
    assert (reply.reasoning, reply.billed_usd) == ("Hmm.", 0.0123)


@pytest.mark.parametrize(
    ("message", "text", "reasoning", "stop"),
    [
        ({"content": None, "refusal": "No."}, "No.", "", "refusal"),
        ({"content": "A", "reasoning_details": [{"text": "R"}, {"data": "secret"}]}, "A", "R", "end"),
        ({"content": "A", "reasoning": "R", "reasoning_content": "R"}, "A", "R", "end"),
        ({"content": [{"type": "thinking", "thinking": [{"text": "R"}]}, {"text": "A"}]}, "A", "R", "end"),
        ({"content": None, "reasoning": "R"}, "", "R", "end"),
    ],
)
def test_other_shapes_of_message(server, client_for, message, text, reasoning, stop):
    body = {"choices": [{"message": message, "finish_reason": "stop"}]}
    server.fault = lambda request: Error(200, body=json.dumps(body, indent=2))
    reply = client_for().once()
    assert (reply.text, reply.reasoning, reply.stop) == (text, reasoning, stop)


def test_inline_reasoning_goes_apart_and_the_raw_reply_is_kept(server, client):
    server.chunk_size, server.reply = 2, lambda request: "<think>Plan.</think>\n\nProse."
    reply = client.once()
    assert (reply.text, reply.reasoning, reply.raw) == ("Prose.", "Plan.", "<think>Plan.</think>\n\nProse.")


@pytest.mark.parametrize(
    ("content", "text", "reasoning"),
    [
        ("Plan.</think>\nProse.", "Prose.", "Plan."),
        ("<think>Cut off", "", "Cut off"),
        ("\n<THINK>\n\n</THINK>Prose.", "Prose.", ""),
        ("<think>A</think><think>B</think>Prose.", "Prose.", "A\n\nB"),
        ("# One\n<think>A</think>\nProse.", "# One\nProse.", "A"),
        ("Sure. <think>A</think> Prose.", "Sure. Prose.", "A"),
        ("<thinking>A</thinking>Prose.", "Prose.", "A"),
        ("[THINK]A[/THINK]Prose.", "Prose.", "A"),
        ("<|channel|>analysis<|message|>A<|channel|>final<|message|>Prose.", "Prose.", "A"),
        ("A</thinking>\nProse.", "Prose.", "A"),
        ("A[/THINK]Prose.", "Prose.", "A"),
        ("Sure.\n<thinking>A</thinking>\nProse.", "Sure.\nProse.", "A"),
        (
            "<|start|>assistant<|channel|>analysis<|message|>A<|end|>"
            "<|start|>assistant<|channel|>commentary<|message|>B<|end|>"
            "<|start|>assistant<|channel|>final<|message|>Prose.<|return|>",
            "Prose.",
            "A\n\nB",
        ),
        ("A<|end|><|start|>assistant<|channel|>final<|message|>Prose.", "Prose.", "A"),
        ("<|channel|>final <|constrain|>json<|message|>{}", "{}", ""),
        ("<|channel|>analysis<|message|>Cut off", "", "Cut off"),
        ("analysisWe plan.assistantfinalProse.", "Prose.", "We plan."),
        ("analysis of the wreck took a year.", "analysis of the wreck took a year.", ""),
        ("<|channel|>analysis<|message|>A<|end|>Prose.", "Prose.", "A"),
        ("analysisThe user wants", "", "The user wants"),
        ("A</think>B</think>Prose.", "Prose.", "A\nB"),
        ("Sure.\n[THINK]A[/THINK]\nProse.", "Sure.\nProse.", "A"),
        ("It printed </reasoning> and died.", "It printed </reasoning> and died.", ""),
        ("She typed <think> and waited.\n", "She typed <think> and waited.\n", ""),
    ],
)
def test_forms_of_inline_reasoning(content, text, reasoning):
    assert split_reasoning(content) == (text, reasoning)
