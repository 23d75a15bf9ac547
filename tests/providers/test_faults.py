import time
from email.utils import formatdate

import httpx2
import pytest

from longform.providers.faults import classify, read_error
from tests.support.server import Error, Server

FAULTS = {
    "throttled": ["429", "529", "402_temporary"],
    "transient": ["500", "502", "503", "drop", "error_in_200", "html", "blank"],
    "fatal": ["401", "402", "quota", "unknown_model"],
    "overflow": ["overflow"],
    "rejected": ["moderation"],
}


def test_each_fault_is_classified_and_never_retried(server, client):
    for fault, names in FAULTS.items():
        for name in names:
            server.fault = lambda request, name=name: name
            error = client.error()
            assert (name, error.fault, error.partial) == (name, fault, None)
    assert len(server.requests) == sum(map(len, FAULTS.values()))
    assert client.starts == 0


@pytest.mark.parametrize("name", ["drop_midway", "stall", "early_end", "error_in_stream"])
def test_a_broken_stream_keeps_what_may_be_billed(server, client_for, path, name):
    server.reply, server.fault = lambda request: "x" * 800, lambda request: name
    error = client_for(path=path, timeout=0.4 if name == "stall" else 10).error("y" * 400)
    assert error.fault == "transient"
    assert (error.partial.text, error.partial.stop) == ("x" * 400, "broken")
    assert (error.partial.usage.input, error.partial.usage.output) == (100, 100)
    assert error.partial.usage.estimated


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hang", "pings"])
def test_a_server_that_writes_nothing_times_out(server, client_for, path, name):
    server.fault = lambda request: name
    assert client_for(path=path, timeout=0.1).error().fault in ("transient", "unreachable")


def test_a_stopped_server_is_unreachable(client_for, path):
    with Server() as stopped:
        client = client_for(url=stopped.url, path=path)
        client.run(client.provider.open())
    assert client.error().fault == "unreachable"


@pytest.mark.parametrize(
    "body",
    [
        "null",
        "[]",
        "{}",
        '{"choices": []}',
        '{"choices": [7]}',
        '{"content": 7}',
        '{"choices": [{"mess',
        "data: {",
    ],
)
def test_nonsense_in_a_200_is_transient(server, client, body):
    server.fault = lambda request: Error(200, body=body)
    assert client.error().fault == "transient"


def test_a_finished_reply_survives_a_garbled_ending(server, client_for):
    body = 'data: {"choices": [{"delta": {"content": "Done."}, "finish_reason": "stop"}]}\r\n\r\ndata: {"us'
    server.fault = lambda request: Error(200, body=body)
    assert client_for().once().text == "Done."


def test_a_server_cannot_write_to_the_terminal(server, client):
    server.fault = lambda request: Error(500, "\x1b[2Jboom\n" * 1000)
    message = str(client.error())
    assert message.isprintable()
    assert len(message) < 400


def test_retry_after_in_each_form():
    def wait(**headers):
        return read_error({}, 429, {k.replace("_", "-"): v for k, v in headers.items()}).retry_after

    assert wait(retry_after="7") == 7
    assert wait(retry_after="7", retry_after_ms="250") == 0.25
    assert wait(retry_after=formatdate(time.time() + 90, usegmt=True)) == pytest.approx(90, abs=5)
    assert wait(retry_after="-1") == 0
    assert [wait(), wait(retry_after="soon"), wait(retry_after="inf")] == [None] * 3


