"""The score without the metaphor term, which rewards lifeless prose where a rubric weighs it heavily."""

import statistics
from collections.abc import Collection

from longform.store.records import Judging
from longform.stories.reweighing import Marks

TERM = "Forced Poetry or Metaphor"


def scores_without_metaphor(marks: Marks, also_without: Collection[str] = ()) -> list[float]:
    """One for each scored story, with its penalties. Empty unless the term outweighs every other."""
    if not all(_outweighs(method.judging) for method in marks.methods):
        return []
    try:
        return marks.story_scores({TERM, *also_without})
    except statistics.StatisticsError:  # In some verdict, no other mark has any weight.
        return []


def _outweighs(judging: Judging) -> bool:
    criteria = judging.rubric["criteria"]
    term, others = ([c["weight"] for c in criteria if (c["name"] == TERM) is it] for it in (True, False))
    return bool(term and others and max(term) > max(others))
