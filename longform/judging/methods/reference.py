"""AlignBench's method: several dimensions and an overall score, against a reference that is pinned at 8."""

from collections.abc import Sequence
from typing import Any

from longform.calls.models import Models
from longform.errors import InputError, flag
from longform.judging.guided import (
    MARK_TO_SCORE,
    GuidedMethod,
    Layout,
    as_texts,
    brief_of,
    judged_text,
    text_key,
    whole_text,
)
from longform.judging.method import Guides, Part, Verdict
from longform.judging.quotes import mark_quotations
from longform.options import JudgeOptions
from longform.store.disk import safe_name
from longform.store.folder import RunFolder
from longform.store.locate import find_run
from longform.store.records import Judging
from longform.story import Failure, Premise, Story
from longform.templates import fence
from longform.writing.conversation import load_stories
from longform.writing.run_language import language_of_run, require_one_language


class ReferenceMethod(GuidedMethod):
    """Judges against a reference. Its guide is `{"chapters": [...]}`, with the `"run"` they came from."""

    lack = Failure("no reference", "The premise has no finished reference. Add one and judge again.")
    options = ("reference",)
    needs = ("{reference}", "{dimensions}")
    needs_keys = ("dimensions",)
    usual_tokens = 500

    async def verdict(self, models: Models, story: Story, part: Part) -> Verdict:
        premise, overall, reference = story.premise, self.wording.overall, self._reference(story, part)
        kind, names = self.wording.answer_type(premise.category, premise.details.get("subcategory", ""))
        layout = Layout(comments=("analysis",), scores=(*names, overall))
        values = {
            "type": kind,
            "dimensions": "\n".join(f"- {name}: {self.wording.dimensions[name]}" for name in names),
            "scores": ", ".join(f"'{name}': <1-10>" for name in layout.scores),
            "reference": fence("reference", reference),
        }
        answer = await self.ask(models, story, part, layout, values)
        reading = answer.value
        marks = {name: reading.scores.get(name) for name in names}
        text = answer.reply.text
        if analysis := as_texts(reading.fields.get("analysis")):
            text = "\n".join([*analysis, *(f"{name}: {score:g}" for name, score in reading.scores.items())])
        shown = "\n".join([judged_text(story, part), reference, premise.text])
        return Verdict(
            score=MARK_TO_SCORE * reading.scores[overall],
            criteria={name: None if mark is None else MARK_TO_SCORE * mark for name, mark in marks.items()},
            marks=marks | {overall: reading.scores[overall]},
            text=mark_quotations(text, "\n".join([shown, kind, *marks])),
            comments={"judgment": answer.reply.text},
        )

    def find_guides(
        self, folder: RunFolder, premises: Sequence[Premise], options: JudgeOptions, earlier: Judging | None
    ) -> Guides:
        every = self.run.premises
        if self.run.is_benchmark:
            return Guides(self.own_guides())
        if options.reference:
            theirs = find_run(options.reference, options.runs_dir)
            if self.run.language or theirs.run().language:
                runs = {"This run": (folder, self.run), theirs.name: (theirs, theirs.run())}
                languages = {name: language_of_run(one[1], load_stories(*one)) for name, one in runs.items()}
                require_one_language(languages, flag("reference"))
            if not (found := _stories_of(theirs, every)):
                raise InputError(
                    f"The reference {options.reference} has no finished story to any of these premises. "
                    f"Write it with the same {flag('prompts')} first."
                )
            return Guides(found)
        if earlier is None or not earlier.guides:
            raise InputError(
                f"{flag('method')} reference needs {flag('reference')} RUN, whose stories are pinned at 8."
            )
        source = RunFolder(options.runs_dir / safe_name(str(next(iter(earlier.guides.values())).get("run"))))
        lacking = any(premise.id not in earlier.guides for premise in every)
        found = _stories_of(source, every) if lacking and source.exists() else {}
        # The reference may have been given by its path, and a run of the same name here be another one.
        same = any(found.get(name) == guide for name, guide in earlier.guides.items())
        return Guides((found if same else {}) | earlier.guides)

    @classmethod
    def notes(cls, judging: Judging) -> list[str]:
        guides = judging.guides.values()
        sources = dict.fromkeys(f"run {guide['run']}" if "run" in guide else "a file" for guide in guides)
        return [f"Judged against references from {' and '.join(sources)}. A score of 80 is parity."] * bool(
            sources
        )

    def _reference(self, story: Story, part: Part) -> str:
        """The reference text. If the lengths differ, a chapter gets the one as far through its own story."""
        chapters: list[str] = self.guide(story)["chapters"]
        length = story.length_told(part)
        if part is None or length == 1 < len(chapters):
            return whole_text(chapters)
        return chapters[round((part - 1) * (len(chapters) - 1) / max(length - 1, 1))]


def _stories_of(folder: RunFolder, premises: Sequence[Premise]) -> dict[str, Any]:
    """Each premise's first finished story there. Manuscripts without a premise are matched by id."""

    def label(premise: Premise) -> str:
        return text_key(brief_of(premise)) if premise.text.strip() else premise.id

    finished: dict[str, Any] = {}
    for story in load_stories(folder, folder.run()):
        if story.complete:
            chapters = [chapter.text for chapter in story.chapters]
            finished.setdefault(label(story.premise), {"run": folder.name, "chapters": chapters})
    return {premise.id: finished[label(premise)] for premise in premises if label(premise) in finished}


METHOD = ReferenceMethod
