"""Writing a run's stories with a pipeline's function, and forecasting that."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from longform.calls.forecast import Forecast
from longform.calls.job import Count
from longform.calls.models import Models
from longform.calls.question import Unanswered
from longform.errors import flag
from longform.hashing import digest
from longform.messages import Message
from longform.store.folder import RunFolder
from longform.store.records import FunctionRecord, Kept, Run, Written, WrittenChapter
from longform.story import Chapter, Failure, Premise, Story, story_id
from longform.writing.conversation import TOKENS_PER_WORD_ASKED
from longform.writing.functions.draft import Draft
from longform.writing.functions.load import PipelineFunction
from longform.writing.functions.sitting import OWN_APP, Sitting
from longform.writing.functions.stored import Shelf, written_story

log = logging.getLogger(__name__)

AN_ESTIMATE = "What this pipeline asks can depend on its replies, so even the number of calls is an estimate."
_OWN_FAULTS = ("exception", "no chapters", "too many calls", "overflow")


@dataclass
class FunctionWriter:
    folder: RunFolder
    run: Run
    function: PipelineFunction
    max_tokens: int
    max_calls: int | None
    _failed: dict[str, Failure] = field(default_factory=dict)
    """The stories whose function has had its turn in this command."""
    _example: tuple[str, dict[str, str]] | None = None
    """A finished story's id, and its replies by step."""

    def __post_init__(self) -> None:
        self.record = FunctionRecord.model_validate(self.run.pipeline)
        # Two threads use these, and pydantic is not safe if both are the first to.
        for model in Message, Written, WrittenChapter, Kept:
            model.model_rebuild()

    async def write(
        self, models: Models, premise: Premise, iteration: int, added: Callable[[Story], None]
    ) -> Story:
        """The finished story. `added` is called with the story as it grows."""
        stored = written_story(self.folder, self.run, premise, iteration)
        if isinstance(models, Forecast):
            models.progress("chapters", Count(len(stored.chapters), stored.expected_chapters))
            return stored if stored.complete else await self._foresee(models, stored)
        if stored.complete:
            return stored
        if stored.id in self._failed:
            raise Unanswered(self._failed[stored.id])
        draft, counted = self._draft(stored, saves=True), len(stored.chapters)

        def count_and_judge() -> None:
            nonlocal counted
            if (new := min(len(draft.chapters), stored.expected_chapters) - counted) > 0:
                models.progress("chapters", Count(done=new))
                counted += new
            added(draft.story)

        if failure := draft.end(await Sitting(self, models, draft, count_and_judge).run()):
            if failure.kind in _OWN_FAULTS and failure.message not in {
                f.message for f in self._failed.values()
            }:
                log.warning("The pipeline failed at story %s. %s", stored.id, failure.message)
            self._failed[stored.id] = failure
            raise Unanswered(failure)
        models.progress(
            "chapters", Count(*(len(draft.chapters) - n for n in (counted, stored.expected_chapters)))
        )
        return draft.story

    def _draft(self, stored: Story, *, saves: bool) -> Draft:
        story = Story(stored.premise, stored.iteration, self.record.chapters, is_open=True)
        return Draft(story, Shelf(self.folder, stored.id), saves=saves)

    async def _foresee(self, forecast: Forecast, stored: Story) -> Story:
        """Count an unfinished story's calls, and give the story as it might turn out.

        The function may call an app that costs money. So it is tried on filler only if it asks through
        the story, and only where costs are wanted.
        """
        asks = self.function.code.asks
        forecast.expect([self.run.writer, *self.record.roles.values()] if asks else [])
        forecast.caveat(AN_ESTIMATE if asks else OWN_APP)
        if not (asks and forecast.counts_tokens):
            return self._filled(stored)
        self._find_example()
        draft = self._draft(stored, saves=False)
        failure = draft.end(await Sitting(self, forecast, draft, lambda: None).run())
        if OWN_APP in draft.story.notes:
            forecast.caveat(OWN_APP)
        if not failure:
            return draft.story
        if failure.kind not in _OWN_FAULTS:
            raise Unanswered(failure)
        advice = "" if self._example else f" Write one story with {flag('limit')} 1, and ask again."
        forecast.caveat(
            f"On made-up replies the pipeline stopped early, so the writing may cost far more than this."
            f"{advice} It stopped with: {failure.message}",
            topic="stopped early",
            unbounded=True,
        )
        return self._filled(draft.story)

    def _filled(self, story: Story) -> Story:
        numbers = range(len(story.chapters) + 1, story.expected_chapters + 1)
        more = [Chapter(number, self._filler(story.id, number)) for number in numbers]
        return replace(story, chapters=[*story.chapters, *more], is_open=False, failure=None)

    def _filler(self, *place: object) -> str:
        return f"{digest(*place)}{' the' * int(TOKENS_PER_WORD_ASKED * self.record.chapter_words)}"

    def _find_example(self) -> None:
        for name in () if self._example else (story_id(premise, 1) for premise in self.run.premises):
            if (head := Shelf(self.folder, name).head()) and head.finished:
                attempts = (
                    one for one in self.folder.attempts_in(name) if one.pipeline_role and not one.failure
                )
                self._example = name, {one.key.step: one.reply.text for one in attempts if one.reply}
                return

    def example(self, step: str) -> str | None:
        return self._example[1].get(step) if self._example else None

    def kept_example(self, step: str) -> Kept:
        found = Shelf(self.folder, self._example[0]).kept(step) if self._example else None
        return found or Kept(step=step, value=self._filler(step))
