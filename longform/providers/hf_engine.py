"""A loaded checkpoint that answers one request at a time. Everything here blocks."""

import importlib.util
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging as transformers_logging

from longform.messages import Reply, Request, Usage
from longform.providers.base import ProviderError
from longform.providers.hf_cache import Context, ContextPool, can_resume
from longform.providers.hf_chat import Chat, ChatPrompt
from longform.providers.hf_cpu import fit_threads_to_quota, pack_linear_layers, share_attention_heads
from longform.providers.hf_form import FormFiller
from longform.providers.hf_sampling import TokenSampler
from longform.providers.hf_weights import context_window, weight_bytes
from longform.providers.reasoning import split_reasoning

GIB = 2**30
# Most CPUs are fastest in float32, but above this size of checkpoint the extra memory matters more.
FLOAT32_BELOW = 4 * GIB


class Engine:
    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.window = context_window(str(folder))
        try:
            tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            self.model = _load_model(folder)
            self.chat = Chat(tokenizer, _stop_tokens(self.model, tokenizer))
            with torch.inference_mode():
                self._resumes = can_resume(self.model)
        except Exception as error:  # Each architecture and file format fails in its own way.
            raise ProviderError("fatal", f"Cannot load hf:{name}: {_load_advice(error)}") from error
        self.pool = ContextPool(_pool_bytes(self.model.device))

    def answer(self, request: Request, on_start: Callable[[], None], check: Callable[[], None]) -> Reply:
        """`check` is called between passes through the model, and raises to stop."""
        try:
            with torch.inference_mode():
                return self._answer(request, on_start, check)
        except FloatingPointError as error:
            raise ProviderError("fatal", f"hf:{self.name} cannot be used: {error}.") from error
        except (RuntimeError, MemoryError) as error:
            if not _out_of_memory(error):
                raise
        # Raised out here so that no traceback holds on to the tensors.
        freed = bool(self.pool.entries)
        self.pool.entries.clear()
        self.pool.max_bytes //= 2
        raise ProviderError(
            "transient" if freed else "rejected",
            f"hf:{self.name} ran out of memory on {self.model.device}. "
            "Free some, shorten the prompt with --context-tokens, or use a smaller model.",
        )

    def _answer(self, request: Request, on_start: Callable[[], None], check: Callable[[], None]) -> Reply:
        sampler = TokenSampler(request.sampler)
        prompt = self.chat.prompt(request)
        form = FormFiller(request.form, self.chat)
        limit = self._limit(request, len(prompt.tokens), form.fixed_tokens)

        context = self.pool.best_for(prompt.tokens) or Context(self.model, resumes=self._resumes)
        context.check = check
        reused = len(context.tokens)
        # Keep the reply too only where the next turn will repeat it and can crop whatever it does not.
        keep_reply = context.croppable and request.cache != "prefix"
        stem = prompt.tokens[: prompt.stem]
        if self._resumes and not keep_reply and reused < len(stem):
            context.read(stem[reused:])
            self.pool.keep(context.fork(len(stem)), stem)
        logits = context.read(prompt.tokens[len(context.tokens) :])
        on_start()

        if request.form:
            text, length = form.fill(context, logits, sampler, limit)
            reply = Reply(text=text, usage=Usage(output=length))
        else:
            reply = self._write(context, logits, sampler, prompt, limit)
        if keep_reply:
            self.pool.keep(context, stem)

        assert reply.usage
        usage = reply.usage.model_copy(update={"input": len(prompt.tokens), "cache_read": reused})
        dtype = str(self.model.dtype).removeprefix("torch.")
        sent = sampler.sent | prompt.sent | {"max_tokens": limit, "dtype": dtype}
        facts = {"usage": usage, "sent": sent, "dropped": prompt.dropped, "served_model": self.name}
        return reply.model_copy(update=facts)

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
                f"{self.window:,}-token window of hf:{self.name}. Use --context-tokens or another model.",
            )
        return min(limit, self.window - prompt_tokens)

    def _write(
        self, context: Context, logits: torch.Tensor, sampler: TokenSampler, prompt: ChatPrompt, limit: int
    ) -> Reply:
        tokens: list[int] = []
        while True:
            tokens.append(sampler.next_token(logits, context.tokens))
            ended = tokens[-1] in self.chat.stop_tokens
            if ended or len(tokens) == limit:
                break
            logits = context.read(tokens[-1:])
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


def free_device_memory() -> None:
    if torch.cuda.is_available():
        torch.cuda.empty_cache()
    elif torch.backends.mps.is_available():
        torch.mps.empty_cache()


def _load_model(folder: Path) -> Any:
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    options: dict[str, Any] = {"dtype": "auto"}
    if device == "cpu":
        fit_threads_to_quota()
        share_attention_heads()
        if (weight_bytes(str(folder)) or 0) < FLOAT32_BELOW:
            options["dtype"] = torch.float32
    if device == "cuda" and importlib.util.find_spec("accelerate"):
        options["device_map"] = "auto"
    bars: Any = transformers_logging
    shown = bars.is_progress_bar_enabled()
    bars.disable_progress_bar()
    try:
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            folder, trust_remote_code=False, output_loading_info=True, **options
        )
    finally:
        if shown:  # The setting is the whole process's, and that may be someone's training run.
            bars.enable_progress_bar()
    model, report = loaded
    if missing := sorted(report["missing_keys"]):
        # transformers would fill them with random numbers, and the score would be of no real model.
        raise ValueError(f"{len(missing)} of its tensors are missing, such as {missing[0]}")
    if options["dtype"] == torch.float32:
        pack_linear_layers(model)
    return model if "device_map" in options else model.to(device)


def _stop_tokens(model: Any, tokenizer: Any) -> set[int]:
    """Fine-tuners often set the end of a turn in only one of the two places."""
    configured = model.generation_config.eos_token_id
    tokens = [tokenizer.eos_token_id, *(configured if isinstance(configured, list) else [configured])]
    return {token for token in tokens if token is not None}


def _pool_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0] // 2
    if hasattr(os, "sysconf"):
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 8
    return 2 * GIB


def _out_of_memory(error: Exception) -> bool:
    """Only CUDA has an exception for it."""
    signs = ("out of memory", "can't allocate memory", "not enough memory", "invalid buffer size")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(
        s in str(error).lower() for s in signs
    )


def _load_advice(error: Exception) -> str:
    if _out_of_memory(error):
        return "it does not fit in memory. Free some, or use a smaller model."
    if "trust_remote_code" in str(error):
        return "it needs its own code, which longform never runs. Serve it with vLLM and give its URL."
    cause = str(error).strip().partition("\n")[0][:300].rstrip(".")
    return f"{cause}. Check that the checkpoint is whole, and that transformers is new enough for it."
