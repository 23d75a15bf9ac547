"""Bytes to text, however the file was saved."""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain

from slop.errors import SlopError

# What people save prose in. With every encoding on offer, a short text is often taken for a rare one.
# There is one Latin code page, since Windows-1250 would claim a line with "naïve" in it.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1251", "cp1252", "cp1253", "koi8-r"),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
)


def decode(data: bytes) -> str:
    """The text, with line ends turned to LF."""
    return "".join(decode_stream([data]))


def decode_stream(blocks: Iterable[bytes]) -> Iterator[str]:
    """Decode a block at a time, in the encoding of the first."""
    import chardet

    blocks = iter(blocks)
    first = next(blocks, b"")
    found = chardet.detect(first, max_bytes=len(first) + 1, include_encodings=ENCODINGS)
    if not (encoding := found["encoding"]):
        raise SlopError(f"This is binary data ({found['mime_type']}), not text. Save it as plain UTF-8 text.")
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        texts = codecs.iterdecode(chain([first], blocks), "utf-8" if encoding == "ascii" else encoding)
        yield from map(line_ends.decode, texts)
    except UnicodeError:
        raise SlopError("This is damaged text, or it mixes encodings. Save it as plain UTF-8 text.") from None
    yield line_ends.decode("", final=True)
