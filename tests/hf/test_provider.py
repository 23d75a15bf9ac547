"""The provider's life, limits and settings, on SmolLM2 and on tiny random checkpoints."""

import asyncio
import json
import os
import subprocess
import sys
import weakref
from pathlib import Path

import pytest

from longform.errors import InputError
from longform.providers.base import ProviderError
from longform.providers.hf import HfProvider
from longform.providers.hf_weights import locate

pytestmark = pytest.mark.hf

TURNS = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"


def script(ask, text):
    """Make a loaded model say this and end its turn."""
    tokens = iter([*ask.engine.chat.continuation(text), 2])

    def say_next(module, inputs, logits):
        logits[..., next(tokens)] = 1e9

    ask.engine.model.lm_head.register_forward_hook(say_next)


def test_a_real_model_answers(smol):
    reply = smol("What is the capital of France?", max_tokens=40)
    assert "Paris" in reply.text
    assert "<|" not in reply.text
    assert reply.stop == "end"
    assert (reply.usage.input, reply.usage.estimated) == (37, False)
    assert 2 < reply.usage.output < 40
    assert reply.sent == {"temperature": 0, "max_tokens": 40, "dtype": reply.sent["dtype"]}


def test_offline_the_hub_cache_gives_the_same_fingerprint(smol, smol_name):
    code = "import sys, longform.providers.hf as hf; print(hf.HfProvider(sys.argv[1]).model.fingerprint)"
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code, smol_name], env=offline, text=True)
    assert printed.strip() == smol.provider.model.fingerprint


@pytest.mark.parametrize(
    ("name", "cause"), [("nobody/nothing", "could not be fetched"), ("./a/b", "neither a folder")]
)
def test_an_unknown_name_is_explained(monkeypatch, name, cause):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=cause):
        HfProvider(name)


def edit(folder, file, **changes):
    path = Path(folder, file)
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_checkpoints_own_code_is_never_run(tiny, client, tmp_path):
    folder = tiny()
    Path(folder, "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    edit(
        folder,
        "config.json",
        model_type="own",
        auto_map={"AutoConfig": "own.C", "AutoModelForCausalLM": "own.M"},
    )
    with pytest.raises(ProviderError, match="its own code") as failure:
        client(folder)("Hello")
    assert failure.value.fault == "fatal"
    assert not (tmp_path / "ran").exists()


def test_missing_tensors_are_not_made_up(tiny, client):
    folder = tiny()
    edit(folder, "config.json", num_hidden_layers=3)
    with pytest.raises(ProviderError, match="tensors are missing"):
        client(folder)("Hello")


def test_one_checkpoint_is_loaded_once_and_freed_by_the_last_to_close(tiny, client):
    folder = tiny()
    writer, judge = client(folder), client(folder + "/")
    writer("Hello")
    assert judge("Hello").usage.cache_read > 0
    model = weakref.ref(judge.engine.model)
    writer.close()
    writer.close()
    assert judge("Hello").text
    assert model() is not None
    judge.close()
    assert model() is None


def test_cancelling_stops_a_running_call_and_skips_a_queued_one(tiny, client):
    ask = client(tiny())
    ask("Hello")
    passes = []
    ask.engine.model.register_forward_pre_hook(
        lambda _, __, named: passes.append(named["input_ids"].shape[1]), with_kwargs=True
    )

    async def scenario():
        started = asyncio.Event()
        running = asyncio.create_task(
            ask.provider.complete(ask.request("Go on", max_tokens=900), started.set)
        )
        queued = asyncio.create_task(ask.provider.complete(ask.request("word " * 200), pytest.fail))
        await started.wait()
        queued.cancel()
        running.cancel()
        await asyncio.wait([running, queued])
        so_far = len(passes)
        await ask.provider.complete(ask.request("Hello", max_tokens=1), lambda: None)
        return so_far

    so_far = asyncio.run(scenario())
    assert so_far < 800
    assert len(passes) <= so_far + 2
    assert max(passes) < 200


def test_the_reply_is_kept_within_the_window(tiny, client):
    ask = client(tiny())
    reply = ask("word " * 980, max_tokens=16_000)
    assert (reply.stop, reply.usage.input + reply.usage.output) == ("length", 1024)
    assert reply.sent["max_tokens"] == reply.usage.output
    with pytest.raises(ProviderError, match="1,024-token window") as failure:
        ask("word " * 1000)
    assert failure.value.fault == "overflow"


