"""What `run` or `judge` means to do in one run: which stories, and which judges. It writes nothing."""

import contextlib
import functools
import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from longform.calls.config import ModelConfig
from longform.errors import InputError, flag
from longform.judging.fitting import fit_warning, outgrows, would_pay_again, written_out
from longform.judging.judge import COLD, Judge, choose_judges, choose_window
from longform.judging.judgings import choose_judging, choose_panel, coverage, latest_judgings
from longform.judging.method import Guides, Method, Part, choose_method, method_for, method_named
from longform.judging.rubric import EQBENCH_RUBRICS, load_rubric, reads_so_far
from longform.messages import ModelId, Sampler
from longform.options import DEFAULT_METHOD, USUAL_WORDS, JudgeOptions, RunOptions
from longform.store.disk import now
from longform.store.folder import RunFolder
from longform.store.records import GivenText, Judging, Run
from longform.stories.labels import labelled
from longform.stories.resuming import continue_run, holds_work, language_change
from longform.story import Premise, Story, story_id
from longform.writing.conversation import (
    Limits,
    given_story,
    load_stories,
    load_story,
    pipeline_of,
    reply_tokens,
)
from longform.writing.functions.choice import ChosenFunction
from longform.writing.functions.execution import Setup
from longform.writing.functions.writer import FunctionWriter
from longform.writing.pipeline import Pipeline, load_pipeline
from longform.writing.premises import load_premises

NO_JUDGE = ModelId(provider="imported", name="no-judge")
"""Stands in the judging of a method that asks nothing."""


