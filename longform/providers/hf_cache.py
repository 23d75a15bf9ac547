"""Token sequences that a model has already read, and a pool that keeps them between calls."""

import contextlib
import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from transformers import DynamicCache, DynamicLayer, LogitsProcessorList


def shared_length(*sequences: Sequence[int]) -> int:
    differences = (i for i, column in enumerate(zip(*sequences, strict=False)) if len(set(column)) > 1)
    return next(differences, min(map(len, sequences)))


@dataclass
class Context:
    """The tokens that a model has read, with its cache of them. Every pass goes through `generate`."""

    model: Any
    croppable: bool = False
    """Only plain attention can be cropped. Other caches are reused whole or not at all."""
    resumes: bool = True
    """Whether the model heeds its cache when it is given several more tokens at once."""
    tokens: list[int] = field(default_factory=list)
    cache: Any = None

    @classmethod
    def empty(cls, model: Any) -> "Context":
        """A context with nothing in it, after finding out by trial what the model's cache allows."""
        trial = cls(model)
        trial.read([5, 6, 7, 8])
        layers = trial.cache.layers if isinstance(trial.cache, DynamicCache) else []
        if {type(layer) for layer in layers} == {DynamicLayer}:
            return cls(model, croppable=True)
        return cls(
            model, resumes=bool(layers) and all(map(trial._heeds, ("conv_states", "recurrent_states")))
        )

    def _heeds(self, kind: str) -> bool:
        """Whether layers heed this state. Some start afresh in silence, so spoil it and see."""
        fork = self.fork(len(self.tokens))
        states = list(_tensors([getattr(layer, kind, None) for layer in fork.cache.layers], set()))
        for state in states:
            state.fill_(torch.nan)
        with contextlib.suppress(FloatingPointError):
            fork.read([9, 10])
            return not states
        return True

    def generate(self, tokens: Sequence[int], *processors: Any, **settings: Any) -> list[int]:
        """Append at least one token, and return what the model writes next. The last of that stays unread."""
        inputs = torch.tensor([[*self.tokens, *tokens]], device=self.model.device)
        if self.resumes and self.cache is not None:
            settings["cache"] = self.cache
        chunk = 256 if self.model.device.type == "cpu" else 2048
        if self.croppable and len(tokens) > chunk and self._rope_switch is None:
            settings["prefill_chunk_size"] = chunk
        output = self.model.generate(
            inputs,
            attention_mask=torch.ones_like(inputs),
            logits_processor=LogitsProcessorList([_refuse_nan, *processors]),
            return_dict_in_generate=True,
            **settings,
        )
        sequence: list[int] = output.sequences[0].tolist()
        self.tokens, self.cache = sequence[:-1], output.cache
        return sequence[inputs.shape[1] :]

    def read(self, tokens: Sequence[int]) -> torch.Tensor:
        """Append at least one token, and return the logits of the next."""
        seen: list[torch.Tensor] = []

        def keep(_: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            seen.append(scores[0].cpu())
            return scores

        self.generate(tokens, keep, max_new_tokens=1, do_sample=False)
        return seen[0]

    def peek(self, tokens: Sequence[int]) -> torch.Tensor:
        """The logits that would follow these tokens, leaving the context as it was."""
        length = len(self.tokens)
        if not self._can_crop(length + len(tokens), length):
            return self.fork(length).read(tokens)
        logits = self.read(tokens)
        self._crop(length)
        return logits

    def reusable(self, prompt: Sequence[int]) -> int:
        """How much of the prompt this can supply. The last token is always read anew, for its logits."""
        shared, held = shared_length(self.tokens, prompt[:-1]), len(self.tokens)
        if self._rope_switch and shared <= self._rope_switch < len(prompt):
            return 0
        return shared if shared == held or self._can_crop(held, shared) else 0

    def fork(self, length: int) -> "Context":
        """An independent copy of the first `length` tokens."""
        fork = replace(self, cache=copy.deepcopy(self.cache))
        fork._crop(length)
        return fork

    def size(self) -> int:
        """Bytes held. Views share their memory, and count once."""
        storages = (tensor.untyped_storage() for tensor in _tensors(self.cache, set()))
        return sum({storage.data_ptr(): storage.nbytes() for storage in storages}.values())

    @property
    def _rope_switch(self) -> int | None:
        """The length past which LongRoPE encodes every position anew. No cache is valid across it."""
        rope = getattr(self.model.config.get_text_config(), "rope_parameters", None) or {}
        return rope.get("original_max_position_embeddings") if rope.get("rope_type") == "longrope" else None

    def _can_crop(self, held: int, length: int) -> bool:
        return self.croppable and not (self._rope_switch and length <= self._rope_switch < held)

    def _crop(self, length: int) -> None:
        if length < len(self.tokens):
            self.cache.crop(length - len(self.tokens))
        self.tokens = self.tokens[:length]


def _refuse_nan(_: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
    if scores.isnan().any():
        raise FloatingPointError("its output is not a number, so the weights may have diverged")
    return scores


def _tensors(thing: Any, seen: set[int]) -> Iterator[torch.Tensor]:
    """Every tensor in a cache, however its architecture lays it out."""
    if isinstance(thing, torch.Tensor):
        yield thing
    elif id(thing) not in seen and not isinstance(thing, type):
        seen.add(id(thing))
        fields = thing if isinstance(thing, dict) else getattr(thing, "__dict__", {})
        for part in thing if isinstance(thing, list | tuple) else fields.values():
            yield from _tensors(part, seen)


class ContextPool:
    """Keeps the latest contexts within a number of bytes."""

    MAX_ENTRIES = 32

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self.entries: list[tuple[Context, list[int]]] = []

    def best_for(self, prompt: Sequence[int]) -> Context | None:
        """A copy of the longest start of this prompt that is held."""
        best = max((context for context, _ in self.entries), key=lambda c: c.reusable(prompt), default=None)
        return best.fork(best.reusable(prompt)) if best and best.reusable(prompt) else None

    def keep(self, context: Context, stem: list[int]) -> None:
        """Keep a context. Later requests will repeat its `stem`; one that covers that replaces it."""
        if context.size() > self.max_bytes:
            return
        self.entries = [(old, s) for old, s in self.entries if context.tokens[: len(s)] != s]
        self.entries.append((context, stem))
        while len(self.entries) > self.MAX_ENTRIES or self.size() > self.max_bytes:
            del self.entries[0]

    def size(self) -> int:
        return sum(context.size() for context, _ in self.entries)
