"""`longform compare --pairwise`. It is imported only when that flag is given."""

from collections.abc import Sequence

from longform.calls.job import Job
from longform.cli.flags import Format
from longform.cli.paying import end, run_job, show_estimate
from longform.cli.shell import say
from longform.display import terminal
from longform.pairwise.matches import compared_runs
from longform.pairwise.options import PairwiseOptions
from longform.pairwise.result import score_order, summarise_contest
from longform.pairwise.task import forewarning, plan_schedule, play
from longform.pairwise.text import pairwise_text
from longform.store.folder import RunFolder


def head_to_head(folders: Sequence[RunFolder], options: PairwiseOptions, form: Format, dry_run: bool) -> None:
    sides = compared_runs(folders)
    seeds = score_order(folders, list(sides)) if len(folders) > 2 else []
    if dry_run:
        schedule = plan_schedule(sides, options, seeds)
        matches, more = schedule.foreseen()
        estimate = schedule.estimate(matches)
        show_estimate(estimate, form)
        say(forewarning(matches, more))
        return
    job = Job()
    pairing, played = run_job(job, lambda: play(job, sides, options, seeds))
    found = summarise_contest(pairing, played, options.length_margin)
    if job.stopped and job.stopped[0] != "budget" and found.missing:
        end(job, complete=False)
    if form is Format.json:
        print(terminal.as_json(found))
    else:
        terminal.show(*pairwise_text(found))
    # A stop between rounds leaves no gap, and yet matches may remain.
    end(job, complete=not (found.missing or job.stopped))
