"""An audit's result for the terminal."""

from collections.abc import Iterator, Sequence

from rich.table import Table

from longform.audit.across import IN_EARLIER_CHAPTER
from longform.audit.findings import (
    DAMAGE_NAMES,
    AuditResult,
    DamageResult,
    Measurement,
    Separation,
    VerdictCounts,
)
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import counted, dollars, with_interval, with_rubric
from longform.stories.run_text import agreement_in_words

_NOTICED = {"pass": "noticed", "fail": "missed"}


def audit_summary(result: AuditResult) -> list[Block]:
    runs = result.runs[0] if len(result.runs) == 1 else counted(len(result.runs), "run")
    diagnosis = f" ({', '.join(result.diagnosis)})" if result.diagnosis else ""
    parts: list[Block] = [
        terminal.heading(f"Audit of {with_rubric(result.judge_model, result.rubric)}"),
        terminal.heading(f"Conclusion: {result.verdict}{diagnosis}."),
        *result.reasons,
        "",
        terminal.facts(
            [
                (
                    "Sample",
                    f"{counted(result.sample, 'chapter')}, {counted(result.premises, 'premise')}, {runs}",
                ),
                ("Verdicts", _counts(result.verdicts)),
                ("Cost", dollars(result.cost_usd)),
            ]
        ),
    ]
    if result.verdicts.scored:
        checks = terminal.table(["Check", "Result", "Figure (95% interval)"], _checks(result), left=(0, 1, 2))
        parts += ["", _damage("Damage", result.damage)]
        if across := result.across_chapters:
            unseen = () if across.story_so_far else IN_EARLIER_CHAPTER
            parts += ["", _damage("Across chapters", [*across.damage, across.sensitivity], unseen)]
        parts += ["", checks]
    if result.separation and result.separation.premises:
        rows = ([one.run, _figure(one.score, ".1f")] for one in result.separation.runs)
        parts += ["", terminal.table(["Run", "Sample's score, of 100"], rows)]
    if result.notes:
        parts += ["", *(f"Note: {note}" for note in result.notes)]
    return parts


def _figure(figure: Measurement, form: str = "+.1f") -> str:
    if form == "%":
        percent = figure.ci and (100 * figure.ci[0], 100 * figure.ci[1])
        shown = with_interval(figure.value and 100 * figure.value, percent, ".0f")
        return shown if figure.value is None else "{}%{}{}".format(*shown.partition(" "))
    return with_interval(figure.value, figure.ci, form)


def _counts(counts: VerdictCounts) -> str:
    gaps = [
        (counts.unreadable, "unreadable"),
        (counts.missing, "missing"),
        (counts.total - counts.scored - counts.unreadable - counts.missing, "not worth asking for"),
        (counts.retried, "readable only on a later try"),
    ]
    return f"{counts.scored}/{counts.total} scored" + "".join(f", {n} {why}" for n, why in gaps if n)


def _damage(title: str, kinds: Sequence[DamageResult], unseen: Sequence[str] = ()) -> Table:
    return terminal.table(
        [title, "Pairs", "Score fell", "Change in points", ""],
        (
            [
                DAMAGE_NAMES[one.damage],
                str(one.pairs),
                _figure(one.fell, "%"),
                _figure(one.change),
                "never shown" if one.damage in unseen else _NOTICED.get(one.status, one.status),
            ]
            for one in kinds
        ),
        left=(0, 4),
    )


def _checks(result: AuditResult) -> Iterator[list[str]]:
    yield [
        "Sensitivity",
        result.sensitivity.status,
        f"{_figure(result.sensitivity.fell, '%')} of damaged chapters fell",
    ]
    for name, bias, words in (
        ("Position bias", result.position_bias, "when labelled late rather than early"),
        ("End bias", result.end_bias, "when labelled last rather than first"),
        ("Length bias", result.length_bias, "when padded by half"),
    ):
        yield [name, bias.status, f"{_figure(bias.change)} points {words}"]
    repeats = result.repeatability
    yield [
        "Repeatability",
        repeats.status,
        f"{_figure(repeats.asked_again, '.1f')} points apart when asked again",
    ]
    yield ["", "", f"{_figure(repeats.respaced, '.1f')} points apart with one space added"]
    yield ["", "", f"{_figure(repeats.noise_share, '.2f')} of the scores' spread is noise"]
    yield from _separation(result.separation)
    for one in result.agreement:
        yield ["Agreement", one.status, f"with {one.between[1]}:"]
        yield from (["", "", words] for words in agreement_in_words(one).split("; "))
    if not result.agreement:
        yield ["Agreement", "not measured", "give --against or --ratings"]


def _separation(found: Separation | None) -> Iterator[list[str]]:
    if found is None:
        yield ["Separation", "not measured", "give two runs or more"]
        return
    apart = f"{found.pairs_told_apart} of {counted(found.pairs, 'pair')} of runs told apart"
    yield ["Separation", found.status, f"{apart}; all share {counted(found.premises, 'premise')}"]
    if found.explained.value is not None:
        yield ["", "", f"{_figure(found.explained, '%')} of their differences recur across premises"]
