"""What depends on the kind of a run: the task that `longform run` stands for, and a run's overview.

Statistics and text measures are imported only where they are used, so that a run's first call does not wait.
"""

import logging
from typing import Any

from longform.eqbench.data_folder import DATA_FOLDER, is_data_folder
from longform.errors import InputError, flag
from longform.options import RunOptions
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.stories.judged import load_judged
from longform.stories.task import RunTask
from longform.writing.functions.load import Write, names_function

log = logging.getLogger(__name__)


def run_task(options: RunOptions, key_variable: str | None = None, write: Write | None = None) -> RunTask:
    """The task of `longform run`, with our own prompts or with EQ-Bench's files."""
    if options.against is not None:
        from longform.against.task import AgainstTask

        return AgainstTask(options, key_variable, write)
    if options.data_dir or options.runs_file:
        if write or options.role or names_function(options.pipeline):
            raise InputError(
                f"EQ-Bench's files are for one conversation, so {flag('data_dir')} and {flag('runs_file')} "
                "cannot be used with a pipeline in Python or its roles."
            )
        from longform.eqbench.drop_in import DropInTask

        return DropInTask(options, key_variable)
    if not options.prompts and is_data_folder(DATA_FOLDER):
        log.info(
            "Using longform's own prompts. To use EQ-Bench's, from the folder here, add %s.",
            flag("data_dir", "data"),
        )
    return RunTask(options, key_variable, write)


def overview(folder: RunFolder) -> dict[str, Any]:
    """What a run holds, without the slower measures of a full summary."""
    from longform.bench.result import overall_score
    from longform.stories.measures import mean

    first, pinned = load_judged(folder), folder.shown().pinned
    views = [
        first if judging == first.judging else load_judged(folder, judging.name)
        for judging in sorted(folder.judgings(), key=lambda one: (one.recency, one.name))
    ]
    return {
        "run": folder.name,
        "created": first.run.created,
        "kind": first.run.kind,
        "test_model": short_name(first.run.writer),
        "step": first.run.step,
        "tags": first.run.tags,
        "written": sum(judged.story.complete for judged in first.stories),
        "total": len(first.stories),
        "judgings": [
            {
                "judging": view.judging.name,
                "judge_model": short_name(view.judging.judge),
                "rubric": view.judging.rubric_name,
                "score": overall_score(view) if view.run.is_benchmark else mean(s.score for s in view.scored),
                "scored": len(view.scored),
                "rubric_hash": view.judging.rubric_hash,
                "shown": view is first,
                "pinned": view.judging.name == pinned,
            }
            for view in views
            if view.judging
        ],
    }
