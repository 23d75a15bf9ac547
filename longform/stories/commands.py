"""Commands to print as advice, with the flags that a stored run was made with."""

import contextlib
import json
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from longform.bundled_files import bundled_functions
from longform.display.wording import listed
from longform.errors import InputError, shell_flag
from longform.judging.method import load_wording
from longform.judging.rubric import reads_so_far
from longform.messages import ModelId, Sampler
from longform.options import JUDGE_MAX_TOKENS, USUAL_CHAPTERS, USUAL_WORDS, WritingOptions
from longform.providers.prices import context_window
from longform.providers.routing import FlagPrefix, role_url
from longform.store.disk import safe_name
from longform.store.folder import RunFolder
from longform.store.locate import folder_for, short_name
from longform.store.records import FunctionRecord, Judging, Run
from longform.stories.judged import JudgedRun
from longform.writing.pipeline import load_pipeline

USUAL = WritingOptions()
USUAL_SAMPLER = Sampler(**{name: value for name, value in USUAL if name in Sampler.model_fields})
"""What `longform run` samples with."""
ADDRESSES = {"test": "WRITER_URL", "judge": "JUDGE_URL"}
WINDOW = "WINDOW"


def command_in(runs_dir: Path, *words: str) -> str:
    usual = runs_dir.resolve() == Path("runs").resolve()
    return shlex.join(["longform", *words, *([] if usual else ["--runs-dir", str(runs_dir)])])


def resume_command(judged: JudgedRun, *words: str) -> str | None:
    """`longform run` for this run and judging, with `words` to say which stories.

    `None` if no command leads back to it: it was imported, or its folder was given another name.
    """
    folder, run = judged.folder, judged.run
    name, runs_dir = folder.path.resolve().name, runs_dir_of(folder)
    run_id, judgings = run_id_in(name, run.writer), judgings_of(judged)
    if not run.pipeline or folder_for(runs_dir, run.writer, run_id).name != name:
        return None
    if run.details.get("source") == "eqbench" or any(one.judge.provider == "imported" for one in judgings):
        return None
    flags = [*writer_flags(run.writer, run_id, run.sampler), *_pipeline_flags(run)]
    if run.token_limits[-1:] not in ((), (USUAL.max_tokens,)):
        flags += [shell_flag("max_tokens"), str(run.token_limits[-1])]
    if run.has_turns and any(one.story.trimmed_turns for one in judged.stories):
        flags += [shell_flag("context_tokens"), WINDOW]  # Like an address, it is not kept.
    if judgings:
        flags += [*judge_flags(judgings, folder), *address_flags("judge", (one.judge for one in judgings))]
    if (limit := max(judged.token_limits, default=JUDGE_MAX_TOKENS)) != JUDGE_MAX_TOKENS:
        flags += [shell_flag("judge_max_tokens"), str(limit)]
    return command_in(runs_dir, "run", *flags, *words)


def blanks_in(commands: Iterable[str]) -> str:
    """An aside on what the user must fill in, or nothing."""
    words = {word for command in commands for word in command.split()}
    blanks = [word for word in (*ADDRESSES.values(), WINDOW) if word in words]
    return f" (fill in {listed(blanks)}, which a run does not keep)" * bool(blanks)


def judgings_of(judged: JudgedRun) -> list[Judging]:
    """Its judging, or a panel's members."""
    return [view.judging for view in judged.members or [judged] if view.judging]


def runs_dir_of(folder: RunFolder) -> Path:
    path = folder.path
    return path.resolve().parent if path.name in ("", "..") else path.parent


def run_id_in(name: str, writer: ModelId) -> str | None:
    """The `--run-id` that gives a run's folder this name."""
    model = safe_name(short_name(writer))
    return name.removesuffix(f"_{model}") if name.endswith(f"_{model}") else None


def address_flags(role: FlagPrefix, models: Iterable[ModelId]) -> list[str]:
    """A run keeps no server's address, so a word that is refused as one stands in for it."""
    if any(one.provider == "endpoint" for one in models) and not role_url(role, None):
        return [shell_flag(f"{role}_url"), ADDRESSES[role]]
    return []


