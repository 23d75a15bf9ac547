"""`longform run` as EQ-Bench's users know it: with its data folder, its runs file and its variables."""

import functools
import logging
import shutil
import tempfile
from pathlib import Path
from typing import Any

from longform.calls.config import ModelConfig
from longform.calls.runner import Runner
from longform.eqbench.data_folder import (
    DATA_FOLDER,
    MAX_TOKENS,
    PREMISES,
    data_pipeline,
    data_rubric,
    is_data_folder,
)
from longform.eqbench.exporting import run_entry
from longform.eqbench.importing import absorb, difference, recorded_run
from longform.eqbench.runs_file import FileRun, changing_runs, check_writable, find_file_run, read_runs
from longform.errors import InputError, LongformError, flag
from longform.judging.judge import COLD, choose_judges
from longform.judging.method import method_for
from longform.judging.rubric import EQBENCH_RUBRICS, Rubric
from longform.judging.score_lines import name_key
from longform.languages import stored_code
from longform.messages import Sampler
from longform.options import DEFAULT_METHOD, RunOptions
from longform.providers import routing
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.store.records import Judging, Run
from longform.stories.judged import load_judged
from longform.stories.plan import RunPlan, plan_judging, plan_run, wanted_run
from longform.stories.resuming import match_premises
from longform.stories.task import RunTask
from longform.writing.conversation import load_stories

log = logging.getLogger(__name__)

USUAL_RUN_ID = "longform"
"""EQ-Bench draws a random id, and so never resumes without `--run-id`."""
_THEIR_WRITER = Sampler(temperature=0.7, min_p=0.1)


class _ScratchCopy(RunFolder):
    """A private copy of a run, for planning with a runs file's work before any of it is stored."""

    def __init__(self, real: RunFolder) -> None:
        self._home = tempfile.TemporaryDirectory(prefix="longform-")
        super().__init__(Path(self._home.name, real.name))
        if real.exists():
            shutil.copytree(real.path, self.path, ignore=shutil.ignore_patterns(".*"))
        self.locked = True


