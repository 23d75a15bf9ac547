"""What `RUN/branches/` holds beside its calls: who wrote and judged, and which chapters were asked for."""

from typing import Self

from longform.bundled_files import PROMPTS, bundled_toml
from longform.hashing import digest
from longform.messages import Hashed, ModelId, Sampler
from longform.store.locate import short_name
from longform.store.records import Judging
from longform.writing.pipeline import load_pipeline

KIND = "branchings"


class Turns(Hashed):
    """A copy of `prompts/branch.toml`, which explains the fields."""

    opening: str
    premise: str
    planning: tuple[str, ...]
    plan: str
    profiles: str
    first_chapter: str
    middle_chapter: str
    last_chapter: str
    refusals: tuple[str, ...]


def bundled_turns() -> Turns:
    return Turns(**bundled_toml(PROMPTS / "branch.toml"), refusals=load_pipeline("direct").refusals)


class Branching(Hashed):
    """`branches/branchings/NAME.json`: one writer under one judge or panel. Its calls are ordinary ones."""

    created: str
    writer: ModelId
    run_id: str | None = None
    sampler: Sampler
    turns: Turns | None = None
    """For a run that has no turns of its own."""
    judgings: tuple[Judging, ...]
    samples: dict[str, dict[int, int]]
    """By story and chapter: how many candidates have been asked for."""
    limit: int | None = None
    """The highest `--limit`, if every command gave one."""

    @property
    def name(self) -> str:
        judgings = [one.model_dump(exclude={"guides"}, exclude_defaults=True) for one in self.judgings]
        sampler = self.sampler.model_dump(exclude_defaults=True)
        return digest(self.writer.identity, self.run_id, sampler, judgings)

    @property
    def judge_name(self) -> str:
        return "+".join(short_name(one.judge) for one in self.judgings)

    def after(self, earlier: Self) -> Self:
        """This one, with all that an earlier one of its name asked for."""
        samples = {story: dict(chapters) for story, chapters in earlier.samples.items()}
        for story, chapters in self.samples.items():
            held = samples.setdefault(story, {})
            held |= {chapter: max(count, held.get(chapter, 0)) for chapter, count in chapters.items()}
        judgings = tuple(
            new.model_copy(update={"guides": old.guides | new.guides})
            for old, new in zip(earlier.judgings, self.judgings, strict=True)
        )
        limit = self.limit and earlier.limit and max(self.limit, earlier.limit)
        return self.model_copy(
            update={"created": earlier.created, "samples": samples, "judgings": judgings, "limit": limit}
        )
