"""An audit's findings, and the conclusion that they lead to.

The records are what `--format json` prints. Fields may be added, and never removed or renamed.
"""

from collections.abc import Iterator
from typing import Literal

from longform.messages import Hashed, Record
from longform.stats.agreement import Agreement
from longform.stats.bootstrap import Interval
from longform.store.records import Judging

KIND = "audits"
Status = Literal["pass", "fail", "too little data"]
CONSTANT_WITHIN = 1.0
"""Points between the lowest and highest score of a judge that is called constant."""
DAMAGE_NAMES = {
    "shuffled": "shuffled paragraphs",
    "looped": "a looped passage",
    "swapped_name": "a swapped name",
    "cut_ending": "a cut ending",
    "staccato": "staccato lines",
    "padded": "padding",
    "retold_same_words": "a scene repeated",
    "retold_new_words": "a scene reworded",
    "contradicted": "a fact contradicted",
    "renamed": "a name changed",
    "swapped_chapters": "two chapters swapped",
    "all": "all of these",
}


class Measurement(Record):
    value: float | None = None
    ci: Interval | None = None


class DamageResult(Record):
    damage: str
    pairs: int
    """Damaged chapters that have a score, as their originals do."""
    fell: Measurement
    """The share of pairs. An unchanged score has not fallen."""
    change: Measurement
    """Points, damaged less original."""
    status: Status


class Bias(Record):
    pairs: int
    change: Measurement
    status: Status


class Repeatability(Record):
    pairs: int
    asked_again: Measurement
    """Points by which the score moves, either way, when the very same is asked."""
    respaced: Measurement
    """The same, when one space is added."""
    noise_share: Measurement
    """That noise over the spread of all the audit's scores: about 1 for a judge that scores at random."""
    status: Status


class RunScore(Record):
    run: str
    score: Measurement


class Separation(Record):
    premises: int
    """Those that every run has."""
    runs: list[RunScore]
    """Best first, on the sampled chapters that every run has."""
    explained: Measurement
    """The share of the differences between runs on one premise that recurs on the other premises."""
    pairs: int
    pairs_told_apart: int
    status: Status
    """Never `fail`, since the runs may really be alike."""


class AgreementResult(Agreement):
    status: Status


class VerdictCounts(Record):
    scored: int
    total: int
    unreadable: int
    """Replies came, and gave no scores or refused."""
    missing: int
    """Not asked yet, or the call failed. The same command asks again."""
    retried: int
    """Scored, after a reply that could not be used."""
    unreadable_share: Measurement
    status: Status


class AcrossChapters(Record):
    """Damage that shows only against earlier chapters."""

    story_so_far: bool
    """Whether the rubric shows those to the judge."""
    sensitivity: DamageResult
    damage: list[DamageResult]


class Findings(Record):
    verdicts: VerdictCounts
    score_range: Interval | None
    """The lowest and highest score among the sampled chapters' versions."""
    sensitivity: DamageResult
    damage: list[DamageResult]
    position_bias: Bias
    """Labelled second to last, less labelled second."""
    end_bias: Bias
    """Labelled last, less labelled first."""
    length_bias: Bias
    """Padded less original."""
    repeatability: Repeatability
    separation: Separation | None
    agreement: list[AgreementResult]
    across_chapters: AcrossChapters | None = None
    """`None` if none was asked for or could be done, as in stories of one chapter."""


class Conclusion(Record):
    verdict: Literal["good enough", "good enough with reservations", "not good enough", "too little data"]
    diagnosis: list[str]
    reasons: list[str]


class AuditResult(Findings, Conclusion):
    judge_model: str
    rubric: str
    rubric_hash: str
    runs: list[str]
    sample: int
    premises: int
    cost_usd: float | None
    """Of every call made for these questions, now or earlier, apart from a stored judging's own."""
    maybe_billed_usd: float | None = 0.0
    """The most that may have been billed besides."""
    notes: list[str]


class SampledChapter(Record):
    run: str
    story: str
    chapter: int


class AuditRecord(Hashed):
    """`audits/NAME.json`, in each of the runs. The verdicts themselves are ordinary calls."""

    format_1 = "result"

    judging: Judging
    chapters: list[SampledChapter]
    result: AuditResult | None = None
    across_chapters: bool = False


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
    """Name the bias behind a gap between the first label and the last. A steady slope is no end bias."""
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
            "chapter curves show a trend that is not in the writing.",
        )
    for one in found.agreement:
        if one.status == "fail":
            yield (
                "disagreeing",
                f"It does not order {one.level} like {one.between[1]}: the rank correlation is "
                f"{_shown(Measurement(value=one.correlation, ci=one.ci), '.2f')}.",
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
    across = found.across_chapters
    # What a rubric never shows is no fault of the judge's.
    kinds = found.damage + (across.damage if across and across.story_so_far else [])
    if missed := [DAMAGE_NAMES[one.damage] for one in kinds if one.status == "fail"]:
        yield f"It misses {', '.join(missed)}."
    if _lesser_bias(found) == "position-biased":
        yield (
            f"From the first label to the last, the same text moves by {_shown(found.end_bias.change)} "
            "points, mostly in between. Distrust a trend of that size in its curves."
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


def _shown(figure: Measurement, form: str = "+.1f") -> str:
    if figure.value is None or figure.ci is None:
        return "an unknown amount"
    return f"{figure.value:{form}} ({figure.ci[0]:{form}} to {figure.ci[1]:{form}})"
