"""Paying for a head-to-head comparison, a round at a time."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from longform.calls.config import ModelConfig
from longform.calls.models import Unit
from longform.calls.runner import Runner
from longform.calls.task import Task
from longform.display.wording import counted
from longform.errors import InputError
from longform.hashing import digest
from longform.judging.judge import Judge, choose_judge, choose_window
from longform.judging.judgings import latest_judgings
from longform.messages import Record
from longform.pairwise.judge import PairJudging, bundled_pair_wording
from longform.pairwise.matches import Match, Pairing, common_stories, compared_runs
from longform.pairwise.options import PairwiseOptions
from longform.pairwise.result import PairwiseResult
from longform.pairwise.summary import score_order, summarise_matches
from longform.stats.ratings import most_rounds, neighbours, ranked
from longform.store.disk import now
from longform.store.folder import RunFolder
from longform.store.records import Attempt

log = logging.getLogger(__name__)

KIND = "comparisons"


class PairwiseRecord(Record):
    """`pairwise/comparisons/NAME.json`, in each of its runs. Its verdicts are ordinary calls."""

    used: str
    runs: tuple[str, ...]
    judge: PairJudging
    rounds: tuple[tuple[str, ...], ...] = ()
    """The order of rank that each round paired neighbours by. A resume plays the same ones."""

    @property
    def name(self) -> str:
        return digest(self.runs, self.judge.model_dump(exclude_defaults=True))


class PairwiseTask(Task[PairwiseResult]):
    """The first run meets all the others; then neighbours in rank meet, until the order holds still.

    A unit is one pair of stories, in all their parts and both orders.
    """

    options: PairwiseOptions

    def __init__(self, folders: Sequence[RunFolder], options: PairwiseOptions) -> None:
        if options.skip_chapter_judging and options.skip_final_judging:
            raise InputError("--skip-chapter-judging with --skip-final-judging leaves nothing to compare.")
        self._sides = compared_runs(folders)
        self._first_run = folders[0]
        first, *others = self._sides
        name = f"{first} against {others[0] if len(others) == 1 else f'{len(others)} baselines'}"
        super().__init__(name, [side.store for side in self._sides.values()], options)
        self._opening = [(first, other) for other in others]
        self._seeds = score_order(folders, list(self._sides)) if len(folders) > 2 else []
        self._known: dict[tuple[str, str], Match] = {}
        self._played: list[Match] = []

    def plan(self) -> list[ModelConfig]:
        """Choose the judge. With none named, an earlier comparison is carried on, wording and all."""
        options, runs = self.options, tuple(sorted(self._sides))
        keys = common_stories(list(self._sides.values()))
        stored = [record for store in self.folders for record in store.documents(KIND, PairwiseRecord)]
        stored = [record for record in stored if len({*record.runs} & {*runs}) > 1]
        stored.sort(key=lambda record: (record.runs == runs, record.used), reverse=True)
        usual, wording = [], bundled_pair_wording()
        if stored and not options.judge_model:
            usual, wording = [stored[0].judge.judge()], stored[0].judge.instructions
        elif not options.judge_model:
            usual = [Judge.of(one) for one in latest_judgings(self._first_run, self._first_run.run())]
        config, judge = choose_judge(options, usual, "--pairwise", batched=bool(options.batch))
        # Its calls are filed under its sampler as it was first stored, which in format 1 may hold a key.
        alike = (one for record in stored if (one := record.judge.judge()).asks_like(judge))
        judge = replace(judge, sampler=next(alike, judge).sampler)
        judging = PairJudging.by(judge, wording)
        rounds = max((r.rounds for r in stored if (r.runs, r.judge) == (runs, judging)), key=len, default=())
        self._record = PairwiseRecord(used=now(), runs=runs, judge=judging, rounds=rounds)
        self._pairing = Pairing(
            self._sides,
            keys,
            replace(judge, window=choose_window(options, config)),
            wording,
            chapters=not options.skip_chapter_judging,
            whole=not options.skip_final_judging,
        )
        return [config]

    async def work(self, runner: Runner) -> bool:
        foreseen, more = self._foreseen()
        log.info("%s", _calls_ahead(foreseen, more))
        if not runner.pays:  # Later rounds depend on the verdicts.
            return await runner.do(self._units(foreseen))
        await self._play(runner, self._opening)
        for number in range(most_rounds(len(self._sides))):
            order = self._order(number, self._played)
            unplayed = _unplayed(order, self._played)
            if number >= len(self._record.rounds):
                # A judge that could finish no story pair is not paid for more of them.
                if runner.job.stopped or not any(match.games() for match in self._played):
                    break
                if number and not unplayed:
                    break
                self._record = self._record.model_copy(update={"rounds": (*self._record.rounds, order)})
            await self._play(runner, unplayed)
        # A stop between rounds leaves no gap, and yet matches may remain.
        return not runner.job.stopped and all(b.verdicts() for match in self._played for b in match.parts())

    def attempts(self) -> Iterator[Attempt]:
        """This comparison's calls and any open batch, which are all that its budget covers."""
        own = self._pairing.attempts(self._known.values())
        return chain(own, *(store.in_batches() for store in self.folders))

    def result(self) -> PairwiseResult:
        return summarise_matches(self._pairing, self._played, self.options.length_margin)

    def _match(self, runs: tuple[str, str]) -> Match:
        if runs not in self._known:
            self._known[runs] = self._pairing.match(*runs)
        return self._known[runs]

    async def _play(self, runner: Runner, pairs: Sequence[tuple[str, str]]) -> None:
        def save(busy: object) -> None:
            for store in self.folders:
                store.save_document(KIND, self._record.name, self._record)

        unfinished = [match for match in map(self._match, pairs) if match.to_ask]
        await runner.do(self._units(unfinished), begin=save)
        for match in unfinished:
            del self._known[match.a, match.b]
        self._played += map(self._match, pairs)

    def _units(self, matches: Sequence[Match]) -> list[Unit]:
        """The units, premise by premise, so that a budget leaves whole pairs against every baseline."""
        pairing = self._pairing
        return [
            Unit(
                self._sides[match.a].store,
                partial(pairing.compare, match.a, match.b, key),
                shared=pairing.stores,
            )
            for key in pairing.keys
            for match in matches
            if key in match.pairs
        ]

    def _order(self, number: int, played: Sequence[Match]) -> tuple[str, ...]:
        """The ranking for a round. The length margin plays no part, so that changing it costs no call."""
        if number < len(self._record.rounds):
            return self._record.rounds[number]
        contenders = self._pairing.contenders()
        names = [name for name in self._seeds or sorted(contenders) if name in contenders]
        if not names or (self._seeds and number == 0):
            return tuple(names)
        return tuple(ranked(names, [g for m in played if {m.a, m.b} <= {*names} for g in m.games()]))

    def _foreseen(self) -> tuple[list[Match], int]:
        """The matches known in advance, with a guess at the first round; and the most calls beyond them."""
        runs, rounds = len(self._sides), most_rounds(len(self._sides))
        matches = list(map(self._match, self._opening))
        for number in range(rounds):
            new = _unplayed(self._order(number, matches), matches)
            if number >= max(1, len(self._record.rounds)) and (new or any(match.to_ask for match in matches)):
                more = min((rounds - number) * (runs - 1), math.comb(runs, 2) - len(matches))
                return matches, more * 2 * max(len(match.parts()) for match in matches)
            matches += map(self._match, new)
        return matches, 0


def _unplayed(order: Sequence[str], played: Sequence[Match]) -> list[tuple[str, str]]:
    met = {frozenset((match.a, match.b)) for match in played}
    return [pair for pair in neighbours(order) if frozenset(pair) not in met]


def _calls_ahead(matches: Sequence[Match], more: int) -> str:
    calls = len(set().union(*(match.to_ask for match in matches)))
    text = f"This takes {counted(calls, 'judge call')}."
    if more:
        text = f"This takes about {calls:,} judge calls, and at most {more:,} more if the ranking changes."
    if too_long := sum(len(both.missing) for match in matches for both in match.parts() if both.too_long):
        text += f" Another {too_long:,} would not fit the judge's window, and will not be made."
    return text
