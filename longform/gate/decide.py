"""The gate: its input checked, its runs judged alike, and its checks made into one answer."""

import shlex

from longform.against.rival import judge_command
from longform.calls.served import conflicts, mixed_judge_notes
from longform.errors import InputError
from longform.gate.baseline import check_baseline
from longform.gate.limits import check_defects, check_score
from longform.gate.result import Check, Gate, GatedRun, Status
from longform.options import DEFAULT_JUDGE
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.stories.commands import blanks_in, judgings_of
from longform.stories.judged import JudgedRun, load_several
from longform.stories.looks import early_stop_note, latest_against
from longform.stories.notes import JUDGE_AFRESH
from longform.stories.scores import differences, scores_of
from longform.stories.summary import story_counts
from longform.stories.text_notes import run_argument
from longform.writing.run_language import require_one_language


def gate(
    folder: RunFolder,
    baseline: RunFolder | None = None,
    *,
    margin: float | None = None,
    min_score: float | None = None,
    max_defects: float | None = None,
    judging: str | None = None,
) -> Gate:
    _check_limits(baseline is not None, margin, min_score, max_defects)
    if baseline and baseline.path.resolve() == folder.path.resolve():
        raise InputError(f"{folder.name} cannot be its own baseline. Name another run.")
    if baseline and baseline.name == folder.name:
        folder.name, baseline.name = folder.path.as_posix(), baseline.path.as_posix()
    runs = load_several([folder, baseline] if baseline else [folder], judging)
    return gate_judged(
        next(runs), next(runs, None), margin=margin, min_score=min_score, max_defects=max_defects
    )


def gate_judged(
    ours: JudgedRun,
    theirs: JudgedRun | None = None,
    *,
    margin: float | None = None,
    min_score: float | None = None,
    max_defects: float | None = None,
) -> Gate:
    checks: list[Check] = []
    notes: list[str] = []
    if theirs and margin is not None:
        _require_judged_alike(ours, theirs)
        check, notes = check_baseline(ours, theirs, margin)
        checks.append(check)
    if min_score is not None:
        checks.append(check_score(ours, min_score))
        notes += early_stop_note(latest_against(ours))
        notes += mixed_judge_notes(ours.served)
    if max_defects is not None:
        checks.append(check_defects(ours, max_defects))
    found = {check.status for check in checks}
    status: Status = "fail" if "fail" in found else "pass" if found == {"pass"} else "undecided"
    return Gate(
        status=status,
        passed=status == "pass",
        run=_shown(ours),
        baseline=_shown(theirs) if theirs else None,
        checks=checks,
        notes=notes,
    )


def _check_limits(baseline: bool, margin: float | None, score: float | None, share: float | None) -> None:
    if baseline and margin is None:
        raise InputError(
            "--baseline needs --margin POINTS, the largest loss that you would accept, such as 3."
        )
    if margin is not None and not baseline:
        raise InputError("--margin is a loss against another run. Add --baseline RUN.")
    if (margin, score, share) == (None, None, None):
        raise InputError(
            "Ask for a check: --baseline RUN --margin POINTS, --min-score S or --max-defects SHARE."
        )
    if margin is not None and not 0 <= margin < 100:
        raise InputError(f"--margin is a loss in points, from 0 to under 100, not {margin:g}.")
    if score is not None and not 0 <= score <= 100:
        raise InputError(f"--min-score is from 0 to 100, not {score:g}.")
    if share is not None and not 0 <= share <= 1:
        raise InputError(f"--max-defects is a share from 0 to 1, such as 0.05 for 5%, not {share:g}.")


def _require_judged_alike(ours: JudgedRun, theirs: JudgedRun) -> None:
    a, b = scores_of(ours), scores_of(theirs)
    require_one_language({a.run: a.language, f"the baseline {b.run}": b.language}, "a gate")
    unlike = differences(a, b)
    if set(a.premises) & set(b.premises) and not a.shared_premises(b):
        unlike.append("criteria or references for each premise")
    if not unlike:
        return
    said = f"{a.run} and the baseline {b.run} differ in {'; '.join(unlike)}, so no loss can be measured."
    if conflicts(a.served | b.served):
        raise InputError(f"{said} {JUDGE_AFRESH}")
    command = _judging_alike(ours, theirs)
    pins = _pin_advice(ours, theirs)
    raise InputError(f"{said}{pins} To judge them alike{blanks_in([command])}, run:\n{command}")


def _pin_advice(ours: JudgedRun, theirs: JudgedRun) -> str:
    """A pin hides the judging that the advised command adds."""
    model = next((one for one in (ours, theirs) if _can_be_asked(one)), None)
    name = shlex.quote(model.judging.name) if model and model.judging else "NAME"
    return "".join(
        f" {one.folder.name} is pinned to {one.judging.name}, so judging it again is not enough: once both "
        f"are judged alike, add --judging {name} to the gate."
        for one in (ours, theirs)
        if one is not model and one.judging and one.folder.shown().pinned == one.judging.name
    )


def _can_be_asked(judged: JudgedRun) -> bool:
    return all(one.judge.provider != "imported" for one in judgings_of(judged))


def _judging_alike(ours: JudgedRun, theirs: JudgedRun) -> str:
    """The baseline gets this run's judge, unless that one was imported and so cannot be asked."""
    for model, other in (ours, theirs), (theirs, ours):
        if _can_be_asked(model):
            return judge_command(other.folder, judgings_of(model))
    both = f"{run_argument(ours.folder)} {run_argument(theirs.folder)}"
    return f"longform judge {both} --judge-model {DEFAULT_JUDGE} --rubric longform"


def _shown(judged: JudgedRun) -> GatedRun:
    judging = judged.judging
    return GatedRun(
        run=judged.folder.name,
        step=judged.run.step,
        tags=judged.run.tags,
        judging=judging.name if judging else None,
        judge_model=short_name(judging.judge) if judging else None,
        rubric=judging.rubric_name if judging else None,
        stories=story_counts(judged),
    )
