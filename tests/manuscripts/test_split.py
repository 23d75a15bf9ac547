import textwrap

import pytest

from longform.errors import InputError
from longform.manuscripts.document import Line
from longform.manuscripts.headings import classify
from longform.words import count_words
from tests.manuscripts.books import body, book, notes, read, texts, titles

THREE = [body(n) for n in range(3)]
STYLES = [
    ("Chapter 1", "Chapter 2", "Chapter 3"),
    ("CHAPTER I.", "CHAPTER II.", "CHAPTER III."),
    ("Chapter One", "Chapter Two", "Chapter Three"),
    ("chapter one", "chapter two", "chapter three"),
    ("Chapter Twenty-One: Ebb", "Chapter Twenty Two — Flow", "CHAPTER TWENTY-THREE Slack Water"),
    ("Chapter 1. In which we sail.", "Chapter 2. In which we sink.", "Chapter 3. In which we swim."),
    ("Chapter 1: Who is there?", "Chapter 2: Flow", "Chapter 3: It ends here."),
    ("Chapter the First", "Chapter the Second", "Chapter the Last"),
    ("THE FIRST CHAPTER", "THE SECOND CHAPTER", "THE THIRD CHAPTER"),
    ("Ch. 1", "Ch. 2", "Ch. 3"),
    ("**Chapter 1: Ebb**", "**Chapter 2: Flow**", "**Chapter 3: Slack**"),
    ("        CHAPTER 1", "\fCHAPTER\u00a02", "\tCHAPTER  3"),
    ("=== Chapter 1 ===", "=== Chapter 2 ===", "=== Chapter 3 ==="),
    ("Chapter 1\n\nEbb", "Chapter 2\n\nFlow", "Chapter 3\n\nSlack Water"),
    ("CHAPTER I\nEBB", "CHAPTER II\nFLOW", "CHAPTER III\nSLACK WATER"),
    ("# Chapter 1\n## Ebb", "# Chapter 2\n## Flow", "# Chapter 3\n## Slack"),
    ("# Chapter 1\n# Ebb", "# Chapter 2\n# Flow", "# Chapter 3\n# Slack"),
    ("# Chapter 1", "## Chapter 2", "**Chapter 3**"),
    ("Prologue", "Chapter 1", "Epilogue"),
    ("PROLOGUE: Before", "I", "II"),
    ("# Ebb", "# Flow", "# Slack"),
    ("# Tides\n\n## Ebb", "## Flow", "## Slack"),
    ("# Tides\n\n# Ebb", "# Flow", "# Slack"),
    ("# Tides\n\nby Nobody\n\n# Ebb", "# Flow", "# Slack"),
    ("# Tides\n\nby Nobody\n\n# Chapter 1", "# Chapter 2", "# Chapter 3"),
    ("# Ebb", "# Index", "# Slack"),
    ("# Summer\n\n## Ebb", "## Flow", "# Winter\n\n## Slack"),
    ("# Part One\n\n## Ebb", "## Flow", "# Part Two\n\n## Slack"),
    ("Ebb\n===", "Flow\n===", "Slack\n==="),
    ("PART ONE\n\nChapter 1", "Chapter 2", "PART TWO\n\nChapter 1"),
    ("Part One", "Part Two", "Part Three"),
    ("1", "2", "3"),
    ("- 1 -", "- 2 -", "- 3 -"),
    ("1. Ebb", "2. Flow", "3. Slack Water"),
    ("I.", "II.", "III."),
    ("I. EBB", "II. FLOW", "III. SLACK"),
    ("ONE", "TWO", "THREE"),
    ("One.", "Two.", "Three."),
    ("Chapter 1 The way we were", "Chapter 2 What is it?", "Chapter 3 “I will go.”"),
    ("Chapter One, in which we sail", "Chapter Two, in which we sink", "Chapter Three in which we swim"),
    ("Chapter Zero", "Chapter 1", "Chapter 1a"),
    ("Chapter \u2160", "Chapter \u2161", "Chapter \u2162"),
    ("❧ Chapter 1 ❧", "<center>Chapter 2</center>", ">> Chapter 3 <<"),
    ("<h2>Ebb</h2>", "<h2>Flow</h2>", "<h2>Slack</h2>"),
    ("Chapter 1", "First Interlude", "Chapter 2"),
    ("# Ebb", "# Day Two", "# Slack"),
    ("# Summer\n\n## Ebb", "## Flow", "# Winter\n\nAll things end.\n\n## Slack"),
    ("Kapitel 1", "Kapitel 2", "Kapitel 3"),
    ("Chapitre premier", "Chapitre deux", "Chapitre III"),
    ("Erstes Kapitel", "Zweites Kapitel", "Drittes Kapitel"),
    ("Uno", "Dos", "Tres"),
    ("第一章 潮", "第二章 汐", "第三章"),
]


