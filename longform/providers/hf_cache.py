"""Token sequences that a model has already read, and a pool that keeps them between calls."""

import copy
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import torch
from transformers.cache_utils import DynamicCache, DynamicLayer

SPARE_TOKENS = 256


def shared_length(*sequences: Sequence[int]) -> int:
    differences = (i for i, column in enumerate(zip(*sequences, strict=False)) if len(set(column)) > 1)
    return next(differences, min(map(len, sequences)))


class RoomyLayer(DynamicLayer):  # type: ignore[no-untyped-call]
    """Appends in place. The stock layer copies itself for each token, which takes half of a CPU's time."""

    room: tuple[torch.Tensor, ...] = ()

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        if not self.is_initialized:
            self.lazy_initialization(key_states, value_states)
        start = self.get_seq_length()
        end = start + key_states.shape[-2]
        states = (key_states, value_states)
        if not self.room or end > self.room[0].shape[-2]:
            before = self.room
            self.room = tuple(s.new_empty(*s.shape[:-2], end + SPARE_TOKENS, s.shape[-1]) for s in states)
            for new, old in zip(self.room, before, strict=False):
                new[..., :start, :] = old[..., :start, :]
        for room, state in zip(self.room, states, strict=True):
            room[..., start:end, :] = state
        self.keys, self.values = (room[..., :end, :] for room in self.room)
        return self.keys, self.values


class Context:
    """The tokens that a model has read, with its cache of them.

    Only plain attention can be cropped. Sliding-window and recurrent caches have forgotten their past,
    so they are reused whole or not at all.
    """

    def __init__(self, model: Any, *, resumes: bool = True) -> None:
        self.model = model
        self.resumes = resumes
        """See `can_resume`. If not, the first read is one pass and later reads go token by token."""
        self.check: Callable[[], None] = lambda: None
        """Called before each pass through the model; it raises to stop the work."""
        self.tokens: list[int] = []
        parameters = inspect.signature(model.forward).parameters
        names = ("cache", "past_key_values", "cache_params", "state")
        self._cache_name = next((name for name in names if name in parameters), "past_key_values")
        self._options = {"logits_to_keep": 1} if "logits_to_keep" in parameters else {}
        self._cache: Any = None  # Unless it is plain, the model makes the kind that it needs.
        plain = DynamicCache(config=model.config)
        self.croppable = (
            not getattr(model, "_is_stateful", False)
            and model._supports_default_dynamic_cache()
            and {type(layer) for layer in plain.layers} == {DynamicLayer}
        )
        if self.croppable:
            plain.layers = [RoomyLayer() for _ in plain.layers]  # type: ignore[no-untyped-call,unused-ignore]
            self._cache = plain

    def read(self, tokens: Sequence[int]) -> torch.Tensor:
        """Append at least one token, and return the logits of the next."""
        step = 256 if self.model.device.type == "cpu" else 2048
        if not self.resumes:
            step = 1 if self.tokens else len(tokens)
        for start in range(0, len(tokens), step):
            self.check()
            chunk = list(tokens[start : start + step])
            inputs = {self._cache_name: self._cache, **self._options}
            output = self.model(torch.tensor([chunk], device=self.model.device), use_cache=True, **inputs)
            self._cache = getattr(output, self._cache_name)
            self.tokens += chunk
        logits: torch.Tensor = output.logits[0, -1].float().cpu()
        if logits.isnan().any():
            raise FloatingPointError("its output is not a number, so the weights may have diverged")
        return logits

    def peek(self, tokens: Sequence[int]) -> torch.Tensor:
        """The logits that would follow these tokens, leaving the context as it was."""
        if not self.croppable:
            return self.fork(len(self.tokens)).read(tokens)
        logits = self.read(tokens)
        self._cache.crop(-len(tokens))
        del self.tokens[-len(tokens) :]
        return logits

    def reusable(self, prompt: Sequence[int]) -> int:
        """How much of the prompt this can supply. The last token is always read anew, for its logits."""
        shared = shared_length(self.tokens, prompt[:-1])
        return shared if self.croppable or shared == len(self.tokens) else 0

    def fork(self, length: int) -> "Context":
        """An independent copy of the first `length` tokens: all of them, unless it is croppable."""
        fork = Context(self.model, resumes=self.resumes)
        fork.check = self.check
        fork.tokens = self.tokens[:length]
        if self.croppable:
            for new, old in zip(fork._cache.layers, self._cache.layers, strict=True):
                if old.is_initialized:
                    new.update(old.keys[..., :length, :], old.values[..., :length, :])
        else:
            fork._cache = copy.deepcopy(self._cache)
        return fork

    def size(self) -> int:
        """Bytes held. Views share their memory, and count once."""
        storages = (tensor.untyped_storage() for tensor in _tensors(self._cache, set()))
        return sum({storage.data_ptr(): storage.nbytes() for storage in storages}.values())


def can_resume(model: Any) -> bool:
    """Whether the model heeds its cache when it is given several more tokens at once.

    Some recurrent layers start afresh instead, in silence. So spoil their state, and see if that shows.
    """
    for kind in ("conv_states", "recurrent_states"):
        context = Context(model)
        if context.croppable:
            return True
        context.read([5, 6, 7, 8])
        if not isinstance(context._cache, DynamicCache) or not context._cache.layers:
            return False
        states = list(_tensors([getattr(layer, kind, None) for layer in context._cache.layers], set()))
        for state in states:
            state.fill_(torch.nan)
        with suppress(FloatingPointError):
            if states:
                context.read([9, 10])
                return False
    return True


def _tensors(thing: Any, seen: set[int]) -> Iterator[torch.Tensor]:
    """Each architecture lays out its cache differently."""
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
        """`stem` is the part that later requests will repeat; a context that covers it replaces this one."""
        if context.size() > self.max_bytes:
            return
        self.entries = [(old, s) for old, s in self.entries if context.tokens[: len(s)] != s]
        self.entries.append((context, stem))
        while len(self.entries) > self.MAX_ENTRIES or self.size() > self.max_bytes:
            del self.entries[0]

    def size(self) -> int:
        return sum(context.size() for context, _ in self.entries)
