"""All that the pages show of one run. It depends on no other run, so the app can cache it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from longform.bench.result import BenchResult, bench_result
from longform.continuity.result import ContinuityResult, stored_continuity
from longform.explain.findings import Explanation
from longform.explain.result import own_findings
from longform.explain.task import askings
from longform.store.folder import RunFolder
from longform.stories.judged import JudgedRun, load_judged, loader
from longform.stories.result import RunResult, SlopProfile
from longform.stories.summary import story_results, summarise
from longform.web.highlights import Habits
from longform.web.links import Chapters, chapters_of
from longform.web.reader import ShownStory, shown_story

Load = Callable[[RunFolder], JudgedRun]


@dataclass(frozen=True)
class ShownRun:
    """A benchmark's run has `bench`. A run of stories has what follows that instead."""

    stories: list[ShownStory]
    chapters: Chapters
    bench: BenchResult | None = None
    result: RunResult | None = None
    explanation: Explanation | None = None
    continuity: ContinuityResult | None = None
    own_criteria: bool = False
    """Some criteria belong to single premises, so only the reader shows them."""
    flaws: frozenset[str] = frozenset()


def loaders(of_stories: Sequence[RunFolder], judging: str | None) -> tuple[Load, Load]:
    """For runs of stories, and for benchmarks' runs. Beside stories, `judging` names the stories' judging."""
    if not of_stories:
        return (own := partial(load_judged, judging=judging)), own
    return loader(of_stories, judging), partial(load_judged, judging=None)


def shown_run(key: str, judged: JudgedRun) -> ShownRun:
    result = None if judged.run.is_benchmark else summarise(judged)
    measured = result.story_results if result else story_results(judged.stories)
    continuity = stored_continuity(judged.folder) if result else None
    checks = {story.story: story for story in continuity.story_results} if continuity else {}
    written = zip((one.story for one in judged.stories), measured, strict=True)
    habits = Habits(result.slop_profile, written) if result else Habits(SlopProfile(), ())
    stories = [
        shown_story(key, judged, one, own, habits, checks.get(one.story.id))
        for one, own in zip(judged.stories, measured, strict=True)
    ]
    chapters = chapters_of(key, measured, judged)
    if result is None:
        return ShownRun(stories, chapters, bench_result(judged))
    averaged = set(judged.criteria)
    others = {
        frozenset(name for verdict in one.verdicts.values() for name in verdict.marks) - averaged
        for one in judged.scored
    }
    explanation = own_findings(judged, result, next(reversed(askings(judged)), None))
    return ShownRun(stories, chapters, None, result, explanation, continuity, len(others) > 1, judged.flaws)
