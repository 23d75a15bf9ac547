from pathlib import Path

import pytest

from longform.judging.rubric import load_rubric
from longform.writing.functions.load import load_function
from longform.writing.pipeline import load_pipeline
from longform.writing.premises import load_premises


def test_every_listed_copy_reads_as_the_bundled_file_does(lf):
    listed = lf("copy", "--format", "json").json
    assert {"rubric/longform", "rubric/eqbench", "pipeline/direct", "premises"} <= {o["name"] for o in listed}
    for one in listed:
        path = Path(lf("copy", one["name"], "--format", "json").json["path"])
        code = "zh" if one["name"].endswith("-zh") else None
        if one["flag"] == "--prompts":
            assert load_premises(path)[:12] == load_premises(code=code)
        elif code:
            ours = load_pipeline(one["name"].partition("/")[2].removesuffix("-zh"), code)
            assert load_pipeline(path).model_dump(exclude={"name"}) == ours.model_dump(exclude={"name"})
        elif path.suffix == ".py":
            ours = load_function(one["name"].partition("/")[2])
            assert load_function(str(path)).code.digests == ours.code.digests
        else:
            load = load_rubric if one["flag"] == "--rubric" else load_pipeline
            ours = load(one["name"].partition("/")[2])
            assert load(path).name != ours.name
            assert load(path).model_dump(exclude={"name"}) == ours.model_dump(exclude={"name"})


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["rubric"], "--rubric my-rubric.toml"),
        (["longform", "strict"], "--rubric strict.toml"),
        (["Direct", "new/"], "--pipeline new/my-direct.toml"),
        (["premises-zh"], "--prompts my-premises-zh.toml --language zh"),
        (["pipeline/longform-zh"], "--pipeline my-pipeline-zh.toml --language zh"),
        (["prompts", "a/b.toml"], "--prompts a/b.toml"),
    ],
)
def test_a_copy_says_how_to_use_it_and_is_never_overwritten(lf, arguments, advice):
    assert advice in lf("copy", *arguments).out
    path = Path(advice.split()[1])
    path.write_text("mine")
    assert "was left as it is" in lf("copy", *arguments, status=2).err
    assert path.read_text() == "mine"


def test_a_wrong_name_or_suffix_is_refused(lf):
    assert "Did you mean rubric?" in lf("copy", "rubrik", status=2).err
    assert ".toml" in lf("copy", "premises", "mine.txt", status=2).err
    assert not list(Path().iterdir())
