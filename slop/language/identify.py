"""Which language a text is in. The model takes most of a second to load, so the plain cases do without it."""

import re
from functools import cache
from typing import Any

from slop.language.scripts import HAN, KANA, length
from slop.language.table import table

SURE = 0.8
"""The least probability at which a language is named."""
POSSIBLE = 0.02
"""The least at which the expected language is kept, if nothing else is sure."""
ENGLISH_SHARE = 0.4
"""Of its words, in common English ones. Other languages' prose has under a quarter."""

_LIKELIER = 2
_SAMPLES, _SAMPLE_CHARACTERS = 5, 300
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_HAN, _KANA = re.compile(f"[{HAN}]"), re.compile(f"[{KANA}]")
_ALWAYS_KANA = 40
"""Japanese of this length is never all in Chinese characters."""


def language_of(text: str, expected: str | None = None) -> str | None:
    """The language that most of a text is in, or None if it is too short, too mixed or no language.

    A text that could be in the `expected` language, or is in one too like it to tell apart, is taken to be.
    """
    sample = _sample(text)
    size = length(sample)
    if not size:
        return None
    if not sample.isascii():
        han, kana = len(_HAN.findall(sample)), len(_KANA.findall(sample))
        if han + kana >= size / 2:
            return "ja" if kana > han / 10 or (expected == "ja" and size < _ALWAYS_KANA) else "zh"
    if _is_english(sample, size):
        return "en"
    ranked = _model().rank(sample)
    kin = next((group for group in table()["kin"] if expected in group), [expected])
    at_home = sum(chance for code, chance in ranked if code in kin)
    best, chance = ranked[0]
    if at_home >= POSSIBLE and (at_home >= 1 - SURE or chance < SURE):
        return expected if at_home >= chance / 4 else None
    return best if chance >= SURE and best in table()["names"] else None


def is_unlike_english(text: str) -> bool:
    """Whether some other language is far likelier. It needs less text than naming that language does."""
    chances = dict(_model().rank(_sample(text)))
    return bool(max(chances.values()) >= max(10 * chances["en"], 1 - SURE))


def is_unlike_english_phrase(text: str) -> bool:
    """Whether a few words that are English by chance, such as `Die Hand war warm`, are another language's.

    That language must be likelier, and must have as many of them among its function words.
    """
    words = _WORD.findall(text.lower().replace("’", "'"))
    english = sum(word in stop_words("en") for word in words)
    if english > len(words) / 2:
        return False
    rivals = [
        code
        for code in table()["like_english"]
        if sum(word in stop_words(code) for word in words) >= max(english, 1)
    ]
    if not rivals:
        return False
    chances = dict(_model().rank(text))
    return any(chances[code] > _LIKELIER * chances["en"] for code in rivals)


def name_of(language: str) -> str:
    """Its name in English."""
    return str(table()["names"].get(language, language))


@cache
def stop_words(language: str) -> frozenset[str]:
    """Its function words, in lower case; none if there is no list for it."""
    if language == "en":
        from slop.vocabulary import words_in

        return words_in("stop_words")
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(language))


def _sample(text: str) -> str:
    if len(text) <= _SAMPLES * _SAMPLE_CHARACTERS:
        return text
    step = len(text) // _SAMPLES
    starts = range((step - _SAMPLE_CHARACTERS) // 2, len(text), step)
    return " ".join(text[start : start + _SAMPLE_CHARACTERS] for start in starts[:_SAMPLES])


def _is_english(text: str, size: int) -> bool:
    from slop.vocabulary import common_english, words_in

    words = _WORD.findall(text.lower().replace("’", "'"))
    english = sum(map(common_english().__contains__, words))
    foreign = sum(map(words_in("foreign_words").__contains__, words))
    return english >= max(ENGLISH_SHARE * size, 4 * foreign, 3)


@cache
def _model() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    model = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Dialects are left out, since they would take a share of their neighbours' certainty.
    model.set_languages([*table()["names"], "zxx"])  # zxx is "no language".
    return model
