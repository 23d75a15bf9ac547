"""Tidy rows, one for each story, chapter and criterion: `pandas.DataFrame(rows(folders))`."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence

from longform import slop_lists
from longform.defects.kinds import NAMES, ChapterDefects
from longform.display.wording import printable
from longform.judging.analysis import analysis_of
from longform.judging.method import Part
from longform.stats.degradation import Degradation
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.stories.baseline import versus_baseline
from longform.stories.defect_text import unchecked
from longform.stories.eqbench_degradation import with_eqbench
from longform.stories.judged import JudgedRun, JudgedStory, loader
from longform.stories.measures import Measured, RunText, pooled, why_no_slop
from longform.stories.result import VersusBaseline
from longform.stories.rivals import pipeline_of_run
from longform.stories.scores import scores_of
from longform.stories.story_costs import story_costs

Row = dict[str, str | float | None]
FIRST_COLUMNS = (
    *("run", "test_model", "judging", "judge_model", "rubric"),
    *("story", "premise", "premise_key", "title", "iteration", "story_score"),
    *("part", "chapter", "words", "verdict_score", "criterion", "mark", "score", "missing"),
    *("before_penalties", "penalty_factor", "penalties"),
    *(f"defect_{kind}" for kind in NAMES),
    *("defects_unchecked", "pipeline"),
)
"""Programs rely on these, so a new column goes after them."""
COLUMNS = (
    *FIRST_COLUMNS,
    *("story_key", "step", "tags", "slop", "slop_withheld", "repetition", "story_slop", "story_repetition"),
    *("story_writing_usd", "story_all_judging_usd", "analysis", "criterion_analysis"),
    *("slop_lists", "eqbench_degradation"),
    "slop_unmeasured",
)
BASELINE_COLUMNS = (
    *("baseline", "baseline_verdict", "baseline_verdict_alone", "baseline_reason", "baseline_difference"),
    *("baseline_low", "baseline_high", "baseline_level", "baseline_premises", "baseline_paired"),
    *("baseline_p", "baseline_p_corrected", "baseline_correction", "baseline_comparisons"),
)
PROSE = ("analysis", "criterion_analysis")
LONGEST_CELL = 32_000
"""Excel holds 32,767 characters in a cell, and spills the rest into the rows below."""
_FORMULA = re.compile(r"\t|\s*[=+\-@＝＋－＠]")


def rows(
    folders: Sequence[RunFolder], judging: str | None = None, baseline: int | None = None
) -> Iterator[Row]:
    """`baseline` is the place among the folders of a run to test the others against."""
    load = loader(folders, judging)
    standings: list[Row] = [{}] * len(folders)
    if baseline is not None:
        standings = list(map(_standing, versus_baseline([scores_of(load(one)) for one in folders], baseline)))
    for folder, standing in zip(folders, standings, strict=True):
        yield from (row | standing for row in run_rows(load(folder)))


def _standing(one: VersusBaseline) -> Row:
    low, high = one.ci or (None, None)
    fields = dict(one) | {"low": low, "high": high, "level": one.level if one.ci else None}
    fields["paired"] = None if one.paired is None else int(one.paired)
    return {"baseline": one.run} | {
        name: fields[name.removeprefix("baseline_")] for name in BASELINE_COLUMNS[1:]
    }


def run_rows(judged: JudgedRun) -> Iterator[Row]:
    """One run's rows. A missing verdict has one, which says why and holds no score."""
    base: Row = dict.fromkeys(COLUMNS)
    base |= {"run": judged.folder.name, "test_model": short_name(judged.run.writer)}
    base |= {"pipeline": pipeline_of_run(judged.run), "step": judged.run.step}
    base["tags"] = json.dumps(judged.run.tags, sort_keys=True) if judged.run.tags else None
    base["slop_lists"] = slop_lists.name()
    base["eqbench_degradation"] = with_eqbench(Degradation(), judged).eqbench
    if judging := judged.judging:
        base |= {
            "judging": judging.name,
            "judge_model": short_name(judging.judge),
            "rubric": judging.rubric_name,
        }
    text, costs = RunText(judged.stories, judged.run.target_words), story_costs(judged.folder, judged.run)
    for one in judged.stories:
        story = one.story
        about = base | {
            "story": story.id,
            "story_key": f"{story.premise.id}#{story.iteration}",
            "premise": story.premise.id,
            "premise_key": one.story.premise_key,
            "title": story.premise.title,
            "iteration": story.iteration,
            "story_score": one.score,
        }
        own = _story_rows(one, about, text.by_story[story.id])
        # A cost is on one row alone, so that the sum of its column is right.
        cost: Row = {
            "story_writing_usd": costs.get((story.id, "writer")),
            "story_all_judging_usd": costs.get((story.id, "judge")),
        }
        yield from (row if index else row | cost for index, row in enumerate(own))


