"""`longform explain`, which pays only with `--ask`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from longform.calls.config import ModelConfig
from longform.calls.models import Unit
from longform.calls.runner import Runner
from longform.calls.task import Task
from longform.errors import InputError, flag
from longform.explain.complaints import KIND, OVERHEAD, Asking, Grouping, bundled_wording
from longform.explain.findings import Explanation
from longform.explain.options import ExplainOptions
from longform.explain.result import explanation, own_attempts
from longform.hashing import digest
from longform.judging.analysis import analysis_of
from longform.judging.judge import Judge, choose_judge, choose_window
from longform.judging.window import require_room
from longform.store.disk import now
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.store.records import Attempt
from longform.stories.judged import JudgedRun, load_judged, require_stories


class ExplainTask(Task[Explanation]):
    """A unit is the analyses that one call reads."""

    options: ExplainOptions

    def __init__(self, folder: RunFolder, options: ExplainOptions) -> None:
        super().__init__(folder.name, [folder] if options.ask else [], options)
        self._folder = folder

    def plan(self) -> list[ModelConfig]:
        folder, options = self._folder, self.options
        require_stories(folder.name, folder.run())
        self._judged = judged = load_judged(folder, options.judging)
        earlier = askings(judged)
        self._asking = next(reversed(earlier), None)
        if not options.ask:
            if options.judge_model:
                raise InputError(
                    f"{flag('judge_model')} names the model for {flag('ask')}. Add that, or choose a stored "
                    f"judging with {flag('judging')}."
                )
            return []
        if not (judged.judging and judged.scored):
            raise InputError(f"{folder.name} has no scored story, so no analyses to group. Judge it first.")
        usual = [Judge.of(self._asking)] if self._asking else judged.judges
        config, judge = choose_judge(options, usual, flag("ask"), batched=bool(options.batch))
        # What was asked before goes on as it began, or its replies would be paid for again.
        own = [one for one in earlier if one.judge.identity == judge.model.identity]
        window = choose_window(options, config, own or folder.judgings(), look_up=not own)
        judge = replace(judge, window=window)
        if window:
            require_room(window, OVERHEAD)
        same = (one for one in reversed(own) if Judge.of(one).asks_like(judge))
        asking = next(same, Asking(judging=judged.judging.name, wording=bundled_wording(), **judge.fields))
        name = asking.name or f"{short_name(judge.model)}_{digest(asking.model_dump())[:8]}"
        created = asking.created if asking == self._asking else now()
        self._grouping = Grouping(judged, asking, judge)
        self._asking = asking.model_copy(
            update={"name": name, "created": created, "sample": self._grouping.sample}
        )
        if not self._grouping.analyses:
            raise InputError(f"The verdicts of {judged.judging.name} hold marks and no analysis to group.")
        return [config]

    async def work(self, runner: Runner) -> bool:
        if not (self.options.ask and (asking := self._asking)):
            return True
        folder, grouping = self._folder, self._grouping
        units = [Unit(folder, partial(grouping.find, group=group)) for group in grouping.groups]
        return await runner.do(units, begin=lambda busy: folder.save_document(KIND, asking.name, asking))

    def attempts(self) -> Iterator[Attempt]:
        return own_attempts(self._folder)

    def result(self) -> Explanation:
        return explanation(self._judged, self._asking)


def askings(judged: JudgedRun) -> list[Asking]:
    """What was asked about this judging, or about the same verdicts under other weights, oldest first."""
    stored = sorted(judged.folder.documents(KIND, Asking), key=lambda one: one.created)
    if not (stored and judged.judging):
        return []
    texts = {analysis_of(verdict) for one in judged.scored for verdict in one.verdicts.values()}
    name = judged.judging.name
    return [one for one in stored if one.judging == name or (one.sample and texts.issuperset(one.sample))]
