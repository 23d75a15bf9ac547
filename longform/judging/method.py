"""`Method`, a way of judging, and how one is found from its name or its wording file."""

import copy
import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar, Self, TypeVar, get_args

from longform import files
from longform.benchmark_hooks import benchmark_of
from longform.bundled_files import RUBRICS
from longform.calls.models import Models, Stored, questions_of, read
from longform.calls.question import Question
from longform.calls.runner import Runner
from longform.errors import InputError, flag
from longform.judging.judge import Judge
from longform.judging.replies import reply_reader
from longform.languages import language
from longform.options import DEFAULT_METHOD, JUDGE_MAX_TOKENS, JudgeOptions, MethodName
from longform.providers.tokens import estimate_tokens
from longform.store.folder import RunFolder
from longform.store.records import Judging, Run
from longform.story import Failure, Premise, Story
from longform.templates import suggest

T = TypeVar("T")

METHOD_WORDING = RUBRICS / "methods"
METHOD_OPTIONS = ("reference", "guides", "judge_context_tokens")
"""The options that only some methods take."""
OWN_METHOD = "bench:"
"""Before a benchmark's name, the method by which it asks its own questions."""
Part = int | None
"""What a verdict is about: a chapter's number, or `None` for the whole story."""


@dataclass(frozen=True)
class Verdict:
    score: float
    """On 0-100, unless a benchmark's own method gives it."""
    criteria: dict[str, float | None]
    """On 0-100, higher being better; `None` for N/A."""
    marks: dict[str, float | None]
    """The same criteria, as the judge gave them."""
    text: str
    comments: dict[str, str] = field(default_factory=dict)
    """The parts of `text`, by name, where a method asks for them apart."""
    penalties: dict[str, float] = field(default_factory=dict)
    """The factors under 1 that `score` includes, by what each is for."""
    before_penalties: float | None = None
    """What the marks alone are worth, where there are penalties."""

    @property
    def marks_score(self) -> float:
        """What the marks alone are worth, with or without penalties."""
        return self.score if self.before_penalties is None else self.before_penalties


@dataclass
class Guides:
    """What each premise is judged against, such as its criteria or its reference. A rubric has none."""

    by_premise: dict[str, Any] = field(default_factory=dict)
    """By premise id."""
    remarks: list[str] = field(default_factory=list)
    """To be said once the work begins."""

    @property
    def unpaid(self) -> bool:
        """Whether `complete` has calls to make."""
        return False

    async def complete(self, runner: Runner) -> bool:
        """Get the guides that are missing. Returns whether `by_premise` may have changed."""
        return False

    def save(self) -> None:
        """Keep in the run whatever it needs of them, beyond its judgings."""


