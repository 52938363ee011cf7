"""A server's certificate and key: its own, kept in its state folder, or the operator's."""

import contextlib
import secrets
import shutil
import tempfile
from pathlib import Path

from attrs import field, frozen
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from gameod.errors import ServiceError, explained
from gameod.runtime.files.private import write_private
from gameod.runtime.files.versioned import VersionedFile
from gameod.runtime.tls.certificates import fingerprint, lasting_certificate, proven_fingerprints

_CERTIFICATE, _KEY, _FORMAT = "certificate.pem", "key.pem", "format.json"


@frozen
class Identity:
    """Both are PEM. `chain` starts with the server's own certificate."""

    chain: bytes
    key: bytes = field(repr=False)

    @property
    def certificate(self) -> x509.Certificate:
        return x509.load_pem_x509_certificates(self.chain)[0]

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.certificate)

    @property
    def fingerprints(self) -> list[str]:
        """The present one, and then all that invites from before a renewal may have."""
        own, *others = x509.load_pem_x509_certificates(self.chain)
        return [self.fingerprint, *sorted(proven_fingerprints(own, others) - {self.fingerprint})]


def new_identity() -> Identity:
    """A new key, with a self-signed certificate."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string(f"CN=gameod {secrets.token_hex(8)}")
    certificate = lasting_certificate(name, key.public_key(), name, key)
    pem = serialization.Encoding.PEM
    return Identity(
        certificate.public_bytes(pem),
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
    )


def read_identity(chain_file: Path, key_file: Path) -> Identity:
    with explained(f"cannot read {chain_file}"):
        chain = chain_file.read_bytes()
    with explained(f"cannot read {key_file}"):
        identity = Identity(chain, key_file.read_bytes())
    try:
        certified = identity.certificate.public_key()
    except (ValueError, UnsupportedAlgorithm) as error:
        raise ServiceError(f"{chain_file} is not a certificate in PEM form") from error
    try:
        key = serialization.load_pem_private_key(identity.key, password=None)
    except TypeError as error:
        raise ServiceError(f"{key_file} has a passphrase; give a key without one") from error
    except (ValueError, UnsupportedAlgorithm) as error:
        raise ServiceError(f"{key_file} is not a private key in PEM form") from error
    if key.public_key() != certified:
        raise ServiceError(f"{key_file} is not the key of the first certificate in {chain_file}")
    return identity


def kept_identity(state: Path) -> Identity:
    """The identity in this state folder, made if there is none."""
    folder = state / "identity"
    with explained(f"cannot keep a certificate in {state}"):
        if not (folder.exists() and any(folder.iterdir())):
            _create(folder)
    with explained(f"cannot read {folder / _FORMAT}"):
        VersionedFile.read(folder / _FORMAT)
    return read_identity(folder / _CERTIFICATE, folder / _KEY)


def _create(folder: Path) -> None:
    """The folder appears whole, by a rename, which only the first of several servers can do."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=folder.parent))
    identity = new_identity()
    files = {_CERTIFICATE: identity.chain, _KEY: identity.key, _FORMAT: VersionedFile(1).encoded()}
    try:
        for name, content in files.items():
            write_private(draft / name, content)
        with contextlib.suppress(OSError):  # Windows renames onto no folder, even an empty one
            folder.rmdir()
        draft.rename(folder)
    except OSError:
        shutil.rmtree(draft, ignore_errors=True)
        if not (folder / _KEY).exists():
            raise
