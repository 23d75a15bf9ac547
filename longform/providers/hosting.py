"""What a self-hosted server says of its model on its free pages: the weights and the window."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from longform.hashing import digest
from longform.providers.families import last_part
from longform.providers.streamed import value_at

Page = Callable[[str], Awaitable[Any]]
"""Fetches JSON from a path under the server's root. It gives `None` for a page that cannot be had."""

_BY_OWNER = {"llamacpp": "llama.cpp", "vllm": "vllm", "library": "ollama"}


@dataclass(frozen=True)
class Hosting:
    server: str | None = None
    weights: str | None = None
    """A digest that changes when other weights are put behind the same name."""
    window: int | None = None

    @property
    def may_change(self) -> bool:
        """Whether to ask again after each reply. These load other weights in seconds."""
        return self.server in ("ollama", "llama.cpp")


async def look_up(page: Page, name: str, server: str | None) -> Hosting:
    """`server` is the serving program, if a reply has given it away."""
    listed = {} if server == "ollama" else _entry(await page("/v1/models"), "data", "id", name, alone=True)
    server = server or _BY_OWNER.get(str(listed.get("owned_by")))
    if server == "ollama":
        loaded = _entry(await page("/api/ps"), "models", "name", name)
        return _hosting(server, [loaded.get("digest")], loaded.get("context_length"))
    if server == "llama.cpp":
        props = await page("/props")
        window = value_at(props, "default_generation_settings", "n_ctx") or value_at(listed, "meta", "n_ctx")
        file = last_part(str(value_at(props, "model_path") or ""))
        return _hosting(server, [file, value_at(listed, "meta", "size")], window)
    root = last_part(str(listed.get("root") or "")) if server == "vllm" else None
    return _hosting(server, [root], listed.get("max_model_len"))


def _hosting(server: str | None, marks: list[object], window: object) -> Hosting:
    known = window if isinstance(window, int) and window > 0 else None
    return Hosting(server, digest(*marks)[:8] if all(marks) else None, known)


def _entry(page: Any, under: str, field: str, name: str, *, alone: bool = False) -> dict[str, Any]:
    """The model's entry in a list. With `alone`, a server that has one model serves it under any name."""
    items = value_at(page, under)
    entries = [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
    names = (name.lower(), f"{name.lower()}:latest")
    named = (entry for entry in entries if str(entry.get(field)).lower() in names)
    return next(named, entries[0] if alone and len(entries) == 1 else {})
