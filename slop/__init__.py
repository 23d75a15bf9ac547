"""Measures of machine-sounding prose: a weighted slop score, repetition, loops and style.

Names load on first use, so importing the package does not import numpy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from slop.errors import SlopError

if TYPE_CHECKING:
    from slop.lists import Lists, load_lists
    from slop.overuse import Overused, Profile, Uses, profile
    from slop.prose import Style, style
    from slop.repetition import ChapterRepeats, Loop, LoopFinder, Repeat, across_stories, loops, within_story
    from slop.scoring import Hit, Score, combine, hits, score
    from slop.text import Text
else:

    def __getattr__(name: str) -> object:
        if name in __all__:
            for module in ("text", "lists", "scoring", "repetition", "prose", "overuse"):
                if name in (names := vars(import_module(f"slop.{module}"))):
                    return globals().setdefault(name, names[name])
        raise AttributeError(f"module 'slop' has no attribute {name!r}")


__all__ = [
    "ChapterRepeats",
    "Hit",
    "Lists",
    "Loop",
    "LoopFinder",
    "Overused",
    "Profile",
    "Repeat",
    "Score",
    "SlopError",
    "Style",
    "Text",
    "Uses",
    "across_stories",
    "combine",
    "hits",
    "load_lists",
    "loops",
    "profile",
    "score",
    "style",
    "within_story",
]
