"""Putting the page together."""

import base64
import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from longform.continuity import text as continuity_text
from longform.continuity.result import ContinuityResult, stored_continuity
from longform.defects.kinds import NAMES
from longform.display import wording
from longform.store.disk import write_atomic
from longform.store.folder import RunFolder
from longform.stories import baseline_text, defect_text, leaderboard_text, rivals_text, run_text
from longform.stories.judged import JudgedRun, loader
from longform.stories.leaderboard import Leaderboard, entry, rank
from longform.stories.metaphor import TERM
from longform.stories.result import RunResult
from longform.stories.rivals import chapter_count
from longform.stories.run_text import agreement_in_words
from longform.stories.scores import Scores
from longform.stories.text_notes import for_any_run
from longform.web import charts
from longform.web.reader import KINDS, ShownStory, address, defect_anchor, shown_stories
from slop.parallel import Processes

HERE = Path(__file__).parent
STYLES = ("base.css", "figures.css", "reader.css")
SCRIPTS = ("prose.js", "reader.js", "app.js")


@dataclass(frozen=True)
class ShownRun:
    key: str
    """Its part of an address, which no other run in the report has."""
    label: str
    result: RunResult
    shown_stories: list[ShownStory]
    own_criteria: bool
    """Some criteria belong to single premises, so only the reader shows them."""
    continuity: ContinuityResult | None


def write_html(
    folders: Sequence[RunFolder],
    judging: str | None = None,
    path: Path | None = None,
    jobs: int = 1,
    baseline: int | None = None,
) -> str:
    """The page, which is also saved to `path` if there is one. `jobs` processes read the runs."""
    keys = _distinct(wording.printable(folder.name) for folder in folders)
    read = partial(_read, loader(folders, judging))
    found = list(Processes(jobs)(read, list(zip(keys, folders, strict=True))))
    board = rank(((run.result, scores) for run, scores in found), baseline)
    models = Counter(result.test_model for result in board.results)
    runs = [
        replace(run, result=result, label=result.test_model if models[result.test_model] == 1 else run.key)
        for (run, _), result in zip(found, board.results, strict=True)
    ]
    page = _render(board, runs)
    if path:
        write_atomic(path, page.encode())
    return page


def _read(load: Callable[[RunFolder], JudgedRun], named: tuple[str, RunFolder]) -> tuple[ShownRun, Scores]:
    key, folder = named
    judged = load(folder)
    result, scores = entry(judged)
    averaged = set(judged.criteria)
    others = {
        frozenset(name for verdict in one.verdicts.values() for name in verdict.marks) - averaged
        for one in judged.scored
    }
    continuity = stored_continuity(folder) if not judged.run.is_benchmark else None
    stories = shown_stories(key, judged, result, continuity)
    return ShownRun(key, key, result, stories, len(others) > 1, continuity), scores


def _distinct(names: Iterable[str]) -> list[str]:
    """Runs in different folders may share a name."""
    found: dict[str, None] = {}
    for name in names:
        key, number = name, 1
        while key in found:
            key = f"{name} ({(number := number + 1)})"
        found[key] = None
    return list(found)


def _render(board: Leaderboard, runs: Sequence[ShownRun]) -> str:
    environment = Environment(
        loader=FileSystemLoader(HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: wording.printable(value) if type(value) is str else value,
    )
    environment.globals.update(wording=wording, charts=charts, address=address, kinds=KINDS)
    environment.globals.update(
        continuity_text=continuity_text, run_text=run_text, agreement_in_words=agreement_in_words
    )
    environment.globals.update(
        defect_text=defect_text, defect_names=NAMES, defect_anchor=defect_anchor, metaphor_term=TERM
    )
    environment.globals.update(
        baseline_text=baseline_text, rivals_text=rivals_text, chapter_count=chapter_count
    )
    environment.filters.update(number=wording.number, dollars=wording.dollars, counted=wording.counted)
    ordered = sorted(runs, key=lambda run: run.result.rank or len(runs) + 1)
    noted = defaultdict(list)
    for run in ordered:
        for note in run.result.notes:
            noted[for_any_run(note)].append(run)
    style, script = _joined(STYLES), _joined(SCRIPTS)
    return environment.get_template("page.html").render(
        board=board,
        runs=ordered,
        noted=noted,
        writing_notes=leaderboard_text.writing_notes(board),
        partly_checked=leaderboard_text.partly_checked(board.results),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
    )


def _joined(names: Sequence[str]) -> str:
    return "\n".join((HERE / "static" / name).read_text(encoding="utf-8") for name in names)


def _allowed(source: str) -> str:
    """The content security policy lets this exact text run, and nothing else."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
