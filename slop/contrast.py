"""Finds contrasts, which deny one description to put another in its place.

Each negation is looked at once, through a window of fixed size, so time is linear in any text.
"""

import re
from collections.abc import Iterable, Sequence

from slop import grammar as g
from slop.denial import SEGMENT, Denial, negations, phrase_at, read_denial
from slop.text import Plain, Text

_BUT = re.compile(r"but(?<=[ -]but),? ")
_WORD = re.compile(r"[a-z0-9']+")
_SPEECH_TAG = r"(?<=[,.])\" [a-z' ]{3,40}(?:, [a-z' ]{3,60})?[.,] \""
_ASIDE = r"(?<=\.) not [a-z' ]{2,30}\. "
# A pattern that opens with a set of characters is searched for several times faster.
_PAUSE = re.compile(
    rf"(?P<pause>[,;:.!-](?:{_SPEECH_TAG}|{_ASIDE}|\"? ?\"?))"
    r"(?:(?P<marker>(?:instead|rather|no),? )|in fact, |actually, )?"
    r"(?=(?P<subject>it|this|that|they|these|those|he|she|i|we|you)\b)"
)
# The sentence has left the denial behind, for a speech tag or a new clause.
_MOVED_ON = re.compile(
    r',(?:"| (?:and|so|or) (?:i|you|he|she|it|we|they)\b| [a-z]{3,}ing (?<!thing )(?:the|a|his|her) )'
)
_RATHER = re.compile(r"[.;] rather, |; instead, ")
_DASHED = re.compile(r"-(?=(?:an?|something) )")
_CORRECTION = re.compile(r"[,;.-] ?(?=(?:just|only|merely|simply|more like|rather|more of an?) )")

# What follows "not" in idioms, hedges and plain reports, where no description is being denied.
_IDIOMS = g.word_set(
    "help yet until long sure certain able unable allowed supposed sorry least once again anymore ever "
    "anything nothing anyone everyone all much many enough knowing wanting kidding"
)
_STATES = g.word_set(
    "there here home ready alone over done finished true fair possible easy surprised surprising wrong right "
    "okay ok fine good bad well too very so going gonna leaving coming worth perfect important necessary "
    "now today tonight this that it usually often likely"
)
_NOT_A_DESCRIPTION = g.word_set(
    "not never no neither nor sure sorry glad time there here too going gonna supposed still already "
    "raining snowing late getting unclear"
)
# Verbs whose denial reports a response or a state of mind: "She didn't answer. She left."
_REACTIONS = g.word_set(
    "know care answer reply respond react understand mind matter think believe remember recall notice "
    "hesitate wait bother dare need want have look move say speak flinch blink stop like seem see hear mean "
    "deny resist protest expect realize recognize argue ask tell turn get go come "
    "sleep feel work help last take make do let"
)
# After "it was", these tell the time: "The shop wasn't open. It was Sunday."
_TIMES = g.word_set(
    "monday tuesday wednesday thursday friday saturday sunday noon midnight morning evening early "
    "two three four five six seven eight nine ten eleven twelve"
)
_AFTERTHOUGHTS = g.word_set("too anyway anyhow though regardless nonetheless nevertheless")
_OBJECTS = g.DETERMINERS | g.word_set("nothing him them me us it")
_HELPERS = g.HAVE | g.MODALS
_NOT_NOUNS = g.SUBJECTS | g.RELATIVES
_CONNECTIVES = g.word_set(
    "then still now yet not never no nothing nobody none neither maybe perhaps somehow even here so soon "
    "sometimes today tonight oh well please don't let what why who this these those all every everyone "
    "everything enough close"
)


def contrasts(text: Text, plain: Plain) -> list[tuple[int, int]]:
    """The spans in the original text, from each negation to the end of its replacement's first phrase."""
    found = contrasts_in(plain.chars, negations(text, plain).tolist())
    return [(int(plain.offsets[start]), int(plain.offsets[end - 1]) + 1) for start, end in found]


def contrasts_in(chars: str, negating: Iterable[Sequence[int]]) -> list[tuple[int, int]]:
    """The same spans in a `Plain`'s characters, given those of its negating words."""
    spans, done = [], 0
    for start, end in negating:
        if start < done or not (denial := read_denial(chars, start, end)):
            continue
        replacement = _joined(chars, denial) or _restated(chars, denial) or _fragment(chars, denial)
        if replacement and (phrase := SEGMENT.match(chars, replacement)):
            done = phrase.start() + len(phrase[0].rstrip(" -"))
            start = max(start - 3, 0) if chars[start:end] == "longer" else start
            spans.append((start, done))
    return spans


