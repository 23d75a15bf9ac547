"""Texts and prompts as a program gives them: plain, or as lists of messages."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from longform.bundled_files import PROMPTS, bundled_toml
from longform.errors import InputError
from longform.templates import fill

Prompt = str | Sequence[Mapping[str, Any]]
Turn = tuple[str, str]
"""A role, and what it said."""


@cache
def wording() -> dict[str, Any]:
    return bundled_toml(PROMPTS / "score.toml")


def texts_of(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise InputError("texts must be a list of strings. For one text, give [text].")
    listed = list(texts)
    for at, text in enumerate(listed):
        if not isinstance(text, str):
            raise InputError(f"texts[{at}] must be a string, not {type(text).__name__}.")
    return listed


def premises_of(count: int, premise: str | None, prompts: Iterable[Prompt] | None) -> list[str]:
    """What the judge is told that each text was written to."""
    if prompts is None:
        if not isinstance(premise, str | None):
            raise InputError("premise is one string for all the texts. For one each, give prompts.")
        return [premise or ""] * count
    if premise is not None:
        raise InputError("Give premise or prompts, not both.")
    if isinstance(prompts, str):
        raise InputError("prompts has one prompt for each text. For one that all share, give premise.")
    shown = [_shown(turns_of(prompt, "user")) for prompt in prompts]
    if len(shown) != count:
        raise InputError(f"prompts has {len(shown)} entries for {count} texts. Give one for each.")
    return shown


def turns_of(given: Prompt | None, role: str) -> list[Turn]:
    """The messages that have text. A plain string is one message of `role`."""
    if given is None or isinstance(given, str):
        return [(role, given)] if given else []
    if not _are_messages(given):
        raise InputError(f"Expected a string or a list of messages with role and content, not {given!r:.80}.")
    turns = ((str(one.get("role", role)), _content(one.get("content"))) for one in given)
    return [turn for turn in turns if turn[1]]


def _are_messages(given: object) -> bool:
    return isinstance(given, Sequence) and all(isinstance(one, Mapping) for one in given)


def _content(content: object) -> str:
    if isinstance(content, list):  # Typed parts, as for a model that also takes images.
        return "".join(_content(part.get("text") if isinstance(part, Mapping) else part) for part in content)
    return content if isinstance(content, str) else ""


def _shown(turns: Sequence[Turn]) -> str:
    if len(turns) == 1:
        return turns[0][1]
    messages = (fill(wording()["message"], {"role": role, "content": text}) for role, text in turns)
    return str(wording()["separator"]).join(messages)
