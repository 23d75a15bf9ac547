"""Which run beside a model's own to advise as a sound history. The diagnosis tests it again."""

from collections.abc import Collection

from longform.branch.falls import FEWEST_PREMISES, Change, late_level, premises, unsound
from longform.branch.judges import Judges
from longform.branch.source import Source, passing_over
from longform.defects.find import find_defects
from longform.judging.judgings import comparison_key
from longform.providers.families import canonical_name

FLAWED = 0.1
"""A run with defects in a larger share of its chapters is a poor example to continue, whatever its score."""
LOOKED_AT = 3
"""Defects are looked for in so many of the best runs, and in so many stories of each."""


def sound_run(own: Source, tried: Collection[str] = ()) -> Source | None:
    """The best that holds its level, preferring one with the same judge and premises."""
    ours, wanted = _ends(own, own.chapters)
    ranked = []
    for other in own.siblings:
        if other.name in tried or canonical_name(other.run.writer) == canonical_name(own.run.writer):
            continue
        with passing_over(other):
            theirs, judged = _ends(other, own.chapters, wanted)
            alike = bool(ours) and judged == wanted
            if len(premises(theirs)) >= FEWEST_PREMISES and not unsound(theirs, ours if alike else theirs):
                paired = len(premises(ours) & premises(theirs)) >= FEWEST_PREMISES
                ranked.append(((alike, paired, late_level(theirs)), other))
    best = [other for _, other in sorted(ranked, key=lambda one: one[0], reverse=True)[:LOOKED_AT]]
    return next(filter(_is_clean, best), best[0] if best else None)


def _ends(source: Source, last: int, preferred: str = "") -> tuple[list[Change], str]:
    """Each story's scores at chapters 1 and `last` by the newest judging that has any, and its key."""
    judgings = [one for one in reversed(source.folder.judgings()) if not one.members]
    for judging in sorted(judgings, key=lambda one: comparison_key(one) != preferred):
        if changes := Judges(source, [judging]).changes(source.stories.values(), 1, last):
            return list(changes.values()), comparison_key(judging)
    return [], ""


def _is_clean(source: Source) -> bool:
    stories = list(source.stories.values())[:LOOKED_AT]
    flawed = [bool(chapter.found) for story in stories for chapter in find_defects(story, None)]
    return sum(flawed) <= FLAWED * len(flawed)
