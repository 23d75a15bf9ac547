"""`compare --pairwise` by signed margins: every two runs meet on each task, in both orders."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

from longform.bench.asking import Asker
from longform.bench.benchmark import benchmark_named
from longform.calls.config import ModelConfig
from longform.calls.models import NOT_ASKED, Models, Stored, Unit, questions_of, read
from longform.calls.runner import Runner
from longform.calls.spend import spend
from longform.calls.task import Task
from longform.errors import InputError, flag
from longform.hashing import digest
from longform.judging.judge import Judge, choose_judges
from longform.judging.judgings import latest_judgings
from longform.judging.method import load_wording, method_for
from longform.messages import Record, Sampler
from longform.pairwise.options import PairwiseOptions
from longform.providers.families import kinship_warnings
from longform.stats.bootstrap import has_no_width, interval
from longform.stats.margins import Fit, Margin, Ratings, rated, side_bias
from longform.store.disk import now
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.store.records import Attempt, Judging
from longform.stories.judged import ENOUGH_SCORED
from longform.stories.notes import NO_SIGNAL, carries_no_signal
from longform.story import Failure, Story
from longform.writing.conversation import load_stories

KIND = "contests"
FEW_PAIRS = 20
_NO_USE = ("judge_context_tokens", "length_margin", "skip_chapter_judging", "skip_final_judging")


class ContestRecord(Record):
    """`pairwise/contests/NAME.json`, in each of its runs. Its verdicts are ordinary calls."""

    used: str
    runs: tuple[str, ...]
    judges: tuple[Judging, ...]


class ContestResult(Ratings):
    benchmark: str
    judge_model: str
    story_pairs: int
    """Those that have every judge's margin, in both orders."""
    missing: dict[str, int]
    """The other story pairs, by cause."""
    pairings: list[Margin]
    """The mean margin of each two runs. Its weight is their number of story pairs."""
    cost_usd: float | None
    notes: list[str]


@dataclass(frozen=True)
class _Pair:
    left: str
    right: str
    stories: tuple[Story, Story]


