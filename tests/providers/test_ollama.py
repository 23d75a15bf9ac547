"""The command against a real Ollama, with its default queue."""

import asyncio
from itertools import pairwise

import pytest

from longform.messages import Message, Request, Sampler
from longform.providers.routing import connect, identify
from tests.support.llama import MODEL
from tests.support.ollama import ollama_server
from tests.support.shell import stored_calls

pytestmark = [pytest.mark.llama, pytest.mark.usefixtures("no_plots")]
UNJUDGED = ("--skip-chapter-judging", "--skip-final-judging", "--judge-url", "http://127.0.0.1:9")


def run(lf, url, *flags, status=0):
    return lf.run("--test-model", MODEL, "--test-url", url, *UNJUDGED, *flags, status=status)


def test_a_turn_without_its_premise_fails_and_is_written_again_in_a_larger_window(lf):
    flags = ("--limit", 1, "--chapters", 1, "--max-tokens", 60, "--seed", 1)
    with ollama_server(context=768) as url:
        assert "OLLAMA_CONTEXT_LENGTH" in run(lf, url, *flags, status=3).err
    with ollama_server() as url:
        run(lf, url, *flags)
        flags = (
            "--test-model",
            MODEL,
            "--test-url",
            url,
            "--judge-url",
            "http://127.0.0.1:9",
            "--run-id",
            "d",
        )
        assert (
            "it holds 4,096. Raise OLLAMA_CONTEXT_LENGTH"
            in lf("doctor", *flags, "--max-tokens", 300, "--judge-model", "j", status=1).out
        )
    kept = [call["reply"]["usage"] for call in stored_calls(MODEL) if not call["failure"]]
    assert len(kept) == 6
    assert all(turn["input"] > last["input"] + last["output"] for last, turn in pairwise(kept)), kept


def test_its_abort_of_a_loop_is_a_reply_that_was_cut_off():
    turns = [("user", "Repeat: " + "la " * 200), ("assistant", "la " * 200), ("user", "la " * 200)]
    request = Request(
        tuple(Message(role=role, content=text) for role, text in turns),
        Sampler(temperature=0),
        max_tokens=200,
    )

    async def ask(url):
        provider = connect(identify(MODEL, url), "test", url, timeout=120)
        try:
            return await provider.complete(request, lambda: None)
        finally:
            await provider.close()

    with ollama_server() as url:
        reply = asyncio.run(ask(url))
    assert (reply.stop, reply.native_stop, reply.window) == ("length", "repeat_limit", 4096)


def test_waiting_in_its_queue_is_no_stall(lf):
    flags = ("--pipeline", "direct", "--chapters", 1, "--max-tokens", 40, "--threads", 12, "--max-retries", 0)
    with ollama_server() as url:
        run(lf, url, *flags, "--limit", 1)
        patience = 2 * stored_calls(MODEL)[0]["seconds"]  # That call also loaded the model.
        run(lf, url, *flags, "--limit", 12, "--request-timeout", patience)
    assert [call["failure"] for call in stored_calls(MODEL)] == [None] * 12
