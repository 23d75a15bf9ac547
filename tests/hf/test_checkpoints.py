"""Kinds of checkpoint that need more than a plain load: LongRoPE, Mistral's, and LoRA adapters."""

import json
from pathlib import Path

import pytest

from longform.providers.base import ProviderError
from longform.providers.hf_weights import context_window, fingerprint
from tests.hf.conftest import SMALL

pytestmark = pytest.mark.hf
SWITCH = 64
LONGROPE = {
    "rope_type": "longrope",
    "rope_theta": 10_000.0,
    "short_factor": [1.0] * 8,
    "long_factor": [9.0] * 8,
    "original_max_position_embeddings": SWITCH,
}


def without_any_cache(model, ask, *turns, count=8):
    """The greedy reply, with the whole text read afresh for each token."""
    import torch

    chat = ask.engine.chat
    tokens = chat.prompt(ask.request(*turns)).tokens
    with torch.inference_mode():
        for _ in range(count):
            logits = model(torch.tensor([tokens], device=model.device), use_cache=False).logits
            tokens.append(int(logits[0, -1].argmax()))
    return chat.decode(tokens[-count:]).strip()


def test_phi_3_never_uses_a_cache_from_across_its_rope_switch(tiny, client):
    ask = client(
        tiny("phi3", rope_parameters=LONGROPE, original_max_position_embeddings=SWITCH, pad_token_id=2)
    )
    sizes = []
    # Short; crossing in mid-reply; long, after a short cache; long again; short, after a long cache.
    for words in 10, 30, 70, 80, 20:
        reply = ask("word " * words)
        assert reply.text == without_any_cache(ask.engine.model, ask, "word " * words), words
        sizes.append(
            (reply.usage.input > SWITCH, reply.usage.input + 8 > SWITCH, reply.usage.cache_read > SWITCH)
        )
    assert sizes[1:4] == [(False, True, False), (True, True, False), (True, True, True)]


def test_a_mistral_checkpoint_with_a_vision_tower_writes(tiny, client):
    import torch
    from transformers import AutoModelForImageTextToText, Mistral3Config

    folder = tiny()
    vocabulary = json.loads(Path(folder, "config.json").read_text())["vocab_size"]
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = Mistral3Config(
        text_config=SMALL | {"model_type": "mistral", "vocab_size": vocabulary, "sliding_window": None},
        vision_config=vision | {"model_type": "pixtral"},
        tie_word_embeddings=False,
    )
    torch.manual_seed(0)
    model = AutoModelForImageTextToText.from_config(config)
    model.save_pretrained(folder)
    Path(folder, "tekken.json").write_text("{}")
    ask = client(folder)
    assert ask("Hello").text == without_any_cache(model, ask, "Hello")
    assert ask("Hello").usage.cache_read > 0


def adapter_on(base, folder, seed=0, alpha=64):
    import torch
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM

    torch.manual_seed(seed)
    settings = LoraConfig(r=4, lora_alpha=alpha, target_modules=["q_proj", "v_proj"], init_lora_weights=False)
    model = get_peft_model(AutoModelForCausalLM.from_pretrained(base), settings)
    model.save_pretrained(folder)
    return model.eval()


def test_a_lora_adapter_writes_as_it_does_in_peft(tiny, client, tmp_path):
    base = tiny()
    model, ask = adapter_on(base, tmp_path), client(str(tmp_path))
    assert ask("Hello").text == without_any_cache(model, ask, "Hello") != client(base)("Hello").text
    assert context_window(str(tmp_path)) == 1024


def test_an_adapters_fingerprint_covers_its_weights_its_scale_and_its_base(tiny, tmp_path):
    base, other_base = tiny(), tiny(initializer_range=0.2)
    variants = [(base, 0, 64), (base, 0, 64), (base, 1, 64), (base, 0, 8), (other_base, 0, 64)]
    for number, (on, seed, alpha) in enumerate(variants):
        adapter_on(on, tmp_path / str(number), seed, alpha)
    first, same, *others = (fingerprint(str(tmp_path / str(number))) for number in range(len(variants)))
    assert first == same
    assert len({first, *others, fingerprint(base)}) == 5


def test_an_adapter_that_does_not_fit_its_base_is_not_scored_as_the_base(tiny, client, tmp_path):
    adapter_on(tiny(), tmp_path)
    settings = json.loads((tmp_path / "adapter_config.json").read_text())
    (tmp_path / "adapter_config.json").write_text(json.dumps(settings | {"target_modules": ["k_proj"]}))
    with pytest.raises(ProviderError, match="missing or do not fit"):
        client(str(tmp_path))("Hello")
