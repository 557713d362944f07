"""Members of zip archives, unpacked in memory and within the limits."""

import io
import struct
import zipfile
import zlib
from pathlib import Path

from praxigram.errors import InputError
from praxigram.readers.tabular import content, limits

_MAGIC = b"PK\x03\x04"
_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra field
_ZSTANDARD = 93  # its method number, which zipfile knows only from Python 3.14


def first_member(path: Path) -> str:
    """The name of the member that a zip archive starts with; empty for any other file."""
    head = content.first_bytes(path, 1024)
    if not head.startswith(_MAGIC) or len(head) < _LOCAL_HEADER.size:
        return ""
    length, _ = _LOCAL_HEADER.unpack_from(head)
    return head[_LOCAL_HEADER.size :][:length].decode(errors="replace")


class Archive:
    """A zip archive. No member unpacks to more than the size that the archive states for it.

    Attributes
    ----------
    members
        By name. Of several with one name, the last counts.
    """

    def __init__(self, path: Path, name: str) -> None:
        self._name, self._data = name, content.read_bytes(path, name)
        try:
            with zipfile.ZipFile(io.BytesIO(self._data)) as archive:
                self.members = {member.filename: member for member in archive.infolist()}
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError) as error:
            raise self._damaged() from error
        size = sum(member.file_size for member in self.members.values())
        limits.check_size(name, size, limits.unpacked_limit(len(self._data)))

    def read(self, member: str) -> bytes:
        """The bytes of one member."""
        import zstandard

        entry = self.members[member]
        try:
            lengths = _LOCAL_HEADER.unpack_from(self._data, entry.header_offset)
            start = entry.header_offset + _LOCAL_HEADER.size + sum(lengths)
            data = self._data[start : start + entry.compress_size]
            if entry.compress_type == zipfile.ZIP_DEFLATED:
                data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, entry.file_size + 1)
            elif entry.compress_type == _ZSTANDARD:
                stream = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True)
                data = stream.read(entry.file_size + 1)
        except (struct.error, zlib.error, zstandard.ZstdError, OverflowError) as error:
            raise self._damaged() from error
        if len(data) != entry.file_size or zlib.crc32(data) != entry.CRC:
            raise self._damaged()
        return data

    def _damaged(self) -> InputError:
        return InputError(f"{self._name} is a damaged or unfinished zip archive. Copy it again.")
