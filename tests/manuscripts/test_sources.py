import gzip
import json

import pytest

from longform.errors import InputError
from tests.manuscripts.books import (
    W,
    body,
    book,
    docx,
    epub,
    html,
    notes,
    paragraph,
    paragraphs,
    read,
    run,
    texts,
    titles,
    zipped,
)

THREE = [body(n) for n in range(3)]
NAMES = ["Ebb", "Flow", "Slack"]


def test_word_headings_are_known_by_their_styles_in_any_language(tmp_path):
    styles = (
        '<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>'
        '<w:style w:styleId="Mine"><w:name w:val="Mine"/><w:basedOn w:val="berschrift1"/></w:style>'
    )
    front = paragraph("Tides", "Title") + "".join(paragraph(f"Chapter {n} 7", "TOC1") for n in (1, 2, 3))
    content = "".join(paragraph(name, "Mine") + paragraphs(n) for n, name in enumerate(NAMES))
    (found,) = read(docx(tmp_path / "a.docx", front + content, styles))
    assert (found.title, titles(found), texts(found)) == ("Tides", NAMES, THREE)


@pytest.mark.parametrize(
    "heading",
    [
        lambda n: paragraph(f"Chapter {n + 1}"),
        lambda n: f'<w:p><w:r><w:br w:type="page"/></w:r></w:p>{paragraph(NAMES[n])}',
        lambda n: '<w:p><w:pPr><w:pStyle w:val="Heading1"/><w:numPr/></w:pPr></w:p>',
        lambda n: paragraph("Tides", "Title") * (n == 0) + paragraph(NAMES[n], "Title"),
        lambda n: f"<w:p>{run('Chap', '<w:i/>')}{run(f'ter {n + 1}', '<w:i/>')}</w:p>",
    ],
    ids=["typed", "page break", "numbered by Word", "title style", "split runs"],
)
def test_word_chapters_without_a_titled_style(tmp_path, heading):
    content = "".join(heading(n) + paragraphs(n) for n in range(3))
    assert texts(read(docx(tmp_path / "a.docx", content))[0]) == THREE


def test_word_titles_that_are_only_bold(tmp_path):
    content = "".join(f"<w:p>{run(name, '<w:b/>')}</w:p>{paragraphs(1) * 2}" for name in NAMES)
    assert titles(read(docx(tmp_path / "a.docx", content))[0]) == NAMES


def test_a_paragraph_left_in_a_heading_style_is_still_story(tmp_path):
    long = body(7).replace("\n\n", " ")
    content = "".join(
        paragraph(f"Chapter {n + 1}", "Heading1") + paragraph(long, "Heading1") + paragraphs(n)
        for n in range(3)
    )
    assert texts(read(docx(tmp_path / "a.docx", content))[0]) == [f"{long}\n\n{text}" for text in THREE]


def test_a_page_break_within_a_typed_chapter_begins_none(tmp_path):
    letter = '<w:p><w:r><w:br w:type="page"/></w:r></w:p>' + paragraph("Dear Marit") + paragraphs(5)
    content = "".join(paragraph(f"Chapter {n}") + paragraphs(n) + letter * (n == 2) for n in (1, 2, 3))
    assert titles(read(docx(tmp_path / "a.docx", content))[0]) == ["Chapter 1", "Chapter 2", "Chapter 3"]


def test_an_epub_keeps_its_large_initials_and_its_preformatted_lines(tmp_path):
    pages = [f"<h2>Chapter {n}</h2><div>T</div>{html(n)}" for n in range(1, 3)]
    assert texts(read(epub(tmp_path / "a.epub", pages))[0]) == [f"T\n\n{body(n)}" for n in (1, 2)]
    typed = [f"<pre>{book(['Chapter 1', 'Chapter 2', 'Chapter 3'])}</pre>"]
    assert texts(read(epub(tmp_path / "a.epub", typed))[0]) == THREE


