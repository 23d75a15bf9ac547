"""Giving each run of a sweep its own folder, under a name that editing the sweep does not change.

A new name states the run's grid values, and whatever else sets it apart from runs of the same model. A run
that is already stored under fewer or more of its settings keeps that folder.
"""

import contextlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from longform.bench.task import bench_folder
from longform.calls.config import writer_config
from longform.errors import InputError, LongformError
from longform.hashing import digest
from longform.messages import ModelId, Sampler
from longform.store.disk import safe_name
from longform.store.folder import RunFolder
from longform.store.locate import all_runs, short_name
from longform.stories.resuming import holds_work
from longform.sweep.file import SweepEntry
from longform.sweep.pipelines import pipeline_file
from longform.writing.functions.load import USUAL_FUNCTION, split_spec

RECORDED = (*Sampler.model_fields, "pipeline", "role", "chapters", "chapter_words", "language")
"""A stored run shows whether it was made with these."""
UNRECORDED = (
    "test_url",
    "prompts",
    "data_dir",
    "limit",
    "iterations",
    "max_tokens",
    "context_tokens",
    "tasks",
)
"""Only a folder's name can show these."""


@contextlib.contextmanager
def blaming(entry: SweepEntry) -> Iterator[None]:
    """Say which of the sweep's runs an error is about."""
    try:
        yield
    except LongformError as error:
        raise type(error)(f"{entry.source} ({entry.options.test_model}): {error}") from error


def name_runs(entries: Sequence[SweepEntry]) -> list[SweepEntry]:
    """The entries, each with the `run_id` that finds its folder."""
    runs = [_RunToName(entry) for entry in entries]
    # A pipeline's folder, and then a step, is stated only where nothing else tells two runs apart.
    for passed_over in {"pipeline_folder", "step"}, {"step"}, set():
        for group in _sharing(runs):
            differing = {key for key in group[0].parts if len({run.parts[key] for run in group}) > 1}
            for run in group:
                run.stated |= set() if run.entry.named else differing - passed_over
    for group in _sharing(runs):
        raise InputError(
            f"{' and '.join(dict.fromkeys(run.entry.source for run in group[:2]))}: two runs would share "
            f"the folder {group[0].folder.name}. Remove one, or give each its own run_id."
        )
    stored = [folder.name for folder in all_runs(entries[0].options.runs_dir)]
    settled = [run for run in runs if run.continues()]
    taken = {run.folder.name for run in settled}
    for run in runs:
        if run not in settled and run.find_earlier([name for name in stored if name not in taken]):
            settled.append(run)
            taken.add(run.folder.name)
    for run in runs:
        if run not in settled and run.folder.name in taken:
            run.stated.add("base")  # It leaves unset what the run that had this name first has set.
    for group in _sharing(runs):
        raise InputError(f"Two runs would share the folder {group[0].folder.name}. Give one a run_id.")
    return [run.entry.with_options(run_id=run.run_id) for run in runs]


