"""Hiding a writer's name where its text gives it away.

A name such as `quill-7b` or `deepseek-chat` is hidden wherever it stands. One such as `base`, `Hope` or `2`
may be part of the story, which a gap would damage and give away. It is hidden only where the text introduces
itself by it.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from longform.bundled_files import bundled_toml
from longform.display.wording import printable
from longform.messages import ModelId
from longform.providers.families import families, last_part, unsigned
from longform.store.locate import short_name

HIDDEN = "[name hidden]"


def blinder(writers: Mapping[str, ModelId]) -> Callable[[str], str]:
    """What to pass each text through, given each run's name and writer."""
    names = {
        name
        for run, writer in writers.items()
        for name in (run, writer.name, short_name(writer), last_part(writer.name))
    }
    identifiers = {name for name in names if _is_identifier(name)}
    introductions = bundled_toml(Path(__file__).with_suffix(".toml"))["introductions"]
    anywhere = re.compile(rf"(?<![a-z0-9])(?:{_any_of(identifiers)})(?![a-z0-9])", re.IGNORECASE)
    introduced = re.compile(
        rf"(?<![a-z])((?:{_any_of(introductions)})[ *]*)({_any_of(names - identifiers)})(?![a-z0-9'’])",
        re.IGNORECASE,
    )

    def hide(found: re.Match[str]) -> str:
        """There is a name in "I am Base", and none in "I am new here"."""
        introduction, name = found.groups()
        return introduction + HIDDEN if name[0].isupper() or "-" in name else found[0]

    def blind(text: str) -> str:
        text = introduced.sub(hide, anywhere.sub(HIDDEN, text))
        return printable(unsigned(text, writers.values(), HIDDEN))

    return blind


def _is_identifier(name: str) -> bool:
    """Whether it joins letters to digits or signs, or a family's name to more, as no word of a story does."""
    if " " in name or not any(map(str.isalpha, name)):
        return False
    return bool(re.search(r"[\d/_:]", name) or ("-" in name and families(ModelId(provider="", name=name))))


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(filter(None, words), key=len, reverse=True))) or "(?!)"
