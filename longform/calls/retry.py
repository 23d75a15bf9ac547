"""The one retry policy."""

import random
from dataclasses import dataclass

LONGEST_BACKOFF = 60.0
LONGEST_RETRY_AFTER = 600.0
"""A server that asks for a longer wait stops the run, which can be resumed later."""


@dataclass(frozen=True)
class RetryPolicy:
    retries: int = 7
    first_delay: float = 1.0

    def delay(self, failures: int, retry_after: float | None = None) -> float:
        """Seconds to wait after this many failures: doubling, with jitter, and never less than was asked."""
        backoff = min(LONGEST_BACKOFF, self.first_delay * 2.0 ** min(failures - 1, 16))
        return max(backoff * random.uniform(0.5, 1.0), (retry_after or 0.0) * random.uniform(1.0, 1.2))
