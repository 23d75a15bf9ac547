"""The pages of figures, as pieces of HTML, and the page that holds them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from jinja2 import Environment
from markupsafe import Markup, escape

from longform.bench import text as bench_text
from longform.bench.benchmark import benchmark_named
from longform.bench.result import BenchResult
from longform.continuity import text as continuity_text
from longform.defects.kinds import NAMES
from longform.display import wording
from longform.explain.drift_text import drift_rows
from longform.stories import baseline_text, change_text, defect_text, leaderboard_text, rivals_text, run_text
from longform.stories.addresses import address
from longform.stories.baseline import versus_baseline
from longform.stories.leaderboard import Leaderboard
from longform.stories.metaphor import TERM
from longform.stories.notes import FEW_SCORED, NO_SIGNAL, NO_WIDTH
from longform.stories.result import RunResult
from longform.stories.rivals import chapter_count
from longform.stories.scores import Scores
from longform.stories.text_notes import for_any_run
from longform.web import charts, links
from longform.web.benchmarks import BenchTable, as_data
from longform.web.catalog import Listed
from longform.web.document import STATIC, Document, document, new_environment
from longform.web.highlights import KINDS
from longform.web.shown import ShownRun
from slop.language import name_of

STYLES = (STATIC / "figures.css", STATIC / "reader.css")
SCRIPTS = tuple(
    STATIC / f"{name}.js" for name in ("prose", "source", "verdict", "search", "reader", "place", "app")
)
_UNSAFE = re.compile("[<\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Row:
    """A run in a table of several. It has one result or the other."""

    listed: Listed
    result: RunResult | None = None
    bench: BenchResult | None = None


def whole_page(runs: Sequence[Listed] | None = None, **parts: Any) -> Document:
    """Without `runs` it is the app's page, which fetches its parts."""
    template, values = _environment().get_template("page.html"), {"runs": runs, **parts}
    return document(template, values, STYLES, SCRIPTS, may_fetch=runs is None, may_post=False)


def overview(
    board: Leaderboard,
    rows: Sequence[Row],
    benchmarks: Sequence[BenchTable],
    unread: Mapping[str, str],
    baselines: Iterable[str],
    given: tuple[str, Markup] | None = None,
) -> Markup:
    """`baselines` are the keys of those on offer. `given` is the one to open with, and its table."""
    runs = _in_order(rows)
    noted, models = defaultdict(list), defaultdict(list)
    chapters = {
        r.listed.key: links.chapters_of(r.listed.key, r.result.story_results) for r in runs if r.result
    }
    for row in runs:
        assert row.result
        for note in row.result.notes:
            noted[for_any_run(note, row.result.test_model)].append(row)
    for row in sorted(rows, key=lambda row: row.listed.model.casefold()):
        models[row.listed.identity].append(row)
    labelled = [row.result.model_copy(update={"run": row.listed.label}) for row in runs if row.result]
    return render(
        "overview",
        board=board,
        answer=leaderboard_text.board_answer(replace(board, results=labelled)),
        runs=runs,
        noted=noted,
        chapters=chapters,
        benchmarks=benchmarks,
        listed={row.listed.key: row.listed for row in rows},
        models=models,
        unread=unread,
        baselines=set(baselines),
        given=given,
    )


def against(board: Leaderboard, runs: Sequence[Listed], scores: Sequence[Scores], baseline: int) -> Markup:
    """`report --baseline`'s answer. `runs` and `scores` are in the order of the board's results."""
    found = zip(board.results, versus_baseline(scores, baseline), strict=True)
    board = replace(board, results=[one.model_copy(update={"baseline": own}) for one, own in found])
    rows = _in_order([Row(*pair) for pair in zip(runs, board.results, strict=True)])
    others = [row for row in rows if row.listed is not runs[baseline]]
    counts = Counter(row.result.baseline.verdict for row in others if row.result and row.result.baseline)
    return render("baseline", board=board, base=runs[baseline], others=others, counts=counts)


