"""The chapters worth reading first: the worst, the largest drops, and the worst case of each defect."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from longform.defects.kinds import NAMES, Kind
from longform.explain.drift import shares_by_third
from longform.explain.findings import DefectSummary, Example
from longform.explain.reasons import reason_and_quote
from longform.judging.quotes import mark_quotations
from longform.stories import defect_text
from longform.stories.defect_counts import EXCERPT_CHARACTERS, MILD
from longform.stories.judged import JudgedRun, JudgedStory
from longform.stories.result import Excerpt, RunResult, StoryChapter

WORST, DROPS = 2, 2
SMALLEST_DROP = 5.0


@dataclass(frozen=True, eq=False)
class _Scored:
    judged: JudgedStory
    shown: StoryChapter
    score: float
    previous: float | None

    @property
    def drop(self) -> float:
        return 0 if self.previous is None else self.previous - self.score


def worst_and_drops(judged: JudgedRun, result: RunResult) -> tuple[list[Example], list[Example]]:
    scored = [
        _Scored(
            one, shown, shown.score, before.score if (before := one.verdicts.get(shown.chapter - 1)) else None
        )
        for one, story in zip(judged.stories, result.story_results, strict=True)
        for shown in story.chapters
        if shown.score is not None
    ]
    if len({one.score for one in scored}) == 1 < len(scored):
        return [], []
    worst = _first(scored, lambda one: one.score, WORST)
    dropped = [one for one in scored if one.drop >= SMALLEST_DROP and one not in worst]
    drops = _first(dropped, lambda one: -one.drop, DROPS)
    return [_example(one) for one in worst], [_example(one) for one in drops]


def _first(chapters: Sequence[_Scored], key: Callable[[_Scored], float], count: int) -> list[_Scored]:
    """No story comes twice before each has come once, since one collapse would fill the list."""
    ordered = sorted(chapters, key=key)
    each_storys = {id(one.judged): one for one in reversed(ordered)}.values()
    return sorted(sorted(ordered, key=lambda one: one not in each_storys)[:count], key=key)


def _example(scored: _Scored) -> Example:
    story, shown = scored.judged.story, scored.shown
    chapter = story.chapter(shown.chapter)
    defects = [defect for defect in shown.defects if defect.kind != MILD]
    kinds = [defect.kind for defect in defects]
    verdict, before = (scored.judged.verdicts.get(shown.chapter - back) for back in (0, 1))
    assert verdict
    reason, faulted = reason_and_quote(verdict, chapter, kinds)
    passages = [(defect.kind, defect.passages[0]) for defect in defects if defect.passages]
    kind, passage = max(passages, key=lambda one: one[1].end - one[1].start) if passages else (None, None)
    seen = "\n".join([story.premise.text, story.plan, story.profiles, *(one.text for one in story.chapters)])
    return Example(
        story=story.id,
        title=story.premise.title,
        chapter=shown.chapter,
        score=scored.score,
        previous=scored.previous,
        penalties=verdict.penalties,
        before_penalties=verdict.marks_score,
        previous_before_penalties=before.marks_score if before else None,
        reason=mark_quotations(reason, seen),
        quote=faulted.quote if faulted else passage or _opening(chapter.text),
        quote_from="judge" if faulted else "defect" if passage else "opening",
        quote_reason=mark_quotations(faulted.sentence, seen) if faulted else None,
        quote_defect=None if faulted else kind,
        defects=kinds,
    )


def _opening(text: str) -> Excerpt:
    """The start of the first line that is too long for a heading."""
    start = text.find(next((line for line in text.splitlines() if len(line) > 80), text))
    end = min(start + EXCERPT_CHARACTERS, len(text))
    return Excerpt(start=start, end=end, text=" ".join(text[start:end].split()) + "…" * (end < len(text)))


def defect_summaries(judged: JudgedRun, result: RunResult) -> Iterator[DefectSummary]:
    """The kinds that were found: the commonest first, and length last."""
    stories = {story.story: story.chapters for story in result.story_results}
    finished = [stories[one.story.id] for one in judged.stories if one.story.complete]
    worst = defect_text.examples(result) | _most_overrated_copy(result)
    for kind in sorted(
        filter(worst.get, NAMES), key=lambda kind: (kind == MILD, -(result.defects[kind] or 0))
    ):
        early, late = shares_by_third(
            [
                None if kind in c.defects_unchecked else any(d.kind == kind for d in c.defects)
                for c in chapters
            ]
            for chapters in finished
        )
        case = worst[kind]
        verdict = judged.find(case.story).verdicts.get(case.chapter)
        yield DefectSummary(
            kind=kind,
            chapters=result.defects[kind] or 0,
            checked=result.defect_coverage.checked[kind],
            early=early,
            late=late,
            story=case.story,
            chapter=case.chapter,
            score=verdict.score if verdict else None,
            before_penalties=verdict.marks_score if verdict else None,
            detail=case.defect.detail,
            quote=next(iter(case.defect.passages), None),
        )


def _most_overrated_copy(result: RunResult) -> dict[Kind, defect_text.Example]:
    """A copy that scored well says more than the longest, which a judge has often caught."""
    copies = [
        ((chapter.repetition or 0) * chapter.score, defect_text.Example(story.story, chapter.chapter, defect))
        for story in result.story_results
        for chapter in story.chapters
        for defect in chapter.defects
        if defect.kind == "copied" and chapter.score is not None
    ]
    return {"copied": max(copies, key=lambda one: one[0])[1]} if copies else {}
