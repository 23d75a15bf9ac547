"""Whether a judging needs its judge's window, and what to say before paying if a text may not fit.

The window is --judge-context-tokens, else the one that this judge last used in the run, else the price
table's. A judging stores none if no story can outgrow it. If a story is too long for a judging that has none,
a new judging takes over the verdicts on texts that fit, unless a text that would be divided already has a
verdict: it then goes on undivided, so that nothing is paid for again.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from longform.calls.config import ModelConfig
from longform.errors import flag
from longform.judging.method import Method, Verdict, method_for
from longform.judging.window import room_in
from longform.providers import prices
from longform.store.folder import RunFolder
from longform.store.records import Judging, Run
from longform.story import Chapter, Story

SURELY_FITS = 32_000
"""Tokens. A prompt of this size gets no warning, though the judge's window is unknown."""


def written_out(story: Story, chapter_tokens: int) -> Story:
    """The story with filler of this size for each chapter that is still to come."""
    last = story.chapters[-1].number if story.chapters else 0
    filler = "the " * chapter_tokens
    coming = (Chapter(number, filler) for number in range(last + 1, story.expected_chapters + 1))
    return replace(story, chapters=[*story.chapters, *coming])


def outgrows(method: Method, stories: Iterable[Story], window: int) -> bool:
    """Whether this window may change what the judge is shown."""
    return any(method.longest_prompt(story) > room_in(window, 0) for story in stories)


def would_pay_again(
    folder: RunFolder, run: Run, judging: Judging, stories: Sequence[Story], window: int
) -> bool:
    """Whether a judging that has no window holds a verdict that this one would have asked anew."""
    whole, fitted = (method_for(judging.model_copy(update={"window": w}), run) for w in (None, window))
    changed = (
        (story, part)
        for story in stories
        for part in whole.parts(story)
        if fitted.pieces(story, part) > 1 or fitted.summarised(story, part)
    )
    in_batch = {attempt.key for attempt in folder.in_batches()}
    return any(
        isinstance(whole.stored(folder, story, part), Verdict)
        or any(question.key in in_batch for question in whole.questions(story, part))
        for story, part in changed
    )


def fit_warning(config: ModelConfig, tokens: int, *, divides: bool = True) -> str | None:
    """What to say before a judge is sent up to so many tokens at once, with no window to fit them to."""
    name, window = config.model.name, prices.context_window(config.model, config.url)
    if tokens <= (window or SURELY_FITS):
        return None
    size = f"The judge, {name}, is to read up to about {round(tokens, -3):,} tokens at once"
    option = flag("judge_context_tokens")
    if not divides:
        holds = f"holds {window:,}" if window else "its window is not known"
        return (
            f"{size}, and {holds}. This method cannot divide a text, and a story has no score without all "
            f"its verdicts. {flag('method')} rubric judges a long text in parts."
        )
    if window:
        return (
            f"{size}, and holds {window:,}. Nothing is divided, since verdicts on whole texts are stored. "
            f"{option} {window} judges the long texts in parts, and pays again for those."
        )
    return (
        f"{size}, and its window is not known. Give it with {option} N, and a text that is too long is "
        "read in parts. Otherwise such a call fails, or the server drops some of the text."
    )
