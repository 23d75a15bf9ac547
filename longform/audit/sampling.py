"""The runs under audit, and which of their chapters are sampled."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from longform.calls.config import ModelConfig
from longform.errors import InputError
from longform.hashing import digest
from longform.judging.judgings import latest_judgings
from longform.judging.method import Method, load_wording
from longform.judging.rubric import reads_so_far
from longform.options import DEFAULT_METHOD, JudgeOptions
from longform.store.folder import RunFolder
from longform.stories.judged import require_stories
from longform.stories.plan import RunPlan
from longform.story import Story
from longform.words import count_words
from longform.writing.conversation import load_stories

FEWEST_WORDS = 30
"""A shorter chapter has too little to damage."""


@dataclass(frozen=True, eq=False)
class AuditedRun:
    """One run, with the judging that `longform judge` would make of it. That judging is never saved."""

    plan: RunPlan
    stories: dict[str, Story]
    """The finished ones, by id."""
    premises: dict[str, str]
    """Each story's `premise_key`, kept because a book's is a hash of its whole text."""

    @property
    def folder(self) -> RunFolder:
        return self.plan.folder

    @property
    def method(self) -> Method:
        return self.plan.methods[0]

    @property
    def reads_so_far(self) -> bool:
        return reads_so_far(self.plan.judging.rubric)

    @property
    def config(self) -> ModelConfig:
        return self.plan.configs[0]


@dataclass(frozen=True)
class Place:
    """A chapter of a run's story; or, where `chapter` is `None`, the story as a whole."""

    run: AuditedRun
    story: str
    chapter: int | None

    @property
    def premise(self) -> str:
        return self.run.premises[self.story]


@dataclass(frozen=True)
class SampledPlace:
    place: Place
    peers: tuple[Place, ...]
    """The same chapter to the same premise in every run that has it, this one included."""


def audited_runs(folders: Sequence[RunFolder], options: JudgeOptions) -> list[AuditedRun]:
    """Plan each run's judging, in order of name. What is unsaid comes from the first run's latest."""
    if options.rubric and load_wording(options.rubric)[0] != DEFAULT_METHOD:
        raise InputError(f"{options.rubric} is for another judging method. An audit needs a plain rubric.")
    latest = [j for j in latest_judgings(folders[0], folders[0].run()) if j.has_fixed_rubric]
    latest = latest if options.judge_model else latest[:1]  # Of a usual panel, the first.
    distinct = {folder.path.resolve(): folder for folder in folders}
    if len({folder.name for folder in distinct.values()}) < len(distinct):
        raise InputError("Two of the runs have the same name. Rename one of their folders.")
    runs = []
    for folder in sorted(distinct.values(), key=lambda folder: folder.name):
        run = folder.run()
        require_stories(folder.name, run)
        plan = RunPlan(folder, run, options, list(run.premises), run.iterations).add_judges(latest)
        if len(plan.methods) > 1:
            raise InputError("An audit measures one judge at a time. Give --judge-model once.")
        stories = {story.id: story for story in load_stories(folder, run) if story.complete}
        if not stories:
            raise InputError(f"{folder.name} has no finished story. Finish it, or leave it out.")
        premises = {name: story.premise_key for name, story in stories.items()}
        runs.append(AuditedRun(plan, stories, premises))
    return runs


def sample(runs: Sequence[AuditedRun], size: int) -> list[SampledPlace]:
    """The start of one fixed order, so a larger sample extends a smaller. Premises and runs take turns."""
    slots: dict[str, dict[tuple[int, int], list[Place]]] = defaultdict(lambda: defaultdict(list))
    for audited in runs:
        for name, story in audited.stories.items():
            for chapter in story.chapters:
                if count_words(chapter.text[:2000]) >= FEWEST_WORDS:
                    place = Place(audited, name, chapter.number)
                    slots[place.premise][story.iteration, chapter.number].append(place)
    if not slots:
        raise InputError(f"No chapter has {FEWEST_WORDS} words or more. Audit a run with longer chapters.")
    by_premise = [
        [slots[premise][slot] for slot in sorted(slots[premise], key=lambda slot: digest(premise, slot))]
        for premise in sorted(slots)
    ]
    ordered = [peers for row in itertools.zip_longest(*by_premise) for peers in row if peers]
    picks = (
        SampledPlace(peers[(index + lap) % len(peers)], tuple(peers))
        for lap in range(max(len(peers) for peers in ordered))
        for index, peers in enumerate(ordered)
        if lap < len(peers)
    )
    return list(itertools.islice(picks, size))