class _RunToName:
    def __init__(self, entry: SweepEntry) -> None:
        self.entry = entry
        with blaming(entry):
            config = writer_config(entry.options)
        self.model = config.model
        self.benchmark = entry.benchmark.name if entry.benchmark else None
        values = dict(entry.options) | {
            "test_url": config.url if config.model.provider == "endpoint" else None,
            "tasks": entry.tasks,
        }
        self.parts = {key: _part(key, values[key]) for key in (*RECORDED, *UNRECORDED)}
        place = Path(pipeline_file(entry.options.pipeline)).parent.name
        self.parts["pipeline_folder"] = place and safe_name(f"in-{place}")
        self.parts |= {"origin": _origin(config.model), "step": _part("step", values["step"]), "base": "base"}
        self.stated = set(entry.grid_keys) - {"step"}
        """The parts that its name states."""

    @property
    def run_id(self) -> str | None:
        stated = (part for key, part in self.parts.items() if key in self.stated)
        return "_".join(filter(None, (self.entry.options.run_id, *stated))) or None

    @property
    def folder(self) -> RunFolder:
        return bench_folder(self.entry.options.runs_dir, self.model, self.run_id, self.benchmark)

    def continues(self, *, exactly: bool = False) -> bool:
        """Whether its folder holds work, done with this run's recorded settings.

        `exactly` allows no change of code or roles, by which one pipeline could take another's folder.
        """
        changes = self.entry.options.allow_changed_pipeline and not exactly
        try:
            if not (self.folder.exists() and holds_work(self.folder)):
                return False
            self.entry.with_options(
                run_id=self.run_id, skip_generation=False, allow_changed_pipeline=changes
            ).task().plan()
        except LongformError:
            return False  # If this is the folder that it ends up with, planning reports the cause.
        return True

    def find_earlier(self, stored: Sequence[str]) -> bool:
        """Take the name that this run had when the sweep varied other settings, if it had one."""
        options = self.entry.options
        start = re.escape(f"{safe_name(options.run_id)}_") if options.run_id else ""
        middle = "".join(f"(?P<{key}>{re.escape(part)}_)?" for key, part in self.parts.items() if part)
        middle += re.escape(f"{self.benchmark}_") if self.benchmark else ""
        pattern = re.compile(f"{start}{middle}_?{re.escape(safe_name(short_name(self.model)))}")
        wanted = self.stated
        for found in filter(None, map(pattern.fullmatch, sorted(stored, key=len, reverse=True))):
            self.stated = {key for key, part in found.groupdict().items() if part}
            if not self.continues(exactly=True):
                continue
            if unknown := [key for key in UNRECORDED if key in wanted - self.stated and self.parts[key]]:
                raise InputError(
                    f"{self.entry.source}: the stored run {found[0]} may be one of this sweep's, but "
                    f"does not show its {unknown[0]}. To continue it, give it a [[runs]] table with "
                    f'run_id = "{self.run_id or ""}". To start afresh, set a new run_id at the top.'
                )
            return True
        self.stated = wanted
        return False


def _sharing(runs: Sequence[_RunToName]) -> list[list[_RunToName]]:
    groups: dict[str, list[_RunToName]] = defaultdict(list)
    for run in runs:
        groups[run.folder.name.casefold()].append(run)  # Some file systems ignore case.
    return [group for group in groups.values() if len(group) > 1]


def _part(key: str, value: object) -> str:
    """A setting as part of a name."""
    if value is None or value == {}:
        return ""
    if key == "test_url":
        url = urlsplit(str(value))  # Its login and query may be secret, so they stay out.
        path = re.sub(r"(/v1)?(/chat/completions|/messages)?/?$", "", url.path)
        place = url.netloc.rpartition("@")[2].lower().replace(":", "-")
        return safe_name(f"{place}-{digest(path)[:6]}" if path else place)
    if key == "role" and isinstance(value, tuple):
        pairs = sorted(pair.partition("=") for pair in value)
        return "_".join(safe_name(f"{role.strip()}-{_role_model(model.strip())}") for role, _, model in pairs)
    if key == "pipeline" and (parts := split_spec(str(value))):
        value = Path(parts[0]).stem + ("" if parts[1] == USUAL_FUNCTION else f"-{parts[1]}")
    elif key in ("pipeline", "prompts", "data_dir", "tasks"):
        value = Path(str(value)).stem
    elif isinstance(value, dict):
        value = digest(value)[:6]
    return safe_name(f"{key}-{value}")


def _role_model(model: str) -> str:
    return Path(model[3:]).name if model.lower().startswith("hf:") else model


def _origin(model: ModelId) -> str:
    """What tells apart models that go by one short name, such as a/final and b/final."""
    path = Path(model.name)
    return safe_name(path.parent.name if model.provider == "hf" and path.is_absolute() else model.provider)
