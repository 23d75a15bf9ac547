"""Is a loss beyond the margin ruled out? The pairing, the interval and its level are `compare`'s."""

from collections.abc import Sequence

from longform.display.wording import counted
from longform.gate.limits import A_SAMPLE, beside
from longform.gate.missing import AT_WORST, gaps_in_words, least_score, mending_command, unusable
from longform.gate.result import Check
from longform.stats.bootstrap import ALPHA, Interval, has_no_width, p_values, t_quantile
from longform.stats.degradation import CHANGE_BOUNDS
from longform.stats.difference import Difference, more_premises, paired_difference
from longform.stats.looks import widened
from longform.stories.comparison import compare_judged
from longform.stories.judged import JudgedRun
from longform.stories.looks import confidence, look_plans
from longform.stories.more_stories import more_stories
from longform.stories.scores import on_common_criteria, scores_of

Runs = Sequence[JudgedRun]
A_LARGE_SAMPLE = 60
"""As many premises as are bundled."""


def check_baseline(ours: JudgedRun, theirs: JudgedRun, margin: float) -> tuple[Check, list[str]]:
    """The check, and what a reader must know of the comparison."""
    check, runs = Check(check="baseline", limit=margin), (ours, theirs)
    if undecided := unusable(check, ours) or unusable(check, theirs):
        return undecided, []
    found = compare_judged(ours, theirs)
    change, level, notes = found.score, found.level, [*found.warnings, *found.writing_differences]
    if not found.paired or change.ci is None or change.difference is None:
        shared = change.premises
        return check.found(
            "too_few",
            f"The runs have {counted(shared, 'scored premise')} in common, and the gate needs at least two.",
            *more_stories(runs, shared, A_SAMPLE - shared).commands,
        ), []
    if found.left_out:
        notes.append(f"Both are scored without what only one has: {', '.join(found.left_out)}.")
    if level == ALPHA and (level := min(map(_own_level, runs))) < ALPHA:
        change = widened(change, level)
        notes.append(
            "One of these runs could stop early, by --against with a third run. To allow for that, the "
            f"interval is a {confidence(level)} one."
        )
    return against_margin(runs, change, level, margin), notes


def against_margin(runs: Runs, change: Difference, level: float, margin: float) -> Check:
    """`change` is the first run less the second, with its interval at `level`."""
    gap, ci = change.difference or 0.0, change.ci or CHANGE_BOUNDS
    worst = min(ci[0], _worst_case(runs[0], runs[1], level))
    figures = {"value": gap, "ci": ci, "level": level, "premises": change.premises, "worst_case": worst}
    return _decide(Check(check="baseline", limit=margin).model_copy(update=figures), runs, gap, ci, worst)


def _decide(check: Check, runs: Runs, gap: float, ci: Interval, worst: float) -> Check:
    margin, premises, level = check.limit, check.premises or 0, check.level or ALPHA
    beyond = f"beyond the margin of {margin:g}"
    if has_no_width(ci):
        tie = f"The difference is {beside(gap, -margin, '+')} on all {premises} premises"
        check = check.model_copy(update={"ci": None, "level": None, "worst_case": None})
        enough = 0.5 ** (premises - 1) < level  # A sign test.
        if enough and worst >= -margin and _same_stories(*runs):
            return check.found("same_stories", f"{tie}, since the stories are the same word for word.")
        if gap >= -margin:
            why = "Scores that tie do not show how large the noise is, so no loss is ruled out."
            return check.found("no_width", f"{tie}. {why}", *_buy(runs, premises, A_SAMPLE)[1])
        if enough:
            return check.found("loss_shown", f"A loss {beyond} is shown. {tie}.")
        reason = f"A loss {beyond} is not ruled out. {tie}, which are too few to show it."
        return check.found("loss_not_ruled_out", reason, *_buy(runs, premises, A_SAMPLE)[1])
    least, most = beside(-ci[1], margin), beside(-ci[0], margin)
    if ci[1] < -margin:
        return check.found("loss_shown", f"A loss {beyond} is shown: it is {least} to {most} points.")
    if ci[0] <= -margin:
        seen = "No loss is shown either" if ci[1] >= 0 else f"Some loss is shown, of {least} points or more"
        advice, commands = _buy(runs, premises, _needed(gap, ci, margin, premises, level))
        reason = f"A loss {beyond} is not ruled out: it could be {most} points. {seen}. {advice}"
        return check.found("loss_not_ruled_out", reason, *commands)
    if worst <= -margin:
        return check.found(
            "too_few",
            f"The scored stories rule out a loss {beyond}, but {AT_WORST} ({gaps_in_words(runs[0])}) it "
            f"could be {beside(-worst, margin)} points.",
            mending_command(runs[0]),
        )
    at_worst = f"the loss is {beside(-worst, margin)}" if worst < 0 else f"it gains {worst:.1f}"
    counting = f" {AT_WORST} ({gaps_in_words(runs[0])})," if worst < ci[0] else ""
    reason = f"A loss {beyond} is ruled out: at worst,{counting} {at_worst} points."
    return check.found("loss_ruled_out", reason)


