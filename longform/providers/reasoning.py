"""Separating reasoning that a model wrote inline from its answer."""

import re

_TAGS = (
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
)
_PAIRS = [tuple(re.compile(re.escape(tag), re.IGNORECASE) for tag in pair) for pair in _TAGS]
_THINK_OPENS, _THINK_CLOSES = _PAIRS[0]
_THINK_BLOCK = re.compile(
    r"<think>((?:(?!<think>).)*?)</think>\s*|^<think>(.*)", re.I | re.DOTALL | re.MULTILINE
)


def split_reasoning(content: str) -> tuple[str, str]:
    """The answer and the reasoning. Content without reasoning comes back untouched."""
    text, thoughts = content, []
    # Some chat templates write the opening tag themselves, so that only the closing one is generated.
    closing = _THINK_CLOSES.search(text)
    if closing and not _THINK_OPENS.search(text, 0, closing.start()):
        thoughts.append(text[: closing.start()])
        text = text[closing.end() :]
    while leading := _leading_block(text.lstrip()):
        thought, text = leading
        thoughts.append(thought)
    # Further on, an unclosed tag counts only if it opens a line: a story may well mention one.
    thoughts += [closed or unclosed for closed, unclosed in _THINK_BLOCK.findall(text)]
    if not thoughts:
        return content, ""
    reasoning = "\n\n".join(thought.strip() for thought in thoughts if thought.strip())
    return _THINK_BLOCK.sub("", text).strip(), reasoning


def _leading_block(text: str) -> tuple[str, str] | None:
    for opens, closes in _PAIRS:
        if opening := opens.match(text):
            closing = closes.search(text, opening.end())
            if closing is None:  # Cut off while still thinking, so there is no answer.
                return text[opening.end() :], ""
            return text[opening.end() : closing.start()], text[closing.end() :]
    return None
