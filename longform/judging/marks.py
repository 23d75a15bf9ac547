"""Reads a judge's verdict: lenient on form, strict on content. Nothing is ever clamped or guessed.

The scores under the last `Scores` heading are the verdict. An earlier full set must agree with them, unless
the last heading says Final, Revised, Corrected or Updated. Totals, unknown criteria, and a score block that
is quoted or copied from the story are ignored.
"""

import contextlib
import functools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from longform.judging.replies import Unreadable
from longform.judging.rubric import TOP_SCORE
from longform.judging.score_lines import Scanner, ScoreHeading, ScoreLine, may_name

MOST_NOT_APPLICABLE = 2
_ANY_SCORE = re.compile(r"\d+|[Nn]/[Aa]")

Marks = dict[str, float | None]


@dataclass
class _Section:
    """The score lines under one heading, or before any."""

    heading: ScoreHeading | None
    lines: list[ScoreLine] = field(default_factory=list)


def read_scores(text: str, names: Sequence[str], judged: str = "") -> Marks:
    """A score for each name, or `None` where the judge said N/A. Raises `Unreadable` otherwise.

    Pass what was shown to the judge as `judged`: a score block copied from it is then never the verdict.
    A reply that stops inside its last number looks whole, so the caller must check the stop reason.
    """
    planted: tuple[ScoreLine, ...] = ()
    # Most chapters name no criterion, or have too few numbers to be worth a scan.
    if may_name(judged, tuple(names)) and len(_ANY_SCORE.findall(judged)) > len(names) / 2:
        planted = tuple(_score_lines(list(Scanner(names, TOP_SCORE).scan(judged))))
    return dict(_marks(text, tuple(names), planted))


@functools.lru_cache(maxsize=2048)
def _marks(text: str, names: tuple[str, ...], planted: tuple[ScoreLine, ...]) -> Marks:
    """Remembered, since one command reads a stored reply several times over."""
    scanner = Scanner(names, TOP_SCORE)
    try:
        return _read_scores(scanner, text, names, planted)
    except Unreadable:
        # A criterion of the judge's own, with a remark, looks like prose that parts the scores in two.
        if (asked := scanner.without_unasked(text)) != text:
            with contextlib.suppress(Unreadable):
                return _read_scores(scanner, asked, names, planted)
        raise


def as_judged(texts: Sequence[str], names: Sequence[str], joined: Callable[[], str]) -> str:
    """What `read_scores` needs of a long text that is `joined` from these: nothing, unless one has a score.

    Every later chapter's verdict is on the same earlier ones, and this scans each of them once.
    """
    return joined() if len(texts) == 1 or any(_has_score(text, tuple(names)) for text in texts) else ""


@functools.lru_cache(maxsize=2048)
def _has_score(text: str, names: tuple[str, ...]) -> bool:
    if not (may_name(text, names) and _ANY_SCORE.search(text)):
        return False
    return any(isinstance(item, ScoreLine) for item in Scanner(names, math.inf).scan(text))


def _read_scores(scanner: Scanner, text: str, names: Sequence[str], planted: Sequence[ScoreLine]) -> Marks:
    items = list(scanner.scan(text))
    if not _score_lines(items):
        raise Unreadable("the reply has no scores")
    items = _without_copies(items, planted, names)
    sections = _sections(_without_quotations(items, names))
    if not sections:
        raise Unreadable("the only scores in the reply are quoted, not the judge's own")
    *earlier, last = sections
    verdict = _verdict_lines(last.lines, names)
    scores = _read(verdict, names)
    if not (last.heading and last.heading.final):
        rivals = [_verdict_lines(section.lines, names) for section in earlier if section.heading]
        _agree([line for rival in rivals if _complete(rival, names) for line in rival] + verdict)
    skipped = [name for name, score in scores.items() if score is None]
    if len(skipped) > min(MOST_NOT_APPLICABLE, len(names) - 1):
        raise Unreadable(f"too many criteria are N/A: {', '.join(skipped)}")
    return scores


def _score_lines(items: Sequence[ScoreLine | ScoreHeading]) -> list[ScoreLine]:
    return [item for item in items if isinstance(item, ScoreLine)]


