"""`OpenStory`, the one argument of a pipeline's function. Everything here without an underscore is public."""

import asyncio
import functools
import inspect
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar, cast

from longform.bundled_files import PROMPTS, bundled_toml
from longform.languages import language
from longform.messages import Message
from longform.templates import fill
from longform.writing.functions.parsing import Shape
from longform.writing.functions.passages import Index
from longform.writing.functions.questions import Ask, Prompt, as_messages, fits

if TYPE_CHECKING:
    from longform.writing.functions.execution import Execution

T = TypeVar("T")
_NO_DEFAULT: Any = object()


class OpenStory:
    """A story that is being written. longform makes one for each story, and hands it to the pipeline."""

    def __init__(self, execution: "Execution") -> None:
        self._execution = execution
        self._index = Index()
        self.id: str = execution.story.id
        """The premise's id and the iteration, such as `3.1`."""
        self.premise: str = execution.story.premise.text
        self.chapters: int = execution.record.chapters
        """How many chapters to write. A pipeline that decides for itself sets it before adding the first."""
        self.chapter_words: int = execution.record.chapter_words
        """In Chinese and Japanese this, like every `words` here, is a number of characters."""
        self._language = language(execution.record.language)
        self.language: str = self._language.code
        """The code of `--language`, such as `en` or `zh`. Every prompt is made to ask for it."""

    async def ask(
        self,
        step: str,
        prompt: Prompt,
        *,
        role: str = "writer",
        words: int | None = None,
        temperature: float | None = None,
    ) -> str:
        """The reply to a prompt or a list of messages. The same step and prompt are paid for only once.

        `words` is about how long the reply will be, if not as long as a chapter. The model is not told: it
        is for forecasts, and for the room that is kept in the window.
        """
        return await self._execution.ask(self._ask(step, prompt, role, words, temperature))

    async def ask_for(
        self,
        step: str,
        prompt: Prompt,
        kind: type[T],
        *,
        role: str = "writer",
        words: int | None = None,
        temperature: float | None = None,
        tries: int = 3,
        default: T = _NO_DEFAULT,
    ) -> T:
        """The reply as a pydantic model, or as any type that pydantic can check, such as `list[str]`.

        The schema is added to the prompt. A reply that does not fit is asked for again, with what was wrong.
        After `tries` of them the story fails, or goes on with `default` and a note that says so.
        """
        if tries < 1:
            raise ValueError("tries must be at least 1")
        shape, problem = Shape(kind), ""
        first = replace(self._ask(step, prompt, role, words, temperature), filler=shape.filler)
        schema = json.dumps(shape.schema, ensure_ascii=False)
        for number in range(1, tries + 1):
            added = fill(
                _wording()["schema"] + _wording()["again"] * bool(problem),
                {"schema": schema, "problem": problem},
            )
            last = Message(role="user", content=first.messages[-1].content + added)
            ask = replace(
                first,
                step=step if number == 1 else f"{step}-try-{number}",
                messages=(*first.messages[:-1], last),
                check=shape.read if number == tries and default is _NO_DEFAULT else None,
            )
            reply = await self._execution.ask(ask)
            try:
                return shape.read(reply)
            except ValueError as error:
                problem = str(error)
        if default is _NO_DEFAULT:  # Only filler gets this far.
            raise ValueError(problem)
        self.note(f"No reply at {step} could be read, so the pipeline went on with its default.")
        return default

    async def best_of(
        self,
        step: str,
        prompt: Prompt,
        n: int,
        score: Callable[[str], float | Awaitable[float]],
        *,
        role: str = "writer",
        words: int | None = None,
        temperature: float | None = None,
    ) -> str:
        """The reply that scores highest of `n`, and the first of equals. `score` may itself ask a model."""
        if n < 1:
            raise ValueError("n must be at least 1")

        async def candidate(number: int) -> tuple[float, str]:
            name = f"{step}-candidate-{number}"
            reply = await self.ask(name, prompt, role=role, words=words, temperature=temperature)
            mark = score(reply)
            return await mark if inspect.isawaitable(mark) else mark, reply

        return max(await asyncio.gather(*map(candidate, range(1, n + 1))), key=lambda one: one[0])[1]

    def relevant(self, text: str, passages: Sequence[str], k: int = 3) -> list[str]:
        """Up to `k` passages, those that share the most telling words with `text` first. It is free."""
        if isinstance(passages, str):
            raise TypeError("passages must be a list of texts, not one text")
        return self._index.nearest(text, passages, k)

    def fits(self, prompt: Prompt, words: int | None = None) -> bool:
        """Whether `--context-tokens` holds the prompt and a reply of so many words."""
        return fits(self._messages(prompt), words or self.chapter_words, self._execution.record)

    async def keep(self, step: str, make: Callable[[], T | Awaitable[T]]) -> T:
        """What `make()` returns, which must be text or JSON. It is stored, so `make` is called only once.

        This is for calls to an app of your own. A forecast never makes them.
        """
        if not callable(make):
            raise TypeError("keep takes a function to call, such as `lambda: app.write(story.premise)`")
        return cast("T", await self._execution.keep(_name(step, "step"), make))

    def set_plan(self, plan: str, profiles: str = "") -> None:
        """Give the plan and the character profiles that the judge is shown, before the first chapter."""
        self._execution.set_plan(_text(plan, "a plan"), _text(profiles, "the profiles"))

    def add_chapter(self, text: str, title: str = "") -> None:
        """Add the next chapter. It is stored at once, and judged while the pipeline goes on."""
        if not _text(text, "a chapter").strip():
            raise ValueError("a chapter cannot be empty")
        self._execution.add_chapter(text, _text(title, "a title"), self.chapters)

    def note(self, text: str) -> None:
        """Tell whoever reads the run's report of something that the pipeline had to make do with."""
        self._execution.note(_text(text, "a note"))

    def _ask(self, step: str, prompt: Prompt, role: str, words: int | None, temperature: float | None) -> Ask:
        length = words or self.chapter_words
        return Ask(_name(step, "step"), self._messages(prompt), _name(role, "role"), length, temperature)

    def _messages(self, prompt: Prompt) -> tuple[Message, ...]:
        """Each of the user's turns asks for the language, so that a conversation's start stays the same."""
        return tuple(
            Message(role="user", content=self._language.asking(one.content, self.premise))
            if one.role == "user"
            else one
            for one in as_messages(prompt)
        )


def _name(value: object, what: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise TypeError(f"a {what} needs a name, not {value!r:.60}")
    return value


def _text(value: object, what: str) -> str:
    if inspect.iscoroutine(value):
        value.close()
        raise TypeError(f"{what} must be text. Is an `await` missing?")
    if not isinstance(value, str):
        raise TypeError(f"{what} must be text, not {type(value).__name__}")
    return value


@functools.cache
def _wording() -> dict[str, Any]:
    return bundled_toml(PROMPTS / "ask_for.toml")
