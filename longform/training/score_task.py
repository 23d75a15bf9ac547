"""Judging texts that belong to no run.

Each text has a folder of its own, named by its digest. So finding a verdict reads nothing else, and two
processes wait for each other only over a text that both are about to pay for.
"""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from longform.calls.caller import Caller
from longform.calls.config import ModelConfig
from longform.calls.job import Job
from longform.calls.models import NOT_ASKED, Models, Stored, Unit, read
from longform.calls.runner import Runner
from longform.calls.served import Fact, mixed_judge_notes
from longform.calls.spend import spend
from longform.calls.task import Task
from longform.errors import InputError, LongformError
from longform.hashing import digest
from longform.judging.judge import choose_judges
from longform.judging.method import Method, Verdict, load_wording, method_for, panel_verdict
from longform.languages import stored_code
from longform.messages import ModelId, Record
from longform.options import DEFAULT_METHOD
from longform.store.disk import unique_name
from longform.store.folder import RunFolder
from longform.store.locate import SHARED_SCORES
from longform.store.records import Judging, Run
from longform.stories.notes import NO_SIGNAL, carries_no_signal
from longform.story import Chapter, Failure, Premise, Story
from longform.training.score_budget import SharedBudget
from longform.training.score_input import wording
from longform.training.score_options import ScoreOptions

LOCKED_AT_ONCE = 128
"""Each lock is an open file, of which some systems allow a process only 256."""
EMPTY = Failure("empty text", "There is nothing to judge.")


class TextScore(Record):
    """One text's verdict. Fields may be added, and never removed or renamed."""

    score: float | None = None
    """On 0-100, with the rubric's penalties. `None` if there is no verdict."""
    missing: str | None = None
    """Why there is none, as `KIND: message`."""
    criteria: dict[str, float | None] = {}
    """On 0-100, higher being better; `None` for N/A."""
    penalties: dict[str, float] = {}
    """The factors under 1 that `score` includes."""
    analysis: str | None = None
    """The judge's reply."""
    cost_usd: float | None = 0.0
    """What this call paid for it: 0 if it was stored, and `None` if the price is unknown."""
    notes: list[str] = []


class _Job(Job):
    unreadable: str | None = None

    def judge_unreadable(self, message: str) -> None:
        self.unreadable = message
        super().judge_unreadable(message)


@dataclass(frozen=True)
class _Item:
    folder: RunFolder
    story: Story


