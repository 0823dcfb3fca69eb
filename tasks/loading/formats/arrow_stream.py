"""An Arrow stream whose batches are weighed before Arrow unpacks them, since it has no limit."""

import io
from struct import unpack_from
from typing import Any

import pyarrow as pa

from ..limits import check_unpacked

# Places in the tables of Arrow's Message.fbs.
_HEADER, _DICTIONARY_DATA, _BUFFERS, _COMPRESSION = 2, 1, 2, 3


class WeighedStream(io.RawIOBase):
    def __init__(self, stream: Any, file_size: int, most: int) -> None:
        self._messages = pa.ipc.MessageReader.open_stream(stream)
        self._current = pa.BufferReader(b"")
        self._file_size, self._most, self._unpacked = file_size, most, 0

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> Any:
        """Arrow asks for one part of one message at a time."""
        if self._current.tell() == self._current.size() and size:
            if (message := next(self._messages, None)) is None:
                return b""
            self._unpacked += _unpacked_size(message)
            check_unpacked(self._unpacked, self._file_size, self._most)
            self._current = pa.BufferReader(message.serialize())
        return self._current.read_buffer(size)


def _unpacked_size(message: Any) -> int:
    """Each compressed buffer starts with its length."""
    if message.type not in ("record batch", "dictionary"):
        return 0
    header = message.metadata.to_pybytes()
    batch = _child(header, unpack_from("<I", header)[0], _HEADER)
    if message.type == "dictionary":
        batch = _child(header, batch, _DICTIONARY_DATA)
    if not _child(header, batch, _COMPRESSION):
        return 0
    buffers = _child(header, batch, _BUFFERS)
    [count] = unpack_from("<I", header, buffers)
    spans = (unpack_from("<qq", header, buffers + 4 + 16 * number) for number in range(count))
    return sum(max(0, unpack_from("<q", message.body, start)[0]) for start, size in spans if size)


def _child(flatbuffer: bytes, table: int, field: int) -> int:
    """Where the field's table or list starts, or 0 if it is absent."""
    index = table - unpack_from("<i", flatbuffer, table)[0]
    if 4 + 2 * field >= unpack_from("<H", flatbuffer, index)[0]:
        return 0
    [offset] = unpack_from("<H", flatbuffer, index + 4 + 2 * field)
    return int(offset and table + offset + unpack_from("<I", flatbuffer, table + offset)[0])
