"""Trying one model with the run's own settings, through the runner that the run would use.

The writer is asked for one sentence, and each judge for one real verdict. A window that neither the server
nor the price table states is tried with a prompt of the run's size, if that costs under a cent or the server
is on plain HTTP with no price.
"""

from dataclasses import replace
from functools import cache
from typing import Any

from longform.bundled_files import PROMPTS, bundled_toml
from longform.calls.config import ModelConfig
from longform.calls.models import Models, Unit, outcome
from longform.calls.question import Invalid, Question, key_for
from longform.calls.runner import Runner
from longform.calls.task import Task
from longform.errors import InputError
from longform.judging.method import Method, load_wording, method_for
from longform.languages import language
from longform.messages import Message, Reply, Request, Usage
from longform.options import DEFAULT_METHOD
from longform.providers import prices
from longform.providers.tokens import estimate_tokens
from longform.store.folder import RunFolder
from longform.store.records import Attempt
from longform.stories.plan import RunPlan
from longform.story import Chapter, Failure, Premise, Story
from longform.writing.conversation import reply_tokens, story_tokens, usual_tokens

WRITER_TOKENS = 1_500
"""Enough for Claude's smallest thinking budget."""
JUDGE_OVERHEAD = 3_500
"""Tokens of a rubric and a verdict."""
MOST_FOR_THE_WINDOW = 0.01
"""Dollars. A window that nobody states is tried with a prompt of the full size, if that is this cheap."""
MOST_RETRIES = 2


@cache
def wording() -> dict[str, Any]:
    return bundled_toml(PROMPTS / "doctor.toml")


class Trial(Task[None]):
    def __init__(self, plan: RunPlan, config: ModelConfig, folder: RunFolder) -> None:
        retries = min(plan.options.max_retries, MOST_RETRIES)
        changes = {"batch": None, "cache": False, "max_retries": retries}
        super().__init__(config.model.name, [folder], plan.options.model_copy(update=changes))
        self.run_plan = plan
        self.config = config
        self.method = None if config.role == "writer" else _method(plan, config)
        write = language(plan.run.language).asking(wording()["write"])
        self.question = self._verdict(self.method) if self.method else self._ask("write", write)
        self.failure_of: dict[str, Failure | None] = {}
        """By step, for those that were tried. `batch` is the free look at the batch API."""

    def plan(self) -> list[ModelConfig]:
        return list(dict.fromkeys([replace(self.config, batched=False), self.config]))

    async def work(self, runner: Runner) -> bool:
        await runner.do([self._unit("first", self.question)])
        if self.reply and not self.window and self._window_is_cheap_to_try():
            # Where the user has named the window, the run leaves part of it free for the reply.
            size = self.needed if self.needed == self._whole else 0.7 * self.needed
            times = max(1, int(size / estimate_tokens(wording()["chapter"])))
            prompt = wording()["chapter"] * times + wording()["window"]
            await runner.do([self._unit("window", self._ask("window", prompt, max_tokens=16))])
        if self.reply and self.config.batched:
            try:
                await runner.make_ready([self.config])
                self.failure_of["batch"] = None
            except InputError as error:
                self.failure_of["batch"] = Failure("rejected", str(error))
        return True

    def result(self) -> None:
        return

    @property
    def tries(self) -> list[Attempt]:
        return list(self.folders[0].attempts(self.question.key))

    @property
    def reply(self) -> Reply | None:
        """The last reply to the first question that arrived whole, usable or not."""
        whole = (one.reply for one in reversed(self.tries) if one.reply and one.reply.stop != "broken")
        return next(whole, None)

    @property
    def window(self) -> int | None:
        stated = self.reply.window if self.reply else None
        return stated or prices.context_window(self.config.model, self.config.url)

    @property
    def needed(self) -> int:
        """The tokens of the longest call that the run should make."""
        plan = self.run_plan
        named = plan.options.judge_context_tokens if self.method else plan.limits.context_tokens
        return min(self._whole, named or self._whole)

    @property
    def _whole(self) -> int:
        plan = self.run_plan
        if plan.function:
            record = plan.function.setup.record
            story = record.chapters * min(
                reply_tokens(record.chapter_words, record.language), plan.limits.max_tokens
            )
            # What the function will send is unknown. Most show at least a plan and the chapter before.
            return JUDGE_OVERHEAD + (story if self.method else 2 * story // record.chapters)
        if plan.pipeline is None:
            return JUDGE_OVERHEAD
        if self.config.role == "writer":
            return story_tokens(plan.pipeline, plan.limits.max_tokens)
        chapters = usual_tokens(plan.pipeline)[len(plan.pipeline.planning) :]
        return JUDGE_OVERHEAD + sum(min(one, plan.limits.max_tokens) for one in chapters)

    def _window_is_cheap_to_try(self) -> bool:
        if price := self.config.price:
            return price.cost(Usage(input=self.needed)) <= MOST_FOR_THE_WINDOW
        # A server that is reached without TLS is the user's own.
        return self.config.model.provider == "endpoint" and (self.config.url or "").startswith("http://")

    def _unit(self, step: str, question: Question[Any]) -> Unit:
        async def work(models: Models) -> None:
            found = await outcome(models.ask(question))
            self.failure_of[step] = found if isinstance(found, Failure) else None

        return Unit(self.folders[0], work)

    def _ask(self, step: str, prompt: str, max_tokens: int = WRITER_TOKENS) -> Question[str]:
        plan, config = self.run_plan, self.config
        sampler = self.method.judge.sampler if self.method else plan.run.sampler
        if not self.method and config.model.provider != plan.run.writer.provider:
            sampler = sampler.model_copy(update={"extra": {}})  # As for any role on another server.
        limit = min(max_tokens, plan.limits.max_tokens)
        request = Request((Message(role="user", content=prompt),), sampler, max_tokens=limit)
        key = key_for(config.model, request, "doctor", step)
        return Question(config.role, config.model, key, request, lambda reply: reply.text, 40, ())

    def _verdict(self, method: Method) -> Question[Any]:
        words = wording()
        premise = (
            self.run_plan.premises[0] if method.judging.guides else Premise(id="1", text=words["premise"])
        )
        story = Story(premise, 1, 1, chapters=[Chapter(1, words["chapter"])], plan=words["plan"])
        question = method.questions(story, 1)[0]

        def read_once(reply: Reply) -> object:
            try:
                return question.read(reply)
            except Invalid as error:
                error.tries = 1
                raise

        return replace(question, read=read_once)


def _method(plan: RunPlan, config: ModelConfig) -> Method:
    """The judge's method, or the default one where criteria would first have to be paid for."""
    method = plan.methods[list(plan.wanted).index(config)]
    if not method.lacks_guide(plan.premises[0]):
        return method
    default = {"method": DEFAULT_METHOD, "rubric": load_wording("longform")[1], "guides": {}}
    return method_for(method.judging.model_copy(update=default), plan.run, plan.options.judge_max_tokens)