class ScoreTask(Task[list[TextScore]]):
    options: ScoreOptions

    def __init__(self, texts: Sequence[str], premises: Sequence[str], options: ScoreOptions) -> None:
        super().__init__("scores", (), options)
        self.job = _Job()
        self._root = options.runs_dir / SHARED_SCORES
        account = self._root / "budgets" / unique_name(options.run_id or "default")
        self._budget = SharedBudget(account, math.inf if options.budget is None else options.budget)
        self.job.budget = self._budget
        self._asked = list(zip(texts, premises, strict=True))
        folders = {text: RunFolder(_place(self._root, text)) for text in texts}
        self._items = {
            (text, premise): _Item(folders[text], _story(text, premise))
            for text, premise in self._asked
            if text.strip()
        }
        self._methods: dict[ModelConfig, Method] = {}
        self._costs: dict[RunFolder, float | None] = {}

    def plan(self) -> list[ModelConfig]:
        options, rubric = self.options, _rubric(self.options.rubric)
        details = {"chapter_words": options.chapter_words, "language": stored_code(options.language)}
        run = Run(created="", writer=ModelId(provider="imported", name=""), pipeline=None, premises=())
        for config, judge in choose_judges(options):
            judging = Judging(**replace(judge, window=options.judge_context_tokens).fields, rubric=rubric)
            self._methods[config] = method_for(
                judging, run.model_copy(update={"details": details}), options.judge_max_tokens
            )
        return list(self._methods)

    def check(self) -> None:
        """Raise `InputError` for a missing key or price, or a wrong rubric, without a call."""
        for config in self.plan():
            Caller(self.job, config, self.options).check()

    async def scores(self) -> list[TextScore]:
        """Pay for what is missing. Raises `LongformError` if the judge or the disk cannot be used."""
        try:
            await self.perform(self.job)
        except OSError as error:
            raise LongformError(f"Cannot use {self._root}: {error.strerror or error}.") from error
        if self.job.stopped and self.job.stopped[0] == "fatal":
            raise LongformError(self.job.stopped[1])
        return self.result()

    async def work(self, runner: Runner) -> bool:
        lacking: dict[RunFolder, list[_Item]] = {}
        for item in self._items.values():
            if isinstance(read(self._verdict(item, Stored(item.folder))), Failure):
                lacking.setdefault(item.folder, []).append(item)
        if not lacking:
            return True
        await runner.make_ready(self._methods)
        folders, done = list(lacking), True
        with self._budget.opened():
            for start in range(0, len(folders), LOCKED_AT_ONCE):
                runner.job.check()
                done &= await self._judge(runner, {f: lacking[f] for f in folders[start:][:LOCKED_AT_ONCE]})
        return done

    async def _judge(self, runner: Runner, lacking: dict[RunFolder, list[_Item]]) -> bool:
        async with contextlib.AsyncExitStack() as stack:
            # In one order for everyone, or two processes could each wait for the other.
            for folder in sorted(lacking, key=lambda folder: folder.name):
                await stack.enter_async_context(runner.holding(folder))
            earlier = {folder: list(folder.all_attempts()) for folder in lacking}
            items = (item for items in lacking.values() for item in items)
            done = await runner.do([Unit(item.folder, partial(self._verdict, item)) for item in items])
            for folder, old in earlier.items():
                self._costs[folder] = spend(one for one in folder.all_attempts() if one not in old).total
            return done

    async def _verdict(self, item: _Item, models: Models) -> Verdict:
        methods = list(self._methods.values())
        verdicts = await models.gather(method.verdict(models, item.story, 1) for method in methods)
        return panel_verdict((method.judge.model.name for method in methods), verdicts)

    def result(self) -> list[TextScore]:
        served: set[Fact] = set()
        found: dict[tuple[str, str], TextScore] = {}
        for asked, item in self._items.items():
            stored = Stored(item.folder)
            found[asked] = self._text_score(item, read(self._verdict(item, stored)))
            served |= stored.served
        notes = mixed_judge_notes(frozenset(served))
        notes += [NO_SIGNAL] * any(carries_no_signal(method.judging) for method in self._methods.values())
        costs, scores = dict(self._costs), []
        for asked in self._asked:
            if one := found.get(asked):
                cost = costs.pop(self._items[asked].folder, 0.0)  # A text that is given twice is paid once.
                scores.append(one.model_copy(update={"cost_usd": cost, "notes": one.notes + notes}))
            else:
                scores.append(self._missing(EMPTY))
        return scores

    def _text_score(self, item: _Item, found: Verdict | Failure) -> TextScore:
        if isinstance(found, Failure):
            return self._missing(found)
        pieces = max(method.pieces(item.story, 1) for method in self._methods.values())
        return TextScore(
            score=found.score,
            criteria=found.criteria,
            penalties=found.penalties,
            analysis=found.text,
            notes=[f"It was judged in {pieces} parts, to fit the judge's window."] * (pieces > 1),
        )

    def _missing(self, why: Failure) -> TextScore:
        if why == NOT_ASKED and self.job.stopped:
            why = Failure(*self.job.stopped)
        elif why == NOT_ASKED and self.job.unreadable:
            why = Failure("unreadable", self.job.unreadable)
        return TextScore(missing=f"{why.kind}: {why.message}")


def _place(root: Path, text: str) -> Path:
    name = digest(text)
    return root / name[:2] / name


def _story(text: str, premise: str) -> Story:
    return Story(Premise(id="text", text=premise), 1, 1, chapters=[Chapter(1, text)])


def _rubric(name_or_path: str | None) -> dict[str, Any]:
    """The rubric, in words that claim no place in a story for the text."""
    method, rubric = load_wording(name_or_path or "longform")
    if method != DEFAULT_METHOD:
        raise InputError(
            f"{name_or_path} is for the {method} method. Texts in memory are judged by a rubric."
        )
    for parts in filter(None, [rubric["wording"], rubric.get("so_far_wording")]):
        for part in parts.keys() & {"chapter", "question"}:
            for old, new in wording()["instead"].items():
                parts[part] = parts[part].replace(old, new)
    return rubric
