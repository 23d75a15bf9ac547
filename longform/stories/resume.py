"""Whether a command may continue a stored run, and the run's record afterwards."""

import itertools
from collections.abc import Sequence
from typing import Any

from longform.errors import InputError, flag
from longform.store.folder import RunFolder
from longform.store.records import Run
from longform.story import Premise


def continue_run(folder: RunFolder, wanted: Run) -> tuple[Run, list[Premise]]:
    """The stored run extended by `wanted`, and `wanted`'s premises under the ids that the run gives them."""
    if not folder.exists():
        return wanted, list(wanted.premises)
    stored = folder.run()
    if not holds_work(folder):
        return wanted, list(wanted.premises)  # A first try that bought nothing pins nothing.
    if differences := _differences(stored, wanted):
        raise InputError(
            f"Run {folder.name} was made with other settings: {'; '.join(differences)}. "
            f"Use the same settings to resume it, or add {flag('run_id')} NAME to start a separate run."
        )
    asked = match_premises(folder.name, stored.premises, wanted.premises)
    known = {premise.id for premise in stored.premises}
    limits = stored.token_limits
    changes = {
        "premises": (*stored.premises, *(premise for premise in asked if premise.id not in known)),
        "iterations": max(stored.iterations, wanted.iterations),
        "token_limits": limits if limits[-1:] == wanted.token_limits else limits + wanted.token_limits,
    }
    return stored.model_copy(update=changes), asked


def holds_work(folder: RunFolder) -> bool:
    return (
        (folder.path / "texts").is_dir()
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
    found += _changed(stored.sampler.model_dump(), wanted.sampler.model_dump())
    return found + _changed(stored.pipeline, wanted.pipeline or {}, "the pipeline's ")


def _changed(was: dict[str, Any], now: dict[str, Any], owner: str = "") -> list[str]:
    found = []
    for name in was | now:
        if was.get(name) != now.get(name):
            old, new = ("unset" if value is None else str(value) for value in (was.get(name), now.get(name)))
            short = max(len(old), len(new)) <= 60
            found.append(f"{owner}{name} was {old}, now {new}" if short else f"{owner}{name} differs")
    return found


def match_premises(run: str, stored: Sequence[Premise], wanted: Sequence[Premise]) -> list[Premise]:
    """Premises are matched by text, so reordering a file pays for nothing again."""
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
