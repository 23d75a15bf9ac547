"""One story's conversation: what has been written, what to ask next, and fitting that into a window."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from longform.benchmark_hooks import benchmark_of
from longform.calls.models import NOT_ASKED, Models, Stored, read
from longform.calls.question import Answer, Invalid, Question, settings_digest
from longform.calls.truncation import lost_turns
from longform.errors import InputError, flag
from longform.hashing import digest
from longform.languages import base_code, language
from longform.messages import Message, Reply, Request, Sampler
from longform.options import USUAL_WORDS
from longform.providers.tokens import count_tokens, estimate_tokens
from longform.store.folder import RunFolder
from longform.store.records import GivenText, Key, Run
from longform.story import Chapter, Failure, Premise, Story, story_id
from longform.writing.functions.stored import written_story
from longform.writing.pipeline import Pipeline

MARGIN = 1.15
"""The model's own tokeniser and chat template may need more tokens than we count."""
# Median reply sizes, in tokens, of sixteen runs published with EQ-Bench Longform.
PLANNING_TOKENS = 1_460
TOKENS_PER_WORD_ASKED = 1.44
ROOM_PER_WORD = 1.6
"""Tokens of the window that are kept free for each English word of a reply."""
PROMPT_TOKENS = 240
"""About what one turn's instructions take."""


@dataclass
class Exchange:
    prompt: Message
    reply: Message

    @functools.cached_property
    def tokens(self) -> int:
        return _tokens(self.prompt.content) + _tokens(self.reply.content)


