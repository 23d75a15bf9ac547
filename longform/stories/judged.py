"""A run's stories with the verdicts of one judging."""

import functools
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter

from longform.calls.models import NOT_ASKED, Stored, read
from longform.calls.served import Served
from longform.errors import InputError
from longform.judging.judge import Judge
from longform.judging.judgings import comparison_key
from longform.judging.method import Method, Part, Verdict, method_for, panel_verdict
from longform.judging.naming import named, require_one_rubric
from longform.judging.rubric import reads_so_far
from longform.store.cache import derived
from longform.store.folder import RunFolder
from longform.store.records import Judging, Run
from longform.story import Failure, Story
from longform.writing.conversation import load_stories

ENOUGH_SCORED = 0.75
"""With a smaller share of stories judged, the rest could well say otherwise: those that fail are
often the worst."""


@dataclass
class JudgedStory:
    story: Story
    verdicts: dict[Part, Verdict] = field(default_factory=dict)
    failures: dict[Part, Failure] = field(default_factory=dict)
    score: float | None = None
    """Only a finished story with every verdict has one."""


@dataclass
class JudgedRun:
    folder: RunFolder
    run: Run
    judging: Judging | None
    stories: list[JudgedStory]
    members: list["JudgedRun"] = field(default_factory=list)
    """For a panel, each judge's own view."""
    passed_over: str | None = None
    """A newer judging, which is not used because of a pin, or because of the runs beside this one."""
    choice_note: str | None = None
    """What a reader should know of why this judging is shown, and not another."""
    served: Served = frozenset()
    """Which models gave these verdicts."""
    token_limits: frozenset[int] = frozenset()

    @functools.cached_property
    def method(self) -> Method:
        """The judging's method. For a panel, it is the first member's."""
        judging = (self.members or [self])[0].judging
        assert judging
        return method_for(judging, self.run)

    @functools.cached_property
    def divided(self) -> list[tuple[Part, int]]:
        """Each part that was too long for the judge's window, with its number of pieces."""
        if not (self.judging and self.judging.window):
            return []
        method, stories = self.method, (one.story for one in self.stories)
        counts = ((part, method.pieces(story, part)) for story in stories for part in method.parts(story))
        return [(part, count) for part, count in counts if count > 1]

    @functools.cached_property
    def summarised(self) -> list[int]:
        """For each chapter whose judge had summaries in place of earlier ones: how many they stood for."""
        if not (self.judging and self.judging.window and reads_so_far(self.judging.rubric)):
            return []
        method, stories = self.method, (one.story for one in self.stories)
        counts = (method.summarised(story, part) for story in stories for part in method.parts(story))
        return [count for count in counts if count]

    @property
    def judges(self) -> list[Judge]:
        """The judge, or a panel's members. A window is left out unless it changed what a judge was shown."""
        views = self.members or [self]
        return [
            replace(Judge.of(v.judging), window=v.judging.window if v.divided or v.summarised else None)
            for v in views
            if v.judging
        ]

    @property
    def scored(self) -> list[JudgedStory]:
        return [story for story in self.stories if story.score is not None]

    @property
    def joint_members(self) -> list["JudgedRun"]:
        """Each of a panel's judges, on the stories that the whole panel scored."""
        joint = {one.story.id for one in self.scored}
        return [
            replace(
                view,
                stories=[one if one.story.id in joint else JudgedStory(one.story) for one in view.stories],
            )
            for view in self.members
        ]

    @property
    def complete(self) -> bool:
        """Whether every finished story is fully judged, and there is at least one."""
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

    @property
    def flaws(self) -> frozenset[str]:
        """The criteria on which a higher mark is worse."""
        judgings = (view.judging for view in (self, *self.members))
        rubrics = (one.rubric for one in judgings if one and one.has_fixed_rubric)
        criteria = (one for rubric in rubrics for one in rubric.get("criteria") or ())
        return frozenset(one["name"] for one in criteria if one.get("direction") == "flaw")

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
    """The named judging; else the pinned one; else the latest complete one; else the latest."""
    judgings = folder.judgings()
    if judging is not None:
        return _best_of(folder, [named(folder.name, judgings, judging)])
    pinned = _pinned(folder, judgings)
    judged = _best_of(folder, [pinned] if pinned else judgings)
    if pinned and pinned != judgings[-1]:
        judged.passed_over = judgings[-1].name
        judged.choice_note = (
            f"{pinned.name} is shown because it is pinned, and {judgings[-1].name} is newer. "
            "`longform pin RUN --clear` removes the pin."
        )
    elif not pinned and (lost := folder.shown().pinned):
        judged.choice_note = f"The pinned judging {lost} is gone, so the pin has no effect."
    return judged


