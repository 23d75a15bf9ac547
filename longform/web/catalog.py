"""The runs and their stories by name, which a run's record alone can give."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from longform.bench.benchmark import benchmark_named
from longform.display.wording import distinct_names, printable
from longform.hashing import digest
from longform.providers.families import canonical_name
from longform.store.locate import short_name
from longform.store.records import Run
from longform.story import Premise, story_id

TITLE_CHARACTERS = 48


@dataclass(frozen=True)
class Listed:
    key: str
    """Its part of an address, which no other run here has."""
    label: str
    model: str
    identity: str
    """The same for one model by any route."""
    benchmark: str
    """Its title. A run of stories has none."""
    stories: list[tuple[str, str, str]]
    """Each one's id and title, and a key that other runs' stories to the same premise share."""


def listed(key: str, run: Run) -> Listed:
    model, benchmark = short_name(run.writer), benchmark_named(run.kind).title if run.is_benchmark else ""
    stories = [
        (printable(story_id(premise, n)), _title(premise) + f" ({n})" * (run.iterations > 1), alike)
        for premise in run.premises
        for alike in [premise.key if premise.text else digest(premise.title)]
        for n in range(1, run.iterations + 1)
    ]
    label = f"{model} on {benchmark}" if benchmark else model
    return Listed(key, printable(label), printable(model), canonical_name(run.writer), benchmark, stories)


def told_apart(runs: Sequence[Listed]) -> list[Listed]:
    """Runs that would have one label go by their keys."""
    labels = Counter(run.label for run in runs)
    return [run if labels[run.label] == 1 else replace(run, label=run.key) for run in runs]


def keys_for(names: Iterable[str]) -> list[str]:
    return distinct_names(map(printable, names))


def _title(premise: Premise) -> str:
    words = " ".join(premise.text.split())
    opening = words if len(words) <= TITLE_CHARACTERS else f"{words[:TITLE_CHARACTERS].rstrip()}…"
    return printable(premise.title or opening or premise.id)
