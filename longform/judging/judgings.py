"""Which judging a command continues or starts. None is ever overwritten."""

import itertools
from collections.abc import Collection, Sequence

from longform.judging.method import Verdict, parts, stored_verdict
from longform.judging.registry import method_for
from longform.store.disk import now, safe_name
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.store.records import Judging, Run
from longform.writing.conversation import load_stories


def choose_judging(
    folder: RunFolder, run: Run, wanted: Judging, *, redo: bool = False, also: Sequence[Judging] = ()
) -> Judging:
    """The stored judging that matches `wanted`, or a new one.

    `redo` takes a fresh sample in place of a match. `also` are chosen but not yet saved.
    """
    stored = [*folder.judgings(), *also]
    samples = sorted({j.sample for j in stored if _same_judge(j, wanted)}, reverse=True) or [1]
    if match := next((j for j in reversed(stored) if _matches(j, wanted)), None):
        match = match.model_copy(update={"guides": match.guides | wanted.guides})
        if not redo:
            return match
        sample = samples[0] + 1
    elif len(samples) == 1:
        sample = samples[0]
    else:
        # After an edit to weights alone, one of the samples already holds every verdict.
        sample = max(samples, key=lambda n: coverage(folder, run, wanted.model_copy(update={"sample": n}))[0])
    name = _free_name(f"{short_name(wanted.judge)}_{wanted.rubric_name}", {j.name.lower() for j in stored})
    return wanted.model_copy(update={"name": name, "created": now(), "sample": sample})


def coverage(folder: RunFolder, run: Run, judging: Judging) -> tuple[int, int]:
    """How many verdicts the finished stories have, and how many they need."""
    method = method_for(judging, run)
    verdicts = [
        isinstance(stored_verdict(folder, method, story, part), Verdict)
        for story in load_stories(folder, run)
        if story.complete
        for part in parts(story, method.story_weight)
    ]
    return sum(verdicts), len(verdicts)


def _same_judge(a: Judging, b: Judging) -> bool:
    if a.judge.fingerprint:
        return a.judge.fingerprint == b.judge.fingerprint
    return a.judge == b.judge


def _matches(stored: Judging, wanted: Judging) -> bool:
    alike = ("rubric_hash", "rubric_name", "sampler", "structured", "window", "members")
    return (
        _same_judge(stored, wanted)
        and all(getattr(stored, field) == getattr(wanted, field) for field in alike)
        and all(stored.guides.get(premise, guide) == guide for premise, guide in wanted.guides.items())
    )


def _free_name(base: str, taken: Collection[str]) -> str:
    names = (safe_name(base if number == 1 else f"{base}_{number}") for number in itertools.count(1))
    return next(name for name in names if name.lower() not in taken)
