"""`longform export --format antislop-phrases|antislop-ngrams`."""

import json
import random
from pathlib import Path

import pytest

from tests.support.server_replies import prose

pytestmark = pytest.mark.slow
HABITS = [
    "The wall {} and shimmered.",
    "A {} was sent to Éloïse.",
    "It was {} for Marlow to carry.",
    "So Hope took the {}.",
    "There was hope in the {}.",
    "It went to the Archivist by {}.",
    "He pulls at the {}.",
    "The {} was luminescent.",
    "Then {} let out a shaky breath.",
    "It was six months ago, by {}.",
    "And {} sat cross-legged.",
]
FILLERS = "oak tin ash rye salt wool clay reed lime hemp flax coal peat sand moss bark".split()  # noqa: SIM905


def stories(lf, count, chapter):
    premise = "Marlow finds a luminescent door, number {}."
    rows = ({"premise": premise.format(n), "chapters": [chapter(n)]} for n in range(count))
    Path("tales.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    lf("import", "tales.jsonl")


def habitual(number):
    dice = random.Random(number)
    lines = [line.format(dice.choice(FILLERS)) for line in HABITS * 3]
    dice.shuffle(lines)
    text = "\n\n".join(f"{prose(15, dice.random())} {line}" for line in lines)
    loop = " The gossamer thread hung from the old beam of the barn all night."
    return text + loop * (40 if number < 2 else 0)


def test_habits_are_banned_and_what_a_story_needs_is_spared(lf):
    stories(lf, 4, habitual)
    done = lf("export", "tales", "--format", "antislop-phrases")
    assert done.out.isascii() and all(type(text) is str and count > 1 for text, count in done.json)
    banned = dict(done.json)
    assert (banned["shimmered"], banned["éloïse"]) == (12, 12) and len(banned) == len(done.json) <= 200
    assert any("shaky" in text for text in banned)
    assert not banned.keys() & {"marlow", "luminescent", "hope", "archivist", "pulls", "gossamer"}
    assert not any("marlow" in text or "ago" in text.split() for text in banned)

    ngrams = lf("export", "tales", "--format", "antislop-ngrams").json
    assert "let out a shaky breath" in ngrams
    # antislop would read this one as a ban on "sat".
    assert not any("cross" in text and "legged" in text for text in ngrams)


@pytest.mark.parametrize(
    ("count", "text", "why"),
    [(3, prose(200, 1), "needs 4"), (4, "渡船又晚了。她在岸边等了很久。" * 3, "English only")],
    ids=["few", "Chinese"],
)
def test_what_cannot_show_a_habit_is_refused(lf, count, text, why):
    stories(lf, count, lambda number: text)
    assert why in lf("export", "tales", "--format", "antislop-phrases", status=2).err
