"""Why a model's stories fall off, from the branches that are stored. Nothing here writes or calls."""

from collections.abc import Iterator, Sequence

from longform.branch import falls
from longform.branch.candidates import Branches, stored_branches
from longform.branch.commands import SAMPLES, address_flags, branch_commands, run_command
from longform.branch.evidence import Evidence, Lacking, OtherModel, gather, is_by
from longform.branch.falls import FEWEST_PREMISES, Fall
from longform.branch.judges import joint_terms
from longform.branch.record import Branching
from longform.branch.sound import sound_run
from longform.branch.source import Source, passing_over
from longform.display.wording import interval, number, with_interval
from longform.messages import Record
from longform.providers.families import canonical_name
from longform.store.folder import RunFolder
from longform.store.locate import short_name

FAR_LONGER = 2.0
"""A history so many times longer or shorter than the model's own does not test it at the same length."""
LONGER = 1.25

_FINDINGS: dict[falls.Name, str] = {
    "history": "Its own earlier text drags {model} down.",
    "length": "Length drags {model} down, whoever wrote the story so far.",
    "both": "Both length and its own earlier text drag {model} down.",
    "neither": "{model} holds its level, so there is no fall to explain.",
}


class Cause(Record):
    model: str
    cause: falls.Name
    summary: str
    own_run: str | None = None
    sound_run: str | None = None
    early_chapter: int | None = None
    late_chapter: int | None = None
    own_fall: Fall | None = None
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
    goal = "To learn whether its own earlier text or length drags it down, have it continue sound stories:"
    return f"{goal} {_steps(own, sound, branch_commands(own, sound))}"


