"""Reads `quirks.toml`, which explains each field."""

import re
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from longform.bundled_files import bundled_toml
from longform.messages import Record


class Quirks(Record):
    refuses: tuple[str, ...] = ()
    exclusive: tuple[str, str] | None = None
    limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    output_limit: int | None = None
    effort: Literal["reasoning_effort", "reasoning", "adaptive", "budget"] = "reasoning_effort"
    cache: Literal["none", "key", "breakpoint", "cache_control"] = "none"
    cache_minimum: int = 1024
    fields: dict[str, Any] = Field(default_factory=dict)


@cache
def tables() -> dict[str, Any]:
    return bundled_toml(Path(__file__).with_name("quirks.toml"))


@cache
def quirks_of(name: str, dialect: str = "openai-compatible") -> Quirks:
    found = dict(tables()["dialect"][dialect])
    for rule in tables()["model"]:
        if dialect in rule.get("dialects", [dialect]) and re.search(rule["match"], name.lower()):
            refuses = [*found["refuses"], *rule.get("refuses", [])]
            found |= {key: value for key, value in rule.items() if key not in ("match", "dialects")}
            found["refuses"] = refuses
    return Quirks(**found)
