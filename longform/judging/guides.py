"""Guides: the criteria or checklist that a premise is judged by, and asking a judge to derive them."""

import contextlib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from longform.calls.question import Question
from longform.files import column_key
from longform.hashing import digest
from longform.judging.instructions import MethodWording
from longform.judging.marks import Unreadable
from longform.judging.replies import json_values, reply_reader
from longform.messages import Choice, Message, Request
from longform.store.records import Judging, Key
from longform.story import Premise
from longform.templates import fence, fill

BANDS = ("1-2", "3-4", "5-6", "7-8", "9-10")
CRITERION_FIELDS = ("name", "criteria_description", *BANDS)
DERIVED_SIZES = {"criteria": (5, 5), "checklist": (5, 10)}
MOST_GUIDE_ITEMS = 50
TEXT = {"type": "string"}
_LISTED = re.compile(r"^\s*(?:\d+[.)、]|[-*•])\s*(.+[?？])[\s*]*$", re.MULTILINE)

Guide = list[Any]
"""Criteria, each with a name and some or all other `CRITERION_FIELDS`; or questions."""


def tidy_guide(method: str, items: object) -> Guide:
    """A guide in its stored form, whoever wrote it. Raises `ValueError`."""
    what = "criteria" if method == "criteria" else "questions"
    if not isinstance(items, list) or not 0 < len(items) <= MOST_GUIDE_ITEMS:
        raise ValueError(f"it needs a list of 1 to {MOST_GUIDE_ITEMS} {what}")
    if method == "checklist":
        questions = [item.get("question") if isinstance(item, dict) else item for item in items]
        texts = [question.strip() for question in questions if isinstance(question, str)]
        if len(texts) < len(questions) or not any(texts):
            raise ValueError("each question of a checklist must be text")
        return list(filter(None, texts))
    criteria = [_criterion(item) for item in items]
    names = [criterion["name"] for criterion in criteria]
    for place, name in enumerate(names):
        if repeats := names[:place].count(name):
            criteria[place]["name"] = f"{name} ({repeats + 1})"
    return criteria


def _criterion(item: object) -> dict[str, str]:
    if not isinstance(item, dict):
        raise ValueError(f"{item!r:.40} is not a criterion, which has {', '.join(CRITERION_FIELDS)}")
    tables = [item, *(value for value in item.values() if isinstance(value, dict))]
    given = {column_key(str(key)): value for table in tables for key, value in table.items()}
    given.setdefault("criteriadescription", given.get("description"))
    texts = {field: given.get(column_key(field)) for field in CRITERION_FIELDS}
    criterion = {
        field: text.strip() for field, text in texts.items() if isinstance(text, str) and text.strip()
    }
    if "name" not in criterion or len(criterion) == 1:
        raise ValueError(
            f"the criterion {item!r:.60} needs a name, and a criteria_description or score bands"
        )
    return criterion


def transcript(turns: Sequence[Message]) -> str:
    return "\n\n".join(f"{turn.role.upper()}: {turn.content}" for turn in turns)


def brief_of(premise: Premise) -> str:
    """All that the writer was told, which is what a guide is derived from and filed under."""
    if not premise.history:
        return premise.text
    return transcript([*premise.history, Message(role="user", content=premise.text)])


def text_key(text: str) -> str:
    return digest(" ".join(unicodedata.normalize("NFC", text).split()))


def object_schema(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(properties),
        "additionalProperties": False,
    }


def derive_question(judging: Judging, premise: Premise, max_tokens: int) -> Question[Guide]:
    """Its key leaves out the judge, so whichever judge asks first has answered for all of them."""
    wording, brief = MethodWording.model_validate(judging.rubric), brief_of(premise)
    method = wording.method
    item = object_schema(dict.fromkeys(CRITERION_FIELDS, TEXT)) if method == "criteria" else TEXT
    request = Request(
        messages=(Message(role="user", content=fill(wording.derive, {"premise": fence("premise", brief)})),),
        sampler=judging.sampler,
        schema=object_schema({method: {"type": "array", "items": item}}) if judging.structured else None,
        max_tokens=max_tokens,
        form=_form(method) if judging.judge.provider == "hf" else (),
    )
    key = Key(story=f"premise-{text_key(brief)}", step=f"derive-{method}", asked=digest(wording.derive))
    return Question(key, request, reply_reader(lambda text: _read(method, text), f"derived {method}"))


def _read(method: str, text: str) -> Guide:
    values = [value for _, value in json_values(text)]
    lists = [v for value in values for v in (value.values() if isinstance(value, dict) else [value])]
    least, most = DERIVED_SIZES[method]
    problem = "the reply holds no list"
    for items in [_LISTED.findall(text), values, *lists]:
        if isinstance(items, list) and items:
            with contextlib.suppress(ValueError):
                guide = tidy_guide(method, items)
                whole = method == "checklist" or all(len(one) == len(CRITERION_FIELDS) for one in guide)
                if whole and least <= len(guide) <= most:
                    return guide
            problem = f"it is not a list of {least if least == most else f'{least} to {most}'} whole items"
    raise Unreadable(problem)


def _form(method: str) -> tuple[Choice, ...]:
    size = DERIVED_SIZES[method][0]
    if method == "checklist":
        return (Choice('["'), *[Choice('", "')] * (size - 1), Choice('"]', ("",)))
    rest = [Choice(f'", "{field}": "') for field in CRITERION_FIELDS[1:]]
    openings = ['[{"name": "', *['"},\n{"name": "'] * (size - 1)]
    return (*(part for opening in openings for part in (Choice(opening), *rest)), Choice('"}]', ("",)))


def stand_in(method: str, premise: Premise) -> Guide:
    """A guide of about the usual length, for forecasting the cost of one that does not exist yet."""
    line = f"{premise.id}{' the' * 30}"
    return tidy_guide(
        method, [dict.fromkeys(CRITERION_FIELDS, line)] * 5 if method == "criteria" else [line] * 8
    )
