"""Several benchmark runs as tables: for the terminal, as Markdown and as CSV rows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from longform.bench.board import BenchBoard, Standings
from longform.bench.contest import ContestResult
from longform.bench.result import BenchResult
from longform.bench.text import (
    RATING_HEADINGS,
    bench_summary,
    digits,
    rating_finding,
    rating_notes,
    rating_rows,
    scale_in_words,
    with_scale,
)
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import MISSING, counted, dollars, interval, listed, number
from longform.stories.markdown import bullets, escaped, table
from longform.stories.notes import NO_CONCLUSION, NO_SIGNAL

COLUMNS = (
    *("run", "benchmark", "test_model", "judge_model", "figure", "group"),
    *("score", "ci_low", "ci_high", "scored", "total", "rank"),
)
NO_OVERALL = "Each benchmark has its own scale and tasks, so there is no overall score."


@dataclass(frozen=True)
class Section:
    title: str
    finding: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: Sequence[int]
    notes: Sequence[str] = field(default_factory=list)


def board_text(board: BenchBoard) -> Iterator[Block]:
    if len(board.results) == 1:
        yield from bench_summary(board.results[0])
        return
    for section in _sections(board):
        yield from _shown(section)
        yield ""
    yield from (f"Note: {note}" for note in _notes(board))
    yield "`longform report RUN` gives one run's breakdown."


def contest_text(found: ContestResult) -> Iterator[Block]:
    yield from _shown(_contest(found))


def board_markdown(board: BenchBoard) -> str:
    blocks = []
    for one in _sections(board):
        blocks += [f"## {escaped(one.title)}", escaped(one.finding)]
        blocks += [table(one.headings, one.rows, one.left), bullets(one.notes)]
    return "\n\n".join(filter(None, [*blocks, bullets(_notes(board))])) + "\n"


def board_rows(board: BenchBoard) -> Iterator[dict[str, str | float | None]]:
    """A row for each figure of each run. Those of a breakdown have a `group`."""
    for result in board.results:
        figures = [(key, "", one) for key, one in result.figures.items()]
        parts = [(key, name, one) for key, group in result.breakdown.items() for name, one in group.items()]
        for key, group, one in (*figures, *parts):
            run = [result.run, result.benchmark, result.test_model, result.judge_model, key, group]
            rank = result.rank if key == "score" else None
            values = [*run, one.score, *(one.ci or (None, None)), one.scored, one.total, rank]
            yield dict(zip(COLUMNS, values, strict=True))


def _shown(section: Section) -> Iterator[Block]:
    yield terminal.heading(section.title)
    if section.finding:
        yield from (section.finding, "")
    if section.rows:
        yield terminal.table(section.headings, section.rows, left=section.left)
    yield from section.notes


def _sections(board: BenchBoard) -> Iterator[Section]:
    """A model has a table of its own unless one benchmark's standings say all there is of it."""
    shared = [one for one in board.tables if len(one.results) > 1]
    compared = {result.run for one in shared for result in one.results}
    for model, results in board.by_model().items():
        if len({one.benchmark for one in results}) > 1 or any(one.run not in compared for one in results):
            yield _model(model, results)
    for standings in board.tables:
        if len(standings.results) > 1:
            yield _standings(standings)
        if standings.ratings:
            yield _contest(standings.ratings)


def _model(model: str, results: Sequence[BenchResult]) -> Section:
    benchmarks, rows = [one.benchmark for one in results], []
    for result in results:
        name = result.title + (f" ({result.run})" if benchmarks.count(result.benchmark) > 1 else "")
        for key, one in result.figures.items():
            form, leads = digits(one.unit), key == "score"
            figure = [one.label, number(one.score, form), interval(one.ci, form)]
            scale = scale_in_words(one, result.lower_is_better)
            judge = (result.judge_model or "none") * leads
            rows.append([name * leads, *figure, scale, f"{one.scored:,}/{one.total:,}", judge])
    headings = ["Benchmark", "Figure", "Result", "95% interval", "Scale", "Tasks scored", "Judge"]
    title = f"{model} on {counted(len(set(benchmarks)), 'benchmark')}"
    return Section(title, "", headings, rows, (0, 1, 4, 6))


def _standings(standings: Standings) -> Section:
    first, rows = standings.results[0], []
    lead, *others = first.figures.values()
    for result in standings.results:
        best, worst = result.rank_range or (None, None)
        score, *rest = (number(one.score, digits(one.unit)) for one in result.figures.values())
        rows.append(
            [
                str(result.rank or MISSING),
                MISSING if best is None else str(best) if best == worst else f"{best}–{worst}",
                result.run or "",
                *(score, interval(result.ci, digits(lead.unit)), *rest),
                f"{result.tasks.scored:,}/{result.tasks.total:,}",
                MISSING if result.no_calls else dollars(result.cost_usd),
            ]
        )
    labels = [one.label.partition(":")[0] for one in others]
    headings = ["Rank", "Could be", "Run", lead.label, "95% interval", *labels, "Tasks scored", "Cost"]
    judge = f", judged by {standings.judge_model}" if standings.judge_model else ""
    notes = list(standings.notes)
    if not notes and any(result.rank is None for result in standings.results):
        notes.append("A rank needs two runs that each have a score, on three quarters of the tasks.")
    title = f"{standings.title} ({scale_in_words(lead, first.lower_is_better)}){judge}"
    return Section(title, _leader(standings), headings, rows, (2,), notes)


def _leader(standings: Standings) -> str:
    leaders = [result for result in standings.results if result.rank == 1]
    if not leaders or (first := leaders[0]).score is None or first.rank_range is None:
        return ""
    if first.no_signal:
        return NO_CONCLUSION
    score, worst = with_scale(first.score, first.figures["score"]), first.rank_range[1]
    if len(leaders) > 1:
        return f"{listed([one.run or '' for one in leaders])} share first place, with {score}."
    sure = "by more than noise explains" if worst == 1 else f"but noise leaves places 1 to {worst} open to it"
    doubt = " That score may flatter it: see the notes." if first.cautions else ""
    return f"{first.run} ranks first with {score}, {sure}.{doubt}"


def _contest(found: ContestResult) -> Section:
    missing = ", ".join(f"{count:,} ({cause})" for cause, count in found.missing.items())
    done = f"{counted(found.story_pairs, 'story pair')} judged" + (f"; missing: {missing}" if missing else "")
    notes = [*rating_notes(found), f"{done}. Cost: {dollars(found.cost_usd)}.", *found.notes]
    title = f"Head to head, judged by {found.judge_model}"
    finding = NO_CONCLUSION if NO_SIGNAL in found.notes else rating_finding(found)
    return Section(title, finding, RATING_HEADINGS, rating_rows(found), (0,), notes)


def _notes(board: BenchBoard) -> Iterator[str]:
    benchmarks = {one.benchmark for one in board.results}
    if len(benchmarks) > 1:
        yield NO_OVERALL
    if len(board.tables) > len(benchmarks):
        yield "Runs of one benchmark are ranked together only if tasks and judging are the same."
    noted = defaultdict(list)
    for result in board.results:
        for note in result.notes:
            noted[note].append(result.run or "")
    for note, runs in noted.items():
        yield note if len(runs) == len(board.results) else f"{listed(runs)}: {note}"
