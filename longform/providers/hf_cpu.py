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


def pack_linear_layers(model: torch.nn.Module) -> None:
    """Give each linear layer a second copy of its weights in oneDNN's layout, which multiplies faster.

    These are the operators that torch.compile uses. They are not public, so a layer is switched over only
    after it has been seen to give the same answer.
    """
    with suppress(AttributeError, RuntimeError), torch.inference_mode():
        for layer in model.modules():
            if type(layer) is torch.nn.Linear and layer.weight.dtype == torch.float32:
                packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight, None)
                forward = partial(_linear, packed, layer.bias)
                probe = torch.linspace(-1, 1, layer.in_features)[None, None]
                if torch.allclose(forward(probe), layer(probe), rtol=1e-3, atol=1e-3):
                    layer.forward = forward  # type: ignore[method-assign]


def _linear(packed: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> torch.Tensor:
    outputs: torch.Tensor = torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")
    return outputs
