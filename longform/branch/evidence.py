"""Setting a model's own stories beside its candidates on another run's, where the two can be compared."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean, median
from typing import Literal

from longform.branch.candidates import Branch, Branches, stored_branches
from longform.branch.falls import FEWEST_PREMISES, Change, premises
from longform.branch.fork import Fork
from longform.branch.judges import Judges, panel_key
from longform.branch.record import Branching
from longform.branch.source import Source
from longform.calls.models import NOT_ASKED
from longform.calls.served import conflicts, served_in
from longform.display.wording import counted
from longform.judging.judgings import comparison_key
from longform.messages import Sampler
from longform.providers.families import canonical_name
from longform.store.disk import safe_name
from longform.store.records import Attempt
from longform.stories.judged import ENOUGH_SCORED
from longform.story import Story
from longform.words import count_words

Candidates = Literal["none", "pooled", "alone"]
"""What part the model's candidates on its own stories have in its own fall."""
Account = tuple[Judges, dict[str, Change], Candidates]


class Lacking(Exception):
    """The stored branches cannot be compared with the model's own run. Its text ends a sentence."""


class OtherSettings(Lacking):
    """They were not sampled as its own stories were."""


class OtherModel(Lacking):
    """They are by another model of the same name."""


@dataclass(frozen=True)
class Evidence:
    early: int
    late: int
    own: list[Change]
    """The model on its own stories."""
    originals: list[Change]
    """The same without its candidates."""
    sound: list[Change]
    """The model's candidates on the other run's stories."""
    history: list[Change]
    """Those stories themselves."""
    candidates: Candidates
    late_only: bool
    """The early scores in `sound` are the model's own run's, since no early chapter was branched."""
    length: float
    """The words that the model was shown before its late candidates, as a multiple of its own run's."""


def is_by(branching: Branching, own: Source, runs: Sequence[Source]) -> bool:
    """Whether the branches are by the model that wrote `own`. A server's name may stand for several."""
    name = canonical_name(own.run.writer)
    if own.run.kind == "manuscripts" or canonical_name(branching.writer) != name:
        return False
    if branching.run_id:
        return safe_name(branching.run_id) == own.run_id
    namesakes = sum(canonical_name(one.run.writer) == name for one in runs)
    return not (own.run.writer.provider == "endpoint" and own.run_id and namesakes > 1)


def gather(own: Source, trial: Branches) -> Evidence:
    """Raises `Lacking` unless `trial`, which is of another run, tests the model as `own` did."""
    _check_writer(own, trial)
    early, late, late_only = _chapters(own, trial)
    if late_only and not (own.run.has_turns and own.run.pipeline == trial.source.run.pipeline):
        raise Lacking(f"no early chapter of {trial.source.name} was branched")
    _check_failures(trial, [late] if late_only else [early, late])
    judges, ours, candidates = _own_changes(own, trial, early, late)
    _check_judges(own, judges, trial, (early, late))
    theirs = _changes_after(ours, trial, late) if late_only else _candidate_changes(trial, early, late)
    common = premises([*ours.values()]) & premises([*theirs.values()])
    if len(common) >= FEWEST_PREMISES:
        ours, theirs = ({k: v for k, v in side.items() if v.premise in common} for side in (ours, theirs))
    elif late_only:
        raise Lacking(f"no early chapter of {trial.source.name} was branched")
    stories = [trial.source.stories[name] for name in theirs]
    history = trial.judges.changes(stories, early, late)
    if len(history) < len(stories):
        raise Lacking(f"{trial.source.name}'s own chapters {early} and {late} lack verdicts from this judge")
    length = _relative_length(own, ours, trial, late)
    originals = judges.changes((own.stories[name] for name in ours), early, late) or ours
    return Evidence(
        early=early,
        late=late,
        own=[*ours.values()],
        originals=[*originals.values()],
        sound=[*theirs.values()],
        history=[*history.values()],
        candidates=candidates,
        late_only=late_only,
        length=length,
    )


def unseeded(sampler: Sampler) -> Sampler:
    return sampler.without_keys.model_copy(update={"seed": None})


