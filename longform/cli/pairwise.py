"""`longform compare --pairwise`. It is imported only when that flag is given."""

from collections.abc import Sequence

from longform.calls.job import Job
from longform.cli.flags import Format
from longform.cli.paying import end, run_job, show_estimate
from longform.cli.shell import say
from longform.judging.pairwise_matches import entrants_of
from longform.report import terminal
from longform.report.pairwise_text import pairwise_text
from longform.results.pairwise import score_order, summarise_contest
from longform.store.folder import RunFolder
from longform.work.pairwise import play
from longform.work.pairwise_options import PairwiseOptions
from longform.work.pairwise_plan import forewarning, plan_schedule


def head_to_head(folders: Sequence[RunFolder], options: PairwiseOptions, form: Format, dry_run: bool) -> None:
    entrants = entrants_of(folders)
    seeds = score_order(folders, list(entrants)) if len(folders) > 2 else []
    if dry_run:
        schedule = plan_schedule(entrants, options, seeds)
        matches, more = schedule.foreseen()
        estimate = schedule.estimate(matches)
        show_estimate(estimate, form)
        say(forewarning(matches, more))
        return
    job = Job()
    contest, played = run_job(job, lambda: play(job, entrants, options, seeds))
    found = summarise_contest(contest, played, options.length_margin)
    if job.stopped and job.stopped[0] != "budget" and found.missing:
        end(job, complete=False)
    if form is Format.json:
        print(terminal.as_json(found))
    else:
        terminal.show(*pairwise_text(found))
    # A stop between rounds leaves no gap, and yet matches may remain.
    end(job, complete=not (found.missing or job.stopped))
