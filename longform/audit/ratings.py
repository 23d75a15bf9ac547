"""Scores from elsewhere to hold the judge against: the user's own ratings, or a stored judging."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from longform.audit.sampling import AuditedRun, Place
from longform.errors import InputError
from longform.stories.judged import load_judged
from longform.stories.ratings_file import RatedRun, read_ratings_file
from longform.templates import suggest


@dataclass
class Ratings:
    name: str
    scores: dict[Place, float]
    """A place without a chapter is a whole story."""
    same_scale: bool
    notes: list[str] = field(default_factory=list)


def stored_ratings(runs: Sequence[AuditedRun], judging: str) -> Ratings:
    """Another judging's chapter scores, from the runs that have it."""
    held = {audited: [stored.name for stored in audited.folder.judgings()] for audited in runs}
    lacking = [audited.folder.name for audited in runs if judging not in held[audited]]
    if len(lacking) == len(runs):
        known = sorted({name for names in held.values() for name in names})
        raise InputError(f"--against: there is no judging {judging}. {suggest(judging, known)}")
    scores = {}
    for audited in (audited for audited in runs if judging in held[audited]):
        judged = load_judged(audited.folder, judging)
        score = judged.method.unpenalised
        for one in judged.stories:
            for part, verdict in one.verdicts.items():
                if part is not None and one.story.id in audited.stories:
                    scores[Place(audited, one.story.id, part)] = score(verdict, part)
    notes = [f"Agreement with {judging} leaves out the runs that lack it: {', '.join(lacking)}."]
    return Ratings(judging, scores, True, notes if lacking else [])


def read_ratings(runs: Sequence[AuditedRun], path: Path) -> Ratings:
    """Read the user's ratings, on any scale where higher is better. Several of one thing are averaged."""
    named = {audited.folder.name: audited for audited in runs}
    rated = [RatedRun(name, one.plan.run.writer, one.stories) for name, one in named.items()]
    found = read_ratings_file(rated, path, "being audited")
    given: dict[Place, list[float]] = defaultdict(list)
    for mark in found.marks:
        given[Place(named[mark.text.run], mark.text.story, mark.text.chapter)].append(mark.rating)
    if not given:
        raise InputError(f"{path} rates only pairs. `longform agreement` reads those.")
    notes = found.notes + [f"Ratings of pairs are left out: {len(found.choices)}."] * bool(found.choices)
    return Ratings("your ratings", {place: statistics.fmean(v) for place, v in given.items()}, False, notes)
