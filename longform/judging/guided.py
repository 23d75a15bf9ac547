"""What the criteria, checklist and reference methods share: the message, the request and the scale."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, StringConstraints, model_validator

from longform import files
from longform.calls.models import Models
from longform.calls.question import Answer, Unanswered
from longform.errors import InputError
from longform.hashing import digest
from longform.judging.judge import COLD, TEXT, object_schema
from longform.judging.method import Method, Part
from longform.judging.replies import HIGHEST, LOWEST, Reading, read_verdict
from longform.messages import Choice, Hashed, Message, Sampler
from longform.options import JUDGE_MAX_TOKENS
from longform.store.records import Judging, Run
from longform.story import Failure, Premise, Story
from longform.templates import fence, fill, placeholders, suggest

MARK_TO_SCORE = 10
"""A 1-10 score times this is on the scale of every report."""
_SCORES = range(LOWEST, HIGHEST + 1)
_SHARED = ("premise", "category", "history", "checklist", "dimensions", "type")
_TEXT = ("reference", "chapter_number", "n_chapters")


@dataclass(frozen=True)
class Layout:
    """The fields of a reply, in order. The last score is the one that counts."""

    comments: tuple[str, ...]
    scores: tuple[str, ...] = ("score",)
    lists: tuple[str, ...] = ()

    def schema(self) -> dict[str, Any]:
        return object_schema(
            {name: {"type": "array", "items": TEXT} for name in self.lists}
            | dict.fromkeys(self.comments, TEXT)
            | {name: {"type": "integer", "enum": list(_SCORES)} for name in self.scores}
        )

    def form(self) -> tuple[Choice, ...]:
        """The same object as blanks to fill in, for a judge whose tokens we choose among."""
        parts, lead = [], "{"
        for name in (*self.lists, *self.comments):
            parts.append(Choice(f'{lead}"{name}": "'))
            lead = '", '
        for name in self.scores:
            parts.append(Choice(f"{lead}{json.dumps(name, ensure_ascii=False)}: ", tuple(map(str, _SCORES))))
            lead = ", "
        return (*parts, Choice("}", ("",)))


class AnswerType(Hashed):
    """A kind of task, and the dimensions on which it is scored."""

    format_1 = "subcategories categories"

    dimensions: tuple[str, ...] = Field(min_length=1)
    subcategories: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    """Used when a task's subcategory is unknown."""


class MethodWording(Hashed):
    """A method's wording. A prompt is `instructions`, `context`, `chapter` or `story`, and `question`."""

    format_1 = "story_weight sampler derive story json_question overall dimensions types"

    name: str = Field(min_length=1)
    method: Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
    story_weight: float = Field(default=0, ge=0, le=1_000_000)
    sampler: Sampler = COLD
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
    def _can_be_asked(self) -> Self:
        if self.story_weight and not self.story:
            raise ValueError("story_weight is above 0, so it needs a `story` part. Add one, or set it to 0")
        for name in (name for kind in self.types.values() for name in kind.dimensions):
            if name not in self.dimensions:
                raise ValueError(f"no dimension is named {name!r}. {suggest(name, self.dimensions)}")
        return self

    def answer_type(self, category: str, subcategory: str) -> tuple[str, tuple[str, ...]]:
        """A task's type, and its dimensions."""
        claims = [name for name, kind in self.types.items() if subcategory in kind.subcategories]
        claims += [name for name, kind in self.types.items() if category in kind.categories]
        name = next(iter([*claims, *self.types]), "")
        return name, self.types[name].dimensions if self.types else tuple(self.dimensions)


