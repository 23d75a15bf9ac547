"""WildBench: its files and its arithmetic (allenai/WildBench)."""

from collections.abc import Sequence
from typing import Any

from longform.bench.baselines import baseline_rewards
from longform.bench.benchmark import (
    Aggregates,
    BaselineRewards,
    Benchmark,
    BenchVerdicts,
    JudgedTask,
    task_scores,
)
from longform.bench.figures import each, grouped, macro, pooled_mean
from longform.bench.rows import BenchRow, json_list, label_key, plain_number
from longform.files import column_key
from longform.judging.methods.checklist import ChecklistMethod
from longform.judging.replies import as_score
from longform.messages import Message, Sampler
from longform.story import Premise

GROUPS = {
    "Creative Tasks": (0.5, ("Creative Writing", "Editing", "Brainstorming", "Role playing", "Others")),
    "Planning & Reasoning": (1.25, ("Planning", "Reasoning")),
    "Math & Data Analysis": (1.0, ("Math", "Data Analysis")),
    "Information/Advice seeking": (0.75, ("Information seeking", "Advice seeking")),
    "Coding & Debugging": (1.25, ("Coding & Debugging",)),
}
"""WildBench's groups: each one's weight and tags."""

GROUP_WEIGHTS = {name: weight for name, (weight, _) in GROUPS.items()}

_GROUP_OF = {column_key(tag): name for name, (_, tags) in GROUPS.items() for tag in tags}


class WildBench(Benchmark):
    title = "WildBench"
    bounds = (-80.0, 100.0)
    score_name = "WB-Score"
    source = "the v2 test split of the data set allenai/WildBench"
    sampler = Sampler(temperature=0, top_p=1)
    max_tokens = 4_096
    id_fields = ("session_id", "id")
    model_fields = ("model_test", "generator")
    options = ("baseline", "length_margin", "guides")

    def task(self, row: BenchRow) -> Premise:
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
            "alias": row.id(*reversed(self.id_fields)),
            "guide": row.guide(ChecklistMethod.tidy, "checklist"),
        }
        return Premise(
            id=row.id(*self.id_fields),
            text=last.content,
            category=tags[0],
            history=tuple(history),
            details=details,
        )

    def aggregate(self, items: Sequence[JudgedTask]) -> Aggregates:
        bounds = self.bounds
        scores = task_scores(items, lambda score: (score - 5) * 20)
        groups = grouped(scores, (item.task for item in items if item.is_whole), groups_of)
        task_macro = macro([(weight, groups.get(name, {})) for name, weight in GROUP_WEIGHTS.items()], bounds)
        ordered = {name: groups[name] for name in GROUPS if name in groups}
        note = (
            "Task-macro needs a verdict in each of the five groups."
            if groups and task_macro.score is None
            else ""
        )
        return Aggregates(pooled_mean(scores, bounds), {"group": each(ordered, bounds)}, task_macro, note)

    def response(self, row: BenchRow, task: Premise) -> str | None:
        return _first(row, row.require("output"))

    def judgment(self, row: BenchRow, task: Premise) -> JudgedTask:
        row.require("score", "parsed_result")
        parsed = given if isinstance(given := row.get("parsed_result"), dict) else {}
        score = as_score(parsed.get("score") if row.get("score") is None else row.get("score"))
        output = _first(row, row.get("model_output"))
        chars = str(row.get("output_chars"))  # Stands in for the response in files that were trimmed to size.
        length = len(output) if output is not None else int(chars) if chars.isdecimal() else None
        comments = {name: str(parsed.get(name, "")) for name in ("strengths", "weaknesses")}
        return JudgedTask(task, score, "judge: unreadable", {}, output, length, comments)

    def export_responses(self, verdicts: BenchVerdicts) -> str:
        return json_list(
            {
                "session_id": item.task.id,
                "chat_history": [*(turn.content for turn in item.task.history), item.task.text],
                "output": [item.response],
                "generator": verdicts.model,
            }
            for item in verdicts.items
            if item.response is not None
        )

    def export_judgments(self, verdicts: BenchVerdicts) -> str:
        def record(item: JudgedTask, score: str) -> dict[str, Any]:
            comments = {name: item.comments.get(name, "") for name in ("strengths", "weaknesses")}
            output = (
                {"output_chars": item.length} if item.response is None else {"model_output": item.response}
            )
            return {
                "session_id": item.task.id,
                "parsed_result": comments | {"score": score},
                "model_test": verdicts.model,
                "score": score,
                **output,
            }

        return json_list(record(item, str(plain_number(item.score))) for item in verdicts.items if item.score)

    def is_pair(self, row: BenchRow) -> bool:
        return row.has("model_outputs", "winner")

    def rewards(self, verdicts: BenchVerdicts, margin: int | None) -> BaselineRewards | None:
        return baseline_rewards(verdicts, margin, GROUP_WEIGHTS, groups_of)


def groups_of(task: Premise) -> list[str]:
    """The groups that a task counts in: every one that one of its tags reaches."""
    reached = {_GROUP_OF.get(column_key(tag)) for tag in task.details.get("tags", ())}
    return [name for name in GROUPS if name in reached]


def _turn(row: BenchRow) -> Message:
    role = label_key(row.label("role"))
    if role not in ("system", "user", "assistant"):
        raise row.error(f"the role {role!r:.40} is not user, assistant or system")
    return Message.model_validate({"role": role, "content": row.optional_text("content") or ""})


def _first(row: BenchRow, output: Any) -> str | None:
    if isinstance(output, list):
        output = output[0] if output else None
    if not isinstance(output, str | None):
        raise row.error(f"a response should be text, not {output!r:.40}")
    return output


BENCHMARK = WildBench()
