from pathlib import Path
from typing import Annotated

import typer

from longform.cli.flags import Format, FormatFlag, JudgingName, RunName, RunsDir


def show(
    run: RunName,
    story: Annotated[str | None, typer.Argument(help="A story's id, such as 3 or 3.2, or its title.")] = None,
    chapter: Annotated[int | None, typer.Option(min=1, help="Show this chapter alone.")] = None,
    planning: Annotated[bool, typer.Option("--planning", help="Show the planning turns too.")] = False,
    judging: JudgingName = None,
    runs_dir: RunsDir = Path("runs"),
    form: FormatFlag = Format.text,
) -> None:
    """List a run's stories, or read one with its verdicts."""
    from longform.display import terminal
    from longform.store.locate import find_run
    from longform.stories import story_text
    from longform.stories.judged import load_judged
    from longform.stories.summary import story_results

    judged = load_judged(find_run(run, runs_dir), judging)
    if story is None:
        results = story_results(judged.stories)
        if form is Format.json:
            print(terminal.as_json(results))
        else:
            terminal.show(*story_text.story_list(judged, results))
        return
    found = judged.find(story)
    if form is Format.json:
        print(terminal.as_json(story_text.story_data(judged, found, chapter)))
    else:
        terminal.show(*story_text.story_pages(judged, found, chapter, planning))