def run_view(run: Listed, shown: ShownRun, standing: str, alone: bool = False) -> Markup:
    named = {story: title for story, title, _ in run.stories}
    titles = {(id := one.result.story): named.get(wording.printable(id), id) for one in shown.stories}
    if shown.bench:
        blocks = as_data(bench_text.bench_summary(shown.bench)[1:])
        return render("bench", run=run, shown=shown, titles=titles, blocks=blocks, alone=alone)
    return render("run", run=run, shown=shown, titles=titles, standing=standing, alone=alone)


def model_view(rows: Sequence[Row], standings: Mapping[str, str]) -> Markup:
    """One model's runs, each on its own scale."""
    return render("model", rows=sorted(rows, key=lambda row: row.listed.benchmark), standings=standings)


def standings(rows: Sequence[Row], benchmarks: Sequence[BenchTable]) -> dict[str, str]:
    """Each run's place on the leaderboard, in words."""
    results = {row.listed.key: row.result for row in rows if row.result}
    field = sum(bool(result.rank) for result in results.values())
    found = {key: _standing(result, field) for key, result in results.items()}
    for table in benchmarks:
        ranked = {
            key: (one.rank, one.rank_range) for key, one in table.results if one.rank and one.rank_range
        }
        found |= {key: _place(rank, len(ranked), places) for key, (rank, places) in ranked.items()}
    return found


def _place(rank: int, field: int, places: tuple[int, int]) -> str:
    return f"rank {rank} of {field}" + f", and could be {places[0]}–{places[1]}" * (places[0] != places[1])


def _standing(result: RunResult, field: int) -> str:
    ranked, places = result.ranked, result.rank_range
    if not (result.rank and ranked and places):
        return f"unranked: {result.unranked_reason}" if result.unranked_reason else ""
    words = _place(result.rank, field, places)
    if ranked.stories != result.stories.scored or ranked.left_out or ranked.adjustment:
        basis = wording.counted(ranked.usual_premises, "premise")
        basis += " and the criteria" if ranked.left_out else ""
        words += f"; it scores {wording.number(ranked.score)} for the {basis} that the runs are ranked on"
    return words


def as_json(data: object) -> str:
    """JSON with no `<`, which could end an element, and no lone surrogate, which could not be saved."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), default=vars)
    return _UNSAFE.sub(lambda found: "\\u003c" if found[0] == "<" else "\ufffd", text)


def render(template: str, **values: Any) -> Markup:
    return Markup(_environment().get_template(f"{template}.html").render(values))


def _in_order(rows: Sequence[Row]) -> list[Row]:
    """The runs of stories, by rank."""
    return sorted((r for r in rows if r.result), key=lambda r: (r.result and r.result.rank) or len(rows) + 1)


def _coded(text: str) -> Markup:
    """What is between backticks becomes code."""
    parts = wording.printable(text).split("`")
    return Markup().join(
        Markup("<code>{}</code>").format(p) if n % 2 else escape(p) for n, p in enumerate(parts)
    )


@cache
def _environment() -> Environment:
    environment = new_environment()
    environment.globals.update(wording=wording, charts=charts, links=links, address=address, kinds=KINDS)
    environment.globals.update(continuity_text=continuity_text, run_text=run_text, defect_text=defect_text)
    environment.globals.update(baseline_text=baseline_text, rivals_text=rivals_text, drift_rows=drift_rows)
    environment.globals.update(leaderboard_text=leaderboard_text, chapter_count=chapter_count)
    environment.globals.update(defect_names=NAMES, metaphor_term=TERM, language_name=name_of)
    environment.globals.update(benchmark_named=benchmark_named, bench_text=bench_text)
    environment.globals.update(change_text=change_text, caveats=(NO_SIGNAL, NO_WIDTH, FEW_SCORED))
    environment.filters.update(number=wording.number, dollars=wording.dollars, coded=_coded, json=as_json)
    return environment
