"""Word documents that number their own chapters, or list them."""

import pytest

from tests.manuscripts.books import (
    NAMES,
    THREE,
    docx,
    paragraph,
    paragraphs,
    read,
    run,
    texts,
    titles,
)


def numbered(text="", level=0, style="Normal"):
    numbers = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="5"/></w:numPr>'
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{numbers}</w:pPr>{run(text)}</w:p>'


STYLE = (
    '<w:style w:styleId="K"><w:name w:val="Kop"/><w:pPr><w:numPr><w:numId w:val="5"/>'
    "</w:numPr></w:pPr></w:style>"
)
WORD = {
    "by a style that is no heading": (["Chapter %1"], lambda n: paragraph("", "K"), "Chapter 2"),
    "with titles": (["Chapter %1:"], lambda n: numbered(NAMES[n], style="Heading1"), "Chapter 2: Flow"),
    "in Chinese": (["第%1章"], lambda n: numbered(NAMES[n]), "第2章 Flow"),
    "bare": (["%1."], lambda n: numbered(NAMES[n]), "Flow"),
    "bare, with questions": (["%1."], lambda n: numbered(f"{NAMES[n]}?"), "Flow?"),
    "bare and empty": (["%1"], lambda n: numbered(), ""),
    "in parts": (
        ["Part %1", "Chapter %2"],
        lambda n: numbered(style="Heading1") * (n != 1) + numbered(level=1, style="Heading2"),
        "Chapter 2",
    ),
    "a title below": (
        ["Chapter %1"],
        lambda n: numbered(style="Heading1") + paragraph(NAMES[n], "Subtitle"),
        "Chapter 2: Flow",
    ),
    "by its contents list": (
        [],
        lambda n: (
            "".join(paragraph(f"{name}\t{9 * at + 1}", "TOC1") for at, name in enumerate(NAMES) if not n)
            + paragraph(NAMES[n])
        ),
        "Flow",
    ),
}


@pytest.mark.parametrize("name", WORD)
def test_word_numbers_its_own_chapters(tmp_path, name):
    labels, heading, second = WORD[name]
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:lvlText w:val="{t}"/></w:lvl>'
        for n, t in enumerate(labels)
    )
    numbering = (
        f'<w:abstractNum w:abstractNumId="2">{levels}</w:abstractNum><w:num w:numId="5">'
        f'<w:abstractNumId w:val="2"/></w:num>'
    )
    (found,) = read(
        docx(tmp_path / "a.docx", "".join(heading(n) + paragraphs(n) for n in range(3)), STYLE, numbering)
    )
    assert (texts(found), titles(found)[1]) == (THREE, second)
