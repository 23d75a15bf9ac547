"""WildBench's WB-Reward: each response against a baseline's, in both orders, and the figures of that."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from longform.bench.benchmark import BaselineReward, BaselineRewards, BenchVerdicts, ResponsePair
from longform.bench.figures import Figure, Values, grouped, macro, without_false_certainty
from longform.calls.models import Models, first_failure
from longform.calls.question import Unanswered
from longform.messages import Record
from longform.options import JUDGE_MAX_TOKENS
from longform.pairwise.judge import PairContext, PairJudging, compare_texts
from longform.stats.reward import OUTCOMES, TOP, mixed_reward, reward, with_margin
from longform.story import Premise, Story

_Weighted = list[tuple[float, Values]]
KIND = "baselines"


def baseline_rewards(
    given: BenchVerdicts,
    margin: int | None,
    weights: Mapping[str, float],
    groups_of: Callable[[Premise], Iterable[str]],
) -> BaselineRewards | None:
    """The reward against each baseline, by the groups that `weights` names, and mixed."""
    if not given.compared:
        return None
    tasks = [item.task for item in given.items]
    baselines, overall = {}, []
    every_group: _Weighted = []
    for name, compared in given.compared.items():
        judged = {task: pair for task, pair in compared.items() if pair and not pair.skipped}
        verdicts = {
            task: [with_margin(one, len(pair.own), len(pair.other), margin) for one in pair.outcomes]
            for task, pair in judged.items()
        }
        skipped = [task for task, pair in compared.items() if pair and pair.skipped]
        values: dict[str, list[float]] = {task: [] for task in compared if task not in skipped}
        values |= {task: [reward(outcomes) or 0.0] for task, outcomes in verdicts.items()}
        # As published: a skipped pair is a tie in the overall reward, and absent from its groups.
        overall.append(values | {task: [0.0] for task in skipped})
        groups = grouped(values, tasks, groups_of)
        weighted: _Weighted = [(weight, groups.get(group, {})) for group, weight in weights.items()]
        every_group += weighted
        counts = Counter(outcome for outcomes in verdicts.values() for outcome in outcomes)
        baselines[name] = BaselineReward(
            reward=_mix(overall[-1:]),
            task_macro=_task_macro(weighted),
            groups={group: _mix([groups[group]]) for group in weights if group in groups},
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


def _flips(compared: Mapping[str, ResponsePair]) -> int | None:
    both = [pair.outcomes for pair in compared.values() if len(pair.outcomes) == 2]
    return sum(first * second < 0 for first, second in both) if both else None


class Baseline(Record):
    """`baselines/NAME.json`: another model's responses, and who compared them with this run's."""

    name: str
    judge: PairJudging
    responses: dict[str, str]
    """By task id."""


async def compare_with(
    baseline: Baseline,
    story: Story,
    checklist: Sequence[str],
    models: Models,
    max_tokens: int = JUDGE_MAX_TOKENS,
) -> ResponsePair | None:
    """Compare a response with the baseline's. `None` if the baseline has none for this task."""
    task = story.premise
    if task.id not in baseline.responses:
        return None
    pair = ResponsePair(story.chapters[0].text, baseline.responses[task.id], (0, 0))
    if pair.own == pair.other or pair.skipped:
        return pair
    context = PairContext(
        "task", story.id, "pair-task", history=task.history, query=task.text, checklist=checklist
    )
    judge, wording = baseline.judge.judge(max_tokens=max_tokens), baseline.judge.instructions
    both = await compare_texts(models, judge, wording, context, pair.own, pair.other)
    if failure := first_failure(both.outcomes):
        raise Unanswered(failure)
    return replace(pair, outcomes=tuple(both.verdicts()), replies=both.replies)
