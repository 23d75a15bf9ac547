"""Checking a cluster's nodes before anything is paid for, and fitting checkpoints to their GPUs."""

import contextlib
import logging
import math
import subprocess
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import ray
from filelock import FileLock, Timeout
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from longform.errors import InputError

log = logging.getLogger(__name__)

NOT_SHARED = "does not share the folder {}. Put runs_dir on storage that every node mounts at that path."
VISIBLE_WITHIN = 5.0
"""Seconds. A network file system may take a moment to show a new file."""
CHECK_SECONDS = 120.0
HEADROOM = 1.3
"""Weights, and beside them a long story's attention cache."""


@dataclass(frozen=True)
class Node:
    address: str
    gpus: int
    gpu_bytes: int | None
    """The memory of its smallest GPU."""
    runs_checkpoints: bool


@contextlib.contextmanager
def marking(runs_dir: Path) -> Iterator[Path]:
    """A locked file by which a node can tell that it has this very folder, and not one of the same name."""
    runs_dir.mkdir(parents=True, exist_ok=True)
    marker = runs_dir / f".ray-{uuid.uuid4().hex}"
    try:
        with FileLock(marker):
            yield marker
    finally:
        marker.unlink(missing_ok=True)


def check_nodes(marker: Path, inputs: Sequence[Path]) -> list[Node]:
    """Every node that could get a task must share the runs folder and see the input files."""
    listed = ray.nodes()  # type: ignore[no-untyped-call]
    usable = [node for node in listed if node["Alive"] and node["Resources"].get("CPU")]
    if not usable:
        raise InputError("No node of the Ray cluster has a CPU for tasks. Start a worker node.")
    look = ray.remote(_look)
    asked = [
        look.options(
            num_cpus=0, scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
        ).remote(marker, inputs, version("longform"))
        for node in usable
    ]
    nodes = []
    for node, answer in zip(usable, asked, strict=True):
        address = node["NodeManagerAddress"]
        try:
            problem, locks, gpu_bytes, runs_checkpoints = ray.get(answer, timeout=CHECK_SECONDS)
        except RayError as error:
            cause = str(error).strip().splitlines()[-1]
            problem = f"could not run a task ({cause}). Install the same longform on every node."
        if problem:
            raise InputError(f"The Ray node {address} {problem}")
        if not locks:
            log.warning("File locks do not reach %s. Start nothing else on these runs meanwhile.", address)
        nodes.append(Node(address, int(node["Resources"].get("GPU", 0)), gpu_bytes, runs_checkpoints))
    return nodes


def gpus_needed(weights: int | None, nodes: Sequence[Node]) -> int:
    """Enough of the cluster's smallest GPUs, so that the task fits wherever Ray puts it."""
    most = max(node.gpus for node in nodes)
    sizes = [node.gpu_bytes for node in nodes if node.gpus and node.gpu_bytes]
    if not (most and weights and sizes):
        return min(most, 1)
    if weights > most * min(sizes):
        raise InputError(
            f"Its {weights / 1e9:,.0f} GB of weights need more than {most} of the cluster's smallest GPUs "
            f"({min(sizes) / 1e9:,.0f} GB), and no node has more. Add a larger node, or set `gpus` yourself."
        )
    return min(most, math.ceil(HEADROOM * weights / min(sizes)))


def appears(path: Path) -> bool:
    deadline = time.monotonic() + VISIBLE_WITHIN
    while not path.exists():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def _look(marker: Path, inputs: Sequence[Path], ours: str) -> tuple[str | None, bool, int | None, bool]:
    """On a node: its problem if any, whether locks reach it, its GPUs' memory, and whether it has torch."""
    problem = _problem(marker, inputs, ours)
    locks = False
    if not problem:
        try:
            with FileLock(marker, blocking=False):
                pass
        except Timeout:
            locks = True
    return problem, locks, _gpu_bytes(), all(map(find_spec, ("torch", "transformers")))


def _problem(marker: Path, inputs: Sequence[Path], ours: str) -> str | None:
    if (theirs := version("longform")) != ours:
        return f"has longform {theirs}, and this machine has {ours}. Install the same version."
    if not appears(marker):
        return NOT_SHARED.format(marker.parent)
    trial = marker.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        trial.touch()
        trial.unlink()
    except OSError as error:
        return f"cannot write to {marker.parent} ({error.strerror}). Give Ray's user the right to."
    missing = next((path for path in inputs if not path.exists()), None)
    return f"cannot see {missing}. Put it on shared storage." if missing else None


def _gpu_bytes() -> int | None:
    query = ["nvidia-smi", "--query-gpu=memory.total", "--format=csv,noheader,nounits"]
    try:
        mebibytes = subprocess.run(query, capture_output=True, text=True, timeout=30, check=True).stdout
        return min(map(int, mebibytes.split())) * 2**20
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