def writer_flags(model: ModelId, run_id: str | None, sampler: Sampler) -> list[str]:
    words = ["--test-model", _spelt(model), *address_flags("test", [model])]
    words += ["--run-id", run_id] if run_id else []
    for name, value in sampler.without_keys:
        if value not in (None, getattr(USUAL_SAMPLER, name)):
            words += [shell_flag(name), json.dumps(value) if name == "extra" else str(value)]
    return words


def judge_flags(judgings: Sequence[Judging], folder: RunFolder | None = None) -> Iterator[str]:
    """The flags that name one judging, or the members of a panel, in a command on `folder` or a new run."""
    first, earlier = judgings[0], folder.judgings() if folder else []
    window = None if all(_window_is_implied(one, earlier) for one in judgings) else first.window
    yield from ("--judge-model", ",".join(_spelt(one.judge) for one in judgings), "--rubric", _rubric(first))
    references = (guide.get("run") for guide in first.guides.values() if isinstance(guide, dict))
    settings = {
        "judge_reasoning_effort": first.sampler.reasoning_effort,
        "judge_extra": first.sampler.extra and json.dumps(first.sampler.without_keys.extra),
        "judge_context_tokens": window,
        "reference": next(references, None),
    }
    yield from (word for name, value in settings.items() if value for word in (shell_flag(name), str(value)))
    yield from ["--judge-json"] * first.structured


def _window_is_implied(judging: Judging, earlier: Sequence[Judging]) -> bool:
    """Whether it is the judge's published one, and no `earlier` judging would lead a command to another."""
    others = (
        one
        for one in earlier
        if one.judge.identity == judging.judge.identity and one.window != judging.window
    )
    if any(one.window or reads_so_far(one.rubric) == reads_so_far(judging.rubric) for one in others):
        return False
    return judging.window == context_window(judging.judge, role_url("judge", None))


def _spelt(model: ModelId) -> str:
    return model.name if model.provider in ("endpoint", "imported") else f"{model.provider}:{model.name}"


def _rubric(judging: Judging) -> str:
    """A bundled rubric's name. One of the user's is known only by the name that its file had."""
    name = safe_name(judging.rubric_name)
    with contextlib.suppress(InputError):
        method, rubric = load_wording(name)
        if Judging(judge=judging.judge, method=method, rubric=rubric).rubric_hash == judging.rubric_hash:
            return name
    return f"{name}.toml"


def _pipeline_flags(run: Run) -> Iterator[str]:
    """As with a rubric, a pipeline of the user's is known only by its file's name."""
    pipeline = run.pipeline or {}
    name = str(pipeline.get("name"))
    usual = {"chapters": USUAL_CHAPTERS, "chapter_words": USUAL_WORDS}
    if run.has_function:
        record = FunctionRecord.model_validate(pipeline)
        spec = name.replace(":", ".py:")
        if spec == name and name not in bundled_functions():  # It was passed to `longform.run`.
            spec = "FILE.py:FUNCTION"
        roles = (f"{role}={_spelt(model)}" for role, model in record.roles.items())
        yield from (word for role in roles for word in (shell_flag("role"), role))
        usual = dict.fromkeys([*usual, "context_tokens"], 0)  # Its file may have sizes of its own.
    else:
        spec = f"{name}.toml"
        with contextlib.suppress(InputError):
            bundled = load_pipeline(name, run.language).model_dump(mode="json")
            if bundled | {size: pipeline.get(size) for size in usual} == pipeline:
                spec, usual = name, {size: bundled[size] for size in usual}
        usual = usual if spec == name else dict.fromkeys(usual, 0)
    if spec != USUAL.pipeline:
        yield from (shell_flag("pipeline"), spec)
    if run.language:
        yield from (shell_flag("language"), run.language)
    for size, value in usual.items():
        if pipeline.get(size) not in (None, value):
            yield from (shell_flag(size), str(pipeline[size]))
