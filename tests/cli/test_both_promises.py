"""Every paying command, against a server that keeps its own bill and deals every fault that we know of."""

import itertools
import json
import random
import shlex
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest

from longform.calls import batcher
from tests.bench import samples
from tests.cli.test_every_command import PAYING, SHORT, WRITING, command
from tests.store.make_format_1 import write_inputs
from tests.support.every_reply import reply
from tests.support.real_servers import CROWDED, OLLAMA, REFUSALS, vllm_overflow
from tests.support.server import PASSING, Answer, Error
from tests.support.server_protocols import tokens

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_plots")]
BROKEN, PRIVATE = "Brokenly,", "Privately,"
ENDINGS = ("content_filter: PROHIBITED_CONTENT", "RECITATION", "sensitive", "network_error", "a_new_word")
REASONING = (
    f"{PRIVATE} a plan.</thinking>\n{{}}",
    f"<|channel|>analysis<|message|>{PRIVATE} a plan.<|end|>"
    "<|start|>assistant<|channel|>final<|message|>{}<|return|>",
)
ERRORS = (*PASSING, "billed_hang", "billed_drop", "billed_504", "refusal", CROWDED, *REFUSALS)
LIMIT = 1000
BATCHED = ["run", "judge", "compare", "check", "branch"]


class Dealer:
    """Spoils a share of the replies, and remembers which questions have had a sound one."""

    def __init__(self, server, seed):
        self.rate = 0.4
        self.sound = set()
        self._dice = random.Random(seed)
        server.fault, server.reply = self._fault, self._reply
        server.batches.submit_fault = lambda batch: "drop" if self._dice.random() < self.rate else None
        server.batches.list_lag = 3

    def _fault(self, request):
        return self._dice.choice(ERRORS) if self._dice.random() < self.rate / 2 else None

    def _reply(self, request):
        # A gateway that knows no price says that each call cost nothing.
        answer = Answer(reply(request, most_words=40), cost=0)
        spoilt = replace(answer, text=f"{BROKEN} {answer.text}")  # As readable as the sound one.
        if request.fault:
            # What is abandoned runs to its limit.
            return replace(spoilt, text=spoilt.text.ljust(4 * request.max_tokens, "."))
        if self._dice.random() < self.rate / 2:
            cut_off = [replace(spoilt, stop="length")] if request.model == "judge" else []
            unclosed = replace(answer, text=f"<think>{PRIVATE} {spoilt.text}")
            return self._dice.choice([*(replace(spoilt, stop=one) for one in ENDINGS), unclosed, *cut_off])
        self.sound.add((request.model, request.text))
        wrapping = self._dice.choice(("{}", *REASONING))
        return replace(
            answer, text=wrapping.replace("{}", answer.text), stop=self._dice.choice(("end", "EOS"))
        )


class SelfHosted:
    """Deals the faults of Ollama and vLLM in turn, which a throw of the dice would seldom reach."""

    def __init__(self, server, turns=("loop", "window", "vllm", None)):
        self.rate = 1.0
        self.sound = set()
        self.dealt = set()
        self._turns = defaultdict(lambda: itertools.cycle(turns))
        server.fault, server.reply = self._fault, self._reply

    def _fault(self, request):
        request.turn = next(self._turns[request.model]) if self.rate else None
        if request.turn == "vllm" and request.max_tokens:
            self.dealt.add("vllm")
            return vllm_overflow(request, window=tokens(request.text) + request.max_tokens - 1)
        if request.turn == "loop" and request.model == "judge":  # A writer's loop is kept on purpose.
            self.dealt.add("loop")
            looping = f"{BROKEN} {reply(request, most_words=40)}{' and' * 31}"
            event = {"choices": [{"delta": {"content": looping}}], **OLLAMA}
            return Error(200, body=f"data: {json.dumps(event)}\n\n")
        return None

    def _reply(self, request):
        text = reply(request, most_words=40)
        if request.turn == "window" and tokens(request.text) > 1000:
            self.dealt.add("window")
            return Answer(f"{BROKEN} {text}", fields=OLLAMA, input=600)
        self.sound.add((request.model, request.text))
        return text


