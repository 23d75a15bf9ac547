"""Catching a prompt that the server cut to fit. Ollama says nothing, and only its token counts show it."""

import re
from typing import Any

from longform.calls.config import ModelConfig
from longform.calls.question import Question, input_estimate
from longform.errors import flag
from longform.messages import Reply
from longform.story import Failure
from slop.language.scripts import HAN, KANA

THRIFT = 0.4
"""Tokens that a tokeniser made for Chinese saves on each character. DeepSeek's saves up to 0.39."""
_CHARACTERS = re.compile(f"[{HAN}{KANA}]+")
_USUAL_WINDOWS = {2**power - spare for power in range(11, 18) for spare in (0, 1)}


def silent_truncation(config: ModelConfig, question: Question[Any], reply: Reply) -> Failure | None:
    usage, is_ollama = reply.usage, reply.server == "ollama"
    if not (is_ollama or config.model.provider == "endpoint") or usage is None or usage.estimated:
        return None
    counted, sent = usage.input, input_estimate(question.request)
    advice = (
        "Raise its context window (for Ollama, OLLAMA_CONTEXT_LENGTH), "
        f"or use {config.own_flag('context_tokens')}{f' {reply.window}' if reply.window else ''}. "
        f"If it manages its own context on purpose, add {flag('allow_truncation')}."
    )
    if is_ollama and reply.window and counted + usage.output > reply.window:
        return Failure(
            "truncated",
            f"The prompt and the reply outgrew the window of {reply.window:,} tokens, so the server "
            f"silently dropped the start of the prompt. {advice}",
        )
    if reply.window and max(1.5 * sent, question.known_input) + counted < reply.window:
        return None  # With so much room, a low count is only a way of counting.
    texts = (one.content for one in question.request.messages if not one.content.isascii())
    least = sent - THRIFT * sum(len(found) for text in texts for found in _CHARACTERS.findall(text))
    stopped_growing = 1000 < counted < question.least_input
    cut_to_window = counted in _USUAL_WINDOWS and counted < 0.8 * least
    # Other servers' counts may be made up, so a low one proves nothing there.
    short = is_ollama and (500 < counted < 0.65 * least or lost_turns(question, reply))
    if not (stopped_growing or cut_to_window or short):
        return None
    return Failure(
        "truncated",
        f"The server read only {counted:,} tokens of about {max(sent, question.known_input):,} and silently "
        f"dropped the rest. {advice}",
    )


def lost_turns(question: Question[Any], reply: Reply) -> bool:
    """Whether Ollama, whose counts are exact, left whole turns out. The premise is the first to go."""
    usage = reply.usage
    if reply.server != "ollama" or usage is None or usage.estimated:
        return False
    could_overflow = question.known_input > (reply.window or min(_USUAL_WINDOWS)) // 2
    return could_overflow and usage.input < question.known_input
