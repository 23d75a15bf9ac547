"""`longform.reward`, as TRL's GRPO trainer calls it."""

import math
import warnings
from collections import deque
from collections.abc import Callable, Sequence
from numbers import Real
from statistics import fmean
from typing import Any, Unpack

from longform.calls.own_loop import wait_for
from longform.errors import InputError, LongformError, options_as_keys
from longform.languages import base_code
from longform.options import USUAL_WORDS, JudgeCallOptions
from longform.providers.reasoning import split_reasoning
from longform.training.reward_checks import CHECKS, check, free_worth
from longform.training.score_input import Prompt, premises_of, turns_of
from longform.training.score_options import ScoreKeywords, ScoreOptions, score_options
from longform.training.score_task import ScoreTask, TextScore

FOR_A_JUDGE = ("rubric", "budget", *JudgeCallOptions.model_fields.keys() - {"judge_model"})
WATCHED_CALLS = 5
"""A judge that misses most of its verdicts over this many calls in a row stops the training."""
Log = Callable[[str, float], object]


@options_as_keys()
def reward(**options: Unpack[ScoreKeywords]) -> Callable[..., list[float | None]]:
    """A reward function for GRPO, in [0, 1]. Without `judge_model` it is free, and calls nothing.

    Copying, looping, padding, foreign text and notes lower it whatever the judge says. A verdict that fails
    is `None`. The function raises `LongformError` at the budget, or when the judge keeps failing.
    """
    checked = score_options(options)
    if checked.judge_model:
        # Now, and not after the model has loaded and written its first batch.
        ScoreTask([], [], checked).check()
    elif idle := [name for name in FOR_A_JUDGE if options.get(name) is not None]:
        raise InputError(f"{idle[0]} needs judge_model. Without one the reward is free, and has no judge.")
    return Reward(checked.model_copy(update={"runs_dir": checked.runs_dir.absolute()}))


class Reward:
    def __init__(self, options: ScoreOptions) -> None:
        self.__name__ = "longform" if options.judge_model else "longform_free"
        self._options = options
        self._language = base_code(options.language)
        self._missed: deque[float] = deque(maxlen=WATCHED_CALLS)
        self._said: set[str] = set()

    def __call__(
        self,
        prompts: Sequence[Prompt] | None = None,
        completions: Sequence[Prompt] = (),
        *,
        chapter_words: Sequence[int | None] | None = None,
        log_metric: Log | None = None,
        **unused: Any,
    ) -> list[float | None]:
        """`chapter_words` is a column of the dataset, if it has one."""
        if isinstance(completions, str):
            raise InputError("completions must be a list. For one, give [completion].")
        texts = [_chapter(completion) for completion in completions]
        premises = premises_of(len(texts), None, prompts)
        targets = self._targets(chapter_words, len(texts))
        factors = [check(*one, self._language) for one in zip(texts, premises, targets, strict=True)]
        kept = [math.prod(one.values()) for one in factors]
        figures = {name: [one[name] for one in factors] for name in CHECKS}
        if self._options.judge_model:
            worths, judged = self._judged(texts, premises, [at for at, share in enumerate(kept) if share])
            figures |= judged
        else:
            worths = {at: free_worth(text) for at, text in enumerate(texts) if kept[at]}
        if texts and not any(kept):
            zero = [name for name in CHECKS if not all(figures[name])]
            self._say(f"Every completion of a batch got 0, for its {' or '.join(zero)}.", "all zero")
        for name, values in figures.items():
            if log_metric and values:
                log_metric(f"{self.__name__}/{name}", fmean(values))
        return [share and (share * worths[at] if at in worths else None) for at, share in enumerate(kept)]

    def _targets(self, column: Sequence[int | None] | None, count: int) -> list[int]:
        usual = self._options.chapter_words or USUAL_WORDS
        if column is None:
            return [usual] * count
        listed = list(column) if hasattr(column, "__len__") else []
        if len(listed) != count or not all(n is None or (isinstance(n, Real) and n >= 1) for n in listed):
            raise InputError("The chapter_words column must have a number of words, or None, for each row.")
        return [int(words or usual) for words in listed]

    def _judged(
        self, texts: Sequence[str], premises: Sequence[str], places: Sequence[int]
    ) -> tuple[dict[int, float], dict[str, list[float]]]:
        """By place, what the judge makes of those that have a verdict; and the figures to log."""
        # Length is among the checks, so a rubric's own penalty for it is not taken as well.
        options = self._options.model_copy(update={"chapter_words": None})
        task = ScoreTask([texts[at] for at in places], [premises[at] for at in places], options)
        found = wait_for(task.job, task.scores)
        if task.job.stopped:
            raise LongformError(
                f"The reward cannot go on. {task.job.stopped[1]} Then resume from the last checkpoint."
            )
        self._watch(found)
        scores = {at: one.score for at, one in zip(places, found, strict=True) if one.score is not None}
        costs = [one.cost_usd for one in found if one.cost_usd is not None]
        figures = {
            "judge_score": list(scores.values()),
            "missing": [float(one.score is None) for one in found],
            "cost_usd": [sum(costs)] if len(costs) == len(found) else [],
        }
        return {at: score / 100 for at, score in scores.items()}, figures

    def _watch(self, found: Sequence[TextScore]) -> None:
        """Let no training go on unawares with a judge that gives it nothing."""
        reasons = [one.missing for one in found if one.missing]
        if found:
            self._missed.append(len(reasons) / len(found))
        if reasons and len(self._missed) == WATCHED_CALLS and fmean(self._missed) > 0.5:
            raise LongformError(
                f"The reward cannot go on: most verdicts of its last {WATCHED_CALLS} calls failed "
                f"({reasons[-1]})"
            )
        for reason in reasons:
            self._say(f"A verdict is missing, so its reward is None ({reason})", reason.partition(":")[0])
        for note in (note for one in found for note in one.notes):
            self._say(note, note)

    def _say(self, message: str, topic: str) -> None:
        """A warning, since a training script seldom shows our log."""
        if topic not in self._said:
            self._said.add(topic)
            warnings.warn(f"longform: {message}", stacklevel=2)


def _chapter(completion: Prompt) -> str:
    """What the model wrote, without its reasoning or any tool's replies."""
    said = (text for role, text in turns_of(completion, "assistant") if role == "assistant")
    return "\n\n".join(split_reasoning(text)[0] for text in said)
