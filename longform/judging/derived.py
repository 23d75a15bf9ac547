"""Methods whose guides a judge derives from the premise. All runs share those, so that scores compare."""

import contextlib
import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from longform.calls.json_in_text import json_values
from longform.calls.models import Models, Unit
from longform.calls.question import Answer, Question, stored_answer
from longform.calls.runner import Runner
from longform.errors import InputError, flag
from longform.hashing import digest
from longform.judging.guide_files import Guide, read_entries, read_guides
from longform.judging.guided import GuidedMethod, brief_of, text_key
from longform.judging.judge import object_schema
from longform.judging.method import Guides
from longform.judging.replies import Unreadable, reply_reader
from longform.messages import Choice, Record
from longform.options import JudgeOptions
from longform.store.disk import json_bytes, safe_name, write_atomic
from longform.store.folder import RunFolder
from longform.store.locate import SHARED_GUIDES
from longform.store.records import Attempt, Judging, Key
from longform.story import Premise
from longform.templates import fence, fill

KIND = "guides"
MOST_GUIDE_ITEMS = 50
_LISTED = re.compile(r"^\s*(?:\d+[.)、]|[-*•])\s*(.+[?？])[\s*]*$", re.MULTILINE)


class SharedGuides(Record):
    """`guides/NAME.json`: the shared guides that a run has used, in case it is moved away from them."""

    guides: dict[str, Guide]


class DerivedMethod(GuidedMethod):
    options = ("guides",)
    needs_keys = ("derive",)
    plural: ClassVar[str]
    """What its guides are called."""
    sizes: ClassVar[tuple[int, int]]
    """The fewest and the most items in a derived guide."""
    item_schema: ClassVar[dict[str, Any]]
    guide_form: ClassVar[tuple[Choice, ...]]
    guide_tokens: ClassVar[int]
    """About what deriving one asks for. Not measured."""

    @classmethod
    @abstractmethod
    def tidy(cls, items: object) -> Guide:
        """A guide in its stored form, whoever wrote it. Raises `ValueError`."""

    @classmethod
    @abstractmethod
    def filler(cls, line: str) -> Guide:
        """A guide of the usual size with this line in each field, for a forecast."""

    @classmethod
    def is_whole(cls, guide: Guide) -> bool:
        """Whether a derived guide has every field that was asked for."""
        return True

    def find_guides(
        self, folder: RunFolder, premises: Sequence[Premise], options: JudgeOptions, earlier: Judging | None
    ) -> Guides:
        """The tasks' own, the user's, or the shared ones. If no method is named, `earlier`'s are kept."""
        own, name = self.own_guides(), self.judging.method
        if options.guides:
            if not (given := read_guides(options.guides, name, self.tidy, self.run.premises)):
                raise InputError(
                    f"No entry of {options.guides} is for a premise of this run. Give each entry its "
                    "premise's exact text under 'premise', or its id under 'id'."
                )
            return Guides(own | given)
        cache = GuideCache(options.runs_dir, folder, self)
        shared = cache.written([premise for premise in self.run.premises if premise.id not in own])
        kept = earlier.guides if earlier and not (options.method or options.rubric) else {}
        remarks = [cache.where()] if shared else []
        if any(kept.get(premise, guide) != guide for premise, guide in shared.items()):
            remarks = [f"This judging keeps its own {name}. Add {flag('method')} {name} to use {cache.file}."]
        found = own | shared | kept
        unwritten = [premise for premise in premises if premise.id not in found and premise.text.strip()]
        found |= cache.paid_for(unwritten)
        return DerivedGuides(found, remarks, cache=cache, shared=shared, unwritten=unwritten)

    def derive(self, premise: Premise) -> Question[Guide]:
        """The question that derives a guide. Its key leaves out the judge, so the first answers for all."""
        name, brief = self.judging.method, brief_of(premise)
        key = Key(
            story=f"premise-{text_key(brief)}", step=f"derive-{name}", asked=digest(self.wording.derive)
        )
        question = self.judge.question(
            fill(self.wording.derive, {"premise": fence("premise", brief)}),
            reply_reader(self._read_guide, f"derived {name}"),
            story=key.story,
            step=key.step,
            usual_tokens=self.guide_tokens,
            schema=object_schema({name: {"type": "array", "items": self.item_schema}}),
            form=self.guide_form,
            counted_as="",
        )
        return replace(question, key=key, about=f"premise {premise.id}")

    def _read_guide(self, text: str) -> Guide:
        values = [value for _, value in json_values(text)]
        lists = [v for value in values for v in (value.values() if isinstance(value, dict) else [value])]
        least, most = self.sizes
        problem = "the reply holds no list"
        for items in [_LISTED.findall(text), values, *lists]:
            if isinstance(items, list) and items:
                with contextlib.suppress(ValueError):
                    guide = self.tidy(items)
                    if self.is_whole(guide) and least <= len(guide) <= most:
                        return guide
                problem = (
                    f"it is not a list of {least if least == most else f'{least} to {most}'} whole items"
                )
        raise Unreadable(problem)


