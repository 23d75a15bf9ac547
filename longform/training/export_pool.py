"""Every scored text of a run, its own chapters and its branches' candidates, with what each was asked."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from longform.branch.candidates import Version, stored_branches
from longform.branch.fork import Fork, obstacle
from longform.branch.judges import Judges
from longform.branch.record import Branching, bundled_turns
from longform.branch.source import Source
from longform.defects.find import find_defects
from longform.defects.kinds import ChapterDefects, Kind
from longform.judging.method import Verdict
from longform.messages import Message, ModelId
from longform.store.records import Attempt
from longform.story import Story


@dataclass(frozen=True, eq=False)
class Example:
    fork: Fork
    sample: int
    """0 for the run's own chapter."""
    model: ModelId
    text: str
    score: float
    defects: ChapterDefects
    attempt: Attempt | None
    """The call that wrote it. Without one, its prompt is rebuilt."""

    @property
    def messages(self) -> tuple[Message, ...]:
        return self.fork.messages(self.attempt)

    @property
    def faults(self) -> list[Kind]:
        """Its defects but for its length, by which a model that always runs long would give nothing."""
        return [one.kind for one in self.defects.found if one.kind != "off_length"]


@dataclass
class Pool:
    examples: list[Example] = field(default_factory=list)
    """By story, chapter and sample."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many other texts there are, by reason."""


def scored_texts(source: Source, judges: Judges, *, branched_only: bool = False) -> Pool:
    """Every text is scored by `judges` alone, whoever judged it when it was written."""
    pool, candidates = Pool(), _candidates(source)
    plain = _unbranched(source)
    for story in source.stories.values():
        numbers = [one.number for one in story.chapters]
        if branched_only and not any((story.id, number) in candidates for number in numbers):
            continue
        for number, defects in zip(numbers, find_defects(story, source.run.target_words), strict=True):
            others = candidates.get((story.id, number), [])
            if branched_only and not others:
                continue
            if obstacle(story, number):
                pool.left_out["after a missing chapter" if number > 1 else "with no premise or plan"] += 1
                continue
            own = others[0][0] if others else Fork(source, plain, story, number)
            texts = [(own, 0, story, own.original)]
            texts += [(fork, one.sample, one.story, one.attempt) for fork, one in others]
            for fork, sample, judged_in, attempt in texts:
                verdict = judges.stored(judged_in, number) if judges.can_judge(story) else None
                if not isinstance(verdict, Verdict):
                    pool.left_out["with no score in this judging"] += 1
                    continue
                example = Example(
                    fork=fork,
                    sample=sample,
                    model=attempt.model if attempt else source.run.writer,
                    text=judged_in.chapter(number).text,
                    score=float(verdict.score),
                    defects=_last_defects(judged_in, fork) if sample else defects,
                    attempt=attempt,
                )
                pool.examples.append(example)
    return pool


def _candidates(source: Source) -> dict[tuple[str, int], list[tuple[Fork, Version]]]:
    """By story and chapter. A candidate that two judges read is still one text."""
    found: dict[tuple[str, int], list[tuple[Fork, Version]]] = {}
    for fork, one in _each_candidate(source):
        held = found.setdefault((fork.story.id, fork.chapter), [])
        if all(one.attempt != other.attempt for _, other in held):
            held.append((fork, one))
    return found


def _each_candidate(source: Source) -> Iterator[tuple[Fork, Version]]:
    for branches in stored_branches(source):
        for branch in branches.all:
            yield from ((branch.fork, one) for one in branch.candidates)


def _unbranched(source: Source) -> Branching:
    """What a `Fork` needs to give a chapter's messages, which may be rebuilt as `branch` rebuilds them."""
    stored = (one.turns for one in source.branchings() if one.turns)
    turns, run = next(stored, None) or bundled_turns(), source.run
    return Branching(created="", writer=run.writer, sampler=run.sampler, turns=turns, judgings=(), samples={})


def _last_defects(story: Story, fork: Fork) -> ChapterDefects:
    return find_defects(replace(story, chapters=story.chapters[: fork.chapter]), fork.target_words)[-1]
