"""Which judging a command continues or starts. None is ever overwritten."""

from collections.abc import Iterator, Sequence

from longform.calls.models import Stored, read
from longform.hashing import digest
from longform.judging.judge import Judge
from longform.judging.method import Verdict, method_for
from longform.judging.naming import new_name
from longform.messages import ModelId
from longform.store.disk import now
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
    samples = sorted(
        {j.sample for j in stored if j.judge.identity == wanted.judge.identity}, reverse=True
    ) or [1]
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
    return wanted.model_copy(update={"name": new_name(wanted, stored), "created": now(), "sample": sample})


def coverage(folder: RunFolder, run: Run, judging: Judging) -> tuple[int, int]:
    """How many verdicts the finished stories have, and how many they need."""
    verdicts = list(_has_verdicts(folder, run, judging))
    return sum(verdicts), len(verdicts)


def _has_verdicts(folder: RunFolder, run: Run, judging: Judging) -> Iterator[bool]:
    method, models = method_for(judging, run), Stored(folder)
    for story in load_stories(folder, run):
        for part in method.parts(story) if story.complete else ():
            yield isinstance(read(method.verdict(models, story, part)), Verdict)


def latest_judgings(folder: RunFolder, run: Run) -> list[Judging]:
    """The judging last used that got anywhere, whatever is pinned; for a panel, its members."""
    stored = {judging.name: judging for judging in folder.judgings()}
    groups = [
        [stored[name] for name in judging.members or [judging.name] if name in stored]
        for judging in reversed(stored.values())
    ]
    begun = (group for group in groups if any(any(_has_verdicts(folder, run, one)) for one in group))
    return next(begun, groups[0] if groups else [])


def choose_panel(folder: RunFolder, run: Run, judgings: Sequence[Judging]) -> Judging:
    """The stored judging that is the mean of these, or a new one."""
    members = sorted(judgings, key=lambda judging: judging.name)
    panel = Judging(
        judge=ModelId(provider="panel", name="+".join(short_name(member.judge) for member in members)),
        method=members[0].method,
        rubric=members[0].rubric,
        members=tuple(member.name for member in members),
    )
    return choose_judging(folder, run, panel, also=members)


def comparison_key(judging: Judging) -> str:
    """A digest that is equal for judgings whose scores can be compared, if neither divided a text."""
    setup = Judge.of(judging).setup
    return digest(setup.model, judging.rubric_hash, setup.settings, setup.imported)


def _matches(stored: Judging, wanted: Judging) -> bool:
    alike = ("rubric_hash", "rubric_name", "members")
    return (
        Judge.of(stored).asks_like(Judge.of(wanted))
        and all(getattr(stored, field) == getattr(wanted, field) for field in alike)
        and all(stored.guides.get(premise, guide) == guide for premise, guide in wanted.guides.items())
    )
