import asyncio

import pytest

from longform.messages import Message, Request, Sampler
from longform.providers.hf import HfProvider
from longform.providers.hf_weights import locate

SMALL = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "head_dim": 16,
    "max_position_embeddings": 1024,
    "initializer_range": 0.3,
    "tie_word_embeddings": False,
}
# One of each kind of cache.
ARCHITECTURES = {
    "llama": {},
    "gemma3_text": {"sliding_window": 16, "layer_types": ["sliding_attention", "full_attention"]},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "qwen3_5_text": {
        "layer_types": ["linear_attention", "full_attention"],
        "linear_key_head_dim": 8,
        "linear_value_head_dim": 8,
        "linear_num_key_heads": 2,
        "linear_num_value_heads": 2,
    },
    "mamba": {"state_size": 4},
}


@pytest.fixture(params=ARCHITECTURES)
def architecture(request):
    return request.param


@pytest.fixture(scope="session")
def smol_name():
    return "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def tiny(tmp_path_factory, smol_name):
    """Saves a checkpoint with random weights and a real tokenizer."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(locate(smol_name, weights=False))
    chatml = tokenizer.chat_template

    def save(architecture="llama", template=chatml, **more):
        folder = tmp_path_factory.mktemp(architecture)
        torch.manual_seed(0)
        settings = (
            SMALL
            | ARCHITECTURES.get(architecture, {})
            | {"vocab_size": len(tokenizer), "eos_token_id": 2}
            | more
        )
        AutoModelForCausalLM.from_config(AutoConfig.for_model(architecture, **settings)).save_pretrained(
            folder
        )
        tokenizer.chat_template = template
        tokenizer.save_pretrained(folder)
        return str(folder)

    return save


class Client:
    """A provider that can be called without an event loop. Greedy unless told otherwise."""

    def __init__(self, name):
        self.provider = HfProvider(name)

    @property
    def engine(self):
        return self.provider._checkpoint.engine

    def request(self, *turns, sampler=None, max_tokens=8, system=None, **fields):
        messages = [Message(role="system", content=system)] if system else []
        messages += [Message(role=("user", "assistant")[i % 2], content=turn) for i, turn in enumerate(turns)]
        return Request(
            tuple(messages), Sampler(**{"temperature": 0} | (sampler or {})), max_tokens=max_tokens, **fields
        )

    def __call__(self, *turns, **fields):
        return asyncio.run(self.provider.complete(self.request(*turns, **fields), lambda: None))

    def uncached(self, *turns, **fields):
        kept, self.engine.pool.entries = self.engine.pool.entries, []
        reply = self(*turns, **fields)
        self.engine.pool.entries = kept
        assert reply.usage.cache_read == 0
        return reply

    def close(self):
        asyncio.run(self.provider.close())


@pytest.fixture
def client():
    made = []

    def make(name):
        made.append(Client(name))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture(scope="session")
def smol(smol_name):
    client = Client(smol_name)
    yield client
    client.close()