@pytest.mark.parametrize(
    ("status", "error", "fault"),
    [
        (400, {"type": "exceed_context_size_error", "message": "too big"}, "overflow"),
        (500, {"message": "the request exceeds the available context size"}, "overflow"),
        (
            None,
            {"code": 400, "message": "This endpoint's maximum context length is 8192 tokens."},
            "overflow",
        ),
        (400, {"message": "Provider returned error", "metadata": {"raw": "prompt is too long"}}, "overflow"),
        (429, {"code": "credit_balance_exhausted"}, "fatal"),
        (429, {"details": {"error_code": "contract_spend_limit_reached"}}, "fatal"),
        (429, {"error_code": "ramp_limit_exceeded"}, "throttled"),
        (429, {"code": "slow_down"}, "throttled"),
        (429, {"message": "You exceeded your current quota. Please retry in 8s."}, "throttled"),
        (429, {"message": "Request too large for gpt-4o on tokens per min"}, "rejected"),
        (400, {"message": "You have reached your specified API usage limits."}, "fatal"),
        (400, {"message": "Your credit balance is too low to access the API."}, "fatal"),
        (400, {"message": "a/b is not a valid model ID"}, "fatal"),
        (400, {"message": "API key not valid."}, "fatal"),
        (403, {"message": "a/b requires moderation. Your input was flagged."}, "rejected"),
        (403, {"message": "Declined.", "metadata": {"error_type": "refusal"}}, "rejected"),
        (403, "Content violates usage guidelines", "rejected"),
        (403, {"message": "We would rather not."}, "rejected"),
        (429, {"message": "Your prepayment credits are depleted."}, "fatal"),
        (400, "Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)", "overflow"),
        (400, "the prompt is longer than the context length currently available", "overflow"),
        (403, {"message": "Your key may not use this model."}, "fatal"),
        (404, "model 'qwen' not found, try pulling it first", "fatal"),
        (None, {"code": 402, "message": "Pay up"}, "fatal"),
        (None, {"code": 429, "message": "Rate limited upstream"}, "throttled"),
        (None, {"type": "overloaded_error"}, "throttled"),
        (None, {"message": "Something broke"}, "transient"),
        (408, {"message": "Timed out"}, "transient"),
        (503, {"message": "Loading model"}, "transient"),
        (400, {"message": "Bad role. 'input': 'She said: invalid API key'"}, "rejected"),
    ],
)
def test_real_servers_wordings(status, error, fault):
    assert classify(read_error({"error": error}, status))[0] == fault


def test_a_key_that_has_worked_is_not_blamed_for_a_403(server, client):
    server.fault = lambda request: Error(403, "Forbidden") if request.prompt == "Odd." else None
    assert client.error("Odd.").fault == "fatal"
    client.once()
    assert client.error("Odd.").fault == "rejected"


def test_only_a_call_that_may_have_been_done_may_have_been_billed(server, client):
    server.fault = lambda request: request.prompt
    names = ["429", "500", "529", "moderation", "billed_drop", "billed_504", "blank", "early_end"]
    assert [name for name in names if client.error(name).maybe_billed] == names[4:]


def test_a_dead_connection_does_not_hide_the_servers_window(server, client):
    server.pages = {"/v1/models": {"data": [{"id": "any", "owned_by": "vllm", "max_model_len": 4096}]}}
    server.page_drops = 2
    assert client.once().window == 4096


def test_a_server_that_ignores_the_limit_is_hung_up_on(server, client):
    server.fault, server.chunk_size = lambda request: "flood", 20
    reply = client.once(max_tokens=20)
    assert (reply.stop, reply.native_stop) == ("length", "limit_ignored")
    assert len(reply.text) < 2_500


@pytest.mark.parametrize("status", [200, 500])
def test_a_huge_body_is_not_read_to_its_end(server, client_for, monkeypatch, status):
    read, real = [], httpx2.Response.aiter_bytes

    async def counted(self, *arguments):
        async for chunk in real(self, *arguments):
            read.append(len(chunk))
            yield chunk

    monkeypatch.setattr(httpx2.Response, "aiter_bytes", counted)
    server.fault = lambda request: Error(status, body='{"choices": "' + "x" * 8_000_000)
    assert client_for().error(max_tokens=20).fault == ("rejected" if status == 200 else "transient")
    assert sum(read) < 2_000_000


@pytest.mark.slow
def test_a_reply_that_trickles_for_ever_meets_its_deadline(server, client_for):
    server.fault, server.chunk_size = lambda request: "trickle", 1
    error = client_for(timeout=0.5).error()
    assert (error.fault, error.maybe_billed) == ("too slow", True)
    assert "--request-timeout" in str(error) and error.partial.text
