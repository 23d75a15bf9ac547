"""A run's stories with the verdicts of one judging."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter

from longform.errors import InputError
from longform.hashing import digest
from longform.judging.instructions import BENCHMARKS
from longform.judging.method import Part, Verdict, parts, stored_verdict
from longform.judging.registry import method_for
from longform.store.folder import RunFolder
from longform.store.records import Judging, Run
from longform.story import Failure, Story
from longform.writing.conversation import load_stories


@dataclass
class JudgedStory:
    story: Story
    verdicts: dict[Part, Verdict] = field(default_factory=dict)
    failures: dict[Part, Failure] = field(default_factory=dict)
    score: float | None = None
    """Only a finished story with every verdict has one."""

    @property
    def premise_key(self) -> str:
        """Equal across runs for stories written to the same words."""
        premise = self.story.premise
        if not premise.text:
            return digest(*(chapter.text for chapter in self.story.chapters))
        return premise.key


@dataclass
class JudgedRun:
    folder: RunFolder
    run: Run
    judging: Judging | None
    stories: list[JudgedStory]
    members: list["JudgedRun"] = field(default_factory=list)
    """For a panel, each judge's own view."""
    passed_over: str | None = None
    """A newer complete judging, which is not used because the runs beside this one lack it."""

    @property
    def scored(self) -> list[JudgedStory]:
        return [story for story in self.stories if story.score is not None]

    @property
    def complete(self) -> bool:
        """Every finished story is fully judged, and there is at least one."""
        return 0 < len(self.scored) == sum(judged.story.complete for judged in self.stories)

    @property
    def criteria(self) -> list[str]:
        """The criteria that can be averaged over stories. Those drawn up for one premise cannot."""
        marked = [[name for v in story.verdicts.values() for name in v.criteria] for story in self.scored]
        names = dict.fromkeys(name for own in marked for name in own)
        if not any(view.judging and view.judging.guides for view in (self, *self.members)):
            return list(names)
        everywhere = set(names).intersection(*marked)
        return [name for name in names if name in everywhere]

    def guide(self, story: JudgedStory) -> list[object]:
        """What this story's premise, unlike the others, was judged against."""
        judgings = [view.judging for view in self.members or [self] if view.judging]
        return [judging.guides.get(story.story.premise.id) for judging in judgings]

    def find(self, name: str) -> JudgedStory:
        """A story by its id; or the first with this premise id or title."""
        for label in map(attrgetter, ("id", "premise.id", "premise.title")):
            for judged in self.stories:
                if label(judged.story).casefold() == name.casefold():
                    return judged
        raise InputError(f"There is no story {name}. `longform show {self.folder.name}` lists them.")


def load_judged(folder: RunFolder, judging: str | None = None) -> JudgedRun:
    """The named judging; else the newest complete one; else the newest."""
    judgings = folder.judgings()
    if judging is not None:
        judgings = [_named(folder, judgings, judging)]
    return _best_of(folder, judgings)


def _named(folder: RunFolder, judgings: Sequence[Judging], name: str) -> Judging:
    """By its whole name; else by its rubric's name or the end of its own, if only one fits."""
    folded = name.casefold()
    found = [one for one in judgings if one.name == name] or [
        one
        for one in judgings
        if one.rubric_name.casefold() == folded or one.name.casefold().endswith(folded)
    ]
    if len(found) == 1:
        return found[0]
    names = ", ".join(one.name for one in found or judgings) or "none"
    if found:
        raise InputError(f"Several judgings of {folder.name} fit {name}. Name one of: {names}.")
    raise InputError(f"Run {folder.name} has no judging {name}. It has: {names}.")


def load_several(folders: Sequence[RunFolder], judging: str | None = None) -> Iterator[JudgedRun]:
    """One at a time: the named judging; else the newest complete one that most share; else each run's own."""
    return map(loader(folders, judging), folders)


def loader(folders: Sequence[RunFolder], judging: str | None = None) -> Callable[[RunFolder], JudgedRun]:
    """What `load_several` applies to each folder. It can be sent to another process."""
    for folder in folders:
        require_stories(folder.name, folder.run())
    if judging or len(folders) == 1:
        return partial(load_judged, judging=judging)
    held = [{terms(one): one.created for one in folder.judgings()} for folder in folders]

    def complete(key: str) -> bool:
        return all(_on_terms(f, key).complete for f, own in zip(folders, held, strict=True) if key in own)

    shared = _most_shared(held)
    chosen = shared[0] if shared else ""
    if len(shared) > 1:
        chosen = next(filter(complete, shared), chosen)
    return partial(_beside_others, key=chosen)


def require_stories(name: str, run: Run) -> None:
    """A benchmark has its own scale and averages, which a mean of stories would misstate."""
    if run.kind in BENCHMARKS:
        raise InputError(
            f"{name} is a run of {run.kind}, not of stories. A benchmark run is reported as text or JSON "
            f"only: `longform report {name}` shows it."
        )


