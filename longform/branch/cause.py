"""Why a model's stories fall off, from the branches that are stored. Nothing here writes or calls."""

from collections.abc import Iterator, Sequence

from longform.branch import falls
from longform.branch.candidates import Branches, stored_branches
from longform.branch.commands import SAMPLES, branch_commands, run_command
from longform.branch.evidence import (
    Candidates,
    Evidence,
    Lacking,
    OtherModel,
    OtherSettings,
    gather,
    is_by,
    unseeded,
)
from longform.branch.falls import FEWEST_PREMISES, Fall
from longform.branch.judges import panel_key
from longform.branch.record import Branching
from longform.branch.sound import sound_run
from longform.branch.source import Source, passing_over
from longform.display.wording import interval, number, with_rubric
from longform.messages import Record
from longform.providers.families import canonical_name
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.stories.change_text import change_interval, change_of, moves
from longform.stories.commands import ADDRESSES
from longform.stories.judged import load_judged
from longform.stories.more_stories import more_stories
from longform.stories.notes import carries_no_signal

FAR_LONGER = 2.0
"""A history so many times longer or shorter than the model's own does not test it at the same length."""
LONGER = 1.25

_FINDINGS: dict[falls.Name, str] = {
    "history": "Its own earlier text drags {model} down.",
    "length": "Length drags {model} down, whoever wrote the story so far.",
    "both": "Both length and its own earlier text drag {model} down.",
    "neither": "{model} holds its level, so there is no drop to explain.",
}
_OWN: dict[Candidates, str] = {
    "none": "on its own stories",
    "pooled": "on its own stories, counting its candidates there,",
    "alone": "when it writes those two chapters of its stored stories again,",
}


class Cause(Record):
    model: str
    cause: falls.Name
    summary: str
    own_run: str | None = None
    sound_run: str | None = None
    early_chapter: int | None = None
    late_chapter: int | None = None
    judge_model: str | None = None
    rubric: str | None = None
    """With `judge_model`, what every fall here is measured by."""
    own_fall: Fall | None = None
    own_candidates: Candidates | None = None
    """Whether `own_fall` is of the stored chapters, of those with its candidates, or of those alone."""
    sound_fall: Fall | None = None
    """The model's fall when it continues `sound_run`."""
    difference: Fall | None = None
    """`own_fall` less `sound_fall`."""
    history_fall: Fall | None = None
    """The fall of `sound_run`'s own chapters."""
    commands: list[str] = []
    """What would supply the missing evidence. `summary` has them too."""
    notes: list[str] = []


def causes(folder: RunFolder) -> list[Cause]:
    """The run's own model first, then each other model that was branched from it. Empty without branches."""
    source = Source(folder)
    return [] if source.run.is_benchmark else causes_in(source)


def advice(folder: RunFolder) -> str:
    """What to run to find the cause of the run's fall. Empty if it has no model, or no later chapter."""
    own = Source(folder)
    if own.run.kind != "stories" or own.chapters < 2:
        return ""
    sound = sound_run(own)
    goal = "To learn if its own text or length drags it down, have it continue sound stories"
    unrouted = own.run.writer.provider == "imported"
    return goal + _steps(branch_commands(own, sound), own.chapters, unrouted=unrouted)


def causes_in(source: Source, only: Branching | None = None) -> list[Cause]:
    """With `only`, the causes of that writer under that judge and rubric."""
    runs = [source, *source.siblings]

    def wanted(one: Branching) -> bool:
        return not only or (_writer(one), panel_key(one.judgings)) == (
            _writer(only),
            panel_key(only.judgings),
        )

    def trials(own: Source) -> list[Branches]:
        found = []
        for run in runs:
            with passing_over(run):
                if run is not own:
                    found += stored_branches(run, lambda one: wanted(one) and is_by(one, own, runs))
        return found

    here = [one.branching for one in stored_branches(source, wanted)]
    own = [one for one in here if is_by(one, source, [source])]
    elsewhere = trials(source)
    found = [_diagnosis(source, elsewhere, own)] if elsewhere or own else []
    for branching in {_writer(one): one for one in here if one not in own}.values():
        theirs = []
        for run in source.siblings:
            with passing_over(run):
                if is_by(branching, run, runs):
                    theirs.append(_diagnosis(run, trials(run), [branching]))
        settled = [one for one in theirs if one.cause != "unclear"]
        found += settled or theirs[:1] or [_without_own_run(source, branching)]
    return found


def _writer(branching: Branching) -> tuple[str, str | None]:
    return canonical_name(branching.writer), branching.run_id


