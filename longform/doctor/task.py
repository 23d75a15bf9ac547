"""`longform doctor`: a trial of each model. One that fails does not keep the others from being tried."""

from pathlib import Path

from longform.calls.budget import LocalBudget
from longform.calls.config import ModelConfig
from longform.calls.job import Job
from longform.calls.runner import Runner
from longform.calls.spend import spend
from longform.calls.task import Task
from longform.display.wording import counted
from longform.doctor.findings import findings, run_finding
from longform.doctor.result import Diagnosis, Finding
from longform.doctor.trial import Trial
from longform.errors import InputError
from longform.options import RunOptions
from longform.runs import run_task
from longform.store.folder import RunFolder


class DoctorTask(Task[Diagnosis]):
    """Its calls go to `scratch`, since a stored reply would say nothing of today's key or server."""

    resumes = False

    def __init__(self, options: RunOptions, scratch: Path) -> None:
        run = run_task(options)
        super().__init__(f"the check of {run.name}", [], options)
        self._forecast = run.forecast().forecast.estimate(run.name)
        plan = run.plans[0]
        self._spent = spend(run.attempts(), plan.configs).at_most
        unasked = plan.function and plan.function.setup.function.usage.asks is False
        used = (config for config in plan.configs if not (unasked and config.role == "writer"))
        configs = sorted(used, key=lambda config: config.role != "writer")
        self._trials = [Trial(plan, one, RunFolder(scratch / str(n))) for n, one in enumerate(configs)]
        self._findings: list[Finding] = []

    def plan(self) -> list[ModelConfig]:
        return [trial.plan()[0] for trial in self._trials]

    async def work(self, runner: Runner) -> bool:
        if not runner.pays:
            return all([await trial.work(runner) for trial in self._trials])
        cap = self.options.budget
        runner.job.budget = None if cap is None else LocalBudget(cap)
        for trial in self._trials:
            job = _TrialJob(runner.job)
            try:
                await trial.perform(job)
            except InputError as error:
                job.stop("fatal", str(error))
            if job.stopped and job.stopped[0] == "interrupted":
                runner.job.stop(*job.stopped)
                return False
            self._findings += findings(trial, job.stopped)
        self._findings.append(run_finding(self._forecast, cap, self._spent))
        if failed := sum(finding.status == "failed" for finding in self._findings):
            self.failure = f"{counted(failed, 'check')} failed."
        return True

    def result(self) -> Diagnosis:
        attempts = [attempt for trial in self._trials for attempt in trial.attempts()]
        spent = spend(attempts)
        return Diagnosis(
            ok=not self.failure,
            findings=self._findings,
            calls=sum(attempt.reply is not None for attempt in attempts),
            cost_usd=spent.total,
            maybe_billed_usd=spent.maybe,
        )


class _TrialJob(Job):
    """It shares the command's budget and Ctrl-C, and leaves its warnings to the findings."""

    def __init__(self, command: Job) -> None:
        super().__init__()
        self.budget = command.budget
        self._command = command

    def warn_once(self, message: str, topic: str | None = None) -> None:
        return

    def check(self) -> None:
        if self._command.stopped:
            self.stop(*self._command.stopped)
        super().check()
