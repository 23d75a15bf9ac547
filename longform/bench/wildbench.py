"""WildBench's files (allenai/WildBench), apart from its pairwise results."""

from typing import Any

from longform.bench.figures import label_key
from longform.bench.rows import BenchRow, json_list, plain_number
from longform.bench.verdicts import BenchVerdicts, JudgedTask
from longform.judging.replies import as_score
from longform.messages import Message, Sampler
from longform.story import Premise

SAMPLER = Sampler(temperature=0, top_p=1)
MAX_TOKENS = 4_096
ID = ("session_id", "id")
MODEL = ("model_test", "generator")


def task(row: BenchRow) -> Premise:
    turns = row.require("conversation_input")
    if not isinstance(turns, list) or not turns:
        raise row.error("'conversation_input' should be a list of turns")
    *history, last = (_turn(BenchRow(f"{row.place}, turn {n}", turn)) for n, turn in enumerate(turns, 1))
    if last.role != "user" or not last.content.strip():
        raise row.error("its conversation does not end with a message from the user")
    secondary = row.get("secondary_tags") or []
    tags = [
        row.label("primary_tag"),
        *(secondary if isinstance(secondary, list) else str(secondary).split(",")),
    ]
    details = {
        "tags": [str(tag) for tag in tags if tag],
        # The benchmark's scripts file results under `session_id`, and look tasks up by `id`.
        "alias": row.id(*reversed(ID)),
        "guide": row.guide("checklist", "checklist"),
    }
    return Premise(
        id=row.id(*ID), text=last.content, category=tags[0], history=tuple(history), details=details
    )


def _turn(row: BenchRow) -> Message:
    role = label_key(row.label("role"))
    if role not in ("system", "user", "assistant"):
        raise row.error(f"the role {role!r:.40} is not user, assistant or system")
    return Message.model_validate({"role": role, "content": row.optional_text("content") or ""})


def response(row: BenchRow, task: Premise) -> str | None:
    return _first(row, row.require("output"))


def _first(row: BenchRow, output: Any) -> str | None:
    if isinstance(output, list):
        output = output[0] if output else None
    if not isinstance(output, str | None):
        raise row.error(f"a response should be text, not {output!r:.40}")
    return output


def judgment(row: BenchRow, task: Premise) -> JudgedTask:
    row.require("score", "parsed_result")
    parsed = given if isinstance(given := row.get("parsed_result"), dict) else {}
    score = as_score(parsed.get("score") if row.get("score") is None else row.get("score"))
    output = _first(row, row.get("model_output"))
    chars = str(row.get("output_chars"))  # Stands in for the response in files that were trimmed to size.
    length = len(output) if output is not None else int(chars) if chars.isdecimal() else None
    comments = {name: str(parsed.get(name, "")) for name in ("strengths", "weaknesses")}
    return JudgedTask(task, score, "judge: unreadable", {}, output, length, comments)


def export_responses(sheet: BenchVerdicts) -> str:
    return json_list(
        {
            "session_id": item.task.id,
            "chat_history": [*(turn.content for turn in item.task.history), item.task.text],
            "output": [item.response],
            "generator": sheet.model,
        }
        for item in sheet.items
        if item.response is not None
    )


def export_judgments(sheet: BenchVerdicts) -> str:
    def record(item: JudgedTask, score: str) -> dict[str, Any]:
        comments = {name: item.comments.get(name, "") for name in ("strengths", "weaknesses")}
        output = {"output_chars": item.length} if item.response is None else {"model_output": item.response}
        return {
            "session_id": item.task.id,
            "parsed_result": comments | {"score": score},
            "model_test": sheet.model,
            "score": score,
            **output,
        }

    return json_list(record(item, str(plain_number(item.score))) for item in sheet.items if item.score)