@pytest.fixture
def split(tmp_path):
    def split(text, encoding="utf-8", **how):
        (tmp_path / "book.txt").write_bytes(text.encode(encoding))
        return read(tmp_path / "book.txt", **how)[0]

    return split


@pytest.mark.parametrize("headings", STYLES, ids=lambda headings: ascii(headings[:2]))
def test_chapters_are_found_however_they_are_headed(split, headings):
    assert texts(split(book(headings))) == THREE


@pytest.mark.parametrize("entry", ["{}", "{} ........ 12", "- [{}](#here)", "{}\n", "{}\n  We go to sea."])
@pytest.mark.parametrize(
    "headings",
    [
        ("Chapter 1", "Chapter 2", "Chapter 3"),
        ("Prologue", "Chapter One", "Epilogue"),
        ("Chapter 1", "Chapter 2", "Chapter 1"),
        ("1. Ebb", "2. Flow", "3. Slack"),
        ("Chapter 1 in which we sail", "Chapter 2 in which we sink", "Chapter 3 in which we swim"),
    ],
)
def test_a_contents_list_makes_no_chapters(split, headings, entry):
    contents = "Contents\n\n" + "\n".join(map(entry.format, headings))
    assert texts(split(f"Tides\n\n{contents}\n\n{body(9)}\n\n{book(headings)}")) == THREE
    assert texts(split(f"Tides\n\n{contents}\n\n{book(headings)}")) == THREE
    assert texts(split(f"{book(headings)}\n\n{contents}")) == THREE


@pytest.mark.parametrize(
    "prose",
    [
        "Chapter two was found, and she read it.",
        "Chapter 3, he thought, was the worst.",
        "Chapter 7. That was where he stopped.",
        "Chapter 2. That was where he stopped.",
        "“Chapter 2,” she said.",
        "1. Rope\n2. Tar",
        "Prologue to a disaster, he thought.",
        "Part of her knew.",
        "Notes",
        "> Chapter 7: How to Lie",
        "Chapter 7 What was in it?",
        "Chapter 1 (continued)",
        "### A scene",
    ],
)
def test_prose_that_resembles_a_heading_stays_in_its_chapter(split, prose):
    found = split(f"Chapter 1\n\n{body(0)}\n\n{prose}\n\n{body(5)}\n\nChapter 2\n\n{body(1)}")
    assert texts(found) == [f"{body(0)}\n\n{prose}\n\n{body(5)}", body(1)]


@pytest.mark.parametrize(
    ("numeral", "value"),
    [("XLIX", 49), ("Nineteen", 19), ("Thirty-first", 31), ("One Hundred and Two", 102), ("007", 7)],
)
def test_numbers_are_read(numeral, value):
    assert classify(Line(f"Chapter {numeral}")).number == value


def test_what_is_left_out_is_said(split):
    found = split(
        "Licence words\n*** START OF THE PROJECT GUTENBERG EBOOK TIDES ***\nFor my mother\n\n"
        f"{book(['Chapter 1', 'Chapter 2', 'Chapter 4'])}\n\nAcknowledgements\n\nThanks to all.\n\n"
        "*** END OF THE PROJECT GUTENBERG EBOOK TIDES ***\nChapter 5\n\nMore licence."
    )
    assert texts(found) == THREE
    assert notes(found) == [
        "Left out: Project Gutenberg's header and licence (20 words).",
        "Left out before the first chapter: 3 words, from “For my mother”.",
        "Left out after the last chapter: 4 words, from “Acknowledgements Thanks to all.”.",
        "The numbering goes from 2 to 4. Check the split.",
    ]


def test_a_comment_in_a_listing_is_no_heading_but_a_fenced_book_is_split(split):
    listing = "```\n# restart the core\n```"
    assert titles(split(f"# Ebb\n\n{body(0)}\n\n{listing}\n\n{book(['', '# Flow'])}")) == ["Ebb", "Flow"]
    assert titles(split(f"```markdown\n{book(['# Ebb', '# Flow'])}\n```")) == ["Ebb", "Flow"]


def test_prose_between_two_rules_is_not_taken_for_metadata(split):
    assert body(0) in texts(split(f"---\nMonday: rain.\n\n{body(0)}\n\n---\n\n{body(1)}", parts=1))[0]


def test_a_long_passage_that_is_left_out_comes_with_the_way_to_keep_it(split):
    assert "head it Prologue" in notes(split(f"{body(9, 9)}\n\n{book(STYLES[0])}"))[0]


