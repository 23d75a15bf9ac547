"""Sets, n-grams and counts over word hashes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from slop.text import OTHER_SCRIPT, Hashes, Indices, Mask, Text, hash_word, mix


def ngrams(ids: Hashes, n: int) -> Hashes:
    """One hash for each run of `n` words."""
    count = max(len(ids) - n + 1, 0)
    grams = ids[:count]
    for offset in range(1, n):
        grams = mix(grams)
        grams += ids[offset : offset + count]
    return grams


def word_ids(words: Iterable[str]) -> Hashes:
    """One hash for each word. ICU is not asked, since it may cut a word differently out of its sentence."""
    own = [(word, Text(word, any_script=False)) for word in words]
    ids = (hash_word(word) if OTHER_SCRIPT in text.folded else text.ids[:1].tobytes() for word, text in own)
    return np.frombuffer(b"".join(one or bytes(8) for one in ids), dtype="<u8")


class HashSet:
    """Tests a whole array for membership, several times faster than `numpy.isin`."""

    def __init__(self, members: Hashes) -> None:
        self._members = np.sort(members)
        bits = min(max(len(members).bit_length() + 6, 10), 24)
        self._shift = np.uint64(64 - bits)
        self._maybe = np.zeros(1 << bits, dtype=np.bool_)
        self._maybe[members >> self._shift] = True

    @classmethod
    def of(cls, entries: Iterable[str], n: int = 1) -> "HashSet":
        """The set of `entries`, each exactly `n` words long."""
        joined = " ".join(entries)
        return cls(ngrams(Text(joined).ids if joined.isascii() else word_ids(joined.split()), n)[::n])

    def roughly(self, ids: Hashes) -> Mask:
        """Finds every member, and up to one stranger in 64."""
        return self._maybe.take((ids >> self._shift).view(np.int64))

    def find(self, ids: Hashes) -> Indices:
        candidates = self.roughly(ids).nonzero()[0]
        if not len(candidates):
            return candidates
        wanted = ids[candidates]
        found: Indices = candidates[
            self._members.take(self._members.searchsorted(wanted), mode="clip") == wanted
        ]
        return found

    def mask(self, ids: Hashes) -> Mask:
        mask = np.zeros(len(ids), dtype=np.bool_)
        mask[self.find(ids)] = True
        return mask


def first_seen(ids: Hashes) -> Indices:
    """For each item, the position where its value first occurs."""
    ordered, seen = np.sort(ids), np.arange(len(ids))
    # Few items recur, and sorting alone is several times faster than keeping track of places.
    recurring = HashSet(ordered[1:][ordered[1:] == ordered[:-1]]).find(ids)
    _, first, inverse = np.unique(ids[recurring], return_index=True, return_inverse=True)
    seen[recurring] = recurring[first[inverse]]
    return seen


@dataclass(frozen=True)
class Counts:
    """Sorted distinct hashes, with how often each occurs and in how many groups."""

    keys: Hashes
    totals: Indices
    groups: Indices

    def totals_of(self, keys: Hashes) -> Indices:
        if not len(self.keys):
            return np.zeros(len(keys), dtype=np.intp)
        at = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.totals[at], 0)


class GroupCounter:
    """Counts hashes a group at a time, keeping only each group's distinct ones."""

    def __init__(self) -> None:
        self._keys = [np.zeros(0, dtype=np.uint64)]
        self._totals = [np.zeros(0, dtype=np.int32)]

    def add(self, group: list[Hashes]) -> None:
        if group:
            keys, totals = np.unique(np.concatenate(group), return_counts=True)
            self._keys.append(keys)
            self._totals.append(totals.astype(np.int32))

    def counts(self, min_groups: int) -> Counts:
        """The hashes found in at least `min_groups` groups."""
        every = np.concatenate(self._keys)
        every.sort()
        if min_groups > 1:
            every = every[min_groups - 1 :][every[min_groups - 1 :] == every[: 1 - min_groups]]
        keys, groups = np.unique(every, return_counts=True)
        totals = np.zeros(len(keys), dtype=np.intp)
        if len(keys):
            shared = HashSet(keys)
            for group_keys, group_totals in zip(self._keys, self._totals, strict=True):
                kept = shared.find(group_keys) if min_groups > 1 else slice(None)
                totals[keys.searchsorted(group_keys[kept])] += group_totals[kept]
        return Counts(keys, totals, groups + min_groups - 1)
