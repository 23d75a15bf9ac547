"""Token counts for planning. No count may hang or fail for want of tiktoken's table."""

import math
import re
import threading
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktoken import Encoding

ENCODING = "o200k_base"
PATIENCE_SECONDS = 2.0

_ASCII = bytes(range(128))
_CJK = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]+")
# Tokenizers take quadratic time over one endless word, which a collapsing model does write.
_PIECE = 20_000


def estimate_tokens(text: str) -> int:
    """Estimate tokens: four characters each in English, three in other alphabets, and one in Chinese."""
    if text.isascii():
        return math.ceil(len(text) / 4)
    # Searching all of a long prompt, for the sake of a few curly quotes, would take ten times as long.
    other = text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")
    cjk = sum(map(len, _CJK.findall(other)))
    return math.ceil((len(text) - len(other)) / 4 + cjk * 0.9 + (len(other) - cjk) / 3)


def count_tokens(text: str) -> int:
    """Count tokens by tiktoken if its table is at hand, and else estimate them."""
    encoding = _encoding()
    if encoding is None:
        return estimate_tokens(text)
    return sum(len(encoding.encode_ordinary(text[at : at + _PIECE])) for at in range(0, len(text), _PIECE))


def is_estimate() -> bool:
    """Whether `count_tokens` has to do without tiktoken's table."""
    return _encoding() is None


@cache
def _encoding() -> "Encoding | None":
    """tiktoken's table, if at hand. Decided once, so that a process never mixes two ways of counting."""
    return _load_encoding()


def _load_encoding() -> "Encoding | None":
    loaded: list[Encoding] = []

    def load() -> None:
        try:
            import tiktoken

            loaded.append(tiktoken.get_encoding(ENCODING))
        except Exception:  # No network, a proxy's page, a read-only cache: all mean "estimate".
            return

    # tiktoken downloads without a timeout, so it gets a thread that can be left behind.
    thread = threading.Thread(target=load, name="tiktoken", daemon=True)
    thread.start()
    thread.join(PATIENCE_SECONDS)
    return loaded[0] if loaded else None
