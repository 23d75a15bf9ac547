"""The commands that move files in and out: `import`, `export` and `copy`."""

import enum
import logging
import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from longform.bundled_files import PROMPTS, RUBRICS
from longform.cli.flags import Format, FormatFlag, RunName, RunsDir
from longform.cli.output import check_output, chosen_format, deliver
from longform.errors import InputError
from longform.templates import suggest

if TYPE_CHECKING:
    from longform.eqbench.importing import ImportedRun
log = logging.getLogger(__name__)


def import_files(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Runs files, or manuscripts.")],
    run_id: Annotated[str | None, typer.Option(help="Keeps runs apart: the folder becomes ID_NAME.")] = None,
    name: Annotated[str | None, typer.Option(help="Manuscripts: the run's name.")] = None,
    pattern: Annotated[
        str | None, typer.Option(help="Manuscripts: a regular expression for chapter headings.")
    ] = None,
    parts: Annotated[int | None, typer.Option(min=1, help="Manuscripts: cut into N equal parts.")] = None,
    premise: Annotated[
        str | None, typer.Option(help="Manuscripts: their premise, as text or a file.")
    ] = None,
    field: Annotated[str, typer.Option(help="Manuscripts in JSON: the field that holds the text.")] = "text",
    runs_dir: RunsDir = Path("runs"),
    form: FormatFlag = Format.text,
) -> None:
    """Read EQ-Bench runs files, or manuscripts, into runs. The files are never changed."""
    import asyncio

    from longform.continuity.check import take_over_checks
    from longform.display import terminal
    from longform.eqbench.importing import import_runs_file
    from longform.eqbench.runs_file import is_runs_file
    from longform.manuscripts.importing import import_manuscripts

    runs_files = [path for path in paths if is_runs_file(path)]
    others = [path for path in paths if path not in runs_files]
    if not others and (name or pattern or parts or premise or field != "text"):
        raise InputError(
            "--name, --pattern, --parts, --premise and --field are for manuscripts. "
            "To rename the runs of a runs file, use --run-id."
        )
    runs = [run for path in runs_files for run in asyncio.run(import_runs_file(path, runs_dir, run_id))]
    if runs and form is Format.text:
        _show(runs)
    books = []
    if others:
        name = f"{run_id}_{name or others[0].stem}" if run_id else name
        work = import_manuscripts(
            others,
            runs_dir,
            name=name,
            pattern=pattern,
            parts=parts,
            premise=premise,
            field=field,
            also_keep=[take_over_checks],
        )
        books.append(asyncio.run(work))
    if form is Format.json:
        print(terminal.as_json([*runs, *books]))
    elif books:
        terminal.show(*books[0].lines())


def _show(runs: "list[ImportedRun]") -> None:
    from longform.display import terminal

    def cells(run: "ImportedRun") -> list[str]:
        stories = run.stories
        gaps = {
            "writer failed": stories.writer_failed,
            "judge failed": stories.judge_failed,
            "unfinished": stories.unfinished,
        }
        return [
            run.run,
            run.status,
            *("-" if score is None else f"{score:.1f}" for score in (run.score, run.reference_score)),
            f"{stories.scored}/{stories.total}",
            ", ".join(f"{count} {gap}" for gap, count in gaps.items() if count),
        ]

    terminal.show(
        terminal.table(["Run", "", "Score", "Reference", "Scored", "Gaps"], map(cells, runs), left=(0, 1, 5)),
        *(f"{run.run}: {note}" for run in runs for note in run.notes),
    )


class ExportFormat(enum.StrEnum):
    markdown = "markdown"
    jsonl = "jsonl"
    json = "json"


