"""EQ-Bench's runs file: `{run key: run}`, read strictly enough that nothing in it is misfiled."""

import contextlib
import gzip
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from filelock import FileLock
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from longform import files
from longform.errors import InputError, flag, reason_of
from longform.judging.method import Part
from longform.messages import Record
from longform.store.disk import json_bytes, write_atomic
from longform.store.records import FORMAT, Judging, Run
from longform.story import Premise

LIMIT = 1000 * files.MB
PLANNING_STEPS = 5
USUAL_CHAPTERS = 8
FAILED_CALL = "[ERROR:"
_WRITTEN = ("generated", "judging_chapters", "judged_chapters", "judging_final", "completed")

_Number = Annotated[int, Field(ge=1, le=10_000)]
FileMarks = dict[str, Any] | None


class _Foreign(BaseModel):
    """A record of the file. Later versions add fields, and write `null` for what they lack."""

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: object) -> object:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data


@dataclass(frozen=True)
class JudgeReply:
    """One reply of a judge, and the scores that EQ-Bench read from it."""

    text: str
    scores: dict[str, float]


class FileTask(_Foreign):
    writing_prompt: str | dict[str, Any] = ""
    status: str = "initialized"
    error_message: str = ""
    judge_model: str = ""
    judge_models: list[str] = []
    step_outputs: dict[_Number, str | None] = {}
    planning_outputs: list[str] | None = None
    """Ours, for a pipeline that does not plan in five steps."""
    chapter_judge_scores: dict[_Number, FileMarks] = {}
    chapter_raw_judge_text: dict[_Number, str | None] = {}
    final_judge_scores: list[FileMarks] = []
    final_raw_judge_texts: list[str | None] = []
    chapter_judges_scores: list[dict[_Number, FileMarks]] = []
    chapter_raw_judges_text: list[dict[_Number, str | None]] = []
    final_judges_scores: list[list[FileMarks]] = []
    final_raw_judges_texts: list[list[str | None]] = []
    chapter_staccato_index: dict[_Number, float | None] = {}

    def premise(self, premise_id: str) -> Premise:
        given = self.writing_prompt
        rest = {"writing_prompt": given} if isinstance(given, str) else dict(given)
        text, title, category = (str(rest.pop(k, "") or "") for k in ("writing_prompt", "title", "category"))
        return Premise(id=premise_id, text=text, title=title.strip(), category=category.strip(), details=rest)

    @property
    def planning(self) -> list[str]:
        return self._steps(1)[:PLANNING_STEPS] if self.planning_outputs is None else self.planning_outputs

    @property
    def chapters(self) -> list[str]:
        return self._steps(PLANNING_STEPS + 1)

    @property
    def missing_step(self) -> int | None:
        """A step that has no text though a later one has."""
        first = 1 if self.planning_outputs is None else PLANNING_STEPS + 1
        step = first + len(self._steps(first))
        return step if any(text and later > step for later, text in self.step_outputs.items()) else None

    def _steps(self, first: int) -> list[str]:
        found: list[str] = []
        while text := self.step_outputs.get(first + len(found)):
            found.append(text)
        return found

    def verdicts(self, usual_judge: str) -> dict[str, dict[Part, list[JudgeReply]]]:
        """The replies by judge. With an ensemble, the fields in the singular hold only its mean."""
        lists: tuple[list[Any], ...] = (
            self.chapter_raw_judges_text,
            self.chapter_judges_scores,
            self.final_raw_judges_texts,
            self.final_judges_scores,
        )
        each = [
            _said(*(one[i] if i < len(one) else () for one in lists)) for i in range(max(map(len, lists)))
        ]
        if len(self.judge_models) > 1 and any(each):
            return dict(zip(self.judge_models, each, strict=False))
        # Until a story's chapters are all judged, only the lists by judge hold their verdicts.
        return {self.judge_model or usual_judge: (each[0] if each else {}) | self.counted()}

    def counted(self) -> dict[Part, list[JudgeReply]]:
        """The verdicts that EQ-Bench's score is made from."""
        return _said(
            self.chapter_raw_judge_text,
            self.chapter_judge_scores,
            self.final_raw_judge_texts,
            self.final_judge_scores,
        )


class Origin(Record):
    """What we add to the runs that we write, so that they come back exactly as they were."""

    name: str
    run: Run
    judgings: tuple[Judging, ...] = ()
    """Those whose verdicts the tasks hold: one, or a panel's members."""


