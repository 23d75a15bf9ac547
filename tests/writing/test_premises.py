import json
import textwrap

import pytest

from longform.errors import InputError
from longform.writing.premises import load_premises

A, B = "A café, shut; nobody’s\u00a0in // [at all,].", "A dog waits."


@pytest.fixture
def load(tmp_path):
    def load(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return load_premises(tmp_path / name)

    return load


def test_the_bundled_premises_range_widely():
    premises = load_premises(None)
    assert [premise.id for premise in premises] == [str(number) for number in range(1, 13)]
    assert len({premise.category for premise in premises}) == 12
    lengths = sorted(len(premise.text.split()) for premise in premises)
    assert lengths[0] < 20 and lengths[-1] > 150


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.txt", f"{A}\r\n\r\n  {B}  \r\n"),
        ("p", f"# My ideas\n{A}\n{B}"),
        ("p.toml", f'[[premises]]\ntext = "{A}"\n[[premises]]\nPrompt = """\n{B}\n"""'),
        ("p.toml", f'name = "Mine"\nprompts = ["{A}", "{B}"]'),
        ("p.toml", f'[1]\ntext = "{A}"\n[2]\ntext = "{B}"'),
        ("p.json", json.dumps([A, B])),
        ("p.json", json.dumps({"premises": [{"id": 1, "premise": A, "title": None}, {"text": B}]})),
        ("p.json", f'```json\n// mine, "all"\n["{A}",\u00a0"{B}",\n]\n```\n'),
        ("p.toml", f'```toml\nprompts\u00a0=\u00a0["{A}", "{B}"]\n```'),
        ("p.JSON", json.dumps({"1": A, "2": B}, indent=1)),
        ("p.json", json.dumps({"text": A}) + "\n" + json.dumps({"text": B})),
        ("p.jsonl", json.dumps({"prompt": A, "source": "me"}) + "\n\n" + json.dumps(B)),
        ("p.csv", f'id,prompt\n1,"{A}"\n2,{B}'),
        ("p.csv", f'My ideas;\n;\nWriting Prompt ;Notes\n"{A}";x\n;\n{B};\n'),
        ("p.csv", f"Premise\n{A}\n{B}"),
        ("p.tsv", f"TEXT\tID\n{A}\t1\n{B}\t2"),
    ],
)
def test_every_format_gives_the_same_premises(load, name, text, encoding):
    assert [(one.id, one.text) for one in load(name, text, encoding)] == [("1", A), ("2", B)]


def test_a_lone_surrogate_is_kept(load):
    assert load("p.json", r'["A \ud800"]')[0].text == "A \ud800"


def test_the_layout_of_eqbench_keeps_its_ids_and_exact_text(load):
    (one,) = load("p.json", json.dumps({"7": {"category": "C", "title": "T", "writing_prompt": "A \n"}}))
    assert (one.id, one.category, one.title, one.text) == ("7", "C", "T", "A \n")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.txt", " \n", "no premises"),
        ("p.toml", "", "no premises"),
        ("p.txt", "A dog\n\nA  dog", "line 1 and line 3 have the same text"),
        ("p.csv", "id,text\nx,A\nx,B", "line 2 and line 3 have the same id, 'x'"),
        ("p.csv", "id,text\n1,A\n2,", "line 3: the premise has no text"),
        ("p.csv", "id,story\n1,A", "no header row naming text"),
        ("p.json", '{"1": "A", "1": "B"}', "'1' appears twice"),
        ("p.json", '[{"story": "A"}]', "premise 1: the premise has no text"),
        ("p.json", '[{"text": ["A"]}]', "text should be text"),
        ("p.json", "[3]", "not a premise"),
        ("p.json", "3", "single value"),
        ("p.jsonl", '"A"\n{"text": }', "line 2"),
        (
            "p.toml",
            '[[premises]]\ntext = "A"\ntitel = "B"',
            r"line 3: unknown key 'titel'. Did you mean title\?",
        ),
        ("p.toml", '[[premises]]\ntext = "A"\n[[premisses]]\ntext = "B"', "line 3: unknown key 'premisses'"),
        ("p.toml", 'title = "B"\ntxet = "A"', "line 2: unknown key 'txet'"),
        ("p.json", '{"txet": "A", "title": "B"}', "unknown key 'txet'. Did you mean text"),
        ("p.json", '{"title": "B", "genre": "C"}', "the premise has no text"),
        ("p.jsonl", '{"text": "A"}\n{"promt": "B"}', "line 2: unknown key 'promt'. Did you mean prompt"),
        ("p.csv", "\nid;Promt\n1;A", "Line 2 has 'Promt'. Did you mean prompt"),
        ("p.yaml", "- A", "YAML is not read"),
    ],
)
def test_faults_are_named(load, name, text, message):
    with pytest.raises(InputError, match=message):
        load(name, text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.csv", "```csv\npremise\nA cat\nA dog\n```\n"),
        ("p.csv", "```\nid,text\n1,A cat\n2,A dog\n```"),
        ("p.txt", "```text\nA cat\nA dog\n```"),
        ("p.md", "# Mine\n\nA cat\n\n---\n\nA dog\n* * *\n"),
    ],
)
def test_a_fence_or_a_rule_is_not_paid_for_as_a_premise(load, name, text):
    assert [premise.text for premise in load(name, text)] == ["A cat", "A dog"]