@dataclass
class RunPlan:
    folder: RunFolder
    run: Run
    options: JudgeOptions
    premises: list[Premise]
    iterations: int
    writer: ModelConfig | None = None
    """`None` when only judging is asked for."""
    limits: Limits = field(default_factory=Limits)
    given: dict[str, GivenText] = field(default_factory=dict)
    """By story id: texts written elsewhere that are not in the folder yet."""
    wanted: dict[ModelConfig, Judging] = field(default_factory=dict)
    """Each judge, with the judging that the options ask of it."""
    guides: Guides = field(default_factory=Guides)
    methods: list[Method] = field(default_factory=list)
    """Each judge's method, made from the stored judging that it continues, or from a new one."""
    panel: Judging | None = None
    function: FunctionWriter | None = None
    """Set when a pipeline in Python is to write."""
    roles: list[ModelConfig] = field(default_factory=list)
    """The models of its roles, other than the writer."""

    @functools.cached_property
    def pipeline(self) -> Pipeline | None:
        return pipeline_of(self.run)

    @property
    def configs(self) -> list[ModelConfig]:
        return [*self.wanted, *([self.writer] if self.writer else []), *self.roles]

    @property
    def judging(self) -> Judging:
        """The one whose result the command shows."""
        return self.panel or self.methods[0].judging

    def story_ids(self) -> Iterator[tuple[Premise, int]]:
        """Each story's premise and iteration. Every premise gets its first story before any gets a second."""
        return ((premise, n) for n in range(1, self.iterations + 1) for premise in self.premises)

    def story(self, premise: Premise, iteration: int) -> Story:
        """A story as it stands."""
        if text := self.given.get(story_id(premise, iteration)):
            return given_story(text, premise, iteration)
        return load_story(self.folder, self.run, self.pipeline, premise, iteration)

    def is_written(self) -> bool:
        """Whether the command has nothing left to write."""
        return not self.writer or all(self.story(*one).complete for one in self.story_ids())

    def parts(self, method: Method, story: Story) -> list[Part]:
        """What this command judges of a story as it stands."""
        skip_story, skip_chapters = self.options.skip_final_judging, self.options.skip_chapter_judging
        return [part for part in method.parts(story) if not (skip_story if part is None else skip_chapters)]

    def add_judges(self, latest: Sequence[Judging] = (), usual_rubric: dict[str, Any] | None = None) -> Self:
        """Choose the judges. What the options leave unsaid comes from `usual_rubric`, then from `latest`."""
        options, earlier = self.options, latest[0] if latest else None
        name, wording = choose_method(options, self.run, earlier, usual_rubric)
        sampler = Sampler(**wording["sampler"]) if "sampler" in wording else COLD
        usual = [Judge.of(judging) for judging in latest]
        judges = [(ModelConfig("judge", NO_JUDGE), Judge(NO_JUDGE))]
        if method_named(name).has_judge:
            judges = choose_judges(options, usual, batched=bool(options.batch), sampler=sampler)
        for config, judge in judges:
            wanted = Judging(**judge.fields, method=name, rubric=wording)
            if "judge_context_tokens" in method_named(name).options:
                wanted = wanted.model_copy(update={"window": self._window(config, wanted)})
            self.wanted[config] = wanted
        first = method_for(next(iter(self.wanted.values())), self.run, options.judge_max_tokens)
        earlier = earlier if earlier and earlier.method == name else None
        self.guides = first.find_guides(self.folder, self.premises, options, earlier)
        self.choose_judgings()
        return self

    def _window(self, config: ModelConfig, wanted: Judging) -> int | None:
        """The window as given or last used; else as published, where it can matter and costs no verdict."""
        folder, run, so_far = self.folder, self.run, reads_so_far(wanted.rubric)
        earlier = [one for one in folder.judgings() if so_far or not reads_so_far(one.rubric)]
        if known := choose_window(self.options, config, earlier, look_up=False):
            return known
        if not (window := choose_window(self.options, config)):
            return None
        begun = [
            one
            for one in earlier
            if one.judge.identity == config.model.identity
            and one.has_fixed_rubric
            and reads_so_far(one.rubric) == so_far
        ]
        # A function's chapters have no bound. A judging that has begun goes on unless it has to change.
        if begun or not (so_far or run.kind == "manuscripts" or run.has_function):
            foreseen = self._foreseen(None if begun else self.limits.max_tokens)
            if not outgrows(method_for(wanted, run), foreseen, window):
                return None
        stories = list(load_stories(folder, run))
        paid = any(would_pay_again(folder, run, one, stories, window) for one in begun or [wanted])
        return None if paid else window

    def _foreseen(self, chapter_tokens: int | None = None) -> Iterator[Story]:
        """The stories as this command should leave them, with new chapters of this size or the usual."""
        stories = itertools.starmap(self.story, self.story_ids())
        if not self.writer:
            return (story for story in stories if story.complete)
        words = self.run.target_words or USUAL_WORDS
        usual = min(reply_tokens(words, self.run.language), self.limits.max_tokens)
        return (written_out(story, chapter_tokens or usual) for story in stories)

    def window_warnings(self, busy: Collection[ModelConfig]) -> Iterator[str]:
        """What to say before paying, if a judge may be sent more than it can read."""
        for config, method in zip(self.wanted, self.methods, strict=True):
            if config in busy and not method.judge.window:
                whole = not self.options.skip_final_judging
                tokens = max((method.longest_prompt(one, whole=whole) for one in self._foreseen()), default=0)
                if warning := fit_warning(config, tokens, divides="judge_context_tokens" in method.options):
                    yield warning

    def choose_judgings(self, *, redo: bool = False) -> None:
        """Give each judge the stored judging that it continues, or a new one."""
        chosen: list[Judging] = []
        for wanted in self.wanted.values():
            wanted = wanted.model_copy(update={"guides": self.guides.by_premise})
            chosen.append(choose_judging(self.folder, self.run, wanted, redo=redo, also=chosen))
        self.methods = [method_for(judging, self.run, self.options.judge_max_tokens) for judging in chosen]
        self.panel = choose_panel(self.folder, self.run, chosen) if len(chosen) > 1 else None

    def is_finished(self) -> bool:
        """Whether every story is written, and every judge has all its verdicts."""
        stored = {judging.name for judging in self.folder.judgings()}
        for method in self.methods:
            found, needed = coverage(self.folder, self.run, method.judging)
            if method.judging.name not in stored or found < needed or not needed:
                return False
        return self.is_written()


