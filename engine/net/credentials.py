"""How a host and its guests know each other.

A guest's first packet carries a ticket that is made from the secret. A host checks that with one
hash, and so spends no handshake and no memory on a stranger. An eavesdropper can copy a ticket, so
the guest sends the secret itself too, encrypted, once it has checked the host's certificate.
"""

import hmac
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.hashes import SHA256

from stepframe.engine.net.invitation import FINGERPRINT_BYTES

TICKET_MARK = b"sf1"


def new_certificate() -> tuple[x509.Certificate, Ed25519PrivateKey]:
    """It lasts as long as its host, and is never written down. Its dates are not checked."""
    key = Ed25519PrivateKey.generate()
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "stepframe")])
    builder = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=1,
        not_valid_before=datetime(2000, 1, 1, tzinfo=UTC),
        not_valid_after=datetime(9999, 12, 31, tzinfo=UTC),
    )
    return builder.sign(key, None), key


def fingerprint(certificate: x509.Certificate) -> bytes:
    return certificate.fingerprint(SHA256())[:FINGERPRINT_BYTES]


def ticket(secret: bytes, caller: bytes) -> bytes:
    """For the token of QUIC's first packet. `caller` is the guest's connection id."""
    return TICKET_MARK + hmac.digest(secret, caller, "sha256")[:16]


def refusal(caller: bytes) -> bytes:
    """The answer to a wrong ticket. No QUIC packet begins with 0, so this gets no answer itself."""
    return b"\0" + TICKET_MARK + caller
