"""Judging by a fixed rubric: one call for each chapter and one for the whole story.

A text too long for the judge's window takes one call for each of its pieces. A rubric with `story_so_far`
shows the earlier chapters too, and first has the oldest summarised if they do not fit.
The prompt's hash is the verdict's key in the store. So it holds no wording of its own, and nothing that only
weighs the answers (weights, exponents, penalties, the rubric's name) may reach it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from statistics import fmean
from typing import Any

from longform.calls.models import Models
from longform.calls.question import Question
from longform.judging import so_far, window
from longform.judging.judge import object_schema
from longform.judging.marks import as_judged, read_scores
from longform.judging.method import Method, Part, Verdict, mean_verdict
from longform.judging.repeats import repeated_share
from longform.judging.rubric import (
    TOP_SCORE,
    Criterion,
    Rubric,
    RubricWording,
    criterion_value,
    load_rubric,
    verdict_score,
)
from longform.messages import Choice
from longform.options import JUDGE_MAX_TOKENS
from longform.providers.tokens import estimate_tokens
from longform.store.records import Judging, Run
from longform.story import Chapter, Premise, Story
from longform.templates import fence, fill

VERDICT_TOKENS = 775
"""The median of sixteen runs published with EQ-Bench Longform."""
FEW_CHAPTERS = 16
"""A prompt with more earlier chapters is built only once it can be sent, as a book's would fill memory."""


@dataclass(frozen=True)
class Prompt:
    text: str
    cache_breaks: tuple[int, ...]
    """Where the part shared by all stories ends, then the part shared by one, then each earlier chapter.
    Empty parts have none."""


def chapter_prompt(
    rubric: Rubric, story: Story, number: int, as_json: bool = False, before: Sequence[str] = ()
) -> Prompt:
    """The prompt for a chapter. `before` is the story so far as the judge is shown it, a part at a time."""
    wording, chapter = rubric.wording, story.chapter(number)
    values = _values(rubric, story, False, as_json, {"chapter_text": chapter.text})
    values |= {"chapter_number": str(number), "n_chapters": str(story.length_told(number))}
    context = _context(
        (wording.premise, story.premise.text), (wording.plan, story.plan), (wording.profiles, story.profiles)
    )
    if not (reading := rubric.so_far_wording):
        return _join(rubric.instructions, context + wording.chapter_brief, wording.chapter, values)
    if "{chapter_text}" not in reading.question:
        before = [*before, so_far.shown_chapter(reading, chapter)]
    return _join(rubric.instructions, context + reading.brief, reading.question, values, before)


def story_prompt(rubric: Rubric, story: Story, as_json: bool = False) -> Prompt:
    """The prompt for a whole story, which is judged as a reader meets it, without its plan."""
    wording = rubric.wording
    text = wording.story_separator.join(
        fill(wording.story_chapter, {"chapter_number": chapter.number, "chapter_text": chapter.text})
        for chapter in story.chapters
    )
    values = _values(rubric, story, True, as_json, {"full_story": text})
    return _join(rubric.instructions, _context((wording.premise, story.premise.text)), wording.story, values)


def schema(criteria: Sequence[Criterion]) -> dict[str, Any]:
    """A verdict as JSON. The scores are enums, since not every server enforces numeric bounds."""
    scores = {one.name: {"type": "integer", "enum": list(range(TOP_SCORE + 1))} for one in criteria}
    return object_schema({"analysis": {"type": "string"}, "scores": object_schema(scores)})


def form(criteria: Sequence[Criterion]) -> tuple[Choice, ...]:
    """A verdict as blanks to fill in, for a judge whose tokens we choose among."""
    return _form(tuple(criterion.name for criterion in criteria))


@lru_cache(maxsize=64)
def _form(names: tuple[str, ...]) -> tuple[Choice, ...]:
    options = tuple(str(score) for score in range(TOP_SCORE + 1))
    scores = (
        Choice(("\n\nScores\n" if index == 0 else "\n") + f"{name}: ", options)
        for index, name in enumerate(names)
    )
    return (Choice("Analysis: "), *scores)


def _context(*sections: tuple[str, str]) -> str:
    return "".join(template for template, content in sections if content.strip())


