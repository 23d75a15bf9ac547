"""Scored texts that answer one and the same prompt, from which training takes its pairs."""

from dataclasses import dataclass, field

from longform.branch.candidates import stored_branches
from longform.branch.judges import joint_terms
from longform.branch.source import Source
from longform.calls.served import Fact
from longform.hashing import digest
from longform.messages import Message, ModelId
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.story import Story


@dataclass(frozen=True)
class Completion:
    text: str
    score: float
    model: ModelId
    sample: int
    """0 for the run's own chapter."""
    story: Story
    """The story that it was judged in, for finding its defects."""


@dataclass
class SamePrompt:
    story: str
    chapter: int
    messages: tuple[Message, ...]
    """What was really sent for every one of the completions."""
    terms: tuple[str, ...]
    """The judge and rubric. A prompt that two judges scored comes once for each."""
    judge_model: str
    rubric: str
    completions: list[Completion] = field(default_factory=list)
    """Best first. No text comes twice."""
    served: set[Fact] = field(default_factory=set)
    """Who gave the verdicts."""


def same_prompt_candidates(folder: RunFolder) -> list[SamePrompt]:
    """Every writer's scored candidates, and the original if a stored call shows that it had their prompt."""
    source = Source(folder)
    groups: dict[str, SamePrompt] = {}
    for branches in stored_branches(source):
        judgings = branches.judges.judgings
        judged = (
            joint_terms(judgings),
            "+".join(short_name(j.judge) for j in judgings),
            judgings[0].rubric_name,
        )
        for branch in branches.all:
            fork = branch.fork
            ruler = [(j.window, j.sample, j.guides.get(fork.story.premise.id)) for j in judgings]
            for one in branch.original, *branch.candidates:
                if one.attempt is None or one.score is None:
                    continue
                new = SamePrompt(fork.story.id, fork.chapter, fork.messages(one.attempt), *judged)
                name = digest(new.story, [m.model_dump() for m in new.messages], new.terms, ruler)
                found = groups.setdefault(name, new).completions
                groups[name].served |= branches.judges.reader.served
                if all(one.text != other.text for other in found):
                    found.append(Completion(one.text, one.score, one.attempt.model, one.sample, one.story))
    for group in groups.values():
        group.completions.sort(key=lambda one: -one.score)
    return list(groups.values())
