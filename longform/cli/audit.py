from typing import TYPE_CHECKING

from longform.audit.options import AuditOptions
from longform.cli.flags import DryRun, Format, FormatFlag, RunNames

if TYPE_CHECKING:
    from longform.stories.remaining import Estimate


def audit(
    runs: RunNames, options: AuditOptions, dry_run: DryRun = False, form: FormatFlag = Format.text
) -> None:
    """Find out whether a judge is good enough, with no human labels.

    It is shown sampled chapters as they are, damaged, and under other chapter numbers.
    """
    from longform.audit.plan import plan_audit
    from longform.audit.task import perform_audit
    from longform.audit.text import audit_summary
    from longform.calls.job import Job
    from longform.cli.paying import end, run_job, show_estimate
    from longform.display import terminal
    from longform.store.locate import find_run

    folders = [find_run(run, options.runs_dir) for run in runs]
    if dry_run:
        plan = plan_audit(folders, options)
        show_estimate(plan.estimate(plan.unanswered()), form)
        return
    job = Job()
    result = run_job(job, lambda: perform_audit(job, folders, options, _announce))
    complete = not result.verdicts.missing
    if job.stopped and job.stopped[0] != "budget" and not complete:
        end(job, complete=False)
    if form is Format.json:
        print(terminal.as_json(result))
    else:
        terminal.show(*audit_summary(result))
    end(job, complete=complete)


def _announce(left: "Estimate") -> None:
    from longform.cli.shell import say
    from longform.display.wording import counted, dollars

    cost = f"about {dollars(left.cost_usd)} (modelled)"
    if not left.cost_usd:
        cost = "at an unknown price (see --judge-price)" if left.cost_usd is None else "at no charge"
    tokens = left.input_tokens + left.output_tokens
    say(f"This audit needs {counted(left.calls, 'call')} and some {round(tokens, -3):,} tokens, {cost}.")
