"""`longform export --format sft|dpo|kto`: a run's scored chapters as JSON Lines for TRL."""

import logging
from dataclasses import dataclass
from statistics import fmean

from longform.branch.source import Source
from longform.calls.served import mixed_judge_notes
from longform.display.wording import counted
from longform.errors import InputError, flag
from longform.store.folder import RunFolder
from longform.stories.judged import require_stories
from longform.stories.text_notes import run_argument
from longform.training import export_notes as notes
from longform.training.export_choice import Chooser
from longform.training.export_judging import choose_judging
from longform.training.export_pool import Example, Pool, scored_texts
from longform.training.export_rows import Row, as_lines, completion_row, pair_row

log = logging.getLogger(__name__)

KEEP = 0.5
MIN_GAP = 5.0


@dataclass
class Chosen:
    rows: list[Row]
    good: list[Example]
    bad: list[Example]
    count: str
    """How many were kept, of how many."""


def training_lines(
    folder: RunFolder,
    form: str,
    *,
    keep: float | None = None,
    min_gap: float | None = None,
    with_defects: bool = False,
    judging: str | None = None,
) -> str:
    """The file's text. What was kept and what was not is logged, and keeping nothing is an error."""
    source, pairs = Source(folder), form == "dpo"
    require_stories(source.name, source.run)
    if pairs and not source.branchings():
        raise InputError(
            f"{source.name} has no branches, and a pair needs two texts written to one prompt. Write some "
            f"with `longform branch {run_argument(folder)} --chapter K`, or use --format kto."
        )
    used, judges, others = choose_judging(source, judging, pairs=pairs)
    pool = scored_texts(source, judges, branched_only=pairs)
    if mixed := mixed_judge_notes(frozenset(judges.reader.served)):
        command = "Branch" if pairs else "Judge"
        raise InputError(f"{mixed[0]} {command} again with another {flag('judge_model')}.")
    chooser = Chooser(keep or (1 if pairs else KEEP), MIN_GAP if min_gap is None else min_gap, with_defects)
    chosen = {"sft": _sft, "dpo": _dpo, "kto": _kto}[form](pool, chooser)
    said = [f"Kept {chosen.count}, by the scores of {used.name}.", *notes.reasons(chooser.left_out)]
    if others:
        said.append(f"{flag('judging')} chooses another judging: {', '.join(others)}.")
    if not chosen.rows:
        raise InputError(" ".join([*said, _advice(folder, form, pool, chooser)]))
    said.insert(1, _means(chosen, pool))
    for line in *said, *notes.habits(chosen.good):
        log.info("%s", line)
    every = [*chosen.good, *chosen.bad]
    lean = notes.lean_warning(chosen.good, chosen.bad, pool.examples)
    for line in *lean, *notes.rebuilt_warning(every, source.run), *notes.length_warning(every):
        log.warning("%s", line)
    return as_lines(chosen.rows, used)


def _sft(pool: Pool, chooser: Chooser) -> Chosen:
    best = chooser.best(pool.examples)
    chooser.left_out += pool.left_out
    return Chosen(list(map(completion_row, best)), best, [], _of_all(len(best), pool))


def _kto(pool: Pool, chooser: Chooser) -> Chosen:
    labels = chooser.labelled(pool.examples)
    chooser.left_out += pool.left_out
    good, bad = ([one for one in labels if labels[one] is label] for label in (True, False))
    count = _of_all(len(labels), pool) + (f", {len(good):,} of each label" if good else "")
    return Chosen([completion_row(*one) for one in labels.items()], good, bad, count)


def _dpo(pool: Pool, chooser: Chooser) -> Chosen:
    pairs = chooser.pairs(pool.examples)
    count = f"{counted(len(pairs), 'pair')} from {counted(len(pairs) + chooser.left_out.total(), 'prompt')}"
    chooser.left_out.update({f"texts {why}": number for why, number in pool.left_out.items()})
    chooser.left_out["originals whose prompt is not known"] += sum(not one.attempt for one in pool.examples)
    return Chosen([pair_row(*one) for one in pairs], [a for a, _ in pairs], [b for _, b in pairs], count)


def _of_all(kept: int, pool: Pool) -> str:
    return f"{kept:,} of {counted(len(pool.examples) + pool.left_out.total(), 'chapter')}"


def _means(chosen: Chosen, pool: Pool) -> str:
    good, rest = (fmean(one.score for one in some) for some in (chosen.good, chosen.bad or pool.examples))
    if chosen.bad:
        return f"The better texts average {good:.1f} of 100, and the worse {rest:.1f}."
    return f"They average {good:.1f} of 100, against {rest:.1f} for all scored chapters."


def _advice(folder: RunFolder, form: str, pool: Pool, chooser: Chooser) -> str:
    if not pool.examples:
        if form == "dpo":
            return "Run the `longform branch` command again, to finish it."
        return f"`longform report {run_argument(folder)}` shows what is missing."
    if not chooser.with_defects and all(one.faults for one in pool.examples):
        return f"{flag('with_defects')} keeps chapters that have a defect."
    more = f"Branch with more {flag('samples')}" if form == "dpo" else "Write more stories to each premise"
    return f"{more}, or lower {flag('min_gap')}." if chooser.min_gap else f"{more}."
