"""Advice on sample size, as commands that resume the runs and ask only for premises that exist."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from longform.display.wording import counted, listed
from longform.stories.commands import resume_command
from longform.stories.judged import JudgedRun
from longform.story import Premise
from longform.writing.premises import EXTENDED, extended_premises, load_premises, names_extended

MOST_ITERATIONS = 10
"""Beyond this, more stories of the same premises add little: what remains is the premises' own spread."""


@dataclass(frozen=True)
class More:
    """`what` can be written, such as "12 more premises", with the commands; or else `why_not`."""

    what: str = ""
    commands: Sequence[str] = ()
    why_not: str = ""


def more_stories(runs: Sequence[JudgedRun], have: int, more: int) -> More:
    """How runs that share `have` scored premises can get the evidence of `more` besides."""
    if stuck := [one.folder.name for one in runs if not resume_command(one)]:
        return More(why_not=f"`longform run` cannot add to {listed(stuck)}")
    bundled = extended_premises()
    keys = {premise.key for premise in bundled}
    if all(premise.key in keys for one in runs for premise in one.run.premises):
        source, pool = None, bundled
    else:
        source = max(runs, key=lambda one: len(one.run.premises))
        pool = list(source.run.premises)
    scored = set.intersection(*({s.story.premise_key for s in one.scored} for one in runs))
    failed = {s.story.premise_key for one in runs for s in one.stories if s.story.failure or s.failures}
    fresh = [n for n, premise in enumerate(pool, 1) if premise.key not in scored | failed]
    iterations = min(one.run.iterations for one in runs)
    if more <= len(fresh):
        pool, what = pool[: fresh[more - 1]], counted(more, "more premise")
    else:
        iterations = math.ceil(iterations * (have + more) / max(1, have + len(fresh)))
        if iterations > MOST_ITERATIONS:
            return More(why_not=f"that is far more than the {len(pool)} premises at hand can give")
        what = f"{iterations} stories for each of the {counted(len(pool), 'premise')}"
    commands = (
        premises_command(one, pool, source, iterations) for one in runs if _lacks(one, pool, iterations)
    )
    return More(what, list(filter(None, commands)))


def premises_command(
    judged: JudgedRun, premises: Sequence[Premise], source: JudgedRun | Path | None, iterations: int = 1
) -> str | None:
    """Have a run write `premises`: the first of a file's, of another run's, or else of the bundled ones."""
    if isinstance(source, JudgedRun):
        words, held = ["--prompts", str(source.folder.path / "run.json")], len(source.run.premises)
    elif source:
        words, held = ["--prompts", str(source)], len(load_premises(source))
    elif len(premises) <= (held := len(load_premises())):
        words = []
    else:
        words, held = ["--prompts", EXTENDED], len(extended_premises())
    words += ["--limit", str(len(premises))] * (len(premises) < held)
    iterations = max(iterations, judged.run.iterations)
    found = resume_command(judged, *words, *["--iterations", str(iterations)] * (iterations > 1))
    if found and not source and EXTENDED in words and not names_extended(Path(EXTENDED)):
        copy = f"my-{EXTENDED}.toml"  # A file here has the bundled set's name.
        return f"longform copy {EXTENDED} && {found.replace(f'--prompts {EXTENDED}', f'--prompts {copy}')}"
    return found


def _lacks(judged: JudgedRun, premises: Sequence[Premise], iterations: int) -> bool:
    scored = {(one.story.premise_key, one.story.iteration) for one in judged.scored}
    return any((premise.key, n + 1) not in scored for premise in premises for n in range(iterations))
