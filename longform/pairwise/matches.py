"""Pairing runs' stories, and reading what the store holds of each pair. Nothing here writes or calls."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from longform.calls.ledger import input_estimate
from longform.calls.question import Answer, Question, stored_answer
from longform.errors import InputError
from longform.hashing import digest
from longform.judging.method import Part
from longform.pairwise.judge import PairContext, PairJudge
from longform.stats.ratings import Game
from longform.stats.reward import POINTS, with_margin
from longform.store.folder import RunFolder
from longform.store.records import Attempt, Key, Run
from longform.story import Failure, Story
from longform.writing.conversation import load_stories

StoryKey = tuple[str, int]
"""A premise, by its text, and an iteration."""
Preference = int | Failure | None
"""One order's verdict, or why the judge gave none, or `None` if it has not been asked."""

ENOUGH_SCORED = 0.75
"""With a smaller share of stories judged, the rest could well say otherwise: those that fail are
often the worst."""
REPLY_ROOM = 600
"""Tokens of a window that the verdict needs."""


@dataclass(frozen=True)
class ComparedRun:
    name: str
    run: Run
    store: RunFolder
    """The run's `pairwise` folder. Comparisons are kept apart so that they do not count as the run's cost."""
    stories: dict[StoryKey, Story]


def compared_runs(folders: Sequence[RunFolder]) -> dict[str, ComparedRun]:
    """By name, in the order given."""
    paths = [folder.path.resolve() for folder in folders]
    if len(set(paths)) < max(2, len(paths)):
        raise InputError("--pairwise needs two or more different runs, each named once.")
    names = Counter(folder.name for folder in folders)
    sides = {}
    for folder in folders:
        name = folder.name if names[folder.name] == 1 else str(folder.path)
        run, store = folder.run(), RunFolder(folder.path / "pairwise")
        store.name = name
        stories: dict[StoryKey, Story] = {}
        for story in load_stories(folder, run):
            stories.setdefault((_premise_key(story, run), story.iteration), story)
        if not any(story.complete for story in stories.values()):
            raise InputError(f"{name} has no finished story. Resume it, or leave it out.")
        sides[name] = ComparedRun(name, run, store, stories)
    return sides


def _premise_key(story: Story, run: Run) -> str:
    """Manuscripts have no premise. They pair by name, or with each other if each run has only one."""
    premise = story.premise
    if not premise.text:
        return digest("manuscript", premise.id if len(run.premises) > 1 else "")
    return premise.key


def common_stories(sides: Sequence[ComparedRun]) -> list[StoryKey]:
    slots = list(sides[0].stories)
    for count, side in enumerate(sides[1:], 1):
        slots = [slot for slot in slots if slot in side.stories]
        if not slots:
            others = ", ".join(other.name for other in sides[:count])
            raise InputError(
                f"{side.name} has no premise in common with {others}. "
                "Stories are paired by their premise's text, so write the runs from the same --prompts."
            )
    return slots


@dataclass(frozen=True)
class PartVerdicts:
    """One part of two stories. Both outcomes are from A's side: with A shown first, then second."""

    outcomes: tuple[Preference, ...]
    lengths: tuple[int, int]

    def verdicts(self, margin: int | None = None) -> list[int]:
        """Both or none, since one order alone carries the judge's bias for a position."""
        found = [with_margin(one, *self.lengths, margin) for one in self.outcomes if isinstance(one, int)]
        return found if len(found) == 2 else []


StoryVerdicts = dict[Part, PartVerdicts]


def part_reward(pair: StoryVerdicts, parts: Sequence[Part], margin: int | None) -> float | None:
    """The mean over these parts, if every one is judged."""
    verdicts = [pair[part].verdicts(margin) if part in pair else [] for part in parts]
    return POINTS * fmean(map(fmean, verdicts)) if verdicts and all(verdicts) else None


def chapters_of(pair: StoryVerdicts) -> list[Part]:
    return [part for part in pair if part is not None]


def pair_reward(pair: StoryVerdicts, margin: int | None) -> float | None:
    """The whole story weighs as much as its chapters together."""
    halves = [parts for parts in (chapters_of(pair), [None] if None in pair else []) if parts]
    rewards = [found for parts in halves if (found := part_reward(pair, parts, margin)) is not None]
    return fmean(rewards) if len(rewards) == len(halves) else None


