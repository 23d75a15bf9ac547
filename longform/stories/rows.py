"""Tidy rows, one for each story, chapter and criterion: `pandas.DataFrame(rows(folders))`."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence

from longform.defects.find import find_defects
from longform.defects.kinds import NAMES, ChapterDefects
from longform.display.wording import printable
from longform.judging.method import Part
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.stories.defect_text import unchecked
from longform.stories.judged import JudgedRun, JudgedStory, load_several
from longform.stories.rivals import pipeline_of_run
from longform.words import count_words

Row = dict[str, str | float | None]
COLUMNS = (
    *("run", "test_model", "judging", "judge_model", "rubric"),
    *("story", "premise", "premise_key", "title", "iteration", "story_score"),
    *("part", "chapter", "words", "verdict_score", "criterion", "mark", "score", "missing"),
    *("before_penalties", "penalty_factor", "penalties"),
    *(f"defect_{kind}" for kind in NAMES),
    *("defects_unchecked", "pipeline"),
)
_FORMULA = re.compile(r"\t|\s*[=+\-@＝＋－＠]")


def rows(folders: Sequence[RunFolder], judging: str | None = None) -> Iterator[Row]:
    for judged in load_several(folders, judging):
        yield from run_rows(judged)


def run_rows(judged: JudgedRun) -> Iterator[Row]:
    """One run's rows. A missing verdict has one, which says why and holds no score."""
    base: Row = dict.fromkeys(COLUMNS)
    base |= {"run": judged.folder.name, "test_model": short_name(judged.run.writer)}
    base["pipeline"] = pipeline_of_run(judged.run)
    if judging := judged.judging:
        base |= {
            "judging": judging.name,
            "judge_model": short_name(judging.judge),
            "rubric": judging.rubric_name,
        }
    for one in judged.stories:
        story = one.story
        about = base | {
            "story": story.id,
            "premise": story.premise.id,
            "premise_key": one.story.premise_key,
            "title": story.premise.title,
            "iteration": story.iteration,
            "story_score": one.score,
        }
        words: dict[Part, int] = {chapter.number: count_words(chapter.text) for chapter in story.chapters}
        words[None] = sum(words.values())
        found = zip(story.chapters, find_defects(story, judged.run.target_words), strict=True)
        defects: dict[Part, Row] = {chapter.number: _defects(own) for chapter, own in found}
        whole = [None] if None in one.verdicts or None in one.failures else []
        for part in [*range(1, story.expected_chapters + 1), *whole]:
            row = about | {"part": "chapter" if part else "story", "chapter": part, "words": words.get(part)}
            yield from _verdict_rows(one, part, row | defects.get(part, {}))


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
    for name, score in verdict.criteria.items():
        yield row | {"criterion": name, "mark": verdict.marks.get(name), "score": score}
    if not verdict.criteria:
        yield row


def _why_missing(one: JudgedStory, part: Part) -> str:
    if part in one.failures:
        return f"judge: {one.failures[part].kind}"
    if part and all(chapter.number != part for chapter in one.story.chapters):
        return f"writer: {one.story.failure.kind}" if one.story.failure else "not written"
    return "not judged"


def csv_text(rows: Iterable[Row]) -> str:
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(COLUMNS)
    writer.writerows([_cell(row[column]) for column in COLUMNS] for row in rows)
    return out.getvalue()


def for_excel(text: str) -> str:
    """Add a byte-order mark, without which Excel does not read UTF-8. Plain ASCII needs none."""
    return text if text.isascii() else f"\ufeff{text}"


def _cell(value: str | float | None) -> str | float | None:
    if not isinstance(value, str):
        return None if value is None else round(value, 6)
    text = printable(value)
    return f"'{text}" if _FORMULA.match(text) else text
