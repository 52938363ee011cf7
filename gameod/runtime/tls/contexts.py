"""TLS 1.3 for both ends of a stream, and what a finished handshake established."""

import functools
import ssl

import service_identity
from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from OpenSSL import SSL, crypto
from service_identity.cryptography import verify_certificate_hostname, verify_certificate_ip_address
from twisted.internet.interfaces import (
    IOpenSSLClientConnectionCreator,
    IOpenSSLServerConnectionCreator,
)
from zope.interface import implementer

from gameod.errors import ServiceError
from gameod.net.address import numeric
from gameod.net.node import Security
from gameod.runtime.tls.certificates import fingerprint, proven_fingerprints
from gameod.runtime.tls.identity import Identity

_EXPORTER_LABEL = b"EXPORTER-gameod-binding"


def _context() -> SSL.Context:
    context = SSL.Context(SSL.TLS_METHOD)
    context.set_min_proto_version(SSL.TLS1_3_VERSION)
    # A resumed session would skip the certificate, which every stream must show.
    context.set_options(SSL.OP_NO_TICKET)
    context.set_session_cache_mode(SSL.SESS_CACHE_OFF)
    return context


@functools.cache
def _trusting_context() -> SSL.Context:
    """pyOpenSSL finds no roots on Windows or macOS by itself; the standard library does."""
    context = _context()
    store = context.get_cert_store()
    assert store is not None
    for root in ssl.create_default_context().get_ca_certs(binary_form=True):
        store.add_cert(crypto.load_certificate(crypto.FILETYPE_ASN1, root))
    if folder := ssl.get_default_verify_paths().capath:
        context.load_verify_locations(None, folder)
    return context


def _binding(connection: SSL.Connection) -> bytes:
    return connection.export_keying_material(_EXPORTER_LABEL, 32)


@implementer(IOpenSSLServerConnectionCreator)
class Answering:
    """The end that listens."""

    def __init__(self, identity: Identity) -> None:
        self.show(identity)

    def show(self, identity: Identity) -> None:
        """To those who dial from now on."""
        context = _context()
        own, *issuers = x509.load_pem_x509_certificates(identity.chain)
        try:
            context.use_certificate(own)
            for issuer in issuers:
                context.add_extra_chain_cert(issuer)
            context.use_privatekey(load_pem_private_key(identity.key, None))  # type: ignore[arg-type]
        except (SSL.Error, TypeError) as error:
            raise ServiceError(f"TLS cannot use this certificate and key: {error}") from error
        self._context = context

    def serverConnectionForTLS(self, tlsProtocol: object) -> SSL.Connection:
        return SSL.Connection(self._context)

    def security(self, connection: SSL.Connection, host: str) -> Security:
        return Security(_binding(connection), host)


@implementer(IOpenSSLClientConnectionCreator)
class Dialling:
    """The end that dials, for one stream. It accepts any certificate: the node judges it.

    With `http` it says that it will speak that, as a browser does.
    """

    def __init__(self, host: str, http: bool = False) -> None:
        self._http = http
        self._ip = numeric(host)
        self._name = host.rstrip(".").encode("idna")
        self._trusted = True

    def clientConnectionForTLS(self, tlsProtocol: object) -> SSL.Connection:
        connection = SSL.Connection(_trusting_context())
        connection.set_verify(SSL.VERIFY_PEER, self._note_verdict)
        if self._http:
            connection.set_alpn_protos([b"http/1.1"])
        if self._ip is None:
            connection.set_tlsext_host_name(self._name)
        return connection

    def _note_verdict(self, _: object, __: object, error: int, depth: int, ok: int) -> bool:
        self._trusted &= bool(ok)
        return True

    def security(self, connection: SSL.Connection, host: str) -> Security:
        certificate = connection.get_peer_certificate(as_cryptography=True)
        assert certificate is not None
        certified = self._trusted and self._is_named_in(certificate)
        chain = connection.get_peer_cert_chain(as_cryptography=True) or []
        return Security(
            binding=_binding(connection),
            host=host,
            fingerprint=fingerprint(certificate),
            certified=certified,
            aliases=frozenset(proven_fingerprints(certificate, chain[1:])),
        )

    def _is_named_in(self, certificate: x509.Certificate) -> bool:
        try:
            if self._ip is None:
                verify_certificate_hostname(certificate, self._name.decode())
            else:
                verify_certificate_ip_address(certificate, str(self._ip))
        except (service_identity.VerificationError, service_identity.CertificateError, ValueError):
            return False
        return True