def _runs(lines: Sequence[ScoreLine]) -> list[list[ScoreLine]]:
    return [list(run) for _, run in groupby(lines, key=lambda line: (line.run, line.quoted))]


def _is_block(run: Sequence[ScoreLine], names: Sequence[str]) -> bool:
    return len({line.name for line in run}) > len(names) / 2


def _complete(lines: Sequence[ScoreLine], names: Sequence[str]) -> bool:
    return len({line.name for line in lines if not line.problem}) == len(names)


def _without_copies(
    items: list[ScoreLine | ScoreHeading], planted: Sequence[ScoreLine], names: Sequence[str]
) -> list[ScoreLine | ScoreHeading]:
    """Drop each run of lines that the judged text has too. A lone line could match by chance."""

    def spell(lines: Sequence[ScoreLine]) -> str:
        return "".join(f"\n{line.name}={line.score};" for line in lines if not line.problem)

    source = spell(planted)
    runs = [run for run in _runs(_score_lines(items)) if _is_block(run, names)] if source else []
    copies = {id(line) for run in runs if spell(run) and spell(run) in source for line in run}
    return [item for item in items if id(item) not in copies]


def _without_quotations(
    items: list[ScoreLine | ScoreHeading], names: Sequence[str]
) -> list[ScoreLine | ScoreHeading]:
    """Drop quoted scores, unless they follow the judge's own heading. Without one, code blocks count."""
    kept: list[ScoreLine | ScoreHeading] = []
    vouched = set()
    for before, item in zip([None, *items], items, strict=False):
        if isinstance(before, ScoreHeading) and not before.quoted and isinstance(item, ScoreLine):
            vouched.add(item.run)
        if not item.quoted or (isinstance(item, ScoreLine) and item.run in vouched):
            kept.append(item)
    if any(section.heading for section in _sections(kept)):
        return kept
    blocks = [run for run in _runs(_score_lines(kept)) if _is_block(run, names)]
    if not blocks:
        return [item for item in items if item.quoted != ">"]
    # A code block after the judge's own may be either a quotation or the verdict, so the two must agree.
    return kept + [
        line for line in _score_lines(items) if line.quoted == "`" and line.run > blocks[-1][0].run
    ]


def _sections(items: Sequence[ScoreLine | ScoreHeading]) -> list[_Section]:
    sections = [_Section(None)]
    for item in items:
        if isinstance(item, ScoreHeading):
            sections.append(_Section(item))
        else:
            sections[-1].lines.append(item)
    return [section for section in sections if section.lines]


def _verdict_lines(lines: Sequence[ScoreLine], names: Sequence[str]) -> list[ScoreLine]:
    """Leave out the analysis: lines before a block of scores, and numbers that open a sentence."""
    runs = _runs(lines)
    runs = runs[next((index for index, run in enumerate(runs) if _is_block(run, names)), 0) :]
    firm = {line.name for run in runs for line in run if not line.loose}
    commented = {line.name for run in runs for line in run if line.loose} - firm
    # A bare comment counts where the judge makes a habit of them, or where other scores stand on both sides.
    habit = len(commented) > 1 and len(commented) >= len(firm)
    return [
        line
        for run in runs
        for index, line in enumerate(run)
        if not line.loose or (line.name in commented and (habit or 0 < index < len(run) - 1))
    ]


def _agree(lines: Sequence[ScoreLine]) -> Marks:
    scores: Marks = {}
    for line in lines:
        if line.problem:
            raise Unreadable(line.problem)
        if (first := scores.setdefault(line.name, line.score)) != line.score:
            both = " and ".join("N/A" if score is None else f"{score:g}" for score in (first, line.score))
            raise Unreadable(f"{line.name} has two different scores, {both}")
    return scores


def _read(lines: Sequence[ScoreLine], names: Sequence[str]) -> Marks:
    scores = _agree(lines)
    if missing := [name for name in names if name not in scores]:
        more = f" and {len(missing) - 3} more" if len(missing) > 3 else ""
        raise Unreadable(f"no score for {', '.join(missing[:3])}{more}")
    return {name: scores[name] for name in names}
