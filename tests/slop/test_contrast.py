import textwrap

import pytest

import slop

CONTRASTS = [
    "The house was not a shelter, but a trap.",
    "She wanted not pity but work.",
    "He left not because he was angry, but because he was tired.",
    "The cellar wasn't cold. It was listening.",
    "This isn't just a key; it's a promise.",
    "The mill was no longer a business—it was a grave.",
    "The river didn't speak to us. It speaks to the stones.",
    '"It\'s not a stain," Ana said. "It\'s a map."',
    "I'm not scared. I'm bored.",
    "It's not theft, it's borrowing.",
    "He didn't walk. He ran.",
    "The law does not protect them; rather, it hides them.",
    "Not grief. Relief.",
    "Not a wall—a door.",
    "It was never about the money. It was about the name.",
    "The problem isn't the rain. The problem is the roof.",
    'She was no longer "the girl" but the owner.',
    "It wasn't *fear*. It was **hunger**.",
    "The fire was no accident. It was a message.",
    "They hadn't been forgotten. They had been hidden.",
    "The feud would not end in court. It would end in the river.",
    "The barn no longer smelled of hay. It smelled of smoke.",
    "The lamp no longer burned but smouldered.",
    "It wasn't Mr. Hale at the gate. It was his wife.",
    "The wall was not built, but grown.",
]
OTHERS = [
    "I didn't eat, but I finished the race.",
    "He couldn't help but stare.",
    "She could not help but smile at the dog.",
    "The bank wasn't open. It was snowing, too.",
    "Order the fish, not the lamb.",
    "It is not only cheap but also good.",
    "The room was not large, but the windows were clean.",
    "He was not rich, but he paid.",
    "She didn't answer. She looked at the floor.",
    "I'm not sure. I'm new here.",
    "It wasn't a dog. It wasn't a fox.",
    "If it wasn't raining, it was snowing.",
    "Not yet. The kettle had just boiled.",
    "He did not go to town, but to his surprise, he slept well.",
    "There was nothing but sand.",
    "There was no bread. It was a bad year.",
    "The hole was no wider than a fist, but a start.",
    "The bakery wasn't open. It was Monday.",
    "He was not invited, but came anyway.",
    "She was not amused, but said nothing.",
    "He didn't smile. He rarely did.",
    "She didn't drink. She sat down.",
    "The ford wasn't safe. It was a long way by the bridge, though.",
]


def contrasts(text):
    return [text[hit.start : hit.end] for hit in slop.hits(text) if hit.kind == "contrast"]


@pytest.mark.parametrize("text", CONTRASTS)
def test_contrasts_are_found_once(text):
    assert len(contrasts(text)) == 1


@pytest.mark.parametrize("text", OTHERS)
def test_concessions_idioms_and_plain_denials_are_not(text):
    assert contrasts(text) == []


def test_the_span_runs_from_the_denial_to_its_replacement():
    assert contrasts("Well. The cellar wasn’t\ncold. It was listening, she knew.") == [
        "wasn’t\ncold. It was listening"
    ]


@pytest.mark.parametrize(
    "restyle",
    [
        lambda text: textwrap.fill(text, 23),
        lambda text: textwrap.fill(text, 31, subsequent_indent="    ").replace("\n", "\r\n"),
        lambda text: text.replace("'", "’").replace(' "', " “").replace('"', "”"),
        lambda text: textwrap.fill(text, 29, initial_indent="> ", subsequent_indent="> "),
        lambda text: text.replace('"', "'"),
        lambda text: text.replace("*", "_"),
        *(
            lambda text, dash=dash: text.replace("—", dash)
            for dash in ("--", " -- ", " – ", " - ", "-", " — ")
        ),
    ],
)
def test_typography_changes_nothing(restyle):
    text = " ".join(CONTRASTS + OTHERS)
    assert slop.score(text).contrasts == len(CONTRASTS)
    assert slop.score(restyle(text)) == slop.score(text)
