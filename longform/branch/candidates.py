"""Reading back the candidates of one branching, each beside its original. Nothing here calls or writes."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from longform.branch.fork import Fork, obstacle
from longform.branch.judges import Judges
from longform.branch.record import Branching
from longform.branch.source import Source
from longform.calls.models import Stored, read
from longform.judging.method import Verdict
from longform.store.records import Attempt
from longform.story import Failure, Story


@dataclass(frozen=True)
class Version:
    """One text of a chapter."""

    sample: int
    """0 for the original."""
    story: Story
    """The story that it was judged in."""
    text: str
    attempt: Attempt | None
    """The call that wrote it. An imported original has none."""
    verdict: Verdict | Failure

    @property
    def score(self) -> float | None:
        return self.verdict.score if isinstance(self.verdict, Verdict) else None


@dataclass(frozen=True)
class Branch:
    """One chapter of one story."""

    fork: Fork
    original: Version
    candidates: list[Version]
    unwritten: dict[int, Failure]
    """By sample."""

    @property
    def scores(self) -> list[float]:
        return [one.score for one in self.candidates if one.score is not None]

    @property
    def gaps(self) -> list[Failure]:
        """Why each candidate that has no score has none."""
        unjudged = (one.verdict for one in self.candidates if isinstance(one.verdict, Failure))
        return [*self.unwritten.values(), *unjudged]


class Branches:
    """All that one branching has stored."""

    def __init__(self, source: Source, branching: Branching) -> None:
        self.source = source
        self.branching = branching
        self.judges = Judges(source, branching.judgings)
        self.writer = Stored(source.store)
        """Reads the candidates, and notes who wrote them."""

    @functools.cached_property
    def all(self) -> list[Branch]:
        """In the run's order of stories, and then by chapter."""
        return [
            self._read(Fork(self.source, self.branching, story, chapter), samples)
            for story in self.source.stories.values()
            for chapter, samples in sorted(self.branching.samples.get(story.id, {}).items())
            if not obstacle(story, chapter)
        ]

    def _read(self, fork: Fork, samples: int) -> Branch:
        def version(sample: int, story: Story, attempt: Attempt | None) -> Version:
            text = story.chapter(fork.chapter).text
            return Version(sample, story, text, attempt, self.judges.stored(story, fork.chapter))

        candidates, unwritten = [], {}
        for sample in range(1, samples + 1):
            if isinstance(answer := read(fork.write(self.writer, sample)), Failure):
                unwritten[sample] = answer
            else:
                candidates.append(version(sample, fork.with_chapter(answer), answer.attempt))
        return Branch(fork, version(0, fork.story, fork.original), candidates, unwritten)


def stored_branches(source: Source, wanted: Callable[[Branching], bool] = lambda one: True) -> list[Branches]:
    """The run's branchings, oldest first, without any that wrote nothing, as a misspelt model would."""
    every = (Branches(source, branching) for branching in source.branchings() if wanted(branching))
    return [one for one in every if any(branch.candidates for branch in one.all)]
