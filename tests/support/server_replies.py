"""The stand-in's default replies: a function of the messages alone, so that reruns can be compared."""

import json
import random
import re
import tomllib
import zlib
from functools import cache
from pathlib import Path

RUBRICS = Path(__file__).parents[2] / "rubrics"
PLAN_WORDS = 200
"""The length of a reply to a prompt that does not say to write so many words."""

_WHO = ["Ilse", "Tomas", "the ferryman", "her aunt", "the clerk", "a neighbour", "Odile", "the boy"]
_DID = ["carried", "counted", "mended", "hid", "weighed", "sold", "found", "dropped", "painted", "borrowed"]
_KIND = [
    "wet",
    "cracked",
    "heavy",
    "yellow",
    "second",
    "stolen",
    "narrow",
    "cheap",
    "warm",
    "crooked",
    "last",
]
_WHAT = ["ledger", "rope", "kettle", "ticket", "coat", "ladder", "letter", "basket", "key", "lamp", "map"]
_NEAR = ["behind", "under", "beside", "outside", "above", "near", "inside"]
_PLACE = ["mill", "station", "kitchen", "bridge", "chapel", "orchard", "harbour", "school", "bakery"]
_WHEN = ["before noon", "that winter", "after supper", "on Tuesday", "at low tide", "once more", "in a hurry"]
_ASKED_WORDS = re.compile(r"\bWrite\b[^.]*?(\d[\d,]*)[ -]words?\b")
_SCORE_LINE = re.compile(r"^(.+): <score>$", re.MULTILINE)
_ASKS_FOR_SCORES = re.compile(r"\bscores?\b", re.IGNORECASE)


def default_reply(request):
    return verdict(request) if is_judging(request) else prose(asked_words(request), _seed(request))


def is_judging(request):
    if "judge" in request.model.lower() or request.schema or ": <score>" in request.prompt:
        return True
    return bool(_ASKS_FOR_SCORES.search(request.prompt)) and len(criteria_in(request)) >= 3


def asked_words(request):
    length = _ASKED_WORDS.search(request.prompt)
    return int(length[1].replace(",", "")) if length else PLAN_WORDS


def prose(words, seed=0):
    """About this many words, in paragraphs of four sentences or so."""
    dice = random.Random(seed)
    paragraphs, count = [], 0
    while count < words:
        sentences = []
        for _ in range(dice.randint(3, 6)):
            picks = [dice.choice(part) for part in (_WHO, _DID, _KIND, _WHAT, _NEAR, _PLACE, _WHEN)]
            sentence = "{} {} the {} {} {} the {} {}".format(*picks)
            sentence = sentence[0].upper() + sentence[1:]
            sentences.append(f'"{sentence}," she said.' if dice.random() < 0.2 else f"{sentence}.")
            count += sentences[-1].count(" ") + 1
            if count >= words:
                break
        paragraphs.append(" ".join(sentences))
    return "\n\n".join(paragraphs)


def verdict(request, score=None, analysis_words=40):
    """A valid verdict. `score` is a number, or a function of the criterion's name; by default it varies."""
    dice = random.Random(_seed(request))

    def score_of(name):
        if score is not None:
            return score(name) if callable(score) else score
        return dice.randint(2, 6) if _criteria().get(name) else dice.randint(11, 17)

    analysis = prose(analysis_words, _seed(request))
    if request.schema:
        return json.dumps(_filled(request.schema, "", score_of, analysis))
    lines = "\n".join(f"{name}: {score_of(name)}" for name in criteria_in(request))
    return f"[Analysis]\n{analysis}\n\n[Scores]\n{lines}"


def criteria_in(request):
    """The criteria that the prompt asks for: its own score lines, or else the bundled names that it holds."""
    if asked := _SCORE_LINE.findall(request.prompt):
        return list(dict.fromkeys(asked))
    text = request.text
    found = [name for name in _criteria() if name in text]
    # "Coherent" may be a criterion in one rubric and only part of a name in another.
    alone = [n for n in found if text.count(n) > sum(text.count(o) for o in found if n != o and n in o)]
    return sorted(alone, key=text.rfind)


@cache
def _criteria():
    """Whether each bundled criterion is a flaw, by name."""
    rubrics = (tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(RUBRICS.glob("*.toml")))
    return {
        one["name"]: one.get("direction") == "flaw"
        for rubric in rubrics
        for one in rubric.get("criteria", ())
    }


def _filled(schema, name, score_of, words):
    schema = schema.get("anyOf", [schema])[0]
    if "properties" in schema:
        return {key: _filled(part, key, score_of, words) for key, part in schema["properties"].items()}
    if "enum" in schema:
        options, score = schema["enum"], score_of(name)
        return next((option for option in options if str(option) == str(score)), options[0])
    return {"string": words, "array": [], "boolean": False}.get(str(schema.get("type")), score_of(name))


def _seed(request):
    return zlib.crc32(request.text.encode(errors="replace"))
