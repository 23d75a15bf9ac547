"""Loading a checkpoint, with any adapter, and making it quick on a CPU without changing what it computes."""

import importlib.util
import math
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoTokenizer,
    GenerationConfig,
)

from longform.providers.hf_weights import base_folder, tokenizer_folder, weight_bytes

FLOAT32_BELOW = 4 * 2**30
"""Most CPUs are fastest in float32, but above this size of checkpoint the extra memory matters more."""


def load_checkpoint(folder: Path) -> tuple[Any, Any]:
    """The model and its tokenizer. Of its generation settings, it keeps only the tokens that end a turn."""
    bars: Any = transformers.utils.logging
    shown = bars.is_progress_bar_enabled()
    bars.disable_progress_bar()
    try:
        # Mistral's own format has no chat template to read.
        tokenizer = AutoTokenizer.from_pretrained(
            tokenizer_folder(folder), trust_remote_code=False, mistral_format=False
        )
        model = _load_model(folder)
    finally:
        if shown:  # The setting is the whole process's, and that may be someone's training run.
            bars.enable_progress_bar()
    # Fine-tuners often set the end of a turn in only one of the two places.
    configured = model.generation_config.eos_token_id
    ends = {tokenizer.eos_token_id, *(configured if isinstance(configured, list) else [configured])} - {None}
    model.generation_config = GenerationConfig(eos_token_id=sorted(ends), pad_token_id=min(ends, default=0))  # type: ignore[no-untyped-call,unused-ignore]
    return model, tokenizer


def _load_model(folder: Path) -> Any:
    device = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    options: dict[str, Any] = {"dtype": "auto"}
    if device == "cpu":
        _fit_threads_to_quota()
        # transformers otherwise copies the cache once for each query head, which only GPU kernels need.
        os.environ.setdefault("TRANSFORMERS_SDPA_FORCE_GQA", "1")
        if (weight_bytes(str(folder)) or 0) < FLOAT32_BELOW:
            options["dtype"] = torch.float32
    if device == "cuda" and importlib.util.find_spec("accelerate"):
        options["device_map"] = "auto"
    base = base_folder(folder)
    # Some chat models, such as Mistral's, come only with their vision tower.
    text_only = (
        type(AutoConfig.from_pretrained(base, trust_remote_code=False))
        in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    )
    loader: Any = AutoModelForCausalLM if text_only else AutoModelForImageTextToText
    model, report = loader.from_pretrained(base, trust_remote_code=False, output_loading_info=True, **options)
    missing = set(report["missing_keys"])
    if base != folder:
        adapted = model.load_adapter(str(folder))
        missing |= adapted.missing_keys | adapted.unexpected_keys
    if missing:
        # transformers would fill them with random numbers, and the score would be of no real model.
        raise ValueError(f"{len(missing)} of its tensors are missing or do not fit, such as {min(missing)}")
    if options["dtype"] == torch.float32:
        pack_linear_layers(model)
    return model.eval() if "device_map" in options else model.to(device).eval()


def _fit_threads_to_quota() -> None:
    """Keep to a container's quota. torch starts a thread for each of the host's cores, which starve."""
    if "OMP_NUM_THREADS" not in os.environ:
        with suppress(OSError, ValueError):
            quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
            torch.set_num_threads(min(torch.get_num_threads(), math.ceil(quota / period)))


def pack_linear_layers(model: torch.nn.Module) -> None:
    """Multiply in float32 by weights that are stored in 16 bits, since decoding waits on memory.

    Layers whose weights need more bits are left alone, and so is everything where torch lacks the kernel.
    """
    with suppress(AttributeError, RuntimeError), torch.inference_mode():
        for layer in model.modules():
            if (
                type(layer) is torch.nn.Linear
                and (layer.weight.half().float() - layer.weight).abs().max() < 1e-7
            ):
                packed = torch.ops.quantized.linear_prepack_fp16(layer.weight, layer.bias)
                forward = partial(torch.ops.quantized.linear_dynamic_fp16, W_prepack=packed)
                forward(torch.zeros(1, layer.in_features))
                layer.forward = forward  # type: ignore[method-assign]


def free_device_memory() -> None:
    if torch.cuda.is_available():
        torch.cuda.empty_cache()
    elif torch.backends.mps.is_available():
        torch.mps.empty_cache()


def out_of_memory(error: Exception) -> bool:
    """Whether torch ran out of memory. Only CUDA has an exception for that."""
    signs = ("out of memory", "can't allocate memory", "not enough memory", "invalid buffer size")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(
        s in str(error).lower() for s in signs
    )


def load_advice(error: Exception) -> str:
    if out_of_memory(error):
        return "it does not fit in memory. Free some, or use a smaller model."
    if "trust_remote_code" in str(error):
        return "it needs its own code, which longform never runs. Serve it with vLLM and give its URL."
    cause = str(error).strip().partition("\n")[0][:300].rstrip(".")
    return f"{cause}. Check that the checkpoint is whole, and that transformers is new enough for it."
