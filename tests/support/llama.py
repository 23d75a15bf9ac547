"""A real llama-server on loopback, serving SmolLM2-135M-Instruct. Needs `gguf` and `huggingface_hub`."""

import hashlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from filelock import FileLock

from longform.providers.hf_weights import locate
from tests.support import to_gguf

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODEL = "smollm2"
"""The name under which it is served."""


def model_file() -> Path:
    """Converted once for each version of the converter."""
    version = hashlib.sha256(Path(to_gguf.__file__).read_bytes()).hexdigest()[:8]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "longform-tests"
    cache.mkdir(parents=True, exist_ok=True)
    target = cache / f"{MODEL}-{version}.gguf"
    with FileLock(cache / "convert.lock"):
        if not target.exists():
            partial = target.with_suffix(".partial")
            to_gguf.convert(locate(REPOSITORY), partial)
            partial.replace(target)
    return target


@contextmanager
def llama_server(context: int, weights: Path | None = None, port: int | None = None) -> Iterator[str]:
    """Yield the base URL, which ends in `/v1`; add `/messages` for Anthropic's protocol.

    Its default slots share one window, of `context` tokens rounded up to a multiple of 256.
    """
    program = shutil.which(os.environ.get("LLAMA_SERVER") or "llama-server")
    if program is None:
        raise RuntimeError("Put llama-server (conda-forge's llama.cpp) on PATH, or its path in LLAMA_SERVER.")
    port = port or free_port()
    command = [program, "--model", str(weights or model_file()), "--alias", MODEL, "--ctx-size", str(context)]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    if threads := os.environ.get("OMP_NUM_THREADS"):
        command += ["--threads", threads]
    with serving(command, port, "/health"):
        yield f"http://127.0.0.1:{port}/v1"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(command: list[str], port: int, page: str, environment: dict | None = None) -> Iterator[None]:
    """Run a server until the block ends. It is ready once `page` answers."""
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=environment, start_new_session=True) as server,
    ):
        try:
            deadline = time.monotonic() + 120
            while not _answers(port, page):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    said = log.read().decode(errors="replace")[-2000:]
                    raise RuntimeError(f"{command[0]} did not start:\n{said}")
                time.sleep(0.1)
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)  # With the runners that it started.


def _answers(port: int, page: str) -> bool:
    with (
        suppress(OSError, HTTPException),
        closing(HTTPConnection("127.0.0.1", port, timeout=5)) as connection,
    ):
        connection.request("GET", page)
        return connection.getresponse().status == 200
    return False
