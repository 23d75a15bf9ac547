"""WritingBench's method: criteria made for the premise, each scored 1-10 in a call of its own."""

import statistics
from collections.abc import Sequence
from typing import Any

from longform.calls.question import Answer, Question
from longform.judging.evidence import evidence_lines, mark_quotations
from longform.judging.guided import MARK_TO_SCORE, GuidedMethod, Layout, as_texts, judged_text
from longform.judging.guides import BANDS
from longform.judging.method import Part, Verdict
from longform.story import Failure, Story

_LAYOUT = Layout(lists=("evidence",), comments=("reason",))


class CriteriaMethod(GuidedMethod):
    lack = Failure(
        "no criteria", "The premise has no criteria. Derive them again, or give them with --guides."
    )

    def questions(self, story: Story, part: Part, max_tokens: int = 8_000) -> list[Question[Any]]:
        criteria = self._guide(story) or []
        return [
            self._ask(
                story, part, max_tokens, _LAYOUT, {"criterion": _describe(one)}, shares_text=len(criteria) > 1
            )
            for one in criteria
        ]

    def verdict(self, story: Story, part: Part, answers: Sequence[Answer[Any]]) -> Verdict:
        text = judged_text(story, part)
        marks, reasons = {}, {}
        for criterion, answer in zip(self._guide(story), answers, strict=True):
            name, fields = criterion["name"], answer.value.fields
            marks[name] = answer.value.scores["score"]
            shown = "\n".join([text, story.premise.text, _describe(criterion)])
            comments = [mark_quotations(reason, shown) for reason in as_texts(fields.get("reason"))]
            quotes = evidence_lines(as_texts(fields.get("evidence")), text)
            reasons[name] = "\n".join([*comments, *quotes]) or answer.reply.text
        return Verdict(
            score=MARK_TO_SCORE * statistics.fmean(marks.values()),
            criteria={name: MARK_TO_SCORE * mark for name, mark in marks.items()},
            marks=dict(marks),
            text="\n\n".join(f"{name}: {marks[name]:g}/10\n{reasons[name]}" for name in marks),
            comments=reasons,
        )


def _describe(criterion: dict[str, str]) -> str:
    texts = (f"{field}: {text}" if field in BANDS else text for field, text in criterion.items())
    return "\n".join(texts)
