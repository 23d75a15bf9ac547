"""An audit's result, as `--format json` prints it. Fields may be added, and never removed or renamed."""

from typing import Literal

from longform.analysis.agreement import Agreement
from longform.analysis.bootstrap import Interval
from longform.messages import Record
from longform.store.records import Judging

Status = Literal["pass", "fail", "too little data"]


class Figure(Record):
    value: float | None = None
    ci: Interval | None = None


class DamageResult(Record):
    damage: str
    pairs: int
    """Damaged chapters that have a score, as their originals do."""
    fell: Figure
    """The share of pairs. An unchanged score has not fallen."""
    change: Figure
    """Points, damaged less original."""
    status: Status


class Bias(Record):
    pairs: int
    change: Figure
    status: Status


class Repeatability(Record):
    pairs: int
    asked_again: Figure
    """Points by which the score moves, either way, when the very same is asked."""
    respaced: Figure
    """The same, when one space is added."""
    noise_share: Figure
    """That noise over the spread of all the audit's scores: about 1 for a judge that scores at random."""
    status: Status


class RunScore(Record):
    run: str
    score: Figure


class Separation(Record):
    premises: int
    """Those that every run has."""
    runs: list[RunScore]
    """Best first, on the sampled chapters that every run has."""
    explained: Figure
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
    unreadable_share: Figure
    status: Status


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
    notes: list[str]


class SampledChapter(Record):
    run: str
    story: str
    chapter: int


class AuditRecord(Record):
    """`audits/NAME.json`, in each of the runs. The verdicts themselves are ordinary calls."""

    judging: Judging
    chapters: list[SampledChapter]
    result: AuditResult | None = None