def _story_rows(one: JudgedStory, about: Row, chapters: Sequence[Measured]) -> Iterator[Row]:
    parts: dict[Part, Row] = {c.shown.chapter: _measures([c]) | _defects(c.defects) for c in chapters}
    parts[None] = _measures(chapters)
    if one.story.complete:
        about = about | {"story_slop": parts[None]["slop"], "story_repetition": parts[None]["repetition"]}
    whole = [None] if None in one.verdicts or None in one.failures else []
    for part in [*range(1, one.story.expected_chapters + 1), *whole]:
        row = about | {"part": "chapter" if part else "story", "chapter": part}
        yield from _verdict_rows(one, part, row | parts.get(part, {}))


def _measures(chapters: Sequence[Measured]) -> Row:
    found = pooled(chapters)
    return {
        "words": round(sum(chapter.shown.words or 0 for chapter in chapters)),
        "slop": found["slop"],
        "slop_withheld": int(found["slop_withheld"]),
        "slop_unmeasured": why_no_slop(chapters) if chapters else None,
        "repetition": found["repetition"],
    }


def _defects(chapter: ChapterDefects) -> Row:
    found = {defect.kind for defect in chapter.found}
    cells: Row = {f"defect_{kind}": int(kind in found) for kind in NAMES if kind not in chapter.unchecked}
    return cells | {"defects_unchecked": unchecked(chapter.unchecked.items()) or None}


def _verdict_rows(one: JudgedStory, part: Part, row: Row) -> Iterator[Row]:
    verdict = one.verdicts.get(part)
    if verdict is None:
        yield row | {"missing": _why_missing(one, part)}
        return
    row = row | {
        "verdict_score": verdict.score,
        "before_penalties": verdict.before_penalties if verdict.penalties else verdict.score,
        "penalty_factor": math.prod(verdict.penalties.values(), start=1.0),
        "penalties": ", ".join(verdict.penalties) or None,
    }
    marks: list[Row] = [
        {"criterion": name, "mark": verdict.marks.get(name), "score": score}
        | {"criterion_analysis": verdict.comments.get(name) or None}
        for name, score in verdict.criteria.items()
    ]
    first, *rest = marks or [{}]
    yield row | first | {"analysis": analysis_of(verdict) or None}
    yield from (row | mark for mark in rest)


def _why_missing(one: JudgedStory, part: Part) -> str:
    if part in one.failures:
        return f"judge: {one.failures[part].kind}"
    if part and all(chapter.number != part for chapter in one.story.chapters):
        return f"writer: {one.story.failure.kind}" if one.story.failure else "not written"
    return "not judged"


def csv_text(rows: Iterable[Row], columns: Sequence[str] = COLUMNS, *, for_excel: bool = False) -> str:
    """Excel reads UTF-8 only after a byte-order mark, which trips programs that do not expect one.

    So only `FIRST_COLUMNS` can call for it: a dash in a judge's analysis does not change how a file begins.
    """
    out, plain = io.StringIO(), True
    writer = csv.writer(out)
    writer.writerow(columns)
    for row in rows:
        cells = [_cell(_one_line(row[name]) if name in PROSE else row[name]) for name in columns]
        plain = plain and all(str(cell).isascii() for cell in cells[: len(FIRST_COLUMNS)])
        writer.writerow(cells)
    return "\ufeff" * (for_excel and not plain) + out.getvalue()


def _one_line(prose: str | float | None) -> str:
    line = " ".join(str(prose or "").split())
    return line if len(line) <= LONGEST_CELL else f"{line[:LONGEST_CELL]}..."


def _cell(value: str | float | None) -> str | float | None:
    if not isinstance(value, str):
        return None if value is None else round(value, 6)
    text = printable(value)
    return f"'{text}" if _FORMULA.match(text) else text