def load_made(folder: RunFolder, name: str) -> JudgedRun:
    """The judging that a command has just worked on, with a note if reports will show another."""
    judged, judgings = load_judged(folder, name), folder.judgings()
    pinned = _pinned(folder, judgings)
    if pinned and pinned.name != name:
        judged.choice_note = (
            f"Reports will show {pinned.name}, which is pinned, and not this {name}. "
            "`longform pin RUN` with --judging or --clear changes that."
        )
    elif not pinned and not judged.complete and len(judgings) > 1:
        usual = load_judged(folder).judging
        if usual and usual.name != name:
            judged.choice_note = f"Reports will show {usual.name} until this {name} is complete."
    return judged


def _pinned(folder: RunFolder, judgings: Sequence[Judging]) -> Judging | None:
    name = folder.shown().pinned
    return next((one for one in judgings if one.name == name), None)


def named_in_each(folders: Sequence[RunFolder], name: str) -> list[Judging]:
    """Each run's judging of this name, which must stand for one rubric."""
    found = [(folder.name, named(folder.name, folder.judgings(), name)) for folder in folders]
    require_one_rubric(name, found)
    return [judging for _, judging in found]


def load_several(folders: Sequence[RunFolder], judging: str | None = None) -> Iterator[JudgedRun]:
    """One at a time: the named judging; else the pinned; else the latest that most share; else its own."""
    return map(loader(folders, judging), folders)


def loader(folders: Sequence[RunFolder], judging: str | None = None) -> Callable[[RunFolder], JudgedRun]:
    """What `load_several` applies to each folder. It can be sent to another process."""
    for folder in folders:
        require_stories(folder.name, folder.run())
    if judging:
        named_in_each(folders, judging)
    if judging or len(folders) == 1:
        return partial(load_judged, judging=judging)
    held = [_on_offer(folder) for folder in folders]

    def complete(key: str) -> bool:
        having = (folder for folder, own in zip(folders, held, strict=True) if key in own)
        return all(derived(f, ["complete", key], bool, lambda f: _under_key(f, key).complete) for f in having)

    shared = _most_shared(held)
    chosen = shared[0] if shared else ""
    if len(shared) > 1:
        chosen = next(filter(complete, shared), chosen)
    windows = Counter(
        w for f in folders for w in {j.window for j in f.judgings() if comparison_key(j) == chosen}
    )
    window = max(windows, key=lambda one: (windows[one], one is None), default=None)
    pins = any(comparison_key(one) == chosen for f in folders if (one := _pinned(f, f.judgings())))
    older = shared[shared.index(chosen) + 1 :] if shared else []
    return partial(_beside_others, key=chosen, window=window, pins=pins, older=older)


def _on_offer(folder: RunFolder) -> dict[str, tuple[str, int, bool]]:
    """The `comparison_key` on which a run can be shown, and how recent each is. A pin leaves only its own."""
    judgings, shown = folder.judgings(), folder.shown()
    pinned = _pinned(folder, judgings)
    return {comparison_key(one): shown.recency(one) for one in ([pinned] if pinned else judgings)}


