"""A rubric with its weights fitted to the ratings. Nothing that the judge reads changes, so it is free."""

import math
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from longform.agreement.figures import resampled
from longform.agreement.items import Item, MarkedText, Pair
from longform.agreement.library import FITTED, Library
from longform.agreement.result import FittedRubric, Unmeasured, Weight
from longform.display.wording import listed
from longform.errors import InputError
from longform.files import read_text
from longform.judging.method import Verdict
from longform.judging.rubric import Rubric
from longform.stats.bootstrap import Floats
from longform.stats.correlation import pearson, varies
from longform.stats.weights import Marked, fitted_weights, held_out_scores
from longform.store.disk import write_atomic
from longform.stories.commands import address_flags, judge_flags, judgings_of
from longform.stories.judged import JudgedRun
from longform.stories.ratings_file import Text
from longform.stories.reweighing import LENGTH_PENALTY
from longform.stories.text_notes import run_argument

FEWEST_ITEMS, FEWEST_PREMISES = 30, 5
HEADER = (
    "# Weights fitted to readers' ratings by `longform agreement`. Only they and the name have changed.\n"
)

SignedTexts = Sequence[tuple[Text, int]]
"""The texts whose scores, each with its sign, add up to the judge's figure for a rated item."""


def check_target(path: Path) -> None:
    """Someone may well name the rubric that is to be fitted, which must not be lost."""
    if path.suffix != ".toml":
        raise InputError(f"--fit-rubric names a TOML file to write, such as fitted.toml, and not {path}.")
    if path.exists() and not read_text(path).startswith(HEADER):
        raise InputError(f"{path} exists, and is no fitted rubric. Give --fit-rubric a new file to write.")


def fit_rubric(
    texts: Sequence[MarkedText], pairs: Sequence[Pair], library: Library, path: Path
) -> FittedRubric:
    """Fit to the marks or to the pairs, whichever there are more of, and write the rubric to `path`."""
    run = next(iter(library.judged.values()), None)
    if not (run and run.judging and run.judging.has_fixed_rubric):
        raise Unmeasured("it takes runs judged by a rubric")
    rubric = Rubric.model_validate(run.judging.rubric)
    marks = _with_scores([(one, [(one.text, 1)]) for one in texts], library)
    choices = _with_scores([(one, [(one.first, 1), (one.second, -1)]) for one in pairs], library)
    items = max(marks, choices, key=len)
    if len(items) < FEWEST_ITEMS or len({item.premise for item, _ in items}) < FEWEST_PREMISES:
        raise Unmeasured(
            f"it takes {FEWEST_ITEMS} rated and scored texts or pairs, on {FEWEST_PREMISES} premises"
        )
    rows = [(item.premise, item.mean, signed) for item, signed in items]
    if items is choices:  # Both ways round, so that neither side of a pair is favoured.
        rows += [(premise, -lean, [(text, -sign) for text, sign in signed]) for premise, lean, signed in rows]
    premises, ratings = [row[0] for row in rows], np.array([row[1] for row in rows])
    marked, names = verdicts_behind([row[2] for row in rows], library)
    start = np.array([max(one.weight for one in rubric.criteria if one.name == name) for name in names])
    if not varies(ratings) or not any(map(varies, marked.by_criterion(start).T)):
        raise Unmeasured("the ratings or the judge's marks do not vary")
    before = pearson([sum(sign * (library.score(t) or 0) for t, sign in row[2]) for row in rows], ratings)
    after = pearson(held_out_scores(marked, ratings, start, premises), ratings)
    weights = fitted_weights(marked.by_criterion(start), ratings, start)
    write_atomic(path.resolve(), _as_toml(rubric, dict(zip(names, weights.tolist(), strict=True))).encode())
    return FittedRubric(
        fitted_to="pairs" if items is choices else "marks",
        items=len(items),
        before=before(np.ones(len(rows))),
        after=after(np.ones(len(rows))),
        gain=resampled(lambda drawn: after(drawn) - before(drawn), premises),
        weights=[
            Weight(criterion=name, before=old, after=new)
            for name, old, new in zip(names, start.tolist(), weights.tolist(), strict=True)
        ],
        file=str(path),
        commands=_commands(library, path),
        cost=_unpaid(library),
    )


