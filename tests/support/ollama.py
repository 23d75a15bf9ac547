"""A real Ollama on loopback, with its default window and queue, serving SmolLM2-135M-Instruct."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.llama import MODEL, free_port, model_file, serving


@contextmanager
def ollama_server(context: int | None = None) -> Iterator[str]:
    """Yield the base URL, which ends in `/v1`."""
    program = shutil.which(os.environ.get("OLLAMA") or "ollama")
    if program is None:
        raise RuntimeError("Put ollama (conda-forge has it) on PATH, or its path in OLLAMA.")
    port = free_port()
    with tempfile.TemporaryDirectory() as home:
        settings = {"HOME": home, "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
        settings |= {"OLLAMA_CONTEXT_LENGTH": str(context)} if context else {}
        recipe = Path(home, "Modelfile")
        recipe.write_text(f"FROM {model_file()}\n")
        with serving([program, "serve"], port, "/api/version", settings):
            create = [program, "create", MODEL, "--file", recipe]
            subprocess.run(create, env=settings, check=True, capture_output=True)
            yield f"http://127.0.0.1:{port}/v1"
