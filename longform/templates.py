"""Filling in prompts. A prompt's hash is its key in the store, so this output must never change."""

import difflib
import functools
import hashlib
import re
from collections.abc import Iterable, Mapping

from pydantic import AfterValidator, ValidationInfo

_PLACEHOLDER = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)\}")


def fill(template: str, values: Mapping[str, object]) -> str:
    """Replace each known `{name}` in one pass: braces in a value, and all other braces, stay."""
    return _PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), template)


@functools.lru_cache(maxsize=32)  # A story's plan is fenced for each of its chapters.
def fence(label: str, text: str) -> str:
    """Wrap `text` in tags whose code depends on it and is not in it, so it cannot close its own fence."""
    digest = hashlib.sha256(text.encode("utf-8", "surrogatepass"))
    while (code := digest.hexdigest()[:8]) in text:
        digest.update(b"+")
    return f"<{label}-{code}>\n{text}\n</{label}-{code}>"


def placeholders(*known: str, required: Iterable[str] = ()) -> AfterValidator:
    """A field's check that its template uses only `known` placeholders, and all `required` ones.

    It applies to TOML files alone. Stored copies and other programs' templates are taken as they are.
    """

    def check(template: str, info: ValidationInfo) -> str:
        if not from_toml(info):
            return template
        allowed = [*required, *known]
        used = _PLACEHOLDER.findall(template)
        for name in used:
            if name not in allowed:
                choices = [f"{{{choice}}}" for choice in allowed]
                raise ValueError(f"unknown placeholder {{{name}}}. {suggest(f'{{{name}}}', choices)}")
        for name in required:
            if name not in used:
                raise ValueError(f"it must contain {{{name}}}")
        return template

    return AfterValidator(check)


def from_toml(info: ValidationInfo) -> bool:
    """Whether a validator is looking at a file that a person wrote."""
    return bool(info.context and info.context.get("toml"))


def suggest(word: str, choices: Iterable[str]) -> str:
    """The next step after a misspelling."""
    choices = list(choices)
    if close := difflib.get_close_matches(word.lower(), choices, n=1, cutoff=0.7):
        return f"Did you mean {close[0]}?"
    return f"Use one of: {', '.join(choices)}." if choices else "Remove it."
