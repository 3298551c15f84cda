"""Cuts a TCP stream into packets: 0x3F, a command, a length, the content, a time, and 0xA5."""

import re
import struct

_HEADER, _TRAILER = struct.Struct("<BBI"), struct.Struct("<qB")
_END = 0xA5
# 0x6D calls a function. The other commands, such as the heartbeat, need no answer and are passed over.
_START = re.compile(re.escape(bytes((0x3F, 0x6D))))
_LONGEST = 100_000  # bytes of content; with both hands and the body, the app sends about 20,000


class Packets:
    """After bytes that are no packet, it goes on with the next that is."""

    def __init__(self) -> None:
        self._pending = b""

    def feed(self, received: bytes) -> list[bytes]:
        """The content of each function call that these bytes complete."""
        stream, contents, index = self._pending + received, [], 0
        while found := _START.search(stream, index):
            index = found.start()
            if len(stream) - index < _HEADER.size:
                break
            size = _HEADER.unpack_from(stream, index)[2]
            end = index + _HEADER.size + size + _TRAILER.size
            if size <= _LONGEST and end > len(stream):
                break
            if size <= _LONGEST and stream[end - 1] == _END:
                contents.append(stream[index + _HEADER.size : end - _TRAILER.size])
                index = end
            else:
                index += 1
        else:
            index = max(index, len(stream) - 1)  # the last byte may begin a packet
        self._pending = stream[index:]
        return contents
