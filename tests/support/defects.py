"""Sound prose of any length, and the defects found in chapters."""

import random

from longform.defects.find import find_defects
from longform.story import Chapter, Premise, Story

NOUNS = "harbour lantern ledger orchard ferry chimney letter meadow kettle bridge cellar window sparrow"
VERBS = "watched carried mended followed painted counted opened remembered crossed lifted passed guarded"
TRAITS = "grey narrow silent broken warm distant crooked heavy pale wet dusty hollow"


def prose(words=600, seed=0):
    """Paragraphs of 48 words, in which no long passage recurs."""
    rng = random.Random(seed)

    def sentence():
        a, b, c = rng.sample(NOUNS.split(), 3)
        x, y = rng.sample(TRAITS.split(), 2)
        return f"The {x} {a} {rng.choice(VERBS.split())} a {b} by the {y} {c} at dusk."

    return "\n\n".join(" ".join(sentence() for _ in range(4)) for _ in range(words // 48))


def chinese(characters=900, seed=0):
    rng = random.Random(seed)
    sentences = (
        "".join(chr(rng.randrange(0x4E00, 0x5E00)) for _ in range(18)) for _ in range(characters // 18)
    )
    return "".join(sentence + ("。" if at % 3 else "。\n\n") for at, sentence in enumerate(sentences))


def story(*chapters):
    made = [Chapter(at, one) if isinstance(one, str) else one for at, one in enumerate(chapters, 1)]
    return Story(Premise(id="1", text="A harbour."), 1, len(made), chapters=made)


def last(*chapters, target=None):
    """What is recorded of the last of these chapters."""
    return find_defects(story(*chapters), target)[-1]


def found(*chapters, target=None):
    return {defect.kind: defect for defect in last(*chapters, target=target).found}


def quoted(text, defect):
    start, end = defect.passages[0]
    return text[start:end]