def guide_items(items: object, what: str) -> list[Any]:
    if not isinstance(items, list) or not 0 < len(items) <= MOST_GUIDE_ITEMS:
        raise ValueError(f"it needs a list of 1 to {MOST_GUIDE_ITEMS} {what}")
    return items


class GuideCache(RunFolder):
    """The calls that derived guides, and an editable file of the guides for each wording of the question."""

    def __init__(self, runs_dir: Path, payer: RunFolder, method: DerivedMethod) -> None:
        super().__init__(runs_dir / SHARED_GUIDES)
        self.payer = payer
        self.method = method
        self.file = self.path / f"{safe_name(method.judging.method)}-{digest(method.wording.derive)[:8]}.json"

    def save_attempt(self, attempt: Attempt) -> None:
        """Save it here and in the run that paid, so that the call is in that run's cost and budget."""
        super().save_attempt(attempt)
        self.payer.save_attempt(attempt)

    def where(self) -> str:
        return (
            f"The derived {self.method.plural} are in {self.file}. Every run in that folder shares them, "
            "and you may edit them."
        )

    def written(self, premises: Sequence[Premise]) -> dict[str, Guide]:
        """The guides that the file has."""
        if not (premises and self.file.exists()):
            return {}
        return read_guides(self.file, self.method.judging.method, self.method.tidy, premises)

    def paid_for(self, premises: Sequence[Premise]) -> dict[str, Guide]:
        """The guides that the calls or the run's copy have, whether or not the file does."""
        kept = self.payer.document(KIND, self.file.stem, SharedGuides)
        found = {}
        for premise in premises:
            if isinstance(answer := stored_answer(self, self.method.derive(premise)), Answer):
                found[premise.id] = answer.value
            elif kept and premise.id in kept.guides:
                found[premise.id] = kept.guides[premise.id]
        return found

    def write_down(self, premises: Sequence[Premise]) -> None:
        """Add the guides that the file lacks. What it holds may have been edited, and stays."""
        known = self.written(premises)
        found = self.paid_for([premise for premise in premises if premise.id not in known])
        added = {
            text_key(brief_of(one)): {"premise": brief_of(one), self.method.judging.method: found[one.id]}
            for one in premises
            if one.id in found
        }
        if added:
            entries = read_entries(self.file) if self.file.exists() else []
            write_atomic(self.file, json_bytes([*entries, *added.values()]))


@dataclass(kw_only=True)
class DerivedGuides(Guides):
    cache: GuideCache
    shared: dict[str, Guide]
    """Those that came from the shared file."""
    unwritten: list[Premise]
    """The premises whose guide that file lacks."""

    @property
    def unpaid(self) -> bool:
        return any(premise.id not in self.by_premise for premise in self.unwritten)

    async def complete(self, runner: Runner) -> bool:
        cache, premises = self.cache, self.unwritten
        if not premises:
            return False
        async with runner.holding(cache):
            # Another process may have derived them while this one waited.
            known = cache.written(premises) | cache.paid_for(premises)
            lacking = [premise for premise in premises if premise.id not in known]
            await runner.do([Unit(cache, partial(self._derive, premise)) for premise in lacking])
            if not runner.pays:
                filler = {one.id: cache.method.filler(f"{one.id}{' the' * 30}") for one in lacking}
                self.by_premise |= known | filler
                return True
            cache.write_down(premises)
            derived = cache.written(premises)
        if derived and cache.where() not in self.remarks:
            self.remarks.append(cache.where())
        self.shared |= derived
        self.by_premise |= derived
        return True

    async def _derive(self, premise: Premise, models: Models) -> Guide:
        return (await models.ask(self.cache.method.derive(premise))).value

    def save(self) -> None:
        folder, name = self.cache.payer, self.cache.file.stem
        kept = folder.document(KIND, name, SharedGuides) or SharedGuides(guides={})
        if (guides := kept.guides | self.shared) != kept.guides:
            folder.save_document(KIND, name, SharedGuides(guides=guides))
