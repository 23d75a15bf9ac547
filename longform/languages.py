"""The languages that stories can be asked for in, and what asking adds to a prompt.

English is `None` wherever a language is stored or passed on, and adds nothing.
"""

import difflib
import functools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from longform.bundled_files import PROMPTS, bundled_toml
from longform.errors import InputError, flag
from longform.templates import fill
from slop.language import name_of
from slop.language.scripts import Unit as Unit
from slop.language.table import table

ENGLISH = "en"
_SCRIPT_AND_REGION = re.compile(r"(-(latn|hans|hant|cyrl))?(-([a-z]{2}|\d{3}))?")
_WORDS_ASKED = re.compile(r"(\d|\{chapter_words\})\s+words\b")


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    """As a model is told it."""
    tokens: float
    """The tokens in one word or `unit`, over those in an English word."""
    unit: str = ""
    """What lengths are counted in, if not words."""
    length: float = 1.0
    """So many units tell about as much as one English word."""

    def equivalent(self, english_words: int) -> int:
        return round(self.length * english_words)

    def told(self, what: Literal["write", "count", "judge", "check"]) -> str:
        """The words to put after a prompt."""
        if self.code == ENGLISH:
            return ""
        return fill(_data()["wording"][what], {"name": self.name, "unit": self.unit})

    def asking(self, prompt: str, premise: str = "") -> str:
        """An English prompt that asks for this language, and gives lengths in its unit. The premise stays."""
        if self.unit:
            parts = prompt.split(premise) if premise else [prompt]
            prompt = premise.join(_WORDS_ASKED.sub(rf"\1 {self.unit}", part) for part in parts)
        return prompt + self.told("write") + self.told("count") * bool(self.unit)

    def own_file(self, bundled: Path) -> Path:
        """The version of a bundled file of prompts that is in this language; else the file itself."""
        own = PROMPTS / self.code / bundled.name
        return own if bundled.is_relative_to(PROMPTS) and own.is_file() else bundled


@functools.cache
def language(code: str | None) -> Language:
    code = code or ENGLISH
    if code not in _codes().values():
        raise InputError(f"The run is in the unknown language {code!r}. Upgrade longform.")
    known = {"name": name_of(code), "tokens": _data()["other_tokens"]} | _data()["languages"].get(code, {})
    return Language(code, **{key: value for key, value in known.items() if key != "also"})


def code_for(typed: str) -> str:
    """The code for a language as people type it: zh, zh-CN, de_DE.UTF-8, German. Else raises `ValueError`."""
    codes = _codes()
    name = re.sub(r"[\s_]+", "-", typed.strip().lower()).partition(".")[0]
    first = name.partition("-")[0]
    if name not in codes and _SCRIPT_AND_REGION.fullmatch(name, len(first)):
        name = next(filter(codes.__contains__, [name.rpartition("-")[0], first]), name)
    if name in codes:
        return codes[name]
    close = difflib.get_close_matches(name[:40], codes, n=1, cutoff=0.8)
    advice = f"Give its two-letter code or its name, such as {close[0] if close else 'zh, de or Japanese'}"
    raise ValueError(f"{typed[:40]!r} is not a language that longform knows. {advice}")


def checked_code(typed: object) -> object:
    """`code_for`, as the validator of a field that may be unset."""
    return code_for(typed) if isinstance(typed, str) else typed


def given_code(typed: str | None) -> str | None:
    """The code to store for the option's value, where no options record has checked it."""
    try:
        return None if typed is None else stored_code(code_for(typed))
    except ValueError as error:
        raise InputError(f"{flag('language')}: {error}.") from None


def unit_in(code: str) -> Unit:
    return "characters" if language(code).unit else "words"


def stored_code(code: str | None) -> str | None:
    return None if code == ENGLISH else code


def base_code(code: str | None) -> str | None:
    """Without its script, as `slop.language` names languages."""
    return code and code.partition("-")[0]


@functools.cache
def _data() -> dict[str, Any]:
    return bundled_toml(PROMPTS / "languages.toml")


@functools.cache
def _codes() -> dict[str, str]:
    """By each way to name a language."""
    names = {code: [name.replace(" ", "-")] for code, name in table()["names"].items()}
    for code, known in _data()["languages"].items():
        names[code] = [*names.get(code, ()), *known["also"]]
    return {name.lower(): code for code, own in names.items() for name in (code, *own)}
