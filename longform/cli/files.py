"""The commands that move files in and out: `import` and `export`."""

import enum
import logging
from pathlib import Path
from typing import Annotated

import typer

from longform.cli.flags import Format, FormatFlag, RunName, RunsDir
from longform.cli.output import check_output, chosen_format, deliver
from longform.errors import InputError

log = logging.getLogger(__name__)


def import_files(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="EQ-Bench runs files; or manuscripts, as text, Markdown, Word, EPUB, JSON or a folder.",
        ),
    ],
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
    chapter_words: Annotated[
        int | None, typer.Option(min=1, help="Manuscripts: the words that a chapter was meant to have.")
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="Manuscripts: their language, such as zh or de. The judge is told.")
    ] = None,
    step: Annotated[
        int | None, typer.Option(min=0, help="Label the runs with their checkpoint's training step.")
    ] = None,
    tag: Annotated[
        list[str] | None, typer.Option(metavar="<str>", help="Label the runs, as KEY=VALUE.")
    ] = None,
    runs_dir: RunsDir = Path("runs"),
    form: FormatFlag = Format.text,
) -> None:
    """Read EQ-Bench runs files, or manuscripts, into runs. The files are never changed."""
    import asyncio

    from longform.continuity.check import take_over_checks
    from longform.display import terminal
    from longform.eqbench.importing import import_runs_file
    from longform.eqbench.runs_file import is_runs_file
    from longform.eqbench.text import imported_text
    from longform.manuscripts.importing import import_manuscripts
    from longform.manuscripts.text import manuscripts_text
    from longform.store.folder import RunFolder
    from longform.stories.labels import labels_in_words, read_tags, relabel

    read_tags(tag or ())  # A mistake is refused before anything is stored.
    runs_files = [path for path in paths if is_runs_file(path)]
    others = [path for path in paths if path not in runs_files]
    if not others and (name or pattern or parts or premise or chapter_words or language or field != "text"):
        raise InputError(
            "--name, --pattern, --parts, --premise, --field, --chapter-words and --language "
            "are for manuscripts. To rename the runs of a runs file, use --run-id."
        )
    runs = [run for path in runs_files for run in asyncio.run(import_runs_file(path, runs_dir, run_id))]
    if runs and form is Format.text:
        terminal.show(*imported_text(runs))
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
            chapter_words=chapter_words,
            language=language,
            also_keep=[take_over_checks],
        )
        books.append(asyncio.run(work))
    if step is not None or tag:
        for stored in [one.run for one in runs] + [one.run for one in books]:
            run = asyncio.run(relabel(RunFolder(runs_dir / stored), step, tag or ()))
            log.info("The labels of %s are now: %s.", stored, labels_in_words(run.step, run.tags) or "none")
    if form is Format.json:
        print(terminal.as_json([*runs, *books]))
    elif books:
        terminal.show(*manuscripts_text(books[0]))


class ExportFormat(enum.StrEnum):
    markdown = "markdown"
    jsonl = "jsonl"
    json = "json"
    sft = "sft"
    dpo = "dpo"
    kto = "kto"
    antislop_phrases = "antislop-phrases"
    antislop_ngrams = "antislop-ngrams"


TRAINING = (ExportFormat.sft, ExportFormat.dpo, ExportFormat.kto)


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
    keep: Annotated[
        float | None,
        typer.Option(help="For sft, dpo, kto: the best share of each premise. Default: 0.5, or 1 for dpo."),
    ] = None,
    min_gap: Annotated[
        float | None,
        typer.Option(min=0, help="For dpo, kto: the fewest points from a good text to a bad. Default: 5."),
    ] = None,
    with_defects: Annotated[
        bool,
        typer.Option("--with-defects", help="For sft, dpo, kto: let a text with a defect count as good."),
    ] = False,
    judging: Annotated[
        str | None,
        typer.Option(
            help="For sft, dpo, kto: a judging, judge or rubric. Default: the report's, or branches'."
        ),
    ] = None,
) -> None:
    """Write a run's stories as Markdown or JSON Lines, as training data, or as ban lists."""
    from longform.display.terminal import as_json
    from longform.store.disk import unique_name
    from longform.store.locate import find_run
    from longform.stories.export import as_jsonl, as_markdown, story_record
    from longform.writing.conversation import load_stories

    form = chosen_format(form, output, ExportFormat.markdown)
    folder = find_run(run, runs_dir)
    _check_training_flags(form, keep, min_gap, with_defects, judging)
    if form in TRAINING:
        from longform.training.export import training_lines

        check_output(output)
        deliver(
            training_lines(
                folder, form, keep=keep, min_gap=min_gap, with_defects=with_defects, judging=judging
            ),
            output,
        )
        return
    if form in (ExportFormat.antislop_phrases, ExportFormat.antislop_ngrams):
        from longform.training.ban_lists import ban_list

        check_output(output)
        deliver(ban_list(folder, form), output)
        return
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


def _check_training_flags(
    form: ExportFormat, keep: float | None, min_gap: float | None, with_defects: bool, judging: str | None
) -> None:
    if min_gap is not None and form not in (ExportFormat.dpo, ExportFormat.kto):
        raise InputError("--min-gap is for --format dpo or kto. Add one, or leave it out.")
    if form not in TRAINING and (keep is not None or with_defects or judging):
        raise InputError(
            "--keep, --with-defects and --judging need --format sft, dpo or kto. Add one, or leave them out."
        )
    if keep is not None and not 0 < keep <= 1:
        raise InputError("--keep is a share, above 0 and at most 1. For the best quarter, give 0.25.")
