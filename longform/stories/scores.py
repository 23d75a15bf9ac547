"""A judged run cut down to its numbers, so that many can be held at once and set side by side."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from longform.calls.served import Served, conflicts, served_names
from longform.hashing import digest
from longform.judging.judge import Judge
from longform.judging.window import room_in
from longform.languages import ENGLISH
from longform.stats.bootstrap import Floats, mean_interval
from longform.stats.degradation import Degradation, degradation
from longform.store.records import Judging
from longform.stories.judged import ENOUGH_SCORED, JudgedRun
from longform.stories.measures import mean
from longform.stories.metaphor import scores_without_metaphor
from longform.stories.notes import carries_no_signal
from longform.stories.reference_score import asked_as_eqbench
from longform.stories.result import Figures
from longform.stories.reweighing import Marks, marks_of, not_for_all
from longform.stories.text_notes import run_argument
from longform.writing.run_language import language_of_run
from slop.language import name_of


@dataclass(frozen=True)
class Scores:
    """A run's scores. Each list and matrix has one row for each fully judged story."""

    run: str
    judging: Judging | None
    judges: list[Judge]
    kind: str
    """`stories`, however they were written; or a benchmark's name."""
    trimmed_turns: int
    total: int
    premises: list[str]
    guides: list[str]
    scores: list[float]
    chapters: Floats
    served: Served = frozenset()
    without_metaphor: list[float] = field(default_factory=list)
    """Empty where the rubric does not weigh that term heavily."""
    marks: Marks = field(default_factory=Marks)
    left_out: Sequence[str] = ()
    longest_prompt: float = math.inf
    """About the most tokens that its judge was shown at once, if nothing was divided."""
    argument: str = ""
    """The run as a command must name it."""
    given: frozenset[str] = frozenset()
    """The premises of all its stories, scored or not."""
    source: JudgedRun | None = None
    """Its folder and record, without the stories."""
    language: str = ENGLISH

    @property
    def no_signal(self) -> bool:
        return carries_no_signal(self.judging)

    @property
    def basis(self) -> Hashable:
        """A key that is equal for runs whose scores can be compared, unless their `served` conflict."""
        rubric = self.judging.rubric_hash if self.judging else None
        return frozenset(judge.setup for judge in self.judges), rubric, self.kind, self.language

    @property
    def mostly_scored(self) -> bool:
        return len(self.scores) >= ENOUGH_SCORED * self.total

    @property
    def unfit(self) -> str | None:
        """Why its score cannot be set against any other."""
        if self.judging is None:
            return "not judged yet"
        if self.no_signal:
            return "its judge is too small to carry a signal"
        if mixed := conflicts(self.served):
            return f"its verdicts are not one judge's (the server served {'; '.join(mixed)})"
        if not self.scores or not self.mostly_scored:
            return f"under three quarters of its stories are scored ({len(self.scores)}/{self.total})"
        return None

    @property
    def premise_guides(self) -> frozenset[tuple[str, str]]:
        """Each premise with the guide that it was judged against. Only equal pairs are in common."""
        return frozenset(zip(self.premises, self.guides, strict=True))

    def shared_premises(self, other: "Scores") -> set[str]:
        """Those that both have scored, against the same guide."""
        return {premise for premise, _ in self.premise_guides & other.premise_guides}

    def on(self, premises: Collection[str]) -> "Scores":
        rows = [row for row, premise in enumerate(self.premises) if premise in premises]
        return replace(
            self,
            premises=[self.premises[row] for row in rows],
            guides=[self.guides[row] for row in rows],
            scores=[self.scores[row] for row in rows],
            chapters=self.chapters[rows],
            without_metaphor=[self.without_metaphor[row] for row in rows if self.without_metaphor],
            marks=self.marks.of_rows(rows),
        )

    def without(self, names: Sequence[str]) -> "Scores":
        """Its stored marks weighed again without these criteria."""
        chapters = np.full_like(self.chapters, np.nan)
        for row, scores in zip(chapters, self.marks.chapter_scores(names), strict=True):
            row[[number - 1 for number in scores]] = list(scores.values())
        return replace(
            self,
            scores=self.marks.story_scores(names),
            chapters=chapters,
            without_metaphor=scores_without_metaphor(self.marks, names),
            left_out=names,
        )

    def beside(self, other: "Scores") -> "Scores":
        """As judged through the other's window, if that would have changed nothing that its judge saw.

        So a short story is on the same terms as a book that the same judge had to read in parts.
        """
        windows = {judge.setup.model: judge.window for judge in other.judges}
        stored = {method.judge.setup.model: method.judge.window for method in self.marks.methods}

        def through(judge: Judge) -> Judge:
            window = windows.get(judge.setup.model)
            if judge.window or not window:
                return judge
            fits = stored.get(judge.setup.model) == window or self.longest_prompt <= room_in(window, 0)
            return replace(judge, window=window) if fits else judge

        return replace(self, judges=list(map(through, self.judges)))

    def by_premise(self, values: Iterable[float]) -> dict[str, list[float]]:
        filed = defaultdict(list)
        for premise, value in zip(self.premises, values, strict=True):
            filed[premise].append(value)
        return dict(filed)

    def figures(self) -> Figures:
        fall = degradation(self.chapters, self.premises) if self.scores else Degradation()
        if self.no_signal:
            fall = fall.model_copy(update={"shape": "undetermined", "cliff_chapter": None})
        plain = self.without_metaphor
        return Figures(
            score=mean(self.scores),
            ci=mean_interval(self.scores, self.premises),
            score_without_metaphor=mean(plain),
            ci_without_metaphor=mean_interval(plain, self.premises) if plain else None,
            premises=len(set(self.premises)),
            stories=len(self.scores),
            chapters=column_means(self.chapters),
            degradation=fall,
            left_out=list(self.left_out),
        )


