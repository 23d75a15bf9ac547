"""AlignBench: its files and its arithmetic (THUDM/AlignBench)."""

from collections.abc import Sequence
from typing import Any

from longform.bench.benchmark import Aggregates, Benchmark, BenchVerdicts, JudgedTask, task_scores
from longform.bench.figures import each, grouped, macro
from longform.bench.rows import BenchRow, as_given, json_lines, plain_number
from longform.judging.guided import text_key
from longform.judging.replies import as_score
from longform.messages import Sampler
from longform.story import Premise

OVERALL = "综合得分"
_EXACT = ("数学计算", "逻辑推理", "基本任务", "中文理解", "专业能力")
"""The categories that are answered at temperature 0.1."""
SIDES = {
    "reasoning": ("数学计算", "逻辑推理"),
    "language": ("基本任务", "中文理解", "综合问答", "文本写作", "角色扮演", "专业能力"),
}
"""The two halves of the overall score, each with its categories."""


class AlignBench(Benchmark):
    title = "AlignBench"
    bounds = (1.0, 10.0)
    source = "data/data_v1.1_release.jsonl from github.com/THUDM/AlignBench"
    sampler = Sampler(temperature=0.7)
    id_fields = ("question_id",)
    model_fields = ("model_id",)
    judgments_hold_tasks = True

    def task(self, row: BenchRow) -> Premise:
        category = row.text("category").strip()
        return Premise(
            id=row.id(*self.id_fields),
            text=row.text("question"),
            category=category,
            sampler=Sampler(temperature=0.1) if category in _EXACT else self.sampler,
            details={
                "subcategory": row.label("subcategory"),
                "guide": {"chapters": [row.text("reference")]}
                if row.get("reference") not in (None, "")
                else None,
                "evidences": row.get("evidences"),
            },
        )

    def aggregate(self, items: Sequence[JudgedTask]) -> Aggregates:
        bounds = self.bounds
        categories = grouped(task_scores(items), (item.task for item in items), lambda task: [task.category])
        sides = {
            side: [(1 / len(names), categories.get(name, {})) for name in names]
            for side, names in SIDES.items()
        }
        known = [name for names in SIDES.values() for name in names]
        ordered = {name: categories[name] for name in (*known, *categories) if name in categories}
        dimensions = {
            name: {item.task.id: item.marks_for([name]) for item in items if name in item.marks}
            for name in dict.fromkeys(name for item in items for name in item.marks)
        }
        notes = []
        if absent := [name for name in known if not any(categories.get(name, {}).values())]:
            notes.append(f"The overall score needs all eight categories, and lacks {', '.join(absent)}.")
        if unknown := [name for name in categories if name not in known]:
            notes.append(
                f"These are not AlignBench's categories, so it leaves them out: {', '.join(unknown)}."
            )
        return Aggregates(
            macro([group for groups in sides.values() for group in groups], bounds, fixed_sizes=True),
            {
                "side": {side: macro(groups, bounds, fixed_sizes=True) for side, groups in sides.items()},
                "category": each(ordered, bounds),
                "dimension": each(dimensions, bounds),
            },
            note=" ".join(notes),
        )

    def response(self, row: BenchRow, task: Premise) -> str | None:
        """Read an answer. Some questions changed between releases, and an answer to the old one is none."""
        answer = row.optional_text("answer")
        return answer if text_key(row.label("question") or task.text) == text_key(task.text) else None

    def judgment(self, row: BenchRow, task: Premise) -> JudgedTask:
        """Read a verdict. The benchmark writes -1 for a verdict that it could not read."""
        if not task.text:
            details = {"subcategory": row.label("subcategory"), "evidences": row.get("evidences")}
            details["guide"] = {"chapters": [row.label("reference")]}
            task = Premise(
                id=task.id, text=row.label("question"), category=row.label("category"), details=details
            )
        rating = given if isinstance(given := row.get("rating"), dict) else {}
        row.require("score", "rating")
        score = as_score(row.get("score") if row.has("score") else rating.get(OVERALL))
        answer = given if isinstance(given := row.get("answer"), str) else None
        marks = {
            name: [mark] for name, value in rating.items() if name != OVERALL and (mark := as_score(value))
        }
        comments = {name: str(row.get(name) or "") for name in ("judge_prompt", "judgment")}
        length = None if answer is None else len(answer)
        return JudgedTask(task, score, "judge: unreadable", marks if score else {}, answer, length, comments)

    def export_responses(self, verdicts: BenchVerdicts) -> str:
        return json_lines(_answered(item, verdicts.model) for item in verdicts.items)

    def export_judgments(self, verdicts: BenchVerdicts) -> str:
        """Write the verdicts. A missing one is left out, or the benchmark's script would average in a -1."""
        return json_lines(
            _answered(item, verdicts.model)
            | {
                "dimensions": list(item.marks),
                "judge_prompt": item.comments.get("judge_prompt", ""),
                "judgment": item.comments.get("judgment", ""),
                "rating": {name: plain_number(marks[0]) for name, marks in item.marks.items()}
                | {OVERALL: plain_number(item.score)},
                "score": plain_number(item.score),
            }
            for item in verdicts.items
            if item.score is not None
        )


def _answered(item: JudgedTask, model: str | None) -> dict[str, Any]:
    task, details = item.task, item.task.details
    return {
        "question_id": as_given(task.id),
        "category": task.category,
        "subcategory": details.get("subcategory"),
        "question": task.text,
        "reference": details["guide"]["chapters"][0] if details.get("guide") else None,
        "evidences": details.get("evidences"),
        "model_id": model,
        "answer_id": f"{task.id}_{model}",
        "answer": item.response,
    }


BENCHMARK = AlignBench()
