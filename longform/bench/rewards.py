"""WB-Reward against each baseline, by group, and mixed."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from longform.bench.baselines import ResponsePair
from longform.bench.figures import (
    GROUP_WEIGHTS,
    Values,
    grouped,
    groups_of,
    macro,
    without_false_certainty,
)
from longform.bench.verdicts import BaselineReward, BaselineRewards, BenchVerdicts, Figure
from longform.stats.reward import OUTCOMES, TOP, mixed_reward, reward, with_margin

_Weighted = list[tuple[float, Values]]


def rewards(sheet: BenchVerdicts, margin: int | None) -> BaselineRewards | None:
    if not sheet.duels:
        return None
    tasks = [item.task for item in sheet.items]
    baselines, overall = {}, []
    every_group: _Weighted = []
    for name, duels in sheet.duels.items():
        judged = {task: duel for task, duel in duels.items() if duel and not duel.skipped}
        verdicts = {
            task: [with_margin(one, len(duel.own), len(duel.other), margin) for one in duel.outcomes]
            for task, duel in judged.items()
        }
        skipped = [task for task, duel in duels.items() if duel and duel.skipped]
        values: dict[str, list[float]] = {task: [] for task in duels if task not in skipped}
        values |= {task: [reward(outcomes) or 0.0] for task, outcomes in verdicts.items()}
        # As published: a skipped pair is a tie in the overall reward, and absent from its groups.
        overall.append(values | {task: [0.0] for task in skipped})
        groups = grouped(values, tasks, groups_of)
        weighted: _Weighted = [(weight, groups.get(group, {})) for group, weight in GROUP_WEIGHTS.items()]
        every_group += weighted
        counts = Counter(outcome for outcomes in verdicts.values() for outcome in outcomes)
        baselines[name] = BaselineReward(
            reward=_mix(overall[-1:]),
            task_macro=_task_macro(weighted),
            groups={group: _mix([groups[group]]) for group in GROUP_WEIGHTS if group in groups},
            outcomes={label: counts[outcome] for label, outcome in OUTCOMES.items()},
            skipped=len(skipped),
            order_flips=_flips(judged),
        )
    return BaselineRewards(
        length_margin=None if margin is None or margin < 0 else margin,
        mix=_mix(overall),
        task_macro=_task_macro(every_group),
        baselines=baselines,
    )


def _mix(columns: Sequence[Values]) -> Figure:
    tasks = sorted({task for column in columns for task in column})
    table = np.array([[(column.get(task) or [np.nan])[0] for column in columns] for task in tasks], float)
    score, ci = mixed_reward(table, tasks) if tasks else (None, None)
    scored = sum(all(column.get(task) for column in columns) for task in tasks)
    return Figure(score=score, ci=ci, scored=scored, total=len(tasks))


def _task_macro(groups: _Weighted) -> Figure:
    return without_false_certainty(macro(groups, (-TOP, TOP)))


def _flips(duels: Mapping[str, ResponsePair]) -> int | None:
    both = [duel.outcomes for duel in duels.values() if len(duel.outcomes) == 2]
    return sum(first * second < 0 for first, second in both) if both else None
