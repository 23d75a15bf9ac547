"""One run of a pipeline's function, for one story.

The function has an event loop and a thread apart from the calls'. So an app that blocks stalls no reply,
and a timeout or an error in the function cancels no call that is being paid for.
"""

import asyncio
import contextlib
import functools
import inspect
import json
import logging
import threading
import traceback
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from longform.calls.models import Models
from longform.calls.question import Answer, Unanswered
from longform.display.wording import counted
from longform.errors import flag
from longform.messages import Message
from longform.options import MOST_CHAPTERS
from longform.store.records import FunctionRecord, Kept, Run, Written, WrittenChapter
from longform.story import Failure
from longform.writing.functions.draft import Draft
from longform.writing.functions.load import PipelineFunction, last_line
from longform.writing.functions.open_story import OpenStory
from longform.writing.functions.questions import Ask, fits, prompt_tokens, question_for
from longform.writing.functions.stored import OWN_APP

log = logging.getLogger(__name__)
T = TypeVar("T")

CALLS_PER_CHAPTER = 40
FEWEST_CALLS = 100
"""A story's cap on calls is the greater of these, unless `--max-calls` sets it."""
OWN_FAULTS = ("exception", "no chapters", "too many calls", "overflow")


@dataclass
class Setup:
    """What all the stories of a run are written with."""

    run: Run
    function: PipelineFunction
    max_tokens: int
    max_calls: int | None

    def __post_init__(self) -> None:
        self.record = FunctionRecord.model_validate(self.run.pipeline)
        # Two threads use these, and pydantic is not safe if both are the first to.
        for model in Message, Written, WrittenChapter, Kept:
            model.model_rebuild()


@functools.cache
def _functions_loop() -> asyncio.AbstractEventLoop:
    """One for the whole process, since a client that an app keeps is tied to the loop that first used it."""
    loop = asyncio.new_event_loop()

    def serve() -> None:
        while True:
            # asyncio lets these out of the loop, after handing them to whoever awaits their task.
            with contextlib.suppress(SystemExit, KeyboardInterrupt):
                loop.run_forever()

    threading.Thread(target=serve, name="longform-pipeline", daemon=True).start()
    return loop


