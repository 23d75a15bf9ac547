"""Results and responses in a benchmark's own format."""

from collections.abc import Iterator
from pathlib import Path

from longform.formats.benchmarks.reading import FORMATS
from longform.formats.benchmarks.wildbench_pairs import export_duels
from longform.results.bench_models import Sheet
from longform.store.disk import safe_name


def exports(sheet: Sheet, judgments: Path | None, responses: Path | None) -> Iterator[tuple[Path, str]]:
    """Each file to write. Pairwise results go beside the scores, in a file for each baseline."""
    form = FORMATS[sheet.benchmark]
    if responses:
        yield responses, form.export_responses(sheet)
    if judgments:
        yield judgments, form.export_judgments(sheet)
        for baseline, duels in sheet.duels.items():
            path = judgments.with_name(f"{judgments.stem}.vs.{safe_name(baseline.rpartition('/')[2])}.json")
            yield path, export_duels(sheet.model or "model", baseline, duels)