def _diagnosis(own: Source, trials: Sequence[Branches], own_branchings: Sequence[Branching]) -> Cause:
    """One finding from all that the model has continued."""
    model = short_name(own.run.writer)
    if own.chapters < 2:
        summary = f"The stories of {own.name} have one chapter, so there is no drop to explain."
        return Cause(model=model, cause="unclear", summary=summary, own_run=own.name)
    if not trials:
        tried = _as_written(own, own_branchings[-1])
        return _unclear(own, "it has continued only its own stories", sound_run(own), tried)
    found = [_from_trial(own, trial, [one.source.name for one in trials]) for trial in reversed(trials)]
    settled = [one for one in found if one.cause != "unclear"]
    if len({one.cause for one in settled}) > 1:
        each = ", and ".join(f"{one.cause} on {one.sound_run}" for one in settled)
        summary = f"The branches disagree on why {model} drops: they find {each}."
        notes = [one.summary for one in settled]
        return Cause(model=model, cause="unclear", summary=summary, own_run=own.name, notes=notes)
    return max(settled or found, key=lambda one: one.difference.premises if one.difference else 0)


def _from_trial(own: Source, trial: Branches, tried: Sequence[str]) -> Cause:
    sound, branching, model = trial.source, trial.branching, short_name(own.run.writer)
    if any(map(carries_no_signal, branching.judgings)):
        summary = f"The branches show no cause for {model}: a judge this small carries no signal."
        return Cause(model=model, cause="unclear", summary=summary, own_run=own.name)
    try:
        evidence = gather(own, trial)
    except OtherModel as why:
        return _unclear(own, str(why), sound, branching.model_copy(update={"run_id": own.run_id or "again"}))
    except Lacking as why:
        like = _as_written(own, branching) if isinstance(why, OtherSettings) else branching
        return _unclear(own, str(why), sound if _could_serve(own, sound) else sound_run(own, tried), like)
    own_fall, sound_fall = falls.fall(evidence.own), falls.fall(evidence.sound)
    difference = falls.excess(evidence.own, evidence.sound)
    cause = falls.name_cause(own_fall, sound_fall, difference)
    judge, rubric = branching.judge_name, branching.judgings[0].rubric_name
    known = {
        "judge_model": judge,
        "rubric": rubric,
        "own_candidates": evidence.candidates,
        "sound_run": sound.name,
        "early_chapter": evidence.early,
        "late_chapter": evidence.late,
        "own_fall": own_fall,
        "history_fall": falls.fall(evidence.history),
    }
    if own_fall.is_real and (flaw := _unfit(evidence, sound.name, cause)):
        return _unclear(own, flaw, sound_run(own, tried), branching).model_copy(update=known)
    if cause == "neither" and not own.run.has_turns and (stored := falls.fall(evidence.originals)).is_real:
        summary = (
            f"The stored stories of {own.name} drop {_points(stored)}, but the same chapters "
            f"written again do not: the score {_moves(own_fall)}. Both are as {judge} judges them with "
            f"the {rubric} rubric. So the model, its settings or the turns differ."
        )
        return Cause(model=model, cause="unclear", summary=summary, own_run=own.name).model_copy(update=known)
    figures = (
        f"from chapter {evidence.early} to {evidence.late} it {_moves(own_fall)} "
        f"{_OWN[evidence.candidates]} and {_moves(sound_fall)} when it continues {sound.name}, a difference "
        f"of {_points(difference)} over {difference.premises} premises, with 95% intervals, as judged by "
        f"{with_rubric(judge, rubric)}"
    )
    known |= {"sound_fall": sound_fall, "difference": difference, "notes": list(_notes(own, trial, evidence))}
    if cause == "unclear":
        most = max(count for chapters in branching.samples.values() for count in chapters.values())
        whose = "its candidates show" if evidence.candidates == "alone" else "these two chapters show"
        found = figures if own_fall.is_real else f"{whose} no clear drop, since {figures}"
        return _unclear(own, found, sound, branching, 2 * max(most, SAMPLES)).model_copy(update=known)
    summary = f"{_FINDINGS[cause].format(model=model)} F{figures[1:]}."
    return Cause(model=model, cause=cause, summary=summary, own_run=own.name).model_copy(update=known)


def _as_written(own: Source, tried: Branching) -> Branching:
    """`tried`, with the run's own writer and settings where those are known."""
    if own.run.writer.provider == "imported":
        return tried
    alike = not own.run.has_turns or unseeded(tried.sampler) == unseeded(own.run.sampler)
    return tried.model_copy(
        update={"writer": own.run.writer, "sampler": tried.sampler if alike else own.run.sampler}
    )


