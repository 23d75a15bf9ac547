import gzip
import io
import json
import sys
from itertools import count, islice

import pytest

import slop
from slop.cli import main
from slop.parallel import Processes

SLOPPY = "The night was calm.\n  It wasn’t a wall. It was a tapestry, barely a whisper.\n"
CLEAN = "The dog sat by the door and waited for the boy to come home."
FRENCH = "Il était une fois une petite fille qui vivait dans un village."


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text(SLOPPY, encoding="utf-8")

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["slop", *arguments])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def test_files_folders_and_stdin_score_alike(run, tmp_path):
    (tmp_path / "in" / "deep").mkdir(parents=True)
    (tmp_path / "in" / "b.MD").write_bytes(SLOPPY.replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "in" / "cover.png").write_bytes(b"\x89PNG")
    (tmp_path / "in" / "deep" / "c.jsonl.gz").write_bytes(gzip.compress(jsonl({"text": SLOPPY})))
    status, out, _ = run("score", "a.txt", "in", "-", "--format", "json", stdin=SLOPPY.encode("cp1252"))
    paths = ["a.txt", "in/b.MD", "in/deep/c.jsonl.gz", "-"]
    assert (status, json.loads(out)) == (
        0,
        [{"path": path, **slop.score(SLOPPY).as_dict()} for path in paths],
    )
    assert list(json.loads(out)[0]) == [
        *("path", "words", "score", "words_per_1k", "trigrams_per_1k", "contrasts_per_1k_chars", "contrasts")
    ]


def test_many_processes_give_the_result_of_one_pass(run, tmp_path):
    text = (SLOPPY + CLEAN * 20) * 900
    (tmp_path / "big.txt").write_text(text, encoding="utf-8")
    _, out, _ = run("score", "big.txt", "a.txt", "--jobs", "2", "--format", "json")
    assert json.loads(out)[0] == {"path": "big.txt", **slop.score(slop.Text(text)).as_dict()}
    assert [row["contrasts"] for row in json.loads(out)] == [900, 1]


def test_processes_read_only_a_little_ahead():
    tasks = count()
    assert list(islice(Processes(2)(abs, tasks), 3)) == [0, 1, 2]
    assert next(tasks) < 12


def test_each_record_gets_a_row_and_no_false_zero(run):
    records = jsonl(
        *({"id": at, "m": [{"say": text}]} for at, text in enumerate([SLOPPY, FRENCH, "", CLEAN]))
    )
    status, out, err = run("score", "--per-record", "--field", "m.-1.say", "--format", "jsonl", stdin=records)
    rows = [json.loads(line) for line in out.splitlines()]
    assert [(row["line"], row["id"], row["score"]) for row in rows] == [
        (1, 0, slop.score(SLOPPY).as_dict()["score"]),
        (2, 1, None),
        (3, 2, None),
        (4, 3, 0),
    ]
    assert status == 0
    assert "-:2: The text does not look like English" in err


