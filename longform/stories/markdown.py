"""Results as Markdown that pastes into a model card. Model text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence

from longform.display.wording import criterion_name, number, printable
from longform.stories import baseline_text, leaderboard_text, rivals_text, run_text
from longform.stories.change_text import change_cell
from longform.stories.leaderboard import Leaderboard
from longform.stories.leaderboard_text import WORDS, Cells
from longform.stories.result import RunResult

# An underscore inside a word is no emphasis. The last two choices would become links on their own.
_MARKUP = re.compile(r"[\\`*\[\]|~#$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=\bwww)\.", re.IGNORECASE)
_LIST_MARK = re.compile(r"^(\d*)([-+=.)])(?=[\s=-]|$)")
METHOD = "Measured with longform. Scores are on 0–100, and intervals come from resampling premises."


def escaped(text: str) -> str:
    """One line that renders as exactly this text."""
    line = _MARKUP.sub(r"\\\g<0>", " ".join(printable(text).split()))
    return re.sub(r"&(?=\w+;)", "&amp;", line).replace("<", "&lt;").replace(">", "&gt;")


def markdown(board: Leaderboard) -> str:
    blocks = _run(board.results[0]) if len(board.results) == 1 else _leaderboard(board)
    return "\n\n".join(filter(None, [*blocks, METHOD])) + "\n"


def _run(result: RunResult) -> Iterator[str]:
    yield f"## {escaped(run_text.title(result))}"
    yield escaped(run_text.answer(result))
    yield table(["Measure", "Result"], run_text.run_facts(result), left=(0, 1))
    if rows := run_text.chapter_rows(result):
        yield table(run_text.chapter_headings(result), rows)
        yield from run_text.chapter_key(result)
    if result.criteria:
        falls = {change.criterion: change for change in result.criteria_changes}
        cells = []
        for one in result.criteria:
            fall = falls.get(one.criterion)
            beyond = "yes" if fall and fall.significant else ""
            change = change_cell(fall.first_to_last if fall else None)
            cells.append([criterion_name(one.criterion, one.flaw), number(one.score), change, beyond])
        yield table(
            ["Criterion (higher is better)", "Score", "Change, last chapter − first", "Beyond noise"], cells
        )
    yield bullets(result.notes)


def _leaderboard(board: Leaderboard) -> Iterator[str]:
    yield f"## {escaped(leaderboard_text.board_title(board))}"
    yield escaped(leaderboard_text.board_answer(board))
    if board.ranked:
        yield _runs(leaderboard_text.ranked_rows(board))
    if board.unranked:
        yield "### Not ranked, and each on its own stories"
        yield _runs(leaderboard_text.unranked_rows(board))
        yield bullets(leaderboard_text.reasons(board))
    yield bullets(f"{name}: {meaning}." for name, meaning in leaderboard_text.key(board).items())
    if notes := leaderboard_text.board_notes(board):
        yield from ("### Notes", bullets(notes))
    if against := baseline_text.rows(board):
        yield from (f"### {escaped(baseline_text.title(board))}", _runs(against))
        yield bullets(baseline_text.notes(board))
    if written := leaderboard_text.writing_rows(board):
        yield from (f"### {leaderboard_text.WRITING_TITLE}", _runs(written), escaped(rivals_text.KEY))
    yield "### Chapters with each defect"
    yield _runs(leaderboard_text.defect_rows(board))


def _runs(rows: Sequence[Cells]) -> str:
    left = [index for index, name in enumerate(rows[0]) if name in WORDS]
    return table(list(rows[0]), (list(row.values()) for row in rows), left)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int] = (0,)) -> str:
    rule = [":--" if index in left else "--:" for index in range(len(headings))]
    lines = [headings, rule, *([escaped(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def bullets(items: Iterable[str]) -> str:
    return "\n".join("- " + _LIST_MARK.sub(r"\1\\\2", escaped(item)) for item in items)
