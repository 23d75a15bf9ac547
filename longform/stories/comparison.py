"""Is the difference between two runs, or between two judgings of one run, real?"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from longform.calls.served import conflicts
from longform.errors import InputError
from longform.stats.bootstrap import ALPHA, Interval, MeanEstimate, has_no_width, mean_estimate
from longform.stats.degradation import CHANGE_BOUNDS, story_falls, story_slopes
from longform.stats.difference import ByPremise, Difference, holm, paired_difference, unpaired_difference
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.store.records import Judging
from longform.stories.after_looks import looks_between
from longform.stories.comparison_finding import finding, sample_warnings, span_warnings
from longform.stories.comparison_measures import SideText, compare_measures
from longform.stories.comparison_result import Comparison, CriterionDifference, Side
from longform.stories.defect_counts import defect_counts, defect_coverage
from longform.stories.judged import JudgedRun, load_judged, load_several, named_in_each, require_stories
from longform.stories.measures import RunText, mean
from longform.stories.more_stories import More, more_stories
from longform.stories.notes import JUDGE_AFRESH, newer_judging, no_width, pipeline_notes, window_note
from longform.stories.rejudging.changes import changes_between
from longform.stories.rejudging.chapters import chapter_moves
from longform.stories.reweighing import left_out_note
from longform.stories.rivals import unlike, writing_differences, writing_of
from longform.stories.scores import Scores, differences, on_common_criteria, scores_of
from longform.stories.spending import spending
from longform.stories.summary import story_counts
from longform.stories.text_notes import unseen_copies
from slop.language import name_of

Measure = Callable[[Iterable[float], Iterable[float]], Difference]
NOT_COMPARED = Difference(difference=None, ci=None, p=None, premises=0, significant=False, more_premises=None)
FEWEST_TIES = 6
"""With fewer premises than this, even a difference of one sign in them all may be chance."""
A_FIRST_LOOK = 5
"""The premises to add to a single one, which says nothing of how many are needed."""


def compare(folders: Sequence[RunFolder], judgings: Sequence[str] = ()) -> Comparison:
    """Two runs, or two judgings of one. One judging applies to both sides; two apply to A and to B."""
    return compare_judged(*load_sides(folders, judgings))


def load_sides(folders: Sequence[RunFolder], judgings: Sequence[str] = ()) -> tuple[JudgedRun, JudgedRun]:
    if not 1 <= len(folders) <= 2:
        raise InputError(
            f"Compare takes two runs, not {len(folders)}. `longform report` ranks several, "
            "--judging A --judging B compares two judgings over them, and --pairwise has a judge play them "
            "against each other."
        )
    if len(judgings) > 2:
        raise InputError("Give --judging once for both sides, or twice: for A, then for B.")
    first, second = folders[0], folders[-1]
    for folder in folders:
        require_stories(folder.name, folder.run())
    if _same(first, second) and len(set(judgings)) < 2:
        names = [judging.name for judging in sorted(first.judgings(), key=lambda one: one.recency)]
        if len(names) < 2:
            raise InputError(
                f"Run {first.name} has nothing to be compared with. Name a second run, or add a judging with "
                f"`longform judge {first.name} --judge-model J`."
            )
        if not judgings:
            judgings = names if len(names) == 2 else _newest_two(first)
    if not judgings and not _same(first, second):
        a, b = load_several([first, second])
        return a, b
    if len(judgings) == 1:
        named_in_each(folders, judgings[0])
    if judgings:
        a, b = load_judged(first, judgings[0]), load_judged(second, judgings[-1])
        if a.judging != b.judging or not _same(first, second):
            return a, b
    held = ", ".join(judging.name for judging in first.judgings())
    raise InputError(f"Give --judging twice, to name two of the judgings of {first.name}: {held}.")


def _newest_two(folder: RunFolder) -> list[str]:
    """The two latest complete judgings, older first. A panel is not set against its own member."""
    complete = [one for one in folder.judgings() if load_judged(folder, one.name).complete]
    if len(complete) > 2 and complete[-2].name in complete[-1].members:
        complete.pop()
    return [one.name for one in sorted(complete[-2:], key=lambda one: one.recency)]


def compare_judged(first: JudgedRun, second: JudgedRun) -> Comparison:
    for judged in (first, second):
        if not judged.scored:
            name = judged.folder.name
            raise InputError(f"Run {name} has no fully judged story. `longform report {name}` shows why.")
    same_run = _same(first.folder, second.folder)
    whole_a, whole_b = scores_of(first), scores_of(second)
    differing = differences(whole_a, whole_b)
    common = whole_a.shared_premises(whole_b)
    if not common and (common := set(whole_a.premises) & set(whole_b.premises)):
        differing.append("criteria or references for each premise")

    kept = [
        [story for story in judged.scored if not common or story.story.premise_key in common]
        for judged in (first, second)
    ]
    # Two judges of one run are set on the very same stories, not just the same premises.
    if same_run and (both := {one.story.id for one in kept[0]} & {one.story.id for one in kept[1]}):
        kept = [[one for one in stories if one.story.id in both] for stories in kept]
    part_a, part_b = replace(first, stories=kept[0]), replace(second, stories=kept[1])
    a, b = scores_of(part_a), scores_of(part_b)
    uneven = []
    if not same_run and first.judging and second.judging and _one_rubric(first.judging, second.judging):
        a, b = on_common_criteria([a, b])
        uneven = left_out_note({"A": a.marks, "B": b.marks}, a.left_out, "The compared scores")

    looked = None if same_run or not common else looks_between(first, second, len(common))

    def test(ours: ByPremise, theirs: ByPremise, bounds: Interval = (-math.inf, math.inf)) -> Difference:
        if common:
            change = paired_difference(ours, theirs, bounds)
            return looked.allowed_for(change, bounds) if looked else change
        return unpaired_difference(_estimate(ours), _estimate(theirs), bounds)

    def measure(ours: Iterable[float], theirs: Iterable[float]) -> Difference:
        return test(a.by_premise(ours), b.by_premise(theirs), CHANGE_BOUNDS)

    no_signal = a.no_signal or b.no_signal
    two_judges = [] if same_run else conflicts(a.served | b.served)
    decided = not (no_signal or two_judges) and whole_a.language == whole_b.language
    score = measure(a.scores, b.scores)
    score = looked.score(score) if looked else score
    more = More()
    if decided and common and not (same_run or differing) and (score.more_premises or score.premises < 2):
        more = more_stories([first, second], score.premises, score.more_premises or A_FIRST_LOOK)
    spans_differ = unlike(mean(one.story.expected_chapters for one in stories) for stories in kept)
    fall, slope = (
        NOT_COMPARED if spans_differ else measure(of(a.chapters), of(b.chapters))
        for of in (story_falls, story_slopes)
    )
    plain = a.without_metaphor and b.without_metaphor
    text_a = RunText(first.stories, first.run.target_words)
    text_b = text_a if same_run else RunText(second.stories, second.run.target_words)
    sides = _side(first, a, text_a), _side(second, b, text_b)
    text_of = (
        SideText(text_a, [one.story for one in kept[0]], sides[0].writing),
        SideText(text_b, [one.story for one in kept[1]], sides[1].writing),
    )
    measures = None
    if not same_run and whole_a.language == whole_b.language:
        measures = compare_measures(*text_of, test, paired=bool(common), spans_differ=spans_differ)
    written = {"A": sides[0].writing, "B": sides[1].writing}
    in_parts = (
        f"{label}: {note}"
        for label, judged in (("A", first), ("B", second))
        if not differing and any(judge.window for judge in judged.judges) and (note := window_note(judged))
    )
    unseen = (
        f"{side.run}: {note}"
        for judged, side in zip((first, second), sides, strict=True)
        for note in unseen_copies(judged, side.defects["copied"])
    )
    own_runs = () if same_run else (first, second)
    theirs = set(second.criteria).difference(a.left_out)
    shared = [name for name in first.criteria if name in theirs]
    found = Comparison(
        a=sides[0],
        b=sides[1],
        same_run=same_run,
        same_terms=not differing,
        writing_differences=[] if same_run else writing_differences(written),
        left_out=list(a.left_out),
        paired=bool(common),
        no_signal=no_signal,
        higher=("a" if (score.difference or 0) > 0 else "b") if decided and score.significant else None,
        verdict="",
        score=score,
        score_without_metaphor=measure(a.without_metaphor, b.without_metaphor) if plain else None,
        first_to_last=fall,
        slope=slope,
        criteria=_criteria(part_a, part_b, shared, measure) if decided else [],
        measures=measures,
        level=looked.level if looked else ALPHA,
        against=looked.against if looked else None,
        commands=list(more.commands),
        changes=changes_between(first, second) if same_run else None,
        chapters=chapter_moves(first, second) if same_run else None,
        warnings=[
            *(looked.warnings(score) if looked else ()),
            *(f"A and B differ in {what}." for what in differing),
            *(f"{side.folder.name}: {note}" for side in (first, second) for note in newer_judging(side)),
            *(f"{side.folder.name}: {note}" for side in own_runs for note in pipeline_notes(side)),
            *sample_warnings(whole_a, whole_b, a, b, bool(common)),
            *span_warnings(sides[0].writing, sides[1].writing, spans_differ),
            *([] if a.left_out else uneven),
            *in_parts,
            *([] if same_run else unseen),
            *no_width([score.ci, fall.ci]),
        ],
    )
    if two_judges:
        how = "; ".join(two_judges)
        verdict = f"No conclusion: the server served {how}, so any gap may be between judges. {JUDGE_AFRESH}"
    elif whole_a.language != whole_b.language:
        verdict = (
            f"No conclusion: A is in {name_of(whole_a.language)} and B in {name_of(whole_b.language)}, and a "
            "judge's scores in two languages are not on one scale."
        )
    else:
        verdict = finding(found, differing, uneven, more)
    return found.model_copy(update={"verdict": verdict})


def _same(a: RunFolder, b: RunFolder) -> bool:
    return a.path.resolve() == b.path.resolve()


def _one_rubric(a: Judging, b: Judging) -> bool:
    return a.rubric_hash == b.rubric_hash


def _estimate(values: ByPremise) -> MeanEstimate | None:
    premises = [premise for premise, own in values.items() for _ in own]
    return mean_estimate([value for own in values.values() for value in own], premises)


def _side(judged: JudgedRun, compared: Scores, text: RunText) -> Side:
    assert judged.judging
    defects, cost = text.defects(), spending(judged.folder).cost
    return Side(
        run=judged.folder.name,
        test_model=short_name(judged.run.writer),
        judging=judged.judging.name,
        judge_model=short_name(judged.judging.judge),
        rubric=judged.judging.rubric_name,
        score=mean(story.score for story in judged.scored),
        stories=story_counts(judged),
        compared=compared.figures(),
        defects=defect_counts(defects),
        defect_coverage=defect_coverage(defects),
        writing=writing_of(judged.folder, judged.run, [one.story for one in judged.stories], cost),
        judge_usd=cost.judge_usd,
    )


def _criteria(
    a: JudgedRun, b: JudgedRun, names: Sequence[str], measure: Measure
) -> list[CriterionDifference]:
    """Each criterion's difference, largest first. A story's value is its verdicts' mean."""

    def values(judged: JudgedRun, name: str) -> list[float]:
        means = (mean(v.criteria.get(name) for v in story.verdicts.values()) for story in judged.scored)
        return [math.nan if value is None else value for value in means]

    found = {name: measure(values(a, name), values(b, name)) for name in names}
    for name, change in found.items():
        # Marks are whole numbers, so a few premises often differ by the very same amount.
        if change.difference and has_no_width(change.ci) and 0 < change.premises < FEWEST_TIES:
            found[name] = change.model_copy(update={"ci": None, "p": None, "significant": False})
    flaws = a.flaws & b.flaws
    moved = [
        CriterionDifference(criterion=name, flaw=name in flaws, **dict(change))
        for name, change in holm(found).items()
        if change.difference is not None
    ]
    return sorted(moved, key=lambda change: (-abs(change.difference or 0), change.criterion))
