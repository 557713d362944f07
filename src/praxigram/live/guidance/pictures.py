"""Which kind of picture some bytes are, and whether the file is whole."""

import re
import zlib
from contextlib import suppress

from praxigram.errors import InputError

# SVG is left out because it can carry scripts.
_SIGNATURES = {
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8[79]a",
    "webp": rb"(?s)RIFF....WEBP",
}
# Within compressed data, FF is followed only by 00 or a restart marker, D0 to D7.
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd7\xff]")


def image_kind(image: bytes) -> str:
    """The subtype of its media type."""
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, image):
            return kind
    raise InputError("That is not a PNG, JPEG, GIF or WebP picture. Save it as one of those.")


def check_whole(image: bytes) -> None:
    """Refuse a picture whose blocks do not lead, through some image data, to its end.

    Nothing is decoded. Bytes may follow the end, as in the photographs of many phones.
    """
    walk = {"png": _png, "jpeg": _jpeg, "gif": _gif, "webp": _webp}[image_kind(image)]
    with suppress(IndexError):
        if walk(image):
            return
    raise InputError("That picture is cut short or damaged. Copy or save it again.")


def _png(image: bytes) -> bool:
    at, drawn = 8, False
    while at + 12 <= len(image):
        end = at + 8 + int.from_bytes(image[at : at + 4])
        chunk = image[at + 4 : end]
        if zlib.crc32(chunk).to_bytes(4) != image[end : end + 4]:
            return False
        if chunk[:4] == b"IEND":
            return drawn
        at, drawn = end + 4, drawn or chunk[:4] == b"IDAT"
    return False


def _jpeg(image: bytes) -> bool:
    """Segments are passed over by their length, since one may hold a whole thumbnail."""
    at, drawn = 2, False
    while marker := _JPEG_MARKER.search(image, at):
        if marker[0] == b"\xff\xd9":
            return drawn
        at = marker.end() + int.from_bytes(image[marker.end() : marker.end() + 2])
        drawn |= marker[0] == b"\xff\xda"
    return False


def _gif(image: bytes) -> bool:
    def palette(flags: int) -> int:
        return 3 << ((flags & 7) + 1) if flags & 0x80 else 0

    at, drawn = 13 + palette(image[10]), False
    while image[at] in b"!,":
        if image[at] == ord(","):
            at, drawn = at + 11 + palette(image[at + 9]), True
        else:
            at += 2
        while image[at]:
            at += image[at] + 1
        at += 1
    return drawn and image[at] == ord(";")


def _webp(image: bytes) -> bool:
    return image[12:15] == b"VP8" and 20 < 8 + int.from_bytes(image[4:8], "little") <= len(image)
