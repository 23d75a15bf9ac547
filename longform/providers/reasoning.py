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
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought", "<channel|>"),
)
_TAG_MARKS = {tag[0] for pair in _TAGS for tag in pair}
_ANY_TAG = re.compile("|".join(re.escape(tag) for pair in _TAGS for tag in pair), re.IGNORECASE)
_PAIRS = [tuple(re.compile(re.escape(tag), re.IGNORECASE) for tag in pair) for pair in _TAGS]
_OWN_LINE_BLOCKS = [
    re.compile(rf"^{a}((?:(?!{a}).)*?){b}\s*", re.I | re.DOTALL | re.MULTILINE)
    for a, b in (map(re.escape, pair) for pair in _TAGS[2:])
]
_THINK_BLOCK = re.compile(
    r"<(think|thinking)>((?:(?!<\1>).)*?)</\1>\s*|^<think(?:ing)?>(.*)", re.I | re.DOTALL | re.MULTILINE
)
# gpt-oss writes messages on channels, and only the `final` one is its answer.
_CHANNEL = re.compile(
    r"(?:<\|start\|>assistant\s*)?<\|channel\|>\s*(\w+)(?:[^<]|<\|constrain\|>){0,80}<\|message\|>"
)
_MESSAGE_END = re.compile(r"<\|(?:end|return|call)\|>")
_UNMARKED_CHANNELS = re.compile(
    r"\s*(?:(?:(?:assistant)?analysis(.*?))?assistantfinal|(?:assistant)?analysis([A-Z].*))", re.DOTALL
)
"""The same, from a server that drops special tokens."""


def split_reasoning(content: str) -> tuple[str, str]:
    """The answer and the reasoning. Content without reasoning comes back untouched."""
    text, thoughts = _final_channel(content)
    if not (thoughts or (any(mark in text for mark in _TAG_MARKS) and _ANY_TAG.search(text))):
        return content, ""  # Nearly all prose, which is spared twenty searches.
    # Some chat templates write the opening tag themselves, so that only the closing one is generated.
    for opens, closes in _PAIRS:
        for closing in reversed(list(closes.finditer(text))):
            if not (opens.search(text, 0, closing.start()) or _is_a_mention(text, closing)):
                thoughts.append(closes.sub("\n", text[: closing.start()]))
                text = text[closing.end() :]
                break
    while leading := _leading_block(text.lstrip()):
        thought, text = leading
        thoughts.append(thought)
    for block in _OWN_LINE_BLOCKS:
        thoughts += block.findall(text)
        text = block.sub("", text)
    # Further on, an unclosed tag counts only if it opens a line: a story may well mention one.
    thoughts += [closed or unclosed for _, closed, unclosed in _THINK_BLOCK.findall(text)]
    if not thoughts:
        return content, ""
    reasoning = "\n\n".join(thought.strip() for thought in thoughts if thought.strip())
    return _THINK_BLOCK.sub("", text).strip(), reasoning


def _is_a_mention(text: str, tag: re.Match[str]) -> bool:
    """Whether the tag stands inside a sentence, as in a story about a model. `</think>` never does."""
    before, after = text[tag.start() - 1 : tag.start()], text[tag.end() : tag.end() + 1]
    return tag[0].lower() != "</think>" and before in tuple(" \"'`“‘") and after in tuple(" \"'`”’.,")


def _final_channel(content: str) -> tuple[str, list[str]]:
    if unmarked := _UNMARKED_CHANNELS.match(content):
        return content[unmarked.end() :], [unmarked[1] or unmarked[2] or ""]
    before, *rest = _CHANNEL.split(content) if "<|channel|>" in content else [content]
    if not rest:
        return content, []
    answer: list[str] = []
    thoughts = [_MESSAGE_END.split(before)[0].removeprefix("analysis<|message|>")]
    for channel, message in zip(rest[::2], rest[1::2], strict=True):
        (answer if channel == "final" else thoughts).append(_MESSAGE_END.split(message)[0])
    # llama.cpp may leave the final message's header out.
    unmarked_answer = "".join(_MESSAGE_END.split(rest[-1])[1:]).removeprefix("<|start|>assistant")
    return "\n\n".join(answer) or unmarked_answer, thoughts


def _leading_block(text: str) -> tuple[str, str] | None:
    for opens, closes in _PAIRS:
        if opening := opens.match(text):
            closing = closes.search(text, opening.end())
            if closing is None:  # Cut off while still thinking, so there is no answer.
                return text[opening.end() :], ""
            return text[opening.end() : closing.start()], text[closing.end() :]
    return None
