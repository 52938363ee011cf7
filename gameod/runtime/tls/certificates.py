"""The fingerprints by which a server is known, and how they outlast a certificate's renewal.

A fingerprint is the SHA-256 of a public key, or in older invites of a whole certificate. After its
chain a server may send more certificates, which let it answer to fingerprints from before:

- an earlier certificate of the same key;
- a certificate of an earlier key, with a *rollover* certificate: the present key, signed by that.
"""

import datetime
import hashlib
from collections.abc import Sequence
from typing import Any

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ed448, ed25519

MAX_CHAIN = 24
"""Certificates that a client looks at, since each rollover costs it a signature's check."""
_ROLLOVER = x509.Name.from_rfc4514_string("CN=gameod key rollover")
_UNUSABLE = ValueError, TypeError, UnsupportedAlgorithm, InvalidSignature


def fingerprint(certificate: x509.Certificate) -> str:
    key = certificate.public_key().public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    return hashlib.sha256(key).hexdigest()


def lasting_certificate(
    subject: x509.Name, public_key: Any, issuer: x509.Name, signing_key: Any
) -> x509.Certificate:
    """Clients know it by a fingerprint, so it never expires."""
    edwards = isinstance(signing_key, ed25519.Ed25519PrivateKey | ed448.Ed448PrivateKey)
    return x509.CertificateBuilder(
        issuer_name=issuer,
        subject_name=subject,
        public_key=public_key,
        serial_number=x509.random_serial_number(),
        not_valid_before=datetime.datetime(2000, 1, 1),
        not_valid_after=datetime.datetime(9999, 12, 31, 23, 59, 59),
    ).sign(signing_key, None if edwards else hashes.SHA256())


def rollover(old: x509.Certificate, old_key: bytes, new: x509.Certificate) -> x509.Certificate:
    signing_key = serialization.load_pem_private_key(old_key, password=None)
    return lasting_certificate(_ROLLOVER, new.public_key(), old.subject, signing_key)


def proven_fingerprints(own: x509.Certificate, others: Sequence[x509.Certificate]) -> set[str]:
    """All that a server may go by, once it has proved that it holds the key of `own`."""
    key, chain = fingerprint(own), [own, *others[:MAX_CHAIN]]
    keys = {each: _readable_fingerprint(each) for each in chain}
    rollovers = [each for each in chain if keys[each] == key and _is_rollover(each)]
    held = {key} | {keys[old] for old in chain if any(_signed(old, each) for each in rollovers)}
    return held | {each.fingerprint(hashes.SHA256()).hex() for each in chain if keys[each] in held}


def _readable_fingerprint(certificate: x509.Certificate) -> str:
    try:
        return fingerprint(certificate)
    except _UNUSABLE:
        return ""


def _is_rollover(certificate: x509.Certificate) -> bool:
    """By its name alone, or a CA's key would pass for that of every server that it certifies."""
    try:
        return certificate.subject == _ROLLOVER
    except _UNUSABLE:
        return False


def _signed(issuer: x509.Certificate, certificate: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(issuer)
    except _UNUSABLE:
        return False
    return True
