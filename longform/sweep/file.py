"""Reading a sweep file: shared keys, `[[runs]]` tables that override them, and a `[grid]` of lists."""

import itertools
import logging
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, create_model

from longform.bench.files import BenchFiles, read_bench
from longform.bench.options import BENCHMARKS, BenchOptions
from longform.bench.task import BenchTask
from longform.errors import InputError
from longform.files import read_toml
from longform.options import JudgeCallOptions, RunOptions, options_with_environment
from longform.runs import run_task
from longform.stories.task import RunTask
from longform.writing.functions.load import split_spec
from longform.writing.premises import EXTENDED

MOST_RUNS = 1_000
ONE_FOR_ALL = {
    *JudgeCallOptions.model_fields,
    "rubric",
    "method",
    "reference",
    "guides",
    "budget",
    "runs_dir",
    "slop_lists",
}
PAIR_KEYS = ("role", "role_price", "tag")
"""One run may have several of these, as a list or a table."""
STEP = "{step}"
NAMED_BY_STEP = ("test_model", "test_url", "role", "run_id")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SweepEntry:
    """One run of a sweep."""

    options: RunOptions
    source: str
    """Where in the file it comes from, for error messages."""
    grid_keys: frozenset[str] = frozenset()
    named: bool = False
    """It has a `run_id` of its own."""
    test_key_env: str | None = None
    gpus: int | None = None
    benchmark: BenchFiles | None = None
    """The tasks that it answers, in place of writing stories."""
    tasks: Path | None = None
    """Where they were read from."""

    def with_options(self, **changes: object) -> "SweepEntry":
        return replace(self, options=self.options.model_copy(update=changes))

    def task(self) -> RunTask | BenchTask:
        """The task of `longform run` or `longform bench`, by a writer that has this run's key."""
        if self.benchmark:
            given = self.options.model_fields_set & BenchOptions.model_fields.keys()
            options = BenchOptions(**{name: getattr(self.options, name) for name in given})
            return BenchTask(self.benchmark, options, self.test_key_env)
        return run_task(self.options, self.test_key_env)


@dataclass(frozen=True)
class Sweep:
    name: str
    entries: list[SweepEntry]
    threads: int
    """The top-level value, which bounds the judge's calls in flight."""

    @property
    def shared(self) -> RunOptions:
        """The options from which to read the keys that are `ONE_FOR_ALL`."""
        return self.entries[0].options


def read_sweep(path: Path, overrides: Mapping[str, Any] | None = None) -> Sweep:
    """Read a sweep file. `overrides` come from flags, and win over its top-level keys."""
    shared = _given(read_toml(path, _File))
    tables = [_given(table) for table in shared.pop("runs", [])]
    grid = _given(shared.pop("grid")) if "grid" in shared else {}
    size = max(1, len(tables)) * math.prod(map(len, grid.values()))
    if size > MOST_RUNS:
        raise InputError(f"{path} makes {size:,} runs, and the limit is {MOST_RUNS:,}. Split it.")
    folder = path.absolute().parent
    entries = []
    for number, table in enumerate(tables or [{}], 1):
        varied = {key: values for key, values in grid.items() if key not in table}
        source = f"{path}, [[runs]] table {number}" if tables else str(path)
        _check_steps(shared | table, varied, source)
        for point in itertools.product(*varied.values()):
            own = dict(zip(varied, point, strict=True)) | table
            values = _with_labels(shared, own, source)
            values = {key: _located(key, value, folder) for key, value in values.items()}
            if "test_model" not in values:
                raise InputError(f"{source}: the key 'test_model' is missing. Add it.")
            if "against" in values:
                raise InputError(
                    f"{source}: a sweep ranks its runs on the same premises, so none may stop early. "
                    "Remove 'against', or use `longform run --against` for each model."
                )
            key_variable, gpus = values.pop("test_key_env", None), values.pop("gpus", None)
            name, tasks = values.pop("benchmark", None), values.pop("tasks", None)
            benchmark = _benchmark(name, tasks, values, source) if name or tasks else None
            options = options_with_environment(RunOptions, values | dict(overrides or {}))
            options = options.model_copy(update={"runs_dir": options.runs_dir.absolute()})
            entries.append(
                SweepEntry(
                    options, source, frozenset(varied), "run_id" in own, key_variable, gpus, benchmark, tasks
                )
            )
    return Sweep(path.stem, entries, shared.get("threads", RunOptions.model_fields["threads"].default))


def _benchmark(name: str | None, tasks: Path | None, values: Mapping[str, Any], source: str) -> BenchFiles:
    if not (name and tasks):
        raise InputError(f"{source}: a benchmark's run needs both 'benchmark' and its file, as 'tasks'.")
    if useless := sorted(values.keys() - BenchOptions.model_fields.keys()):
        raise InputError(
            f"{source}: {useless[0]!r} is for stories, and {name} has its own settings. Remove it."
        )
    return read_bench(name, tasks, BenchOptions(limit=values.get("limit")))


def _with_labels(shared: Mapping[str, Any], own: Mapping[str, Any], source: str) -> dict[str, Any]:
    """One run's keys. Its tags add to the shared ones, and its step fills in `{step}`."""
    values = {**shared, **own}
    if "tag" in own:
        values["tag"] = (*shared.get("tag", ()), *own["tag"])
    for key in NAMED_BY_STEP:
        if STEP in str(value := values.get(key)):
            if values.get("step") is None:
                raise InputError(f"{source}: {key} has {STEP}, and the run has no step. Add one.")
            values[key] = _filled(value, str(values["step"]))
    return values


