"""The language that a run is in. Scores in different languages are not on one scale."""

import functools
from collections import Counter
from collections.abc import Iterable, Mapping

from longform.display.wording import listed
from longform.errors import InputError
from longform.languages import ENGLISH, base_code
from longform.store.records import Run
from longform.story import Story
from slop.language import language_of, name_of

SAMPLED_STORIES = 7


def language_of_run(run: Run, stories: Iterable[Story]) -> str:
    """The language that it states; else the one that most of its stories begin in; else English.

    A model that drifts out of its language has a defect, and stays beside the others that were asked alike.
    """
    if stated := base_code(run.language):
        return stated
    openings = [_opening(story) for story in stories if story.chapters]
    sample = openings[:: len(openings) // SAMPLED_STORIES + 1]
    found = Counter(filter(None, map(_language_of, sample)))
    return next((code for code, count in found.items() if count > len(sample) / 2), ENGLISH)


def require_one_language(languages: Mapping[str, str], what: str) -> None:
    """`languages` has each run's, by its name."""
    if len(set(languages.values())) > 1:
        each = listed([f"{run} is in {name_of(code)}" for run, code in languages.items()], 6)
        raise InputError(f"{each}, and {what} needs runs in one language.")


def _opening(story: Story) -> str:
    """The longer of its first two chapters, since a book may open with a dedication or a motto."""
    return max((chapter.text for chapter in story.chapters[:2]), key=len)


_language_of = functools.lru_cache(maxsize=256)(language_of)
