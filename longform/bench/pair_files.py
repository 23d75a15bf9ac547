"""WildBench's pairwise results."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from longform.bench.benchmark import EMPTY, ResponsePair
from longform.bench.rows import BenchRow, json_list
from longform.errors import InputError
from longform.pairwise.judge import CHOICES

BASELINES = ("gpt-4-turbo-2024-04-09", "claude-3-haiku-20240307", "llama-2-70b-chat-hf")
"""Those of the leaderboard's mix."""
_CHOICE_OF = {outcome: choice for choice, outcome in CHOICES.items()}

PairsByTask = dict[str, ResponsePair | None]


def bare(model: str) -> str:
    """A model's name without its vendor and host, which the benchmark gives only at times."""
    return model.rpartition("/")[2].partition("@")[0].lower()


def tested_model(files: Mapping[Path, Sequence[BenchRow]], named: str | None) -> str:
    """Work out which side is the tested model, from what the records have in common."""
    sides = [set(_outputs(row)) for rows in files.values() for row in rows if row.get("model_outputs")]
    common = sorted(set.intersection(*sides)) if sides else []
    if named:
        common = [name for name in common if name == named] or [n for n in common if bare(n) == bare(named)]
    stems = {path.stem.partition(".vs.")[0].lower() for path in files}
    references = {bare(path.stem.partition(".vs.")[2]) for path in files}
    references |= {bare(path.resolve().parent.name.removeprefix("ref=")) for path in files}
    for candidates in (
        common,
        [name for name in common if bare(name) not in references],
        [name for name in common if bare(name) in stems],
        [name for name in common if bare(name) not in BASELINES],
    ):
        if len(candidates) == 1:
            return candidates[0]
    seen = ", ".join(sorted(set().union(*sides))) or "no model"
    raise InputError(
        f"The pairwise results compare {seen}. Name with --test-model one that is in all of them."
    )


def read_pairs(rows: Sequence[BenchRow], ids: Sequence[str], model: str) -> dict[str, PairsByTask]:
    """Read pairs, by baseline and task. `ids` are the rows' tasks. A pair may be there in both orders."""
    orders: dict[str, dict[str, dict[bool, ResponsePair | None]]] = defaultdict(lambda: defaultdict(dict))
    for row, task in zip(rows, ids, strict=True):
        outputs = _outputs(row)
        baseline = next((name for name in outputs if name != model), model)
        own, other, outcome = outputs[model], outputs[baseline], _outcome(row, model, baseline)
        pair = ResponsePair(own, other, () if outcome is None else (outcome,))
        found = pair if pair.outcomes or pair.skipped else None
        seen, order = orders[baseline][task], row.label("model_A") != model
        if found and seen.get(order) not in (None, found):
            raise InputError(f"{row.place}: task {task} already has a different verdict. Remove one of them.")
        seen[order] = found or seen.get(order)
    compared = {name: {task: _joined(seen) for task, seen in tasks.items()} for name, tasks in orders.items()}
    if bare(model) in BASELINES and set(map(bare, compared)) == set(BASELINES) - {bare(model)}:
        # The leaderboard's mix counts a baseline's comparison with itself as a tie.
        compared[model] = {task: ResponsePair(model, model, (0,)) for task in ids}
    return compared


def _joined(orders: Mapping[bool, ResponsePair | None]) -> ResponsePair | None:
    compared = [pair for _, pair in sorted(orders.items()) if pair]
    if len(compared) < len(orders):
        return None
    return ResponsePair(
        compared[0].own, compared[0].other, tuple(one for pair in compared for one in pair.outcomes)
    )


def _outputs(row: BenchRow) -> dict[str, str]:
    outputs = row.require("model_outputs")
    if not (
        isinstance(outputs, dict)
        and 0 < len(outputs) < 3
        and all(isinstance(t, str) for t in outputs.values())
    ):
        raise row.error("'model_outputs' should hold each of the two models' responses under its name")
    return outputs


def _outcome(row: BenchRow, model: str, baseline: str) -> int | None:
    winner, extent = row.label("winner"), row.label("extent").removesuffix(".0")
    if winner.lower() == "tie" or model == baseline:
        return 0
    if winner in (model, baseline) and extent in ("1", "2"):
        return int(extent) if winner == model else -int(extent)
    return None


def export_pairs(model: str, baseline: str, compared: PairsByTask) -> str:
    """A record for each order, over which the benchmark's script takes the same mean as we do."""
    if baseline == model:
        baseline += " (baseline)"
    return json_list(
        r for task, pair in compared.items() if pair for r in _records(task, model, baseline, pair)
    )


def _records(task: str, model: str, baseline: str, pair: ResponsePair) -> Iterator[dict[str, Any]]:
    texts = {model: pair.own, baseline: pair.other}
    for order, outcome in enumerate(pair.outcomes or (0,)):
        first, second = (baseline, model) if order else (model, baseline)
        yield {
            "session_id": task,
            "parsed_result": {
                "analysis": pair.replies[order] if pair.replies else "",
                "choice": _CHOICE_OF[-outcome if order else outcome],
            },
            "model_A": first,
            "model_B": second,
            "winner": "tie" if not outcome else model if outcome > 0 else baseline,
            "extent": abs(outcome),
            "model_outputs": {name: text if text.strip() else EMPTY for name, text in texts.items()},
        }
