"""Asking a judge which of two texts is better, on WildBench's five-point scale, and reading its choice."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from typing import Annotated, Literal, Self

from longform.bundled_files import RUBRICS
from longform.calls.json_in_text import json_values
from longform.calls.models import Models
from longform.calls.question import Answer, input_estimate
from longform.files import read_toml
from longform.judging.judge import TEXT, Judge, object_schema
from longform.judging.replies import Unreadable, reply_reader
from longform.languages import language
from longform.messages import Choice, Message, ModelId, Record, Sampler
from longform.options import JUDGE_MAX_TOKENS
from longform.stats.reward import with_margin
from longform.store.records import Key
from longform.story import Failure
from longform.templates import fence, fill, placeholders

CHOICES = {"A++": 2, "A+": 1, "A=B": 0, "B+": -1, "B++": -2}
SCHEMA = object_schema({"analysis": TEXT, "choice": {"type": "string", "enum": list(CHOICES)}})
FORM = (Choice("Analysis: "), Choice("\n\nChoice: ", tuple(CHOICES)))

VERDICT_TOKENS = 350
"""For the 250 words that are asked for at most."""
REPLY_ROOM = 600
"""Tokens of a window that the verdict needs."""

_Section = Annotated[str, placeholders(required=["text"])]
_LABEL = r"(?:my |the )?(final |overall )?(?:choice|verdict|decision|选择|结论)"
_KEY = re.compile(_LABEL, re.I)
_BEFORE_LABEL = r"(?:^[\W\d_]{0,12}|[.,] [*\"']{0,3}|[{,] ?[\"'])"
_LINE = re.compile(rf"{_BEFORE_LABEL}{_LABEL}[*_\"' ]{{0,6}}(?:(?:is\b:?|[:=|>–—-])(.*)|$)", re.I)
_MARK = re.compile(
    r"(?<![A-Z\d])(?:([AB]) ?(\+(?: ?\+)*)|A ?==? ?B|B ?==? ?A)(?![A-Z\d+]| [AB]\b(?! is))", re.I
)
_WORDS = re.compile(
    r"(?:story |chapter |response )?\b([AB]) is (much|slightly) better|\btie\b|neither is better", re.I
)
_HEDGE = re.compile(r"[\s*_`\"'\])]*(?:[?/]|or\b)", re.I)
_DRESS = " \t*_`\"'“”‘’[]()<>|:$"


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
    language: str | None = None
    about: str = ""
    """What a warning calls the pair."""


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
        found = await models.each(models.ask(replace(one, about=context.about)) for one in questions)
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
            language(context.language).told("judge"),
        ]
    )


def read_choice(text: str, judged: str = "") -> int:
    """Read the one choice in a reply, from 2 for A much better to -2, or raise `Unreadable`.

    Pass the compared texts as `judged`: a choice copied from them then gives way to the judge's own.
    A reply cut off inside `A++` looks whole, so the caller must check the stop reason.
    """
    stated = list(_statements(text))
    if not stated:
        last = _plain(text).strip().strip("`").strip().rpartition("\n")[2]
        bare = last.strip(_DRESS + ".")
        if not last.startswith(">") and _MARK.fullmatch(bare):
            return _value(bare)
        raise Unreadable("the reply makes no choice")
    *earlier, (final, said) = stated
    choice = _value(said)
    rivals = {_value_or_none(other) for _, other in earlier} - {choice, None}
    if rivals and not final and rivals - {_value_or_none(other) for _, other in _statements(judged)}:
        raise Unreadable("the reply makes two different choices")
    if _quotes_only(text, judged):
        raise Unreadable("the only choice in the reply is quoted, not the judge's own")
    return choice


def _quotes_only(text: str, judged: str) -> bool:
    """Whether the last choice stands in a sentence copied from the judged text."""
    line = next((line.strip() for line in reversed(text.split("\n")) if _LINE.search(_plain(line))), "")
    return len(line) > 40 and line.strip(_DRESS) in judged


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\\+", "+").replace("\r", "")


def _statements(text: str) -> Iterator[tuple[bool, str]]:
    """Whether each stated choice is called final, and its words. JSON strings are not looked into."""
    for source, value in json_values(text):
        before, _, text = text.partition(source)
        yield from _in_lines(before)
        if not before.rpartition("\n")[2].lstrip().startswith(">"):
            yield from _in_json(value)
    yield from _in_lines(text)


def _in_json(value: object) -> Iterator[tuple[bool, str]]:
    if isinstance(value, list):
        for item in value:
            yield from _in_json(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            label = _KEY.fullmatch(str(key).replace("_", " ").strip())
            if isinstance(item, dict):
                yield from _in_json(item)
            elif label:
                said = " or ".join(map(str, item)) if isinstance(item, list) else str(item)
                yield (label[1] or "").lower() == "final ", _plain(said)


def _in_lines(text: str) -> Iterator[tuple[bool, str]]:
    lines = [line for line in map(str.strip, _plain(text).split("\n")) if line.strip("`") and line[0] != ">"]
    for line, following in pairwise([*lines, ""]):
        for found in _LINE.finditer(line):
            said = (found[2] or "").strip(_DRESS) or following
            # "Choice: a hard one" is prose, but "Choice: C" is a choice, and a wrong one.
            if _opening(said) or (found[2] and " " not in said):
                yield (found[1] or "").lower() == "final ", said


def _opening(said: str) -> re.Match[str] | None:
    said = said.lstrip(_DRESS)
    return _MARK.match(said) or _WORDS.match(said)


def _value(said: str) -> int:
    first = _opening(said)
    if first and not _HEDGE.match(first.string, first.end()):
        # The rest of the line may explain the mark, but not contradict it.
        sentence = re.split(r"\. |[\"'],", first.string)[0]
        meanings = {_meaning(found) for pattern in (_MARK, _WORDS) for found in pattern.finditer(sentence)}
        if len(meanings) == 1 and (value := meanings.pop()) in CHOICES.values():
            return value
    raise Unreadable(f"{said[:40]!r} is not one of {', '.join(CHOICES)}")


def _value_or_none(said: str) -> int | None:
    try:
        return _value(said)
    except Unreadable:
        return None


def _meaning(found: re.Match[str]) -> int:
    if not found[1]:
        return 0
    steps = found[2].count("+") or (2 if found[2].lower() == "much" else 1)
    return steps if found[1].upper() == "A" else -steps
