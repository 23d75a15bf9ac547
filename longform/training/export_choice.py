"""Which scored texts are trained towards, and which away from.

All three formats rank texts within a group, and take good ones from the top. A good one has no defect.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from longform.defects.kinds import NAMES
from longform.training.export_pool import Example

Pair = tuple[Example, Example]
"""The better text, and the worse."""


@dataclass
class Chooser:
    keep: float
    min_gap: float
    with_defects: bool
    left_out: Counter[str] = field(default_factory=Counter)
    """By reason: texts, or for `pairs` prompts."""

    def best(self, examples: Sequence[Example]) -> list[Example]:
        """The best share of each premise's sound texts, so that the mix of premises stays as it was."""
        kept = []
        for ranked in self._by_premise(examples):
            sound = self._sound(ranked)
            top = sound[: self._share(len(sound))]
            kept += top
            self._leave(ranked, top, f"outside the best {self._percent} of their premise")
        return _in_order(kept, examples)

    def labelled(self, examples: Sequence[Example]) -> dict[Example, bool]:
        """As many bad texts as good ones in each premise, so that a premise does not give the label away."""
        labels: dict[Example, bool] = {}
        for ranked in self._by_premise(examples):
            pairs = self._contrasts(ranked)[: self._share(len(self._sound(ranked)))]
            labels |= {good: True for good, _ in pairs} | {bad: False for _, bad in pairs}
            self._leave(ranked, labels, "between the best and the worst of their premise")
        return {one: labels[one] for one in _in_order(labels, examples)}

    def pairs(self, examples: Sequence[Example]) -> list[Pair]:
        """One for each prompt that was really sent: its best sound text, and its worst."""
        pairs = []
        for group in _grouped((one for one in examples if one.attempt), _prompt):
            ranked = _ranked(_distinct(group))
            if found := self._contrasts(ranked):
                pairs.append(found[0])
            else:
                self.left_out[self._why_no_pair(ranked)] += 1
        worse = dict(pairs)
        kept = []
        for group in _grouped(worse, _premise):
            kept += _ranked(group)[: self._share(len(group))]
        self.left_out[f"outside the best {self._percent} of their premise"] += len(pairs) - len(kept)
        return [(good, worse[good]) for good in _in_order(kept, examples)]

    @property
    def _percent(self) -> str:
        return f"{100 * self.keep:g}%"

    def _share(self, count: int) -> int:
        """Rounded up, so that no premise is lost."""
        return math.ceil(round(self.keep * count, 9))

    def _sound(self, examples: Iterable[Example]) -> list[Example]:
        return [one for one in examples if self.with_defects or not one.faults]

    def _apart(self, good: Example, bad: Example) -> bool:
        return good.score > bad.score and round(good.score - bad.score, 9) >= self.min_gap

    def _contrasts(self, ranked: Sequence[Example]) -> list[Pair]:
        """The best with the worst, and so on inwards. Every good one is `min_gap` above every bad one."""
        return [
            pair for pair in zip(self._sound(ranked), reversed(ranked), strict=False) if self._apart(*pair)
        ]

    def _by_premise(self, examples: Sequence[Example]) -> list[list[Example]]:
        groups = [_ranked(_distinct(group)) for group in _grouped(examples, _premise)]
        self.left_out["the same as another text"] += len(examples) - sum(map(len, groups))
        return groups

    def _leave(self, ranked: Sequence[Example], kept: Iterable[Example], otherwise: str) -> None:
        taken = set(kept)
        self.left_out.update(
            otherwise if self._sound([one]) else f"with a defect ({NAMES[one.faults[0]]})"
            for one in ranked
            if one not in taken
        )

    def _why_no_pair(self, ranked: Sequence[Example]) -> str:
        if len(ranked) == 1:
            return "with no two scored texts that differ"
        if self._apart(ranked[0], ranked[-1]):
            return f"with a defect in every better text ({NAMES[ranked[0].faults[0]]} in the best)"
        return f"with scores less than {self.min_gap:g} apart" if self.min_gap else "with equal scores"


def _premise(one: Example) -> Hashable:
    return one.fork.story.premise_key


def _prompt(one: Example) -> Hashable:
    return one.fork.story.id, tuple((message.role, message.content) for message in one.messages)


def _grouped(examples: Iterable[Example], key: Callable[[Example], Hashable]) -> list[list[Example]]:
    groups: dict[Hashable, list[Example]] = {}
    for one in examples:
        groups.setdefault(key(one), []).append(one)
    return list(groups.values())


def _distinct(examples: Iterable[Example]) -> list[Example]:
    """The first of each text. A later one is a copy, whatever the judge gave it."""
    return [group[0] for group in _grouped(examples, lambda one: one.text)]


def _ranked(examples: Iterable[Example]) -> list[Example]:
    return sorted(examples, key=lambda one: -one.score)


def _in_order(kept: Iterable[Example], examples: Iterable[Example]) -> list[Example]:
    return list(filter(set(kept).__contains__, examples))
