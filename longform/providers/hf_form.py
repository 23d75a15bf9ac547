"""Make a model fill in a form: the layout is written for it, and it supplies only the answers."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from transformers import MinPLogitsWarper, TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from longform.messages import Choice
from longform.providers.hf_cache import Context, shared_length
from longform.providers.hf_chat import ENDS_FREE_TEXT, Chat

MAX_FREE_TOKENS = 256
_WARPERS: dict[str, Any] = {
    "temperature": TemperatureLogitsWarper,
    "top_k": TopKLogitsWarper,
    "top_p": TopPLogitsWarper,
    "min_p": MinPLogitsWarper,
}
Tokens = tuple[int, ...]


def option_odds(
    context: Context, logits: torch.Tensor, paths: Sequence[Tokens], *, best_only: bool
) -> list[float]:
    """For each option, the log probability that it is the longest option that the model would write.

    So "1" gets what is left of the token "1" after "10" to "19" have taken theirs, and is not favoured for
    being their start. Only tokens that some option continues from cost a pass through the model.
    With `best_only`, branches that cannot hold the winner are skipped, and get minus infinity.
    """
    odds: dict[Tokens, float] = {}

    def visit(path: Tokens, reached: float) -> None:
        if best_only and odds and reached <= max(odds.values()):
            return
        depth = len(path)
        onward = sorted({other[depth] for other in paths if len(other) > depth and other[:depth] == path})
        if not onward:
            odds[path] = reached
            return
        following = (context.peek(path) if path else logits).double().log_softmax(-1)
        if path in paths:
            odds[path] = reached + float(
                following.index_fill(0, torch.tensor(onward), -math.inf).logsumexp(0)
            )
        for token in sorted(onward, key=lambda token: -float(following[token])):
            visit((*path, token), reached + float(following[token]))

    visit((), 0.0)
    return [odds.get(path, -math.inf) for path in paths]


class FormFiller:
    def __init__(self, parts: Sequence[Choice], chat: Chat) -> None:
        self._chat = chat
        self._parts = [(part, *self._tokenise(part)) for part in parts]
        self.fixed_tokens = sum(len(lead) + max(map(len, paths), default=0) for _, lead, paths in self._parts)
        """The most that the form can take with its free text left empty."""

    def _tokenise(self, part: Choice) -> tuple[list[int], list[Tokens]]:
        """A part's lead and options as tokens. A prefix's last space is encoded with each option."""
        if not part.options:
            return self._chat.continuation(part.prefix.removesuffix(" ")), []
        whole = [self._chat.continuation(part.prefix + option) for option in part.options]
        lead = shared_length(*whole)
        return whole[0][:lead], [tuple(tokens[lead:]) for tokens in whole]

    def fill(
        self, context: Context, unread: list[int], sampling: dict[str, Any], max_tokens: int
    ) -> tuple[str, int]:
        """The completed form and its length in tokens. `unread` is what the context lacks of the prompt.

        Free text shares the tokens that the layout leaves over.
        """
        free_parts = sum(not part.options for part, _, _ in self._parts)
        allowance = min(MAX_FREE_TOKENS, (max_tokens - self.fixed_tokens) // max(1, free_parts))
        start, text = len(context.tokens) + len(unread), ""
        for part, lead, paths in self._parts:
            text += part.prefix
            unread = [*unread, *lead]  # Read together with the next prefix, which saves a pass.
            if len(paths) == 1 or (not paths and allowance < 1):
                text += "".join(part.options)
                continue
            if paths:
                odds = option_odds(context, context.read(unread), paths, best_only=not sampling["do_sample"])
                pick = _draw(torch.tensor(odds), sampling)
                text += part.options[pick]
                unread = list(paths[pick])
            else:
                words, unread = self._free_text(context, unread, sampling, allowance)
                text += words
        return text, len(context.tokens) + len(unread) - start

    def _free_text(
        self, context: Context, unread: list[int], sampling: dict[str, Any], allowance: int
    ) -> tuple[str, list[int]]:
        """Write up to a line break, a quote or the end of the turn. Returns the text and unread tokens."""
        chat, start = self._chat, len(context.tokens) + len(unread)

        def say_something(sequence: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            """Ban the tokens that would end the text before it has begun."""
            begun = chat.decode(sequence[0, start:].tolist()).strip()
            return (
                scores
                if begun
                else scores.index_fill(1, torch.tensor(chat.enders, device=scores.device), -math.inf)
            )

        tokens = context.generate(
            unread, say_something, max_new_tokens=allowance, eos_token_id=chat.enders, **sampling
        )
        ended = tokens[-1] in chat.enders
        # Single bytes can still join up into a line separator.
        text = ENDS_FREE_TEXT.sub(" ", chat.decode(tokens[:-1] if ended else tokens)).strip().rstrip("\ufffd")
        return text, [] if ended else tokens[-1:]


def _draw(odds: torch.Tensor, sampling: dict[str, Any]) -> int:
    """Pick an option with the temperature and filters that `generate` is given."""
    if not sampling["do_sample"]:
        return int(odds.argmax())
    for name, warper in _WARPERS.items():
        odds = warper(sampling[name])(None, odds[None])[0] if sampling.get(name) else odds
    return int(torch.multinomial(odds.softmax(-1), 1))