class GuidedMethod(Method):
    """A method that gives marks of 1-10, and judges each premise by a guide of its own."""

    lack: ClassVar[Failure | None] = None
    """Why a premise without a guide has no verdict. `None` for a method that needs none."""
    needs: ClassVar[tuple[str, ...]] = ()
    """The placeholders that the judge must be shown."""
    needs_keys: ClassVar[tuple[str, ...]] = ()
    """The optional keys that its wording file must have."""
    usual_tokens: ClassVar[int] = 400
    """About what its instructions ask for. Not measured."""

    def __init__(self, judging: Judging, run: Run, max_tokens: int = JUDGE_MAX_TOKENS) -> None:
        super().__init__(judging, run, max_tokens)
        self.wording = MethodWording.model_validate(judging.rubric)
        self.story_weight = self.wording.story_weight

    @classmethod
    def load(cls, path: Path) -> dict[str, Any]:
        wording = files.read_toml(path, MethodWording, {"name": path.stem})
        for key in cls.needs_keys:
            if not getattr(wording, key):
                raise InputError(f"{path}: the {wording.method} method needs `{key}`. Add it.")
        for body in filter(None, (wording.chapter, wording.story)):
            for needed in cls.needs:
                if needed not in wording.instructions + wording.context + body + wording.question:
                    raise InputError(f"{path}: the judge would never see {needed}. Put it back.")
        return wording.model_dump()

    def lacks_guide(self, premise: Premise) -> bool:
        return self.lack is not None and not self.judging.guides.get(premise.id)

    def guide(self, story: Story) -> Any:
        """The guide for a story's premise. Raises `Unanswered` if there is none."""
        if self.lack and self.lacks_guide(story.premise):
            raise Unanswered(self.lack)
        return self.judging.guides.get(story.premise.id)

    def own_guides(self) -> dict[str, Any]:
        """The guides that a benchmark's tasks came with, by premise id."""
        tasks = self.run.premises if self.run.is_benchmark else ()
        return {task.id: task.details["guide"] for task in tasks if task.details.get("guide")}

    async def ask(
        self,
        models: Models,
        story: Story,
        part: Part,
        layout: Layout,
        values: Mapping[str, str],
        *,
        shares_text: bool = False,
    ) -> Answer[Reading]:
        """Ask for a reply in `layout`, with `values` for the wording's own placeholders.

        `shares_text` says that other questions show the same text, which makes it worth caching.
        """
        wording, premise, text = self.wording, story.premise, judged_text(story, part)
        filled = {
            "premise": fence("request", premise.text),
            "history": fence("history", transcript(premise.history)),
            "text": fence("text", text),
            "category": premise.category,
            "chapter_number": part,
            "n_chapters": story.length_told(part),
            **values,
        }
        for_story = fill(wording.instructions + wording.context, filled)
        for_text = for_story + fill(wording.story if part is None else wording.chapter, filled)
        prompt = for_text + fill(
            (self.judge.structured and wording.json_question) or wording.question, filled
        )
        shared = [(for_story, part is not None and story.length_told(part) > 1), (for_text, shares_text)]
        question = self.question(
            story,
            part,
            prompt,
            lambda said: read_verdict(said, layout.scores[-1], layout.scores[:-1], text),
            usual_tokens=self.usual_tokens,
            schema=layout.schema(),
            form=layout.form(),
            cache_breaks=tuple(len(start) for start, reused in shared if reused and start),
            cache_group=0,
        )
        return await models.ask(question)


def judged_text(story: Story, part: Part) -> str:
    return (
        whole_text([chapter.text for chapter in story.chapters]) if part is None else story.chapter(part).text
    )


def whole_text(chapters: Sequence[str]) -> str:
    return "\n\n---\n\n".join(f"# Chapter {number}\n\n{text}" for number, text in enumerate(chapters, 1))


def as_texts(value: object) -> list[str]:
    """A field that should hold text, or a list of texts, as the judge chose to give it."""
    items = value if isinstance(value, list) else [value]
    return [str(item.get("quote", item) if isinstance(item, dict) else item) for item in items if item]


def transcript(turns: Sequence[Message]) -> str:
    return "\n\n".join(f"{turn.role.upper()}: {turn.content}" for turn in turns)


def brief_of(premise: Premise) -> str:
    """All that the writer was told, which is what a guide is derived from and filed under."""
    if not premise.history:
        return premise.text
    return transcript([*premise.history, Message(role="user", content=premise.text)])


def text_key(text: str) -> str:
    return digest(" ".join(unicodedata.normalize("NFC", text).split()))
