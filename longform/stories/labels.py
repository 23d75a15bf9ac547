"""`--step` and `--tag`, which label a run and change nothing that is asked."""

from collections.abc import Mapping, Sequence

from longform.errors import InputError, flag
from longform.store.folder import RunFolder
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
    kept = {key: value for key, value in (run.tags | read_tags(tags)).items() if value}
    return run.model_copy(update={"step": run.step if step is None else step, "tags": kept})


def read_tags(tags: Sequence[str]) -> dict[str, str]:
    found = {}
    for tag in tags:
        key, sign, value = (part.strip() for part in tag.partition("="))
        if not key or not sign:
            raise InputError(f"{flag('tag')} takes KEY=VALUE, not {tag!r}.")
        found[key] = value
    return found


async def relabel(folder: RunFolder, step: int | None, tags: Sequence[str]) -> Run:
    """Label a stored run."""
    async with folder.lock():
        stored = folder.run()
        run = labelled(stored, folder.name, step, tags, writes=False)
        if run != stored:
            folder.save_run(run)
    return run


def labels_in_words(step: int | None, tags: Mapping[str, str]) -> str:
    """Such as "step 200, lr=1e-5". Empty for a run without labels."""
    words = [f"step {step}"] * (step is not None) + [f"{key}={value}" for key, value in tags.items()]
    return " ".join(", ".join(words).split())
