"""Judging by a fixed rubric: one call for each chapter and one for the whole story.

A text too long for the judge's window takes one call for each of its pieces.
"""

import dataclasses
import statistics
from collections.abc import Sequence
from typing import Any

from longform.calls.question import Answer, Question, key_for
from longform.hashing import digest
from longform.judging import rubric_prompt, window
from longform.judging.marks import read_scores
from longform.judging.method import Part, Verdict, step_name
from longform.judging.replies import reply_reader
from longform.judging.rubric import Rubric
from longform.judging.rubric_score import criterion_value, verdict_score
from longform.messages import Message, Request
from longform.providers.tokens import estimate_tokens
from longform.store.records import Judging, Run
from longform.story import Chapter, Premise, Story


class RubricMethod:
    def __init__(self, judging: Judging, run: Run) -> None:
        self._judging = judging
        self._rubric = Rubric.model_validate(judging.rubric)
        self._target_words = (run.pipeline or {}).get("chapter_words")
        self.story_weight = self._rubric.story_weight
        if judging.window:
            blank = Story(Premise(id="", text=""), 1, 1, chapters=[Chapter(1, "")])
            window.require_room(judging.window, max(self._overhead(blank, part) for part in (1, None)))

    def pieces(self, story: Story, part: Part) -> list[list[Chapter]]:
        """What the judge is shown, call by call. There is one piece unless the window is too small."""
        chapters = story.chapters if part is None else [story.chapters[part - 1]]
        if not self._judging.window:
            return [chapters]
        return window.divide(chapters, window.room_in(self._judging.window, self._overhead(story, part)))

    def questions(self, story: Story, part: Part, max_tokens: int = 8_000) -> list[Question[Any]]:
        pieces = self.pieces(story, part)
        return [
            self._question(story, part, piece, window.part_notice(number, len(pieces)), max_tokens)
            for number, piece in enumerate(pieces, 1)
        ]

    def verdict(self, story: Story, part: Part, answers: Sequence[Answer[Any]]) -> Verdict:
        verdicts: list[Verdict] = [answer.value for answer in answers]
        if len(verdicts) == 1:
            return verdicts[0]
        lengths = [max(1, sum(len(c.text) for c in piece)) for piece in self.pieces(story, part)]
        # Penalties are measured on the whole chapter, so every piece has the same.
        before = [v.before_penalties for v in verdicts if v.before_penalties is not None]
        return Verdict(
            score=statistics.fmean([verdict.score for verdict in verdicts], lengths),
            criteria=_means([verdict.criteria for verdict in verdicts], lengths),
            marks=_means([verdict.marks for verdict in verdicts], lengths),
            text="\n\n".join(f"[Part {n} of {len(verdicts)}]\n\n{v.text}" for n, v in enumerate(verdicts, 1)),
            penalties=verdicts[0].penalties,
            before_penalties=statistics.fmean(before, lengths) if before else None,
        )

    def _prompt(self, story: Story, part: Part, shown: Sequence[Chapter]) -> rubric_prompt.Prompt:
        instead = {chapter.number: chapter for chapter in shown}
        chapters = list(shown) if part is None else [instead.get(c.number, c) for c in story.chapters]
        story = dataclasses.replace(story, chapters=chapters)
        if part is None:
            return rubric_prompt.story_prompt(self._rubric, story, self._judging.structured)
        return rubric_prompt.chapter_prompt(self._rubric, story, part, self._judging.structured)

    def _overhead(self, story: Story, part: Part) -> int:
        """The tokens of all that goes with the text."""
        prompt = self._prompt(story, part, [Chapter(part or 1, "")])
        return estimate_tokens(prompt.text + window.part_notice(1, 2))

    def _question(
        self, story: Story, part: Part, shown: Sequence[Chapter], notice: str, max_tokens: int
    ) -> Question[Verdict]:
        judging, rubric = self._judging, self._rubric
        criteria = rubric.criteria_of(story, whole_story=part is None)
        prompt = self._prompt(story, part, shown)
        # Whole-story verdicts come last and together, so waiting for a cache would cost more than it saves.
        breaks = () if part is None else prompt.cache_breaks
        request = Request(
            messages=(Message(role="user", content=prompt.text + notice),),
            sampler=judging.sampler,
            schema=rubric_prompt.schema(criteria) if judging.structured else None,
            max_tokens=max_tokens,
            form=rubric_prompt.form(criteria) if judging.judge.provider == "hf" else (),
            cache="prefix" if breaks else "none",
            cache_breaks=breaks,
            cache_group=digest(prompt.text[: breaks[-1]]) if breaks else "",
        )

        def read(reply: str) -> Verdict:
            chapters = story.chapters if part is None else [story.chapters[part - 1]]
            text = "\n\n".join(chapter.text for chapter in chapters)
            marks = read_scores(reply, [criterion.name for criterion in criteria], judged=text)
            score = verdict_score(rubric, marks, None if part is None else text, self._target_words)
            values = {
                c.name: None if (m := marks[c.name]) is None else criterion_value(c, m) for c in criteria
            }
            before = score.before_penalties if score.penalties else None
            return Verdict(
                score.value, values, marks, reply, penalties=score.penalties, before_penalties=before
            )

        key = key_for(judging.judge, request, story.id, step_name(part), judging.sample)
        return Question(key, request, reply_reader(read))


def _means(tables: Sequence[dict[str, float | None]], weights: Sequence[int]) -> dict[str, float | None]:
    """Each criterion over the pieces that it applied to."""
    means: dict[str, float | None] = {}
    for name in tables[0]:
        given = [(v, w) for table, w in zip(tables, weights, strict=True) if (v := table[name]) is not None]
        means[name] = statistics.fmean([v for v, _ in given], [w for _, w in given]) if given else None
    return means
