"""The zip file inside a .docx or an .epub, opened without trusting what it says of itself."""

import io
import zipfile
import zlib
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from longform.errors import InputError
from longform.files import LIMIT, MB, MOST_COMPRESSION

MOST_MEMBERS = 10_000
_SMALL = 5 * MB


def refuse_overpacked(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(_SMALL, MOST_COMPRESSION * packed):
        raise InputError(
            f"{path} is compressed by more than the limit of {MOST_COMPRESSION} to 1, which no book is. "
            "If it is one, save it as plain text."
        )


class Archive:
    def __init__(self, path: Path, data: bytes) -> None:
        self.path = path
        self._left = LIMIT
        self._packed = len(data)
        if data.count(b"PK\x01\x02") > MOST_MEMBERS:
            raise InputError(f"{path} holds more than the limit of {MOST_MEMBERS:,} files. Save it as text.")
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise self.damaged(str(error)) from None
        self._members = {info.filename.replace("\\", "/").lower(): info for info in self._zip.infolist()}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._members

    def damaged(self, cause: str) -> InputError:
        return InputError(f"{self.path} is damaged ({cause}). Save it again, or export it as text.")

    def read(self, name: str) -> bytes:
        """Unpack one member. Pictures never are, so only the text counts against the limits."""
        if name not in self:
            raise self.damaged(f"it has no {name}")
        info = self._members[name.lower()]
        if info.file_size > self._left:
            raise InputError(
                f"{self.path} unpacks to more than the limit of {LIMIT / MB:g} MB. Split it or shorten it."
            )
        self._left -= info.file_size
        refuse_overpacked(self.path, self._packed, LIMIT - self._left)
        refuse_overpacked(self.path, info.compress_size, info.file_size)
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self.damaged("it is packed in a way that Word and EPUB do not allow")
        try:
            with self._zip.open(info) as member:
                return member.read(info.file_size + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            raise self.damaged(str(error)) from None

    def xml(self, name: str) -> Element:
        """Parse a member, without the namespaces of tags and attributes, which differ between versions."""
        try:
            root: Element = ElementTree.fromstring(self.read(name))
        except DefusedXmlException:
            raise self.damaged(f"{name} declares XML entities, which are not read") from None
        except (ParseError, LookupError, ValueError) as error:
            raise self.damaged(f"{name}: {error}") from None
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            if element.attrib:
                element.attrib = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
        return root