class Contest:
    """Some runs of one benchmark, and the story pairs that they make."""

    def __init__(self, folders: Sequence[RunFolder]) -> None:
        self.runs = {folder.name: folder.run() for folder in sorted(folders, key=lambda one: one.name)}
        if len(self.runs) < max(2, len(folders)):
            raise InputError("--pairwise needs two or more runs, each under a name of its own.")
        self.kind = folders[0].run().kind
        if other := next((name for name, run in self.runs.items() if run.kind != self.kind), None):
            raise InputError(f"{other} is not a run of {self.kind}. Compare runs of one benchmark.")
        self.stores = {folder.name: RunFolder(folder.path / "pairwise") for folder in folders}
        written = {}
        for folder in folders:
            self.stores[folder.name].name = folder.name
            stories = load_stories(folder, self.runs[folder.name])
            written[folder.name] = {(one.id, one.premise.key): one for one in stories if one.complete}
        # Task by task, so that a budget leaves every two runs about as many pairs.
        self.pairs = [
            _Pair(left, right, (written[left][task], written[right][task]))
            for task in dict.fromkeys(task for name in self.runs for task in written[name])
            for left, right in itertools.combinations(self.runs, 2)
            if task in written[left] and task in written[right]
        ]

    def latest(self) -> tuple[Judging, ...]:
        """The judges that last compared any two of these runs."""
        stored = (one for store in self.stores.values() for one in store.documents(KIND, ContestRecord))
        shared = [one for one in stored if len(self.runs.keys() & one.runs) > 1]
        return max(shared, key=lambda one: one.used).judges if shared else ()

    async def margins(
        self, judges: Sequence[Judging], pair: _Pair, limit: int, models: Models
    ) -> list[float]:
        """Each judge's two margins for the story shown first: the left one, and then the right."""
        benchmark, story = benchmark_named(self.kind), pair.stories[0]
        methods = (method_for(one, self.runs[pair.left], limit).filed_under("margin") for one in judges)
        askers = (
            Asker(benchmark.wording.model_validate(m.judging.rubric), m, models, story) for m in methods
        )
        texts = [one.chapters[0].text for one in pair.stories]
        return await models.gather(
            benchmark.margin(asker, story.premise, *order)
            for asker in askers
            for order in (texts, texts[::-1])
        )

    def attempts(self, judges: Sequence[Judging]) -> Iterator[Attempt]:
        keys = {
            one.key for pair in self.pairs for one in questions_of(partial(self.margins, judges, pair, 1))
        }
        return (attempt for key in keys for store in self.stores.values() for attempt in store.attempts(key))

    def result(self, judges: Sequence[Judging]) -> ContestResult:
        names, models = [short_name(one.judge) for one in judges], Stored(*self.stores.values())
        margins, tasks, shown_first = [], [], defaultdict(list)
        missing: Counter[str] = Counter()
        for pair in self.pairs:
            found = read(self.margins(judges, pair, 1, models))
            if isinstance(found, Failure):
                missing["not judged" if found == NOT_ASKED else f"judge: {found.kind}"] += 1
                continue
            # A judge's side bias is in both orders alike, so it cancels here.
            margins.append(Margin(pair.left, pair.right, (fmean(found[::2]) - fmean(found[1::2])) / 2))
            tasks.append(pair.stories[0].premise.id)
            for place, margin in enumerate(found):
                shown_first[names[place // 2]].append(margin)
        fit, by_runs = Fit(margins), defaultdict(list)
        for one in margins:
            by_runs[one.left, one.right].append(one.margin)
        linked = bool(rated(fit, margins, None))
        sigma, intervals = (fit.sigma(), interval(fit.ratings, tasks)) if linked else (None, [])
        ratings = rated(fit, margins, sigma, [None if has_no_width(ci) else ci for ci in intervals])
        notes = [NO_SIGNAL] if any(map(carries_no_signal, judges)) else []
        if unrated := [name for name in self.runs if name not in {one.name for one in ratings}]:
            notes.append(f"Too few story pairs are judged to rate {', '.join(unrated)}.")
        elif len(margins) < ENOUGH_SCORED * len(self.pairs):
            notes.append("Under three quarters of the story pairs are judged.")
        if sigma and len(margins) < FEW_PAIRS:
            notes.append(
                f"The win chances rest on the spread of under {FEW_PAIRS} margins, so they are rough."
            )
        return ContestResult(
            benchmark=self.kind,
            judge_model="+".join(names),
            ratings=ratings,
            sigma=sigma,
            side_bias={name: side_bias(own) for name, own in shown_first.items()},
            story_pairs=len(margins),
            missing=missing,
            pairings=[Margin(*runs, fmean(own), len(own)) for runs, own in by_runs.items()],
            cost_usd=spend(self.attempts(judges)).total,
            notes=notes,
        )


class ContestTask(Task[ContestResult]):
    """A unit is one story pair, before every judge and in both orders."""

    options: PairwiseOptions

    def __init__(self, folders: Sequence[RunFolder], options: PairwiseOptions) -> None:
        self._contest, self._first = Contest(folders), folders[0]
        if useless := [name for name in _NO_USE if name in options.model_fields_set]:
            raise InputError(f"{flag(useless[0])} has no use for {self._contest.kind}. Leave it out.")
        if not self._contest.pairs:
            raise InputError(
                "No two of these runs have answered the same task, so there is nothing to compare."
            )
        super().__init__(f"{len(folders)} runs, head to head", list(self._contest.stores.values()), options)

    def plan(self) -> list[ModelConfig]:
        """An earlier contest is carried on in its own wording, so that nothing is paid for again."""
        earlier, options = self._contest.latest(), self.options
        method, wording = (
            (earlier[0].method, earlier[0].rubric) if earlier else load_wording(self._contest.kind)
        )
        usual = [Judge.of(one) for one in earlier or latest_judgings(self._first, self._first.run())]
        chosen = choose_judges(
            options, usual, batched=bool(options.batch), sampler=Sampler(**wording["sampler"])
        )
        self._judges = tuple(Judging(**judge.fields, method=method, rubric=wording) for _, judge in chosen)
        return [config for config, _ in chosen]

    async def work(self, runner: Runner) -> bool:
        contest, judges = self._contest, self._judges

        def begin(busy: Collection[ModelConfig]) -> None:
            record = ContestRecord(used=now(), runs=tuple(contest.runs), judges=judges)
            for store in self.folders:
                store.save_document(KIND, digest(record.model_dump(exclude={"used"})), record)
            for run in contest.runs.values():
                for warning in kinship_warnings(run.writer, (config.model for config in busy)):
                    runner.job.warn_once(warning)

        work = partial(contest.margins, judges)
        units = [
            Unit(
                contest.stores[pair.left],
                partial(work, pair, self.options.judge_max_tokens),
                shared=(*self.folders,),
            )
            for pair in contest.pairs
        ]
        return await runner.do(units, "story pairs", begin)

    def attempts(self) -> Iterator[Attempt]:
        batched = (store.in_batches() for store in self.folders)
        return itertools.chain(self._contest.attempts(self._judges), *batched)

    def result(self) -> ContestResult:
        return self._contest.result(self._judges)
