"""A loaded checkpoint that answers one request at a time. Everything here blocks."""

import gc
import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from longform.messages import Reply, Request, Usage
from longform.providers.base import ProviderError
from longform.providers.hf_cache import Context, ContextPool
from longform.providers.hf_chat import Chat, ChatPrompt
from longform.providers.hf_form import FormFiller
from longform.providers.hf_loading import free_device_memory, load_advice, load_checkpoint, out_of_memory
from longform.providers.hf_weights import context_window
from longform.providers.reasoning import split_reasoning

GIB = 2**30
SETTINGS = {"temperature", "min_p", "top_p", "top_k", "repetition_penalty", "no_repeat_ngram_size", "seed"}
PENALTIES = {"repetition_penalty", "no_repeat_ngram_size"}


class Engine:
    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.window = context_window(str(folder))
        try:
            self.model, tokenizer = load_checkpoint(folder)
            self.chat = Chat(tokenizer, set(self.model.generation_config.eos_token_id))
            with torch.inference_mode():
                self._empty = Context.empty(self.model)
        except Exception as error:  # Each architecture and file format fails in its own way.
            raise ProviderError("fatal", f"Cannot load hf:{name}: {load_advice(error)}") from error
        self.pool = ContextPool(_pool_bytes(self.model.device))

    def unload(self) -> None:
        """Let go of the weights, since a failed call's traceback may still refer to the engine."""
        self.pool.entries.clear()
        self.model = self._empty.model = None
        gc.collect()
        free_device_memory()

    def answer(self, request: Request, on_start: Callable[[], None], check: Callable[[], None]) -> Reply:
        """Write a reply. `check` is called between passes through the model, and raises to stop."""
        try:
            with torch.inference_mode(), self.model.register_forward_pre_hook(lambda *_: check()):
                return self._answer(request, on_start)
        except ValueError as error:  # `generate` refuses a setting.
            raise ProviderError(
                "fatal", f"hf:{self.name} cannot write with these settings: {error}"
            ) from error
        except FloatingPointError as error:
            raise ProviderError("fatal", f"hf:{self.name} cannot be used: {error}.") from error
        except (RuntimeError, MemoryError) as error:
            if not out_of_memory(error):
                raise
        # Raised out here so that no traceback holds on to the tensors.
        freed = bool(self.pool.entries)
        self.pool.entries.clear()
        self.pool.max_bytes //= 2
        raise ProviderError(
            "transient" if freed else "rejected",
            f"hf:{self.name} ran out of memory on {self.model.device}. "
            "Free some, shorten the prompt, or use a smaller model.",
            option="context_tokens",
        )

    def _answer(self, request: Request, on_start: Callable[[], None]) -> Reply:
        # A score must not become less likely for having been given before, so a form takes no penalty.
        asked = {"temperature": 1.0} | request.sampler.model_dump(include=SETTINGS, exclude_none=True)
        unused = PENALTIES & asked.keys() if request.form else set()
        sent = {name: value for name, value in asked.items() if name not in unused}
        sampling = _sampling(sent)
        prompt, form = self.chat.prompt(request), FormFiller(request.form, self.chat)
        limit = self._limit(request, len(prompt.tokens), form.fixed_tokens)
        context = self.pool.best_for(prompt.tokens) or self._empty.fork(0)
        reused = len(context.tokens)
        # Keep the reply too only where the next turn will repeat it and can crop whatever it does not.
        keep_reply = context.croppable and request.cache != "prefix"
        stem = prompt.tokens[: prompt.stem]
        if context.resumes and not keep_reply and reused < len(stem):
            context.read(stem[reused:])
            self.pool.keep(context.fork(len(stem)), stem)
        on_start()
        unread = prompt.tokens[len(context.tokens) :]
        with torch.random.fork_rng():  # The random state is the whole process's.
            torch.manual_seed(sent.get("seed", secrets.randbits(64)) % 2**64)
            if request.form:
                text, length = form.fill(context, unread, sampling, limit)
                reply = Reply(text=text, usage=Usage(output=length))
            else:
                reply = self._reply(context.generate(unread, max_new_tokens=limit, **sampling), prompt)
        if keep_reply:
            self.pool.keep(context, stem)
        assert reply.usage
        usage = reply.usage.model_copy(update={"input": len(prompt.tokens), "cache_read": reused})
        sent |= prompt.sent | {"max_tokens": limit, "dtype": str(self.model.dtype).removeprefix("torch.")}
        dropped = (*prompt.dropped, *sorted(unused))
        return reply.model_copy(
            update={
                "usage": usage,
                "sent": sent,
                "dropped": dropped,
                "served_model": self.name,
                "window": self.window,
            }
        )

    def _limit(self, request: Request, prompt_tokens: int, form_tokens: int) -> int:
        """The reply's token limit: within the window, and never too small for the form."""
        needed = max(1, form_tokens)
        limit = max(request.max_tokens, needed)
        if self.window is None:
            return limit
        if prompt_tokens + needed > self.window:
            raise ProviderError(
                "overflow",
                f"A prompt of {prompt_tokens:,} tokens leaves no room for the reply in the "
                f"{self.window:,}-token window of hf:{self.name}.",
                option="context_tokens",
            )
        return min(limit, self.window - prompt_tokens)

    def _reply(self, tokens: list[int], prompt: ChatPrompt) -> Reply:
        ended = tokens[-1] in self.chat.stop_tokens
        raw = self.chat.decode(tokens[:-1] if ended else tokens)
        text, reasoning = split_reasoning("<think>" + raw if prompt.thinking else raw)
        text = self.chat.without_markers(text).strip()
        thought = min(len(tokens), len(self.chat.continuation(reasoning)))
        return Reply(
            text=text,
            reasoning=self.chat.without_markers(reasoning),
            raw=None if raw == text else raw,
            stop="end" if ended else "length",
            usage=Usage(output=len(tokens), reasoning=thought),
        )


def _pool_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0] // 2
    if hasattr(os, "sysconf"):
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 8
    return 2 * GIB


def _sampling(settings: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `generate` for exactly these settings."""
    if not settings["temperature"]:
        return {name: settings[name] for name in PENALTIES & settings.keys()} | {"do_sample": False}
    given = {name: value for name, value in settings.items() if name != "seed"}
    # 0 and -1 are the usual ways to turn top_k off. Left out, it would be 50.
    return given | {
        "do_sample": True,
        "temperature": float(given["temperature"]),
        "top_k": max(given.get("top_k", 0), 0),
    }
