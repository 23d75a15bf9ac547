"""A check as it is stored. Its findings are not: they are read afresh from the judge's replies."""

import itertools
import tomllib

from longform.bundled_files import PROMPTS
from longform.calls.question import identity
from longform.messages import ModelId, Record, Sampler
from longform.store.disk import now, safe_name
from longform.store.folder import RunFolder
from longform.store.locate import short_name

KIND = "checks"
STORY_KINDS = ("stories", "manuscripts")
"""The kinds of run that can be checked."""


class Instructions(Record):
    """`prompts/continuity.toml` explains each part."""

    chapter: str
    story: str
    part: str
    task: str
    subtype: str
    categories: dict[str, dict[str, str]]

    @property
    def category_of(self) -> dict[str, str]:
        return {subtype: category for category, subtypes in self.categories.items() for subtype in subtypes}


class Check(Record):
    """`checks/NAME.json`: one judge with one set of instructions."""

    name: str = ""
    created: str = ""
    judge: ModelId
    instructions: Instructions
    sampler: Sampler = Sampler()
    structured: bool = False
    window: int | None = None


def load_instructions() -> Instructions:
    return Instructions.model_validate(tomllib.loads((PROMPTS / "continuity.toml").read_text("utf-8")))


def stored_checks(folder: RunFolder) -> list[Check]:
    """Oldest first."""
    return sorted(folder.documents(KIND, Check), key=lambda check: (check.created, check.name))


def choose_check(folder: RunFolder, wanted: Check) -> Check:
    """The stored check that asks the same, or else `wanted` under a name of its own."""
    stored = stored_checks(folder)
    for check in reversed(stored):
        unnamed = check.model_copy(update={"name": "", "created": "", "judge": wanted.judge})
        if unnamed == wanted and identity(check.judge) == identity(wanted.judge):
            return check
    base, taken = short_name(wanted.judge), {check.name.lower() for check in stored}
    names = (safe_name(base if number == 1 else f"{base}_{number}") for number in itertools.count(1))
    name = next(name for name in names if name.lower() not in taken)
    return wanted.model_copy(update={"name": name, "created": now()})
