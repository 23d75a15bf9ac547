"""Draw tokens with exactly the settings asked for; a checkpoint's generation_config adds none."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers.generation import logits_process as lp

from longform.messages import Sampler
from longform.providers.base import ProviderError

SETTINGS = {"temperature", "min_p", "top_p", "top_k", "repetition_penalty", "no_repeat_ngram_size", "seed"}


class TokenSampler:
    """Penalties count the prompt as well as the reply, and filters follow temperature, as in transformers."""

    def __init__(self, sampler: Sampler) -> None:
        self.sent: dict[str, Any] = {"temperature": 1.0} | sampler.model_dump(
            include=SETTINGS, exclude_none=True
        )
        self.greedy = self.sent["temperature"] == 0
        self._penalties: list[Any] = []
        self._filters: list[Any] = []
        try:
            if sampler.repetition_penalty is not None:
                self._penalties.append(lp.RepetitionPenaltyLogitsProcessor(sampler.repetition_penalty))
            if sampler.no_repeat_ngram_size:
                self._penalties.append(lp.NoRepeatNGramLogitsProcessor(sampler.no_repeat_ngram_size))
            if not self.greedy:
                self._filters.append(lp.TemperatureLogitsWarper(self.sent["temperature"]))
            if sampler.top_k is not None and sampler.top_k > 0:  # 0 and -1 are the usual ways to say "off".
                self._filters.append(lp.TopKLogitsWarper(sampler.top_k))
            if sampler.top_p is not None:
                self._filters.append(lp.TopPLogitsWarper(sampler.top_p))
            if sampler.min_p is not None:
                self._filters.append(lp.MinPLogitsWarper(sampler.min_p))
        except ValueError as error:
            raise ProviderError("fatal", f"Change the sampler settings: {error}") from error
        self._random = np.random.default_rng(None if sampler.seed is None else sampler.seed % 2**64)

    def next_token(self, logits: torch.Tensor, history: Sequence[int]) -> int:
        scores = logits[None]
        if self._penalties:
            tokens = torch.from_numpy(np.array([history], dtype=np.int64))
            for penalty in self._penalties:
                scores = penalty(tokens, scores)
        return self.draw(scores[0])

    def draw(self, logits: torch.Tensor) -> int:
        """An index, without penalties: a score must not become less likely for having been given before."""
        if self.greedy:
            return int(logits.argmax())
        scores = logits[None]
        for narrow in self._filters:
            scores = narrow(None, scores)
        totals = scores[0].double().softmax(-1).cumsum(-1)
        return int(torch.searchsorted(totals, self._random.random() * totals[-1], right=True))
