"""EPUBs as publishers and converters really make them."""

import pytest

from tests.manuscripts.books import (
    NAMES,
    SHORT,
    THREE,
    epub,
    html,
    notes,
    read,
    texts,
    titles,
)


def with_contents(path, pages, entries):
    """Its contents are nested lists. An entry is a label, a page, an anchor and any entries within."""

    def items(entries):
        links = (
            f'<li><a href="text/page%20{len(pages) - page}.xhtml{anchor}">'
            f"<span>{label}</span></a>{items(within)}</li>"
            for label, page, anchor, *within in entries
        )
        return f"<ol>{''.join(links)}</ol>" if entries else ""

    marks = '<nav epub:type="page-list"><ol><li><a href="text/page%201.xhtml">7</a></li></ol></nav>'
    nav = f'<html><body><nav epub:type="toc">{items(entries)}</nav>{marks}</body></html>'
    return epub(path, pages, extra={"book/nav.xhtml": nav}, nav=True)


BY_PAGE = [(name, n, "") for n, name in enumerate(NAMES)]
BY_ANCHOR = [(name, 0, f"#c{n}") for n, name in enumerate(NAMES)]
PICTURE = '<div><img src="a.png" alt="{}"/></div>'
EPUBS = {
    "empty anchors": (["".join(f'<a id="c{n}"></a>{html(n)}' for n in range(3))], BY_ANCHOR),
    "named anchors": (
        ["".join(f'<p><a name="c{n}"/><b>{NAMES[n].upper()}</b></p>{html(n)}' for n in range(3))],
        BY_ANCHOR,
    ),
    "sections": (
        ["".join(f'<section id="c{n}">{PICTURE.format("")}{html(n)}</section>' for n in range(3))],
        BY_ANCHOR,
    ),
    "anchor ends the paragraph before": (
        [
            '<a id="c0"/>'
            + "".join(html(n).removesuffix("</p>\n") + f'<a id="c{n + 1}"/></p>' for n in range(3))
        ],
        BY_ANCHOR,
    ),
    "pictures": ([PICTURE.format("ornament") + html(n) for n in range(3)], BY_PAGE),
    "pictures in headings": ([f'<h1><img src="a.png"/></h1>{html(n)}' for n in range(3)], BY_PAGE),
    "some pictures": (
        [f"<h2>Ebb</h2>{html(0)}", PICTURE.format("") + html(1), f"<h2>Slack</h2>{html(2)}"],
        BY_PAGE,
    ),
    "pictures on their own pages": (
        [page for n in range(3) for page in ('<svg><image href="a.png"/></svg>', html(n))],
        [(name, 2 * n, "") for n, name in enumerate(NAMES)],
    ),
    "a picture above a title": (
        [f'{PICTURE.format("")}<p class="t">{NAMES[n]}</p>{html(n)}' for n in range(3)],
        BY_PAGE,
    ),
    "nested": (
        ["<p>Summer</p>", html(0), html(1), "<p>Winter</p>", html(2)],
        [("Summer", 0, "", ("Ebb", 1, ""), ("Flow", 2, "")), ("Winter", 3, "", ("Slack", 4, ""))],
    ),
    "under the book's title": ([html(n) for n in range(3)], [("Tides", 0, "", *BY_PAGE)]),
    "with matter": (
        [PICTURE.format("Cover"), "<p>Tides</p><p>A novel</p>", *map(html, range(3)), f"<p>{SHORT}</p>"],
        [
            ("Cover", 0, ""),
            ("Tides", 1, ""),
            *((name, n + 2, "") for n, name in enumerate(NAMES)),
            ("About the Author", 5, ""),
        ],
    ),
    "a useless list": ([f"<h2>{NAMES[n]}</h2>{html(n)}" for n in range(3)], [("Start", 0, "")]),
    "ruby": (
        [
            html(n).replace("tide", "<ruby><rb>tide</rb><rp>(</rp><rt>sea</rt><rp>)</rp></ruby>")
            for n in range(3)
        ],
        BY_PAGE,
    ),
}


@pytest.mark.parametrize("name", EPUBS)
def test_an_epub_is_split_as_its_contents_list_says(tmp_path, name):
    (found,) = read(with_contents(tmp_path / "a.epub", *EPUBS[name]))
    assert ([title.title() for title in titles(found)], texts(found)) == (NAMES, THREE)


def test_a_heading_that_the_contents_list_lacks_is_said_to_be_merged(tmp_path):
    pages = [f"<h2>{NAMES[n]}</h2>{html(n)}" for n in range(3)]
    (found,) = read(with_contents(tmp_path / "a.epub", pages, BY_PAGE[::2]))
    assert (titles(found), notes(found)) == (NAMES[::2], ["Merged into chapter 1: 112 words, from “Flow”."])


@pytest.mark.parametrize("alt", ["", "Chapter {}"])
def test_with_no_list_a_picture_that_opens_a_page_is_its_heading(tmp_path, alt):
    pages = [PICTURE.format(alt.format(n + 1)) + html(n) for n in range(3)]
    assert texts(read(epub(tmp_path / "a.epub", pages))[0]) == THREE


@pytest.mark.parametrize(
    "mark", ['<svg id="c{}"><image href="a.png"/></svg>', '<div epub:type="pagebreak" id="c{}"></div>']
)
def test_an_anchor_may_be_on_what_is_not_read(tmp_path, mark):
    page = "".join(mark.format(n) + html(n) for n in range(3))
    (found,) = read(with_contents(tmp_path / "a.epub", [page], BY_ANCHOR))
    assert (titles(found), texts(found)) == (NAMES, THREE)


def test_a_caption_before_the_heading_is_no_title(tmp_path):
    pages = [f"{PICTURE.format('')}<p>The quay</p><h2>{NAMES[n]}</h2>{html(n)}" for n in range(3)]
    (found,) = read(with_contents(tmp_path / "a.epub", pages, BY_PAGE))
    assert (titles(found), texts(found), notes(found)) == (NAMES, [f"The quay\n\n{one}" for one in THREE], [])
