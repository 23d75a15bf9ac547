"""Going on with a stored run: what may be added to it, and which changes are refused."""

import contextlib
import itertools
from collections.abc import Sequence
from typing import Any

from longform.errors import InputError, LongformError, flag
from longform.languages import language
from longform.store.disk import safe_name
from longform.store.folder import RunFolder
from longform.store.locate import all_runs, short_name
from longform.store.records import FunctionRecord, Run
from longform.story import Premise
from longform.writing.functions.changes import changes
from longform.writing.functions.roles import role_named
from longform.writing.functions.stored import holds_writing


def continue_run(folder: RunFolder, wanted: Run, *, allow_changes: bool = False) -> tuple[Run, list[Premise]]:
    """The stored run extended by `wanted`, and `wanted`'s premises under the ids that the run gives them."""
    stored = folder.run() if folder.exists() else None
    if stored is None or not holds_work(folder):  # A first try that bought nothing pins nothing.
        return wanted.model_copy(update={"folder": folder.name}), list(wanted.premises)
    differences, edits = _differences(stored, wanted), _function_changes(folder, stored, wanted)
    if differences or (edits and not allow_changes):
        mended = (
            f" After a fix, {flag('allow_changed_pipeline')} goes on with it: finished stories stay, and a "
            "call is paid for again only if what it asks has changed."
        )
        raise InputError(
            f"Run {folder.name} was made with other settings: {'; '.join(differences + edits)}. "
            f"Use the same settings to resume it, or add {flag('run_id')} NAME to start a separate run."
            f"{'' if differences else mended}"
        )
    asked = match_premises(folder.name, stored.premises, wanted.premises)
    known = {premise.id for premise in stored.premises}
    limits = stored.token_limits
    extended: dict[str, Any] = {
        "premises": (*stored.premises, *(premise for premise in asked if premise.id not in known)),
        "iterations": max(stored.iterations, wanted.iterations),
        "token_limits": limits if limits[-1:] == wanted.token_limits else limits + wanted.token_limits,
    }
    if stored.has_function:
        was, now = (FunctionRecord.model_validate(run.pipeline) for run in (stored, wanted))
        kept = {"changes": was.changes + bool(edits)} | ({} if edits else {"name": was.name})
        extended["pipeline"] = now.model_copy(update=kept).model_dump()
    return stored.model_copy(update=extended), asked


def renamed_from(folder: RunFolder, wanted: Run) -> RunFolder | None:
    """A run beside `folder` that once had its name and has `wanted`'s settings, if `folder` is new."""
    if folder.exists():
        return None
    for other in all_runs(folder.path.parent):
        with contextlib.suppress(LongformError, OSError):
            run = other.run()
            # Format 1 kept no name, but every name that it gave ended with the model's.
            moved = (
                run.folder == folder.name
                if run.folder
                else not other.name.endswith(safe_name(short_name(run.writer)))
            )
            if (
                moved
                and not (_differences(run, wanted) or _function_changes(other, run, wanted))
                and holds_work(other)
            ):
                return other
    return None


def holds_work(folder: RunFolder) -> bool:
    return (
        (folder.path / "texts").is_dir()
        or holds_writing(folder)
        or bool(folder.open_batches())
        or any(attempt.reply for attempt in folder.all_attempts())
    )


def _differences(stored: Run, wanted: Run) -> list[str]:
    if stored.kind != wanted.kind:
        return [f"it holds {stored.kind}, not {wanted.kind}"]
    if stored.pipeline is None:
        return ["its stories were imported, so it can be judged but not written on"]
    found = []
    if stored.writer.identity != wanted.writer.identity:
        was, now = (f"{model.provider}:{model.name}" for model in (stored.writer, wanted.writer))
        found.append("the weights have changed" if was == now else f"the model was {was}, now {now}")
    lowers_token_limit = wanted.token_limits and wanted.token_limits[:1] < stored.token_limits[:1]
    if lowers_token_limit:
        found.append(f"max_tokens was {stored.token_limits[0]}, and may be raised but not lowered")
    found += _changed(stored.sampler.without_keys.model_dump(), wanted.sampler.model_dump())
    if changed := language_change(stored.language, wanted.language):
        return found + changed  # The turns and the length differ with it.
    pipelines = stored.pipeline, wanted.pipeline or {}
    if stored.has_function != wanted.has_function:
        return [*found, "the pipeline was {}, now {}".format(*(one.get("name") for one in pipelines))]
    fixed = ("chapters", "chapter_words") if stored.has_function else None
    old, new = ({k: v for k, v in one.items() if not fixed or k in fixed} for one in pipelines)
    return found + _changed(old, new, "the pipeline's ")


def language_change(was: str | None, now: str | None) -> list[str]:
    old, new = language(was), language(now)
    return [f"the language was {old.name} ({old.code}), now {new.name} ({new.code})"] * (old != new)


def _function_changes(folder: RunFolder, stored: Run, wanted: Run) -> list[str]:
    if not (stored.has_function and wanted.has_function):
        return []
    was, now = (FunctionRecord.model_validate(run.pipeline) for run in (stored, wanted))
    paid = folder.billable() if was.roles != now.roles else ()
    answered = {role_named(one.pipeline_role or "") for one in paid if one.reply or not one.failure}
    return changes(was, now, stored.writer, answered)


def _changed(was: dict[str, Any], now: dict[str, Any], owner: str = "") -> list[str]:
    found = []
    for name in was | now:
        if was.get(name) != now.get(name):
            old, new = ("unset" if value is None else str(value) for value in (was.get(name), now.get(name)))
            short = max(len(old), len(new)) <= 60
            found.append(f"{owner}{name} was {old}, now {new}" if short else f"{owner}{name} differs")
    return found


def match_premises(run: str, stored: Sequence[Premise], wanted: Sequence[Premise]) -> list[Premise]:
    """Give premises the ids that the run has for their texts, so that reordering a file costs nothing."""
    by_id = {premise.id: premise for premise in stored}
    by_text = {_wording(premise): premise for premise in stored}
    texts = {_wording(premise) for premise in wanted}
    taken = {premise.id for premise in (*stored, *wanted)}
    free_ids = (str(number) for number in itertools.count(1) if str(number) not in taken)
    matched = []
    for premise in wanted:
        namesake = by_id.get(premise.id)
        if namesake and _wording(namesake) == _wording(premise):
            matched.append(namesake)
        elif _wording(premise) in by_text:
            matched.append(by_text[_wording(premise)])
        elif namesake is None:
            matched.append(premise)
        elif _wording(namesake) in texts:
            matched.append(premise.model_copy(update={"id": next(free_ids)}))
        else:
            raise InputError(
                f"Premise {premise.id} of run {run} had another text: {namesake.text[:60]!r}. Keep the run's "
                f"premises and add new ones, or add {flag('run_id')} NAME to start a separate run."
            )
    return matched


def _wording(premise: Premise) -> tuple[str, ...]:
    return (*(message.content for message in premise.history), premise.text)
