"""An operator's certificate over time: its expiry, and its renewal without breaking invites."""

import datetime
import os
import stat
from collections import deque
from collections.abc import Callable
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from gameod.errors import ServiceError, explained
from gameod.runtime.driver import note, warn
from gameod.runtime.files.versioned import VersionedFile
from gameod.runtime.tls.certificates import rollover
from gameod.runtime.tls.identity import Identity, read_identity

EXPIRY_WARNING = datetime.timedelta(days=14)
"""Tools that renew do so about 30 days ahead, so by now they have failed for a while."""
MAX_RECENT_KEYS = 3
"""Beside the key that the daemon started with. Each makes every handshake about 2 kB longer."""


class _History(VersionedFile):
    """The file of the certificates that this server has shown."""

    certificates: list[str]
    """In PEM form."""


class OperatorCertificate:
    """`--certificate` and `--key`. `identity` has what older invites need after its chain."""

    def __init__(self, chain_file: Path, key_file: Path, state: Path) -> None:
        self._chain_file, self._key_file, self._state = chain_file, key_file, state
        self.identity = self._with_history(read_identity(chain_file, key_file), earlier=[])
        self._first = self.identity
        self._recent: deque[Identity] = deque(maxlen=MAX_RECENT_KEYS)
        if os.name == "posix" and key_file.stat().st_mode & stat.S_IROTH:
            warn(f"every user may read the key {key_file}: run chmod o-r on it")

    @property
    def expiry(self) -> datetime.datetime:
        return self.identity.certificate.not_valid_after_utc

    def warn_of_expiry(self) -> None:
        left = self.expiry - datetime.datetime.now(datetime.UTC)
        if left < EXPIRY_WARNING:
            verb = "expires" if left.total_seconds() > 0 else "expired"
            when = f"{verb} on {self.expiry:%Y-%m-%d at %H:%M} UTC"
            warn(f"the certificate {self._chain_file} {when}: renew it, and send SIGHUP")

    def reload(self, show: Callable[[Identity], None]) -> None:
        """The first key always vouches for a new one, since mirrors and directories name it."""
        try:
            read = read_identity(self._chain_file, self._key_file)
            renewed = self._with_history(read, earlier=[self._first, *self._recent])
            show(renewed)
        except ServiceError as error:
            warn(f"keeping the certificate that is in use: {error}")
            return
        if renewed.certificate != self.identity.certificate:
            note(f"now using the renewed {self._chain_file}, with the key {renewed.fingerprint}")
        if renewed.fingerprint != self.identity.fingerprint:
            self._recent.append(renewed)
        self.identity = renewed
        self.warn_of_expiry()

    def _with_history(self, identity: Identity, earlier: list[Identity]) -> Identity:
        """The history of a key is its first certificate, and the rollovers to it."""
        path = self._history_file(identity)
        kept = self._read_history(path)
        history = kept or [identity.certificate]
        for old in earlier:
            old_first = (self._read_history(self._history_file(old)) or [old.certificate])[0]
            if old.fingerprint != identity.fingerprint and old_first not in history:
                history = [*history, old_first, rollover(old_first, old.key, identity.certificate)]
        if history != kept:
            try:
                _History(1, [_pem(each).decode() for each in history]).write(path)
            except OSError as error:
                warn(f"cannot write {path}: {error.strerror}; a restart may break invites")
        extras = [_pem(each) for each in history if each != identity.certificate]
        return Identity(b"\n".join([identity.chain, *extras]), identity.key)

    def _history_file(self, identity: Identity) -> Path:
        return self._state / "certificates" / f"{identity.fingerprint}.json"

    def _read_history(self, path: Path) -> list[x509.Certificate]:
        with explained(f"cannot read {path}"):
            texts = _History.read(path).certificates if path.exists() else []
        try:
            return [x509.load_pem_x509_certificate(text.encode()) for text in texts]
        except ValueError as error:
            raise ServiceError(f"{path} is damaged; delete it") from error


def _pem(certificate: x509.Certificate) -> bytes:
    return certificate.public_bytes(Encoding.PEM)
