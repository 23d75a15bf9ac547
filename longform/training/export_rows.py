"""Rows in the conversational forms that TRL reads.

The prompt is apart from the reply, so the loss never falls on an earlier turn. Every column has one type and
no null, since `datasets` takes a file's types from its first rows.
"""

import json
import re
from collections.abc import Iterable
from typing import Any

from longform.store.locate import short_name
from longform.store.records import Judging
from longform.training.export_pool import Example

Row = dict[str, Any]
_SURROGATE = re.compile("[\ud800-\udfff]")


def completion_row(one: Example, label: bool | None = None) -> Row:
    """For SFT or, with a label, for KTO."""
    return {
        "prompt": _prompt(one),
        "completion": [_message("assistant", one.text)],
        **({} if label is None else {"label": label}),
        **_about(one),
        **_origin(one),
    }


def pair_row(chosen: Example, rejected: Example) -> Row:
    return {
        "prompt": _prompt(chosen),
        "chosen": [_message("assistant", chosen.text)],
        "rejected": [_message("assistant", rejected.text)],
        **_about(chosen, "chosen_"),
        **_about(rejected, "rejected_"),
        **_origin(chosen),
    }


def as_lines(rows: Iterable[Row], judging: Judging) -> str:
    judged = {"judge_model": short_name(judging.judge), "rubric": judging.rubric_name}
    return "".join(json.dumps(row | judged) + "\n" for row in rows)


def _message(role: str, content: str) -> dict[str, str]:
    """Half a surrogate pair, which a server can send, would make Arrow refuse the whole file."""
    return {"role": role, "content": _SURROGATE.sub("\ufffd", content)}


def _prompt(one: Example) -> list[dict[str, str]]:
    return [_message(message.role, message.content) for message in one.messages]


def _about(one: Example, side: str = "") -> Row:
    return {
        f"{side}score": one.score,
        f"{side}model": short_name(one.model),
        f"{side}sample": one.sample,
        f"{side}defects": ",".join(defect.kind for defect in one.defects.found),
    }


def _origin(one: Example) -> Row:
    story = one.fork.story
    return {
        "story": story.id,
        "story_key": f"{story.premise.id}#{story.iteration}",
        "premise_id": story.premise.id,
        "chapter": one.fork.chapter,
        "prompt_rebuilt": one.attempt is None,
    }