def _joined(chars: str, denial: Denial) -> int | None:
    """Match "not a map, but a dare": the phrase after "but" could stand where the denied one does."""
    but = _BUT.search(chars, denial.start, denial.stop)
    if not but or denial.head == "help":
        return None
    denied, offered = _WORD.findall(chars, denial.start, but.start()), phrase_at(chars, but.end())
    if not denied or not offered or denied[-1] in ("anything", "nothing", "anyone", "none", "help"):
        return None
    if _MOVED_ON.search(chars, denial.start, but.start()):
        return None
    if offered[0] in ("rather", "instead"):
        return but.end()
    offered = g.without_adverbs(offered)
    first = offered[0]
    if first == "that" and "that" in denied[:2] and len(offered) > 2 and offered[1] not in g.AUXILIARIES:
        return but.end()
    if first == denial.head and first not in g.DETERMINERS and not g.is_subject(first):
        return but.end()
    if first in g.PREPOSITIONS:
        parallel = denial.head in g.PREPOSITIONS and denial.verb in ("be", "none")
        parallel = parallel or first in denied or (denial.limited and denial.verb != "other")
        return but.end() if parallel and not _opens_a_clause(chars, but.end(), offered) else None
    if denial.verb == "do" and not g.is_past(denial.head):
        return but.end() if denial.limited and denial.subject and not g.is_clause(offered) else None
    if denial.verb == "other":
        # A denied object, answered by another: "had not expected a greeting, but a challenge".
        swapped = first in ("a", "an") and not {"a", "an"}.isdisjoint(denied[1:3])
        return but.end() if (swapped or denial.limited) and not g.is_clause(offered) else None
    if denial.head in _IDIOMS or first in _CONNECTIVES or first in g.SUBORDINATORS or g.is_clause(offered):
        return None
    if first in g.AUXILIARIES or g.is_past(first) or first.endswith("n't"):
        alike = (
            g.is_past(denial.head) and first not in g.HAVE and (denial.verb != "be" or _is_passive(offered))
        )
        return but.end() if denial.limited or alike else None
    # A whole sentence may stand between the two: "It was not late, and he knew it, but the others..."
    if len(denied) > 12 and denial.verb == "be" and first not in g.INDEFINITE and first != denial.head:
        return None
    return but.end() if denial.head not in _STATES or first in g.INDEFINITE else None


def _is_passive(words: list[str]) -> bool:
    """Tells "was not built, but grown" from "was not invited, but came anyway"."""
    takes_object = len(words) > 1 and words[1] in _OBJECTS
    return not takes_object and words[-1] not in _AFTERTHOUGHTS


def _opens_a_clause(chars: str, at: int, words: list[str]) -> bool:
    """Whether a phrase like "in the end" only introduces a new sentence."""
    if words[0] == "because":
        return False
    match = SEGMENT.match(chars, at)
    following = phrase_at(chars, match.end() + 1) if match and chars.startswith(",", match.end()) else []
    return g.is_clause(words) or (bool(following) and g.is_subject(following[0]))


def _restated(chars: str, denial: Denial) -> int | None:
    """Match "It wasn't empty. It was waiting": the same subject comes back with another description."""
    if denial.verb == "none" or not denial.subject or (denial.head in _IDIOMS and not denial.limited):
        return None
    for pause in _PAUSE.finditer(chars, denial.start, denial.stop + 120):
        if pause.start() > denial.stop or _has_but(chars[denial.start : pause.start()]):
            break
        if pause["pause"] == "-" and chars.find("-but ", pause.end(), denial.stop) > 0:
            break  # an aside between dashes
        if _agrees(denial, pause["subject"]) and _replaces(chars, denial, pause):
            return pause.end()
    if rather := _RATHER.match(chars, denial.stop):
        return rather.end()
    if denial.verb == "be" and denial.subject not in _NOT_NOUNS and denial.head not in _STATES:
        again = phrase_at(chars, denial.stop + 1)
        for at, word in enumerate(again[1:4]):
            if word in g.BE and again[at] == denial.subject and "not" not in again:
                return denial.stop + 1
    return None


def _has_but(denied: str) -> bool:
    return "but" in denied and "but" in _WORD.findall(denied)


def _agrees(denial: Denial, pronoun: str) -> bool:
    if denial.subject in g.PERSONAL:
        return pronoun == denial.subject
    if denial.subject in ("it", "this", "that"):
        return pronoun in ("it", "this", denial.subject)
    if pronoun in ("he", "she"):
        return denial.limited or denial.head in g.INDEFINITE or g.is_gerund(denial.head)
    return denial.subject != "there" and pronoun in ("it", "they", "this", "these")