def plan_run(
    folder: RunFolder,
    writer: ModelConfig,
    options: RunOptions,
    wanted: Run | None = None,
    rubric: dict[str, Any] | None = None,
    function: ChosenFunction | None = None,
    usual: Sequence[Judging] = (),
) -> RunPlan:
    """Plan `run`. `wanted`, `rubric` and the `usual` judges are for what does not come from the options."""
    if options.skip_generation:
        if not folder.exists():
            raise InputError(f"{flag('skip_generation')} needs stored stories, and {folder.path} has none.")
        if options.language and (other := language_change(folder.run().language, options.language)):
            raise InputError(f"Run {folder.name} was made with other settings: {other[0]}.")
        plan = plan_judging(folder, options, limit=options.limit, rubric=rubric)
        plan.run = labelled(plan.run, folder.name, options.step, options.tag, writes=False)
        return plan
    wanted = wanted or wanted_run(options, writer.model, folder, function)
    run, premises = continue_run(folder, wanted, allow_changes=options.allow_changed_pipeline)
    run = labelled(run, folder.name, options.step, options.tag, writes=True)
    limits = Limits(
        options.max_tokens, function.record.context_tokens if function else options.context_tokens
    )
    plan = RunPlan(folder, run, options, premises, options.iterations, writer, limits)
    if function:
        setup = Setup(run, function.function, options.max_tokens, options.max_calls)
        plan.function = FunctionWriter(folder, setup)
        plan.roles = function.other_models
    return plan.add_judges(usual, rubric)


def plan_judging(
    folder: RunFolder,
    options: JudgeOptions,
    *,
    limit: int | None = None,
    rubric: dict[str, Any] | None = None,
) -> RunPlan:
    """Plan `judge`. What the options leave unsaid comes from the run's latest judging, so gaps get filled."""
    run = folder.run()
    latest = latest_judgings(folder, run)
    if latest and not rubric and (rubric := _eqbench_rubric(latest[0], options)):
        options = options.model_copy(update={"rubric": None})
    return RunPlan(folder, run, options, list(run.premises[:limit]), run.iterations).add_judges(
        latest, rubric
    )


def wanted_run(
    options: RunOptions,
    writer: ModelId,
    folder: RunFolder | None = None,
    function: ChosenFunction | None = None,
) -> Run:
    sizes = {"chapters": options.chapters, "chapter_words": options.chapter_words}
    pipeline = function.record if function else load_pipeline(options.pipeline, options.language)
    pipeline = pipeline.model_copy(update={k: v for k, v in sizes.items() if v})
    return Run(
        created=now(),
        writer=writer,
        sampler=options.sampler,
        pipeline=pipeline.model_dump(),
        premises=tuple(_premises(options, folder, pipeline.language)[: options.limit]),
        iterations=options.iterations,
        token_limits=(options.max_tokens,),
    )


def _premises(options: RunOptions, folder: RunFolder | None, code: str | None) -> list[Premise]:
    """A run that version 1.0 began goes on with its reading of the file, or it could not be resumed."""
    if options.prompts and folder and folder.exists() and (run := folder.run()).folder is None:
        with contextlib.suppress(InputError):
            lines = load_premises(options.prompts, by_line=True)
            if {one.text for one in run.premises} <= {one.text for one in lines} and holds_work(folder):
                return lines
    return load_premises(options.prompts, code=code)


def _eqbench_rubric(latest: Judging, options: JudgeOptions) -> dict[str, Any] | None:
    """The rubric that follows a judging made under EQ-Bench's instructions."""
    if options.named_method not in (None, DEFAULT_METHOD) or latest.rubric_name not in EQBENCH_RUBRICS:
        return None
    if latest.judge.provider == "imported":
        # The instructions are unknown, so the same criteria are asked in our words.
        return None if options.rubric else load_rubric(latest.rubric_name).model_dump()
    if options.rubric in EQBENCH_RUBRICS and not latest.rubric["instructions"]:
        # They came from a data folder. The versions differ only in arithmetic, so no call is needed.
        return latest.rubric | load_rubric(options.rubric).model_dump(include={"name", "structure_penalty"})
    return None
