"""Bringing the runs of an EQ-Bench runs file into run folders. Only what a folder lacks is written."""

import itertools
import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from longform.eqbench.runs_file import (
    PLANNING_STEPS,
    USUAL_CHAPTERS,
    FileRun,
    FileTask,
    parse_run,
    read_runs,
    run_key,
)
from longform.eqbench.verdicts import Continuing, file_verdicts
from longform.errors import InputError
from longform.messages import ModelId, Record
from longform.store.disk import now, safe_name
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.store.records import GivenChapter, GivenText, Judging, Run, without_gaps
from longform.stories.judged import load_judged
from longform.stories.measures import mean
from longform.stories.notes import gap_notes
from longform.stories.reference_score import (
    reference_score,
)
from longform.stories.result import StoryCounts
from longform.stories.resuming import holds_work
from longform.stories.summary import story_counts
from longform.story import Failure, Story
from longform.writing.conversation import load_story, pipeline_of

log = logging.getLogger(__name__)


class ImportedRun(Record):
    run: str
    key: str
    status: Literal["imported", "extended", "unchanged"]
    test_model: str
    judging: str | None
    rubric: str | None
    score: float | None
    reference_score: float | None
    stories: StoryCounts
    notes: list[str]


async def import_runs_file(path: Path, runs_dir: Path, run_id: str | None = None) -> list[ImportedRun]:
    """Import every run, once the whole file has been checked. `run_id` replaces the file's own ids."""
    runs = read_runs(path)
    parsed = (parse_run(path, key, data) for key, data in runs.items() if data.get("longform_tasks"))
    sources = {source.key: source for source in parsed if source.tasks()}
    if not sources:
        raise InputError(f"{path} holds no stories yet. Check that it is the right file.")
    for key in runs:
        if key not in sources:
            log.warning("Run %s in %s has no stories yet, so it is left out.", key, path)
    return [await _import(source, runs_dir, run_id) for source in sources.values()]


async def _import(source: FileRun, runs_dir: Path, run_id: str | None) -> ImportedRun:
    base, wanted = _folder_name(source, run_id), recorded_run(source)
    for number in itertools.count(1):
        folder = RunFolder(runs_dir / safe_name(base if number == 1 else f"{base}_{number}"))
        async with folder.lock():
            new = not folder.exists()
            if not difference(folder, source, wanted):
                changed, judging = absorb(folder, source, wanted)
                break
    judged = load_judged(folder, judging.name if judging else None)
    theirs = reference_score(judged)
    notes = [*gap_notes(judged), *([theirs.difference] if theirs and theirs.difference else [])]
    if number > 1:
        notes.insert(0, f"Another run is named {safe_name(base)}, so this one is kept apart from it.")
    return ImportedRun(
        run=folder.name,
        key=source.key,
        status="imported" if new else "extended" if changed else "unchanged",
        test_model=source.test_model,
        judging=judged.judging.name if judged.judging else None,
        rubric=judged.judging.rubric_name if judged.judging else None,
        score=mean(story.score for story in judged.scored),
        reference_score=theirs.score if theirs else None,
        stories=story_counts(judged),
        notes=notes,
    )


def _folder_name(source: FileRun, run_id: str | None) -> str:
    """The name that `longform run` gives the same id and model, unless the key says otherwise."""
    if run_id:
        return f"{run_id}_{source.test_model}"
    if source.longform:
        return source.longform.name
    usual = source.key == run_key(source.run_id_base, source.test_model)
    return f"{source.run_id_base}_{source.test_model}" if usual else source.key


def recorded_run(source: FileRun) -> Run:
    """The run as the file describes it. Only one that we wrote knows its turns."""
    iterations = max([source.iterations, *source.longform_tasks])
    if source.longform:
        ours = source.longform.run
        known = {premise.id for premise in ours.premises}
        premises = (*ours.premises, *(premise for premise in source.premises if premise.id not in known))
        return ours.model_copy(update={"premises": premises, "iterations": max(iterations, ours.iterations)})
    try:
        begun = datetime.fromisoformat(source.start_time)
        created = begun.replace(tzinfo=begun.tzinfo or UTC).isoformat(timespec="milliseconds")
    except ValueError:
        created = now()
    return Run(
        created=created,
        writer=ModelId(provider="imported", name=source.test_model),
        pipeline=None,
        premises=source.premises,
        iterations=iterations,
        details={"source": "eqbench", "key": source.key},
    )


def is_pinned(folder: RunFolder, run: Run) -> bool:
    """A run that EQ-Bench began is tied to a provider and to turns only once we have written some of it."""
    return "key" not in run.details or any(a.role == "writer" and a.reply for a in folder.all_attempts())


