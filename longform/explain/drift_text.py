"""What changes along the stories, in words. Finding no change is never said where none could be found."""

from collections.abc import Callable, Iterator, Sequence

from longform.display.wording import counted, criterion_name, with_interval
from longform.explain.drift import FEWEST_SAMPLES
from longform.explain.findings import Change, Explanation
from longform.stats.bootstrap import ALPHA, has_no_width

MOST_CRITERIA = 3
MOST_WEAKEST = 2
_SAMPLES = {"premises": ("premise", "premises"), "chapters": ("pair of chapters", "pairs of chapters")}


def drift_rows(found: Explanation) -> Iterator[tuple[str, str]]:
    for label, sign in ("Worse", -1), ("Better", 1):
        if moved := [one for one in found.criteria if one.drifts and sign * one.change > 0]:
            yield label, "in points of 100: " + _criteria(moved, lambda one: f"{_name(one)} by {_size(one)}")
    if rest := _unproven(found, found.criteria, lambda some: _criteria(some, _criterion)):
        yield "Criteria", rest
    drifting = [one for one in found.measures if one.drifts]
    lines = filter(None, [_measures(drifting), _unproven(found, found.measures, _measures)])
    yield from (("" if at else "Text", line) for at, line in enumerate(lines))
    if weakest := found.weakest[:MOST_WEAKEST]:
        marks = (f"{criterion_name(one.criterion, one.flaw)} {one.score:.0f}" for one in weakest)
        yield "Weakest", f"throughout, of 100: {', '.join(marks)}"


def _unproven(found: Explanation, changes: Sequence[Change], say: Callable[[Sequence[Change]], str]) -> str:
    """The large changes that may be chance; and, if nothing drifts, what that does and does not show."""
    large = [one for one in changes if one.large and not one.drifts]
    samples = max((one.samples for one in changes), default=0)
    single, many = _SAMPLES[found.resampled]
    what = counted(samples, single, many)
    few = f"too few {many} ({samples}) to tell a change from chance"
    if large:
        doubt = few if samples < FEWEST_SAMPLES else f"large, but with {what} it may be chance"
        return f"{doubt}: {say(large)}"
    if not changes or any(one.drifts for one in changes):
        return ""
    if samples < FEWEST_SAMPLES:
        return f"{few}; none is large"
    if slight := [_name(one) for one in changes if one.p is not None and one.p < ALPHA]:
        return f"no large change, and a slight one in {', '.join(slight)}"
    return f"no clear change over {what}"


def _criteria(changes: Sequence[Change], say: Callable[[Change], str]) -> str:
    largest = sorted(changes, key=lambda one: -abs(one.change))
    more = f"; and {len(largest) - MOST_CRITERIA} more" if largest[MOST_CRITERIA:] else ""
    return "; ".join(map(say, largest[:MOST_CRITERIA])) + more


def _name(change: Change) -> str:
    return criterion_name(change.name, change.flaw)


def _criterion(change: Change) -> str:
    return f"{_name(change)} {'better' if change.change > 0 else 'worse'} by {_size(change)}"


def _measures(changes: Sequence[Change]) -> str:
    return "; ".join(map(_measure, changes))


def _measure(change: Change) -> str:
    unit = change.unit if change.unit == "%" else f" {change.unit}"
    ends = f"from {change.start:,.0f} to {change.end:,.0f}{unit}{' (geometric mean)' * change.geometric}"
    if change.pooled_end is not None and round(change.pooled_end) != round(change.end):
        ends += f" ({change.pooled_end:.0f}{unit} in `report`, which pools all words)"
    return f"{change.name} {ends}, {'up' if change.change > 0 else 'down'} {_size(change)}"


def _size(change: Change) -> str:
    """In the direction of the change. An interval of no width would claim certainty."""
    ci = None if has_no_width(change.ci) else change.ci
    if ci and change.change < 0:
        ci = -ci[1], -ci[0]
    return with_interval(abs(change.change), ci, ",.0f")
