"""Judging by a fixed rubric: one call for each chapter and one for the whole story."""

from collections.abc import Sequence
from typing import Any

from longform.calls.question import Answer, Invalid, Question, key_for
from longform.hashing import digest
from longform.judging import rubric_prompt
from longform.judging.method import Part, Verdict, step_name
from longform.judging.reading import Unreadable, read_scores
from longform.judging.rubric import Rubric
from longform.judging.rubric_score import criterion_value, verdict_score
from longform.messages import Message, Reply, Request
from longform.store.records import Judging, Run
from longform.story import Story


class RubricMethod:
    def __init__(self, judging: Judging, run: Run) -> None:
        self._judging = judging
        self._rubric = Rubric.model_validate(judging.rubric)
        self._target_words = (run.pipeline or {}).get("chapter_words")
        self.story_weight = self._rubric.story_weight

    def questions(self, story: Story, part: Part, max_tokens: int = 8_000) -> list[Question[Any]]:
        judging, rubric = self._judging, self._rubric
        criteria = rubric.criteria_of(story, whole_story=part is None)
        if part is None:
            prompt = rubric_prompt.story_prompt(rubric, story, judging.structured)
        else:
            prompt = rubric_prompt.chapter_prompt(rubric, story, part, judging.structured)
        # Whole-story verdicts come last and together, so waiting for a cache would cost more than it saves.
        breaks = () if part is None else prompt.cache_breaks
        request = Request(
            messages=(Message(role="user", content=prompt.text),),
            sampler=judging.sampler,
            schema=rubric_prompt.schema(criteria) if judging.structured else None,
            max_tokens=max_tokens,
            form=rubric_prompt.form(criteria) if judging.judge.provider == "hf" else (),
            cache="prefix" if breaks else "none",
            cache_breaks=breaks,
            cache_group=digest(prompt.text[: breaks[-1]]) if breaks else "",
        )

        def read(reply: Reply) -> Verdict:
            if reply.stop == "length":
                raise Invalid(
                    "cut off", "The verdict was cut off at the token limit. See --judge-max-tokens."
                )
            chapters = story.chapters if part is None else [story.chapters[part - 1]]
            text = "\n\n".join(chapter.text for chapter in chapters)
            try:
                marks = read_scores(reply.text, [criterion.name for criterion in criteria], judged=text)
                score = verdict_score(rubric, marks, None if part is None else text, self._target_words)
            except Unreadable as error:
                raise Invalid("unreadable", f"The verdict cannot be read: {error.reason}.") from error
            values = {
                c.name: None if (m := marks[c.name]) is None else criterion_value(c, m) for c in criteria
            }
            return Verdict(score, values, marks, reply.text)

        return [
            Question(
                key_for(judging.judge, request, story.id, step_name(part), judging.sample), request, read
            )
        ]

    def verdict(self, story: Story, part: Part, answers: Sequence[Answer[Any]]) -> Verdict:
        verdict: Verdict = answers[0].value
        return verdict
