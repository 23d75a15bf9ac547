"""What `run --against` stores of its planned looks, and the answer that they give."""

from collections.abc import Sequence
from typing import Literal

from longform.display.wording import counted, interval, listed
from longform.hashing import digest
from longform.messages import Record
from longform.stats.looks import Finding, Look
from longform.store.folder import RunFolder
from longform.store.records import Run
from longform.stories.judged import JudgedRun

KIND = "looks"
OVERSTATED = "An early stop overstates the gap, so trust its direction more than its size."
NO_SAVING = "Close models save nothing: only a clear gap stops a run early."
WRITTEN_APART = "The runs are written differently, so this compares two ways of writing, not just two models."


class LookPlan(Record):
    """`looks/NAME.json`: written before the first story is paid for. A look, once taken, stands."""

    name: str
    created: str
    rival: str
    rival_key: str
    """Finds the other run under any name."""
    rival_judging: str
    judging: str
    iterations: int
    premises: tuple[str, ...]
    """Their keys, in the order in which they count."""
    rival_failures: int = 0
    """The premises that are left out because the other run failed on them."""
    looks: tuple[Look, ...]
    findings: tuple[Finding, ...] = ()
    scored_premises: int = 0
    """How many the run had at the latest look, in the plan or not."""
    writing_differences: tuple[str, ...] = ()

    @property
    def is_settled(self) -> bool:
        return any(finding.significant for finding in self.findings)

    @property
    def is_over(self) -> bool:
        return self.is_settled or len(self.findings) == len(self.looks)


class Against(Record):
    """A run set against another by planned looks. Every difference is this run less the other."""

    run: str
    """The other run."""
    answer: Literal["better", "worse", "inconclusive", "unfinished"]
    verdict: str
    difference: float | None
    ci: tuple[float, float] | None
    level: float | None
    """Of the latest look. `ci` is a 1 − `level` interval."""
    premises: int
    """How many the latest look took."""
    ceiling: int
    stopped_early: bool
    old: bool = False
    """The run has gained premises since the last look, so these figures are not its present ones."""
    writing_differences: list[str] = []
    planned: list[Look]
    looks: list[Finding]
    notes: list[str]


def run_key(run: Run) -> str:
    return digest(run.created, run.writer.name, run.folder)


def look_plans(folder: RunFolder) -> list[LookPlan]:
    """Oldest first."""
    return sorted(folder.documents(KIND, LookPlan), key=lambda plan: (plan.created, plan.name))


def scored_premises(judged: JudgedRun) -> int:
    return len({one.story.premise_key for one in judged.scored})


def latest_against(judged: JudgedRun) -> Against | None:
    """The answer of the newest plan under this judging."""
    plans = look_plans(judged.folder)
    fitting = [plan for plan in plans if judged.judging and plan.judging == judged.judging.name]
    return answer_of(fitting[-1], judged, plans) if fitting else None


def answer_of(plan: LookPlan, judged: JudgedRun, plans: Sequence[LookPlan]) -> Against:
    last = plan.findings[-1] if plan.findings else None
    held, verdict = scored_premises(judged), _verdict(plan, judged.folder.name)
    old = bool(last and plan.is_over and held > max(last.premises, plan.scored_premises))
    if plan.is_over and plan.writing_differences:
        verdict = f"{verdict} {WRITTEN_APART}"
    if old:
        verdict = f"Old conclusion, from before the run had {held} scored premises: {verdict}"
    early = plan.is_settled and len(plan.findings) < len(plan.looks)
    answer: Literal["better", "worse", "inconclusive", "unfinished"]
    if last and last.significant:
        answer = "better" if (last.difference or 0) > 0 else "worse"
    else:
        answer = "inconclusive" if plan.is_over else "unfinished"
    others = sum(bool(one.findings) and one.rival_key == plan.rival_key and one != plan for one in plans)
    return Against(
        run=plan.rival,
        answer=answer,
        verdict=verdict,
        difference=last.difference if last else None,
        ci=last.ci if last else None,
        level=last.level if last else None,
        premises=last.premises if last else 0,
        ceiling=len(plan.premises),
        stopped_early=early and not old,
        old=old,
        writing_differences=list(plan.writing_differences),
        planned=list(plan.looks),
        looks=list(plan.findings),
        notes=_notes(plan, early, others),
    )


def early_stop_note(against: Against | None) -> list[str]:
    """For every report of the run, since its own figures are from a sample that the looks chose."""
    if not (against and against.stopped_early):
        return []
    return [
        f"It stopped as planned after {against.premises} of {against.ceiling} premises, once it was clearly "
        f"{against.answer} than {against.run}. Its score and interval do not allow for that choice."
    ]


def confidence(level: float) -> str:
    return f"{100 * (1 - level):.4g}%"


def _verdict(plan: LookPlan, name: str) -> str:
    ceiling = len(plan.premises)
    if not plan.is_over:
        due = plan.looks[len(plan.findings)].premises
        return f"No answer yet against {plan.rival}: the next look is after {due} of {ceiling} premises."
    last = plan.findings[-1]
    if last.difference is None or last.ci is None:
        return f"Inconclusive: too few of {name}'s stories are scored to set it against {plan.rival}."
    gap = f"{abs(last.difference):.1f} points {'higher' if last.difference >= 0 else 'lower'}"
    low, high = last.ci
    span = interval((-high, -low) if high < 0 else last.ci, "+.1f" if low <= 0 <= high else ".1f")
    reach = f"{confidence(last.level)} interval {span}"
    lead = f"{name} scores {gap} than {plan.rival} ({reach})"
    if last.significant:
        return f"{lead}, which is more than noise explains. It took {last.premises} of {ceiling} premises."
    failures = last.p is not None and last.p < last.level and last.ci[0] < last.ci[1]
    why = "the leader's failed stories" if failures else "noise"
    return f"Inconclusive: {lead}, which {why} could explain. It took all {ceiling} premises."


def _notes(plan: LookPlan, early: bool, others: int) -> list[str]:
    notes = []
    if len(plan.looks) > 1:
        sizes = listed([str(look.premises) for look in plan.looks], most=len(plan.looks))
        notes.append(
            f"Looks were planned after {sizes} premises. Each has a wider interval than a single test, so "
            "that equal models get a false winner 5% of the time in all."
        )
        notes += [OVERSTATED, NO_SAVING] if early else [NO_SAVING]
    if plan.findings and (gaps := plan.findings[-1].premises - plan.findings[-1].scored):
        notes.append(
            f"This run lacks a score on {counted(gaps, 'premise')}. The difference leaves that out, and the "
            "run is called better only if it would be with each as a loss."
        )
    if plan.rival_failures:
        notes.append(
            f"{plan.rival} failed on {counted(plan.rival_failures, 'premise')}. The plan leaves that out, "
            "and this run is called worse only if it would be with each as a win."
        )
    if others:
        notes.append(
            f"This run was set against {plan.rival} under {counted(others, 'other plan')} too. Each plan "
            f"risks a false winner, so the chance of one is now up to {min(100, 5 * (others + 1))}%."
        )
    return notes
