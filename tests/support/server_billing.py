"""A bill kept by the providers' published cache rules. It shares no code with the prices that it checks."""

import hashlib
import time
from collections import defaultdict
from dataclasses import dataclass

from tests.support.server_protocols import tokens

LOOKBACK = 20
"""Anthropic looks for an earlier entry this many blocks back from each breakpoint."""
_STEP = 512
"""OpenAI's automatic cache grows by 128 tokens."""


@dataclass
class Counts:
    input: int
    output: int = 0
    read: int = 0
    write: int = 0
    write_hour: int = 0


@dataclass
class Rates:
    """Dollars per million tokens. The defaults are Claude Sonnet 4.6's."""

    input: float = 3
    output: float = 15
    read: float = 0.3
    write: float = 3.75
    write_hour: float = 6


@dataclass
class _Prefix:
    key: bytes
    size: int
    life: int | None
    """Seconds, if the request asks for this prefix to be kept."""


class Clock:
    """The cache's time. With `speed = 60` a real second is a minute; with 0 only `advance` moves it."""

    def __init__(self):
        self.speed = 1.0
        self._now = 0.0
        self._read_at = time.monotonic()

    def now(self):
        real = time.monotonic()
        self._now += (real - self._read_at) * self.speed
        self._read_at = real
        return self._now

    def advance(self, seconds):
        self._now += seconds


class Bill:
    def __init__(self):
        self.clock = Clock()
        self.rates = defaultdict(Rates)
        """By model."""
        self.minimum = None
        """The shortest cacheable prefix. By default 2,048 tokens for Anthropic and 1,024 for OpenAI."""
        self.total = 0.0
        self.uncached = 0.0
        """What the same calls would cost at list price, with no cache and no batch."""
        self.by_model = defaultdict(float)
        self.calls = 0
        self._entries = {}

    def look_up(self, request, readable=True):
        """On arrival: the request's input counts, and the entries to `keep` once its reply starts."""
        marked = any("cache_control" in part for _, blocks in request.turns for part in blocks)
        claude = marked or request.protocol == "anthropic" or "claude" in request.model
        explicit = claude or "prompt_cache_options" in request.body or request.model.startswith("gpt-6")
        prefixes = _marked_prefixes(request, claude) if explicit else _automatic_prefixes(request)
        minimum = self.minimum or (2048 if claude else 1024)
        marks = [at for at, prefix in enumerate(prefixes) if prefix.life and prefix.size >= minimum]
        reach = LOOKBACK if claude else len(prefixes)
        now = self.clock.now()
        counts = Counts(tokens("".join(message["content"] for message in request.messages)))
        for at in reversed(range(marks[-1] + 1 if marks and readable else 0)):
            expiry, life = self._entries.get(prefixes[at].key, (0, 0))
            if expiry > now and any(0 <= mark - at < reach for mark in marks):
                self._entries[prefixes[at].key] = (now + life, life)
                counts.read = prefixes[at].size
                break
        covered = counts.read
        for prefix in (prefixes[at] for at in marks if explicit and prefixes[at].size > counts.read):
            if prefix.life == 3600:
                counts.write_hour += prefix.size - covered
            else:
                counts.write += prefix.size - covered
            covered = prefix.size
        return counts, [prefixes[at] for at in marks]

    def keep(self, prefixes):
        now = self.clock.now()
        for prefix in prefixes:
            self._entries[prefix.key] = (now + prefix.life, prefix.life)

    def charge(self, request, counts):
        rates = self.rates[request.model]
        plain = counts.input - counts.read - counts.write - counts.write_hour
        cached = counts.read * rates.read + counts.write * rates.write + counts.write_hour * rates.write_hour
        cost = (
            (plain * rates.input + cached + counts.output * rates.output) / 1e6 / (2 if request.batch else 1)
        )
        self.total += cost
        self.by_model[request.model] += cost
        self.uncached += (counts.input * rates.input + counts.output * rates.output) / 1e6
        self.calls += 1


def _marked_prefixes(request, claude):
    """One for each content block."""
    digest, length, prefixes = hashlib.sha1(request.model.encode()), 0, []
    for role, blocks in request.turns:
        digest.update(role.encode())
        for block in blocks:
            digest.update(block["text"].encode(errors="replace") + b"\0")
            length += len(block["text"])
            life = 1800 if "prompt_cache_breakpoint" in block else _life(block.get("cache_control"))
            prefixes.append(_Prefix(digest.digest(), length // 4, life))
    if claude:
        prefixes[-1].life = prefixes[-1].life or _life(request.body.get("cache_control"))
    elif request.body.get("prompt_cache_options", {}).get("mode") != "explicit":
        prefixes[-1].life = 1800
    return prefixes


def _automatic_prefixes(request):
    text = "".join(message["content"] for message in request.messages)
    digest, prefixes = hashlib.sha1(request.model.encode()), []
    for end in range(_STEP, len(text) + 1, _STEP):
        digest.update(text[end - _STEP : end].encode(errors="replace"))
        prefixes.append(_Prefix(digest.digest(), end // 4, 300))
    return prefixes


def _life(cache_control):
    return cache_control and (3600 if cache_control.get("ttl") == "1h" else 300)
