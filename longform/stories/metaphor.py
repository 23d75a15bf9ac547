"""The score without the metaphor term, which rewards lifeless prose where a rubric weighs it heavily."""

import math
import statistics
from dataclasses import replace

from longform.judging.method import Method, Part, Verdict
from longform.store.records import Judging
from longform.stories.judged import JudgedRun, JudgedStory

TERM = "Forced Poetry or Metaphor"


def scores_without_metaphor(judged: JudgedRun) -> list[float]:
    """One for each scored story, with its penalties. Empty unless the term outweighs every other."""
    views = judged.joint_members or [judged]
    if not judged.scored or not all(view.judging and _outweighs(view.judging) for view in views):
        return []
    try:
        by_judge = [[_story_score(view.method, story) for story in view.scored] for view in views]
    except statistics.StatisticsError:  # In some verdict, no other mark has any weight.
        return []
    return [statistics.fmean(scores) for scores in zip(*by_judge, strict=True)]


def _outweighs(judging: Judging) -> bool:
    criteria = judging.rubric.get("criteria", []) if judging.has_fixed_rubric else []
    term, others = ([c["weight"] for c in criteria if (c["name"] == TERM) is it] for it in (True, False))
    return bool(term and others and max(term) > max(others))


def _story_score(method: Method, story: JudgedStory) -> float:
    return method.story_score({part: _verdict_score(method, v, part) for part, v in story.verdicts.items()})


def _verdict_score(method: Method, verdict: Verdict, part: Part) -> float:
    rest = replace(verdict, criteria=verdict.criteria | {TERM: None})
    return method.unpenalised(rest, part) * math.prod(verdict.penalties.values())
