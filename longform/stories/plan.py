"""What a command means to do: which run, which stories, which judges."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from longform.calls.ledger import ModelConfig
from longform.judging.guides import Guide
from longform.judging.instructions import BENCHMARKS
from longform.judging.method import Method, Part, parts
from longform.options import JudgeOptions
from longform.store.folder import RunFolder
from longform.store.records import GivenText, Judging, Run
from longform.story import Chapter, Premise, Story, story_id
from longform.writing.conversation import Limits, load_story
from longform.writing.pipeline import Pipeline


@dataclass(frozen=True)
class Judge:
    config: ModelConfig
    judging: Judging
    method: Method

    def usual_calls(self, premise: Premise) -> int:
        """For one verdict."""
        criteria = self.judging.guides.get(premise.id)
        return len(criteria) if criteria and self.judging.method == "criteria" else 1


@dataclass
class Plan:
    folder: RunFolder
    run: Run
    options: JudgeOptions
    premises: list[Premise]
    iterations: int
    judges: list[Judge]
    writer: ModelConfig | None = None
    """`None` when only judging is asked for."""
    limits: Limits = field(default_factory=Limits)
    panel: Judging | None = None
    given: dict[str, GivenText] = field(default_factory=dict)
    """By story id: texts written elsewhere that are not in the folder yet."""
    underived: list[Premise] = field(default_factory=list)
    """Premises whose criteria or checklist the shared file lacks."""
    shared: dict[str, Guide] = field(default_factory=dict)
    """By premise id: the guides that came from that file."""
    remarks: list[str] = field(default_factory=list)
    """To be said once the work begins."""

    @property
    def is_benchmark(self) -> bool:
        return self.run.kind in BENCHMARKS

    @property
    def unguided(self) -> list[Premise]:
        """Those of `underived` whose guide has still to be paid for."""
        return [premise for premise in self.underived if premise.id not in self.judges[0].judging.guides]

    def has_own_guide(self, premise: Premise) -> bool:
        """A benchmark's task may come with its criteria, checklist or reference."""
        return self.is_benchmark and bool(premise.details.get("guide"))

    def story(self, pipeline: Pipeline | None, premise: Premise, iteration: int) -> Story:
        if text := self.given.get(story_id(premise, iteration)):
            chapters = [Chapter(number, one.text) for number, one in enumerate(text.chapters, 1)]
            return Story(premise, iteration, text.expected_chapters, chapters=chapters, failure=text.failure)
        return load_story(self.folder, self.run, pipeline, premise, iteration)

    @property
    def judging(self) -> Judging:
        """The one whose result the command shows."""
        return self.panel or self.judges[0].judging

    def slots(self) -> Iterator[tuple[Premise, int]]:
        """Every premise gets its first story before any gets a second."""
        return ((premise, n) for n in range(1, self.iterations + 1) for premise in self.premises)

    def parts(self, judge: Judge, story: Story) -> list[Part]:
        """What this command judges of a story as it stands."""
        if self.writer is None and not story.complete:
            return []  # It could not count, so it is not paid for.
        skip_story, skip_chapters = self.options.skip_final_judging, self.options.skip_chapter_judging
        possible = parts(story, judge.method.story_weight)
        return [part for part in possible if not (skip_story if part is None else skip_chapters)]
