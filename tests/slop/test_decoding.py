import codecs
import gzip
import random

import pytest

from slop import SlopError
from slop.decoding import decode, decode_stream

TEXT = "“It’s the café…” she said—twice.\nSecond line.\n"
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_every_way_of_saving_reads_the_same(encoding, line_end):
    assert decode(TEXT.replace("\n", line_end).encode(encoding)) == TEXT


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_stream_may_be_cut_anywhere(encoding):
    data = (TEXT * 200).replace("\n", "\r\n").encode(encoding)
    assert "".join(decode_stream(data[at : at + 7] for at in range(0, len(data), 7))) == TEXT * 200


def test_big_endian_marks():
    assert decode(codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be")) == TEXT
    assert decode(codecs.BOM_UTF32_BE + TEXT.encode("utf-32-be")) == TEXT


def test_a_stray_windows_byte_does_not_spoil_utf8():
    assert decode(TEXT.encode() + b"caf\xe9 noir") == TEXT + "café noir"


def test_windows_bytes_may_first_appear_late():
    assert "".join(decode_stream([b"a" * 5000, TEXT.encode("cp1252")])) == "a" * 5000 + TEXT


def test_empty_data_is_empty_text():
    assert decode(b"") == ""


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (random.Random(0).randbytes(3000), "binary"),
        (random.Random(0).randbytes(3000).replace(b"\0", b""), "binary"),
        (bytes(100), "binary"),
        (b"%PDF-1.7 text", "PDF"),
        (b"PK\x03\x04word/", "Word"),
        (gzip.compress(b"text"), "gzip"),
        (TEXT.encode("utf-16")[:-1], "damaged UTF-16"),
    ],
    ids=range(7),
)
def test_other_data_is_refused_by_name(data, cause):
    with pytest.raises(SlopError, match=cause):
        decode(data)
