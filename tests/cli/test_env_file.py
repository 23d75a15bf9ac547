from pathlib import Path

import pytest

from longform.cli.env_file import OURS, read_env
from longform.options import RunOptions


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read(text):
        monkeypatch.chdir(tmp_path)
        Path(".env").write_text(text, encoding="utf-8")
        return read_env(Path(".env"))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "export TEST_API_KEY = 'k-1'  # mine\nJUDGE_API_KEY=",
        "TEST_API_KEY=“k-1”",
        "TEST_API_KEY\u00a0=\u00a0k-1\u00a0",
        "set TEST_API_KEY=k-1",
        '$env:TEST_API_KEY = "k-1"',
        "```sh\nTEST_API_KEY=k-1\n```\n",
    ],
)
def test_a_key_as_people_paste_it(read, text):
    assert read(text) == ({"TEST_API_KEY": "k-1"}, [])


@pytest.mark.parametrize("line", ["TEST_API_KEY: secret", "sk-secret", 'TEST_API_KEY="secret'])
def test_a_line_that_cannot_be_read_is_named_but_not_shown(read, line):
    assert read(f"A=1\n\n{line}\nB=${{A}}2") == (
        {"A": "1", "B": "12"},
        [".env, line 3 was ignored. Write it as NAME=value."],
    )


@pytest.mark.parametrize(
    ("slip", "meant"),
    [
        ("TEST_API_ULR", "TEST_API_URL"),
        ("ANTROPIC_API_KEY", "ANTHROPIC_API_KEY"),
        ("num_chapters", "NUM_CHAPTERS"),
    ],
)
def test_a_misspelt_name_is_named_with_its_line(lf, monkeypatch, slip, meant):
    monkeypatch.setenv(slip, "4")  # So that it is removed afterwards.
    Path(".env").write_text(f"# Mine\n\n{slip}=4\n")
    assert f"Warning: .env, line 3: {slip} is not read. Did you mean {meant}?" in lf("copy").err


def test_other_programs_variables_pass_in_silence(read):
    names = ["GROQ_API_KEY", "OPENAI_API_KEY_2", "MY_TEST_API_KEY", "OPENAI_ORG_ID", "HF_TOKEN", "API_KEY"]
    assert read("\n".join(f"{name}=x" for name in names))[1] == []


def test_every_option_that_the_environment_sets_is_known():
    extras = [field.json_schema_extra or {} for field in RunOptions.model_fields.values()]
    variables = {extra["env"] for extra in extras if extra.get("env")}
    assert "NUM_CHAPTERS" in variables and variables <= set(OURS)