@dataclass
class Match:
    """Two runs, with a pair for each slot in which both finished their story."""

    a: str
    b: str
    pairs: dict[StoryKey, StoryVerdicts] = field(default_factory=dict)
    to_ask: set[Key] = field(default_factory=set)
    too_long: int = 0
    """Questions that are known not to fit the judge's window, and so are not among those to ask."""
    attempts: list[Attempt] = field(default_factory=list)

    def parts(self) -> list[PartVerdicts]:
        return [both for pair in self.pairs.values() for both in pair.values()]

    def games(self, margin: int | None = None) -> list[Game]:
        rewards = ((premise, pair_reward(pair, margin)) for (premise, _), pair in self.pairs.items())
        return [Game(self.a, self.b, premise, reward) for premise, reward in rewards if reward is not None]


@dataclass(frozen=True)
class Pairing:
    """Who is compared, on what, and by whom. The first side is the one tested against the rest."""

    sides: dict[str, ComparedRun]
    slots: list[StoryKey]
    judge: PairJudge
    chapters: bool = True
    whole: bool = True
    max_tokens: int = 8_000
    window: int | None = None

    def finished(self, name: str) -> int:
        return sum(self.sides[name].stories[slot].complete for slot in self.slots)

    def contenders(self) -> list[str]:
        """The runs that finished enough of their stories to be rated."""
        return [name for name in self.sides if self.finished(name) >= ENOUGH_SCORED * len(self.slots)]

    def parts(self, a: str, b: str) -> Iterator[tuple[StoryKey, Part]]:
        for slot in self.slots:
            stories = self.sides[a].stories[slot], self.sides[b].stories[slot]
            if all(story.complete for story in stories):
                fewest, most = sorted(len(story.chapters) for story in stories)
                if self.chapters and most > 1:
                    yield from ((slot, number) for number in range(1, fewest + 1))
                if self.whole or most == 1:
                    yield slot, None

    def questions(self, a: str, b: str, slot: StoryKey, part: Part) -> list[Question[int]]:
        """A first, then B first. No run's name is in a key, so the same texts are never paid for again."""
        sides = self.sides[a], self.sides[b]
        premise = min((side.stories[slot].premise for side in sides), key=lambda premise: premise.text)
        if all(side.run.kind in ("stories", "manuscripts") for side in sides):
            context = PairContext("story" if part is None else "chapter", premise.text, part)
        else:
            context = PairContext("task", history=premise.history, query=premise.text)
        texts = [_text(side.stories[slot], part) for side in sides]
        step = "pair-story" if part is None else f"pair-chapter-{part}"
        return [
            self.judge.question(context, one, other, story=slot[0], step=step, max_tokens=self.max_tokens)
            for one, other in (texts, texts[::-1])
        ]

    def overflow(self, question: Question[int]) -> Failure | None:
        """A text is never cut to fit."""
        if self.window is None or (tokens := input_estimate(question.request) + REPLY_ROOM) <= self.window:
            return None
        return Failure("overflow", f"It takes about {tokens:,} tokens, and the window is {self.window:,}.")

    def holder(self, question: Question[int], home: str) -> tuple[str, Preference]:
        """The run whose folder has the answer, else `home`; and the outcome so far."""
        failure = None
        for name, side in self.sides.items():
            found = stored_answer(side.store, question)
            if isinstance(found, Answer):
                return name, found.value
            failure = failure or found
        return home, self.overflow(question) or failure

    def match(self, a: str, b: str) -> Match:
        match = Match(a, b)
        for slot, part in self.parts(a, b):
            outcomes = []
            for sign, question in zip((1, -1), self.questions(a, b, slot, part), strict=True):
                _, outcome = self.holder(question, a)
                outcomes.append(sign * outcome if isinstance(outcome, int) else outcome)
                if not isinstance(outcome, int) and self.overflow(question):
                    match.too_long += 1
                elif not isinstance(outcome, int):
                    match.to_ask.add(question.key)
                match.attempts += (x for e in self.sides.values() for x in e.store.attempts(question.key))
            own, other = (len(_text(self.sides[name].stories[slot], part)) for name in (a, b))
            match.pairs.setdefault(slot, {})[part] = PartVerdicts(tuple(outcomes), (own, other))
        return match


def distinct_attempts(matches: Sequence[Match]) -> list[Attempt]:
    """Equal texts share a call, which is paid for once."""
    return list({(one.key, one.time): one for match in matches for one in match.attempts}.values())


def _text(story: Story, part: Part) -> str:
    if part is not None or len(story.chapters) == 1:
        return story.chapters[(part or 1) - 1].text
    return "\n\n".join(f"# {chapter.number}\n\n{chapter.text}" for chapter in story.chapters)
