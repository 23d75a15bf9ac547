"""Which judge compares some runs, which of them meet, and what that should cost. Nothing here calls."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from longform.analysis.ratings import most_rounds, neighbours, ranked
from longform.calls.ledger import Seat
from longform.errors import InputError
from longform.hashing import digest
from longform.judging.pairwise import PairJudge, bundled_instructions
from longform.judging.pairwise_matches import Contest, Entrant, Match, common_slots, distinct_attempts
from longform.messages import Record, Usage
from longform.providers import prices
from longform.providers.tokens import count_tokens
from longform.store.disk import now
from longform.store.folder import RunFolder
from longform.work.judges import judge_seats, latest_judgings
from longform.work.pairwise_options import PairwiseOptions
from longform.work.remaining import Estimate, total_estimate

KIND = "comparisons"
VERDICT_TOKENS = 350
"""For the 250 words that are asked for at most."""

Meeting = tuple[str, str]


class Comparison(Record):
    """`pairwise/comparisons/NAME.json`, in each of its runs. Its verdicts are ordinary calls."""

    used: str
    runs: tuple[str, ...]
    judge: PairJudge
    rounds: tuple[tuple[str, ...], ...] = ()
    """The order of rank that each round paired neighbours by. A resume plays the same ones."""

    @property
    def name(self) -> str:
        return digest(self.runs, self.judge.model_dump(exclude_defaults=True))


@dataclass
class Schedule:
    """The first run meets all the others; then neighbours in rank meet, until the order holds still."""

    contest: Contest
    seat: Seat
    record: Comparison
    seeds: Sequence[str]
    """The runs in order of their rubric scores, or nothing if they have none in common."""

    def opening(self) -> list[Meeting]:
        first, *baselines = self.contest.entrants
        return [(first, baseline) for baseline in baselines]

    def order(self, number: int, played: Sequence[Match]) -> tuple[str, ...]:
        """The ranking for a round. The length margin plays no part, so that changing it costs no call."""
        if number < len(self.record.rounds):
            return self.record.rounds[number]
        contenders = self.contest.contenders()
        names = [name for name in self.seeds or sorted(contenders) if name in contenders]
        if not names or (self.seeds and number == 0):
            return tuple(names)
        return tuple(ranked(names, [g for m in played if {m.a, m.b} <= {*names} for g in m.games()]))

    @property
    def rounds(self) -> int:
        return most_rounds(len(self.contest.entrants))

    def foreseen(self) -> tuple[list[Match], int]:
        """The matches known in advance, with a guess at the first round; and the most calls beyond them."""
        contest, stored = self.contest, len(self.record.rounds)
        matches = [contest.match(*meeting) for meeting in self.opening()]
        for number in range(self.rounds):
            new = unplayed(self.order(number, matches), matches)
            if number >= max(1, stored) and (new or any(match.to_ask for match in matches)):
                runs = len(contest.entrants)
                more = min((self.rounds - number) * (runs - 1), math.comb(runs, 2) - len(matches))
                return matches, more * 2 * max(len(match.bouts()) for match in matches)
            matches += [contest.match(*meeting) for meeting in new]
        return matches, 0

    def estimate(self, matches: Sequence[Match]) -> Estimate:
        contest, left = self.contest, set().union(*(match.to_ask for match in matches))
        seen = [a.reply.usage.output for a in distinct_attempts(matches) if a.reply and a.reply.usage]
        output, usages = min(round(fmean(seen or [VERDICT_TOKENS])), contest.max_tokens), []
        for match in (match for match in matches if match.to_ask):
            for slot, part in contest.parts(match.a, match.b):
                for question in contest.questions(match.a, match.b, slot, part):
                    if question.key in left:
                        left.remove(question.key)
                        tokens = count_tokens(question.request.messages[0].content)
                        usages.append(Usage(input=tokens, output=output))
        first, *others = contest.entrants
        against = others[0] if len(others) == 1 else f"{len(others)} baselines"
        return total_estimate(f"{first} against {against}", {self.seat: usages})


def forewarning(matches: Sequence[Match], more: int) -> str:
    calls = len(set().union(*(match.to_ask for match in matches)))
    text = f"This takes {calls:,} judge call{'s' * (calls != 1)}."
    if more:
        text = f"This takes about {calls:,} judge calls, and at most {more:,} more if the ranking changes."
    if too_long := sum(match.too_long for match in matches):
        text += f" Another {too_long:,} would not fit the judge's window, and will not be made."
    return text


def unplayed(order: Sequence[str], played: Sequence[Match]) -> list[Meeting]:
    met = {frozenset((match.a, match.b)) for match in played}
    return [meeting for meeting in neighbours(order) if frozenset(meeting) not in met]


def plan_schedule(entrants: dict[str, Entrant], options: PairwiseOptions, seeds: Sequence[str]) -> Schedule:
    if options.skip_chapter_judging and options.skip_final_judging:
        raise InputError("--skip-chapter-judging with --skip-final-judging leaves nothing to compare.")
    slots, runs = common_slots(list(entrants.values())), tuple(sorted(entrants))
    stored = [record for entrant in entrants.values() for record in entrant.store.documents(KIND, Comparison)]
    stored = [record for record in stored if len({*record.runs} & {*runs}) > 1]
    stored.sort(key=lambda record: (record.runs == runs, record.used), reverse=True)
    seat, judge = _choose_judge(next(iter(entrants.values())), options, stored[0].judge if stored else None)
    rounds = max((r.rounds for r in stored if (r.runs, r.judge) == (runs, judge)), key=len, default=())
    contest = Contest(
        entrants,
        slots,
        judge,
        chapters=not options.skip_chapter_judging,
        whole=not options.skip_final_judging,
        max_tokens=options.judge_max_tokens,
        window=options.judge_context_tokens or prices.context_window(seat.model, seat.url),
    )
    return Schedule(contest, seat, Comparison(used=now(), runs=runs, judge=judge, rounds=rounds), seeds)


def _choose_judge(
    first: Entrant, options: PairwiseOptions, earlier: PairJudge | None
) -> tuple[Seat, PairJudge]:
    """With no judge named, an earlier comparison is carried on as it was asked, instructions and all."""
    sampler, structured, instructions = options.judge_sampler, options.judge_json, bundled_instructions()
    precedent = None
    if earlier and not options.judge_model:
        precedent, instructions = (earlier.model, earlier.sampler, earlier.structured), earlier.instructions
    elif not options.judge_model:
        judgings = latest_judgings(RunFolder(first.store.path.parent), first.run)
        ours = [(j.judge, j.sampler, j.structured) for j in judgings if j.judge.provider != "imported"]
        precedent = ours[0] if ours else None
    if precedent and not (options.judge_extra or options.judge_reasoning_effort or options.judge_json):
        # A method may sample its judge warmly. A comparison never does, so naming the same judge is free.
        added = {"reasoning_effort": precedent[1].reasoning_effort, "extra": precedent[1].extra}
        sampler, structured = sampler.model_copy(update=added), precedent[2]
    seat, *others = judge_seats(
        options, batched=bool(options.batch), usual=precedent[0] if precedent else None
    )
    if others:
        raise InputError("--pairwise takes one --judge-model. Run it once for each judge.")
    return seat, PairJudge(
        model=seat.model, sampler=sampler, structured=structured, instructions=instructions
    )
