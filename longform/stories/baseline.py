"""Which runs are better or worse than a baseline: `compare`'s test of each, corrected for their number."""

import shlex
from collections.abc import Sequence

from longform.stats.bootstrap import ALPHA, mean_estimate
from longform.stats.degradation import CHANGE_BOUNDS
from longform.stats.difference import holm_p_values, paired_difference, unpaired_difference
from longform.stories.after_looks import looks_between
from longform.stories.result import Standing, VersusBaseline
from longform.stories.scores import Scores, differences, on_common_criteria

OTHER_GUIDES = "its premises were judged against other criteria or references"


def versus_baseline(runs: Sequence[Scores], baseline: int) -> list[VersusBaseline]:
    """One for each run. `baseline` is the baseline's place among them."""
    base = runs[baseline]
    found = [
        VersusBaseline(run=base.run, verdict="baseline") if index == baseline else _alone(run, base)
        for index, run in enumerate(runs)
    ]
    tested = {index: one.p for index, one in enumerate(found) if one.p is not None}
    for index, p in zip(tested, holm_p_values(list(tested.values())).tolist(), strict=True):
        verdict = found[index].verdict if p < ALPHA else "not distinguishable"
        found[index] = found[index].model_copy(update={"p_corrected": p, "verdict": verdict})
    family = {"comparisons": len(tested), "correction": "holm" if len(tested) > 1 else None}
    return [one.model_copy(update=family) for one in found]


def _alone(run: Scores, base: Scores) -> VersusBaseline:
    """The run's standing before any correction."""
    untested = VersusBaseline(run=base.run, verdict="not compared", command=_command(run, base))
    if reason := _why_not(run, base):
        return untested.model_copy(update={"reason": reason})
    common = run.shared_premises(base)
    a, b = on_common_criteria([one.on(common) if common else one for one in (run, base)])
    looked = None
    if common:
        change = paired_difference(a.by_premise(a.scores), b.by_premise(b.scores), CHANGE_BOUNDS)
        if run.source and base.source and (looked := looks_between(run.source, base.source, len(common))):
            change = looked.score(looked.allowed_for(change))
    else:
        ours, theirs = (mean_estimate(one.scores, one.premises) for one in (a, b))
        change = unpaired_difference(ours, theirs, CHANGE_BOUNDS)
    if change.p is None:
        need = "two premises in common" if common else "two premises or manuscripts on each side"
        return untested.model_copy(update={"reason": f"a test takes {need}"})
    verdict: Standing = "not distinguishable"
    if change.significant:
        verdict = "better" if (change.difference or 0) > 0 else "worse"
    return VersusBaseline(
        run=base.run,
        verdict=verdict,
        verdict_alone=verdict,
        difference=change.difference,
        ci=change.ci,
        level=looked.level if looked else ALPHA,
        p=change.p,
        premises=change.premises,
        paired=bool(common),
        left_out=list(a.left_out),
        command=untested.command,
    )


def _why_not(run: Scores, base: Scores) -> str | None:
    """Where `compare` would refuse, or warn that its figure does not show which writes better."""
    if base.unfit:
        return f"the baseline cannot be used: {base.unfit}"
    if run.unfit:
        return run.unfit
    if found := differences(run, base):
        return f"different {' and '.join(found)}"
    if not run.shared_premises(base) and set(run.premises) & set(base.premises):
        return OTHER_GUIDES
    return None


def _command(run: Scores, base: Scores) -> str | None:
    """It names the judgings, since `compare` might choose others for two runs than a report does for all."""
    if not (run.judging and base.judging):
        return None
    judgings = dict.fromkeys([run.judging.name, base.judging.name])
    flags = (f"--judging {shlex.quote(name)}" for name in judgings)
    return " ".join(["longform compare", run.argument, base.argument, *flags])
