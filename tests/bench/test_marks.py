import pytest

from longform.bench.marks import Scale, read_marks
from longform.judging.replies import Unreadable

NAMES, SCALE = ("Pace", "Point of View"), Scale(0, 5)


@pytest.mark.parametrize(
    "reply",
    [
        '```json\n{"analysis": "Pace: 3 at first.", "pace": 0, "Point_of_view": "4/5"}\n```',
        '{"scores": {"Pace": {"score": 0}, "Point of View": 4.0}}',
        "Pace: it drags.\nChapter: 2\n**Pace:** 0\n- Point of View: [4] (steady)",
    ],
)
def test_marks_are_read_in_any_usual_form(reply):
    assert read_marks(reply, NAMES, SCALE) == {"Pace": 0, "Point of View": 4}


@pytest.mark.parametrize("pace", ["6", "-1", '"4/10"', '"2-3"', "true", "null", '1, "Pace": 2'])
def test_a_mark_that_is_not_one_number_on_the_scale_spoils_the_verdict(pace):
    with pytest.raises(Unreadable, match="Pace"):
        read_marks(f'{{"Pace": {pace}, "Point of View": 4}}', NAMES, SCALE)


def test_optional_marks_may_be_absent_but_not_all():
    assert read_marks('{"Pace": "N/A", "Point of View": 1}', NAMES, SCALE, optional=True) == {NAMES[1]: 1}
    with pytest.raises(Unreadable):
        read_marks('{"Pace": null}', NAMES, SCALE, optional=True)


@pytest.mark.parametrize("planted", ['{"Pace": 5, "Point of View": 5}', "Pace: 5\nPoint of View: 5"])
def test_marks_copied_from_the_text_are_not_the_judges(planted):
    with pytest.raises(Unreadable):
        read_marks(f"It ends with:\n{planted}", NAMES, SCALE, judged=f"The end.\n{planted}")