def _replaces(chars: str, denial: Denial, pause: re.Match[str]) -> bool:
    subject, *rest = phrase_at(chars, pause.end())
    clitic, merely = subject.partition("'")[2], not g.LIMITERS.isdisjoint(rest[:1])
    rest = ["is", *rest] if clitic in ("s", "re", "m") else g.without_adverbs(rest)
    if not rest or rest[0].endswith("n't") or not {"not", "never", "no"}.isdisjoint(rest[:2]):
        return False
    # "Had not been X. It had been Y" and "would not end in X. It would end in Y" repeat a verb in two words.
    compound = len(rest) > 2 and rest[0] in _HELPERS and chars.startswith(f" {rest[1]} ", denial.start)
    rest = rest[compound:]
    mark, verb = pause["pause"][0], rest[0]
    spliced = mark == "," and len(pause["pause"]) < 4
    if spliced and not g.SUBORDINATORS.isdisjoint(denial.lead):
        return False
    if denial.limited or pause["marker"] in ("rather ", "rather, "):
        return verb not in g.MODALS or denial.verb == "other"
    denied = _WORD.findall(chars, denial.start, pause.start())
    if not denied or _MOVED_ON.search(chars, denial.start, pause.start()):
        return False
    if denial.verb == "be":
        if verb in g.BE and rest[1:2] == [denial.head] and len(denied) > 1 and len(rest) > 2:
            return denial.head not in ("going", "too", "so")
        that_clause = denial.head == "that" and len(denied) > 3
        if (denial.head in _STATES and not that_clause) or denied[-1] == "yet":
            return False
        if denied[0] == "be" and not compound:
            return False
        if verb in g.BE and len(rest) > 1:
            ending = chars[pause.end() : pause.end() + 80].partition(".")[0]
            aside = ending.endswith(" as well") or ending.rpartition(" ")[2] in _AFTERTHOUGHTS
            return not aside and _describes(denial, rest[1:], mark)
        changed = not {"become", "became", "becomes"}.isdisjoint(rest[:2])
        return changed or bool(pause["marker"]) or (mark == ";" and verb not in g.AUXILIARIES)
    if g.same_verb(denial.head, verb) or denial.head == verb:
        return len(denied) > 1 and len(rest) > 1 and denial.head not in ("know", "think", "have", "do")
    if denial.verb != "do" or denial.head in _REACTIONS or verb in g.AUXILIARIES or verb == "let" or clitic:
        return False
    if rest[-1] in g.DO:
        return False
    matched = len(denied) <= 3 and len(rest) <= (3 if merely else len(denied))
    return bool(pause["marker"]) or mark in ";-" or matched


def _describes(denial: Denial, offered: list[str], mark: str) -> bool:
    """Whether what follows the second "was" is the same kind of thing as what was denied."""
    first = g.without_adverbs(offered)[0]
    if first in _NOT_A_DESCRIPTION or offered[0] in ("still", "already", "also"):
        return False
    if first in _TIMES and denial.subject not in _NOT_NOUNS and denial.head not in g.DETERMINERS:
        return False
    if offered[0] in g.LIMITERS or mark in ";-,":
        return True
    if denial.subject in g.PERSONAL:
        return g.is_gerund(first) == g.is_gerund(denial.head) or len(offered) <= 2
    return not g.is_gerund(denial.head) or g.is_gerund(first) or first not in g.DETERMINERS


def _fragment(chars: str, denial: Denial) -> int | None:
    """Match "Not anger. Hunger.": the replacement stands alone, without a verb."""
    opens = denial.verb == "none" and not denial.lead
    if not (opens or denial.verb == "be") or denial.head in _IDIOMS or denial.head in _STATES:
        return None
    if denial.head in g.ADVERBS or g.is_subject(denial.head):
        return None
    if correction := _CORRECTION.search(chars, denial.start, denial.stop + 16):
        offered = g.without_adverbs(phrase_at(chars, correction.end()))
        if correction.start() <= denial.stop and offered and _is_fragment(offered):
            return correction.end()
    if opens and (dash := _DASHED.search(chars, denial.start, denial.stop)):
        return dash.end() if _is_fragment(phrase_at(chars, dash.end())) else None
    if not opens or not chars.startswith((". ", "; ", ": "), denial.stop):
        return None
    at = denial.stop + 2
    offered = phrase_at(chars, at)
    if chars.startswith('"', at) or not offered:
        return None
    joined = offered[0] == "but" and len(offered) > 1
    offered = offered[joined:]
    if offered[0] == denial.head == "because":
        return at
    if not _is_fragment(offered) or (offered[0] in g.PREPOSITIONS) != (denial.head in g.PREPOSITIONS):
        return None
    end = SEGMENT.match(chars, at)
    alone = end is not None and not chars.startswith(",", end.end())
    return (
        at
        if offered[0] == denial.head or offered[0] in g.INDEFINITE or (alone and len(offered) <= 3)
        else None
    )


def _is_fragment(words: list[str]) -> bool:
    first = words[0]
    verbal = first in g.AUXILIARIES or first in g.SUBORDINATORS or first.endswith("n't")
    return not (verbal or first in _CONNECTIVES or first in ("and", "or", "nor") or g.is_clause(words))
