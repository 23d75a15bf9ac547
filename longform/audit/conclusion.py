"""From the findings to a plain verdict."""

from collections.abc import Iterator

from longform.audit.models import Conclusion, Figure, Findings

CONSTANT_WITHIN = 1.0
"""Points between the lowest and highest score of a judge that is called constant."""
DAMAGE_NAMES = {
    "shuffled": "shuffled paragraphs",
    "looped": "a looped passage",
    "swapped_name": "a swapped name",
    "cut_ending": "a cut ending",
    "staccato": "staccato lines",
    "padded": "padding",
}


def conclude(found: Findings) -> Conclusion:
    if faults := list(_faults(found)):
        diagnosis = list(dict.fromkeys(name for name, _ in faults))
        return Conclusion(verdict="not good enough", diagnosis=diagnosis, reasons=[why for _, why in faults])
    if doubts := list(_doubts(found)):
        return Conclusion(verdict="too little data", diagnosis=[], reasons=doubts)
    reasons = [
        f"The score fell for {_shown(found.sensitivity.fell, '.0%')} of damaged chapters.",
        "It rests on the text more than on noise, padding does not raise it, and a late label moves it by "
        f"{_shown(found.position_bias.change)} points.",
    ]
    reservations = list(_reservations(found))
    return Conclusion(
        verdict="good enough with reservations" if reservations else "good enough",
        diagnosis=[_lesser_bias(found) or "sound"],
        reasons=reasons + reservations,
    )


def _lesser_bias(found: Findings) -> str | None:
    """A steady slope can pass between the inner labels and fail between the ends. That is no end bias."""
    inner, ends = found.position_bias.change, found.end_bias.change.value
    if found.end_bias.status != "fail":
        return None
    steady = ends and inner.value and inner.ci and inner.value / ends > 0.5 and inner.ci[0] * inner.ci[1] > 0
    return "position-biased" if steady else "end-biased"


def _faults(found: Findings) -> Iterator[tuple[str, str]]:
    counts, blind = found.verdicts, found.sensitivity.status == "fail"
    if counts.status == "fail":
        replied = counts.unreadable + counts.scored
        yield "unreadable", f"{counts.unreadable} of its {replied} verdicts cannot be read. Try --judge-json."
    low, high = found.score_range or (0, 100)
    fell = f"the score fell for only {_shown(found.sensitivity.fell, '.0%')} of damaged chapters."
    if blind and high - low <= CONSTANT_WITHIN:
        yield "constant", f"It gives every chapter about {low:.0f}, damaged or not."
        return
    erratic = found.repeatability.status == "fail"
    if erratic:
        yield (
            "noisy" if found.sensitivity.status == "pass" else "random",
            f"One added space moves its score by {_shown(found.repeatability.respaced, '.1f')} points, "
            "nearly as much as anything else does.",
        )
    if blind:
        yield "random" if erratic else "blind", f"It misses damage: {fell}"
    if found.length_bias.status == "fail":
        yield (
            "length-loving",
            f"Empty padding raises its score by {_shown(found.length_bias.change, '.1f')} points.",
        )
    if found.position_bias.status == "fail":
        yield (
            "position-biased",
            f"A late label moves the same text by {_shown(found.position_bias.change)} points, so its "
            "chapter curves show a slope that is not in the writing.",
        )
    for one in found.agreement:
        if one.status == "fail":
            yield (
                "disagreeing",
                f"It does not order {one.level} like {one.between[1]}: the rank correlation is "
                f"{_shown(Figure(value=one.correlation, ci=one.ci), '.2f')}.",
            )


def _doubts(found: Findings) -> Iterator[str]:
    if found.verdicts.missing:
        yield f"{found.verdicts.missing} of {found.verdicts.total} verdicts are missing."
        return
    checks = {
        "sensitivity": found.sensitivity.status,
        "position bias": found.position_bias.status,
        "length bias": found.length_bias.status,
        "repeatability": found.repeatability.status,
    }
    if unsettled := [name for name, status in checks.items() if status != "pass"]:
        yield f"Not settled: {', '.join(unsettled)}. Raise --sample or add runs; stored verdicts are reused."


def _reservations(found: Findings) -> Iterator[str]:
    if missed := [DAMAGE_NAMES[one.damage] for one in found.damage if one.status == "fail"]:
        yield f"It misses {', '.join(missed)}."
    if _lesser_bias(found) == "position-biased":
        yield (
            f"From the first label to the last, the same text moves by {_shown(found.end_bias.change)} "
            "points, mostly in between. Distrust a slope of that size in its curves."
        )
    elif found.end_bias.status == "fail":
        yield (
            f"Labelled last rather than first, the same text moves by {_shown(found.end_bias.change)} "
            "points. That may be fair, as openings and endings have their own jobs, but distrust a change "
            "of that size at either end of a curve."
        )
    for one in found.agreement:
        if one.status != "pass":
            yield f"There is too little data to say whether it orders {one.level} like {one.between[1]}."


def _shown(figure: Figure, form: str = "+.1f") -> str:
    if figure.value is None or figure.ci is None:
        return "an unknown amount"
    return f"{figure.value:{form}} ({figure.ci[0]:{form}} to {figure.ci[1]:{form}})"
