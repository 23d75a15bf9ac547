import codecs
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
    blocks = [data[:1000], *(data[at : at + 7] for at in range(1000, len(data), 7))]
    assert "".join(decode_stream(blocks)) == TEXT * 200


def test_big_endian_marks():
    assert decode(codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be")) == TEXT
    assert decode(codecs.BOM_UTF32_BE + TEXT.encode("utf-32-be")) == TEXT


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    opening = "It was late. " * 30_000
    assert decode((opening + TEXT).encode(encoding)) == opening + TEXT


def test_a_stream_that_changes_its_encoding_is_refused():
    with pytest.raises(SlopError, match="mixes encodings"):
        list(decode_stream([TEXT.encode(), TEXT.encode("cp1252")]))


def test_empty_data_is_empty_text():
    assert decode(b"") == ""


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (random.Random(0).randbytes(3000), "binary"),
        (random.Random(0).randbytes(3000).replace(b"\0", b""), "binary"),
        (bytes(100), "binary"),
        (b"%PDF-1.7 text", "application/pdf"),
        (b"PK\x03\x04word/", "application/zip"),
        (TEXT.encode("utf-16")[:-1], "damaged"),
    ],
    ids=range(6),
)
def test_other_data_is_refused_by_name(data, cause):
    with pytest.raises(SlopError, match=cause):
        decode(data)
