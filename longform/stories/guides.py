"""Finding each premise's guide. Derived ones are shared by all runs, or scores could not be compared."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from longform.calls.job import Job
from longform.calls.question import Answer, Question, stored_answer
from longform.errors import InputError
from longform.hashing import digest
from longform.judging.guide_files import read_entries, read_guides
from longform.judging.guides import Guide, brief_of, derive_question, text_key
from longform.messages import Record
from longform.store.disk import json_bytes, safe_name, write_atomic
from longform.store.folder import RunFolder
from longform.store.locate import SHARED_GUIDES, find_run
from longform.store.records import Attempt, Judging
from longform.stories.callers import open_callers
from longform.stories.plan import Plan
from longform.story import Premise
from longform.writing.conversation import load_stories

log = logging.getLogger(__name__)

KIND = "guides"


class SharedGuides(Record):
    """`guides/NAME.json`: the shared guides that a run has used, in case it is moved away from them."""

    guides: dict[str, Guide]


class GuideCache(RunFolder):
    """The calls that derived guides, and an editable file of the guides for each wording of the question."""

    def __init__(self, plan: Plan, judging: Judging) -> None:
        super().__init__(plan.options.runs_dir / SHARED_GUIDES)
        self._plan = plan
        self._judging = judging
        self.file = self.path / f"{safe_name(judging.method)}-{digest(judging.rubric['derive'])[:8]}.json"

    def save_attempt(self, attempt: Attempt) -> None:
        """The run that paid keeps a copy, so that the call is in its cost and its budget."""
        super().save_attempt(attempt)
        self._plan.folder.save_attempt(attempt)

    def question(self, premise: Premise) -> Question[Guide]:
        return derive_question(self._judging, premise, self._plan.options.judge_max_tokens)

    def written(self, premises: Sequence[Premise]) -> dict[str, Guide]:
        return read_guides(self.file, self._judging.method, premises) if self.file.exists() else {}

    def recoverable(self, premises: Sequence[Premise]) -> dict[str, Guide]:
        """Guides that are paid for, whether or not the file has them: from the calls, or the run's copy."""
        copy = self._plan.folder.document(KIND, self.file.stem, SharedGuides)
        found = {}
        for premise in premises:
            if isinstance(answer := stored_answer(self, self.question(premise)), Answer):
                found[premise.id] = answer.value
            elif copy and premise.id in copy.guides:
                found[premise.id] = copy.guides[premise.id]
        return found

    def write_down(self, premises: Sequence[Premise]) -> None:
        """Add the guides that the file lacks. What it holds may have been edited, and stays."""
        known = self.written(premises)
        found = self.recoverable([premise for premise in premises if premise.id not in known])
        added = {
            text_key(brief_of(premise)): {
                "premise": brief_of(premise),
                self._judging.method: found[premise.id],
            }
            for premise in premises
            if premise.id in found
        }
        if added:
            entries = read_entries(self.file) if self.file.exists() else []
            write_atomic(self.file, json_bytes([*entries, *added.values()]))


def find_guides(plan: Plan, wanted: Judging, earlier: Judging | None) -> dict[str, Any]:
    """By premise id. It also notes in the plan which premises still need theirs derived.

    `earlier` is a judging by the same method. Unless the options say how to judge, its guides hold.
    """
    options, premises = plan.options, plan.run.premises
    if wanted.method == "reference":
        return _references(plan, earlier)
    own = {premise.id: premise.details["guide"] for premise in premises if plan.has_own_guide(premise)}
    if options.guides:
        if not (given := read_guides(options.guides, wanted.method, premises)):
            raise InputError(
                f"No entry of {options.guides} is for a premise of this run. Give each entry its premise's "
                "exact text under 'premise', or its id under 'id'."
            )
        return own | given
    shelf = GuideCache(plan, wanted)
    rest = [premise for premise in premises if premise.id not in own]
    shelved = shelf.written(rest) if rest else {}
    kept = earlier.guides if earlier and not (options.method or options.rubric) else {}
    if any(kept.get(name, guide) != guide for name, guide in shelved.items()):
        plan.remarks.append(
            f"This judging keeps its own {wanted.method}. Add --method {wanted.method} to use {shelf.file}."
        )
    elif shelved:
        plan.remarks.append(_where(shelf.file, wanted.method))
    guides = own | shelved | kept
    plan.underived = [p for p in plan.premises if p.id not in guides and p.text.strip()]
    plan.shared = shelved
    return guides | shelf.recoverable(plan.underived)


async def derive_guides(job: Job, plan: Plan) -> dict[str, Any]:
    """The plan's guides, with as many of the missing ones as could be had. The first judge is asked."""
    judge, premises = plan.judges[0], plan.underived
    shelf = GuideCache(plan, judge.judging)
    async with shelf.lock(job.check), open_callers(job, shelf, [judge.config], plan.options) as (caller,):
        # Another process may have derived them while this one waited.
        known = shelf.written(premises) | shelf.recoverable(premises)
        unpaid = {q.key: q for q in (shelf.question(p) for p in premises if p.id not in known)}.values()
        job.tally.calls.total += len(unpaid)
        await job.gather(map(caller.ask, unpaid))
        shelf.write_down(premises)
        derived = shelf.written(premises)
    if derived and (remark := _where(shelf.file, judge.judging.method)) not in plan.remarks:
        plan.remarks.append(remark)
    plan.shared |= derived
    return judge.judging.guides | derived


def keep_shared_guides(plan: Plan) -> None:
    if plan.shared:
        name = GuideCache(plan, plan.judges[0].judging).file.stem
        copy = plan.folder.document(KIND, name, SharedGuides) or SharedGuides(guides={})
        if (guides := copy.guides | plan.shared) != copy.guides:
            plan.folder.save_document(KIND, name, SharedGuides(guides=guides))


def _where(file: Path, method: str) -> str:
    what = "criteria" if method == "criteria" else "checklists"
    return f"The derived {what} are in {file}. Every run in that folder shares them, and you may edit them."


def _references(plan: Plan, earlier: Judging | None) -> dict[str, Any]:
    options, premises = plan.options, plan.run.premises
    if plan.is_benchmark:
        return {premise.id: premise.details["guide"] for premise in premises if plan.has_own_guide(premise)}
    if options.reference:
        if not (found := _stories_of(find_run(options.reference, options.runs_dir), premises)):
            raise InputError(
                f"The reference {options.reference} has no finished story to any of these premises. "
                "Write it with the same --prompts first."
            )
        return found
    if earlier is None or not earlier.guides:
        raise InputError("--method reference needs --reference RUN, the run whose stories are pinned at 8.")
    source = RunFolder(options.runs_dir / safe_name(str(next(iter(earlier.guides.values())).get("run"))))
    lacking = [premise for premise in premises if premise.id not in earlier.guides]
    found = _stories_of(source, premises) if lacking and source.exists() else {}
    # The reference may have been given by its path, and a run of the same name here be another one.
    same = any(found.get(name) == guide for name, guide in earlier.guides.items())
    return (found if same else {}) | earlier.guides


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
