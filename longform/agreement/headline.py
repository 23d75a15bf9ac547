"""The answer in a few sentences. It claims only what the intervals show."""

from collections.abc import Iterator

from longform.agreement.result import AgreementResult, Figure, MarksJudge, PairJudge
from longform.display.wording import number

RELIABLE = 0.667
"""The least alpha from which Krippendorff would draw even tentative conclusions."""


def headline(result: AgreementResult) -> str:
    readers, pairs = result.readers, result.pairs
    said = list(_on_marks(result.judge)) if result.judge else []
    alpha = Figure(value=readers.alpha, ci=readers.alpha_ci)
    if pairs and pairs.judges:
        said += _on_pairs(pairs.judges[0])
    where = " on single texts" if pairs else ""
    if pairs and alpha.value is None:
        alpha, where = pairs.readers.alpha, " on pairs" if readers.texts else ""
    said = said or ["The judge could not be compared with the readers."]
    return " ".join([*said, _on_readers(alpha, where)])


def _on_marks(judge: MarksJudge) -> Iterator[str]:
    overall, within = judge.score.overall, judge.score.within
    if overall.value is None:
        yield "The judge's scores or the readers' ratings do not vary, so they cannot be correlated."
        return
    shown = number(overall.value, ".2f")
    if overall.below_zero:
        yield f"The judge goes against the readers (correlation {shown})."
    elif not overall.above_zero:
        yield f"The judge is not shown to follow the readers (correlation {shown})."
    else:
        inside = "" if within.above_zero else ", but is not shown to follow them within one model"
        if within.above_zero and abs((within.value or 0) - overall.value) > 1e-9:
            inside = f" overall and {within.value:.2f} within one model"
        yield f"The judge follows the readers with a correlation of {shown}{inside}."
    length, lead = judge.length.overall, judge.lead_over_length
    if length.value is None or lead.value is None:
        return
    rival = f"preferring the {'longer' if length.value >= 0 else 'shorter'} text ({abs(length.value):.2f})"
    if lead.below_zero and (length.above_zero or length.below_zero):
        yield f"It does worse than simply {rival}."
    elif overall.above_zero and not lead.above_zero:
        yield f"It is not shown to beat simply {rival}."


def _on_pairs(judge: PairJudge) -> Iterator[str]:
    ours, theirs = judge.matches, judge.reader_matches.value
    if ours.value is None:
        return
    beside = "" if theirs is None else f", where another reader matches {theirs:.0%}{on_shared(judge)}"
    yield f"In pairs, the judge matches {ours.value:.0%} of the readers' choices{beside}."
    if ours.ci and ours.ci[1] < 0.5:
        yield "The judge does worse than a coin."
    elif not ours.ci or ours.ci[0] <= 0.5:
        yield "The judge is not shown to beat a coin."
    else:
        rivals = {"the longer text": judge.lead_over_length, "the better run": judge.lead_over_constant}
        if ahead := [name for name, lead in rivals.items() if lead.below_zero]:
            yield f"The judge does worse than always choosing {' or '.join(ahead)}."
        elif level := [name for name, lead in rivals.items() if not lead.above_zero]:
            yield f"The judge is not shown to beat always choosing {' or '.join(level)}."


def on_shared(judge: PairJudge) -> str:
    """Another reader's figure must not pass for one on all of the judge's pairs."""
    some = 0 < judge.shared_pairs < judge.pairs
    return f" (on {judge.shared_pairs:,} of the {judge.pairs:,} pairs)" if some else ""


def _on_readers(alpha: Figure, where: str) -> str:
    if alpha.value is None:
        return "How far the readers agree with each other is unknown."
    how = "agree with each other in part"
    if not (alpha.ci and alpha.above_zero):
        how = "are not shown to agree with each other beyond chance"
    elif alpha.ci[0] >= RELIABLE:
        how = "agree well with each other"
    elif alpha.value >= RELIABLE:
        how = "agree with each other"
    elif alpha.value < RELIABLE / 2:
        how = "agree with each other only a little"
    return f"The readers {how}{where} (alpha {number(alpha.value, '.2f')})."
