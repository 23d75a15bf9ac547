"""Numbers and findings in words, the same in every kind of report."""

import re
import textwrap
from collections.abc import Iterable, Sequence

BARS = "▁▂▃▄▅▆▇█"
MISSING = "–"
# Control characters, bidirectional overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text that cannot steer a terminal or break an encoder."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def number(value: float | None, form: str = ".1f", unit: str = "") -> str:
    if value is None:
        return MISSING
    shown = format(value, form)
    return (shown if shown.strip("+-0.") else shown.lstrip("+-")) + unit


def interval(ci: tuple[float, float] | None, form: str = ".1f") -> str:
    return f"{number(ci[0], form)} to {number(ci[1], form)}" if ci else MISSING


def with_interval(value: float | None, ci: tuple[float, float] | None, form: str = ".1f") -> str:
    return f"{number(value, form)} ({interval(ci, form)})" if ci else number(value, form)


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def with_maybe_billed(cost: str, maybe: float | None) -> str:
    """`maybe` is `None` if more may have been billed at an unknown price."""
    if maybe == 0:
        return cost
    return f"{cost}; {f'up to {dollars(maybe)} ' if maybe else ''}more may have been billed"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(names: Sequence[str], most: int = 4) -> str:
    """Names as a phrase: "a, b and c". Of too many, the last are only counted."""
    shown = [*names[: most - 1], f"{len(names) - most + 1:,} more"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def distinct_names(names: Iterable[str]) -> list[str]:
    """Runs in different folders may share a name. The later ones are numbered: "a", "a (2)"."""
    found: dict[str, None] = {}
    for name in names:
        distinct, count = name, 1
        while distinct in found:
            distinct = f"{name} ({(count := count + 1)})"
        found[distinct] = None
    return list(found)


def with_rubric(judge: str | None, rubric: str | None) -> str:
    return f"{judge} with the {rubric} rubric"


def criterion_name(name: str, flaw: bool) -> str:
    """A flaw's score is turned round, so its name is too: a higher figure is always better."""
    return f"avoiding {name}" if flaw else name


def shortened(text: str, most: int) -> str:
    """Cut between words, if there are spaces to cut at."""
    cut = textwrap.shorten(text, most, placeholder="…")
    return cut if len(cut) > most / 2 or len(text) <= most else f"{' '.join(text.split())[:most]}…"


def short_sparkline(scores: Sequence[float | None], most: int) -> str:
    """At most so many bars, each the mean of a stretch of chapters, so that a book's ending shows too."""
    bars = min(len(scores), most)
    stretches = (scores[n * len(scores) // bars : (n + 1) * len(scores) // bars] for n in range(bars))
    known = ([score for score in stretch if score is not None] for stretch in stretches)
    return sparkline(sum(stretch) / len(stretch) if stretch else None for stretch in known)


def sparkline(scores: Iterable[float | None]) -> str:
    """Scores as bars, always on 0-100, so that noise does not look like collapse."""
    return "".join("·" if s is None else BARS[min(int(s / 100 * len(BARS)), len(BARS) - 1)] for s in scores)