class Execution:
    """`run` is awaited on the calls' loop. The other public methods serve `OpenStory`, on the function's."""

    def __init__(self, setup: Setup, models: Models, draft: Draft, added: Callable[[], None]) -> None:
        self.story = draft.story
        self.record = setup.record
        self._setup = setup
        self._models = models
        self._draft = draft
        self._added = added
        self._calls_loop = asyncio.get_running_loop()
        self._open = OpenStory(self)
        self._end: Future[Failure | Exception | None] = Future()
        """How the story ended. The first to say so is heard, so the function cannot swallow a failure."""
        self._lock = threading.RLock()
        self._in_flight: set[Future[Any]] = set()
        self._kept: set[str] = set()
        self._is_finishing = False
        self._asked = 0

    async def run(self) -> Failure | None:
        """Run the function until it returns or the story fails, and let all that it began land."""
        function = asyncio.run_coroutine_threadsafe(self._call_function(), _functions_loop())
        try:
            ended = await asyncio.shield(asyncio.wrap_future(self._end))
            await asyncio.gather(*map(asyncio.wrap_future, list(self._in_flight)), return_exceptions=True)
        finally:
            self._finish(Failure("stopped", "Interrupted."))
            function.cancel()
        if isinstance(ended, Exception):
            raise ended
        return ended

    async def _call_function(self) -> None:
        try:
            self._check()
            if not self._end.done():
                await self._setup.function.write(self._open)
        except BaseException as error:
            if not self._end.done():
                log.debug("In story %s: %s", self.story.id, traceback.format_exc())
            self._finish(Failure("exception", last_line(error)))
        else:
            self._finish(None)

    def _finish(self, how: Failure | Exception | None) -> None:
        with self._lock:
            if not self._end.done():
                self._end.set_result(how)

    def _check(self) -> None:
        try:
            self._models.check()
        except Unanswered as error:
            self._finish(error.failure)

    async def _halt(self) -> NoReturn:
        await asyncio.sleep(0.01)  # A function that catches everything and tries again must not spin.
        raise asyncio.CancelledError

    def _begin(self, work: Coroutine[Any, Any, T], loop: asyncio.AbstractEventLoop) -> Future[T] | None:
        """Start work that `run` will wait for, unless the story has ended."""
        with self._lock:
            if self._end.done():
                work.close()
                return None
            self._in_flight.add(future := asyncio.run_coroutine_threadsafe(work, loop))
        future.add_done_callback(self._in_flight.discard)
        return future

    async def ask(self, ask: Ask) -> str:
        self._asked += 1
        chapters = self._draft.story.asked_chapters or self.record.chapters
        most = self._setup.max_calls or max(FEWEST_CALLS, CALLS_PER_CHAPTER * chapters)
        if self._asked > most:
            message = (
                f"The pipeline reached its cap of {counted(most, 'call')} for one story, at {ask.step}. "
                f"If it is not in a loop, raise {flag('max_calls')}."
            )
            self._finish(Failure("too many calls", message))
        future = self._begin(self._answer(ask), self._calls_loop)
        reply = await asyncio.shield(asyncio.wrap_future(future)) if future else None
        return await self._halt() if reply is None else reply

    async def _answer(self, ask: Ask) -> str | None:
        setup, window = self._setup, self.record.context_tokens
        try:
            question = question_for(ask, self.story, setup.run, self.record, setup.max_tokens)
            if not fits(ask.messages, ask.words, self.record) and not isinstance(
                self._models.stored(question), Answer
            ):
                message = (
                    f"The prompt at {ask.step} has about {prompt_tokens(ask.messages):,} tokens, which "
                    f"leaves no room to reply in {flag('context_tokens')} {window:,}. It was not sent."
                )
                raise Unanswered(Failure("overflow", message))
            answer = await self._models.ask(question)
        except Exception as error:
            self._finish(error.failure if isinstance(error, Unanswered) else error)
            return None
        self._draft.heard(ask.step, answer.value, cut_off=answer.reply.stop == "length")
        return answer.value

    async def keep(self, step: str, make: Callable[[], object]) -> object:
        if step in self._kept:
            raise ValueError(f"keep was given the step {step!r} twice, and would give the first value again")
        self._check()
        if not (future := self._begin(self._make(step, make), _functions_loop())):
            await self._halt()
        self._kept.add(step)
        self._draft.note(OWN_APP)
        try:
            return await asyncio.shield(asyncio.wrap_future(future))
        except Exception:
            self._kept.discard(step)  # The function may try it again.
            raise

    async def _make(self, step: str, make: Callable[[], object]) -> object:
        if kept := self._draft.files.kept(step):
            return kept.value
        if not self._draft.saves:
            return f"{step}{' the' * self.record.chapter_words}"
        value = await made if inspect.isawaitable(made := make()) else made
        new = Kept(step=step, value=json.loads(json.dumps(value)))
        self._store(lambda: self._draft.files.save_kept(new))
        return new.value

    def set_plan(self, plan: str, profiles: str) -> None:
        with self._lock:
            if not self._end.done():
                self._draft.set_plan(plan, profiles)

    def note(self, text: str) -> None:
        self._draft.note(text)

    def add_chapter(self, text: str, title: str, of: int) -> None:
        if type(of) is not int or not 1 <= of <= MOST_CHAPTERS:
            raise ValueError(f"story.chapters must be a number from 1 to {MOST_CHAPTERS:,}, not {of!r:.40}")
        if len(self._draft.chapters) == MOST_CHAPTERS:
            raise ValueError(f"a story has at most {MOST_CHAPTERS:,} chapters")
        with self._lock:
            if not self._end.done():
                self._store(lambda: self._draft.add_chapter(text, title, of))
                with contextlib.suppress(RuntimeError):  # The loop has closed.
                    self._calls_loop.call_soon_threadsafe(self._added)
        self._say_if_finishing()

    def _say_if_finishing(self) -> None:
        """An app's story cannot be resumed halfway, so a command that is stopping lets it end."""
        try:
            self._models.check()
        except Unanswered:
            if not (self._asked or self._kept or self._is_finishing):
                self._is_finishing = True
                log.warning(
                    "Letting the app finish story %s, or its work so far would be lost.", self.story.id
                )

    def _store(self, save: Callable[[], None]) -> None:
        """A full disk is the command's failure, not the function's."""
        try:
            save()
        except OSError as error:
            self._finish(error)