def _with_scores(
    items: Sequence[tuple[Item, SignedTexts]], library: Library
) -> list[tuple[Item, SignedTexts]]:
    return [(item, signed) for item, signed in items if all(library.score(t) is not None for t, _ in signed)]


def verdicts_behind(items: Sequence[SignedTexts], library: Library) -> tuple[Marked, list[str]]:
    """The verdicts behind each item, and the criteria that they have marks for."""
    rows = [
        (number, verdict, sign * share)
        for number, signed in enumerate(items)
        for text, sign in signed
        for verdict, share in _verdicts(text, library)
    ]
    left_out = next(iter(library.judged.values())).left_out
    given = (name for _, verdict, _ in rows for name, mark in verdict.criteria.items() if mark is not None)
    names = [name for name in dict.fromkeys(given) if name not in left_out]
    marks: Floats = np.array(
        [[verdict.criteria.get(name) for name in names] for _, verdict, _ in rows], float
    )
    return Marked(marks, np.array([row[0] for row in rows]), np.array([row[2] for row in rows])), names


def _verdicts(text: Text, library: Library) -> Iterator[tuple[Verdict, float]]:
    """Each verdict that a text's score rests on, with its share of that score after penalties."""
    marks = library.marks(text)
    spared = "length" if LENGTH_PENALTY in library.judged[text.run].left_out else None
    for method, verdicts in zip(marks.methods, marks.verdicts[0], strict=True):
        shares = {part: 1.0 if part else method.story_weight for part in verdicts}
        for part, share in shares.items():
            penalty = math.prod(one for cause, one in verdicts[part].penalties.items() if cause != spared)
            yield verdicts[part], penalty * share / sum(shares.values()) / len(marks.methods)


def _as_toml(rubric: Rubric, weights: dict[str, float]) -> str:
    """All its wording is written out, so that it asks the same questions whatever the defaults become."""
    whole: dict[str, Any] = rubric.model_dump(mode="json", exclude_none=True)
    criteria = [
        one.model_dump(mode="json", exclude_defaults=True) | {"weight": weights.get(one.name, one.weight)}
        for one in rubric.criteria
    ]
    name = rubric.name.removesuffix(FITTED) + FITTED
    rest = {key: value for key, value in whole.items() if key not in ("name", "criteria")}
    return HEADER + tomlkit.dumps({"name": name, "criteria": criteria, **rest})


def _commands(library: Library, path: Path) -> list[str]:
    """Each names the judge as its runs asked it, since only then are their stored verdicts found."""
    runs = defaultdict(list)
    for run in (library.runs[name] for name in library.judged):
        judgings = judgings_of(run)
        flags = [*judge_flags(judgings, run.folder), *address_flags("judge", (one.judge for one in judgings))]
        flags[flags.index("--rubric") + 1] = str(path)
        runs[shlex.join(flags)].append(run_argument(run.folder))
    return [f"longform judge {' '.join(names)} {flags}" for flags, names in runs.items()]


def _unpaid(library: Library) -> str | None:
    runs = [library.runs[name] for name in library.judged]
    if any(one.judge.provider == "imported" for run in runs for one in judgings_of(run)):
        return "this pays for every verdict again, since imported ones came from other prompts"
    if lacking := [run.folder.name for run in runs if _has_gaps(run)]:
        return f"this pays only for the verdicts that are still missing from {listed(lacking)}"
    return None


def _has_gaps(run: JudgedRun) -> bool:
    return any(len(one.verdicts) < len(run.method.parts(one.story)) for one in run.stories)
