"""Chapter numbers, as people write them."""

import re

_UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_NTH = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ROWS = (
    f"{_UNITS} seventeen eighteen nineteen",
    f"{_NTH} fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth",
)
_FOREIGN_ROWS = (
    "eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
    "erstes zweites drittes viertes fünftes sechstes siebtes achtes neuntes zehntes elftes zwölftes",
    "un deux trois quatre cinq six sept huit neuf dix onze douze",
    "uno dos tres cuatro cinco seis siete ocho nueve diez once doce",
    "premier",
    "primero",
)
_SMALL = {word: n for row in (*_ROWS, *_FOREIGN_ROWS) for n, word in enumerate(row.split(), 1)}
_SMALL["zero"] = 0
_ROUND = {w: 10 * n for n, ten in enumerate(_TENS.split(), 2) for w in (ten, f"{ten[:-1]}ieth")}
_WORDS = _SMALL | _ROUND
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}
_HAN = dict(zip("零一二三四五六七八九", range(10), strict=True)) | {"〇": 0, "两": 2}
_HAN_POWERS = {"十": 10, "百": 100, "千": 1000}

_DIGITS = "|".join(word for row in _ROWS for word in row.split()[:9])
_BELOW_100 = rf"(?:(?:{'|'.join(_ROUND)})(?:[- ‐‑–]?(?:{_DIGITS}))?|{'|'.join(_SMALL)})\b"
_IN_WORDS = rf"(?:(?:one|two|three|a) hundred(?: and)?(?: {_BELOW_100})?|{_BELOW_100})"
_IN_ROMAN = r"(?=[ivxlc])c{0,3}(?:x[cl]|l?x{0,3})(?:i[xv]|v?i{0,3})(?<=[ivxlc])"
NUMBER = rf"(?:\d{{1,4}}(?:st|nd|rd|th)?|{_IN_WORDS}|{_IN_ROMAN})(?![^\W_]|['’]\w)"
"""To be matched in any letter case."""
HAN_NUMBER = rf"(?:\d{{1,4}}|[{''.join(_HAN)}{''.join(_HAN_POWERS)}]{{1,8}})"
_NUMBER_WORD = re.compile("|".join(sorted([*_WORDS, "hundred"], key=len, reverse=True)))


def kind_of(numeral: str) -> str:
    if numeral[0].isdecimal():
        return "digits"
    return "roman" if set(numeral.lower()) <= _ROMAN.keys() else "words"


def value_of(numeral: str) -> int:
    """Of a match of `NUMBER` or `HAN_NUMBER`."""
    numeral = numeral.lower()
    total = 0
    if kind_of(numeral) == "digits":
        return int(numeral.rstrip("stndrh"))
    if kind_of(numeral) == "roman":
        values = [_ROMAN[letter] for letter in numeral]
        return sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))
    if numeral[0] in _HAN or numeral[0] in _HAN_POWERS:
        digit = 0
        for sign in numeral:
            if sign in _HAN_POWERS:
                total, digit = total + (digit or 1) * _HAN_POWERS[sign], 0
            else:
                digit = 10 * digit + _HAN[sign]
        return total + digit
    for word in _NUMBER_WORD.findall(numeral):
        total = max(total, 1) * 100 if word == "hundred" else total + _WORDS[word]
    return total
