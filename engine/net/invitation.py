"""An invitation, as in "stepframe/192.168.1.20/7777/" and 64 letters and digits.

It has nothing that a shell would read as its own. A CRC covers all of it, so a slip in copying is
reported as that, and never sends a packet to some other address.
"""

import base64
import re
import zlib
from dataclasses import dataclass, field

from stepframe.engine import checks
from stepframe.engine.errors import BadValueError
from stepframe.engine.net.addresses import Place, is_destination

FINGERPRINT_BYTES, SECRET_BYTES = 19, 16

_VERSION = 1
_CRC_BYTES = 4
_LONGEST = 1000
_FORM = re.compile(r"stepframe/([a-z0-9.:-]+)/([0-9]{1,5})/([a-z2-7]{64})(?![a-z0-9])")
_AGAIN = "Copy the whole of it again from the host."


@dataclass(frozen=True)
class Invitation:
    place: Place
    fingerprint: bytes
    """The start of the SHA-256 of the host's certificate, by which a guest knows the host."""
    secret: bytes = field(repr=False)
    """By which the host knows a guest."""

    def text(self) -> str:
        head = f"stepframe/{self.place.address}/{self.place.port}/"
        body = bytes([_VERSION]) + self.fingerprint + self.secret
        return head + base64.b32encode(body + _crc(head, body)).decode().lower()

    @staticmethod
    def read(text: str) -> "Invitation":
        """Spaces, line breaks, capitals and quotes that it gained on its way do no harm.

        No error repeats the text, which may hold most of a secret.
        """
        joined = "".join(checks.instance(text, str, "An invitation")[:_LONGEST].split()).lower()
        if "stepframe/" not in joined:
            raise BadValueError(
                f"That is not an invitation, or it is damaged: one begins with 'stepframe/'. {_AGAIN}"
            )
        match = _FORM.search(joined)
        if match is None:
            raise BadValueError(f"The invitation is damaged: it is not whole. {_AGAIN}")
        code = base64.b32decode(match[3], casefold=True)
        body, crc = code[:-_CRC_BYTES], code[-_CRC_BYTES:]
        if crc != _crc(joined[match.start() : match.start(3)], body):
            raise BadValueError(f"The invitation is damaged: part of it has changed. {_AGAIN}")
        if body[0] != _VERSION:
            raise BadValueError(
                "The invitation is from another version of Stepframe. Use the same as the host."
            )
        place = Place(match[1], int(match[2]))
        if not is_destination(place.address) or not 0 < place.port <= 0xFFFF:
            raise BadValueError(f"The invitation names {place}, where no host can be. {_AGAIN}")
        return Invitation(place, body[1:-SECRET_BYTES], body[-SECRET_BYTES:])


def _crc(head: str, body: bytes) -> bytes:
    return zlib.crc32(head.encode() + body).to_bytes(_CRC_BYTES, "little")