class Method(ABC):
    """A way of judging. It is made from a stored judging, so that paying and reading ask the same."""

    options: ClassVar[tuple[str, ...]] = ()
    """Those of `METHOD_OPTIONS` that it takes."""
    has_judge: ClassVar[bool] = True
    """Without one, its verdicts are computed from the text."""
    story_weight: float
    """The whole-story verdict's weight, in chapters. At 0 it is not asked for."""

    def __init__(self, judging: Judging, run: Run, max_tokens: int = JUDGE_MAX_TOKENS) -> None:
        self.judging = judging
        self.run = run
        self.judge = Judge.of(judging, max_tokens)
        self.language_notice = language(run.language).told("judge")
        """What ends every question, if the run states a language."""
        self._step: str | None = None

    @classmethod
    @abstractmethod
    def load(cls, path: Path) -> dict[str, Any]:
        """Read and check a wording file, for a judging to store."""

    @abstractmethod
    async def verdict(self, models: Models, story: Story, part: Part) -> Verdict:
        """Judge one chapter, or the whole story. Raises `Unanswered` if there is no verdict."""

    async def verdict_in_turn(self, models: Models, story: Story, part: Part) -> Verdict:
        """`verdict`, for a caller that begins a whole story's at once and holds no judge's slot."""
        return await self.verdict(models, story, part)

    def find_guides(
        self, folder: RunFolder, premises: Sequence[Premise], options: JudgeOptions, earlier: Judging | None
    ) -> Guides:
        """The guides for judging `premises`. `earlier` is the run's latest judging, if by this method."""
        return Guides()

    def lacks_guide(self, premise: Premise) -> bool:
        return False

    def pieces(self, story: Story, part: Part) -> int:
        """How many pieces the text is judged in, to fit the judge's window."""
        return 1

    def summarised(self, story: Story, part: Part) -> int:
        """How many earlier chapters the judge is shown only in summary."""
        return 0

    def longest_prompt(self, story: Story, *, whole: bool = True) -> int:
        """About the most tokens shown at once, if nothing is divided. `whole` counts the story's verdict."""
        sizes = [estimate_tokens(chapter.text) for chapter in story.chapters]
        return sum(sizes) if whole and self.story_weight else max(sizes, default=0)

    def unpenalised(self, verdict: Verdict, part: Part) -> float:
        """The judge's own score, without penalties that are computed from the text.

        With those, a blind judge would seem to notice staccato lines, and two random judges to agree.
        """
        return verdict.score

    @classmethod
    def notes(cls, judging: Judging) -> list[str]:
        """What a reader of a judging's scores must know."""
        return []

    def parts(self, story: Story) -> list[Part]:
        """What can be judged of a story as it stands."""
        numbers: list[Part] = [chapter.number for chapter in story.chapters]
        return [*numbers, None] if story.complete and self.story_weight else numbers

    def story_score(self, scores: Mapping[Part, float]) -> float:
        """A story's score, from those of all its parts."""
        return fmean(scores.values(), [self.story_weight if part is None else 1.0 for part in scores])

    def stored(self, folder: RunFolder, story: Story, part: Part) -> Verdict | Failure:
        return read(self.verdict(Stored(folder), story, part))

    def questions(self, story: Story, part: Part, *folders: RunFolder) -> list[Question[Any]]:
        """What is asked for a verdict, as far as can be told from the answers in `folders`."""
        return questions_of(lambda models: self.verdict(models, story, part), *folders)

    def filed_under(self, step: str) -> Self:
        """The same method, with calls that no judging can mistake for its own."""
        method = copy.copy(self)
        method._step = step
        return method

    def question(
        self, story: Story, part: Part, prompt: str, read: Callable[[str], T], **how: Any
    ) -> Question[T]:
        """Build a question about a part. `read` may raise `Unreadable`, and `how` is for `Judge.question`."""
        step = "judge-story" if part is None else f"judge-chapter-{part}"
        asked = self.judge.question(
            prompt + self.language_notice,
            reply_reader(read),
            story=story.id,
            step=self._step or step,
            sample=self.judging.sample,
            **how,
        )
        if self._step:
            chapters = tuple(f"judge-chapter-{chapter.number}" for chapter in story.chapters)
            return replace(asked, like=chapters)
        return asked


def method_named(name: str) -> type[Method]:
    if name.startswith(OWN_METHOD):
        own: type[Method] = benchmark_of(name.removeprefix(OWN_METHOD)).method
        return own
    if name not in get_args(MethodName):
        raise InputError(f"There is no judging method {name!r}. {suggest(name, get_args(MethodName))}")
    method: type[Method] = importlib.import_module(f"longform.judging.methods.{name}").METHOD
    return method


def method_for(judging: Judging, run: Run, max_tokens: int = JUDGE_MAX_TOKENS) -> Method:
    if judging.method not in get_args(MethodName) and not judging.method.startswith(OWN_METHOD):
        raise InputError(
            f"Judging {judging.name} uses the unknown method {judging.method}. Upgrade longform."
        )
    return method_named(judging.method)(judging, run, max_tokens)


