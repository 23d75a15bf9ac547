"""Ollama drops what does not fit its window and says nothing. Only its token counts show it."""

from typing import Any

from longform.calls.config import ModelConfig
from longform.calls.question import Question, input_estimate
from longform.messages import Reply
from longform.story import Failure

USUAL_WINDOWS = {2**power - spare for power in range(11, 18) for spare in (0, 1)}


def silent_truncation(config: ModelConfig, question: Question[Any], reply: Reply) -> Failure | None:
    """Detect a prompt that the server cut to fit. Ollama says nothing, and only its token counts show it."""
    is_ollama = reply.server == "ollama"
    if not (is_ollama or config.model.provider == "endpoint") or reply.usage is None or reply.usage.estimated:
        return None
    counted, sent = reply.usage.input, input_estimate(question.request)
    stopped_growing = 1000 < counted < question.least_input
    cut_to_window = counted in USUAL_WINDOWS and counted < 0.8 * sent
    # Other servers' counts may be made up, so a low one proves nothing there.
    far_short = is_ollama and 500 < counted < 0.65 * sent
    if not (stopped_growing or cut_to_window or far_short):
        return None
    advice = (
        f"The server read only {counted:,} tokens of about {sent:,} and silently dropped the rest. "
        "Raise its context window (for Ollama, OLLAMA_CONTEXT_LENGTH), "
        f"or use {config.own_flag('context_tokens')}."
    )
    return Failure("truncated", advice)