def require_stories(name: str, run: Run) -> None:
    """Refuse a benchmark's run, whose own scale and averages a mean of stories would misstate."""
    if run.is_benchmark:
        raise InputError(
            f"{name} is a run of {run.kind}, not of stories, and this needs stories. "
            f"`longform report {name}` shows it."
        )


def _beside_others(
    folder: RunFolder, key: str, window: int | None, pins: bool, older: Sequence[str]
) -> JudgedRun:
    """`pins` is whether some run is pinned to `key`. `older` are keys as widely held, and used earlier."""
    if _pinned(folder, folder.judgings()):
        return load_judged(folder)
    judged, judgings = _under_key(folder, key, window), folder.judgings()
    newer = judgings[judgings.index(judged.judging) + 1 :] if judged.judging in judgings else []
    stories = [one.story for one in judged.stories]
    complete = (one for one in reversed(newer) if _judged(folder, judged.run, one, stories).complete)
    if judged.judging and (own := next(complete, None)):
        why = f"lack this one's newer {own.name}. Judge them the same way to use that."
        if pins or comparison_key(own) in older:
            why = f"{'are pinned to it' if pins else 'used it last'}. This one's newer judging is {own.name}."
        judged.passed_over = own.name
        judged.choice_note = f"The older judging {judged.judging.name} is used, because other runs here {why}"
    return judged


def _under_key(folder: RunFolder, key: str, window: int | None = None) -> JudgedRun:
    """The run under a judging with this `comparison_key`, with this window if it has the choice."""
    judgings = folder.judgings()
    alike = sorted(
        (one for one in judgings if comparison_key(one) == key), key=lambda one: one.window == window
    )
    return _best_of(folder, alike or judgings)


def _most_shared(held: Sequence[dict[str, tuple[str, int, bool]]]) -> list[str]:
    """The `comparison_key` that the most runs (two or more) have been judged on, newest first."""
    counts = Counter(key for own in held for key in own)
    most = max([2, *counts.values()])
    shared = [key for key, count in counts.items() if count == most]
    return sorted(shared, key=lambda key: max(own[key] for own in held if key in own), reverse=True)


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
    method, models = method_for(judging, run), Stored(folder)
    result = JudgedRun(folder, run, judging, [JudgedStory(story) for story in stories])
    for judged in result.stories:
        wanted = method.parts(judged.story)
        for part in wanted:
            found = read(method.verdict(models, judged.story, part))
            if isinstance(found, Verdict):
                judged.verdicts[part] = found
            elif found != NOT_ASKED:
                judged.failures[part] = found
        if judged.story.complete and len(judged.verdicts) == len(wanted):
            judged.score = method.story_score({part: one.score for part, one in judged.verdicts.items()})
    result.served, result.token_limits = frozenset(models.served), frozenset(models.token_limits)
    return result


def _panel(folder: RunFolder, run: Run, judging: Judging, stories: Sequence[Story]) -> JudgedRun:
    """Load a panel. Its verdict is its members' mean, and exists only where every member has one."""
    members = [
        _judged(folder, run, j, stories)
        for j in folder.judgings()
        if j.name in judging.members and not j.members
    ]
    result = JudgedRun(folder, run, judging, [JudgedStory(story) for story in stories], members)
    result.served = frozenset(fact for member in members for fact in member.served)
    result.token_limits = frozenset(limit for member in members for limit in member.token_limits)
    if len(members) < len(judging.members):
        return result
    names = [member.judging.judge.name for member in members if member.judging]
    for judged, *views in zip(result.stories, *(member.stories for member in members), strict=True):
        for view in views:
            judged.failures |= view.failures
        for part in views[0].verdicts:
            if all(part in view.verdicts for view in views):
                judged.verdicts[part] = panel_verdict(names, [view.verdicts[part] for view in views])
        scores = [view.score for view in views if view.score is not None]
        judged.score = statistics.fmean(scores) if len(scores) == len(views) else None
    return result
