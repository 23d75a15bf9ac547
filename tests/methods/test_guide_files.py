import pytest

from longform.errors import InputError
from longform.judging.guide_files import read_guides
from longform.judging.methods.checklist import ChecklistMethod
from longform.story import Premise

PREMISES = [Premise(id="1", text="A bell\nrings."), Premise(id="2", text="钟声。")]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("g.json", '[{"Premise": "A bell rings.", "Checklist": ["Q?"],},]', {"1": ["Q?"]}),
        ("g.json", '{"2": ["Q?"], "A bell rings.": ["R?"]}', {"1": ["R?"], "2": ["Q?"]}),
        ("g.json", '["Q?", " "]', {"1": ["Q?"], "2": ["Q?"]}),
        ("g.json", '[{"id": 1, "premise": "钟声。", "checklist": ["Q?"]}]', {"2": ["Q?"]}),
        ("g.jsonl", '{"id": 2, "questions": ["Q?"]}\n\n{"checklist": ["R?"]}', {"1": ["R?"], "2": ["Q?"]}),
        ("g.jsonl", '[\n{"id": 2.0, "questions": ["Q?"]}\n]', {"2": ["Q?"]}),
        ("g.json", '{"id": " 2", "questions": ["Q?"]}\n{"checklist": ["R?"]}', {"1": ["R?"], "2": ["Q?"]}),
        ("g.json", '{"premise": "Cafe\u0301.", "checklist": ["Q?"]}', {"3": ["Q?"]}),
        ("g.toml", '[[guides]]\npremise = "钟声。"\nchecklist = ["Q?"]', {"2": ["Q?"]}),
        ("g.txt", "# Mine\r\n- Q?\r\n\r\nR?", {"1": ["Q?", "R?"], "2": ["Q?", "R?"]}),
    ],
)
def test_each_form_reaches_the_right_premise(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text, encoding="utf-16")
    premises = [*PREMISES, Premise(id="3", text="Café.")] if "3" in expected else PREMISES
    assert read_guides(tmp_path / name, "checklist", ChecklistMethod.tidy, premises) == expected


@pytest.mark.parametrize(
    "text",
    [
        '[{"id": 1, "checklist": ["Q?"]}, {"id": 1, "checklist": ["R?"]}]',
        '[{"id": 1, "checklist": []}]',
        '[{"id": 1, "checklist": [3]}]',
        str(["Q?"] * 51).replace("'", '"'),
    ],
)
def test_a_bad_entry_is_named(tmp_path, text):
    (tmp_path / "g.json").write_text(text)
    with pytest.raises(InputError, match=r"g.json, entry \d"):
        read_guides(tmp_path / "g.json", "checklist", ChecklistMethod.tidy, PREMISES)