def test_a_broken_line_is_named_and_the_rest_are_scored(run):
    records = jsonl({"text": CLEAN}, {"text": FRENCH}) + b'\n{"text": "cut'
    status, out, err = run("score", "--format", "json", stdin=records)
    assert (status, json.loads(out)[0]["words"], json.loads(out)[0]["skipped"]) == (2, 14, 2)
    assert "line 4: This is not a JSON object" in err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (bytes(range(256)), "binary"),
        (FRENCH.encode(), "English"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (jsonl({"body": CLEAN}), "--field; it has 'body'"),
        (b'[{"text": "the dog"}]', "JSONL"),
        (None, "No such file"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_explained_and_does_not_stop_the_others(run, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad").write_bytes(content)
    status, out, err = run("score", "bad", "a.txt", "--format", "json")
    assert (status, [row["words"] for row in json.loads(out)]) == (2, [None, 15])
    assert cause in err


def test_accents_saved_apart_from_their_letters_change_nothing(run):
    composed, apart = "the na\u00efve tapestry", "the nai\u0308ve tapestry"
    expected = run("score", stdin=composed.encode())
    assert run("score", stdin=apart.encode()) == run("score", stdin=jsonl({"text": apart})) == expected


def test_jsonl_under_a_comment_is_not_scored_as_prose(run):
    _, out, err = run("score", "--format", "json", stdin=b"# export\n" + jsonl({"text": CLEAN}) * 2)
    assert (json.loads(out)[0]["words"], "line 1" in err) == (28, True)


def test_the_table_ends_with_the_total(run):
    assert run("score", "a.txt", "a.txt")[1].splitlines()[-1].split()[1] == "30"


def test_lint_points_at_each_hit(run):
    assert run("lint", "a.txt")[:2] == (
        0,
        "a.txt:2:6: contrast: wasn’t a wall. It was a tapestry\n"
        "a.txt:2:30: word: tapestry\n"
        "a.txt:2:40: trigram: barely a whisper\n",
    )
    (report,) = json.loads(run("lint", "a.txt", "--format", "json")[1])
    assert report["hits"][1] == {"kind": "word", "line": 2, "column": 30, "text": "tapestry"}


def test_lint_exit_statuses(run):
    assert run("lint", "a.txt", "--max-score", "50")[0] == 1
    assert run("lint", "--max-score", "0", stdin=CLEAN.encode())[0] == 0
    assert run("lint", "--max-score", "50", stdin=FRENCH.encode())[0] == 2


def test_lint_highlights_on_a_terminal_but_passes_on_no_escapes(run, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    out = run("lint", stdin=b"It was the \x1b[2J tapestry of the year" + b", and more" * 20)[1]
    assert "\x1b[1mtapestry\x1b[0m of the year" in out
    assert "\x1b[2J" not in out


@pytest.mark.slow
def test_derive_keeps_what_recurs_and_is_not_just_modern(run, tmp_path):
    habit = "The phone was in the car and it glimmered with a gossamer sheen all day. "
    for model, quirk in [("one", "susurrus"), ("two", "petrichor")]:
        texts = [f"{habit}It was the {quirk}. " + "The zeppelin was there. " * (at == 0) for at in range(10)]
        (tmp_path / f"{model}.jsonl").write_bytes(
            jsonl(*({"id": at, "text": t} for at, t in enumerate(texts)))
        )
    (tmp_path / "human.txt").write_text(f"{CLEAN} It was in a car with it all day. " * 300)
    command = ("derive", "one.jsonl", "two.jsonl", "--human", "human.txt", "--output", "lists")
    assert run(*command)[0] == 0
    lists = slop.load_lists(tmp_path / "lists")
    assert lists.words - {"sheen"} == {"glimmered", "gossamer"}
    assert "a gossamer sheen" in lists.trigrams
    assert json.loads((tmp_path / "lists" / "manifest.json").read_text())["prompts"] == 10
    scores = json.loads(run("score", "one.jsonl", "human.txt", "--lists", "lists", "--format", "json")[1])
    assert scores[0]["score"] > 50 > scores[1]["score"]
    assert "--force" in run(*command)[2]


def test_derive_without_wordfreq_says_how_to_get_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "wordfreq", None)
    status, _, err = run("derive", "a.txt", "--human", "a.txt", "--output", "lists")
    assert (status, "pip install wordfreq" in err) == (2, True)


def test_ligatures_and_soft_hyphens_do_not_split_words(run):
    plain = "The light flickered over the first tapestry."
    typeset = "The light ﬂickered over the ﬁrst tap\xadestry."
    _, out, _ = run("score", "--format", "json", stdin=typeset.encode())
    assert json.loads(out) == [{"path": "-", **slop.score(plain).as_dict()}]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Старик шёл по мосту и смотрел на воду. ", "cp1251"), ("老人は橋を渡って水を見た。", "shift_jis")],
)
def test_another_script_in_an_old_encoding_gets_no_score(run, text, encoding):
    status, out, err = run("score", stdin=text.encode(encoding) * 20)
    assert (status, out, "English" in err) == (2, "", True)
