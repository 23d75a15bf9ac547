import enum
import logging
from pathlib import Path
from typing import Annotated

import typer

from longform.cli.flags import RunName, RunsDir
from longform.cli.output import check_output, chosen_format, deliver
from longform.errors import InputError

log = logging.getLogger(__name__)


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