@pytest.fixture(autouse=True)
def two_free_runs(lf, api, no_plots, monkeypatch, request):
    monkeypatch.setattr("longform.sweep.plot.plot_sweep", lambda results, title, path: None)
    monkeypatch.setattr(batcher, "QUIET_SECONDS", 0.05)
    write_inputs()
    samples.write("queries.json", samples.TASKS["writingbench"])
    api.reply = lambda request: reply(request, most_words=40)
    for model in "one", "two":
        lf(
            "run",
            "--test-model",
            model,
            "--judge-model",
            "first",
            *SHORT.split(),
            *["--limit", 6] * ("explain" in request.node.name),  # It makes only one call for each story.
            "--test-price",
            "0,0",
            "--judge-price",
            "0,0",
        )
    api.requests.clear()
    api.bill.total = 0.0


def reported(printed):
    """The cost with what may have been billed, over all the results."""
    found = json.loads(printed)
    results = found if isinstance(found, list) else [found]
    return sum((one["cost_usd"] or 0) + one.get("cost", one)["maybe_billed_usd"] for one in results)


def both_promises_hold(lf, api, dealer, name, **options):
    """Run a command under rising caps, and at last with no faults."""
    options |= {
        "judge_model": "judge",
        "judge_price": "3,15",
        "judge_max_tokens": LIMIT,
        "request_timeout": 0.5,
    }
    if name.split()[0] in WRITING:
        options |= {"test_price": "3,15", "max_tokens": LIMIT}
    statuses = []
    for cap in 0.025, 0.06, 0.2, 0.6, 50, 50:
        dealer.rate = 0.0 if len(statuses) == 5 else dealer.rate
        more = {"retry_failed": True} if not dealer.rate else {}
        done = lf(*command(name, budget=cap, **options, **more), status=None)
        statuses.append(done.status)
        assert done.status in (0, 3), done.err
        assert api.bill.total <= cap
        assert reported(done.out) >= api.bill.total - 1e-9
    assert (statuses[0], statuses[-1]) == (3, 0)
    assert not any(mark in request.text for request in api.requests for mark in (BROKEN, PRIVATE))
    # A spoilt reply that was taken for an answer would have ended the asking.
    unsound = {(request.model, request.text) for request in api.requests} - dealer.sound
    if name == "audit":  # It counts a refusal against the judge, and does not ask again.
        refused = (r for r in api.requests if r.answer and r.answer.stop in ("refusal", *ENDINGS[:3]))
        unsound -= {(request.model, request.text) for request in refused}
    assert not unsound


@pytest.mark.parametrize(
    ("name", "batch"), [*((name, None) for name in PAYING), *((name, "judge") for name in BATCHED)]
)
@pytest.mark.parametrize("seed", [1, 2])
def test_no_broken_reply_is_used_and_no_spend_escapes(lf, api, name, batch, seed):
    both_promises_hold(lf, api, Dealer(api, f"{name} {seed}"), name, **({"batch": batch} if batch else {}))
    assert all(batch.results is not None for batch in api.batches.submitted), (
        "a batch was sent and never read"
    )


@pytest.mark.parametrize("name", PAYING)
def test_they_hold_on_a_server_of_ones_own(lf, api, name):
    # All of explain's questions wait for its first, which is not asked again after a loop.
    dealer = SelfHosted(api, ("vllm", None, "loop")) if name == "explain" else SelfHosted(api)
    both_promises_hold(lf, api, dealer, name, judge_url=f"{api.url}/v1")
    # The other commands' prompts are too short here to outgrow any window.
    assert dealer.dealt == {"loop", "vllm", *(["window"] if name in ("run", "sweep", "branch") else [])}


@pytest.mark.parametrize(("name", "room"), [("run", 2500), ("judge", 600), ("compare", 900), ("check", 900)])
def test_they_hold_when_the_batch_queue_has_room_for_one_call(lf, api, name, room):
    api.batches.queue_limit = room
    both_promises_hold(lf, api, Dealer(api, name), name, judge_url=f"{api.url}/v1", batch="judge")
    assert any(batch.failure for batch in api.batches.submitted)
    assert all(batch.results is not None for batch in api.batches.submitted if not batch.failure)


@pytest.mark.parametrize("seed", range(4))
def test_the_doctor_keeps_them_too(lf, api, seed):
    Dealer(api, seed).rate = 0.9
    flags = (
        "--test-model writer --judge-model judge --test-price 3,15 --judge-price 3,15 --request-timeout 0.5"
    )
    done = lf("doctor", *shlex.split(flags), "--budget", 0.3, "--format", "json", status=None)
    assert api.bill.total <= min(0.3, reported(done.out) + 1e-9)
    assert not Path("runs/writer").exists()