def _values(
    rubric: Rubric, story: Story, whole_story: bool, as_json: bool, judged: dict[str, str]
) -> dict[str, str]:
    wording, criteria = rubric.wording, rubric.criteria_of(story, whole_story)
    texts = judged | {
        "writing_prompt": story.premise.text,
        "final_plan": story.plan,
        "character_profiles": story.profiles,
    }
    score_lines = _score_lines(wording.score_line, tuple(one.name for one in criteria))
    return {name: fence(name, text) if wording.fence else text for name, text in texts.items()} | {
        "creative_writing_criteria": "\n".join(_describe(one, wording) for one in criteria),
        "lower_is_better_criteria": ", ".join(one.name for one in criteria if one.direction == "flaw"),
        "n_chapters": str(story.expected_chapters),
        "answer": wording.json_answer if as_json else fill(wording.answer, {"score_lines": score_lines}),
    }


@lru_cache(maxsize=64)
def _score_lines(template: str, names: tuple[str, ...]) -> str:
    return "\n".join(fill(template, {"name": name}) for name in names)


def _describe(criterion: Criterion, wording: RubricWording) -> str:
    template = wording.flaw if criterion.direction == "flaw" else wording.criterion
    anchors = tuple(criterion.anchors.items())
    return _description(template, wording.anchor, criterion.name, criterion.description, anchors)


@lru_cache(maxsize=1024)
def _description(
    template: str, anchor: str, name: str, description: str, anchors: tuple[tuple[int, str], ...]
) -> str:
    """Remembered, since every question repeats it, and reading a stored verdict takes its question."""
    lines = "".join(fill(anchor, {"score": score, "text": text}) for score, text in sorted(anchors))
    return fill(template, {"name": name, "description": description, "anchors": lines})


def _join(
    instructions: str, context: str, task: str, values: Mapping[str, str], read: Sequence[str] = ()
) -> Prompt:
    shared = [fill(instructions, values), fill(context, values), *read]
    ends = set(accumulate(map(len, shared))) - {0}
    return Prompt("".join(shared) + fill(task, values), tuple(sorted(ends)))