def fit_window(
    exchanges: Sequence[Exchange], prompt: str, premise: str, pipeline: Pipeline, window: int
) -> tuple[list[Exchange], str, int]:
    """The exchanges to keep, the prompt to send, and the tokens left for the reply.

    The premise and the plan always stay. Then come the latest chapters, and then the rest of the planning.
    """
    longest = ROOM_PER_WORD * language(pipeline.language).tokens * (pipeline.chapter_words or USUAL_WORDS)
    for_reply = min(max(int(longest), window // 8), window // 2)
    used = _tokens(prompt) + _tokens(pipeline.system)
    everything = used + sum(exchange.tokens for exchange in exchanges)
    if everything + for_reply <= window:
        return list(exchanges), prompt, window - everything

    plan = _plan_turns(pipeline, len(exchanges))
    keep = set(plan)
    used += _tokens(premise) + sum(exchanges[i].tokens for i in plan)
    if window - used < for_reply // 2:
        raise InputError(
            f"{flag('context_tokens')} {window:,} cannot hold the premise, the plan and "
            "a reply: this story needs "
            f"about {used + for_reply:,}. Raise it, or try {flag('pipeline')} direct."
        )
    for index in reversed(range(len(exchanges))):
        if index not in keep:
            if used + exchanges[index].tokens + for_reply > window:
                break
            keep.add(index)
            used += exchanges[index].tokens
    return *_without(len(exchanges) - len(keep), exchanges, prompt, premise, pipeline), window - used


def _plan_turns(pipeline: Pipeline, turns: int) -> list[int]:
    names = [turn.name for turn in pipeline.planning][:turns]
    return [i for i, name in enumerate(names) if name in (pipeline.plan_from, pipeline.profiles_from)]


def _without(
    omitted: int, exchanges: Sequence[Exchange], prompt: str, premise: str, pipeline: Pipeline
) -> tuple[list[Exchange], str]:
    """Leave out so many of the oldest exchanges, though never the plan, and put back the premise."""
    plan = _plan_turns(pipeline, len(exchanges))
    dropped = [index for index in range(len(exchanges)) if index not in plan][:omitted]
    kept = [exchange for index, exchange in enumerate(exchanges) if index not in dropped]
    if not any(premise in text for text in (prompt, *(exchange.prompt.content for exchange in kept))):
        if kept:
            opening = Message(role="user", content=f"{premise}\n\n{kept[0].prompt.content}")
            kept[0] = Exchange(opening, kept[0].reply)
        else:
            prompt = f"{premise}\n\n{prompt}"
    return kept, prompt


def _tokens(text: str) -> int:
    return int(MARGIN * count_tokens(text)) + 4


def reply_tokens(words: int, code: str | None) -> int:
    """The usual tokens of a reply of so many words, or characters, in this language."""
    return int(TOKENS_PER_WORD_ASKED * language(code).tokens * words)


def usual_tokens(pipeline: Pipeline) -> list[int]:
    """The usual length of each turn's reply."""
    own = language(pipeline.language)
    chapter = reply_tokens(pipeline.chapter_words or own.equivalent(USUAL_WORDS), own.code)
    planning = int(PLANNING_TOKENS * own.length * own.tokens)
    return [planning] * len(pipeline.planning) + [chapter] * pipeline.chapters


def story_tokens(pipeline: Pipeline, max_tokens: int) -> int:
    """The usual length of a whole conversation."""
    return sum(min(reply, max_tokens) + PROMPT_TOKENS for reply in usual_tokens(pipeline))


@dataclass(frozen=True)
class Limits:
    """How a turn is asked, which is no part of what it asks."""

    max_tokens: int = 16_000
    context_tokens: int | None = None


class Conversation:
    def __init__(self, run: Run, pipeline: Pipeline, premise: Premise, iteration: int) -> None:
        self.story = Story(premise, iteration, pipeline.chapters, language=base_code(pipeline.language))
        self._run = run
        self._pipeline = pipeline
        self._steps = pipeline.steps()
        self._usual_tokens = usual_tokens(pipeline)
        self._benchmark = benchmark_of(run.kind) if run.is_benchmark else None
        if self._benchmark:
            self._usual_tokens = [int(TOKENS_PER_WORD_ASKED * self._benchmark.words_asked(premise))]
        self._prompts = pipeline.prompts(premise.text)
        self._sampler = _sampler(run, premise, iteration)
        system = [Message(role="system", content=pipeline.system)] if pipeline.system else []
        self._opening = [*system, *premise.history]
        self._exchanges: list[Exchange] = []
        # Each turn's digest is chained to the last, so it stands for the whole conversation so far.
        self._so_far = digest(
            settings_digest(run.writer, self._sampler), [m.model_dump() for m in self._opening]
        )
        self._follows: str | None = None
        self._counted: list[int] = []
        self._last_output = 0

    @property
    def turns_left(self) -> int:
        return len(self._prompts) - len(self._exchanges)

    @property
    def in_planning(self) -> bool:
        return len(self._exchanges) < len(self._pipeline.planning)

    def question(self, limits: Limits) -> Question[str]:
        """The next turn. There must be one left."""
        turn, pipeline = len(self._exchanges), self._pipeline
        prompt = self._prompts[turn]
        kept, max_tokens = self._exchanges, limits.max_tokens
        if limits.context_tokens:
            kept, prompt, room = fit_window(
                self._exchanges, prompt, self.story.premise.text, pipeline, limits.context_tokens
            )
            max_tokens = min(max_tokens, room)
        request = Request(
            messages=self._messages(kept, prompt),
            sampler=self._sampler,
            max_tokens=max_tokens,
            cache="conversation" if self.turns_left > 1 else "ending" if kept else "none",
            cache_group=digest(self.story.id, self.story.premise.text),
        )
        key = Key(story=self.story.id, step=self._steps[turn], asked=self._asked())
        omitted, planning = len(self._exchanges) - len(kept), len(pipeline.planning)
        return Question(
            role="writer",
            model=self._run.writer,
            key=key,
            request=request,
            read=self._read,
            usual_tokens=self._usual_tokens[turn],
            like=self._steps[:planning] if self.in_planning else self._steps[planning:],
            filler=functools.partial(self._filler, key),
            counted_as="" if self.in_planning else "responses" if self._run.is_benchmark else "chapters",
            follows=self._follows,
            omitted_turns=omitted,
            least_input=0 if omitted else self._least_input(prompt),
            known_input=0 if omitted else self._known_input(prompt),
        )

    def messages(self, omitted: int) -> tuple[Message, ...]:
        """What the next turn sent, if its stored attempt says that it left out so many earlier ones."""
        kept, prompt = self._exchanges, self._prompts[len(self._exchanges)]
        if omitted:
            kept, prompt = _without(omitted, kept, prompt, self.story.premise.text, self._pipeline)
        return self._messages(kept, prompt)

    def _messages(self, kept: Sequence[Exchange], prompt: str) -> tuple[Message, ...]:
        turns = (message for exchange in kept for message in (exchange.prompt, exchange.reply))
        return (*self._opening, *turns, Message(role="user", content=prompt))

    async def write(
        self, models: Models, limits: Limits, after_turn: Callable[[Story], None] = lambda story: None
    ) -> Story:
        """Ask for each turn that is left, and return the finished story."""
        while self.turns_left:
            question = self.question(Limits(limits.max_tokens))
            # A stored turn needs no room in the window.
            if limits.context_tokens and not isinstance(models.stored(question), Answer):
                question = self.question(limits)
            self._accept(question, await models.ask(question))
            after_turn(self.story)
        return self.story

    def _accept(self, question: Question[str], answer: Answer[str]) -> None:
        attempt, usage = answer.attempt, answer.reply.usage
        self.story.trimmed_turns += attempt.omitted_turns > 0
        # Version 1.0, which kept no token limit, accepted some of these.
        if attempt.token_limit is None and not attempt.omitted_turns:
            self.story.blind_turns += lost_turns(question, answer.reply)
        whole = usage and not usage.estimated and not attempt.omitted_turns
        self._counted = [*self._counted, usage.input] if usage and whole else []
        self._last_output = usage.output if usage and not answer.reply.reasoning else 0
        self.add(answer.value, cut_off=answer.reply.stop == "length")

    def add(self, text: str, *, cut_off: bool = False) -> None:
        story, pipeline, turn = self.story, self._pipeline, len(self._exchanges)
        if self.in_planning:
            story.planning.append(text)
            story.cut_off_plans += cut_off
            if pipeline.planning[turn].name in (pipeline.plan_from, pipeline.profiles_from):
                story.plan, story.profiles = pipeline.plan_and_profiles(story.planning)
        else:
            story.chapters.append(Chapter(len(story.chapters) + 1, text, cut_off=cut_off))
        story.failure = None
        self._follows = self._asked()
        self._so_far = digest(self._follows, text)
        prompt = Message(role="user", content=self._prompts[turn])
        self._exchanges.append(Exchange(prompt, Message(role="assistant", content=text)))

    def _asked(self) -> str:
        return digest(self._so_far, self._prompts[len(self._exchanges)])

    def _least_input(self, prompt: str) -> int:
        """The fewest input tokens that the server should count, once its counts have been seen to grow."""
        if len(set(self._counted)) < 2:
            return 0
        added = self._exchanges[-1].reply.content + prompt
        # Tokenisers differ so much on other scripts that no more is expected of those than of English.
        return self._counted[-1] + min(estimate_tokens(added), len(added) // 4 + 1) // 3

    def _known_input(self, prompt: str) -> int:
        """The last turn's input and reply as the server counted them, and the least that the prompt adds."""
        if not self._counted:
            return 0
        guess = estimate_tokens(self._exchanges[-1].reply.content)
        # A reply may take fewer tokens when it is read back than when it was written.
        reply = 0.95 * min(self._last_output, guess) if self._last_output else guess / 2
        return self._counted[-1] + int(reply) + estimate_tokens(prompt) // 2

    def _filler(self, key: Key, tokens: int) -> str:
        text = f"{digest(key.story, key.step)}{' the' * tokens}"
        return self._benchmark.filler(self.story.premise, text) if self._benchmark else text

    def _read(self, reply: Reply) -> str:
        text = reply.text.strip() if self._pipeline.trim else reply.text
        if self._pipeline.is_refusal(text):
            raise Invalid("refusal", f"The model refused: {text[:120]!r}", tries=1)
        if len(text) < self._pipeline.min_chars:
            raise Invalid("too short", f"The reply is under {self._pipeline.min_chars} characters.", tries=5)
        return self._benchmark.reply(self.story.premise, text) if self._benchmark else text


def _sampler(run: Run, premise: Premise, iteration: int) -> Sampler:
    sampler = premise.sampler or run.sampler
    if sampler.seed is None:
        return sampler
    return sampler.model_copy(update={"seed": sampler.seed + iteration - 1})


def begin_conversation(
    folder: RunFolder, run: Run, pipeline: Pipeline, premise: Premise, iteration: int
) -> Conversation:
    """A story's conversation, with any turns that were imported."""
    conversation = Conversation(run, pipeline, premise, iteration)
    if given := folder.given_text(conversation.story.id):
        texts = [*given.planning, *(chapter.text for chapter in given.chapters if chapter.number is None)]
        for text in texts[: conversation.turns_left]:
            conversation.add(text)
        if conversation.turns_left:
            conversation.story.failure = given.failure
    return conversation


def pipeline_of(run: Run) -> Pipeline | None:
    return Pipeline.model_validate(run.pipeline) if run.has_turns else None


def load_story(
    folder: RunFolder, run: Run, pipeline: Pipeline | None, premise: Premise, iteration: int
) -> Story:
    """A story as far as the store takes it, with the failure that stopped it, if any."""
    if run.has_function:
        return written_story(folder, run, premise, iteration)
    if pipeline is None:
        name = story_id(premise, iteration)
        given = folder.given_text(name) or GivenText(story=name, expected_chapters=1)
        return replace(given_story(given, premise, iteration), language=base_code(run.language))
    conversation = begin_conversation(folder, run, pipeline, premise, iteration)
    ended = read(conversation.write(Stored(folder), Limits()))
    if isinstance(ended, Failure) and ended != NOT_ASKED:
        conversation.story.failure = ended
    return conversation.story


def given_story(given: GivenText, premise: Premise, iteration: int) -> Story:
    chapters = [
        Chapter(one.number or place, one.text, one.title) for place, one in enumerate(given.chapters, 1)
    ]
    planning, length = list(given.planning), given.expected_chapters
    return Story(premise, iteration, length, planning, chapters, given.plan, given.profiles, given.failure)


def load_stories(folder: RunFolder, run: Run) -> Iterator[Story]:
    """Every story of the run, begun or not, one at a time."""
    pipeline = pipeline_of(run)
    for premise in run.premises:
        for iteration in range(1, run.iterations + 1):
            yield load_story(folder, run, pipeline, premise, iteration)
