"""Pairing runs' stories, and reading what the store holds of each pair. Nothing here writes or calls.

Calls are keyed by the texts and looked for in every named run, so the order of the runs costs nothing.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from longform.calls.models import Models, Stored, read
from longform.errors import InputError
from longform.hashing import digest
from longform.judging.judge import Judge
from longform.judging.method import Part
from longform.pairwise.judge import BothOrders, PairContext, PairWording, compare_texts
from longform.stats.ratings import Game
from longform.stats.reward import POINTS
from longform.store.folder import RunFolder
from longform.store.records import Attempt, Key, Run
from longform.stories.judged import ENOUGH_SCORED
from longform.story import Failure, Story
from longform.writing.conversation import load_stories
from longform.writing.run_language import language_of_run, require_one_language

StoryKey = tuple[str, int]
"""A premise, by its text, and an iteration. Stories with one key are compared."""


@dataclass(frozen=True)
class ComparedRun:
    name: str
    run: Run
    store: RunFolder
    """The run's `pairwise` folder. Comparisons are kept apart so that they do not count as the run's cost."""
    stories: dict[StoryKey, Story]
    folder: RunFolder
    all_stories: list[Story]
    """With those that share a key with an earlier one, and so are not compared."""


def compared_runs(folders: Sequence[RunFolder]) -> dict[str, ComparedRun]:
    """Load the runs to compare, by name, in the order given."""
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
        every = list(load_stories(folder, run))
        for story in every:
            stories.setdefault((_premise_key(story, run), story.iteration), story)
        if not any(story.complete for story in stories.values()):
            raise InputError(f"{name} has no finished story. Resume it, or leave it out.")
        sides[name] = ComparedRun(name, run, store, stories, folder, every)
    stories_only = {name: side for name, side in sides.items() if not side.run.is_benchmark}
    languages = {name: language_of_run(side.run, side.all_stories) for name, side in stories_only.items()}
    require_one_language(languages, "--pairwise")
    return sides


def _premise_key(story: Story, run: Run) -> str:
    """What stories are paired by. Manuscripts pair by name, or with each other if each run has one."""
    premise = story.premise
    if not premise.text:
        return digest("manuscript", premise.id if len(run.premises) > 1 else "")
    return premise.key


def common_stories(sides: Sequence[ComparedRun]) -> list[StoryKey]:
    keys = list(sides[0].stories)
    for count, side in enumerate(sides[1:], 1):
        keys = [key for key in keys if key in side.stories]
        if not keys:
            others = ", ".join(other.name for other in sides[:count])
            raise InputError(
                f"{side.name} has no premise in common with {others}. "
                "Stories are paired by their premise's text, so write the runs from the same --prompts."
            )
    return keys


StoryVerdicts = dict[Part, BothOrders]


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


@dataclass(frozen=True)
class Match:
    """Two runs, with the verdicts on each story that both finished."""

    a: str
    b: str
    pairs: dict[StoryKey, StoryVerdicts]

    def parts(self) -> list[BothOrders]:
        return [both for pair in self.pairs.values() for both in pair.values()]

    @property
    def to_ask(self) -> set[Key]:
        return {key for both in self.parts() if not both.too_long for key in both.missing}

    def games(self, margin: int | None = None) -> list[Game]:
        rewards = ((premise, pair_reward(pair, margin)) for (premise, _), pair in self.pairs.items())
        return [Game(self.a, self.b, premise, reward) for premise, reward in rewards if reward is not None]


@dataclass(frozen=True)
class Pairing:
    """Who is compared, on what, and by whom. The first side is the one tested against the rest."""

    sides: dict[str, ComparedRun]
    keys: list[StoryKey]
    judge: Judge
    wording: PairWording
    chapters: bool = True
    whole: bool = True

    def finished(self, name: str) -> int:
        return sum(self.sides[name].stories[key].complete for key in self.keys)

    def contenders(self) -> list[str]:
        """The runs that finished enough of their stories to be rated."""
        return [name for name in self.sides if self.finished(name) >= ENOUGH_SCORED * len(self.keys)]

    @property
    def stores(self) -> tuple[RunFolder, ...]:
        return tuple(side.store for side in self.sides.values())

    def _parts(self, stories: Sequence[Story]) -> list[Part]:
        if not all(story.complete for story in stories):
            return []
        fewest, most = sorted(len(story.chapters) for story in stories)
        chapters: list[Part] = [*range(1, fewest + 1)] if self.chapters and most > 1 else []
        return [*chapters, None] if self.whole or most == 1 else chapters

    async def compare(self, a: str, b: str, key: StoryKey, models: Models) -> StoryVerdicts:
        """Compare two runs' stories to one premise, part by part."""
        sides = self.sides[a], self.sides[b]
        stories = [side.stories[key] for side in sides]
        premise = min((story.premise for story in stories), key=lambda premise: premise.text)
        stated = min(filter(None, (side.run.language for side in sides)), default=None)
        about = f"story {stories[0].id} of {a} against {b}"

        async def compare_part(part: Part) -> BothOrders:
            step = "pair-story" if part is None else f"pair-chapter-{part}"
            kind: Literal["story", "chapter"] = "story" if part is None else "chapter"
            context = PairContext(kind, key[0], step, premise.text, part, language=stated, about=about)
            if any(side.run.is_benchmark for side in sides):
                context = PairContext(
                    "task", key[0], step, history=premise.history, query=premise.text, about=about
                )
            # A question holds two whole texts, so it is built only when its turn is near.
            async with models.slot("judge"):
                texts = (_text(story, part) for story in stories)
                return await compare_texts(models, self.judge, self.wording, context, *texts)

        parts = self._parts(stories)
        return dict(zip(parts, await models.gather(map(compare_part, parts)), strict=True))

    def match(self, a: str, b: str) -> Match:
        """What the runs' folders hold of a match."""
        found = ((key, read(self.compare(a, b, key, Stored(*self.stores)))) for key in self.keys)
        return Match(a, b, {key: pair for key, pair in found if pair and not isinstance(pair, Failure)})

    def attempts(self, matches: Iterable[Match]) -> Iterator[Attempt]:
        """The calls made for these matches. Equal texts share a call, which is paid for once."""
        keys = dict.fromkeys(key for match in matches for both in match.parts() for key in both.keys)
        found = (attempt for key in keys for store in self.stores for attempt in store.attempts(key))
        return iter({(one.key, one.time): one for one in found}.values())


def _text(story: Story, part: Part) -> str:
    if part is not None or len(story.chapters) == 1:
        return story.chapters[(part or 1) - 1].text
    return "\n\n".join(f"# {chapter.number}\n\n{chapter.text}" for chapter in story.chapters)
