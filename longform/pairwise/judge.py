"""Asking a judge which of two texts is better, on WildBench's five-point scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Literal

from longform.bundled_files import RUBRICS
from longform.calls.question import Question, key_for
from longform.files import read_toml
from longform.judging.guides import TEXT, object_schema
from longform.judging.replies import reply_reader
from longform.messages import Choice, Message, ModelId, Record, Request, Sampler
from longform.pairwise.choice import CHOICES, read_choice
from longform.store.records import Judging
from longform.templates import fence, fill, placeholders

SCHEMA = object_schema({"analysis": TEXT, "choice": {"type": "string", "enum": list(CHOICES)}})
FORM = (Choice("Analysis: "), Choice("\n\nChoice: ", tuple(CHOICES)))

_Section = Annotated[str, placeholders(required=["text"])]


class KindWording(Record):
    instructions: str
    texts: Annotated[str, placeholders("chapter_number", required=["a", "b"])]


class ContextWording(Record):
    premise: _Section
    history: _Section
    turn: Annotated[str, placeholders("role", required=["text"])]
    query: _Section
    checklist: _Section


class PairWording(Record):
    """Every word that the judge is told. Store a copy beside the verdicts, so that they stay readable."""

    scale: str
    answer: Annotated[str, placeholders("scale")]
    json_answer: Annotated[str, placeholders("scale")]
    context: ContextWording
    story: KindWording
    chapter: KindWording
    task: KindWording


@cache
def bundled_pair_wording() -> PairWording:
    return read_toml(RUBRICS / "methods" / "pairwise.toml", PairWording)


@dataclass(frozen=True)
class PairContext:
    """What the two texts are, and what they answer. Empty parts are left out of the message."""

    kind: Literal["story", "chapter", "task"]
    premise: str = ""
    chapter: int | None = None
    history: Sequence[Message] = ()
    query: str = ""
    checklist: Sequence[str] = ()


class PairJudge(Record):
    """A judge and how it is asked. It holds no address or key, so it can be stored."""

    model: ModelId
    sampler: Sampler
    structured: bool = False
    instructions: PairWording

    def asks_like(self, judging: Judging) -> bool:
        return (self.model, self.sampler, self.structured) == (
            judging.judge,
            judging.sampler,
            judging.structured,
        )

    def question(
        self, context: PairContext, a: str, b: str, *, story: str, step: str, max_tokens: int = 8_000
    ) -> Question[int]:
        """One order of a pair, with both texts whole. The answer is 2 if `a` is much better, down to -2.

        `story` and `step` only say where the call is filed.
        """
        request = Request(
            messages=(Message(role="user", content=self._message(context, a, b)),),
            sampler=self.sampler,
            schema=SCHEMA if self.structured else None,
            max_tokens=max_tokens,
            form=FORM if self.model.provider == "hf" else (),
        )
        read = reply_reader(lambda said: read_choice(said, judged=f"{a}\n{b}"))
        return Question(key_for(self.model, request, story, step), request, read)

    def _message(self, context: PairContext, a: str, b: str) -> str:
        told, parts = self.instructions, self.instructions.context
        wording = {"story": told.story, "chapter": told.chapter, "task": told.task}[context.kind]
        turns = (fill(parts.turn, {"role": turn.role, "text": turn.content}) for turn in context.history)
        sections = (
            (parts.premise, "premise", context.premise),
            (parts.history, "conversation", "\n\n".join(turns)),
            (parts.query, "request", context.query),
            (parts.checklist, "checklist", "\n".join(f"- {item}" for item in context.checklist)),
        )
        texts = {"a": fence("text_a", a), "b": fence("text_b", b), "chapter_number": context.chapter}
        return "".join(
            [
                wording.instructions,
                *(fill(form, {"text": fence(label, text)}) for form, label, text in sections if text.strip()),
                fill(wording.texts, texts),
                fill(told.json_answer if self.structured else told.answer, {"scale": told.scale}),
            ]
        )
