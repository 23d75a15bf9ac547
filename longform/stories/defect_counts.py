"""The defects of a run's chapters as they are reported: each with its passages, and counted by kind."""

from collections.abc import Sequence

from longform.defects.find import find_defects
from longform.defects.kinds import NAMES, ChapterDefects, Defect, Kind
from longform.stories.judged import JudgedRun
from longform.stories.result import DefectCoverage, DefectFound, Excerpt

MILD: Kind = "off_length"
"""So common that it would drown the other kinds in any total, so it is counted apart."""
MOST_PASSAGES = 10
EXCERPT_CHARACTERS = 120


def run_defects(judged: JudgedRun) -> list[ChapterDefects]:
    """One entry for every written chapter, for a caller that needs no other measure."""
    target = judged.run.target_words
    return [chapter for one in judged.stories for chapter in find_defects(one.story, target)]


def defect_counts(chapters: Sequence[ChapterDefects]) -> dict[Kind, int | None]:
    found = [defect.kind for chapter in chapters for defect in chapter.found]
    return {kind: found.count(kind) if _checked(chapters, kind) else None for kind in NAMES}


def defect_coverage(chapters: Sequence[ChapterDefects]) -> DefectCoverage:
    reasons = {
        kind: dict.fromkeys(chapter.unchecked[kind] for chapter in chapters if kind in chapter.unchecked)
        for kind in NAMES
    }
    return DefectCoverage(
        chapters=len(chapters),
        serious=sum(any(defect.kind != MILD for defect in chapter.found) for chapter in chapters),
        checked={kind: _checked(chapters, kind) for kind in NAMES},
        unchecked={kind: "; ".join(why) for kind, why in reasons.items() if why}
        if chapters
        else dict.fromkeys(NAMES, "no chapter is written"),
    )


def _checked(chapters: Sequence[ChapterDefects], kind: Kind) -> int:
    return sum(kind not in chapter.unchecked for chapter in chapters)


def with_excerpts(defect: Defect, text: str) -> DefectFound:
    passages = [
        Excerpt(start=start, end=end, text=_excerpt(text[start:end], defect.kind))
        for start, end in defect.passages[:MOST_PASSAGES]
    ]
    return DefectFound(kind=defect.kind, detail=defect.detail, passages=passages)


def _excerpt(passage: str, kind: Kind) -> str:
    """A passage on one short line: its opening or, where the text was cut off, its end."""
    line = " ".join(passage.split())
    if len(line) <= EXCERPT_CHARACTERS:
        return line
    if kind == "cut_off":
        return f"…{line[-EXCERPT_CHARACTERS:].lstrip()}"
    return f"{line[:EXCERPT_CHARACTERS].rstrip()}…"
