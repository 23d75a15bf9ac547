"""What the criteria, checklist and reference methods share: the message, the request and the scale."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from longform.calls.question import Question, key_for
from longform.hashing import digest
from longform.judging.guides import TEXT, object_schema, transcript
from longform.judging.instructions import MethodWording
from longform.judging.method import Part, Verdict, step_name
from longform.judging.replies import HIGHEST, LOWEST, Reading, read_verdict, reply_reader
from longform.messages import Choice, Message, Request
from longform.store.records import Judging, Run
from longform.story import Failure, Story
from longform.templates import fence, fill

MARK_TO_SCORE = 10
"""A 1-10 score times this is on the scale of every report."""
_SCORES = range(LOWEST, HIGHEST + 1)


@dataclass(frozen=True)
class Layout:
    """The fields of a reply, in order. The last score is the one that counts."""

    comments: tuple[str, ...]
    scores: tuple[str, ...] = ("score",)
    lists: tuple[str, ...] = ()

    def schema(self) -> dict[str, Any]:
        return object_schema(
            {name: {"type": "array", "items": TEXT} for name in self.lists}
            | dict.fromkeys(self.comments, TEXT)
            | {name: {"type": "integer", "enum": list(_SCORES)} for name in self.scores}
        )

    def form(self) -> tuple[Choice, ...]:
        """The same object as blanks to fill in, for a judge whose tokens we choose among."""
        parts, lead = [], "{"
        for name in (*self.lists, *self.comments):
            parts.append(Choice(f'{lead}"{name}": "'))
            lead = '", '
        for name in self.scores:
            parts.append(Choice(f"{lead}{json.dumps(name, ensure_ascii=False)}: ", tuple(map(str, _SCORES))))
            lead = ", "
        return (*parts, Choice("}", ("",)))


class GuidedMethod:
    """A method that judges each premise by a guide of its own, kept in the judging."""

    lack: Failure
    """Why a premise without a guide has no verdict."""

    def __init__(self, judging: Judging, run: Run) -> None:
        self._judging = judging
        self._wording = MethodWording.model_validate(judging.rubric)
        self.story_weight = self._wording.story_weight

    def ruling(self, story: Story, part: Part) -> Verdict | Failure | None:
        return None if self._guide(story) else self.lack

    def _guide(self, story: Story) -> Any:
        return self._judging.guides.get(story.premise.id)

    def _ask(
        self,
        story: Story,
        part: Part,
        max_tokens: int,
        layout: Layout,
        values: Mapping[str, str],
        *,
        shares_text: bool = False,
    ) -> Question[Reading]:
        """`shares_text` says that other questions show the same text, which makes it worth caching."""
        judging, wording, premise = self._judging, self._wording, story.premise
        text = judged_text(story, part)
        filled = {
            "premise": fence("request", premise.text),
            "history": fence("history", transcript(premise.history)),
            "text": fence("text", text),
            "category": premise.category,
            "chapter_number": part,
            "n_chapters": story.expected_chapters,
            **values,
        }
        for_story = fill(wording.instructions + wording.context, filled)
        for_text = for_story + fill(wording.story if part is None else wording.chapter, filled)
        prompt = for_text + fill((judging.structured and wording.json_question) or wording.question, filled)
        shared = [(for_story, part is not None and story.expected_chapters > 1), (for_text, shares_text)]
        breaks = tuple(len(start) for start, reused in shared if reused and start)
        request = Request(
            messages=(Message(role="user", content=prompt),),
            sampler=judging.sampler,
            schema=layout.schema() if judging.structured else None,
            max_tokens=max_tokens,
            form=layout.form() if judging.judge.provider == "hf" else (),
            cache="prefix" if breaks else "none",
            cache_breaks=breaks,
            cache_group=digest(prompt[: breaks[0]]) if breaks else "",
        )
        read = reply_reader(lambda said: read_verdict(said, layout.scores[-1], layout.scores[:-1], text))
        key = key_for(judging.judge, request, story.id, step_name(part), judging.sample)
        return Question(key, request, read)


def judged_text(story: Story, part: Part) -> str:
    texts = [chapter.text for chapter in story.chapters]
    return whole_text(texts) if part is None else texts[part - 1]


def whole_text(chapters: Sequence[str]) -> str:
    return "\n\n---\n\n".join(f"# Chapter {number}\n\n{text}" for number, text in enumerate(chapters, 1))


def as_texts(value: object) -> list[str]:
    """A field that should hold text, or a list of texts, as the judge chose to give it."""
    items = value if isinstance(value, list) else [value]
    return [str(item.get("quote", item) if isinstance(item, dict) else item) for item in items if item]
