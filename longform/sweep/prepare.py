"""Checking every run of a sweep, and finding what remains of it. Nothing here writes or calls."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from longform.calls.caller import Caller
from longform.calls.config import ModelConfig
from longform.calls.job import Job, Tally
from longform.calls.spend import spend
from longform.errors import InputError
from longform.providers.routing import ROUTING, VENDORS, role_endpoint, vendor_at
from longform.store.folder import RunFolder
from longform.stories.plan import RunPlan
from longform.sweep.file import Sweep, SweepEntry
from longform.sweep.naming import blaming, name_runs
from longform.sweep.pipelines import check_modules_apart

log = logging.getLogger(__name__)

CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_PASSED_ON = (
    *("HF_TOKEN", "HF_HOME", "HF_HUB_CACHE", "HF_ENDPOINT", "HF_HUB_OFFLINE", "TIKTOKEN_CACHE_DIR"),
    *("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"),
    *_PROXIES,
    *map(str.lower, _PROXIES),
    *CERTIFICATES,
)
"""A worker gets these where they are set here, and otherwise keeps its node's own."""


@dataclass(frozen=True)
class PreparedRun:
    entry: SweepEntry
    folder: RunFolder
    plan: RunPlan
    tally: Tally
    """What the progress view counts until the run begins."""
    busy: list[ModelConfig]
    """The models that have work."""
    expected_usd: float

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def endpoint(self) -> str:
        """A key that is equal for runs whose writers share a server. Checkpoints share this machine."""
        writer = self.plan.writer
        if writer is None:
            return ""
        if writer.model.provider == "endpoint" and writer.url:
            return role_endpoint("test", writer.url, writer.key_variable).base_url
        return writer.model.provider


def prepare(sweep: Sweep) -> list[PreparedRun]:
    runs = [_prepare(entry) for entry in name_runs(sweep.entries)]
    check_modules_apart([entry.options.pipeline for entry in sweep.entries])
    # A run that finished its redo before an interruption must not begin another when the sweep resumes.
    samples = {run.name: run.plan.methods[0].judging.sample for run in runs if run.entry.options.redo_judging}
    ahead = {name for name, sample in samples.items() if sample > min(samples.values())}
    if ahead:
        log.info("Not judging these again until the others catch up: %s.", ", ".join(sorted(ahead)))
    return [_prepare(r.entry.with_options(redo_judging=False)) if r.name in ahead else r for r in runs]


def check_ready(runs: list[PreparedRun]) -> None:
    """Find a missing key or price in the last run before the first one is paid for."""
    check_keys_apart([run.plan.writer for run in runs if run.plan.writer])
    for run in runs:
        with blaming(run.entry):
            for config in run.busy:
                check_key(config)
                Caller(Job(), config, run.entry.options).check()


def already_spent(runs: list[PreparedRun]) -> float:
    spent = [spend(run.folder.billable(), run.plan.configs) for run in runs]
    for warning in dict.fromkeys(warning for one in spent for warning in one.budget_warnings):
        log.warning(warning)
    return sum(one.at_most for one in spent)


def _prepare(entry: SweepEntry) -> PreparedRun:
    with blaming(entry):
        task = entry.task()
        dry = task.forecast(is_shown=False)
    calls, tally = dry.forecast.calls, dry.job.tally
    tally.calls.total = calls.total()
    cost = sum(role.cost_usd or 0.0 for role in dry.forecast.roles())
    return PreparedRun(entry, task.folder, task.plans[0], tally, list(calls), cost)


def check_key(config: ModelConfig) -> None:
    variable = config.key_variable
    if not (variable and config.model.provider == "endpoint" and config.url):
        return
    for name, vendor in VENDORS.items():
        if variable in vendor.key_variables and vendor_at(config.url) != name:
            raise InputError(f"{variable} goes only to {name}. Name another variable in test_key_env.")
    if not os.environ.get(variable, "").strip():
        raise InputError(f"test_key_env names {variable}, which is not set. Set it, or put it in .env.")


def check_keys_apart(writers: Sequence[ModelConfig]) -> None:
    """Refuse a sweep that could send a host another's key, or bill a vendor's usual key for a named one."""
    served = [config for config in writers if config.model.provider == "endpoint"]
    hosts = sorted(
        {urlsplit(config.url or "").hostname or "" for config in served if not config.key_variable}
    )
    if len(hosts) > 1 and os.environ.get("TEST_API_KEY", "").strip():
        raise InputError(
            f"TEST_API_KEY would be sent to both {hosts[0]} and {hosts[1]}. Name each one's variable in "
            'test_key_env and unset it, or if they do share it, write test_key_env = "TEST_API_KEY".'
        )
    used = {None, *(config.key_variable for config in served)}
    for config in writers:
        if config.model.provider in VENDORS and config.key_variable not in used:
            usual = VENDORS[config.model.provider].key_variables
            if config.key_variable not in usual:
                raise InputError(
                    f"test_key_env names {config.key_variable}, but {config.model.name} would be paid for "
                    f"with {usual[0]}. Remove test_key_env, or give a test_url and a model without a prefix."
                )


def for_worker(entry: SweepEntry) -> dict[str, str | None]:
    """What another machine needs in order to route the entry's calls as this one would."""
    if_set = [name for name in (entry.test_key_env, *_PASSED_ON) if name and name in os.environ]
    return {name: os.environ.get(name) for name in (*ROUTING, *if_set)}
