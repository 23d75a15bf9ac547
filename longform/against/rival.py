"""The run to be set against: its judging, its premises, and what rules it out before anything is paid."""

import math
import shlex
import statistics
from collections.abc import Sequence
from dataclasses import replace

from longform.display.wording import counted, with_rubric
from longform.errors import InputError, LongformError, flag
from longform.judging.judgings import comparison_key
from longform.languages import ENGLISH, base_code
from longform.options import DEFAULT_JUDGE, RunOptions
from longform.stats.looks import FEWEST
from longform.store.folder import RunFolder
from longform.store.records import Judging, Run
from longform.stories.commands import address_flags, judge_flags, judgings_of
from longform.stories.judged import JudgedRun, load_judged
from longform.stories.more_stories import failed_premises, more_stories, premises_command
from longform.stories.notes import NO_SIGNAL, carries_no_signal
from longform.stories.result import Cost
from longform.stories.rivals import writing_differences, writing_of
from longform.stories.scores import differences, on_common_criteria, scores_of
from longform.stories.text_notes import run_argument
from longform.story import Premise, Story
from slop.language import name_of


def usual_judgings(rival: JudgedRun, options: RunOptions) -> list[Judging]:
    """The judges to take as defaults. An imported one cannot be asked."""
    judgings = [one for one in judgings_of(rival) if one.judge.provider != "imported"]
    if judgings or options.judge_model:
        return judgings
    why = "was judged by another program" if rival.judging else "has not been judged"
    raise InputError(
        f"{rival.folder.name} {why}, so there is no judge to share with it. First run:\n"
        f"longform judge {run_argument(rival.folder)} --judge-model {DEFAULT_JUDGE}"
    )


def judged_alike(rival: JudgedRun, ours: Sequence[Judging]) -> JudgedRun:
    """The rival under the judge and rubric that this run will have."""
    if any(map(carries_no_signal, ours)):
        raise InputError(f"{NO_SIGNAL} So {flag('against')} could reach no answer.")
    wanted, folder = set(map(comparison_key, ours)), rival.folder
    if set(map(comparison_key, judgings_of(rival))) == wanted:
        return rival
    stored = {one.name: one for one in folder.judgings()}
    for judging in reversed(stored.values()):
        members = (stored[name] for name in judging.members or [judging.name] if name in stored)
        if set(map(comparison_key, members)) == wanted:
            return load_judged(folder, judging.name)
    theirs = rival.judging
    was = (
        f"was judged by {with_rubric(theirs.judge.name, theirs.rubric_name)}"
        if theirs
        else "has not been judged"
    )
    raise InputError(
        f"{folder.name} {was}, and this command's judge, settings or rubric differ, so their scores could "
        f"not be compared. Leave out the flags that set them, or first run:\n{judge_command(folder, ours)}"
    )


def judge_command(folder: RunFolder, judgings: Sequence[Judging]) -> str:
    words = [*judge_flags(judgings, folder), *address_flags("judge", (one.judge for one in judgings))]
    return f"longform judge {run_argument(folder)} {shlex.join(words)}"


def in_common(rival: JudgedRun, asked: Sequence[Premise], options: RunOptions) -> list[Premise]:
    """Those of `asked` that the rival has scored. It must have at least half."""
    usable = {one.story.premise_key for one in rival.scored} - failed_premises(rival)
    common = [premise for premise in asked if premise.key in usable]
    if len(common) >= max(FEWEST, len(asked) / 2):
        return common
    name, written = rival.folder.name, {one.story.premise_key for one in rival.stories if one.story.complete}
    if len(asked) < FEWEST and options.limit == 1:
        raise InputError(f"{flag('against')} needs {FEWEST} premises or more. Raise {flag('limit')}.")
    mend: str | None
    if len(asked) < FEWEST:
        mend = next(iter(more_stories([rival], len(common), 12 - len(common)).commands), None)
    elif all(premise.key in written for premise in asked):
        mend = judge_command(rival.folder, judgings_of(rival))
    else:
        mend = premises_command(rival, asked, options.prompts or rival)
    own = f"Leave out {flag('prompts')} to use its own. " * bool(options.prompts and len(usable) >= FEWEST)
    advice = f"To give it more, first run:\n{mend}" if mend else "`longform run` cannot add to it."
    raise InputError(
        f"{name} has a score on {len(common)} of the {counted(len(asked), 'premise')} asked for, which is "
        f"too few to set this run against. {own}{advice}"
    )


def require_same_language(rival: JudgedRun, run: Run) -> None:
    """A rival that was led to its language by its premises alone will lead this run there too."""
    ours, theirs = base_code(run.language) or ENGLISH, scores_of(rival).language
    if ours != theirs and (run.language or rival.run.language or rival.run.pipeline is None):
        raise InputError(
            f"{rival.folder.name} is in {name_of(theirs)}, and this run would be in {name_of(ours)}, so "
            f"their scores could not be compared. Give {flag('language', rival.run.language or theirs)}."
        )


def require_same_guides(rival: JudgedRun, ours: Sequence[Judging], premises: Sequence[Premise]) -> None:
    """A method that draws up criteria for each premise must use the rival's."""
    ids = {premise.key: premise.id for premise in rival.run.premises}
    theirs = judgings_of(rival)[0].guides
    if any(ours[0].guides.get(one.id) != theirs.get(ids[one.key]) for one in premises):
        raise InputError(
            f"{rival.folder.name} was judged against other criteria or references for each premise. Leave "
            f"out the flags that set them, or first run:\n{judge_command(rival.folder, ours)}"
        )


def written_apart(folder: RunFolder, run: Run, stories: Sequence[Story], rival: JudgedRun) -> tuple[str, ...]:
    """How this run's writing differs from the rival's, as far as is known yet."""
    free = Cost(
        writer_usd=None, judge_usd=None, calls=0, input_tokens=0, cached_input_tokens=0, output_tokens=0
    )
    a = writing_of(folder, run, stories, free)
    b = writing_of(rival.folder, rival.run, [one.story for one in rival.stories], free)
    asked, theirs = ((one.pipeline or {}).get("chapters") for one in (run, rival.run))
    if run.has_function and not a.stories and (asked == theirs or a.pipeline_hash != b.pipeline_hash):
        # A pipeline in Python chooses its own number of chapters, which only a finished story shows.
        a = a.model_copy(update={"chapter_range": b.chapter_range})
    names = [folder.name, rival.folder.name]
    if names[0] == names[1]:
        names[1] = rival.folder.path.as_posix()
    return tuple(writing_differences({names[0]: a, names[1]: b}))


def gaps(ours: JudgedRun, rival: JudgedRun, premises: Sequence[str], iterations: int) -> list[float]:
    """Our mean score less the rival's on each premise. NaN unless all our stories of it are scored."""
    counting = [one for one in ours.stories if one.story.iteration <= iterations]
    sides = [scores_of(replace(ours, stories=counting)), scores_of(rival)]
    if sides[0].scores and (unlike := differences(*sides)):
        raise LongformError(
            f"{ours.folder.name} and {rival.folder.name} turn out to differ in {'; '.join(unlike)}, so no "
            f"look is taken and no more is bought. `longform compare` says more."
        )
    a, b = (side.by_premise(side.scores) for side in on_common_criteria(sides))
    return [
        statistics.fmean(a[key]) - statistics.fmean(b[key])
        if len(a.get(key, ())) == iterations and key in b
        else math.nan
        for key in premises
    ]
