"""Small books in every form that can be imported."""

import zipfile
from xml.sax.saxutils import escape

from longform.manuscripts.sources import read_source
from longform.manuscripts.split import Splitting

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
SHORT = "Marit finds the ledger and decides to say nothing until the tide turns."
NAMES = ["Ebb", "Flow", "Slack"]


def body(n, paragraphs=3):
    sentence = "The tide came over the flats and nobody on the quay said a word about it"
    return "\n\n".join(f"{sentence} on day {n}. {sentence}, hour {p}." for p in range(paragraphs))


THREE = [body(n) for n in range(3)]


def book(headings):
    return "\n\n".join(f"{heading}\n\n{body(n)}" for n, heading in enumerate(headings))


def read(path, field="text", pattern=None, parts=None):
    return read_source(path, field, Splitting.checked(pattern, parts))


def texts(manuscript):
    return [chapter.text for chapter in manuscript.chapters]


def titles(manuscript):
    return [chapter.title for chapter in manuscript.chapters]


def notes(manuscript):
    return [remark.text for remark in manuscript.remarks]


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def paragraph(text, style="Normal"):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{run(text)}</w:p>'


def paragraphs(n):
    return "".join(map(paragraph, body(n).split("\n\n")))


def docx(path, content, styles="", numbering=""):
    return zipped(
        path,
        {
            "word/document.xml": f"<w:document {W}><w:body>{content}</w:body></w:document>",
            "word/styles.xml": f"<w:styles {W}>{styles}</w:styles>",
            "word/numbering.xml": f"<w:numbering {W}>{numbering}</w:numbering>",
        },
    )


def html(n):
    return "".join(f"<p>{text}</p>\n" for text in body(n).split("\n\n"))


def epub(path, pages, labels=(), extra=None, nav=False):
    """The files' names and the manifest run against the order of the spine."""
    names = [f"page {len(pages) - n}.xhtml" for n in range(len(pages))]
    hrefs = [f"text/{name.replace(' ', '%20')}" for name in names]
    items = [f'<item id="p{n}" href="{h}" media-type="application/xhtml+xml"/>' for n, h in enumerate(hrefs)]
    items += ['<item id="nav" href="nav.xhtml" properties="nav"/>'] * nav
    spine = "".join(f'<itemref idref="p{n}"/>' for n in range(len(pages)))
    points = "".join(
        f'<navPoint><navLabel><text>{label}</text></navLabel><content src="{href}#top"/></navPoint>'
        for label, href in zip(labels, hrefs, strict=False)
    )
    members = {
        "META-INF/container.xml": '<container><rootfile full-path="book/content.opf"/></container>',
        "book/content.opf": '<package xmlns:dc="dc"><dc:title>Tides</dc:title><manifest>'
        f'<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>{"".join(reversed(items))}'
        f"</manifest><spine>{spine}</spine></package>",
        "book/toc.ncx": f"<ncx>{points}</ncx>",
    }
    for name, page in zip(names, pages, strict=True):
        members[f"book/text/{name}"] = f"<html><head><title>Tides</title></head><body>{page}</body></html>"
    return zipped(path, members | (extra or {}))
