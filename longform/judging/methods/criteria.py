"""WritingBench's method: criteria made for the premise, each scored 1-10 in a call of its own."""

import statistics

from longform.calls.models import Models
from longform.files import column_key
from longform.judging.derived import DerivedMethod, guide_items
from longform.judging.guide_files import Guide
from longform.judging.guided import MARK_TO_SCORE, Layout, as_texts, judged_text
from longform.judging.judge import TEXT, object_schema
from longform.judging.method import Part, Verdict
from longform.judging.quotes import evidence_lines, mark_quotations
from longform.messages import Choice
from longform.story import Failure, Story

BANDS = ("1-2", "3-4", "5-6", "7-8", "9-10")

CRITERION_FIELDS = ("name", "criteria_description", *BANDS)

_LAYOUT = Layout(lists=("evidence",), comments=("reason",))

_DERIVED = 5
_OPENINGS = ['[{"name": "', *['"},\n{"name": "'] * (_DERIVED - 1)]
_FURTHER_FIELDS = [f'", "{name}": "' for name in CRITERION_FIELDS[1:]]


class CriteriaMethod(DerivedMethod):
    lack = Failure(
        "no criteria", "The premise has no criteria. Derive them again, or give them with --guides."
    )
    needs = ("{criterion}",)
    usual_tokens = 300
    plural = "criteria"
    sizes = (_DERIVED, _DERIVED)
    item_schema = object_schema(dict.fromkeys(CRITERION_FIELDS, TEXT))
    guide_form = (
        *(Choice(prefix) for opening in _OPENINGS for prefix in (opening, *_FURTHER_FIELDS)),
        Choice('"}]', ("",)),
    )
    guide_tokens = 1_400

    async def verdict(self, models: Models, story: Story, part: Part) -> Verdict:
        criteria, text = self.guide(story), judged_text(story, part)
        answers = await models.gather(
            self.ask(
                models, story, part, _LAYOUT, {"criterion": _describe(one)}, shares_text=len(criteria) > 1
            )
            for one in criteria
        )
        marks, reasons = {}, {}
        for criterion, answer in zip(criteria, answers, strict=True):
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

    @classmethod
    def tidy(cls, items: object) -> Guide:
        criteria = [_criterion(item) for item in guide_items(items, "criteria")]
        names = [criterion["name"] for criterion in criteria]
        for place, name in enumerate(names):
            if repeats := names[:place].count(name):
                criteria[place]["name"] = f"{name} ({repeats + 1})"
        return criteria

    @classmethod
    def is_whole(cls, guide: Guide) -> bool:
        return all(len(criterion) == len(CRITERION_FIELDS) for criterion in guide)

    @classmethod
    def filler(cls, line: str) -> Guide:
        return cls.tidy([dict.fromkeys(CRITERION_FIELDS, line)] * _DERIVED)


def _criterion(item: object) -> dict[str, str]:
    if not isinstance(item, dict):
        raise ValueError(f"{item!r:.40} is not a criterion, which has {', '.join(CRITERION_FIELDS)}")
    tables = [item, *(value for value in item.values() if isinstance(value, dict))]
    given = {column_key(str(key)): value for table in tables for key, value in table.items()}
    given.setdefault("criteriadescription", given.get("description"))
    texts = {field: given.get(column_key(field)) for field in CRITERION_FIELDS}
    criterion = {
        field: text.strip() for field, text in texts.items() if isinstance(text, str) and text.strip()
    }
    if "name" not in criterion or len(criterion) == 1:
        raise ValueError(
            f"the criterion {item!r:.60} needs a name, and a criteria_description or score bands"
        )
    return criterion


def _describe(criterion: dict[str, str]) -> str:
    texts = (f"{field}: {text}" if field in BANDS else text for field, text in criterion.items())
    return "\n".join(texts)


METHOD = CriteriaMethod