def _filled(value: Any, step: str) -> Any:
    return value.replace(STEP, step) if isinstance(value, str) else tuple(_filled(one, step) for one in value)


def _check_steps(fixed: Mapping[str, Any], varied: Mapping[str, list[Any]], source: str) -> None:
    """A step is a label. Crossed with a list of checkpoints, it would give each of them every step."""
    writers = {key: varied.get(key, [fixed.get(key)]) for key in NAMED_BY_STEP if key != "run_id"}
    if len(varied.get("step", ())) < 2 or STEP in str(writers):
        return
    advice = f'Put {STEP} in the model\'s name, as in test_model = "hf:out/checkpoint-{STEP}"'
    if crossed := [key for key, values in writers.items() if len(values) > 1]:
        raise InputError(
            f"{source}: the grid would give every {crossed[0]} every step. {advice}, or give each "
            "checkpoint a [[runs]] table with its step."
        )
    log.warning(
        "%s: every step has the same model, so the runs will differ by noise alone. %s.", source, advice
    )


def _given(table: Any) -> dict[str, Any]:
    return {name: value for name, value in table if name in table.model_fields_set}


def _located(key: str, value: Any, folder: Path) -> Any:
    """Make a path start at the sweep file's folder. Names of bundled files, runs and hub models stay."""
    if isinstance(value, Path):
        bundled = key == "prompts" and value == Path(EXTENDED) and not (folder / value).is_file()
        return value if bundled else folder / value.expanduser()
    if key == "judge_model":
        return tuple(_located("test_model", name, folder) for name in value)
    if key == "test_model" and value.lower().startswith("hf:") and (name := value[3:].strip()):
        place = folder / Path(name).expanduser()
        return f"hf:{place}" if place.is_dir() or name.startswith(".") else value
    if key == "role":
        pairs = (pair.partition("=") for pair in value)
        return tuple(role + sign + _located("test_model", model, folder) for role, sign, model in pairs)
    if key == "pipeline" and (parts := split_spec(value)):
        return f"{folder / Path(parts[0]).expanduser()}:{parts[1]}"
    if key in ("rubric", "pipeline", "reference"):
        place = folder / Path(value).expanduser()
        looks_like_path = value.endswith(".toml") or len(Path(value).parts) > 1
        return str(place) if looks_like_path else value
    return value


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name):
        raise ValueError("give the name of an environment variable in capitals, never the key itself")
    return name


def _refuse(value: object) -> NoReturn:
    raise ValueError("a sweep has only one. Move it to the top of the file, above every table")


def _single(value: object) -> object:
    if isinstance(value, list):
        raise ValueError("it takes one value here. To try several, put the list under [grid]")
    return value


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _pair_choices(value: object) -> object:
    """A grid's roles or tags: a list of choices, or a table of lists, which gives every combination."""
    if not isinstance(value, dict):
        return _as_list(value)
    models = [one if isinstance(one, list) else [one] for one in value.values()]
    combinations = itertools.islice(itertools.product(*models), MOST_RUNS + 1)
    return [dict(zip(value, point, strict=True)) for point in combinations]


def _pair_table(value: object) -> object:
    if isinstance(value, dict):
        for one in value.values():
            _single(one)
    return value


def _without_repeats(values: list[Any]) -> list[Any]:
    if len(values) > MOST_RUNS or not values:
        raise ValueError(f"give it from 1 to {MOST_RUNS:,} values")
    return [value for index, value in enumerate(values) if value not in values[:index]]


def _types() -> dict[str, Any]:
    """Each key's type, limits and parsing, taken from `run`'s options so that the two cannot differ."""
    parsers = {
        name: BeforeValidator(validator.func)
        for validator in RunOptions.__pydantic_decorators__.field_validators.values()
        for name in validator.info.fields
        if validator.info.mode == "before"
    }
    types: dict[str, Any] = {}
    for name, option in RunOptions.model_fields.items():
        rules = [*option.metadata, *([parsers[name]] if name in parsers else [])]
        types[name] = Annotated[option.annotation, *rules] if rules else option.annotation
    types["test_key_env"] = Annotated[str, AfterValidator(_variable_name)]
    types["benchmark"], types["tasks"] = Literal[BENCHMARKS], Path
    types["gpus"] = Annotated[int, Field(ge=0)]
    return types


def _table(name: str, types: Mapping[str, Any]) -> Any:
    fields: dict[str, Any] = {key: (kind, None) for key, kind in types.items()}
    return create_model(name, __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)


def _file_model() -> Any:
    types = _types()
    refused = dict.fromkeys(ONE_FOR_ALL, Annotated[Any, BeforeValidator(_refuse)])
    lists = {
        key: Annotated[
            list[kind],  # type: ignore[valid-type]
            BeforeValidator(_pair_choices if key in PAIR_KEYS else _as_list),
            AfterValidator(_without_repeats),
        ]
        for key, kind in types.items()
    }
    types |= {
        key: Annotated[types[key], BeforeValidator(_pair_table if key in PAIR_KEYS else _single)]
        for key in types.keys() - ONE_FOR_ALL
    }
    run = _table("run", types | refused)
    runs = Annotated[list[run], BeforeValidator(_as_list)]  # type: ignore[valid-type]
    return _table("sweep", types | {"runs": runs, "grid": _table("grid", lists | refused)})


_File = _file_model()