def _beside_others(folder: RunFolder, key: str) -> JudgedRun:
    judged, judgings = _on_terms(folder, key), folder.judgings()
    newer = judgings[judgings.index(judged.judging) + 1 :] if judged.judging in judgings else []
    stories = [one.story for one in judged.stories]
    complete = (one.name for one in reversed(newer) if _judged(folder, judged.run, one, stories).complete)
    judged.passed_over = next(complete, None)
    return judged


def _on_terms(folder: RunFolder, key: str) -> JudgedRun:
    judgings = folder.judgings()
    return _best_of(folder, [judging for judging in judgings if terms(judging) == key] or judgings)


def terms(judging: Judging) -> str:
    """Equal for judgings whose scores can be compared."""
    settings = judging.sampler.model_dump(exclude_defaults=True)
    return digest(judge_key(judging), judging.rubric_hash, settings, judging.judge.provider == "imported")


def judge_key(judging: Judging) -> str:
    """One judge is the same by any route."""
    return judging.judge.fingerprint or judging.judge.name.rpartition("/")[2].replace(".", "-").lower()


def _most_shared(held: Sequence[dict[str, str]]) -> list[str]:
    """The `terms` that the most runs (two or more) have been judged on, newest first."""
    counts = Counter(key for own in held for key in own)
    most = max([2, *counts.values()])
    shared = [key for key, count in counts.items() if count == most]
    return sorted(shared, key=lambda key: max(own.get(key, "") for own in held), reverse=True)


def _best_of(folder: RunFolder, judgings: Sequence[Judging]) -> JudgedRun:
    run = folder.run()
    stories = list(load_stories(folder, run))
    newest = None
    for judging in reversed(judgings):
        judged = _judged(folder, run, judging, stories)
        if judged.complete:
            return judged
        newest = newest or judged
    return newest or JudgedRun(folder, run, None, [JudgedStory(story) for story in stories])


def _judged(folder: RunFolder, run: Run, judging: Judging, stories: Sequence[Story]) -> JudgedRun:
    if judging.members:
        return _panel(folder, run, judging, stories)
    method = method_for(judging, run)
    result = JudgedRun(folder, run, judging, [JudgedStory(story) for story in stories])
    for judged in result.stories:
        wanted = parts(judged.story, method.story_weight)
        for part in wanted:
            found = stored_verdict(folder, method, judged.story, part)
            if isinstance(found, Verdict):
                judged.verdicts[part] = found
            elif found:
                judged.failures[part] = found
        if judged.story.complete and len(judged.verdicts) == len(wanted):
            weights = [method.story_weight if part is None else 1.0 for part in wanted]
            judged.score = statistics.fmean([judged.verdicts[part].score for part in wanted], weights)
    return result


def _panel(folder: RunFolder, run: Run, judging: Judging, stories: Sequence[Story]) -> JudgedRun:
    """A panel's verdict is its members' mean, and exists only where every member has one."""
    members = [
        _judged(folder, run, j, stories)
        for j in folder.judgings()
        if j.name in judging.members and not j.members
    ]
    result = JudgedRun(folder, run, judging, [JudgedStory(story) for story in stories], members)
    if len(members) < len(judging.members):
        return result
    names = [member.judging.judge.name for member in members if member.judging]
    for judged, *views in zip(result.stories, *(member.stories for member in members), strict=True):
        for view in views:
            judged.failures |= view.failures
        for part in views[0].verdicts:
            if all(part in view.verdicts for view in views):
                judged.verdicts[part] = _mean_verdict(names, [view.verdicts[part] for view in views])
        scores = [view.score for view in views if view.score is not None]
        judged.score = statistics.fmean(scores) if len(scores) == len(views) else None
    return result


def _mean_verdict(names: Sequence[str], verdicts: Sequence[Verdict]) -> Verdict:
    def means(tables: Sequence[dict[str, float | None]]) -> dict[str, float | None]:
        given = {name: [v for table in tables if (v := table.get(name)) is not None] for name in tables[0]}
        return {name: statistics.fmean(values) if values else None for name, values in given.items()}

    before = [v.score if v.before_penalties is None else v.before_penalties for v in verdicts]
    return Verdict(
        score=statistics.fmean(verdict.score for verdict in verdicts),
        criteria=means([verdict.criteria for verdict in verdicts]),
        marks=means([verdict.marks for verdict in verdicts]),
        text="\n\n".join(f"[{name}]\n\n{v.text}" for name, v in zip(names, verdicts, strict=True)),
        penalties=verdicts[0].penalties,  # The members share a rubric.
        before_penalties=statistics.fmean(before) if verdicts[0].penalties else None,
    )
