"""Make a model fill in a form: the layout is written for it, and it supplies only the answers."""

import math
import re
from collections.abc import Sequence

import torch

from longform.messages import Choice
from longform.providers.hf_cache import Context, shared_length
from longform.providers.hf_chat import Chat
from longform.providers.hf_sampling import TokenSampler

MAX_FREE_TOKENS = 256
ENDS_FREE_TEXT = re.compile(r'["\\\x00-\x1f\x85\u2028\u2029]')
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
        """A prefix's last space usually belongs to the next token, so it is encoded with each option."""
        if not part.options:
            return self._chat.continuation(part.prefix.removesuffix(" ")), []
        whole = [self._chat.continuation(part.prefix + option) for option in part.options]
        lead = shared_length(*whole)
        return whole[0][:lead], [tuple(tokens[lead:]) for tokens in whole]

    def fill(
        self, context: Context, logits: torch.Tensor, sampler: TokenSampler, max_tokens: int
    ) -> tuple[str, int]:
        """The completed form and its length in tokens. Free text shares what the layout leaves over."""
        free_parts = sum(not part.options for part, _, _ in self._parts)
        allowance = min(MAX_FREE_TOKENS, (max_tokens - self.fixed_tokens) // max(1, free_parts))
        start = len(context.tokens)
        text = ""
        unread: list[int] = []  # Read together with the next prefix, which saves a pass.
        for part, lead, paths in self._parts:
            text += part.prefix
            unread += lead
            if len(paths) == 1 or (not paths and allowance < 1):
                text += "".join(part.options)
                continue
            if unread:
                logits = context.read(unread)
            if paths:
                pick = sampler.draw(
                    torch.tensor(option_odds(context, logits, paths, best_only=sampler.greedy))
                )
                text += part.options[pick]
                unread = list(paths[pick])
            else:
                words, logits = self._free_text(context, logits, sampler, allowance)
                text += words
                unread = []
        return text, len(context.tokens) + len(unread) - start

    def _free_text(
        self, context: Context, logits: torch.Tensor, sampler: TokenSampler, allowance: int
    ) -> tuple[str, torch.Tensor]:
        """Ends when the model reaches for a line break, a quote or the end of its turn."""
        tokens: list[int] = []
        for _ in range(allowance):
            token = sampler.next_token(logits, context.tokens)
            piece = self._chat.decode([token])
            if token in self._chat.control_tokens or ENDS_FREE_TEXT.search(piece):
                if self._chat.decode(tokens).strip():
                    break
                # It has said nothing yet, and may only want to start on a new line.
                logits = logits.index_fill(0, torch.tensor([token]), -math.inf)
                continue
            tokens.append(token)
            logits = context.read([token])
        # Single bytes can still join up into a line separator.
        return ENDS_FREE_TEXT.sub(" ", self._chat.decode(tokens)).strip().rstrip("\ufffd"), logits
