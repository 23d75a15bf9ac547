"""Which models are the same or related, going by their names and `families.toml`."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from longform.bundled_files import bundled_toml
from longform.messages import ModelId


def families(model: ModelId) -> list[str]:
    name = last_part(model.name).lower()
    return [
        family
        for family, pattern in _known()["families"].items()
        if re.search(f"(?<![a-z])(?:{pattern})", name)
    ]


def unsigned(text: str, writers: Iterable[ModelId], mask: str) -> str:
    """With `mask` for the names in a line like "I'm Claude, an AI made by Anthropic". A character stays."""
    own = "|".join(family for writer in writers for family in families(writer)) or "(?!)"
    makers = "|".join(sorted(_known()["publishers"], key=len, reverse=True))
    names = re.compile(rf"(?<![a-z])(?:(?:chat)?(?:{own})|(?<=by )(?:{makers}))(?![a-z])", re.IGNORECASE)
    lines = text.splitlines(keepends=True)

    def hide(found: re.Match[str]) -> str:
        return found[0] if found[0] in _known()["ordinary_words"] else mask

    return "".join(names.sub(hide, one) if re.search(_known()["about_ai"], one) else one for one in lines)


def canonical_name(model: ModelId) -> str:
    """The same for one model by any route, and different for two owners' models of one name."""
    return model.fingerprint or _plain_name(model)


def _plain_name(model: ModelId) -> str:
    names = []
    for name in model.name.split("+") if model.provider == "panel" else [model.name]:
        *owners, last = name.lower().split("/")
        own = [owner for owner in owners if owner not in _known()["publishers"] + _known()["gateways"]]
        names.append("/".join([*own, last.replace(".", "-")]))
    return "+".join(sorted(names))


def too_small_to_judge(model: ModelId) -> bool:
    return bool(re.search(_known()["no_signal"], model.name.lower()))


def kinship_warnings(writer: ModelId, judges: Iterable[ModelId], role: str = "writer") -> list[str]:
    """A warning for each judge that is the writer, or of its family. `role` is its part in a pipeline."""
    found = []
    for judge in judges:
        ours, theirs = last_part(judge.name), last_part(writer.name)
        shared = [family for family in families(judge) if family in families(writer)]
        weights = judge.fingerprint and writer.fingerprint
        same = (
            judge.fingerprint == writer.fingerprint if weights else _plain_name(judge) == _plain_name(writer)
        )
        if same:
            relation = f"{ours} judges its own writing"
        elif shared:
            relation = f"The judge {ours} and the {role} {theirs} are of one family, {shared[0]}"
        else:
            continue
        found.append(f"{relation}, so the scores may be generous. Check with a judge from another family.")
    return found


def last_part(name: str) -> str:
    """A model's name without its owner or its folder, which differs from machine to machine."""
    return re.split(r"[/\\]", name.rstrip("/\\"))[-1]


@cache
def _known() -> dict[str, Any]:
    return bundled_toml(Path(__file__).with_name("families.toml"))
