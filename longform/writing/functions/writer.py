"""Writing a run's stories with a pipeline's function."""

import logging
from collections.abc import Callable

from longform.calls.forecast import Forecast
from longform.calls.job import Count
from longform.calls.models import Models
from longform.calls.question import Unanswered
from longform.errors import flag
from longform.store.folder import RunFolder
from longform.story import Failure, Premise, Story
from longform.writing.functions.draft import Draft
from longform.writing.functions.execution import OWN_FAULTS, Execution, Setup
from longform.writing.functions.forecast import FunctionForecaster
from longform.writing.functions.stored import written_story

log = logging.getLogger(__name__)


class FunctionWriter:
    def __init__(self, folder: RunFolder, setup: Setup) -> None:
        self.setup = setup
        self._folder = folder
        self._forecaster = FunctionForecaster(folder, setup)
        self._failed: dict[str, Failure] = {}
        """The stories whose function has had its turn in this command."""

    async def write(
        self, models: Models, premise: Premise, iteration: int, added: Callable[[Story], None]
    ) -> Story:
        """The finished story. `added` is called with the story as it grows."""
        stored = written_story(self._folder, self.setup.run, premise, iteration)
        if isinstance(models, Forecast):
            models.progress("chapters", Count(len(stored.chapters), stored.expected_chapters))
            return stored if stored.complete else await self._forecaster.count(models, stored)
        if stored.complete:
            return stored
        if stored.id in self._failed:
            raise Unanswered(self._failed[stored.id])
        draft = Draft(self._folder, stored, self.setup.record.chapters, saves=True)
        counted, expected = len(stored.chapters), stored.expected_chapters

        def count_and_judge() -> None:
            nonlocal counted
            if (new := min(len(draft.chapters), expected) - counted) > 0:
                models.progress("chapters", Count(done=new))
                counted += new
            added(draft.story)

        if failure := draft.end(await Execution(self.setup, models, draft, count_and_judge).run()):
            self._warn(draft, failure)
            self._failed[stored.id] = failure
            raise Unanswered(failure)
        models.progress("chapters", Count(len(draft.chapters) - counted, len(draft.chapters) - expected))
        return draft.story

    def _warn(self, draft: Draft, failure: Failure) -> None:
        """Say each fault of the function's own once. A failed call has been said already."""
        if failure.kind not in OWN_FAULTS or failure in self._failed.values():
            return
        advice = ""
        if failure.kind == "exception":
            advice = (
                f"\n{flag('verbosity', 'debug')} shows the traceback. Once the code is mended, add "
                f"{flag('allow_changed_pipeline')} to keep what has been paid for."
            )
            if draft.files.has_kept():
                advice += f" To have a kept value made again, delete its kept-*.json in {draft.files.path}."
        log.warning("The pipeline failed at story %s. %s%s", draft.story.id, failure.message, advice)
