"""Messages on a stream of bytes: each is its length, in four bytes, and then its content."""

from collections import deque

_LENGTH_BYTES = 4


class TooLargeError(Exception):
    """A peer has announced a message beyond the limit. It has sent none of it yet."""


class Outbox:
    """Hands out a large message a little at a time, with no copy of the whole."""

    def __init__(self) -> None:
        self._parts: deque[memoryview] = deque()
        self.size = 0

    def put(self, message: bytes) -> None:
        self._parts.append(memoryview(len(message).to_bytes(_LENGTH_BYTES, "big")))
        self._parts.append(memoryview(bytes(message)))
        self.size += _LENGTH_BYTES + len(message)

    def take(self, most: int) -> bytes:
        taken = bytearray()
        while self._parts and len(taken) < most:
            part, room = self._parts.popleft(), most - len(taken)
            taken += part[:room]
            if len(part) > room:
                self._parts.appendleft(part[room:])
        self.size -= len(taken)
        return bytes(taken)


class Inbox:
    """It holds only what has arrived, whatever length a peer announces."""

    def __init__(self) -> None:
        self._data = bytearray()

    def put(self, data: bytes) -> None:
        self._data += data

    def take(self, largest: int) -> bytes | None:
        """The next message, if it is whole."""
        if len(self._data) < _LENGTH_BYTES:
            return None
        length = int.from_bytes(self._data[:_LENGTH_BYTES], "big")
        if length > largest:
            raise TooLargeError(f"a message of {length:,} bytes, where the most is {largest:,}")
        end = _LENGTH_BYTES + length
        if len(self._data) < end:
            return None
        with memoryview(self._data) as view:
            message = bytes(view[_LENGTH_BYTES:end])
        del self._data[:end]
        return message
