"""Which model really answered, by its server's own account. The model behind a name can change."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from longform.messages import ModelId
from longform.providers.families import canonical_name
from longform.store.records import Attempt

_ROUTING = re.compile(r"([:-]latest|:free|:nitro|:floor)$", re.IGNORECASE)
_DATE = re.compile(r"[-@](\d{8}|\d{4}-\d\d-\d\d|\d{4})$")


class Fact(NamedTuple):
    """Replies are from different models if they give two values for one `asked`, `route` and `aspect`.

    What a reply does not say is no fact, so an undated name goes with any date.
    """

    asked: str
    route: str
    """Empty if the fact holds by any route. Gateways have their own spellings and dates."""
    aspect: str
    value: str


Served = frozenset[Fact]


def served(attempt: Attempt) -> Served:
    reply = attempt.reply
    if reply is None or attempt.failure or attempt.model.fingerprint:
        return frozenset()
    return _facts(attempt.model, reply.served_model, reply.weights)


def served_in(attempts: Iterable[Attempt]) -> Served:
    return frozenset(fact for attempt in attempts for fact in served(attempt))


def conflicts(facts: Iterable[Fact]) -> list[str]:
    """How each model that was really several was served, as in `judge as both a and b`.

    Names keep the order of `facts`, unless that is a set.
    """
    values: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for fact in sorted(facts) if isinstance(facts, frozenset) else facts:
        values[fact[:3]][fact.value] = None
    dates = (value for key, seen in values.items() if key[2] == "date" for value in seen)
    dated = {_DATE.sub("", value): value for value in dates}
    found = {}
    for (asked, _, aspect), seen in sorted(
        values.items(), key=lambda item: (item[0][2] != "weights", item[0])
    ):
        if len(seen) > 1:
            *first, last = (dated.get(value, value) for value in seen)
            listed = f"{'both ' * (len(first) == 1)}{', '.join(first)} and {last}"
            found[asked] = (
                f"{asked} with different weights" if aspect == "weights" else f"{asked} as {listed}"
            )
    return list(found.values())


def served_names(facts: Served) -> list[str]:
    """The names that were served, with their dates where they had any."""
    dated = {fact.value for fact in facts if fact.aspect == "date"}
    plain = {fact.value for fact in facts if fact.aspect == "name" and fact.route}
    return sorted(dated | (plain - {_DATE.sub("", name) for name in dated}))


def mixed_judge_notes(facts: Iterable[Fact]) -> list[str]:
    return [f"These verdicts are not one judge's: the server served {how}." for how in conflicts(facts)]


@cache
def _facts(model: ModelId, name: str | None, weights: str | None) -> Served:
    asked = canonical_name(model)
    facts = [Fact(asked, "", "weights", weights)] if weights else []
    if name:
        dated = _ROUTING.sub("", name).lower()
        plain = _DATE.sub("", dated)
        facts.append(Fact(asked, model.provider, "name", plain))
        if dated != plain:
            facts.append(Fact(asked, model.provider, "date", dated))
        respelt = _words(_DATE.sub("", _ROUTING.sub("", asked))) <= _words(plain)
        facts.append(Fact(asked, "", "name", asked if respelt else plain))
    return frozenset(facts)


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name))
