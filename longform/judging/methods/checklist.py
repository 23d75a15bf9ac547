"""WildBench's WB-Score: questions made for the premise guide one 1-10 score."""

from collections.abc import Sequence
from typing import Any

from longform.calls.question import Answer, Question
from longform.judging.evidence import mark_quotations
from longform.judging.guided import MARK_TO_SCORE, GuidedMethod, Layout, as_texts, judged_text
from longform.judging.guides import brief_of
from longform.judging.method import Part, Verdict
from longform.judging.replies import LOWEST
from longform.story import Failure, Story

_LAYOUT = Layout(comments=("strengths", "weaknesses"))
_EMPTY = "The text is empty, which gets the lowest score without a call."


class ChecklistMethod(GuidedMethod):
    lack = Failure("no checklist", "The premise has no checklist. Derive it again, or give it with --guides.")

    def ruling(self, story: Story, part: Part) -> Verdict | Failure | None:
        if judged_text(story, part).strip():
            return super().ruling(story, part)
        return Verdict(
            MARK_TO_SCORE * LOWEST, {}, {"score": LOWEST}, _EMPTY, {"strengths": "", "weaknesses": _EMPTY}
        )

    def questions(self, story: Story, part: Part, max_tokens: int = 8_000) -> list[Question[Any]]:
        if self.ruling(story, part):
            return []
        checklist = "\n".join(f"- {question}" for question in self._guide(story))
        return [self._ask(story, part, max_tokens, _LAYOUT, {"checklist": checklist})]

    def verdict(self, story: Story, part: Part, answers: Sequence[Answer[Any]]) -> Verdict:
        reading = answers[0].value
        shown = "\n".join([judged_text(story, part), brief_of(story.premise), *self._guide(story)])
        comments = {
            name: mark_quotations(" ".join(as_texts(reading.fields.get(name))), shown)
            for name in _LAYOUT.comments
        }
        score = reading.scores["score"]
        lines = [f"{name.capitalize()}: {comment}" for name, comment in comments.items() if comment]
        text = "\n\n".join([*lines, f"Score: {score:g}/10"]) if lines else answers[0].reply.text
        return Verdict(MARK_TO_SCORE * score, {}, {"score": score}, text, comments)
