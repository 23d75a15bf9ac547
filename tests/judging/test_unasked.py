import pytest

from longform.judging.marks import read_scores
from longform.judging.replies import Unreadable

NAMES = ["Voice", "Plot", "Setting", "Dialogue", "Ending", "Humour"]
UNASKED = [
    "Pacing: 14 (the first 2 pages drag)",
    "- **Pacing**: 14/20. It drags at first, and then it picks up.",
    "Overall sense of place – 9, since the harbour is never really seen.",
    "Pacing: N/A (there is only one scene to go by here)",
]


@pytest.mark.parametrize("line", UNASKED)
@pytest.mark.parametrize("heading", ["", "Scores\n"])
def test_an_unasked_criterion_anywhere_in_the_list_changes_nothing(line, heading):
    marks = {name: 10 + number for number, name in enumerate(NAMES)}
    lines = [f"{name}: {mark}" for name, mark in marks.items()]
    for at in range(len(lines) + 1):
        reply = "It is a quiet chapter.\n" + heading + "\n".join([*lines[:at], line, *lines[at:]])
        assert read_scores(reply, NAMES) == marks


def test_it_does_not_stand_in_for_a_missing_one():
    lines = [f"{name}: 12" for name in NAMES[1:]]
    with pytest.raises(Unreadable, match="no score for Voice"):
        read_scores("\n".join([lines[0], UNASKED[0], *lines[1:]]), NAMES)