def scores_of(judged: JudgedRun) -> Scores:
    scored, run = judged.scored, judged.run
    marks = marks_of(judged)
    stories = [one.story for one in scored]
    return Scores(
        run=judged.folder.name,
        argument=run_argument(judged.folder),
        given=frozenset(one.story.premise_key for one in judged.stories),
        source=JudgedRun(judged.folder, run, judged.judging, []),
        judging=judged.judging,
        judges=judged.judges,
        trimmed_turns=sum(one.story.trimmed_turns for one in scored),
        kind=run.kind if run.is_benchmark else "stories",
        language=language_of_run(run, (one.story for one in judged.stories)),
        total=len(judged.stories),
        premises=[story.story.premise_key for story in scored],
        guides=[digest(*filter(None, judged.guide(story))) for story in scored],
        scores=[story.score or 0.0 for story in scored],
        chapters=chapter_matrix(judged),
        served=judged.served,
        without_metaphor=scores_without_metaphor(marks),
        marks=marks,
        longest_prompt=max(
            (method.longest_prompt(story) for method in marks.methods for story in stories), default=math.inf
        ),
    )


def on_common_criteria(runs: Sequence[Scores]) -> list[Scores]:
    """The runs without the criteria that only some of their stories could be marked on.

    They are as they were if there is none, or if that would leave some verdict with no mark.
    """
    names = not_for_all(run.marks for run in runs)
    if names and all(run.marks.methods and run.marks.can_spare(names) for run in runs):
        return [run.without(names) for run in runs]
    return list(runs)


def chapter_matrix(judged: JudgedRun, criterion: str | None = None) -> Floats:
    """Scored stories by chapters: the score, or one criterion's. NaN where there is none."""
    width = max((one.story.expected_chapters for one in judged.stories), default=0)
    matrix = np.full((len(judged.scored), width), np.nan)
    for row, story in zip(matrix, judged.scored, strict=True):
        for part, verdict in story.verdicts.items():
            value = verdict.score if criterion is None else verdict.criteria.get(criterion)
            if part is not None and value is not None:
                row[part - 1] = value
    return matrix


def column_means(matrix: Floats) -> list[float | None]:
    return [mean(column[np.isfinite(column)].tolist()) for column in matrix.T]


def differences(a: Scores, b: Scores) -> list[str]:
    """Why two runs' scores are not on one scale, each as "what (a's, against b's)"."""
    languages = f"language ({name_of(a.language)}, against {name_of(b.language)})"
    return [*[languages] * (a.language != b.language), *judging_differences(a, b)]


def judging_differences(a: Scores, b: Scores) -> list[str]:
    """Those that judging them again would mend."""
    a, b = a.beside(b), b.beside(a)
    found = []
    if a.judging and b.judging:
        one, other = a.judging, b.judging

        def differ(name: str) -> bool:
            ours, theirs = ({(j.setup.model, getattr(j.setup, name)) for j in run.judges} for run in (a, b))
            # Between different judges, only the values can be compared.
            return ours != theirs if same_models else {v for _, v in ours} != {v for _, v in theirs}

        same_models = {judge.setup.model for judge in a.judges} == {judge.setup.model for judge in b.judges}
        if not same_models:
            found.append(_against("judge", one.judge.name, other.judge.name, "other weights"))
        elif mixed := conflicts(a.served | b.served):
            ours, theirs = (" and ".join(served_names(run.served)) for run in (a, b))
            how = f"served as {ours}, against {theirs}" if ours != theirs else f"the server served {mixed[0]}"
            found.append(f"judge ({how})")
        if one.rubric_hash != other.rubric_hash:
            found.append(_against("rubric", one.rubric_name, other.rubric_name, "other wording or weights"))
        if differ("imported"):
            found.append(f"judge instructions ({_instructions(one)}, against {_instructions(other)})")
        elif differ("settings"):
            found.append(f"judge settings ({_settings(a.judges)}, against {_settings(b.judges)})")
        if differ("window"):
            found.append(f"judge window ({_windows(a.judges)}, against {_windows(b.judges)})")
    if a.kind != b.kind:
        found.append(f"kind of task ({a.kind}, against {b.kind})")
    return found


def comparable_groups(
    runs: Sequence[Scores], differ: Callable[[Scores, Scores], list[str]] = differences
) -> list[list[int]]:
    """The runs' indexes, in groups within which no two differ. Each joins the first group that it can."""
    groups: list[list[int]] = []
    for index, run in enumerate(runs):
        for group in groups:
            if not any(differ(run, runs[other]) for other in group):
                group.append(index)
                break
        else:
            groups.append([index])
    return groups


def _against(what: str, one: str, other: str, if_alike: str) -> str:
    return f"{what} ({one}, with {if_alike})" if one == other else f"{what} ({one}, against {other})"


def _instructions(judging: Judging) -> str:
    if judging.judge.provider == "imported":
        return "imported"
    return "a data folder's" if asked_as_eqbench(judging) else "longform's"


def _settings(judges: Sequence[Judge]) -> str:
    given = (
        item
        for judge in judges
        for item in judge.sampler.without_keys.model_dump(exclude_defaults=True).items()
    )
    return " ".join(dict.fromkeys(f"{name}={value}" for name, value in given)) or "the server's defaults"


def _windows(judges: Sequence[Judge]) -> str:
    windows = " and ".join(dict.fromkeys(f"{judge.window:,}" for judge in judges if judge.window))
    return f"judged in parts to fit {windows} tokens" if windows else "judged whole"
