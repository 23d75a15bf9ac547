"""Each benchmark's published arithmetic, over the tasks that have a verdict."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from longform.bench.baselines import TRUNCATED
from longform.bench.verdicts import Breakdown, Figure, JudgedTask
from longform.files import column_key
from longform.stats.bootstrap import Floats, Interval, interval, mean_estimate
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
SIDES = {
    "reasoning": ("数学计算", "逻辑推理"),
    "language": ("基本任务", "中文理解", "综合问答", "文本写作", "角色扮演", "专业能力"),
}
"""AlignBench's categories."""

Values = Mapping[str, Sequence[float]]
"""By task id. A task without a verdict has no values."""


@dataclass(frozen=True)
class Aggregates:
    overall: Figure
    breakdown: Breakdown
    task_macro: Figure | None = None
    note: str = ""


def pooled_mean(values: Values, bounds: Interval) -> Figure:
    """The mean of all values. A task's values are resampled together."""
    flat = [(task, value) for task, own in values.items() for value in own]
    found = mean_estimate([value for _, value in flat], [task for task, _ in flat])
    return Figure(
        score=found.value if found else None,
        ci=found.interval(bounds) if found else None,
        scored=sum(map(bool, values.values())),
        total=len(values),
    )


def macro(groups: Sequence[tuple[float, Values]], bounds: Interval, *, fixed_sizes: bool = False) -> Figure:
    """A weighted mean of groups' means, which may share tasks. It needs a verdict in every group.

    `fixed_sizes` is for groups that share none, and that the benchmark's authors filled to a plan.
    """
    tasks = sorted({task for _, values in groups for task, own in values.items() if own})
    total = len({task for _, values in groups for task in values})
    if not all(any(values.values()) for _, values in groups):
        return Figure(score=None, ci=None, scored=len(tasks), total=total)
    sums = np.array([[sum(values.get(task, ())) for _, values in groups] for task in tasks], float)
    counts = np.array([[len(values.get(task, ())) for _, values in groups] for task in tasks], float)

    def statistic(weights: Floats) -> float:
        return float(np.average((weights @ sums) / (weights @ counts), weights=[w for w, _ in groups]))

    ci = None if fixed_sizes else interval(statistic, tasks, bounds=bounds)
    # A small group vanishes from many plain resamples. Each task then stays within its first group.
    ci = ci or interval(statistic, tasks, strata=[str(row.argmax()) for row in counts], bounds=bounds)
    return Figure(score=statistic(np.ones(len(tasks))), ci=ci, scored=len(tasks), total=total)


def label_key(label: str) -> str:
    """Equal for a name however it was typed. `C#` and `C++` stay apart."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".。")


def grouped(
    values: Values, tasks: Iterable[Premise], names: Callable[[Premise], Iterable[str]]
) -> dict[str, Values]:
    found: dict[str, dict[str, Sequence[float]]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    for task in tasks:
        for name in filter(None, names(task)) if task.id in values else ():
            found[spellings.setdefault(label_key(name), name)][task.id] = values[task.id]
    return dict(found)


def each(groups: Mapping[str, Values], bounds: Interval) -> dict[str, Figure]:
    return {name: without_false_certainty(pooled_mean(values, bounds)) for name, values in groups.items()}


def without_false_certainty(figure: Figure) -> Figure:
    """A few verdicts that happen to agree give a bootstrap nothing to vary."""
    return figure.model_copy(update={"ci": None}) if figure.ci and np.isclose(*figure.ci) else figure


def groups_of(task: Premise) -> list[str]:
    """A WildBench task counts once in every group that one of its tags reaches."""
    reached = {_GROUP_OF.get(column_key(tag)) for tag in task.details.get("tags", ())}
    return [name for name in GROUPS if name in reached]


def is_whole(item: JudgedTask) -> bool:
    return item.length != 0 and not (item.response or "").endswith(TRUNCATED)


def _scores(items: Iterable[JudgedTask], scale: Callable[[float], float]) -> Values:
    return {item.task.id: [] if item.score is None else [scale(item.score)] for item in items}


def _marks(item: JudgedTask, names: Iterable[str], scale: float = 1) -> list[float]:
    return [] if item.score is None else [scale * mark for name in names for mark in item.marks.get(name, ())]


def writingbench(items: Sequence[JudgedTask]) -> Aggregates:
    bounds, tasks = (10.0, 100.0), [item.task for item in items]
    queries = _scores(items, lambda score: 10 * score)
    subsets: dict[str, dict[str, Sequence[float]]] = defaultdict(dict)
    unmatched = 0
    for item in items:
        for subset, relevant in item.task.details.get("subsets", {}).items():
            subsets[f"{subset}_R"][item.task.id] = queries[item.task.id]
            if relevant:
                subsets[f"{subset}_C"][item.task.id] = _marks(item, relevant, 10)
                unmatched += item.score is not None and any(name not in item.marks for name in relevant)
    notes = [f"The subsets name criteria that were not scored, for {unmatched} queries."] if unmatched else []
    if not subsets:
        notes.append("The style, format and length figures need the subset files. See --subsets.")
    return Aggregates(
        pooled_mean({item.task.id: _marks(item, item.marks, 10) for item in items}, bounds),
        {
            "domain": each(grouped(queries, tasks, lambda task: [task.category]), bounds),
            "subdomain": each(
                grouped(queries, tasks, lambda task: [task.details.get("subdomain", "")]), bounds
            ),
            "subset": each(subsets, bounds),
        },
        note=" ".join(notes),
    )


def wildbench(items: Sequence[JudgedTask]) -> Aggregates:
    bounds = (-80.0, 100.0)
    scores = _scores(items, lambda score: (score - 5) * 20)
    groups = grouped(scores, (item.task for item in items if is_whole(item)), groups_of)
    task_macro = macro([(weight, groups.get(name, {})) for name, weight in GROUP_WEIGHTS.items()], bounds)
    ordered = {name: groups[name] for name in GROUPS if name in groups}
    note = (
        "Task-macro needs a verdict in each of the five groups."
        if groups and task_macro.score is None
        else ""
    )
    return Aggregates(pooled_mean(scores, bounds), {"group": each(ordered, bounds)}, task_macro, note)


def alignbench(items: Sequence[JudgedTask]) -> Aggregates:
    bounds = (1.0, 10.0)
    categories = grouped(_scores(items, float), (item.task for item in items), lambda task: [task.category])
    sides = {
        side: [(1 / len(names), categories.get(name, {})) for name in names] for side, names in SIDES.items()
    }
    known = [name for names in SIDES.values() for name in names]
    ordered = {name: categories[name] for name in (*known, *categories) if name in categories}
    dimensions = {
        name: {item.task.id: _marks(item, [name]) for item in items if name in item.marks}
        for name in dict.fromkeys(name for item in items for name in item.marks)
    }
    notes = []
    if absent := [name for name in known if not any(categories.get(name, {}).values())]:
        notes.append(f"The overall score needs all eight categories, and lacks {', '.join(absent)}.")
    if unknown := [name for name in categories if name not in known]:
        notes.append(f"These are not AlignBench's categories, so it leaves them out: {', '.join(unknown)}.")
    return Aggregates(
        macro([group for groups in sides.values() for group in groups], bounds, fixed_sizes=True),
        {
            "side": {side: macro(groups, bounds, fixed_sizes=True) for side, groups in sides.items()},
            "category": each(ordered, bounds),
            "dimension": each(dimensions, bounds),
        },
        note=" ".join(notes),
    )


FIGURES = {"writingbench": writingbench, "wildbench": wildbench, "alignbench": alignbench}