def load_wording(name_or_path: str) -> tuple[str, dict[str, Any]]:
    """The method that a bundled or the user's wording is for, and that wording. A rubric names no method."""
    bundled = {path.stem: path for path in METHOD_WORDING.glob("*.toml")}
    path = bundled.get(name_or_path.lower(), Path(name_or_path).expanduser())
    keys = files.parse_toml(files.read_text(path, files.TOML_LIMIT), path) if path.is_file() else {}
    if "method" not in keys:
        return DEFAULT_METHOD, method_named(DEFAULT_METHOD).load(
            files.find_toml(name_or_path, RUBRICS, "rubric")
        )
    try:
        method = method_named(name := str(keys["method"]).strip().lower())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return name, method.load(path)


def choose_method(
    options: JudgeOptions, run: Run, latest: Judging | None, usual_rubric: dict[str, Any] | None = None
) -> tuple[str, dict[str, Any]]:
    """The method and wording that the options name; else `usual_rubric`; else the `latest` judging's."""
    own = load_wording(run.kind) if run.is_benchmark else None
    named = options.named_method or (own[0] if own else None)
    if options.rubric:
        method, wording = load_wording(options.rubric)
    elif usual_rubric and named in (None, DEFAULT_METHOD):
        method, wording = DEFAULT_METHOD, usual_rubric
    elif latest and named in (None, latest.method):
        method, wording = latest.method, latest.rubric
    elif own and named == own[0]:
        method, wording = own
    else:
        method, wording = load_wording(named if named and named != DEFAULT_METHOD else "longform")
    if options.method not in (None, method):
        raise InputError(
            f"{flag('rubric')} {options.rubric} is for {flag('method')} {method}, not "
            f"{options.method}. Drop one of them."
        )
    if method.startswith(OWN_METHOD) and not own:
        raise InputError(f"{flag('rubric')} {options.rubric} is a benchmark's wording. See `longform bench`.")
    if own and (method != own[0] or wording.get("story_weight") or options.reference):
        raise InputError(
            f"A {run.kind} run is judged by that benchmark's own method. To change its wording, give "
            f"{flag('rubric')} an edited copy of rubrics/methods/{run.kind}.toml."
        )
    for option in METHOD_OPTIONS:
        if getattr(options, option) and option not in method_named(method).options:
            takers = [name for name in get_args(MethodName) if option in method_named(name).options]
            raise InputError(
                f"{flag(option)} is for {flag('method')} {' or '.join(takers)}, not "
                f"{method}. Leave out one of them."
            )
    return method, wording


def mean_verdict(verdicts: Sequence[Verdict], text: str, weights: Sequence[float] | None = None) -> Verdict:
    """The mean of several verdicts on one text: a panel's, or those on the pieces of a long one."""
    shares = weights or [1.0] * len(verdicts)

    def mean(values: Iterable[float | None]) -> float | None:
        given = [(value, share) for value, share in zip(values, shares, strict=True) if value is not None]
        return fmean([value for value, _ in given], [share for _, share in given]) if given else None

    return Verdict(
        score=fmean([one.score for one in verdicts], shares),
        criteria={name: mean(one.criteria.get(name) for one in verdicts) for name in verdicts[0].criteria},
        marks={name: mean(one.marks.get(name) for one in verdicts) for name in verdicts[0].marks},
        text=text,
        penalties=verdicts[0].penalties,  # They are measured on the whole text, so all have the same.
        before_penalties=mean(one.before_penalties for one in verdicts),
    )


def panel_verdict(names: Iterable[str], verdicts: Sequence[Verdict]) -> Verdict:
    """The mean of a panel's verdicts, with each member's words under its name. One alone stays as it is."""
    if len(verdicts) == 1:
        return verdicts[0]
    text = "\n\n".join(f"[{name}]\n\n{one.text}" for name, one in zip(names, verdicts, strict=True))
    return mean_verdict(verdicts, text)
