import gzip
import tracemalloc
from pathlib import Path

import pytest

from longform import files
from longform.errors import InputError
from longform.files import json_by_line, read_table, read_text, read_toml
from longform.judging.rubric import load_rubric
from longform.messages import Record


@pytest.fixture
def save(tmp_path):
    def save(content):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "file"

    return save


def test_text_is_unpacked_and_decoded(save):
    assert read_text(save(gzip.compress("café\r\nb\r".encode("utf-16")))) == "café\nb\n"
    assert read_text(save("x" * 1000), limit=1000) == "x" * 1000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"x" * 1001, "limit of 0.001 MB"),
        (gzip.compress(b"x" * 100_000), "limit of 0.001 MB"),
        (gzip.compress(b"some text")[:-6], "damaged gzip"),
        (b"PK\x03\x04", "plain UTF-8"),
    ],
    ids=["large", "expands", "cut", "zip"],
)
def test_unreadable_content_is_named(save, content, message):
    with pytest.raises(InputError, match=message):
        read_text(save(content), limit=1000)


def test_wrong_paths_are_named(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        read_text(tmp_path)
    with pytest.raises(InputError, match="absent does not exist"):
        read_text(tmp_path / "absent")


def test_json(tmp_path):
    assert json_by_line('{}\n\n"a\u2028b"\n', tmp_path) == {1: {}, 3: "a\u2028b"}
    with pytest.raises(InputError, match="line 3, column 2"):
        json_by_line("{}\n2\n{]", tmp_path)
    with pytest.raises(InputError, match="nested too deeply"):
        json_by_line("[" * 100_000, tmp_path)


class Model(Record):
    name: str
    size: int = 1


class Sweep(Record):
    note: str = ""
    models: list[Model]


SWEEP = 'note = """\n[[models]]\nsize = 1"""\n[[models]] # size = 2\nname = "a#"\n\n[[models]]\n'


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ('nme = "b"', r"file, line 8: unknown key 'nme'. Did you mean name\?$"),
        ('name = "b"\n"size" = "big"', "line 9: size is 'big', but it should be a valid integer"),
        ("size = 2", "line 7: the key 'name' is missing"),
        ("name = “b”", "line 8.*straight quotes"),
    ],
)
def test_a_fault_in_toml_is_named_with_its_line(save, ending, message):
    with pytest.raises(InputError, match=message):
        read_toml(save(SWEEP + ending), Sweep)


@pytest.mark.parametrize(
    "text",
    [
        'story,score\n"a, b",1\nc,2',
        "sep=;\nStory;SCORE\na, b;1\n;\nc;2;;\n",
        'Story ratings, by score\n\n, Score , Story, notes\n, 1, "a, b"\n, 2, c, "x\ny"\n',
        "rating\tstory\n1\ta, b\nrating\tstory\n2\tc",
    ],
)
def test_tables_as_people_save_them(save, text):
    rows = read_table(save(text), ["story", "score"], ["rater"], {"score": ["rating"]})
    assert [row for _, row in rows] == [
        {"story": "a, b", "score": "1", "rater": ""},
        {"story": "c", "score": "2", "rater": ""},
    ]


