"""`--step` and `--tag`, which label a run and change nothing that is asked."""

from collections.abc import Sequence

from longform.errors import InputError, flag
from longform.store.records import Run


def labelled(run: Run, name: str, step: int | None, tags: Sequence[str], *, writes: bool) -> Run:
    """The run with these labels. Those that are not given stay, and a tag with no value is removed.

    A server may give every checkpoint one name. So a command that `writes` never gives a run another step:
    it would show one checkpoint's stories as another's.
    """
    if writes and None not in (step, run.step) and step != run.step:
        raise InputError(
            f"Run {name} holds the stories of step {run.step}. For another checkpoint, add "
            f"{flag('run_id', f'step-{step}')}. To correct the label, add {flag('skip_generation')}."
        )
    merged = dict(run.tags)
    for tag in tags:
        key, sign, value = (part.strip() for part in tag.partition("="))
        if not key or not sign:
            raise InputError(f"{flag('tag')} takes KEY=VALUE, not {tag!r}.")
        merged[key] = value
    kept = {key: value for key, value in merged.items() if value}
    return run.model_copy(update={"step": run.step if step is None else step, "tags": kept})