def _check_writer(own: Source, trial: Branches) -> None:
    if own.run.has_turns and unseeded(own.run.sampler) != unseeded(trial.branching.sampler):
        raise OtherSettings(
            f"it continued {trial.source.name} with other sampler settings than {own.name} has"
        )
    ours = [one for one in own.folder.all_attempts() if one.role == "writer"]
    theirs = [one.attempt for branch in trial.all for one in branch.candidates if one.attempt]
    if mixed := conflicts(served_in([*ours, *theirs])):
        raise OtherModel(f"the server served {mixed[0]}")
    ours = [one for one in ours if one.model.identity == own.run.writer.identity]
    if own.run.writer.provider != "imported" and (unlike := _unsent(ours) ^ _unsent(theirs)):
        sides = own.name, f"the branches of {trial.source.name}"
        sent, unsent = sides if (setting := min(unlike)) in _unsent(theirs) else reversed(sides)
        raise OtherSettings(f"{setting} was sent for {sent}, and could not be for {unsent}")


def _unsent(attempts: Iterable[Attempt]) -> set[str]:
    """The settings that a model or its server did not take."""
    return {name for one in attempts if one.reply for name in one.reply.dropped} - {"seed"}


def _chapters(own: Source, trial: Branches) -> tuple[int, int, bool]:
    """The widest pair of an early and a late chapter with enough premises; or else a late one alone."""
    branched = sorted({branch.fork.chapter for branch in trial.all})
    lates = [k for k in reversed(branched) if max(1, 2 * own.chapters / 3) < k <= own.chapters]
    earlies = [k for k in branched if k <= max(2, math.ceil(own.chapters / 3))]
    if not lates:
        raise Lacking(
            f"{trial.source.name} was not branched in the last third of its {own.chapters} chapters"
        )
    pairs = [(early, late, False) for late in lates for early in earlies if early < late]
    most = 0
    for early, late, alone in [*pairs, *((1, late, True) for late in lates)]:
        count = len(premises([*_candidate_changes(trial, late if alone else early, late).values()]))
        if count >= FEWEST_PREMISES:
            return early, late, alone
        most = max(most, count)
    raise Lacking(
        f"the scored branches of {trial.source.name} cover {counted(most, 'premise')}, "
        f"and {FEWEST_PREMISES} are needed"
    )


def _check_failures(trial: Branches, chapters: Sequence[int]) -> None:
    """Candidates that fail are often the worst, so a mean of the rest would hide a fall."""
    for chapter in chapters:
        branches = _at(trial, chapter).values()
        scored = sum(len(branch.scores) for branch in branches)
        failed = sum(gap != NOT_ASKED for branch in branches for gap in branch.gaps)
        if scored < ENOUGH_SCORED * (scored + failed):
            raise Lacking(f"{failed} of {scored + failed} candidates for chapter {chapter} failed")


def _at(branches: Branches, chapter: int) -> dict[str, Branch]:
    return {one.fork.story.id: one for one in branches.all if one.fork.chapter == chapter}


def _candidate_changes(branches: Branches, early: int, late: int) -> dict[str, Change]:
    first, last = _at(branches, early), _at(branches, late)
    return {
        name: Change(one.fork.story.premise_key, fmean(first[name].scores), fmean(one.scores))
        for name, one in last.items()
        if one.scores and name in first and first[name].scores
    }


def _changes_after(own: dict[str, Change], trial: Branches, late: int) -> dict[str, Change]:
    """From the model's own early chapters to its late candidates on the same premises."""
    return {
        name: Change(one.premise, fmean(starts), one.late)
        for name, one in _candidate_changes(trial, late, late).items()
        if (starts := [ours.early for ours in own.values() if ours.premise == one.premise])
    }


def _own_changes(own: Source, trial: Branches, early: int, late: int) -> Account:
    """The fullest account of the model's own stories by the trial's judge and rubric."""
    found = max(_own_accounts(own, trial, early, late), key=lambda one: len(one[1]), default=None)
    count = len(premises([*found[1].values()])) if found else 0
    if not (found and count):
        raise Lacking(
            f"{own.name} and the branches of {trial.source.name} have no judge and rubric in common"
        )
    if count < FEWEST_PREMISES:
        raise Lacking(
            f"{own.name} is scored on {counted(count, 'premise')}, and {FEWEST_PREMISES} are needed"
        )
    return found


