"""Choosing a plan's judges and their judgings."""

from collections.abc import Sequence
from typing import Any, Protocol

from longform.calls.ledger import ModelConfig
from longform.calls.question import identity
from longform.errors import InputError
from longform.judging.judgings import choose_judging, coverage
from longform.judging.registry import method_for
from longform.messages import ModelId, Sampler
from longform.options import DEFAULT_JUDGE, JudgeCallOptions
from longform.providers import prices, routing
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.store.records import Judging, Run
from longform.stories.guides import find_guides
from longform.stories.method_choice import choose_method
from longform.stories.plan import Judge, Plan
from longform.writing.conversation import pipeline_of


def judge_seats(
    options: JudgeCallOptions, *, batched: bool = False, usual: ModelId | None = None
) -> list[ModelConfig]:
    """`usual` is the run's own judge, for when none is named. Its address never comes from the run."""
    url = routing.role_url("judge", options.judge_url)
    if usual and not options.judge_model:
        if usual.provider == "endpoint" and url is None:
            raise InputError(
                f"The run's judge, {usual.name}, was on its own endpoint. Give it with --judge-url."
            )
        models = [routing.identify(f"hf:{usual.name}", url) if usual.provider == "hf" else usual]
    else:
        models = [routing.identify(name, url) for name in options.judge_model or [DEFAULT_JUDGE]]
    return [ModelConfig("judge", model, url, options.judge_price, batched) for model in dict.fromkeys(models)]


def latest_judgings(folder: RunFolder, run: Run) -> list[Judging]:
    """The newest judging that got anywhere; for a panel, its members."""
    stored = {judging.name: judging for judging in folder.judgings()}
    groups = [
        [stored[name] for name in judging.members or [judging.name] if name in stored]
        for judging in reversed(stored.values())
    ]
    begun = (group for group in groups if any(coverage(folder, run, member)[0] for member in group))
    return next(begun, groups[0] if groups else [])


def add_judges(plan: Plan, latest: list[Judging], usual_rubric: dict[str, Any] | None = None) -> Plan:
    """What the options leave unsaid comes from `usual_rubric`, and then from the `latest` judgings."""
    options = plan.options
    method, rubric = choose_method(plan, latest[0] if latest else None, usual_rubric)
    ours = [] if options.judge_model else [j for j in latest if j.judge.provider != "imported"]
    precedents: list[Judging | None] = [*ours] or [None]
    wanted = []
    for earlier in precedents:
        sampler, structured = options.judge_sampler, options.judge_json
        if earlier and not (options.judge_extra or options.judge_reasoning_effort or options.judge_json):
            sampler, structured = earlier.sampler, earlier.structured
        # The method sets how the judge samples; the user adds only effort and extra fields.
        added = sampler.model_dump(include={"reasoning_effort", "extra"}, exclude_defaults=True)
        if method != "rubric":
            sampler = Sampler(**rubric["sampler"] | added)
        elif earlier and earlier.method != "rubric":
            sampler = options.judge_sampler.model_copy(update=added)
        for config in judge_seats(
            options, batched=bool(options.batch), usual=earlier.judge if earlier else None
        ):
            judging = Judging(
                judge=config.model,
                method=method,
                rubric=rubric,
                sampler=sampler,
                structured=structured,
                window=_window(plan, config) if method == "rubric" else None,
            )
            wanted.append((config, judging))
    guides = {}
    if method != "rubric":
        guides = find_guides(plan, wanted[0][1], latest[0] if latest and latest[0].method == method else None)
    return seat_judges(plan, wanted, guides)


def seat_judges(plan: Plan, wanted: Sequence[tuple[ModelConfig, Judging]], guides: dict[str, Any]) -> Plan:
    """Give each judge the stored judging that it continues, or a new one."""
    folder, run = plan.folder, plan.run

    def choose(*, redo: bool) -> list[Judge]:
        judges: list[Judge] = []
        for config, one in wanted:
            one = one.model_copy(update={"guides": guides})
            judging = choose_judging(folder, run, one, redo=redo, also=[judge.judging for judge in judges])
            judges.append(Judge(config, judging, method_for(judging, run)))
        return judges

    plan.judges = choose(redo=False)
    if plan.options.redo_judging and _finished(plan):
        plan.judges = choose(redo=True)
    if len(plan.judges) > 1:
        members = sorted((judge.judging for judge in plan.judges), key=lambda judging: judging.name)
        panel = Judging(
            judge=ModelId(provider="panel", name="+".join(short_name(member.judge) for member in members)),
            method=members[0].method,
            rubric=members[0].rubric,
            members=tuple(member.name for member in members),
        )
        plan.panel = choose_judging(folder, run, panel, also=members)
    return plan


def _finished(plan: Plan) -> bool:
    """Until every story and every member of a panel is done, repeating --redo-judging only resumes."""
    stored = {judging.name for judging in plan.folder.judgings()}
    for judge in plan.judges:
        found, needed = coverage(plan.folder, plan.run, judge.judging)
        if judge.judging.name not in stored or found < needed or not needed:
            return False
    pipeline = pipeline_of(plan.run)
    return not plan.writer or all(plan.story(pipeline, *slot).complete for slot in plan.slots())


class _Windowed(Protocol):
    @property
    def judge(self) -> ModelId: ...
    @property
    def window(self) -> int | None: ...


def last_window(uses: Sequence[_Windowed], judge: ModelId) -> int | None:
    """The last that this judge was given. Forgetting it would cut the text anew, and pay again."""
    windows = (use.window for use in reversed(uses) if identity(use.judge) == identity(judge))
    return next(filter(None, windows), None)


def _window(plan: Plan, config: ModelConfig) -> int | None:
    """Only a manuscript is long enough for the window to matter unasked."""
    if window := plan.options.judge_context_tokens or last_window(plan.folder.judgings(), config.model):
        return window
    return prices.context_window(config.model, config.url) if plan.run.kind == "manuscripts" else None
