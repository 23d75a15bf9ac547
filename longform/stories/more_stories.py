"""Advice on sample size, as commands that resume the runs and ask only for premises that exist."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from longform.display.wording import counted, listed
from longform.stories.commands import resume_command
from longform.stories.judged import JudgedRun, JudgedStory
from longform.story import Premise
from longform.writing.premises import EXTENDED, extended_premises, load_premises, names_extended

MOST_ITERATIONS = 10
"""Beyond this, more stories of the same premises add little: what remains is the premises' own spread."""


@dataclass(frozen=True)
class More:
    """`what` can be written, such as "12 more premises", with the commands; or else `why_not`."""

    what: str = ""
    commands: Sequence[str] = ()
    adds_premises: bool = False
    """If not, it is more stories of the same ones."""
    why_not: str = ""


def more_stories(runs: Sequence[JudgedRun], have: int, more: int) -> More:
    """How runs that share `have` scored premises can get the evidence of `more` besides."""
    if stuck := [one.folder.name for one in runs if not resume_command(one)]:
        return More(why_not=f"`longform run` cannot add to {listed(stuck)}")
    source, pool = _pool(runs)
    scored = set.intersection(*({s.story.premise_key for s in _done(one)} for one in runs))
    failed = {key for one in runs for key in failed_premises(one)}
    fresh = [n for n, premise in enumerate(pool, 1) if premise.key not in scored | failed]
    iterations = min(one.run.iterations for one in runs)
    if more <= len(fresh):
        pool, what = pool[: fresh[more - 1]], counted(more, "more premise")
    else:
        premises = max(1, have + len(fresh))
        iterations = math.ceil(iterations * (have + more) / premises)
        if iterations > MOST_ITERATIONS:
            return More(why_not=f"there are only {premises:,}, and more stories of them would not do")
        what = f"{iterations} stories for each of {counted(len(pool) or have, 'premise')}"
    wanted = ((one, pool, source) if pool else (one, one.run.premises, one) for one in runs)
    commands = (premises_command(*one, iterations) for one in wanted if _lacks(one[0], one[1], iterations))
    return More(what, list(filter(None, commands)), adds_premises=bool(fresh))


def _pool(runs: Sequence[JudgedRun]) -> tuple[JudgedRun | None, Sequence[Premise]]:
    """The premises that hold all of theirs, if any do: the bundled ones, or else one run's."""
    held = {premise.key for one in runs for premise in one.run.premises}
    pools = [
        (None, extended_premises(runs[0].run.language)),
        *((one, list(one.run.premises)) for one in runs),
    ]
    return next((one for one in pools if held <= {premise.key for premise in one[1]}), (None, []))


def failed_premises(judged: JudgedRun) -> set[str]:
    return {one.story.premise_key for one in judged.stories if one.story.failure or one.failures}


def finishing_command(judged: JudgedRun) -> str | None:
    """Have a run write all the stories that its record names."""
    premises = judged.run.premises
    usual = extended_premises(judged.run.language)[: len(premises)]
    bundled = {one.key for one in usual} == {one.key for one in premises}
    return premises_command(judged, premises, None if bundled else judged)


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
    scored = {(one.story.premise_key, one.story.iteration) for one in _done(judged)}
    return any((premise.key, n + 1) not in scored for premise in premises for n in range(iterations))


def _done(judged: JudgedRun) -> list[JudgedStory]:
    return judged.scored if judged.judging else [one for one in judged.stories if one.story.complete]