def _own_accounts(own: Source, trial: Branches, early: int, late: int) -> Iterator[Account]:
    """Those with the model's candidates on its own stories come first, since they are less noisy."""
    wanted, stories = panel_key(trial.branching.judgings), list(own.stories.values())
    others: list[Account] = []
    for branches in reversed(stored_branches(own, lambda one: panel_key(one.judgings) == wanted)):
        changes, branching = branches.judges.changes(stories, early, late), branches.branching
        same = branching.writer.identity == trial.branching.writer.identity and is_by(branching, own, [own])
        if not same or unseeded(branching.sampler) != unseeded(trial.branching.sampler):
            others.append((branches.judges, changes, "none"))
            continue
        if not (again := _candidate_changes(branches, early, late)):
            yield branches.judges, changes, "none"
        elif own.run.has_turns:
            pooled = {name: _pooled(branches, name, early, late) for name in again}
            yield branches.judges, changes | pooled, "pooled"
        else:
            yield branches.judges, again, "alone"
    yield from others
    stored = [judging for judging in reversed(own.folder.judgings()) if not judging.members]
    for judgings in product(*([one for one in stored if comparison_key(one) == name] for name in wanted)):
        judges = Judges(own, judgings)
        yield judges, judges.changes(stories, early, late), "none"


def _pooled(branches: Branches, story: str, early: int, late: int) -> Change:
    """An original is one more sample of its own model, if it was asked in the same words."""
    first, last = (_at(branches, chapter)[story] for chapter in (early, late))
    scores = (
        [v.score for v in (one.original, *one.candidates) if v.score is not None] for one in (first, last)
    )
    return Change(last.fork.story.premise_key, *map(fmean, scores))


def _check_judges(own: Source, ours: Judges, trial: Branches, chapters: Sequence[int]) -> None:
    """Beyond their names and settings, the two sides' judges must give scores that can be compared."""
    theirs, both = trial.judges, f"{own.name} and the branches of {trial.source.name}"
    if mixed := conflicts(frozenset(ours.reader.served | theirs.reader.served)):
        raise Lacking(f"the judge of {both} was not one model: the server served {mixed[0]}")
    ids = {premise.key: premise.id for premise in trial.source.run.premises}
    for a, b in zip(ours.judgings, theirs.judgings, strict=True):
        guides = ((a.guides.get(p.id), b.guides.get(ids.get(p.key, ""))) for p in own.run.premises if p.text)
        if any(one and other and one != other for one, other in guides):
            raise Lacking(f"{both} were judged against different {a.method} guides")
        if a.window != b.window and _abridged(own, ours, trial, chapters):
            raise Lacking(f"{both} were cut to fit different windows of the judge")


def _abridged(own: Source, ours: Judges, trial: Branches, chapters: Sequence[int]) -> bool:
    shown = [(ours, story, c.number) for story in own.stories.values() for c in story.chapters]
    shown += [(trial.judges, one.story, b.fork.chapter) for b in trial.all for one in b.candidates]
    return any(judges.abridged(story, chapter) for judges, story, chapter in shown if chapter in chapters)


def _relative_length(own: Source, ours: Iterable[str], trial: Branches, late: int) -> float:
    """It goes by what the writer was shown, which `--context-tokens` may have cut on either side."""

    def shown(fork: Fork, attempt: Attempt) -> int:
        return sum(count_words(one.content) for one in fork.messages(attempt) if one.role == "assistant")

    def own_words(story: Story) -> int:
        if own.run.has_turns and (fork := Fork(own, trial.branching, story, late)).original:
            return shown(fork, fork.original)
        return sum(map(count_words, [*story.planning, *(c.text for c in story.chapters if c.number < late)]))

    theirs = (shown(b.fork, v.attempt) for b in _at(trial, late).values() for v in b.candidates if v.attempt)
    return max(median(theirs), 1) / max(median(own_words(own.stories[name]) for name in ours), 1)
