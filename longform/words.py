"""Length as stories are asked for and reported: in words, or in Chinese and Japanese characters."""

from slop.language.scripts import is_unspaced, unit_of, units_per_word
from slop.language.scripts import length as count_words
from slop.language.scripts import unit_spans as word_spans

__all__ = ["count_words", "is_unspaced", "unit_of", "units_per_word", "word_spans"]
