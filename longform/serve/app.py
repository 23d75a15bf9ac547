"""The app, and serving it."""

import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.types import ASGIApp

from longform.errors import InputError
from longform.serve import rating
from longform.serve.guard import Access, Guard
from longform.serve.rounds import Rounds
from longform.web import routes as reading

LARGEST_BODY = 1_000_000
"""Bytes. An answer with every mark at its longest fits."""
MOST_CONNECTIONS = 1_000


def build(runs_dir: Path, access: Access, judging: str | None = None) -> ASGIApp:
    routes = [
        *rating.routes(runs_dir),
        *Rounds(runs_dir, access).routes(),
        *reading.routes(runs_dir, judging),
    ]
    return Guard(Starlette(routes=routes, max_body_size=LARGEST_BODY), access)


def serve(
    runs_dir: Path,
    judging: str | None,
    host: str,
    port: int,
    public_url: str | None,
    announce: Callable[[str, bool], None],
) -> None:
    """Serve until interrupted. `announce` gets the owner's address, and whether it holds a token."""
    if not runs_dir.is_dir():
        raise InputError(
            f"There is no folder {runs_dir}. Give the folder that holds your runs as --runs-dir."
        )
    access = Access.of(host, public_url)
    config = uvicorn.Config(
        build(runs_dir, access, judging),
        lifespan="off",
        ws="none",
        log_level="error",  # An access log would hold the readers' tokens.
        server_header=False,
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=2,
    )
    with _listen(host, port) as listener:
        announce(_address(host, listener.getsockname()[1], access), access.token is not None)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    if not host.strip():
        raise InputError("--host is empty. Use 127.0.0.1 for this machine alone, or 0.0.0.0 for its network.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        advice = "Check --host, or use --port 0 for a free port."
        raise InputError(f"Cannot listen on {host}, port {port}: {cause}. {advice}") from None


def _address(host: str, port: int, access: Access) -> str:
    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    site = access.public_url or f"http://{name}:{port}"
    return f"{site}/?token={access.token}" if access.token else f"{site}/"