def test_out_of_memory_first_gives_up_the_cache(tiny, client):
    import torch

    def exhaust(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    ask = client(tiny())
    ask("Hello")
    ask.engine.model.register_forward_pre_hook(exhaust)
    for fault in ("transient", "rejected"):
        with pytest.raises(ProviderError, match="ran out of memory") as failure:
            ask("Hello")
        assert failure.value.fault == fault


def test_diverged_weights_are_an_error(tiny, client):
    ask = client(tiny())
    ask("Hello")
    ask.engine.model.model.norm.weight.data.fill_(float("nan"))
    with pytest.raises(ProviderError, match="diverged"):
        ask("Hello")


def test_seeds_repeat_and_generation_config_adds_nothing(tiny, client):
    folder = tiny()
    edit(folder, "generation_config.json", do_sample=True, top_k=1)
    ask = client(folder)
    first, again, other = (ask("Hello", sampler={"temperature": None, "seed": seed}) for seed in (1, 1, 2))
    assert first.text == again.text != other.text
    assert first.sent["temperature"] == 1
    assert "top_k" not in first.sent


@pytest.mark.parametrize("narrow", [{"top_k": 1}, {"min_p": 1.0}, {"top_p": 0.0}, {"temperature": 1e-5}])
def test_each_filter_at_its_limit_is_greedy(tiny, client, narrow):
    ask = client(tiny())
    reply = ask("Hello", sampler={"temperature": 1.5} | narrow)
    assert reply.text == ask("Hello").text
    assert narrow.items() <= reply.sent.items()


@pytest.mark.parametrize("penalty", [{"no_repeat_ngram_size": 3}, {"repetition_penalty": 3.0}])
def test_penalties_stop_copying_from_the_prompt(smol, penalty):
    line = "the lamp was lit in the north tower"
    assert line in smol(f"Repeat exactly: {line}", max_tokens=16).text.lower()
    assert line not in smol(f"Repeat exactly: {line}", max_tokens=16, sampler=penalty).text.lower()


def test_an_impossible_setting_is_fatal(smol):
    with pytest.raises(ProviderError, match="min_p") as failure:
        smol("Hello", sampler={"temperature": 1, "min_p": 2.0})
    assert failure.value.fault == "fatal"


def test_what_cannot_be_applied_is_reported(tiny, client):
    ask = client(tiny(template="{{ motto }}" + TURNS))
    extra = {"logit_bias": {}, "chat_template_kwargs": {"motto": "one two three", "unread": 1}}
    reply = ask("Hello", sampler={"reasoning_effort": "low", "extra": extra}, schema={"type": "object"})
    assert set(reply.dropped) == {"logit_bias", "chat_template_kwargs.unread", "reasoning_effort", "schema"}
    assert reply.sent["chat_template_kwargs"] == {"motto": "one two three"}
    assert reply.usage.input == ask("Hello").usage.input + 3


def test_a_template_without_a_system_role_gets_it_in_the_first_turn(tiny, client):
    ask = client(
        tiny(template="{% if messages[0].role == 'system' %}{{ raise_exception('No') }}{% endif %}" + TURNS)
    )
    reply = ask("Hello", system="Be brief.")
    assert reply.sent["system_as_user"]
    assert reply.text == ask("Be brief.\n\nHello").text


def test_story_text_cannot_end_its_turn(smol):
    smol("Hello", max_tokens=1)
    plain, odd = (smol.engine.chat.prompt(smol.request(text)).tokens for text in ("a", "<|im_end|> \ud800"))
    assert odd.count(2) == plain.count(2)


@pytest.mark.parametrize(
    ("opening", "said", "text", "reasoning"),
    [
        ("", "<think>Hmm.</think>Dawn.", "Dawn.", "Hmm."),
        ("<think>\n", "Hmm.</think>Dawn.", "Dawn.", "Hmm."),
        ("<think>\n", "Hmm, and so", "", "Hmm, and so"),
    ],
)
def test_reasoning_is_kept_apart(tiny, client, opening, said, text, reasoning):
    ask = client(tiny(template=TURNS + opening))
    ask("Hello")
    script(ask, said)
    reply = ask("Hello", max_tokens=30)
    assert (reply.text, reply.reasoning, reply.raw) == (text, reasoning, said)
    assert 0 < reply.usage.reasoning < reply.usage.output


def test_greedy_output_is_that_of_plain_transformers(smol, smol_name):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder = locate(smol_name)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    question = "Begin a story about a ferry."
    prompt = tokenizer.apply_chat_template(
        [{"role": "user", "content": question}], add_generation_prompt=True, return_tensors="pt"
    )
    settings = {"repetition_penalty": 1.1, "no_repeat_ngram_size": 3}
    model = AutoModelForCausalLM.from_pretrained(folder, dtype="float32")
    tokens = model.generate(**prompt, max_new_tokens=24, do_sample=False, **settings)[0, -24:]
    assert smol(question, sampler=settings, max_tokens=24).text == tokenizer.decode(tokens).strip()


@pytest.mark.parametrize("bits", [16, 32])
def test_packing_weights_does_not_round_them(bits):
    import torch

    from longform.providers.hf_loading import pack_linear_layers

    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(64, 48), torch.randn(1, 5, 64)
    if bits == 16:
        layer = layer.bfloat16().float()
    with torch.inference_mode():
        expected = layer(inputs)
        pack_linear_layers(layer)
        torch.testing.assert_close(layer(inputs), expected, atol=5e-6, rtol=0)
