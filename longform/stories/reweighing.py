"""Stored marks weighed again, at no cost, without what only some of the stories could be marked on."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import StatisticsError, fmean
from typing import Literal

from longform.display.wording import listed
from longform.judging.method import Method, Part, Verdict
from longform.store.records import Judging, Run
from longform.stories.judged import JudgedRun
from longform.story import Story

Need = Literal["plan", "profiles", "premise", "target"]
NEEDS: dict[Need, str] = {
    "plan": "a plan",
    "profiles": "character profiles",
    "premise": "a premise",
    "target": "a stated target length",
}
LENGTH_PENALTY = "the length penalty"
"""It is left out by this name, as a criterion is by its own."""


@dataclass(frozen=True)
class Marks:
    """A run's verdicts without their words, with one row for each scored story. Only a rubric has any."""

    methods: Sequence[Method] = ()
    """One for each judge."""
    verdicts: Sequence[Sequence[dict[Part, Verdict]]] = ()
    """By story, then by judge."""
    lacks: Sequence[frozenset[Need]] = ()
    needs: dict[str, frozenset[Need]] = field(default_factory=dict)
    """What a story must have for each criterion or penalty that is not for all."""

    def of_rows(self, rows: Sequence[int]) -> "Marks":
        if not self.methods:
            return self
        return replace(self, verdicts=[self.verdicts[r] for r in rows], lacks=[self.lacks[r] for r in rows])

    def story_scores(self, without: Collection[str]) -> list[float]:
        """Raises `StatisticsError` if some verdict has no other mark of any weight."""
        return [
            fmean(
                method.story_score({part: _score(method, one, part, without) for part, one in own.items()})
                for method, own in zip(self.methods, story, strict=True)
            )
            for story in self.verdicts
        ]

    def chapter_scores(self, without: Collection[str]) -> list[dict[int, float]]:
        return [
            {
                part: fmean(
                    _score(method, own[part], part, without)
                    for method, own in zip(self.methods, story, strict=True)
                )
                for part in story[0]
                if part is not None
            }
            for story in self.verdicts
        ]

    def can_spare(self, names: Collection[str]) -> bool:
        try:
            self.story_scores(names)
        except StatisticsError:
            return False
        return True


def marks_of(judged: JudgedRun) -> Marks:
    views = judged.joint_members or [judged]
    if not judged.scored or not all(view.judging and "criteria" in _rubric(view.judging) for view in views):
        return Marks()
    assert views[0].judging
    stories = [one.story for one in judged.scored]
    # A conversation may leave its profiles inside the plan, where the judge still reads them.
    profiled = any(story.profiles.strip() for story in stories) or (judged.run.pipeline or {}).get(
        "profiles_from"
    )
    return Marks(
        methods=[view.method for view in views],
        verdicts=[
            [{part: replace(v, text="", marks={}) for part, v in one.verdicts.items()} for one in story]
            for story in zip(*(view.scored for view in views), strict=True)
        ],
        lacks=[_lacks(story, judged.run, bool(profiled)) for story in stories],
        needs=_needs(views[0].judging),
    )


def not_for_all(runs: Iterable[Marks]) -> list[str]:
    """The criteria and penalties that some of these stories have what it takes for, and others lack."""
    marks = list(runs)
    lacks = {lack for run in marks for lack in run.lacks}
    needs = {name: wanted for run in marks for name, wanted in run.needs.items()}
    found = []
    for name, wanted in needs.items():
        # Two sides can fall short in different ways: a judge is asked about profiles if there is a plan.
        shortfalls = {"plan" if "plan" in lack & wanted else lack & wanted for lack in lacks}
        if len(shortfalls) > 1:
            found.append(name)
    return found


def left_out_note(runs: dict[str, Marks], left_out: Sequence[str], scores: str) -> list[str]:
    """What `scores` are without, and why; or a warning, if something could not be left out."""
    if left_out:
        return [f"{scores} leave out {listed(left_out, 8)}, because {_who_lacks(runs, left_out)}."]
    if uneven := not_for_all(runs.values()):
        return [
            f"{scores} are not on equal criteria: {_who_lacks(runs, uneven)}, and some verdict has no mark "
            f"other than {listed(uneven, 8)}."
        ]
    return []


def _who_lacks(runs: dict[str, Marks], left_out: Collection[str]) -> str:
    """Why these are left out, such as "B has stories without a plan"."""
    wanted = {need for run in runs.values() for name in left_out for need in run.needs.get(name, ())}
    names: dict[Need, list[str]] = {need: [] for need in NEEDS if need in wanted}
    for name, run in runs.items():
        for lack in set(run.lacks):
            for need in (lack - {"profiles"} if "plan" in lack else lack) & wanted:
                names[need] += [name] * (name not in names[need])
    return ", and ".join(
        f"{listed(who)} {'has' if len(who) == 1 else 'have'} stories without {NEEDS[need]}"
        for need, who in names.items()
        if who
    )


def _rubric(judging: Judging) -> dict[str, object]:
    return judging.rubric if judging.has_fixed_rubric else {}


def _lacks(story: Story, run: Run, profiled: bool) -> frozenset[Need]:
    has = story.plan.strip(), profiled, story.premise.text.strip(), run.stated_words
    return frozenset(need for need, met in zip(NEEDS, has, strict=True) if not met)


def _needs(judging: Judging) -> dict[str, frozenset[Need]]:
    found: dict[str, frozenset[Need]] = {}
    for criterion in judging.rubric["criteria"]:
        name, need = criterion["name"], criterion.get("needs", "nothing")
        if need != "nothing":
            # A rubric cannot say that a criterion needs profiles, other than by its name.
            of_profiles = need == "plan" and "profile" in name.casefold()
            found[name] = frozenset([need, "profiles"] if of_profiles else [need])
    if judging.rubric.get("length_penalty", {}).get("enabled"):
        found[LENGTH_PENALTY] = frozenset(["target"])
    return found


def _score(method: Method, verdict: Verdict, part: Part, without: Collection[str]) -> float:
    rest = replace(verdict, criteria={name: v for name, v in verdict.criteria.items() if name not in without})
    spared = "length" if LENGTH_PENALTY in without else None
    factors = (factor for cause, factor in verdict.penalties.items() if cause != spared)
    return method.unpenalised(rest, part) * math.prod(factors)
