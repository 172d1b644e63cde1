"""Numbers and strings as bytes, and a reader that trusts nothing in them."""

from stepframe.engine.errors import Error

MOST_TICK = 2**48


class ProtocolError(Error, ValueError):
    """A peer sent what the protocol does not allow. The message ends "The peer sent ..."."""


def number(value: int) -> bytes:
    """Seven bits to a byte, lowest first. The top bit says that more follow."""
    packed = bytearray()
    while value > 0x7F:
        packed.append(value & 0x7F | 0x80)
        value >>= 7
    packed.append(value)
    return bytes(packed)


def sized(data: bytes) -> bytes:
    return number(len(data)) + data


def folded(value: int) -> int:
    """0, -1, 1, -2 become 0, 1, 2, 3, so that a small number of either sign is short."""
    return value * 2 if value >= 0 else -value * 2 - 1


def unfolded(value: int) -> int:
    return value // 2 if value % 2 == 0 else -(value + 1) // 2


class Reader:
    """Each method returns what was asked for, or raises `ProtocolError`."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    @property
    def has_more(self) -> bool:
        return self.at < len(self.data)

    def number(self, most: int) -> int:
        """Only the shortest spelling of a number is allowed."""
        value = shift = 0
        while True:
            if self.at >= len(self.data):
                raise ProtocolError("a message that is cut short")
            byte = self.data[self.at]
            self.at += 1
            value |= (byte & 0x7F) << shift
            if value > most or (shift and not byte) or shift > most.bit_length():
                raise ProtocolError("a number that is out of range")
            if byte < 0x80:
                return value
            shift += 7

    def take(self, count: int) -> bytes:
        if self.at + count > len(self.data):
            raise ProtocolError("a message that is cut short")
        self.at += count
        return self.data[self.at - count : self.at]

    def sized(self, most: int) -> bytes:
        return self.take(self.number(most))

    def text(self, most: int) -> str:
        try:
            return self.sized(most).decode()
        except UnicodeDecodeError:
            raise ProtocolError("text that is not UTF-8") from None

    def finish(self) -> None:
        if self.has_more:
            raise ProtocolError("a message with bytes left over")
