"""Asking a judge which of two texts is better, on WildBench's five-point scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Literal, Self

from longform.bundled_files import RUBRICS
from longform.calls.models import Models
from longform.calls.question import Answer, input_estimate
from longform.files import read_toml
from longform.judging.judge import TEXT, Judge, object_schema
from longform.judging.replies import reply_reader
from longform.messages import Choice, Message, ModelId, Record, Sampler
from longform.options import JUDGE_MAX_TOKENS
from longform.pairwise.choice import CHOICES, read_choice
from longform.stats.reward import with_margin
from longform.store.records import Key
from longform.story import Failure
from longform.templates import fence, fill, placeholders

SCHEMA = object_schema({"analysis": TEXT, "choice": {"type": "string", "enum": list(CHOICES)}})
FORM = (Choice("Analysis: "), Choice("\n\nChoice: ", tuple(CHOICES)))

VERDICT_TOKENS = 350
"""For the 250 words that are asked for at most."""
REPLY_ROOM = 600
"""Tokens of a window that the verdict needs."""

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
    story: str
    """With `step`, where the calls are filed. No run's name is in a key, so equal texts are paid for once."""
    step: str
    premise: str = ""
    chapter: int | None = None
    history: Sequence[Message] = ()
    query: str = ""
    checklist: Sequence[str] = ()


class PairJudging(Record):
    """A judge with its wording, as it is stored."""

    model: ModelId
    sampler: Sampler
    structured: bool = False
    instructions: PairWording

    def judge(self, window: int | None = None, max_tokens: int = JUDGE_MAX_TOKENS) -> Judge:
        return Judge(self.model, self.sampler, self.structured, window, max_tokens)

    @classmethod
    def by(cls, judge: Judge, wording: PairWording) -> Self:
        return cls(
            model=judge.model, sampler=judge.sampler, structured=judge.structured, instructions=wording
        )


@dataclass(frozen=True)
class BothOrders:
    """What a judge said of two texts: with A shown first, then with B first."""

    outcomes: tuple[int | Failure, ...]
    """From A's side: 2 if A is much better, down to -2. Or why the judge gave no verdict."""
    lengths: tuple[int, int]
    replies: tuple[str, ...]
    keys: tuple[Key, ...]
    too_long: bool
    """The texts do not fit the judge's window, so they are not sent."""

    def verdicts(self, margin: int | None = None) -> list[int]:
        """Both verdicts or none, since one order alone carries the judge's bias for a position."""
        found = [with_margin(one, *self.lengths, margin) for one in self.outcomes if isinstance(one, int)]
        return found if len(found) == 2 else []

    @property
    def missing(self) -> list[Key]:
        return [key for key, one in zip(self.keys, self.outcomes, strict=True) if isinstance(one, Failure)]


async def compare_texts(
    models: Models, judge: Judge, wording: PairWording, context: PairContext, a: str, b: str
) -> BothOrders:
    """Ask which of two texts is better, in both orders. A text is never cut to fit."""
    questions = [
        judge.question(
            pair_prompt(wording, context, first, second, judge.structured),
            reply_reader(partial(read_choice, judged=f"{first}\n{second}")),
            story=context.story,
            step=context.step,
            usual_tokens=VERDICT_TOKENS,
            schema=SCHEMA,
            form=FORM,
        )
        for first, second in ((a, b), (b, a))
    ]
    too_long = False
    if judge.window and (tokens := input_estimate(questions[0].request) + REPLY_ROOM) > judge.window:
        overflow = Failure(
            "overflow", f"It takes about {tokens:,} tokens, and the window is {judge.window:,}."
        )
        found = [one if isinstance(one, Answer) else overflow for one in map(models.stored, questions)]
        too_long = True
    else:
        found = await models.each(models.ask(question) for question in questions)
    signed = zip((1, -1), found, strict=True)
    return BothOrders(
        outcomes=tuple(sign * one.value if isinstance(one, Answer) else one for sign, one in signed),
        lengths=(len(a), len(b)),
        replies=tuple(one.reply.text for one in found if isinstance(one, Answer)),
        keys=tuple(question.key for question in questions),
        too_long=too_long,
    )


def pair_prompt(told: PairWording, context: PairContext, a: str, b: str, as_json: bool = False) -> str:
    parts = told.context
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
            fill(told.json_answer if as_json else told.answer, {"scale": told.scale}),
        ]
    )
