"""The point in a stored story at which a chapter was asked for, and asking for it again."""

import functools
import statistics
from dataclasses import replace

from longform.branch.record import Branching, Turns
from longform.branch.source import Source
from longform.calls.models import Models
from longform.calls.question import Answer, Question, stored_answer
from longform.hashing import digest
from longform.messages import Message
from longform.store.records import Attempt, Run
from longform.story import Chapter, Story
from longform.words import count_words
from longform.writing.conversation import Conversation, Limits, pipeline_of
from longform.writing.pipeline import Pipeline, Turn

SEED_STEP = 10_000
"""What each candidate adds to a seed. Iterations add less, so no two calls share one."""


def obstacle(story: Story, chapter: int) -> str | None:
    """Why this chapter cannot be written again, if it cannot."""
    written = {one.number for one in story.chapters if one.text}
    if lacking := [number for number in range(1, chapter + 1) if number not in written]:
        return f"it has no chapter {chapter if chapter in lacking else lacking[0]}"
    if chapter == 1 and not (story.premise.text or story.planning or story.plan):
        return "with no premise or plan, there is nothing to write chapter 1 from"
    return None


class Fork:
    """One story, up to one chapter, for one writer."""

    def __init__(self, source: Source, branching: Branching, story: Story, chapter: int) -> None:
        self.story = story
        self.chapter = chapter
        self.target_words = source.run.target_words
        self._source = source
        self._branching = branching
        self._earlier = [one for one in story.chapters if one.number < chapter]
        if pipeline := pipeline_of(source.run):
            self._pipeline, planning = pipeline, story.planning
        else:
            assert branching.turns
            self._pipeline, planning = _rebuilt(branching.turns, source.run, story)
        self._replies = [*planning, *(one.text for one in self._earlier)]

    @functools.cached_property
    def original(self) -> Attempt | None:
        """The call that wrote the chapter. Without one, what it was asked is not known for certain."""
        if not self._source.run.has_turns:
            return None
        question = self._history.question(Limits())
        found = stored_answer(self._source.folder, question)
        return found.attempt if isinstance(found, Answer) else None

    def messages(self, attempt: Attempt | None) -> tuple[Message, ...]:
        """What was really sent for the original, or for a candidate. Without its call, it is only rebuilt."""
        return self._history.messages(attempt.omitted_turns if attempt else 0)

    def with_chapter(self, answer: Answer[str]) -> Story:
        """The story as a judge reads it: the earlier chapters, and then this candidate."""
        chapter = Chapter(self.chapter, answer.value, cut_off=answer.reply.stop == "length")
        return replace(self.story, chapters=[*self._earlier, chapter], failure=None)

    async def write(
        self,
        models: Models,
        sample: int,
        *,
        max_tokens: int | None = None,
        context_tokens: int | None = None,
        cached: bool = False,
    ) -> Answer[str]:
        limit = max_tokens or self._usual_limit()
        question = self._question(sample, Limits(limit), cached)
        # A stored candidate needs no room in the window.
        if context_tokens and not isinstance(models.stored(question), Answer):
            question = self._question(sample, Limits(limit, context_tokens), cached)
        return await models.ask(question)

    def _usual_limit(self) -> int:
        limits = self._source.run.token_limits
        return (self.original and self.original.limit) or (limits[-1] if limits else Limits().max_tokens)

    def _question(self, sample: int, limits: Limits, cached: bool) -> Question[str]:
        """Its key stands for the whole history, as a run's does, and its attempt says what was left out."""
        branching, sampler = self._branching, self._branching.sampler
        if sampler.seed is not None:
            sampler = sampler.model_copy(update={"seed": sampler.seed + SEED_STEP * sample})
        run = self._source.run.model_copy(update={"writer": branching.writer, "sampler": sampler})
        conversation = self._conversation(run)
        question = conversation.question(limits)
        omitted = max(question.omitted_turns, self.original.omitted_turns if self.original else 0)
        step = f"branch-chapter-{self.chapter}"
        asked = digest(question.key.asked, branching.run_id) if branching.run_id else question.key.asked
        key = question.key.model_copy(update={"step": step, "asked": asked, "sample": sample})
        request = replace(
            question.request,
            messages=conversation.messages(omitted),
            cache="conversation" if cached else "none",
        )
        return replace(
            question,
            key=key,
            request=request,
            like=(step,),
            filler=lambda tokens: f"{digest(key.story, key.asked, sample)}{' the' * tokens}",
            counted_as="candidates",
            follows=None,
            omitted_turns=omitted,
        )

    @functools.cached_property
    def _history(self) -> Conversation:
        return self._conversation(self._source.run)

    def _conversation(self, run: Run) -> Conversation:
        conversation = Conversation(run, self._pipeline, self.story.premise, self.story.iteration)
        for reply in self._replies:
            conversation.add(reply)
        return conversation


def _rebuilt(turns: Turns, run: Run, story: Story) -> tuple[Pipeline, list[str]]:
    """Turns for a story that was written elsewhere, and its replies to those that plan it."""
    if len(story.planning) == len(turns.planning):
        asked = list(zip(turns.planning, story.planning, strict=True))
    else:
        asked = [one for one in ((turns.plan, story.plan), (turns.profiles, story.profiles)) if one[1]]
    names = {reply: f"plan-{number}" for number, (_, reply) in enumerate(asked)}
    prompts = [*(prompt for prompt, _ in asked), turns.first_chapter]
    prompts[0] = turns.opening + (turns.premise if story.premise.text else "") + prompts[0]
    usual = statistics.median(count_words(one.text) for one in story.chapters)
    pipeline = Pipeline(
        name="rebuilt",
        chapters=max(story.expected_chapters, story.chapters[-1].number),
        chapter_words=run.target_words or max(int(round(usual, -1)), 10),
        planning=tuple(Turn(name=f"plan-{n}", prompt=prompt) for n, prompt in enumerate(prompts[:-1])),
        first_chapter=prompts[-1],
        middle_chapter=turns.middle_chapter,
        last_chapter=turns.last_chapter,
        plan_from=names.get(story.plan),
        profiles_from=names.get(story.profiles),
        refusals=turns.refusals,
    )
    pipeline = pipeline.in_language(run.language).model_copy(update={"chapter_words": pipeline.chapter_words})
    return pipeline, [reply for _, reply in asked]
