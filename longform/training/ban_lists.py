"""`longform export --format antislop-phrases|antislop-ngrams`: a run's habits, for antislop-vllm."""

import json
import logging
import math
import re
from collections import Counter

from longform.display.wording import counted
from longform.store.folder import RunFolder
from longform.stories.judged import require_stories
from longform.training.ban_habits import Habit, habits
from longform.training.ban_text import prose_of

log = logging.getLogger(__name__)

MOST = {"word": 90, "name": 30, "phrase": 80}
"""antislop's example configuration reads 200 entries, and no kind should crowd out the others."""
MOST_NGRAMS = 200


def ban_list(folder: RunFolder, form: str) -> str:
    """JSON in ASCII, since antislop opens it in the system's encoding. The worst entry is first."""
    require_stories(folder.name, folder.run())
    prose = prose_of(folder)
    found = sorted(habits(prose), key=lambda one: -one.premises * math.sqrt(one.count))
    entries: list[object]
    if form == "antislop-ngrams":
        entries = [*_ngrams(found)]
        what = counted(len(entries), "n-gram")
    else:
        kept = _most_of_each(found)
        entries, kinds = [[one.text, one.count] for one in kept], Counter(one.kind for one in kept)
        what = "{}, {} and {}".format(*(counted(kinds[kind], kind) for kind in MOST))
    log.info("%s that recur across the stories of %s.", what, counted(len(prose.chapters), "premise"))
    if entries:
        log.info("A ban is absolute, so read the list before you use it.")
    else:
        log.warning("Nothing is over-used enough to ban. More premises would show weaker habits.")
    return "[" + ",".join(f"\n  {json.dumps(entry)}" for entry in entries) + "\n]\n"


def _most_of_each(found: list[Habit]) -> list[Habit]:
    """Without a wording that was used once, or that an entry above it bans already."""
    seen = Counter[str]()
    kept: list[Habit] = []
    for one in found:
        within = (other.text for other in kept if other.text in one.text)
        banned = (re.search(rf"\b{re.escape(text)}\b", one.text) for text in within)
        if one.count > 1 and seen[one.kind] < MOST[one.kind] and not any(banned):
            seen[one.kind] += 1
            kept.append(one)
    return kept


def _ngrams(found: list[Habit]) -> list[str]:
    """antislop drops the function words itself, and so bans a phrase in all its wordings.

    It also drops any word with a hyphen or an apostrophe, which could leave a ban on one common word.
    """
    plain: dict[tuple[str, ...], str] = {}
    for one in found:
        words = one.text.replace(",", " ").split()
        if one.kind == "phrase" and all(map(str.isalpha, words)):
            plain.setdefault(one.content, " ".join(words))
    return list(plain.values())[:MOST_NGRAMS]