def test_a_closing_notice_is_not_story(split):
    assert texts(split(book(STYLES[0]) + "\n\nCopyright © 2020. All rights reserved.")) == THREE


def test_an_opening_without_its_heading_is_the_first_chapter(split):
    assert texts(split(book(["", "Chapter 2", "Chapter 3"]))) == THREE


@pytest.mark.parametrize(("between", "indent"), [("\n\n", ""), ("\n", "    ")])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_wrapped_text_reads_like_unwrapped(split, encoding, between, indent):
    paragraphs = book(["Chapter 1: Café", "Chapter 2", "Chapter 3"]).split("\n\n")
    wrapped = between.join(textwrap.fill(one, 66, initial_indent=indent) for one in paragraphs)
    found = split(wrapped.replace("\n", "\r\n"), encoding)
    assert (texts(found), titles(found)[0]) == (THREE, "Chapter 1: Café")


def test_titles_in_capitals_divide_a_book_that_has_nothing_better(split):
    text = "\n\n".join(f"{title}\n\n{body(1, 8)}" for title in ("EBB", "THE FLOW", "SLACK WATER"))
    assert titles(split(text)) == ["EBB", "THE FLOW", "SLACK WATER"]


def test_without_headings_it_offers_parts_or_a_pattern(split):
    text = book(["~ Ebb ~", "~ Flow ~", "~ Slack ~"])
    with pytest.raises(InputError, match=r"No chapter headings.*--parts.*--pattern"):
        split(text)
    assert texts(split(text, pattern="^~")) == THREE
    assert texts(split("\n\n".join(THREE), parts=3)) == THREE
    assert texts(split(" ".join(["One two three."] * 8), parts=4)) == ["One two three. One two three."] * 4


def test_a_pattern_of_scene_breaks_keeps_the_opening(split):
    assert texts(split("\n\n* * *\n\n".join(THREE), pattern=r"^\* \* \*$")) == THREE


def test_one_late_heading_does_not_make_the_book_front_matter(split):
    with pytest.raises(InputError, match="No chapter headings"):
        split(f"{body(0, 9)}\n\nEpilogue\n\n{body(1)}")


def test_page_numbers_are_not_chapters(split):
    with pytest.raises(InputError, match="No chapter headings"):
        split("".join(f"and {body(n)} Then the\n\n{n}\n\n" for n in range(1, 6)))


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"pattern": "("}, "not a regular expression"),
        ({"pattern": "^Nowhere"}, "No line matches"),
        ({"parts": 500}, "too few sentences"),
        ({"parts": 2, "pattern": "x"}, "one of them"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(split, how, message):
    with pytest.raises(InputError, match=message):
        split(body(1), **how)


@pytest.mark.parametrize(
    ("name", "count", "opening", "ending"),
    [
        ("christie_the-mysterious-affair-at-styles", 13, "The intense interest", "And then——”"),
        ("forster_a-room-with-a-view", 20, "“The Signora", "Mediterranean."),
    ],
)
def test_the_published_books(shared_data, name, count, opening, ending):
    found = texts(read(shared_data / "human" / "manuscripts" / f"{name}.txt")[0])
    assert len(found) == count
    assert found[0].startswith(opening)
    assert found[-1].endswith(ending)


@pytest.mark.parametrize(
    ("heading", "number"),
    [
        ("Chapitre treize", 13),
        ("CHAPITRE VINGT ET UN: Le retour", 21),
        ("Dreizehntes Kapitel", 13),
        ("Kapitel Zweiundzwanzig", 22),
        ("Capítulo veintiuno", 21),
        ("Une nuit", None),
    ],
)
def test_numbers_in_other_languages_go_past_twelve(heading, number):
    assert classify(Line(heading, 1)).number == number


@pytest.mark.slow
def test_the_novels_split_as_recorded(shared_data):
    books = [read(path)[0] for path in sorted((shared_data / "human" / "novels").iterdir())]
    assert (
        " ".join(str(len(one.chapters)) for one in books)
        == "10 27 28 45 15 13 13 16 10 20 12 23 11 15 34 25 58 38 22 26 34 27"
    )
    assert sum(count_words(text) for one in books for text in texts(one)) == 1_813_644


@pytest.mark.parametrize(
    ("name", "count"), [("ja_soseki_botchan.txt", 11), ("ru_chekhov_duel.txt", 21), ("zh_lu-xun_a-q.md", 9)]
)
def test_novels_in_other_scripts(shared_data, name, count):
    assert len(read(shared_data / "novels-world" / f"{name}.gz")[0].chapters) == count
