"""No text is lost in silence."""

import json
import random
import re
from collections import Counter
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from longform.errors import InputError
from longform.words import count_words
from tests.manuscripts.books import body, book, docx, epub, notes, paragraph, read

FORMS = [
    "Chapter {}",
    "Chapter {}: Ebb",
    "Chapte {}",
    "{}",
    "{}. Flow",
    "第{}章 潮",
    "【第{}章】",
    "Letter {}",
]
STRAYS = [
    *("Part Two", "Prologue", "Epilogue", "番外一", "Outline", "Notes", "Contents", "Acknowledgements"),
    *("THE END", "Slack Water", "Chapter 9 was lost.", "Author's note: thanks", "* * *", "Copyright © 2020"),
    "*** END OF THE PROJECT GUTENBERG EBOOK ***",
]


def random_blocks(seed):
    """Pairs of a heading level and a text. Each word of prose is used once, and matches `w\\d+`."""
    chance, used, number = random.Random(seed), 0, 0
    usual, level = chance.choice(FORMS), chance.choice([0, 1, 2])
    for _ in range(chance.randint(2, 14)):
        if chance.random() < 0.7:
            number = chance.choice([number + 1] * 5 + [number, 1])
            yield level, chance.choice([usual] * 5 + FORMS[:2]).format(number)
        else:
            yield chance.randint(0, 3), chance.choice(STRAYS)
        for size in chance.choice([(), (4,), (30, 40), (30, 40), (20, 30, 40)]):
            yield 0, " ".join(f"w{n}" for n in range(used, used + size)) + "."
            used += size


def as_file(folder, form, blocks):
    if form == "docx":
        content = "".join(paragraph(text, f"Heading{level}" if level else "Normal") for level, text in blocks)
        return docx(folder / "a.docx", content)
    if form == "epub":
        tags = [(f"h{level}" if level else "p", escape(text)) for level, text in blocks]
        pages = [tags[at : at + 5] for at in range(0, len(tags), 5)]
        return epub(folder / "a.epub", ["".join(f"<{t}>{x}</{t}>" for t, x in page) for page in pages], "ABC")
    (folder / "a.md").write_text("\n\n".join(f"{'#' * level} {text}".strip() for level, text in blocks))
    return folder / "a.md"


@pytest.mark.parametrize(("form", "parts"), [("md", None), ("md", 2), ("docx", None), ("epub", None)])
def test_the_words_read_are_those_in_chapters_and_those_reported(tmp_path, form, parts):
    split = 0
    for seed in range(80):
        blocks = list(random_blocks(seed))
        try:
            (found,) = read(as_file(tmp_path, form, blocks), parts=parts)
        except InputError:
            continue
        split += 1
        kept = "\n".join(chapter.text for chapter in found.chapters)
        left_out = [remark for remark in found.remarks if remark.kind == "left_out"]
        total = count_words(kept) + found.heading_words + sum(remark.words for remark in left_out)
        assert total == sum(count_words(text) for _, text in blocks), seed
        assert all(f"{remark.words:,} word" in remark.text for remark in left_out), seed
        assert max(Counter(re.findall(r"w\d+", kept)).values(), default=1) == 1, seed
        assert not any(re.search(r"w\d", chapter.title) for chapter in found.chapters), seed
    assert split > 40


def test_what_a_reader_of_the_file_would_not_see_is_counted(tmp_path):
    text = f"---\ntitle: Tides\n---\n{book(['# Ebb', '# Flow'])}\n\n<!-- to be cut later -->"
    (tmp_path / "a.md").write_text(text)
    assert notes(read(tmp_path / "a.md")[0]) == [
        "Left out: Markdown's metadata (2 words).",
        "Left out: comments (4 words).",
    ]


@pytest.mark.usefixtures("no_plots")
def test_text_and_json_say_what_is_left_out_merged_and_oddly_sized(lf):
    headings = ["## Chapter 1\n\nChapter 1: Ebb", "## Chapter 2", "Chapter 9", "## Chapter 3", "# Outline"]
    Path("tides.md").write_text(text := book(headings))
    shown = lf("import", "tides.md").out
    (story,) = lf("import", "tides.md", "--format", "json").json[0]["stories"]
    assert [(one["kind"], one["words"], one["chapter"]) for one in story["remarks"]] == [
        ("left_out", 112, None),
        ("merged", 3, 1),
        ("merged", 113, 2),
        ("odd_size", 224, 2),
    ]
    assert all(f"{one['words']} words" in one["text"] for one in story["remarks"])
    assert all(note in " ".join(shown.split()) for note in story["notes"])
    assert story["words"] + story["heading_words"] + story["left_out_words"] == count_words(text)


@pytest.mark.usefixtures("no_plots")
def test_another_split_of_a_judged_book_says_what_it_leaves_behind(lf, api):
    chapters = [{"title": f"Chapter {n + 1}", "text": body(n)} for n in range(4)]
    Path("old.json").write_text(json.dumps({"chapters": chapters}))
    lf("import", "old.json", "--name", "tides")
    lf("judge", "tides", "--judge-model", "judge")
    Path("tides.md").write_text(book(["Chapter 1", "Chapter 2", "Chapter 3", "Afterword"]))
    shown = " ".join(lf("import", "tides.md").out.split())
    assert "The split differs: tides has 4 chapters and 444 words, and this has 3 chapters" in shown
    assert f"Not carried over: {len(api.requests)} paid calls in tides" in shown


@pytest.mark.usefixtures("no_plots")
def test_the_language_of_a_book_is_stored_and_makes_another_run(lf):
    Path("tides.md").write_text(book(["Kapitel 1", "Kapitel 2"]))
    lf("import", "tides.md")
    assert "Stored as tides-2" in lf("import", "tides.md", "--language", "de").out
    assert json.loads(Path("runs/tides-2/run.json").read_text())["details"]["language"] == "de"