def test_tracked_changes_are_accepted(tmp_path):
    content = (
        f"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('Her eyes were ')}"
        f"<w:del><w:r><w:delText>blue</w:delText></w:r></w:del><w:moveFrom>{run('moved')}</w:moveFrom></w:p>"
        f"<w:p><w:ins>{run('green ', '<w:i/>')}</w:ins>{run('hidden', '<w:vanish/>')}{run('now.')}</w:p>"
    )
    (found,) = read(docx(tmp_path / "a.docx", content), parts=1)
    assert texts(found) == ["Her eyes were *green* now."]
    assert notes(found) == [
        "Left out: notes, comments, readings, hidden text and text boxes (1 word).",
        "Tracked changes are read as accepted.",
    ]


def test_an_epub_is_read_in_spine_order_without_its_apparatus(tmp_path):
    front = ["<h1>Tides</h1><p>By nobody</p>", '<nav><a href="x">Ebb</a></nav>']
    pages = [f'<h2>{name}<a epub:type="noteref">1</a></h2>{html(n)}' for n, name in enumerate(NAMES)]
    back = [
        '<section epub:type="colophon"><p>Set in type.</p></section>',
        "<h2>About the Author</h2><p>None.</p>",
    ]
    (found,) = read(epub(tmp_path / "a.epub", [*front, *pages, *back]))
    assert (found.title, titles(found), texts(found)) == ("Tides", NAMES, THREE)


def test_an_epub_without_headings_is_split_by_its_contents_list(tmp_path):
    (found,) = read(epub(tmp_path / "a.epub", [html(n) for n in range(3)], NAMES))
    assert (titles(found), texts(found)) == (NAMES, THREE)


@pytest.mark.parametrize(
    "names",
    [
        ["ch1.md", "ch2.txt", "ch10.md"],
        ["Prologue.txt", "1.txt", "Epilogue.txt"],
        ["Chapter One.md", "chapter two.md", "Chapter Four.MD"],
        ["chapter_v.txt", "chapter_ix.txt", "chapter_x.txt"],
        ["Tides - Chapter Three.md", "Tides - Chapter Four.md", "Tides - Chapter Five.md"],
        ["tides_V.txt", "tides_IX.txt", "tides_X.txt"],
        ["Chapter 1.md", "Chapter 1b.md", "Chapter 2.md"],
        ["tides 9.txt", "tides 10.txt", "tides 11.txt"],
        ["00-prologue.md", "01-ebb.md", "02-epilogue.md"],
        ["part 1/2.txt", "part 1/10.txt", "part 2/1.txt"],
    ],
)
def test_a_folder_is_one_book_in_reading_order(tmp_path, names):
    others = {"README.md": "About.", "cover.png": "x", ".hidden.md": "x", "~$ch1.docx": "x", "empty.txt": ""}
    for name, text in [*zip(names, THREE, strict=True), *others.items()]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (found,) = read(tmp_path)
    assert texts(found) == THREE
    assert notes(found)[-1:] == [
        "Left out, as empty or not chapters: README.md (1 word), cover.png, empty.txt."
    ]


def test_files_with_no_numbers_follow_their_headings_and_a_gap_is_said(tmp_path):
    for name, number, text in zip(("rain", "mud", "heat"), (1, 2, 4), THREE, strict=True):
        (tmp_path / f"{name}.md").write_text(f"# Chapter {number}\n\n{text}")
    (found,) = read(tmp_path)
    assert (texts(found), notes(found)) == (THREE, ["The numbering goes from 2 to 4. Check the split."])


def test_a_folder_of_whole_books_is_several_stories(tmp_path):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text(book(["Chapter 1", "Chapter 2", "Chapter 3"]))
    assert list(map(texts, read(tmp_path))) == [THREE, THREE]


