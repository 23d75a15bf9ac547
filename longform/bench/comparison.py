"""`longform compare` for two runs of one benchmark, or two judgings of one run."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from longform.bench.benchmark import benchmark_named
from longform.bench.board import task_keys
from longform.bench.differences import differences
from longform.bench.result import BenchResult, bench_result, cut_off_notes, headlines, stored_verdicts
from longform.bench.text import digits, scale_in_words, with_unit
from longform.calls.served import conflicts
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import counted, interval, listed, number
from longform.errors import InputError
from longform.judging.judgings import comparison_key
from longform.messages import Record
from longform.stats.difference import Difference
from longform.store.folder import RunFolder
from longform.stories.comparison import NOT_COMPARED
from longform.stories.judged import ENOUGH_SCORED, JudgedRun, load_judged
from longform.stories.notes import NO_CONCLUSION, NO_SIGNAL


class FigureDifference(Difference):
    """`a` and `b` are on the tasks that both sides have scored. `premises` counts their prompts."""

    label: str
    unit: str
    a: float | None
    b: float | None


class BenchComparison(Record):
    """Every difference is A − B, on the benchmark's own scale."""

    benchmark: str
    a: BenchResult
    b: BenchResult
    same_run: bool
    same_terms: bool
    tasks: int
    higher: Literal["a", "b"] | None
    """The side whose score is higher by more than noise explains."""
    better: Literal["a", "b"] | None
    """The same, unless lower is better. Neither is if they were judged unalike, or the lead is in doubt."""
    verdict: str
    score: FigureDifference
    figures: dict[str, FigureDifference]
    """The further headline figures."""
    warnings: list[str]


def compare_benchmarks(folders: Sequence[RunFolder], judgings: Sequence[str] = ()) -> BenchComparison:
    same_run = folders[0].path.resolve() == folders[-1].path.resolve()
    if len(folders) > 2 or len(judgings) > 2 or (same_run and len(set(judgings)) < 2):
        raise InputError(
            "Name two runs, or one run with --judging A --judging B. `longform report` ranks several."
        )
    names: Sequence[str | None] = judgings or [None]
    a, b = load_judged(folders[0], names[0]), load_judged(folders[-1], names[-1])
    if a.run.kind != b.run.kind:
        raise InputError(
            f"{a.folder.name} is a run of {a.run.kind}, and {b.folder.name} of {b.run.kind}. Their scales "
            "differ, so they cannot be compared. `longform report` shows both."
        )
    benchmark, results = benchmark_named(a.run.kind), (bench_result(a), bench_result(b))
    scored = [{(one.story.premise.id, one.story.premise.key) for one in side.scored} for side in (a, b)]
    if not (common := {task for task, _ in scored[0] & scored[1]}):
        raise InputError(f"{a.folder.name} and {b.folder.name} have no scored task in common.")
    aggregates = [benchmark.aggregate(stored_verdicts(side, common).items) for side in (a, b)]
    ours, theirs = (headlines(benchmark, one) for one in aggregates)
    figures = {}
    for key, one in ours.items():
        formulas = [
            formula for side in (one, theirs[key]) if side.score is not None and (formula := side.formula)
        ]
        found = differences(formulas)[0, 1] if len(formulas) == 2 else NOT_COMPARED
        figures[key] = FigureDifference(
            **dict(found), label=one.label, unit=one.unit, a=one.score, b=theirs[key].score
        )
    unlike = _judged_unlike(a, b, common)
    no_signal = any(one.no_signal for one in results)
    warnings = [NO_SIGNAL] if no_signal else []
    if unlike and not same_run:
        warnings.append(f"A and B differ in {listed(unlike)}, so the gap may come from that.")
    if len(common) < ENOUGH_SCORED * (most := max(one.tasks.total for one in results)):
        warnings.append(f"Only {len(common):,} of {most:,} tasks are scored on both sides.")
    sides = dict(zip("ab", (str(one.judging if same_run else one.run) for one in results), strict=True))
    for name, side, own in zip(sides.values(), (a, b), aggregates, strict=True):
        warnings += [f"{name}: {note}" for note in (own.caution, *cut_off_notes(side)) if note]
    score = figures.pop("score")
    higher: Literal["a", "b"] | None = None
    better: Literal["a", "b"] | None = None
    if score.significant and score.difference:
        higher = "a" if score.difference > 0 else "b"
        leads = 0 if (higher == "a") != benchmark.lower_is_better else 1
        if not (no_signal or unlike or same_run or aggregates[leads].caution):
            better = "b" if leads else "a"
    conclusion = _conclusion(score, sides.get(better or ""), sides.get(higher or ""), len(common))
    return BenchComparison(
        benchmark=a.run.kind,
        a=results[0],
        b=results[1],
        same_run=same_run,
        same_terms=not unlike,
        tasks=len(common),
        higher=higher,
        better=better,
        verdict=NO_CONCLUSION if no_signal else conclusion,
        score=score,
        figures=figures,
        warnings=warnings,
    )


def _judged_unlike(a: JudgedRun, b: JudgedRun, tasks: Collection[str]) -> list[str]:
    """What differs in how the two were judged."""
    ours, theirs, keys = a.judging, b.judging, (task_keys(a), task_keys(b))
    if ours and theirs:
        rubric = ours.rubric_hash != theirs.rubric_hash
        with_our_rubric = theirs.model_copy(update={"method": ours.method, "rubric": ours.rubric})
        judge = comparison_key(ours) != comparison_key(with_our_rubric)
    else:
        rubric, judge = False, ours is not theirs
    found = {
        "the judge or its settings": judge or conflicts(a.served | b.served),
        "the judge's instructions": rubric,
        "the tasks' criteria": any(keys[0][task] != keys[1][task] for task in tasks),
    }
    return [what for what, differs in found.items() if differs]


def _conclusion(score: FigureDifference, better: str | None, higher: str | None, tasks: int) -> str:
    if score.difference is None:
        return f"The {counted(tasks, 'task')} that both have scored do not give the overall figure."
    unit = {"": "points", "%": "percentage points"}.get(score.unit, score.unit)
    gap = f"{with_unit(abs(score.difference), unit)}, on {counted(tasks, 'task')}"
    if better or higher:
        return f"{better} is better by {gap}." if better else f"{higher} is higher by {gap}."
    if score.ci is None:
        return f"Too few tasks to tell: the gap is {gap}."
    return f"No clear difference: noise could explain the gap of {gap}."


def comparison_text(found: BenchComparison) -> Iterator[Block]:
    yield from (terminal.heading(found.verdict), "")
    sides = {"A": found.a, "B": found.b}
    lines = [
        (k, f"{one.run}" + (f", judging {one.judging}" if one.judging else "")) for k, one in sides.items()
    ]
    scale = scale_in_words(found.a.figures["score"], found.a.lower_is_better)
    yield from (terminal.facts([*lines, ("Scale", scale)]), "")
    yield terminal.table(
        [found.a.title, "A", "B", "A − B", "95% interval"],
        (
            [
                one.label,
                *(number(value, digits(one.unit)) for value in (one.a, one.b)),
                number(one.difference, f"+{digits(one.unit)}"),
                interval(one.ci, f"+{digits(one.unit)}"),
            ]
            for one in (found.score, *found.figures.values())
        ),
    )