def export(
    run: RunName,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A file; or an existing folder, for a Markdown file a story."),
    ] = None,
    runs_dir: RunsDir = Path("runs"),
    form: Annotated[
        ExportFormat | None,
        typer.Option("--format", case_sensitive=False, help="Default: by --output's suffix, else markdown."),
    ] = None,
) -> None:
    """Write a run's stories as Markdown or JSON Lines."""
    from longform.display.terminal import as_json
    from longform.store.disk import unique_name
    from longform.store.locate import find_run
    from longform.stories.export import as_jsonl, as_markdown, story_record
    from longform.writing.conversation import load_stories

    form = chosen_format(form, output, ExportFormat.markdown)
    folder = find_run(run, runs_dir)
    every = list(load_stories(folder, folder.run()))
    stories = [story for story in every if story.chapters]
    if not stories:
        raise InputError(f"Run {folder.name} has no chapter yet. `longform report {folder.name}` shows why.")
    if unfinished := sum(not story.complete for story in every):
        log.warning("%d of %d stories are unfinished, and go only as far as written.", unfinished, len(every))
    if form is ExportFormat.markdown and output and output.is_dir():
        for story in stories:
            deliver(as_markdown([story]), output / f"{unique_name(story.id)}.md")
        return
    check_output(output)
    if form is ExportFormat.json:
        deliver(as_json([story_record(story) for story in stories]) + "\n", output)
    else:
        deliver(as_jsonl(stories) if form is ExportFormat.jsonl else as_markdown(stories), output)


class Bundled(NamedTuple):
    name: str
    flag: str
    path: Path


def copy(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Such as rubric, pipeline or premises.")
    ] = None,
    destination: Annotated[
        str | None, typer.Argument(metavar="[DEST]", help="A file or a folder. Default: this folder.")
    ] = None,
    form: FormatFlag = Format.text,
) -> None:
    """Get an editable copy of a bundled rubric, pipeline or the premises. With no name, list them."""
    from longform.display import terminal

    if name is None:
        rows = [{"name": one.name, "flag": one.flag} for one in _bundled()]
        table = terminal.table(["Name", "Use the copy with"], (list(r.values()) for r in rows), left=(0, 1))
        terminal.show(terminal.as_json(rows) if form is Format.json else table)
        return
    found = _find(name)
    path = _write(found, destination or ".")
    if form is Format.json:
        print(terminal.as_json({"name": found.name, "flag": found.flag, "path": path}))
    else:
        terminal.show(f"Edit {path}, then use it with {found.flag} {shlex.quote(str(path))}")


def _bundled() -> list[Bundled]:
    folders = {"rubric": RUBRICS, "pipeline": PROMPTS / "pipelines"}
    found = [
        Bundled(f"{kind}/{path.stem}", f"--{kind}", path)
        for kind, folder in folders.items()
        for path in sorted(folder.glob("*.toml"), key=lambda path: (path.stem != "longform", path.stem))
    ]
    return [*found, Bundled("premises", "--prompts", PROMPTS / "premises.toml")]


def _find(name: str) -> Bundled:
    """Find a bundled file by its name or either half. The first wins, so `rubric` is the default one."""
    wanted = name.strip().lower().removesuffix(".toml").replace("s/", "/")
    bundled = _bundled()
    for one in bundled:
        if wanted in (one.name, *one.name.split("/"), one.flag.removeprefix("--")):
            return one
    names = dict.fromkeys(part for one in bundled for part in one.name.split("/"))
    raise InputError(f"Nothing bundled is named {name!r}. {suggest(wanted, names)}")


def _write(found: Bundled, destination: str) -> Path:
    path = Path(destination).expanduser()
    if path.is_dir() or destination.endswith(("/", os.sep)):
        # A rubric takes its name from its file, and an edited one should not pass for ours.
        path /= f"my-{found.name.replace('/longform', '').rpartition('/')[2]}.toml"
    elif not path.suffix:
        path = path.with_suffix(".toml")
    elif path.suffix.lower() != ".toml":
        raise InputError(f"The copy is a TOML file, so {path} would not be read. End its name with .toml.")
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and was left as it is. Name another destination.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        file.write(found.path.read_bytes())
    return path
