"""Why a reply ended, from the many words that servers have for it."""

import re
from functools import cache, lru_cache

from longform.messages import Stop
from longform.providers.quirks import tables

LOOPED = "repeat_limit"
"""Our `native_stop` for a reply that Ollama broke off because it repeated one token."""
OVERRAN = "limit_ignored"
"""Our `native_stop` for a reply that we hung up on, because it ran far past its token limit."""

_WORSENING = ("end", "length", "unknown", "broken", "refusal")
# Ollama allows 30 repeats, or in later versions 100, and takes all blank tokens to be the same.
_LOOP = re.compile(r"(?:(\S{1,40}?)(?:\s*\1){24,}\s*|\s{25})$")


def stop_for(finish: str, native: str | None = None) -> Stop:
    """What a finish reason means. A gateway's own word for it gives way to a worse `native` one."""
    given, behind = _meaning(finish), _meaning(native or finish)
    return given if behind == "unknown" else max(given, behind, key=_WORSENING.index)


def filled_the_window(native: str | None) -> bool:
    return _word(native or "") in tables()["endings"]["window"]


def ends_in_a_loop(text: str) -> bool:
    return bool(_LOOP.search(text[-1100:]))


def _meaning(finish: str) -> Stop:
    return _meanings().get(_word(finish), "unknown")


@lru_cache(maxsize=256)
def _word(finish: str) -> str:
    """Read `content_filter: OTHER` as `contentfilter`, and `FinishReason.STOP` as `stop`."""
    return re.sub(r"[\W_]", "", finish.partition(":")[0].lower()).removeprefix("finishreason")


@cache
def _meanings() -> dict[str, Stop]:
    lists = tables()["endings"]
    return {word: "length" if stop == "window" else stop for stop, words in lists.items() for word in words}
