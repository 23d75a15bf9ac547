import time

import pytest

from longform.messages import Sampler
from longform.providers.base import ProviderError
from tests.support.server import Answer


def submit(client, *prompts, tag="tag", **how):
    requests = {f"id-{n}": client.request(prompt, **how) for n, prompt in enumerate(prompts)}
    return client.run(client.provider.submit_batch(requests, tag))


def results(client, batch):
    return client.run(client.provider.batch_results(batch))


def test_a_batch_is_collected_by_a_later_process_at_half_price(server, client, client_for, path):
    server.reply = lambda request: Answer(f"<think>Hm.</think>{request.prompt}\u2028!")
    server.batches.hold()
    batch = submit(client, "One", "Two \ud800", sampler=Sampler(temperature=0))
    assert results(client, batch) is None
    server.batches.release()
    replies = results(client_for(path=path), batch)
    assert {name: r.text for name, r in replies.items()} == {
        "id-0": "One\u2028!",
        "id-1": "Two \ufffd\u2028!",
    }
    assert (replies["id-0"].reasoning, replies["id-0"].usage.input) == ("Hm.", 1)
    assert server.bill.total == pytest.approx(server.bill.uncached / 2)
    sent, _ = client.provider.settings_for(client.request(sampler=Sampler(temperature=0)))
    assert sent == {k: v for k, v in server.requests[0].body.items() if k not in ("model", "messages")}


def test_each_item_fails_in_its_own_way(server, client):
    faults = {"expired": "transient", "500": "transient", "overflow": "overflow", "unknown_model": "fatal"}
    server.fault = lambda request: request.prompt if request.prompt in faults else None
    outcomes = results(client, submit(client, *faults, "fine"))
    assert [outcomes[f"id-{n}"].fault for n in range(4)] == list(faults.values())
    assert outcomes["id-4"].stop == "end"


@pytest.mark.parametrize("refused", ["temperature", "max_completion_tokens"])
def test_a_setting_refused_in_a_batch_is_changed_for_the_next(server, client_for, refused):
    server.refuses = (refused,)
    client, sampler = client_for("openai:gpt-4.1"), Sampler(temperature=0)
    first = results(client, submit(client, "One", "Two", "Three", sampler=sampler))
    assert [error.fault for error in first.values()] == ["setting"] * 3
    assert results(client, submit(client, "One", sampler=sampler))["id-0"].stop == "end"


def test_anthropics_batches_take_temperature_too(client_for):
    client = client_for("anthropic:claude-sonnet-4-6")
    assert results(client, submit(client, "One", sampler=Sampler(temperature=0)))["id-0"].stop == "end"


def test_a_batch_whose_answer_was_lost_is_listed(server, client, path):
    server.batches.page_size = 2
    for _ in range(5):
        submit(client, "One")
    server.batches.submitted[0].created -= 3600
    server.batches.submit_fault = lambda batch: "drop"
    with pytest.raises(ProviderError) as caught:
        submit(client, "One", "Two", tag="lost")
    listed = client.run(client.provider.list_batches(time.time() - 600))
    assert caught.value.fault == "transient"
    assert [batch.size for batch in listed] == [2, 1, 1, 1, 1]
    assert listed[0].tag == (None if "messages" in path else "lost")


def test_a_server_without_batches_says_so(server, client):
    server.batches.enabled = False
    with pytest.raises(ProviderError, match="no batch API") as caught:
        submit(client, "One")
    assert caught.value.fault == "fatal"


def test_a_batch_that_fails_validation_fails_each_item(server, client_for):
    client = client_for()
    server.batches.hold()
    batch = submit(client, "One", "Two")
    server.batches.submitted[0].failure = {"code": "token_limit_exceeded", "message": "The queue is full."}
    assert [error.fault for error in results(client, batch).values()] == ["throttled"] * 2
