"""Paying for a continuity check."""

import logging
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from longform.calls.config import ModelConfig
from longform.calls.forecast import Estimate
from longform.calls.models import Models, Unit, first_failure
from longform.calls.question import Unanswered
from longform.calls.runner import Runner
from longform.calls.task import Task
from longform.continuity.check import (
    KIND,
    Check,
    bundled_check_wording,
    check_story,
    choose_check,
    overhead,
    stored_checks,
    stored_claims,
)
from longform.continuity.findings import can_be_checked
from longform.continuity.options import CheckOptions
from longform.continuity.result import ContinuityResult, summarise_continuity
from longform.errors import InputError, MissingKey
from longform.judging.fitting import fit_warning
from longform.judging.judge import COLD, Judge, choose_judge, choose_window
from longform.judging.judgings import latest_judgings
from longform.judging.window import require_room, size_of
from longform.store.folder import RunFolder
from longform.stories.judged import require_stories
from longform.story import Failure, Story
from longform.writing.conversation import load_stories

log = logging.getLogger(__name__)


class CheckTask(Task[ContinuityResult]):
    """`longform check`. A unit is one story."""

    options: CheckOptions

    def __init__(self, folder: RunFolder, options: CheckOptions) -> None:
        super().__init__(folder.name, [] if options.names_only else [folder], options)
        self._folder = folder
        self._check: Check | None = None

    def plan(self) -> list[ModelConfig]:
        """Choose the check. With no judge named, continue the latest, or else use the run's own judge."""
        folder, options, run = self._folder, self.options, self._folder.run()
        if options.names_only:
            return []
        require_stories(folder.name, run)
        checks = stored_checks(folder)
        latest = None if options.judge_model else max(reversed(checks), key=self._has_begun, default=None)
        usual = [latest] if latest else [] if options.judge_model else latest_judgings(folder, run)
        # A stored check goes on as it began, or its replies would be paid for again.
        sampler = latest.sampler if latest and not options.says_how_to_ask else COLD
        judges = [Judge.of(one) for one in usual]
        config, judge = choose_judge(options, judges, "A check", batched=bool(options.batch), sampler=sampler)
        # This judge's own checks come first, or a later judging's window would cut a checked text anew.
        own = [check for check in checks if check.judge.identity == judge.model.identity]
        judge = replace(judge, window=choose_window(options, config, own or folder.judgings()))
        wording = latest.instructions if latest else bundled_check_wording()
        if judge.window:
            require_room(judge.window, overhead(wording, run.language))
        self._check, self._config = choose_check(folder, judge, wording), config
        return [config]

    async def work(self, runner: Runner) -> bool:
        folder, check = self._folder, self._check
        if check is None:
            return True

        async def ask(story: Story, models: Models) -> None:
            if failure := first_failure(
                await check_story(check, story, models, self.options.judge_max_tokens)
            ):
                raise Unanswered(failure)

        def save(busy: Collection[ModelConfig]) -> None:
            if check not in stored_checks(folder):
                folder.save_document(KIND, check.name, check)
            if busy:
                self._warn_of_length()
            elif units:
                log.info("Nothing is left to do: reusing the check begun %s.", check.created[:10])

        units = [Unit(folder, partial(ask, story)) for story in self._stories()]
        try:
            return await runner.do(units, "stories", save)
        except MissingKey as error:
            raise InputError(f"{error} `--names-only` needs no key.") from error

    def estimate(self) -> Estimate | list[Estimate]:
        found = super().estimate()
        if isinstance(found, Estimate) and found.calls:
            self._warn_of_length()
        return found

    def result(self) -> ContinuityResult:
        return summarise_continuity(self._folder, self._check)

    def _warn_of_length(self) -> None:
        if self._check and not self._check.window:
            longest = max((sum(map(size_of, story.chapters)) for story in self._stories()), default=0)
            if warning := fit_warning(self._config, overhead(self._check.instructions) + longest):
                log.warning("%s", warning)

    def _stories(self) -> Iterator[Story]:
        return filter(can_be_checked, load_stories(self._folder, self._folder.run()))

    def _has_begun(self, check: Check) -> bool:
        """Whether it has any reply. A check with a misspelt judge is not the one to continue."""
        found = (one for story in self._stories() for one in stored_claims(self._folder, check, story))
        return any(not isinstance(one, Failure) for one in found)
