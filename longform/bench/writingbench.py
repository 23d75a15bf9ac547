"""WritingBench: its files and its arithmetic (X-PLUG/WritingBench)."""

import logging
import re
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from longform.bench.benchmark import Aggregates, Benchmark, BenchVerdicts, JudgedTask, task_scores
from longform.bench.figures import each, grouped, pooled_mean
from longform.bench.options import BenchOptions
from longform.bench.rows import BenchRow, as_given, json_lines, plain_number, read_rows
from longform.errors import InputError
from longform.judging.guided import text_key
from longform.judging.methods.criteria import CriteriaMethod
from longform.judging.replies import as_score
from longform.messages import Sampler
from longform.story import Premise

log = logging.getLogger(__name__)

_SUBSET = re.compile(r"(.+)_subset(_C)?\.jsonl?(?:\.gz)?", re.IGNORECASE)
_REPEAT = re.compile(r" \(\d+\)$")
_REQUIREMENTS = ("style", "format", "length")
_SUBSET_KINDS = {"R": "the queries that require it", "C": "their criteria on it alone"}


class WritingBench(Benchmark):
    title = "WritingBench"
    bounds = (10.0, 100.0)
    source = "benchmark_query/benchmark_all.jsonl from github.com/X-PLUG/WritingBench"
    sampler = Sampler(temperature=0.7, top_p=0.8, top_k=20)
    id_fields = ("index",)
    options = ("subsets", "guides")

    def group_label(self, name: str) -> str:
        subset, _, kind = name.rpartition("_")
        return f"{subset}: {_SUBSET_KINDS[kind]} ({kind})" if subset and kind in _SUBSET_KINDS else name

    def task(self, row: BenchRow) -> Premise:
        details = {
            "subdomain": row.label("domain2"),
            "guide": row.guide(CriteriaMethod.tidy, "checklist", "criteria"),
        }
        return Premise(
            id=row.id(*self.id_fields), text=row.text("query"), category=row.label("domain1"), details=details
        )

    def aggregate(self, items: Sequence[JudgedTask]) -> Aggregates:
        bounds, tasks = self.bounds, [item.task for item in items]
        queries = task_scores(items, lambda score: 10 * score)
        subsets: dict[str, dict[str, Sequence[float]]] = defaultdict(dict)
        unmatched = 0
        for item in items:
            for subset, relevant in item.task.details.get("subsets", {}).items():
                subsets[f"{subset}_R"][item.task.id] = queries[item.task.id]
                if relevant:
                    subsets[f"{subset}_C"][item.task.id] = item.marks_for(relevant, 10)
                    unmatched += item.score is not None and any(name not in item.marks for name in relevant)
        notes = (
            [f"Queries whose subsets name criteria that were not scored: {unmatched:,}."] if unmatched else []
        )
        if not subsets:
            notes.append("The style, format and length figures need the subset files. See --subsets.")
        return Aggregates(
            pooled_mean({item.task.id: item.marks_for(item.marks, 10) for item in items}, bounds),
            {
                "domain": each(grouped(queries, tasks, lambda task: [task.category]), bounds),
                "subdomain": each(
                    grouped(queries, tasks, lambda task: [task.details.get("subdomain", "")]), bounds
                ),
                "subset": each(subsets, bounds),
            },
            note=" ".join(notes),
        )

    def response(self, row: BenchRow, task: Premise) -> str | None:
        text = row.optional_text("response")
        return text and text.split("</think>\n\n", 1)[-1]

    def judgment(self, row: BenchRow, task: Premise) -> JudgedTask:
        """Read a verdict. A query counts only if each of its criteria has a score."""
        scores = row.require("scores")
        marks, reasons = {}, {}
        for key, given in scores.items() if isinstance(scores, dict) else ():
            name = key.strip()  # As in the task's criteria, or the subsets would not find it.
            entries = [
                e if isinstance(e, dict) else {"score": e}
                for e in (given if isinstance(given, list) else [given])
            ]
            marks[name] = [score for entry in entries if (score := as_score(entry.get("score"))) is not None]
            if not entries or len(marks[name]) < len(entries):
                return JudgedTask(task, missing="judge: unreadable")
            reasons[name] = str(entries[0].get("reason", ""))
        every = [mark for own in marks.values() for mark in own]
        wanted = [criterion["name"] for criterion in task.details.get("guide") or []]
        # Criteria that share a name have their scores under one key.
        if (
            not every
            or len(every) < len(wanted)
            or len(marks) < len({_REPEAT.sub("", name) for name in wanted})
        ):
            return JudgedTask(task, missing="judge: criteria missing")
        return JudgedTask(task, statistics.fmean(every), marks=marks, comments=reasons)

    def export_judgments(self, verdicts: BenchVerdicts) -> str:
        def scores(item: JudgedTask) -> dict[str, object]:
            reasons = {name: item.comments.get(name, item.comments.get("judgment")) for name in item.marks}
            return {
                name: [{"score": plain_number(mark), "reason": reasons[name]} for mark in marks]
                for name, marks in item.marks.items()
            }

        scored = (item for item in verdicts.items if item.score is not None)
        return json_lines({"index": as_given(item.task.id), "scores": scores(item)} for item in scored)

    def with_details(
        self, tasks: list[Premise], task_file: Path | None, options: BenchOptions
    ) -> list[Premise]:
        return with_subsets(tasks, subset_files(options.subsets, task_file))


def subset_files(given: Sequence[Path], task_file: Path | None) -> list[Path]:
    """Find the subset files: those given, else those beside the task file, as the benchmark has them."""
    if not given:
        folder = task_file.resolve().parent if task_file else None
        if folder and folder.parent.name == "requirement":
            folder = folder.parent
        return _subsets_in(folder, named=folder.name == "requirement") if folder else []
    found = []
    for path in given:
        inside = _subsets_in(path, named=True) if path.is_dir() else [path]
        if not inside or not _SUBSET.fullmatch(inside[0].name):
            raise InputError(f"--subsets needs files named like length_subset_C.jsonl, and {path} is none.")
        found += inside
    return found


def _subsets_in(folder: Path, *, named: bool) -> list[Path]:
    places = [folder / "requirement", folder]
    folders = [*places, *(place / name for place in places for name in _REQUIREMENTS)]
    found = [path for one in folders for path in sorted(one.glob("*")) if _SUBSET.fullmatch(path.name)]
    # In a folder that the user did not point to, other files of such a name may be anything.
    return [path for path in found if named or path.name.lower().split("_")[0] in _REQUIREMENTS]


def with_subsets(tasks: Sequence[Premise], paths: Sequence[Path]) -> list[Premise]:
    """Note in each task its subsets, and its criteria that bear on each. A `_C` file alone tells both."""
    subsets: dict[str, dict[str, list[str]]] = {task.id: {} for task in tasks}
    texts = {task.id: task.text for task in tasks}
    for path in paths:
        name = _SUBSET.fullmatch(path.name)
        assert name
        listed = [one for one in map(BENCHMARK.task, read_rows(path)) if one.id in texts]
        # Another release, or the user's own file, may have another query under the same index.
        same = [one for one in listed if text_key(texts[one.id] or one.text) == text_key(one.text)]
        if others := len(listed) - len(same):
            log.warning(
                "%s has other queries under %d of these indexes, which are left out of it.", path, others
            )
        for one in same:
            relevant = subsets[one.id].setdefault(name[1].lower(), [])
            if name[2]:
                relevant[:] = [criterion["name"] for criterion in one.details["guide"] or []]
    return [one.model_copy(update={"details": one.details | {"subsets": subsets[one.id]}}) for one in tasks]


BENCHMARK = WritingBench()
