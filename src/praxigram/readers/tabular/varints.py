"""The whole numbers of Protocol Buffers and of Thrift's compact protocol."""

from io import BytesIO


def read_varint(stream: BytesIO) -> int:
    """Read an unsigned LEB128 number of up to 64 bits. One cut short raises `IndexError`.

    >>> read_varint(BytesIO(bytes([0x96, 0x01])))
    150
    """
    number = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        number |= byte % 128 << shift
        if byte < 128:
            return number
    raise ValueError("a number has no end")
