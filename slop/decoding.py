"""Bytes to text, however the file was saved."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from slop.errors import SlopError

_SAMPLE_BYTES = 4096
# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a zip archive or a Word, Excel or EPUB document",
    b"\xd0\xcf\x11\xe0": "an old Word or Excel document",
    b"{\\rtf": "an RTF document",
    b"\x1f\x8b": "gzip-compressed data",
    b"\x28\xb5\x2f\xfd": "zstd-compressed data",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
}
_MIXED = "slop-windows-1252"
_ADVICE = "Save it as plain UTF-8 text."
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Read stray bytes in UTF-8 as Windows-1252, as in a file pasted together from both."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_MIXED, _as_windows_1252)


def decode(data: bytes) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or Windows-1252, with line ends turned to LF."""
    return "".join(decode_stream([data]))


def decode_stream(blocks: Iterable[bytes]) -> Iterator[str]:
    """Decode as `decode` does, a block at a time."""
    blocks = iter(blocks)
    head = b""
    while len(head) < _SAMPLE_BYTES and (block := next(blocks, None)) is not None:
        head += block
    encoding = _encoding(head[:_SAMPLE_BYTES])
    errors = _MIXED if encoding == "utf-8-sig" else "strict"
    blocks = chain([head], blocks)
    texts = _eight_bit(blocks) if encoding == "utf-8" else codecs.iterdecode(blocks, encoding, errors)
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        for text in texts:
            yield _checked(line_ends.decode(text))
        yield line_ends.decode("", final=True)
    except UnicodeError:
        raise SlopError(f"This is binary data or damaged {encoding.upper()} text. {_ADVICE}") from None


def _eight_bit(blocks: Iterator[bytes]) -> Iterator[str]:
    """Choose between UTF-8 and Windows-1252 at the first block where it matters."""
    for block in blocks:
        if block.isascii():
            yield block.decode("ascii")
            continue
        guess = codecs.getincrementaldecoder("utf-8")("replace").decode(block)
        invalid = guess.count("\ufffd") - block.count("\ufffd".encode())
        valid = len(guess) - len(guess.encode("ascii", "ignore")) - invalid
        encoding, errors = ("cp1252", "replace") if invalid > valid else ("utf-8", _MIXED)
        yield from codecs.iterdecode(chain([block], blocks), encoding, errors)


def _encoding(sample: bytes) -> str:
    for signature, kind in _SIGNATURES.items():
        if sample.startswith(signature):
            raise SlopError(f"This is {kind}, a binary format and not plain text. {_ADVICE}")
    for mark, encoding in _MARKS.items():
        if sample.startswith(mark):
            return encoding
    # Unmarked UTF-16 gives itself away by the zero half of every ASCII character.
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(4 * min(even, odd), len(sample) // 50):
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _checked(text: str) -> str:
    if (
        "\0" in text
        or len(_CONTROL.findall(text, 0, _SAMPLE_BYTES)) > 2 + min(len(text), _SAMPLE_BYTES) // 50
    ):
        raise SlopError(f"This is binary data, not text. {_ADVICE}")
    return text
