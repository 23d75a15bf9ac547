"""Results and responses in a benchmark's own format."""

from collections.abc import Collection, Iterator
from pathlib import Path

from longform.bench.benchmark import BenchVerdicts, benchmark_named
from longform.bench.pair_files import export_duels
from longform.store.disk import safe_name


def exports(
    sheet: BenchVerdicts, judgments: Path | None, responses: Path | None
) -> Iterator[tuple[Path, str]]:
    """Each file to write. Pairwise results go beside the scores, in a file for each baseline."""
    form = benchmark_named(sheet.benchmark)
    if responses:
        yield responses, form.export_responses(sheet)
    if judgments:
        yield judgments, form.export_judgments(sheet)
        for baseline, path in pair_paths(judgments, sheet.duels).items():
            yield path, export_duels(sheet.model or "model", baseline, sheet.duels[baseline])


def pair_paths(judgments: Path, baselines: Collection[str]) -> dict[str, Path]:
    """A baseline goes by its name without the vendor, unless two would then share a file."""
    names = [safe_name(baseline.rpartition("/")[2]) for baseline in baselines]
    if len({name.lower() for name in names}) < len(names):
        names = [f"{name}.{number}" for number, name in enumerate(names, 1)]
    paths = (judgments.with_name(f"{judgments.stem}.vs.{name}.json") for name in names)
    return dict(zip(baselines, paths, strict=True))
