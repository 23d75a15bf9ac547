"""The app on loopback, and a round in it."""

import contextlib
import socket
import threading
from pathlib import Path

import httpx2
import uvicorn

from longform.ratings.rounds import start_round
from longform.serve.app import build
from longform.serve.guard import Access
from tests.html.runs import given
from tests.support.server import prose
from tests.support.shell import wait_until

MODELS = ("acme/quill-7b", "inkwell-2")


@contextlib.contextmanager
def serving(runs_dir="runs", access=None):
    """A client of the app, which runs on a thread. Whatever `access` says, it listens on loopback alone."""
    app = build(Path(runs_dir).resolve(), access or Access.of("127.0.0.1"))
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        wait_until(lambda: server.started)
        with client(f"http://127.0.0.1:{listener.getsockname()[1]}") as http:
            yield http
        server.should_exit = server.force_exit = True
        thread.join()


def client(url):
    return httpx2.Client(base_url=url, trust_env=False, verify=False, timeout=60)


def two_runs(stories=3, chapters=3, words=80):
    return [
        given(
            f"run-{side}",
            {
                f"Tale {n}": [prose(words, 1000 * side + 50 * n + k) for k in range(chapters)]
                for n in range(stories)
            },
            model,
        )
        for side, model in enumerate(MODELS)
    ]


def a_round(kind="pairs", readers=1, each=3, shared=1, runs=None, name="Quill against inkwell-2"):
    """The round's folder, and each reader's link."""
    folder = start_round(Path("runs"), name, kind, runs or two_runs(), [""] * readers, each, shared)
    return folder, [f"/rate/{reader.token}" for reader in folder.readers()]
