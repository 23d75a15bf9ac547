import pytest

from longform.audit.ratings import read_ratings
from longform.audit.sampling import audited_runs
from longform.errors import InputError
from longform.options import JudgeOptions
from tests.audit.judges import make_run


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    runs = tmp_path_factory.mktemp("runs")
    folders = [make_run(name, premises=2, runs=runs) for name in ("a", "b")]
    return audited_runs(folders, JudgeOptions(judge_model="openai:judge"))


def read(runs, tmp_path, text, encoding="utf-8"):
    (tmp_path / "mine.csv").write_text(text, encoding=encoding)
    return read_ratings(runs, tmp_path / "mine.csv")


def test_a_spreadsheets_file_reads_like_a_clean_one(runs, tmp_path):
    text = "My notes\n\nModel;Story;Chapter;Score\n"
    text += "A;1,1;;7,5\nb;tale 2;Chapter 3;4\nb;２;3.0;6.0E+00\nb;1;;n/a\nc;1;;2\n"
    found = read(runs, tmp_path, text, "utf-16")
    scores = {(p.run.folder.name, p.story, p.chapter): score for p, score in found.scores.items()}
    assert scores == {("a", "1.1", None): 7.5, ("b", "2.1", 3): 5}
    assert [note.rpartition(": ")[2] for note in found.notes] == ["1.", "c."]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (",1.1,,3", "line 2: it could be about several runs"),
        ("a,9.1,,3", "line 2: a has no finished story '9.1'"),
        ("a,1.1,4,3", "line 2: story 1.1 has no chapter '4'"),
        ("a,1.1,,nan", "line 2: the rating 'nan' is not a plain number"),
        ('a,1.1,,"1,234"', "line 2: the rating '1,234' is not a plain number"),
        ("c,1.1,,3", "only runs that are not being audited: c"),
        ("", "rates nothing"),
    ],
)
def test_a_row_that_cannot_be_placed_is_named(runs, tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        read(runs, tmp_path, f"run,story,chapter,rating\n{row}\n")