def test_a_single_column_keeps_its_commas_and_quotes(save):
    rows = read_table(save('text\nShe said, "Go", twice\n"a, b"'), ["text"])
    assert rows == [(2, {"text": 'She said, "Go", twice'}), (3, {"text": "a, b"})]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("story\na", "no header row naming story, score"),
        ('story,score\n"a\nb",1\na, b,1', "line 4: 3 cells under 2 headings"),
        ('story,score\n"a,1\nb,2', "line 2: a quotation mark"),
        ("story,score,Score\na,1,2", "two columns"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(save, text, message):
    with pytest.raises(InputError, match=message):
        read_table(save(text), ["story", "score"])


def test_slips_with_one_meaning_are_mended_and_others_are_named(save):
    def criterion(lines):
        return load_rubric(save(f'[[criteria]]\nname = "Wit"\n{lines}')).criteria[0]

    assert criterion('weight = "2.5"\ndirection = "Flaw "') == criterion('weight = 2.5\ndirection = "flaw"')
    for line in 'weight = "2,5"', 'weight = "-1"', "weight = true", 'direction = "Flawed"', "wieght = 2":
        with pytest.raises(InputError, match="line 3: "):
            criterion(line)


@pytest.mark.parametrize(
    ("last_line", "advice"),
    [
        ("scope = “story”", "straight quotes"),
        ("enabled = True", "lower case"),
        ("weight = 1,5", "decimal point"),
        ("weight: 2", "key = value"),
        ("direction = flaw", "Put text in quotes"),
        ('description = "It’s = true" 3', "Correct it there"),
        ("story_weight = 0", "line 3: .* Move it to the top"),
    ],
)
def test_the_usual_slips_in_toml_get_their_fix(save, last_line, advice):
    with pytest.raises(InputError, match=advice):
        load_rubric(save(f'[[criteria]]\nname = "Wit"\n{last_line}\n'))


def test_a_table_that_should_be_a_list_of_them_is_named(save):
    with pytest.raises(InputError, match=r"line 1: .*\[\[criteria\]\]"):
        load_rubric(save('[criteria]\nname = "Wit"'))


@pytest.mark.parametrize(
    ("encoding", "heading", "line"),
    [
        ("gbk", "第{}章", "灯塔看守人在退潮以后发现了一本账簿，上面写着他父亲的名字。"),
        ("shift_jis", "第{}章", "灯台守は潮が引いたあとで、父の名が書かれた帳簿を見つける。"),
        ("cp1251", "Глава {}", "Паромщик находит после отлива книгу с именем своего отца."),
        ("cp1252", "Chapter {}", "A naïve clerk, Zoë, wins £5 and can’t spend it."),
    ],
    ids=["gbk", "shift_jis", "cp1251", "cp1252"],
)
def test_premises_and_books_in_an_old_encoding_read_as_they_were_written(
    lf, api, no_plots, encoding, heading, line
):
    Path("premises.txt").write_bytes(line.encode(encoding))
    lf.run("--prompts", "premises.txt", "--pipeline", "direct", "--limit", 1)
    assert line in api.requests_for("writer")[0].prompt
    Path("book.txt").write_bytes(
        "".join(f"{heading.format(n)}\n\n{line * 20}\n\n" for n in (1, 2)).encode(encoding)
    )
    lf("import", "book.txt")
    assert lf("export", "book", "--format", "json").json[0]["chapters"] == [line * 20] * 2


@pytest.mark.parametrize("word", ["naïve", "piñata", "fiancée", "Søren", "40°", "São"])
@pytest.mark.parametrize("line", ["A {} girl opens a shop in a mining town.", "Write about {}."])
def test_one_short_line_of_windows_1252_is_not_taken_for_another_code_page(tmp_path, line, word):
    (tmp_path / "premise.txt").write_bytes(line.format(word).encode("cp1252"))
    assert read_text(tmp_path / "premise.txt") == line.format(word)


@pytest.mark.parametrize(
    "text",
    [
        "a." * 30_000 + "a = 1",
        "[" + '"a" . ' * 10_000 + "a]",
        "a." * 30_000,
        "".join(f"k{n}.a.b.c.d.e.f.g = 1\n" for n in range(4_000)),
    ],
    ids=["key", "table", "no value", "many"],
)
def test_dotted_keys_past_the_limit_are_refused_unparsed(tmp_path, text):
    with pytest.raises(InputError, match="dotted keys past the limit"):
        files.parse_toml(text, tmp_path)


def test_dots_in_text_comments_and_numbers_are_no_keys(tmp_path):
    text = f'a.b = "{"x." * 99}" # {"." * 99}\nc = [{"0.5, " * 30_000}]'
    assert len(files.parse_toml(text, tmp_path)["c"]) == 30_000


def test_a_gzip_bomb_is_refused_without_being_held(tmp_path):
    (tmp_path / "runs.json.gz").write_bytes(gzip.compress(bytes(files.MB)) * 900)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="100 to 1"):
            files.read_bytes(tmp_path / "runs.json.gz", 1000 * files.MB)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20 * files.MB