def _same_stories(ours: JudgedRun, theirs: JudgedRun) -> bool:
    """Whether a seeded writer has not changed at all, under a judge that does tell stories apart."""
    a, b = (
        {(one.story.premise_key, one.story.iteration): one.story.chapters for one in run.scored}
        for run in (ours, theirs)
    )
    shared = a.keys() & b.keys()
    varied = len({round(one.score or 0, 6) for one in ours.scored}) > 1
    return varied and bool(shared) and all(a[key] == b[key] for key in shared)


def _worst_case(ours: JudgedRun, theirs: JudgedRun, level: float) -> float:
    """The interval's low end with each of our unscored stories at its least. No limit if none is missing."""
    offered = {one.story.premise_key for one in theirs.scored}
    missing = [one for one in ours.stories if one.score is None and one.story.premise_key in offered]
    if not missing:
        return CHANGE_BOUNDS[1]
    a, b = scores_of(ours), scores_of(theirs)
    common = a.shared_premises(b) | {one.story.premise_key for one in missing}
    a, b = on_common_criteria([a.on(common), b.on(common)])
    filled = a.by_premise(a.scores)
    for one in missing:
        filled.setdefault(one.story.premise_key, []).append(0.0 if a.left_out else least_score(ours, one))
    change = widened(paired_difference(filled, b.by_premise(b.scores), CHANGE_BOUNDS), level)
    return (change.ci or CHANGE_BOUNDS)[0]


def _own_level(judged: JudgedRun) -> float:
    """A run that stopped when it looked good, against whichever run, is a chosen sample."""
    held = len({one.story.premise_key for one in judged.scored})
    plans = look_plans(judged.folder)
    return min((plan.looks[-1 if held >= len(plan.premises) else 0].level for plan in plans), default=ALPHA)


def _needed(gap: float, ci: Interval, margin: float, premises: int, level: float) -> int | None:
    """The premises that would clear the margin on one side or the other, if the gap is as it looks."""
    error = max(gap - ci[0], ci[1] - gap) / float(t_quantile(1 - level / 2, premises - 1))
    return more_premises(float(p_values(gap + margin, error, premises - 1)), premises, level)


def _buy(runs: Runs, have: int, needed: int | None) -> tuple[str, Sequence[str]]:
    """Advice on sample size. Where no sample in reach should settle it, the commands buy what there is."""
    more = more_stories(runs, have, needed) if needed else None
    if more and more.what:
        return f"If the difference is as it looks, roughly {more.what} would settle it.", more.commands
    size = f"roughly {counted(needed, 'more premise')}" if needed else "over 1,000 more premises"
    said = f"If the difference is as it looks, settling it would take {size}"
    rest = more_stories(runs, have, max(A_LARGE_SAMPLE - have, have))
    if rest.what:
        return f"{said}. Writing {rest.what} would narrow it.", rest.commands
    return f"{said}, but {rest.why_not.replace('`', '')}.", ()