def _could_serve(own: Source, sound: Source) -> bool:
    long_enough = (one for one in sound.stories.values() if len(one.chapters) >= own.chapters)
    return len({story.premise_key for story in long_enough}) >= FEWEST_PREMISES


def _unfit(evidence: Evidence, sound: str, cause: falls.Name) -> str | None:
    """Why these stories cannot bear out this cause, if they cannot."""
    late, flaw = evidence.late, falls.unsound(evidence.history, evidence.own)
    if flaw == "falls":
        fall = _points(falls.fall(evidence.history))
        return f"{sound} is no sound history, since it drops itself, by {fall} up to chapter {late}"
    if flaw == "weak":
        theirs, ours = falls.late_level(evidence.history), falls.early_level(evidence.own)
        return (
            f"{sound} is no sound history, since it scores {theirs:.1f} where the model begins at {ours:.1f}"
        )
    if cause in ("history", "both") and falls.late_level(evidence.sound) <= falls.late_level(evidence.own):
        return f"its chapter {late} is no better in {sound} than in its own stories"
    times = f"{evidence.length:.1f}"
    too_short = cause in ("history", "both") and evidence.length < 1 / FAR_LONGER
    if too_short or (cause in ("length", "both") and evidence.length > FAR_LONGER):
        return f"what it was shown of {sound} before chapter {late} is {times} times as long as its own text"
    return None


def _moves(fall: Fall) -> str:
    return moves(change_of(fall.points), change_interval(fall.ci))


def _points(fall: Fall) -> str:
    return f"{number(fall.points)} points" + (f" ({interval(fall.ci)})" if fall.ci else "")


def _notes(own: Source, trial: Branches, evidence: Evidence) -> Iterator[str]:
    sound, ours, theirs = trial.source, own.run.writer, trial.branching.writer
    if evidence.late_only:
        yield (
            f"No early chapter of {sound.name} was branched, so both changes start from the model's own "
            f"chapter {evidence.early}. Branching that too would rule out a better or worse plan."
        )
    if not 1 / LONGER <= evidence.length <= LONGER:
        yield (
            f"What it was shown of {sound.name} before chapter {evidence.late} is {evidence.length:.1f} "
            "times as long as its own text, so the two are not tested at quite the same length."
        )
    if ours.provider == "imported":
        yield f"{own.name} was imported, so only its name says that the same model wrote the branches."
    elif ours.identity != theirs.identity:
        yield (
            f"{own.name} was written by {ours.provider}:{ours.name} and the branches by "
            f"{theirs.provider}:{theirs.name}, so only the name says that they are one model."
        )


def _unclear(own: Source, why: str, sound: Source | None, tried: Branching, samples: int = SAMPLES) -> Cause:
    model, commands = short_name(own.run.writer), branch_commands(own, sound, tried, samples)
    if (have := len({story.premise_key for story in own.stories.values()})) < FEWEST_PREMISES:
        judged = load_judged(own.folder)
        more = more_stories([judged], have, FEWEST_PREMISES - have)
        first = more.commands if more.adds_premises else ()
        commands = [*first, *commands]
        steps = f"{own.name} needs {FEWEST_PREMISES} premises or more. {'Run' if first else 'Then run'}"
    else:
        steps = "For more evidence, run"
    summary = f"The branches show no cause for {model} yet: {why}."
    return Cause(
        model=model,
        cause="unclear",
        summary=f"{summary} {steps}{_steps(commands, own.chapters)}",
        own_run=own.name,
        commands=commands,
    )


def _steps(commands: Sequence[str], chapters: int, *, unrouted: bool = False) -> str:
    """The end of a sentence: what the user must fill in, and then the commands."""
    words = {word for command in commands for word in command.split()}
    needed = ["the model's provider before its name, or its --test-url"] if unrouted else []
    if blanks := [word for word in ADDRESSES.values() if word in words]:
        needed.append(f"your server's address for {' and '.join(blanks)}")
    if "SOUND_RUN" in words:
        needed.append(
            f"a stronger model's run or imported books as SOUND_RUN, with {FEWEST_PREMISES} or more "
            f"stories that hold their level for {chapters} chapters"
        )
    given = f" (give {'; and '.join(needed)})" if needed else ""
    return f"{given}: {' and '.join(f'`{command}`' for command in commands)}."


def _without_own_run(source: Source, branching: Branching) -> Cause:
    model, command = short_name(branching.writer), run_command(source, branching)
    summary = (
        f"No run of {model}'s own lies beside {source.name}, so its branches have nothing to be compared "
        f"with. To write one, run{_steps([command], source.chapters)}"
    )
    return Cause(model=model, cause="unclear", summary=summary, sound_run=source.name, commands=[command])
