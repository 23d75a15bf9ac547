"""Judging by a fixed rubric: one call for each chapter and one for the whole story.

A text too long for the judge's window takes one call for each of its pieces.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from longform.calls.models import Models
from longform.calls.question import Question
from longform.judging import rubric_prompt, window
from longform.judging.marks import read_scores
from longform.judging.method import Method, Part, Verdict, mean_verdict
from longform.judging.rubric import Rubric, load_rubric
from longform.judging.rubric_score import criterion_value, verdict_score
from longform.options import JUDGE_MAX_TOKENS
from longform.providers.tokens import estimate_tokens
from longform.store.records import Judging, Run
from longform.story import Chapter, Premise, Story

VERDICT_TOKENS = 775
"""The median of sixteen runs published with EQ-Bench Longform."""


class RubricMethod(Method):
    options = ("judge_context_tokens",)

    def __init__(self, judging: Judging, run: Run, max_tokens: int = JUDGE_MAX_TOKENS) -> None:
        super().__init__(judging, run, max_tokens)
        self._rubric = Rubric.model_validate(judging.rubric)
        self.story_weight = self._rubric.story_weight
        if judging.window:
            blank = Story(Premise(id="", text=""), 1, 1, chapters=[Chapter(1, "")])
            window.require_room(judging.window, max(self._overhead(blank, part) for part in (1, None)))

    @classmethod
    def load(cls, path: Path) -> dict[str, Any]:
        return load_rubric(path).model_dump()

    async def verdict(self, models: Models, story: Story, part: Part) -> Verdict:
        pieces = self._divided(story, part)
        answers = await models.gather(
            models.ask(self._question(story, part, piece, window.part_notice(number, len(pieces))))
            for number, piece in enumerate(pieces, 1)
        )
        verdicts = [answer.value for answer in answers]
        if len(verdicts) == 1:
            return verdicts[0]
        text = "\n\n".join(f"[Part {n} of {len(verdicts)}]\n\n{v.text}" for n, v in enumerate(verdicts, 1))
        return mean_verdict(verdicts, text, [max(1, sum(len(c.text) for c in piece)) for piece in pieces])

    def pieces(self, story: Story, part: Part) -> int:
        return len(self._divided(story, part))

    def unpenalised(self, verdict: Verdict, part: Part) -> float:
        marked = [
            (value, criterion.weight)
            for criterion in self._rubric.criteria_for(whole_story=part is None)
            if (value := verdict.criteria.get(criterion.name)) is not None
        ]
        return fmean([value for value, _ in marked], [weight for _, weight in marked])

    def _divided(self, story: Story, part: Part) -> list[list[Chapter]]:
        """What the judge is shown, call by call. There is one piece unless the window is too small."""
        chapters = story.chapters if part is None else [story.chapters[part - 1]]
        if not self.judge.window:
            return [chapters]
        return window.divide(chapters, window.room_in(self.judge.window, self._overhead(story, part)))

    def _prompt(self, story: Story, part: Part, shown: Sequence[Chapter]) -> rubric_prompt.Prompt:
        instead = {chapter.number: chapter for chapter in shown}
        chapters = list(shown) if part is None else [instead.get(c.number, c) for c in story.chapters]
        story = replace(story, chapters=chapters)
        if part is None:
            return rubric_prompt.story_prompt(self._rubric, story, self.judge.structured)
        return rubric_prompt.chapter_prompt(self._rubric, story, part, self.judge.structured)

    def _overhead(self, story: Story, part: Part) -> int:
        """The tokens of all that goes with the text."""
        prompt = self._prompt(story, part, [Chapter(part or 1, "")])
        return estimate_tokens(prompt.text + window.part_notice(1, 2))

    def _question(self, story: Story, part: Part, shown: Sequence[Chapter], notice: str) -> Question[Verdict]:
        criteria = self._rubric.criteria_of(story, whole_story=part is None)
        prompt = self._prompt(story, part, shown)

        def read(reply: str) -> Verdict:
            chapters = story.chapters if part is None else [story.chapters[part - 1]]
            text = "\n\n".join(chapter.text for chapter in chapters)
            marks = read_scores(reply, [criterion.name for criterion in criteria], judged=text)
            target = (self.run.pipeline or {}).get("chapter_words")
            score = verdict_score(self._rubric, marks, None if part is None else text, target)
            values = {
                c.name: None if (m := marks[c.name]) is None else criterion_value(c, m) for c in criteria
            }
            before = score.before_penalties if score.penalties else None
            return Verdict(
                score.value, values, marks, reply, penalties=score.penalties, before_penalties=before
            )

        return self.question(
            story,
            part,
            prompt.text + notice,
            read,
            usual_tokens=VERDICT_TOKENS,
            schema=rubric_prompt.schema(criteria),
            form=rubric_prompt.form(criteria),
            # Whole-story verdicts come last and together, so waiting for a cache costs more than it saves.
            cache_breaks=() if part is None else prompt.cache_breaks,
        )


METHOD = RubricMethod
