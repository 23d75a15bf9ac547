"""Make small models quick on a CPU without changing what they compute."""

import math
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

import torch


def fit_threads_to_quota() -> None:
    """In a container torch starts a thread for each of the host's cores, and they starve one another."""
    if "OMP_NUM_THREADS" not in os.environ:
        with suppress(OSError, ValueError):
            quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
            torch.set_num_threads(min(torch.get_num_threads(), math.ceil(quota / period)))


def share_attention_heads() -> None:
    """transformers otherwise copies the cache once for each query head, which only GPU kernels need."""
    os.environ.setdefault("TRANSFORMERS_SDPA_FORCE_GQA", "1")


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