def difference(folder: RunFolder, source: FileRun, wanted: Run) -> str | None:
    """What shows that the folder and the file hold two runs, rather than two stages of one."""
    if not (folder.exists() and holds_work(folder)):
        return None
    stored = folder.run()
    if stored.kind != wanted.kind or short_name(stored.writer) != short_name(wanted.writer):
        return "they are by different models"
    pinned = is_pinned(folder, stored)
    if pinned and stored.pipeline and wanted.pipeline:
        if stored.writer.identity != wanted.writer.identity:
            return "the model's provider or weights differ"
        if (stored.pipeline, stored.sampler.without_keys) != (wanted.pipeline, wanted.sampler.without_keys):
            return "they were written with other turns or settings"
    elif stored.details.get("source") != wanted.details.get("source"):
        return "only one of them was written to EQ-Bench's turns"
    texts = {premise.id: premise.text for premise in stored.premises}
    if texts.keys().isdisjoint(premise.id for premise in wanted.premises):
        return "they have no premise in common"
    pipeline = pipeline_of(stored)
    if pinned and pipeline and source.chapters not in (None, pipeline.chapters):
        return "their stories have different numbers of chapters"
    for premise, iteration, task in source.tasks():
        if texts.get(premise.id, premise.text) != premise.text:
            return f"premise {premise.id} has another text"
        story = load_story(folder, stored, pipeline, premise, iteration)
        ours, theirs = _turns(story), [*task.planning, *task.chapters]
        if any(a.strip() != b.strip() for a, b in zip(ours, theirs, strict=False)):
            return f"story {story.id} has another text"
    return None


def absorb(
    folder: RunFolder,
    source: FileRun,
    wanted: Run,
    continuing: Continuing = lambda judge, recorded: recorded,
) -> tuple[bool, Judging | None]:
    """Store what a locked folder lacks. Returns whether anything changed, and the verdicts' judging.

    There must be no `difference`.
    """
    stored = folder.run() if folder.exists() else None
    run = _extended(folder, stored, wanted) if stored and holds_work(folder) else wanted
    changed = run != stored
    if changed:
        folder.save_run(run)
    pipeline = pipeline_of(run)
    steps = (step for _, _, task in source.tasks() for step, text in task.step_outputs.items() if text)
    longest = max(steps, default=0) - PLANNING_STEPS
    expected = pipeline.chapters if pipeline else source.chapters or max(longest, USUAL_CHAPTERS)
    tasks = {(premise.id, iteration): task for premise, iteration, task in source.tasks()}
    stories = []
    for premise, iteration in itertools.product(run.premises, range(1, run.iterations + 1)):
        story = load_story(folder, run, pipeline, premise, iteration)
        task = tasks.get((premise.id, iteration))
        given, before = _given(story.id, task or FileTask(), expected), folder.given_text(story.id)
        if before and given.chapters == before.chapters and source.chapters is None:
            given = given.model_copy(update={"expected_chapters": before.expected_chapters})
        held = max(
            len(story.planning) + len(story.chapters), len(before.planning + before.chapters) if before else 0
        )
        gained = len(given.planning) + len(given.chapters) - held
        # Without a pipeline, this record is all that says how long the story should be.
        resized = not pipeline and (before is None or before.expected_chapters != given.expected_chapters)
        if gained > 0 or (gained == 0 and (resized or (given.failure and not story.failure))):
            folder.save_given_text(given)
            story, changed = load_story(folder, run, pipeline, premise, iteration), True
        if task:
            stories.append((story, task))
    filed, judging = file_verdicts(folder, run, source, stories, continuing)
    return changed or filed, judging


def _extended(folder: RunFolder, stored: Run, wanted: Run) -> Run:
    known = {premise.id for premise in stored.premises}
    changes = {
        "premises": (*stored.premises, *(premise for premise in wanted.premises if premise.id not in known)),
        "iterations": max(stored.iterations, wanted.iterations),
    }
    if wanted.pipeline and not is_pinned(folder, stored):
        changes |= {name: getattr(wanted, name) for name in ("writer", "sampler", "pipeline")}
    return stored.model_copy(update=changes)


def _given(story: str, task: FileTask, expected: int) -> GivenText:
    steps = range(PLANNING_STEPS + 1, max(task.step_outputs, default=0) + 1)
    chapters = without_gaps([GivenChapter(text=task.step_outputs.get(step) or "") for step in steps])
    failure = None
    if len(chapters) > len(task.chapters):
        failure = Failure("missing chapter", f"The file has no chapter {len(task.chapters) + 1}.")
    elif task.status == "error" and len(chapters) < expected:
        failure = Failure("error", task.error_message or "EQ-Bench recorded no cause.")
    return GivenText(
        story=story,
        planning=tuple(task.planning),
        chapters=tuple(chapters),
        expected_chapters=expected,
        plan=task.step_outputs.get(4) or "",
        profiles=task.step_outputs.get(5) or "",
        failure=failure,
    )


def _turns(story: Story) -> Sequence[str]:
    """The story's texts, as far as its first gap."""
    chapters = story.chapters[: story.gaps[0] - 1] if story.gaps else story.chapters
    return [*story.planning, *(chapter.text for chapter in chapters)]