class RubricMethod(Method):
    options = ("judge_context_tokens",)

    def __init__(self, judging: Judging, run: Run, max_tokens: int = JUDGE_MAX_TOKENS) -> None:
        super().__init__(judging, run, max_tokens)
        self._rubric = Rubric.model_validate(judging.rubric)
        self.story_weight = self._rubric.story_weight
        if judging.window:
            blank = Story(Premise(id="", text=""), 1, 1, chapters=[Chapter(1, "")])
            summary = so_far.summary_tokens(judging.window) if self._rubric.story_so_far else 0
            needed = max(self._overhead(blank, 1) + summary, self._overhead(blank, None))
            window.require_room(judging.window, needed)

    @classmethod
    def load(cls, path: Path) -> dict[str, Any]:
        return load_rubric(path).model_dump()

    async def verdict(self, models: Models, story: Story, part: Part) -> Verdict:
        shown = self._arranged(story, part)
        before, pieces = await self._story_so_far(models, story, shown), shown.pieces
        answers = await models.gather(
            models.ask(self._question(story, part, before, piece, window.part_notice(number, len(pieces))))
            for number, piece in enumerate(pieces, 1)
        )
        verdicts = [answer.value for answer in answers]
        if len(verdicts) == 1:
            return verdicts[0]
        text = "\n\n".join(f"[Part {n} of {len(verdicts)}]\n\n{v.text}" for n, v in enumerate(verdicts, 1))
        return mean_verdict(verdicts, text, [max(1, sum(len(c.text) for c in piece)) for piece in pieces])

    async def verdict_in_turn(self, models: Models, story: Story, part: Part) -> Verdict:
        if not (self._rubric.story_so_far and part and part > FEW_CHAPTERS):
            return await self.verdict(models, story, part)
        async with models.slot("judge"):
            return await self.verdict(models, story, part)

    def pieces(self, story: Story, part: Part) -> int:
        return len(self._arranged(story, part).pieces)

    def summarised(self, story: Story, part: Part) -> int:
        return sum(len(block) for span in self._arranged(story, part).summarised for block in span)

    def longest_prompt(self, story: Story, *, whole: bool = True) -> int:
        sizes = [window.size_of(chapter) for chapter in story.chapters]
        shown = max(sizes, default=0)
        if self._rubric.story_so_far:
            shown = sum(map(so_far.size_of, story.chapters))
        at_once = self._overhead(story, None) + sum(sizes) if whole and self.story_weight else 0
        return max(at_once, self._overhead(story, story.expected_chapters or 1) + shown)

    def unpenalised(self, verdict: Verdict, part: Part) -> float:
        marked = [
            (value, criterion.weight)
            for criterion in self._rubric.criteria_for(whole_story=part is None)
            if (value := verdict.criteria.get(criterion.name)) is not None
        ]
        return fmean([value for value, _ in marked], [weight for _, weight in marked])

    def _arranged(self, story: Story, part: Part) -> so_far.SoFar:
        """What the judge is shown. All of it is whole, and in one piece, unless the window is too small."""
        judged = list(story.chapters) if part is None else [story.chapter(part)]
        earlier = []
        if part is not None and self._rubric.story_so_far:
            earlier = [chapter for chapter in story.chapters if chapter.number < part and chapter.text]
        if not self.judge.window:
            return so_far.SoFar((), tuple(earlier), [judged])
        room = window.room_in(self.judge.window, self._overhead(story, part))
        if not earlier:
            return so_far.SoFar((), (), window.divide(judged, room))
        return so_far.arrange(earlier, judged[0], self.judge.window, room)

    async def _story_so_far(self, models: Models, story: Story, shown: so_far.SoFar) -> list[str]:
        if not (wording := self._rubric.so_far_wording):
            return []
        summaries = []
        if self.judge.window:
            summariser = so_far.Summariser(self.judge, wording, self.judge.window, story.id)
            summaries = await models.gather(summariser.recall(models, span) for span in shown.summarised)
        return [*summaries, *(so_far.shown_chapter(wording, chapter) for chapter in shown.whole)]

    def _prompt(
        self, story: Story, part: Part, shown: Sequence[Chapter], before: Sequence[str] = ()
    ) -> Prompt:
        story = replace(story, chapters=list(shown))
        if part is None:
            return story_prompt(self._rubric, story, self.judge.structured)
        return chapter_prompt(self._rubric, story, part, self.judge.structured, before)

    def _overhead(self, story: Story, part: Part) -> int:
        """The tokens of all that goes with the text."""
        prompt = self._prompt(story, part, [Chapter(part or 1, "")])
        return estimate_tokens(prompt.text + window.part_notice(1, 2) + self.language_notice)

    def _question(
        self, story: Story, part: Part, before: Sequence[str], shown: Sequence[Chapter], notice: str
    ) -> Question[Verdict]:
        criteria = self._rubric.criteria_of(story, whole_story=part is None)
        prompt = self._prompt(story, part, shown, before)

        def read(reply: str) -> Verdict:
            texts = [one.text for one in (story.chapters if part is None else [story.chapter(part)])]
            names = [criterion.name for criterion in criteria]
            judged = as_judged([*before, *texts], names, lambda: "".join(before) + "\n\n".join(texts))
            marks = read_scores(reply, names, judged=judged)
            target = self.run.stated_words
            repeated = repeated_share(story, part) if part and self._rubric.repeat_penalty.enabled else 0.0
            score = verdict_score(self._rubric, marks, None if part is None else texts[0], target, repeated)
            values = {
                c.name: None if (m := marks[c.name]) is None else criterion_value(c, m) for c in criteria
            }
            unlowered = score.before_penalties if score.penalties else None
            return Verdict(
                score.value, values, marks, reply, penalties=score.penalties, before_penalties=unlowered
            )

        return self.question(
            story,
            part,
            prompt.text + notice,
            read,
            usual_tokens=VERDICT_TOKENS,
            schema=schema(criteria) if self.judge.structured else None,
            form=form(criteria),
            # Whole-story verdicts come last and together, so waiting for a cache costs more than it saves.
            cache_breaks=() if part is None else prompt.cache_breaks,
            cache_group=min(1, len(prompt.cache_breaks) - 1),
        )


METHOD = RubricMethod
