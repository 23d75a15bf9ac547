"""AlignBench's method: several dimensions and an overall score, against a reference that is pinned at 8."""

from collections.abc import Sequence
from typing import Any

from longform.calls.question import Answer, Question
from longform.judging.evidence import mark_quotations
from longform.judging.guided import MARK_TO_SCORE, GuidedMethod, Layout, as_texts, judged_text, whole_text
from longform.judging.method import Part, Verdict
from longform.story import Failure, Story
from longform.templates import fence


class ReferenceMethod(GuidedMethod):
    """A guide here is `{"chapters": [...]}`, with `"run"` if that is where they came from."""

    lack = Failure("no reference", "The premise has no finished reference. Add one and judge again.")

    def questions(self, story: Story, part: Part, max_tokens: int = 8_000) -> list[Question[Any]]:
        if not self._guide(story):
            return []
        wording = self._wording
        kind, names = self._type(story)
        layout = Layout(comments=("analysis",), scores=(*names, wording.overall))
        values = {
            "type": kind,
            "dimensions": "\n".join(f"- {name}: {wording.dimensions[name]}" for name in names),
            "scores": ", ".join(f"'{name}': <1-10>" for name in layout.scores),
            "reference": fence("reference", self._reference(story, part)),
        }
        return [self._ask(story, part, max_tokens, layout, values)]

    def verdict(self, story: Story, part: Part, answers: Sequence[Answer[Any]]) -> Verdict:
        reading, overall = answers[0].value, self._wording.overall
        kind, names = self._type(story)
        marks = {name: reading.scores.get(name) for name in names}
        text = answers[0].reply.text
        if analysis := as_texts(reading.fields.get("analysis")):
            text = "\n".join([*analysis, *(f"{name}: {score:g}" for name, score in reading.scores.items())])
        shown = "\n".join([judged_text(story, part), self._reference(story, part), story.premise.text])
        return Verdict(
            score=MARK_TO_SCORE * reading.scores[overall],
            criteria={name: None if mark is None else MARK_TO_SCORE * mark for name, mark in marks.items()},
            marks=marks | {overall: reading.scores[overall]},
            text=mark_quotations(text, "\n".join([shown, kind, *marks])),
            comments={"judgment": answers[0].reply.text},
        )

    def _type(self, story: Story) -> tuple[str, tuple[str, ...]]:
        premise = story.premise
        return self._wording.answer_type(premise.category, premise.details.get("subcategory", ""))

    def _reference(self, story: Story, part: Part) -> str:
        """If the two differ in length, a chapter meets the one that is as far through its own story."""
        chapters: list[str] = self._guide(story)["chapters"]
        if part is None or story.expected_chapters == 1 < len(chapters):
            return whole_text(chapters)
        return chapters[round((part - 1) * (len(chapters) - 1) / max(story.expected_chapters - 1, 1))]
