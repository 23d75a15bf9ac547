"""What the plot and the terminal say of a trend's gaps."""

from collections import defaultdict
from collections.abc import Iterator

from longform.display.wording import listed
from longform.trend.result import Trend

NAMES = {"fall": "change"}
"""Where the screen's name for a measure is not the JSON's."""


def gap_notes(found: Trend) -> Iterator[str]:
    """A sentence for each reason that figures are missing, with the runs that it holds for."""
    runs: dict[tuple[str, str], list[str]] = defaultdict(list)
    for point in (point for series in found.series for point in series.points):
        for why in dict.fromkeys(point.gaps.values()):
            measures = listed([NAMES.get(name, name) for name, reason in point.gaps.items() if reason == why])
            runs[measures, why].append(point.run)
    for (measures, why), names in runs.items():
        yield f"{measures.capitalize()} not measured for {listed(names, 3)}: {why}."