class DropInTask(RunTask):
    """`longform run` with `--data-dir` or `--runs-file`."""

    def __init__(self, options: RunOptions, key_variable: str | None = None) -> None:
        urls = {
            "test_url": routing.role_url("test", options.test_url, as_eqbench=True),
            "judge_url": routing.role_url("judge", options.judge_url, as_eqbench=True),
        }
        super().__init__(options := options.model_copy(update=urls), key_variable)
        self._file, self._run_id = options.runs_file, options.run_id or USUAL_RUN_ID
        self._data = options.data_dir or (DATA_FOLDER if is_data_folder(DATA_FOLDER) else None)
        self._model = short_name(self.writer.model)
        self._source = self._read_file()
        self._rubric: Rubric | None = None
        self._theirs: Judging | None = None
        if self._data is None:
            log.warning(
                "There is no EQ-Bench data folder, so new scores come from our prompts and are not "
                f"leaderboard scores. Give one with {flag('data_dir')}."
            )
            self._wanted = wanted_run(options, self.writer.model)
        else:
            self._use_data(self._data, options)

    def _read_file(self) -> FileRun | None:
        if self._file is None:
            return None
        runs = read_runs(self._file) if self._file.exists() else {}
        check_writable(self._file)
        _, source = find_file_run(self._file, runs, self._run_id, self._model)
        others = [
            str(run.get("run_id_base")) for run in runs.values() if run.get("test_model") == self._model
        ]
        if source is None and (others := [name for name in others if name != self._run_id]):
            log.info("To resume a run that %s holds, give its --run-id: %s.", self._file, ", ".join(others))
        return source

    def _use_data(self, data: Path, options: RunOptions) -> None:
        if not data.is_dir():
            raise InputError(f"{flag('data_dir')} {data} is not a folder. Name EQ-Bench's data folder.")
        if options.chapter_words or options.pipeline != "longform":
            raise InputError(
                f"The turns come from {data}. Leave out {flag('pipeline')} and {flag('chapter_words')}."
            )
        if stored_code(options.language):
            raise InputError(
                f"The turns come from {data}, and are sent as they are. Leave out {flag('language')}."
            )
        changes: dict[str, Any] = {"prompts": options.prompts or data / PREMISES}
        if "max_tokens" not in options.model_fields_set:
            changes["max_tokens"] = MAX_TOKENS
        if options.rubric in (None, *EQBENCH_RUBRICS) and options.method in (None, DEFAULT_METHOD):
            version = options.rubric or EQBENCH_RUBRICS[bool(self._source and self._source.has_staccato)]
            self._rubric, changes["rubric"] = data_rubric(data, version), None
        self.options = options.model_copy(update=changes)
        turns = {
            "pipeline": data_pipeline(data, options.chapters).model_dump(mode="json"),
            "details": {"source": "eqbench"},
        }
        self._wanted = wanted_run(self.options, self.writer.model).model_copy(update=turns)
        log.info("Using EQ-Bench's prompts from %s.", data)

    def plan_run(self, folder: RunFolder) -> RunPlan:
        """Store the work that the runs file holds, so that it is not paid for again, and plan the rest."""
        if self._source and folder.locked:
            self._source = self._read_file()  # It may have changed while we waited for the lock.
        if self._source:
            folder = folder if folder.locked else _ScratchCopy(folder)
            self._theirs = self._absorb(folder, self._source)
            if folder.run().pipeline is None:
                return self._plan_without_turns(folder)
        rubric = self._rubric.model_dump() if self._rubric else None
        return plan_run(folder, self.writer, self.options, self._wanted, rubric)

    async def work(self, runner: Runner) -> bool:
        try:
            return await super().work(runner)
        finally:
            if runner.pays:
                self._write_back(self.plans[0])

    def _plan_without_turns(self, folder: RunFolder) -> RunPlan:
        """Plan a run that EQ-Bench began and whose prompts are not at hand. It can only be judged."""
        options, run, theirs = self.options, folder.run(), self._theirs
        written = [story.complete for story in load_stories(folder, run)]
        if not options.skip_generation and (not all(written) or options.iterations > run.iterations):
            message = f"The stories that {folder.name} lacks need EQ-Bench's turns. Give {flag('data_dir')}."
            if not any(written):
                raise InputError(message)
            if folder is self.folder:
                log.warning("%s", message)
        judges = {short_name(config.model) for config, _ in choose_judges(options)}
        afresh = options.redo_judging or options.rubric or options.method
        if afresh or not theirs or theirs.judge.provider != "imported" or judges != {theirs.judge.name}:
            return plan_judging(folder, options, limit=options.limit)
        if not load_judged(folder, theirs.name).complete:
            raise InputError(
                f"Some verdicts of {folder.name} are missing, and the rest were given under EQ-Bench's "
                f"instructions. Fill the gaps with {flag('data_dir')}, or judge afresh "
                f"with {flag('redo_judging')}."
            )
        wanted, methods = {ModelConfig("judge", theirs.judge): theirs}, [method_for(theirs, run)]
        return RunPlan(
            folder, run, options, list(run.premises), run.iterations, wanted=wanted, methods=methods
        )

    def _absorb(self, folder: RunFolder, source: FileRun) -> Judging | None:
        recorded = recorded_run(source)
        if self._data and recorded.pipeline is None:
            known = {
                "writer": self.writer.model,
                "sampler": _THEIR_WRITER,
                "pipeline": self._wanted.pipeline,
            }
            recorded = recorded.model_copy(update=known)
        for premise, iteration, task in source.tasks():
            # Writing on from the hole would pay for the later steps again, and write over them.
            if recorded.pipeline and task.missing_step:
                raise InputError(
                    f"{self._file}, run {source.key}: story {premise.id}.{iteration} lacks step "
                    f"{task.missing_step} and has later ones. Restore that step, or use `longform import`."
                )
        if cause := self._mismatch(source, recorded):
            raise self._refusal(source, "the one asked for", cause)
        if cause := difference(folder, source, recorded):
            raise self._refusal(source, str(self.folder.path), cause)
        return absorb(folder, source, recorded, functools.partial(self._continuing, source))[1]

    def _mismatch(self, source: FileRun, recorded: Run) -> str | None:
        if source.test_model != self._model:
            return f"it is by {source.test_model}"
        if recorded.pipeline:
            asked, begun = recorded.pipeline["chapters"], max(len(t.chapters) for _, _, t in source.tasks())
            if source.chapters not in (None, asked) or begun > asked:
                return f"its stories have {source.chapters or begun} chapters, not {asked}"
        if self.options.skip_generation or not (recorded.pipeline or self.options.prompts):
            return None
        try:
            matched = match_premises(source.key, recorded.premises, self._wanted.premises)
        except InputError:
            return "it has other premises"
        return None if any(premise in recorded.premises for premise in matched) else "it has other premises"

    def _refusal(self, source: FileRun, other: str, cause: str) -> InputError:
        return InputError(
            f"Run {source.key} in {self._file} is not the same run as {other}: {cause}. "
            f"Give another {flag('run_id')} to keep them apart."
        )

    def _continuing(self, source: FileRun, judge: str, ours: Judging | None) -> Judging | None:
        """Our judging that the file's verdicts are part of, if judge and rubric agree as far as it shows."""
        configs = [config for config, _ in choose_judges(self.options) if short_name(config.model) == judge]
        if ours:  # The file knows a judge by its name, whichever way it is reached.
            moved = configs and configs[0].model.fingerprint == ours.judge.fingerprint
            return ours.model_copy(update={"judge": configs[0].model}) if moved else ours
        if not (configs and self._rubric) or self.options.redo_judging:
            return None
        for whole_story in False, True:
            scored = {
                name_key(name)
                for _, _, task in source.tasks()
                for part, replies in task.verdicts(source.usual_judge).get(judge, {}).items()
                for said in replies
                for name in said.scores
                if (part is None) == whole_story
            }
            asked = {name_key(criterion.name) for criterion in self._rubric.criteria_for(whole_story)}
            if scored and not asked <= scored:
                return None
        return Judging(judge=configs[0].model, rubric=self._rubric.model_dump(), sampler=COLD)

    def _write_back(self, plan: RunPlan) -> None:
        if self._file is None or plan.judging not in self.folder.judgings():
            return
        try:
            with changing_runs(self._file) as runs:
                # The file may have moved on while we worked, and what it gained must not be written over.
                key, source = find_file_run(self._file, runs, self._run_id, self._model)
                theirs = self._absorb(self.folder, source) if source else None
                judged, verdicts = load_judged(self.folder, plan.judging.name), "extend"
                if theirs and theirs.name not in (plan.judging.name, *plan.judging.members):
                    verdicts = "replace" if judged.complete else "keep"
                if not plan.judging.has_fixed_rubric:
                    verdicts = "keep"
                runs[key] = run_entry(judged, self._run_id, runs.get(key, {}), source, verdicts=verdicts)
        except (LongformError, OSError) as error:
            raise LongformError(
                f"{self._file} was left as it was. {error} Our run is safe in {self.folder.path}."
            ) from error
        log.info("Saved as %s in %s.", key, self._file)
        if verdicts == "keep":
            when = "until ours are complete" if plan.judging.has_fixed_rubric else "since ours use no rubric"
            log.warning("It keeps the verdicts that it had, %s. Ours are in %s.", when, self.folder.path)
        elif theirs and verdicts == "replace":
            log.info("Its earlier verdicts are kept in %s as judging %s.", self.folder.path, theirs.name)
