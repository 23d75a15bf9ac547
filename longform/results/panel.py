"""How far judges agree with each other."""

import itertools
import statistics
from collections.abc import Callable

from longform.analysis.agreement import Agreement, agreement
from longform.judging.method import Part, Verdict
from longform.judging.rubric import Rubric
from longform.results.judged import JudgedRun
from longform.store.locate import short_name
from longform.store.records import Judging

Scorer = Callable[[Verdict, Part], float]


def own_scorer(judging: Judging) -> Scorer:
    """Scores without the rubric's penalties.

    Those are computed from the text. With them, a blind judge would seem to notice staccato lines, and two
    random judges would seem to agree.
    """
    if judging.method != "rubric":
        return lambda verdict, part: verdict.score
    rubric = Rubric.model_validate(judging.rubric)

    def score(verdict: Verdict, part: Part) -> float:
        marked = [
            (value, criterion.weight)
            for criterion in rubric.criteria_for(whole_story=part is None)
            if (value := verdict.criteria.get(criterion.name)) is not None
        ]
        return statistics.fmean([value for value, _ in marked], [weight for _, weight in marked])

    return score


def panel_agreement(panel: JudgedRun) -> list[Agreement]:
    """For each pair of a panel's judges, over the chapters of the stories that the whole panel scored."""
    chapters = [
        (index, chapter.number)
        for index, judged in enumerate(panel.stories)
        if judged.score is not None
        for chapter in judged.story.chapters
    ]
    views = []
    for member in panel.members if chapters else ():
        assert member.judging
        score = own_scorer(member.judging)
        scores = [score(member.stories[index].verdicts[number], number) for index, number in chapters]
        views.append((short_name(member.judging.judge), scores))
    groups = [panel.stories[index].premise_key for index, _ in chapters] if views else []
    return [
        agreement((first, second), "chapters", list(zip(a, b, strict=True)), groups)
        for (first, a), (second, b) in itertools.combinations(views, 2)
    ]