@pytest.mark.parametrize(
    ("record", "field"),
    [
        ({"premise": "Sea", "chapters": THREE, "text": "ignored"}, "text"),
        ({"Prompt": "Sea", "Story": book(["Chapter 1", "Chapter 2", "Chapter 3"])}, "text"),
        ({"prompt": "Sea", "chapters": [{"title": "T", "content": text} for text in THREE]}, "text"),
        ({"prompt": "Sea", "chapters": dict(zip(NAMES, THREE, strict=True))}, "text"),
        ({"prompt": "Sea", "chapters": {"ch_10": THREE[2], "ch_8": THREE[0], "ch_9": THREE[1]}}, "text"),
        ({"prompt": "Sea", "messages": [{"role": "gpt", "content": [{"text": t}]} for t in THREE]}, "text"),
        ({"prompt": "Sea", "out": {"final": book(["# A", "# B", "# C"])}}, "out.final"),
        (
            {
                "messages": [
                    {"role": "user", "content": "Sea"},
                    *({"role": "assistant", "content": t} for t in THREE),
                ]
            },
            "text",
        ),
    ],
)
@pytest.mark.parametrize("layout", ["lines", "list"])
def test_stories_from_other_pipelines(tmp_path, record, field, layout):
    lines = f"{json.dumps(record)}\n\n{json.dumps(record)}\n"
    (tmp_path / "a.jsonl").write_text(lines if layout == "lines" else json.dumps([record] * 2, indent=1))
    assert [(one.premise, texts(one)) for one in read(tmp_path / "a.jsonl", field)] == [("Sea", THREE)] * 2


def test_chapters_after_an_empty_one_are_not_dropped_in_silence(tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"chapters": [body(0), "", body(2)]}))
    (story,) = read(tmp_path / "a.jsonl")
    assert notes(story) == ["Chapter 2 is empty. The later ones are kept."]
    assert [(one.number, one.text) for one in story.chapters] == [(None, body(0)), (3, body(2))]


def _write(path, data):
    path.write_bytes(data)
    return path


def _oversized(path):
    with path.open("wb") as file:
        file.truncate(60_000_000)
    return path


LOCKED = {"META-INF/encryption.xml": '<e><CipherReference URI="book/text/page%201.xhtml"/></e>'}
ENTITIES = f'<!DOCTYPE d [<!ENTITY a "b">]><w:document {W}>&a;</w:document>'


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda at: _oversized(at / "a.txt"), "limit of 50 MB"),
        (lambda at: zipped(at / "a.docx", {"word/document.xml": " " * 6_000_000}), "100 to 1"),
        (lambda at: _write(at / "a.txt.gz", gzip.compress(b"\n" * 6_000_000)), "100 to 1"),
        (lambda at: _write(at / "a.jsonl", b'{"text": "a", "expected_chapters": 9999}'), "5,000 chapters"),
        (lambda at: zipped(at / "a.docx", {"word/document.xml": ENTITIES}), "entities"),
        (lambda at: zipped(at / "a.docx", {"word/document.xml": "<w"}), "damaged"),
        (lambda at: zipped(at / "a.odt", {"content.xml": "<a/>"}), "neither"),
        (lambda at: _write(at / "a.epub", b"not a zip"), "damaged"),
        (lambda at: epub(at / "a.epub", [html(1)], extra=LOCKED), "DRM"),
        (lambda at: _write(at / "a.pdf", b"%PDF-1.7"), "a PDF"),
        (lambda at: _write(at / "a.txt", b" \n"), "no text"),
        (lambda at: _write(at / "a.jsonl", b'{"text": "a"}\n{"words": "b"}'), "line 2.*--field.*'words'"),
        (lambda at: _write(at / "a.jsonl", b'{"text": "a"}\n{"text": '), "line 2.*not valid JSON"),
        (lambda at: _write(at / "a.jsonl", b'{"chapters": [3]}'), "line 1.*must be a string"),
        (lambda at: at, "no chapter files"),
    ],
)
def test_bad_files_are_refused_with_their_cause(tmp_path, make, message):
    with pytest.raises(InputError, match=message):
        read(make(tmp_path))
