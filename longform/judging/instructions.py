"""The wording of the criteria, checklist and reference methods, which is data."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, model_validator

from longform import files
from longform.bundled_files import RUBRICS
from longform.messages import Record, Sampler
from longform.templates import from_toml, placeholders, suggest

FOLDER = RUBRICS / "methods"
BENCHMARKS = {"writingbench": "criteria", "wildbench": "checklist", "alignbench": "reference"}
"""Each benchmark's method. Its name is also that of its instructions, and its runs' `kind`."""

_SHARED = ("premise", "category", "history", "checklist", "dimensions", "type")
_TEXT = ("reference", "chapter_number", "n_chapters")
_NEEDS = {
    "criteria": ["{criterion}"],
    "checklist": ["{checklist}"],
    "reference": ["{reference}", "{dimensions}"],
}


class AnswerType(Record):
    """A kind of task, and the dimensions on which it is scored."""

    dimensions: tuple[str, ...] = Field(min_length=1)
    subcategories: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    """Used when a task's subcategory is unknown."""


class MethodWording(Record):
    """A message is `instructions`, `context`, `chapter` or `story`, and `question`, in that order."""

    name: str = Field(min_length=1)
    method: Literal["criteria", "checklist", "reference"]
    story_weight: float = Field(default=0, ge=0, le=1_000_000)
    sampler: Sampler = Sampler(temperature=0)
    derive: Annotated[str, placeholders(required=["premise"])] = ""
    instructions: Annotated[str, placeholders("dimensions", "type")]
    context: Annotated[str, placeholders(*_SHARED)]
    chapter: Annotated[str, placeholders(*_SHARED, *_TEXT, required=["text"])]
    story: Annotated[str, placeholders(*_SHARED, *_TEXT, required=["text"])] = ""
    question: Annotated[str, placeholders(*_SHARED, "criterion", "scores")]
    json_question: Annotated[str, placeholders(*_SHARED, "criterion", "scores")] = ""
    """In place of `question` under `--judge-json`, where the two differ."""
    overall: str = Field(default="Overall", min_length=1)
    dimensions: dict[str, str] = {}
    types: dict[str, AnswerType] = {}
    """The first is for tasks that no other claims. With none, every dimension is scored."""

    @model_validator(mode="after")
    def _can_be_asked(self, info: ValidationInfo) -> Self:
        if self.story_weight and not self.story:
            raise ValueError("story_weight is above 0, so it needs a `story` part. Add one, or set it to 0")
        if self.method == "reference" and not self.dimensions:
            raise ValueError("the reference method needs a [dimensions] table")
        if self.method != "reference" and not self.derive:
            raise ValueError(f"the {self.method} method needs a `derive` part")
        for name in (name for kind in self.types.values() for name in kind.dimensions):
            if name not in self.dimensions:
                raise ValueError(f"no dimension is named {name!r}. {suggest(name, self.dimensions)}")
        for body in filter(None, (self.chapter, self.story)) if from_toml(info) else ():
            for needed in _NEEDS[self.method]:
                if needed not in self.instructions + self.context + body + self.question:
                    raise ValueError(f"the judge would never see {needed}. Put it back")
        return self

    def answer_type(self, category: str, subcategory: str) -> tuple[str, tuple[str, ...]]:
        """A task's type, and its dimensions."""
        claims = [name for name, kind in self.types.items() if subcategory in kind.subcategories]
        claims += [name for name, kind in self.types.items() if category in kind.categories]
        name = next(iter([*claims, *self.types]), "")
        return name, self.types[name].dimensions if self.types else tuple(self.dimensions)


def load_wording(name_or_path: str) -> MethodWording:
    path = files.find_toml(name_or_path, FOLDER, "method")
    return files.read_toml(path, MethodWording, {"name": path.stem})


def names_instructions(name_or_path: str) -> bool:
    """Whether `--rubric` was given a method's instructions, which say what method they are for."""
    if name_or_path.lower() in (*BENCHMARKS, *BENCHMARKS.values()):
        return True
    path = Path(name_or_path).expanduser()
    return path.is_file() and "method" in files.parse_toml(files.read_text(path, files.TOML_LIMIT), path)