class FileRun(_Foreign):
    key: str
    run_id_base: str = ""
    test_model: str = Field(min_length=1)
    judge_model: str = ""
    judge_models: list[str] = []
    iterations: _Number = 1
    start_time: str = ""
    longform_tasks: dict[_Number, dict[str, FileTask]] = {}
    longform: Origin | None = None

    @model_validator(mode="after")
    def _one_text_for_each_prompt(self) -> Self:
        texts: dict[str, str] = {}
        for premise, _, _ in self.tasks():
            if texts.setdefault(premise.id, premise.text) != premise.text:
                raise ValueError(f"prompt {premise.id} has another text in a later iteration")
        if self.longform and self.longform.run.format > FORMAT:
            raise ValueError("a later version of longform wrote it")
        return self

    def tasks(self) -> list[tuple[Premise, int, FileTask]]:
        return [
            (task.premise(premise_id), iteration, task)
            for iteration, tasks in sorted(self.longform_tasks.items())
            for premise_id, task in tasks.items()
        ]

    @property
    def premises(self) -> tuple[Premise, ...]:
        """The premises in the order of their numbers, since tasks are saved in the order that they finish."""
        found = {premise.id: premise for premise, _, _ in self.tasks()}
        if all(name.isdecimal() for name in found):
            return tuple(found[name] for name in sorted(found, key=int))
        return tuple(found.values())

    @property
    def chapters(self) -> int | None:
        """How many chapters were asked for. The file does not say, so only a finished story shows it."""
        steps = [max(t.step_outputs, default=0) for _, _, t in self.tasks() if t.status in _WRITTEN]
        return max(steps) - PLANNING_STEPS if steps and max(steps) > PLANNING_STEPS else None

    @property
    def has_staccato(self) -> bool:
        return any(task.chapter_staccato_index for _, _, task in self.tasks())

    @property
    def usual_judge(self) -> str:
        return self.judge_model or ",".join(self.judge_models) or "unknown"


def run_key(run_id: str, model: str) -> str:
    """The key that EQ-Bench files a run under."""
    name = re.sub(r"([_-])\1+", r"\1", re.sub(r"[^\w/-]", "_", model))
    return f"{run_id}_{name.strip('_-')}"


def read_runs(path: Path) -> dict[str, dict[str, Any]]:
    """Every run, exactly as the file has it."""
    text = files.read_text(path, LIMIT)
    runs = files.parse_json(text, path) if text.strip() else {}
    if not isinstance(runs, dict) or not all(isinstance(run, dict) for run in runs.values()):
        raise InputError(f"{path} is not an EQ-Bench runs file, which maps keys to runs. Check the path.")
    return runs


def find_file_run(path: Path, runs: dict[str, Any], run_id: str, model: str) -> tuple[str, FileRun | None]:
    """A run's key, and the run if it holds any text yet."""
    key = run_key(run_id, model)
    if key not in runs:
        same = (
            k for k, run in runs.items() if (run.get("run_id_base"), run.get("test_model")) == (run_id, model)
        )
        key = next(same, key)
    run = parse_run(path, key, runs[key]) if runs.get(key) else None
    return key, run if run and any(task.step_outputs for _, _, task in run.tasks()) else None


def check_writable(path: Path) -> None:
    """Refuse a file that cannot be written, before anything is paid for."""
    path = path.resolve()
    parent = next(folder for folder in path.parents if folder.exists())
    if not (parent.is_dir() and all(os.access(one, os.W_OK) for one in (path, parent) if one.exists())):
        raise InputError(
            f"{path} cannot be written to. Give {flag('runs_file')} a copy of it in a folder of yours."
        )


@contextlib.contextmanager
def changing_runs(path: Path) -> Iterator[dict[str, dict[str, Any]]]:
    """The file's runs, under its lock. Put new objects in it, and they are saved all at once."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f"{path.name}.lock")):
        before, mode, packed = {}, None, path.suffix.lower() == ".gz"
        if path.exists():
            before, mode = read_runs(path), path.stat().st_mode
            with path.open("rb") as file:
                packed = file.read(2) == b"\x1f\x8b" if before else packed
        runs = dict(before)
        yield runs
        if runs != before:
            write_atomic(path, gzip.compress(json_bytes(runs), 6) if packed else json_bytes(runs))
            if mode is not None:
                path.chmod(mode)


def is_runs_file(path: Path) -> bool:
    """Whether it is a runs file. A damaged one counts, so that it is reported as one."""
    if not (path.is_file() and {".json", ".gz"} & {suffix.lower() for suffix in path.suffixes}):
        return False
    text = files.read_text(path, LIMIT)
    return bool(re.match(r"\s*\{", text) and re.search(r'(?<!\\)"(longform_tasks|run_id_base)"\s*:', text))


def parse_run(path: Path, key: str, data: dict[str, Any]) -> FileRun:
    try:
        return FileRun.model_validate(data | {"key": key})
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f", {name}" for name in ["/".join(map(str, problem["loc"]))] if name)
        cause = reason_of(problem)
        raise InputError(
            f"{path}, run {key}{place}: {cause}. Correct it there, or restore the file."
        ) from None


def _said(
    chapter_texts: Any, chapter_scores: Any, final_texts: Any, final_scores: Any
) -> dict[Part, list[JudgeReply]]:
    found: dict[Part, list[JudgeReply]] = {}
    for whole, texts, scores in (
        (False, dict(chapter_texts), dict(chapter_scores)),
        (True, dict(enumerate(final_texts)), dict(enumerate(final_scores))),
    ):
        for number in sorted({*texts, *scores}):
            marks = {k: float(v) for k, v in (scores.get(number) or {}).items() if _is_score(v)}
            # Some files have had their replies removed to save space.
            text = texts.get(number) or "\n".join(f"{name}: {mark:g}" for name, mark in marks.items())
            found.setdefault(None if whole else number, []).append(JudgeReply(text, marks))
    return found


def _is_score(value: object) -> bool:
    """Whether it is one of EQ-Bench's scores, which are clamped to 0-20."""
    return isinstance(value, int | float) and 0 <= value <= 20
