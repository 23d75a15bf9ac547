"""Paying for an audit's missing verdicts, and filing its record."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from longform.audit.findings import KIND, AuditRecord, AuditResult, SampledChapter
from longform.audit.options import AuditOptions
from longform.audit.probes import AuditPlan, Probe, plan_audit
from longform.audit.result import audit_result, kinship
from longform.calls.config import ModelConfig
from longform.calls.forecast import Forecast
from longform.calls.models import Models, Unit
from longform.calls.runner import DryRunner, Runner
from longform.calls.task import Task
from longform.display.wording import counted, dollars
from longform.hashing import digest
from longform.judging.fitting import fit_warning
from longform.judging.judgings import comparison_key
from longform.providers.tokens import count_tokens
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.store.records import Attempt

log = logging.getLogger(__name__)


class AuditTask(Task[AuditResult]):
    """`longform audit`. A unit is all that is asked about one story."""

    options: AuditOptions

    def __init__(self, folders: Sequence[RunFolder], options: AuditOptions) -> None:
        distinct = list({folder.path.resolve(): folder for folder in folders}.values())
        name = distinct[0].name if len(distinct) == 1 else f"{len(distinct)} runs"
        super().__init__(f"the audit of {name}", distinct, options)

    def plan(self) -> list[ModelConfig]:
        self._plan = plan_audit(self.folders, self.options)
        return [self._plan.runs[0].config]

    async def work(self, runner: Runner) -> bool:
        plan = self._plan
        by_story: dict[tuple[RunFolder, str], list[Probe]] = defaultdict(list)
        for probe in plan.unanswered():
            by_story[probe.place.run.folder, probe.place.story].append(probe)
        units = [Unit(folder, partial(_ask, probes)) for (folder, _), probes in by_story.items()]
        for warning in filter(None, map(_fit_warning, by_story.values())):
            runner.job.warn_once(warning, topic="window")
        if not runner.pays:
            return await runner.do(units)
        if units:
            for warning in kinship(plan):
                runner.job.warn_once(warning)
            await self._announce(units)
            await runner.do(units, begin=lambda busy: _save(plan, None))
        self._result = audit_result(plan)
        _save(plan, self._result)
        return not self._result.verdicts.missing

    def attempts(self) -> Iterator[Attempt]:
        return chain(self._plan.own_attempts(), *(folder.in_batches() for folder in self.folders))

    def result(self) -> AuditResult:
        return self._result

    async def _announce(self, units: Sequence[Unit]) -> None:
        dry = DryRunner(Forecast([self._plan.runs[0].config], self.options, count_tokens))
        await dry.do(units)
        left = dry.forecast.estimate(self.name)
        cost = f"about {dollars(left.cost_usd)} (modelled)"
        if not left.cost_usd:
            cost = "at an unknown price (see --judge-price)" if left.cost_usd is None else "at no charge"
        tokens = round(left.input_tokens + left.output_tokens, -3)
        log.info(
            "This audit needs %s and some %s tokens, %s.", counted(left.calls, "call"), f"{tokens:,}", cost
        )


def _fit_warning(probes: Sequence[Probe]) -> str | None:
    """The probes are of one story."""
    place, whole = probes[0].place, any(probe.part is None for probe in probes)
    if (method := place.run.method).judge.window:
        return None
    return fit_warning(place.run.config, method.longest_prompt(place.run.stories[place.story], whole=whole))


async def _ask(probes: Sequence[Probe], models: Models) -> list[float]:
    async with models.slot("judge"):
        return await models.gather(probe.score(models) for probe in probes)


def _save(plan: AuditPlan, result: AuditResult | None) -> None:
    chapters = [
        SampledChapter(run=place.run.folder.name, story=place.story, chapter=place.chapter or 0)
        for place in (pick.place for pick in plan.picks)
    ]
    compared = [ratings.name for ratings in plan.ratings]
    for audited in plan.runs:
        judging = audited.plan.judging.model_copy(update={"name": "", "created": ""})
        sampled = [chapter.model_dump() for chapter in chapters]
        code = digest(comparison_key(judging), judging.structured, sampled, compared)[:8]
        name = f"{short_name(judging.judge)}_{judging.rubric_name}_{code}"
        record = AuditRecord(
            judging=judging, chapters=chapters, result=result, across_chapters=plan.across_chapters
        )
        if _without_notes(audited.folder.document(KIND, name, AuditRecord)) != _without_notes(record):
            audited.folder.save_document(KIND, name, record)


def _without_notes(record: AuditRecord | None) -> object:
    """New wording alone does not change what is stored."""
    return record and record.model_dump(exclude={"result": {"notes"}})