def causes_in(source: Source, only: Branching | None = None) -> list[Cause]:
    """With `only`, the causes of that writer under that judge and rubric."""
    runs = [source, *source.siblings]

    def wanted(one: Branching) -> bool:
        return not only or (_writer(one), joint_terms(one.judgings)) == (
            _writer(only),
            joint_terms(only.judgings),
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
        summary = f"The stories of {own.name} have one chapter, so there is no fall to explain."
        return Cause(model=model, cause="unclear", summary=summary, own_run=own.name)
    if not trials:
        return _unclear(own, "it has continued only its own stories", sound_run(own), own_branchings[-1])
    found = [_from_trial(own, trial, [one.source.name for one in trials]) for trial in reversed(trials)]
    settled = [one for one in found if one.cause != "unclear"]
    if len({one.cause for one in settled}) > 1:
        each = ", and ".join(f"{one.cause} on {one.sound_run}" for one in settled)
        summary = f"The branches disagree on why {model} falls: they find {each}."
        notes = [one.summary for one in settled]
        return Cause(model=model, cause="unclear", summary=summary, own_run=own.name, notes=notes)
    return max(settled or found, key=lambda one: one.difference.premises if one.difference else 0)


def _from_trial(own: Source, trial: Branches, tried: Sequence[str]) -> Cause:
    sound, branching, model = trial.source, trial.branching, short_name(own.run.writer)
    try:
        evidence = gather(own, trial)
    except OtherModel as why:
        return _unclear(own, str(why), sound, branching.model_copy(update={"run_id": own.run_id or "again"}))
    except Lacking as why:
        return _unclear(
            own, str(why), sound if _could_serve(own, sound) else sound_run(own, tried), branching
        )
    own_fall, sound_fall = falls.fall(evidence.own), falls.fall(evidence.sound)
    difference = falls.excess(evidence.own, evidence.sound)
    cause = falls.name_cause(own_fall, sound_fall, difference)
    known = {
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
            f"The stored stories of {own.name} fall by {_shown(stored)} points, but the same chapters "
            f"written again do not: {_shown(own_fall)}. So the model, its settings or the turns differ."
        )
        return Cause(model=model, cause="unclear", summary=summary, own_run=own.name).model_copy(update=known)
    figures = (
        f"from chapter {evidence.early} to {evidence.late} it falls {number(own_fall.points)} points "
        f"(95% interval {interval(own_fall.ci)}) on its own stories and {_shown(sound_fall)} when it "
        f"continues {sound.name}, a difference of {_shown(difference)} over {difference.premises} premises"
    )
    known |= {"sound_fall": sound_fall, "difference": difference, "notes": list(_notes(own, sound, evidence))}
    if cause == "unclear":
        most = max(count for chapters in branching.samples.values() for count in chapters.values())
        found = figures if own_fall.is_real else f"it has no clear fall of its own, since {figures}"
        return _unclear(own, found, sound, branching, 2 * max(most, SAMPLES)).model_copy(update=known)
    summary = f"{_FINDINGS[cause].format(model=model)} F{figures[1:]}."
    return Cause(model=model, cause=cause, summary=summary, own_run=own.name).model_copy(update=known)


def _could_serve(own: Source, sound: Source) -> bool:
    long_enough = (one for one in sound.stories.values() if len(one.chapters) >= own.chapters)
    return len({story.premise_key for story in long_enough}) >= FEWEST_PREMISES


def _unfit(evidence: Evidence, sound: str, cause: falls.Name) -> str | None:
    """Why these stories cannot bear out this cause, if they cannot."""
    late, flaw = evidence.late, falls.unsound(evidence.history, evidence.own)
    if flaw == "falls":
        fall = _shown(falls.fall(evidence.history))
        return f"{sound} is no sound history, since it falls itself, by {fall} points up to chapter {late}"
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


def _shown(fall: Fall) -> str:
    return with_interval(fall.points, fall.ci)


def _notes(own: Source, sound: Source, evidence: Evidence) -> Iterator[str]:
    if evidence.late_only:
        yield (
            f"No early chapter of {sound.name} was branched, so both falls start from the model's own "
            f"chapter {evidence.early}. Branching that too would rule out a better or worse plan."
        )
    if not 1 / LONGER <= evidence.length <= LONGER:
        yield (
            f"What it was shown of {sound.name} before chapter {evidence.late} is {evidence.length:.1f} "
            "times as long as its own text, so the two are not tested at quite the same length."
        )
    if own.run.writer.provider == "imported":
        yield f"{own.name} was imported, so only its name says that the same model wrote the branches."


def _unclear(own: Source, why: str, sound: Source | None, tried: Branching, samples: int = SAMPLES) -> Cause:
    model, commands = short_name(own.run.writer), branch_commands(own, sound, tried, samples)
    if len({story.premise_key for story in own.stories.values()}) < FEWEST_PREMISES:
        steps = (
            f"First give {own.name} {FEWEST_PREMISES} premises or more, with a higher --limit, and then run"
        )
    else:
        steps = "For more evidence, run"
    summary = f"The branches show no cause for {model} yet: {why}."
    return Cause(
        model=model,
        cause="unclear",
        summary=f"{summary} {steps} {_steps(own, sound, commands, tried)}",
        own_run=own.name,
        commands=commands,
    )


def _steps(own: Source, sound: Source | None, commands: Sequence[str], tried: Branching | None = None) -> str:
    steps = " and ".join(f"`{command}`" for command in commands)
    if flags := address_flags(own):
        steps += f", adding {' and '.join(flags)}"
    if own.run.writer.provider == "imported" and not tried:
        steps += ", with the model's provider before its name or its server in --test-url"
    if sound is None:
        steps += (
            f", where SOUND_RUN is a stronger model's run, or imported books, with {FEWEST_PREMISES} or more "
            f"stories that hold their level for {own.chapters} chapters"
        )
    return f"{steps}."


def _without_own_run(source: Source, branching: Branching) -> Cause:
    model, command = short_name(branching.writer), run_command(source, branching)
    summary = (
        f"No run of {model}'s own lies beside {source.name}, so its branches have nothing to be compared "
        f"with. Write one with `{command}`."
    )
    return Cause(model=model, cause="unclear", summary=summary, sound_run=source.name, commands=[command])
