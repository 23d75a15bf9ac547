"""Words, sentences, speech, length and language, in any script. A language is its ISO 639-1 code.

ICU finds words and sentences and py3langid names languages. Neither loads until a text needs it.
"""

from slop.language.identify import language_of, name_of, stop_words
from slop.language.scripts import is_unspaced, length, unit_of
from slop.language.segments import sentence_spans, speech_spans, word_spans, words

__all__ = [
    "is_unspaced",
    "language_of",
    "length",
    "name_of",
    "sentence_spans",
    "speech_spans",
    "stop_words",
    "unit_of",
    "word_spans",
    "words",
]
