"""What someone about to train on an exported file must know of it."""

import functools
import math
from collections import Counter
from collections.abc import Iterator, Sequence

from longform.defects.kinds import NAMES
from longform.display.wording import counted, listed
from longform.providers.tokens import count_tokens
from longform.store.records import Run
from longform.training.export_pool import Example
from longform.writing.conversation import MARGIN

TRL_MAX_LENGTH = 1024
TEMPLATE_TOKENS = 64
"""A chat template may add a system prompt of its own."""
TURN_TOKENS = 6


def reasons(left_out: Counter[str]) -> Iterator[str]:
    return (f"Left out, {why}: {count:,}." for why, count in left_out.most_common() if count)


def length_warning(examples: Sequence[Example]) -> Iterator[str]:
    """The trainer's tokenizer is not known, so the length to set has a margin."""
    tokens = functools.cache(lambda text: count_tokens(text) + TURN_TOKENS)
    prompts = [sum(tokens(message.content) for message in one.messages) for one in examples]
    longest = max(prompt + tokens(one.text) for prompt, one in zip(prompts, examples, strict=True))
    if (needed := MARGIN * longest + TEMPLATE_TOKENS) > TRL_MAX_LENGTH:
        lost = sum(prompt >= TRL_MAX_LENGTH for prompt in prompts) / len(prompts)
        share = "every row" if lost == 1 else f"about {min(max(lost, 0.01), 0.99):.0%} of the rows"
        yield (
            f"TRL cuts rows at {TRL_MAX_LENGTH:,} tokens by default"
            + (f", which is before the chapter begins in {share}" if lost else "")
            + f". The longest has about {float(f'{longest:.2g}'):,.0f}: set max_length=None, "
            f"or {math.ceil(needed / 512) * 512} to allow for your tokenizer."
        )


def rebuilt_warning(examples: Sequence[Example], run: Run) -> Iterator[str]:
    if rebuilt := sum(one.attempt is None for one in examples):
        cause = (
            "a pipeline in Python wrote them, and its prompts are not stored"
            if run.has_function
            else "they were imported, without their prompts"
        )
        yield (
            f"The prompt of {counted(rebuilt, 'row')} is not what the writer was sent: {cause}. It is "
            "rebuilt from the premise, the plan and the earlier chapters, and `prompt_rebuilt` is true."
        )


def habits(good: Sequence[Example]) -> Iterator[str]:
    """What the good texts would teach besides their quality."""
    found = Counter(defect.kind for one in good for defect in one.defects.found)
    if found:
        kinds = ", ".join(f"{count:,} {NAMES[kind]}" for kind, count in found.most_common())
        yield f"Among the {counted(len(good), 'text')} to learn from: {kinds}."
    blind = [set(one.defects.unchecked) - {"off_length"} for one in good]
    if count := sum(map(bool, blind)):
        names = [name for kind, name in NAMES.items() if any(kind in kinds for kinds in blind)]
        yield f"Of the texts to learn from, {count:,} could not be checked for all of: {listed(names)}."


def lean_warning(good: Sequence[Example], bad: Sequence[Example], scored: Sequence[Example]) -> Iterator[str]:
    """A model that falls off has its best chapters at the start, which is not where it needs teaching."""
    late, usual = _late_share(good), _late_share(bad or scored)
    if len(good) >= 10 and late < usual * 2 / 3:
        yield (
            f"The texts to learn from lean to early chapters: {late:.0%} are from a story's second half, "
            f"against {usual:.0%} of "
            + ("the worse ones, so the labels partly say early or late. " if bad else "all. ")
            + "`longform branch` writes more late ones."
        )


def _late_share(examples: Sequence[Example]) -> float:
    return sum(one.fork.chapter > one.fork.story.expected_chapters / 2 for one in examples) / len(examples)
