"""When a failed call is made again, and when a model's failures mean that no further call is worth making."""

import random
from dataclasses import dataclass

from longform.calls.config import ModelConfig
from longform.calls.job import Job
from longform.calls.question import Unanswered
from longform.errors import flag
from longform.providers.base import ProviderError
from longform.story import Failure

LONGEST_BACKOFF = 60.0
LONGEST_RETRY_AFTER = 600.0
"""A server that asks for a longer wait stops the run, which can be resumed later."""
HOPELESS = 12
"""A model that fails this many new questions, and answers none, is not paid for more."""
OUT_OF_RETRIES = 3
"""The same, for questions on which every retry failed."""
_PASSING = ("throttled", "transient", "unreachable")
_JITTER = random.SystemRandom()
"""The shared generator may be a training run's, which seeds all its processes and must repeat."""


@dataclass(frozen=True)
class RetryPolicy:
    retries: int = 7
    first_delay: float = 1.0

    def delay(self, failures: int, retry_after: float | None = None) -> float:
        """Seconds to wait after this many failures: doubling, with jitter, and never less than was asked."""
        backoff = min(LONGEST_BACKOFF, self.first_delay * 2.0 ** min(failures - 1, 16))
        return max(backoff * _JITTER.uniform(0.5, 1.0), (retry_after or 0.0) * _JITTER.uniform(1.0, 1.2))


class Health:
    """Watches one model's failures, and stops asking it when they show that it cannot do the work."""

    def __init__(self, job: Job, config: ModelConfig, retry: RetryPolicy) -> None:
        self._ever_answered = False
        self._proven = False
        """Whether it has answered any question of the present work."""
        self._job = job
        self._config = config
        self._retry = retry
        self._failures: list[Failure] = []

    def new_work(self) -> None:
        """Have the model prove itself again: one that wrote good checklists may give unreadable verdicts."""
        if self._proven:
            self._proven, self._failures = False, []

    def answered(self) -> None:
        self._ever_answered = self._proven = True

    def worth_retrying(self, error: ProviderError, faults: int) -> bool:
        """Raises `Unanswered`, having stopped the job, when no other call would fare better."""
        spent = faults > self._retry.retries
        if error.fault == "fatal":
            self.stop(str(error))
        if error.fault == "unreachable" and (spent or (faults > 2 and not self._ever_answered)):
            self.stop(str(error))
        if (error.retry_after or 0) > LONGEST_RETRY_AFTER:
            self.stop(f"It asks for a wait of {error.retry_after:,.0f} seconds. Resume after that.")
        return error.fault in _PASSING and not spent

    def failed(self, failure: Failure, *, before: bool) -> None:
        """A question that had failed `before`, or a refusal, says more of that story than of the model."""
        if failure.kind in _PASSING or not (before or failure.kind == "refusal"):
            self._failures.append(failure)

    def check(self) -> None:
        """Raises `Unanswered` unless another call may start."""
        self._job.check()
        if self._proven or not self._failures:
            return
        last = self._failures[-1]
        hopeless = len(self._failures) >= HOPELESS
        if hopeless and last.kind in ("unreadable", "cut off"):
            cure = flag("judge_json") if last.kind == "unreadable" else f"a higher {flag('judge_max_tokens')}"
            message = (
                f"The judge {self._config.model.name} gave no readable reply to its first {HOPELESS} "
                f"questions, so it is asked no more. Try {cure} or another judge."
            )
            self._job.judge_unreadable(message)
            raise Unanswered(Failure("stopped", message))
        if hopeless or sum(failure.kind in _PASSING for failure in self._failures) >= OUT_OF_RETRIES:
            state = "stopped answering" if self._ever_answered else "answered nothing"
            self.stop(f"It has {state}. {last.message}")

    def stop(self, cause: str) -> None:
        role = self._config.role
        self._job.stop("fatal", f"The {role} {self._config.model.name} cannot go on. {cause}", role)
        self._job.check()
