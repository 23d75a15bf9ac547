"""WildBench's WB-Score: questions made for the premise guide one 1-10 score."""

from longform.calls.models import Models
from longform.judging.derived import DerivedMethod, guide_items
from longform.judging.guide_files import Guide
from longform.judging.guided import MARK_TO_SCORE, Layout, as_texts, brief_of, judged_text
from longform.judging.judge import TEXT
from longform.judging.method import Part, Verdict
from longform.judging.quotes import mark_quotations
from longform.judging.replies import LOWEST
from longform.messages import Choice
from longform.story import Failure, Story

_LAYOUT = Layout(comments=("strengths", "weaknesses"))

_EMPTY = "The text is empty, which gets the lowest score without a call."


class ChecklistMethod(DerivedMethod):
    lack = Failure("no checklist", "The premise has no checklist. Derive it again, or give it with --guides.")
    needs = ("{checklist}",)
    usual_tokens = 350
    plural = "checklists"
    sizes = (5, 10)
    item_schema = TEXT
    guide_form = (Choice('["'), *[Choice('", "')] * (sizes[0] - 1), Choice('"]', ("",)))
    guide_tokens = 250

    async def verdict(self, models: Models, story: Story, part: Part) -> Verdict:
        if not judged_text(story, part).strip():
            comments = {"strengths": "", "weaknesses": _EMPTY}
            return Verdict(MARK_TO_SCORE * LOWEST, {}, {"score": LOWEST}, _EMPTY, comments)
        checklist = "\n".join(f"- {question}" for question in self.guide(story))
        answer = await self.ask(models, story, part, _LAYOUT, {"checklist": checklist})
        reading = answer.value
        shown = "\n".join([judged_text(story, part), brief_of(story.premise), *self.guide(story)])
        comments = {
            name: mark_quotations(" ".join(as_texts(reading.fields.get(name))), shown)
            for name in _LAYOUT.comments
        }
        score = reading.scores["score"]
        lines = [f"{name.capitalize()}: {comment}" for name, comment in comments.items() if comment]
        text = "\n\n".join([*lines, f"Score: {score:g}/10"]) if lines else answer.reply.text
        return Verdict(MARK_TO_SCORE * score, {}, {"score": score}, text, comments)

    @classmethod
    def tidy(cls, items: object) -> Guide:
        given = guide_items(items, "questions")
        questions = [item.get("question") if isinstance(item, dict) else item for item in given]
        texts = [question.strip() for question in questions if isinstance(question, str)]
        if len(texts) < len(questions) or not any(texts):
            raise ValueError("each question of a checklist must be text")
        return list(filter(None, texts))

    @classmethod
    def filler(cls, line: str) -> Guide:
        return [line] * 8


METHOD = ChecklistMethod