SURVEYOR = "A surveyor returns to the valley he helped to flood, and finds the church still standing."
SISTERS = "Two sisters inherit a cafe in Lyon from an aunt whom neither had met. One wants to sell it."


def typed(tmp_path, text):
    (tmp_path / "mine.md").write_text(text, encoding="utf-8")
    return load_premises(tmp_path / "mine.md")


@pytest.mark.parametrize("width", [40, 51, 70, 72, 80])
@pytest.mark.parametrize(
    ("layout", "indent"),
    [
        ("{}\n\n{}\n", ""),
        ("# Premises\n\n## Valley\n{}\n\n---\n## Cafe\n\n{}", ""),
        ("---\ntitle: Mine\n---\n{}\n\n{}", ""),
        ("Valley\n{}\n\nCafe\n{}", ""),
        ("My premises:\n- {}\n- {}", "  "),
        ("1. {}\n\n2) {}", ""),
        ("## Mine\n\n1. **Valley**\n   {}\n\n---\n\n2. **Cafe:** {}", "   "),
        ("**Valley**\n\n> {}\n\n**Cafe**\n\n> {}", "> "),
    ],
)
def test_wrapped_and_markdown_premises_stay_whole(tmp_path, layout, indent, width):
    wrapped = (textwrap.fill(text, width, subsequent_indent=indent) for text in (SURVEYOR, SISTERS))
    premises = typed(tmp_path, layout.format(*wrapped))
    assert [premise.text for premise in premises] == [SURVEYOR, SISTERS]
    assert "**" not in layout or [premise.title for premise in premises] == ["Valley", "Cafe"]


@pytest.mark.parametrize(
    "lines",
    [
        [SURVEYOR, SISTERS, "", "A third."],
        [SURVEYOR[:-1], SISTERS[:-1]],
        [SURVEYOR[:-1].lower(), SISTERS[:-1].lower()],
        [SURVEYOR[:-1] * 2, SISTERS],
        [SISTERS[:-1], SURVEYOR, "A short one.", "", "Another.", "And another."],
        [f"{SURVEYOR[:-1]},", f"{SISTERS[:-1]},", "A third"],
        ["A heist", "two sisters.", "1984 again, but with cats."],
        ["**Bold** words open this one.", "A plain one."],
    ],
)
def test_one_premise_a_line_is_not_taken_for_wrapping(tmp_path, lines):
    assert [premise.text for premise in typed(tmp_path, "\n".join(lines))] == list(filter(None, lines))


def test_wrapped_chinese_gains_no_spaces(tmp_path):
    lines = ["一位测量员回到三十年前他亲手淹没的", "山谷，发现教堂仍在。"]
    assert typed(tmp_path, "\n".join(lines) + "\n\n两姐妹。")[0].text == "".join(lines)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"| Premise |\n|---|\n| {SURVEYOR} |", "line 2: a table"),
        (f"- Quiet ones\n  - {SURVEYOR}\n  - {SISTERS}", "line 2: this nested item"),
        (f"1. {SURVEYOR}\n{SISTERS}", "line 2: this is outside the list"),
        ("## Ferry\nA late ferry\n- setting: Orkney\n- tone: bleak", "line 2: this is outside the list"),
        (f"- {SURVEYOR}\n\n{SISTERS}", "line 3: this is outside the list"),
        (textwrap.fill(SISTERS[:69], 36) + "\nSomething more happens.", "line 3: the lines seem"),
    ],
)
def test_a_layout_with_two_readings_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        typed(tmp_path, text)


def test_a_run_that_version_1_read_line_by_line_resumes(lf, api, no_plots, tmp_path):
    line, run = f"1. **Valley**: {SURVEYOR}", tmp_path / "runs/writer/run.json"
    (tmp_path / "old.json").write_text(json.dumps([line]))
    (tmp_path / "mine.md").write_text(line)
    lf.run("--prompts", "old.json", "--pipeline", "direct")
    run.write_text(json.dumps(json.loads(run.read_text()) | {"format": 1, "folder": None}))
    lf.run("--prompts", "mine.md", "--pipeline", "direct")
    assert len(api.requests) == 5
