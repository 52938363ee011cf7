"""The options that say where etcd is, and how a directory and etcd know each other."""

import argparse
from pathlib import Path
from urllib.parse import urlsplit

from attrs import field, frozen
from cryptography import x509
from OpenSSL import crypto
from twisted.internet.ssl import Certificate

from gameod.daemons.common import daemon
from gameod.errors import explained
from gameod.net.address import Address
from gameod.runtime import arguments
from gameod.runtime.tls.identity import Identity, read_identity

DEFAULT_PORT = 2379
DEFAULT_PREFIX = "gameod/"


@frozen(kw_only=True)
class Access:
    """The credentials with which a directory uses etcd."""

    authorities: tuple[Certificate, ...] = ()
    """If none, the system's."""
    identity: Identity | None = None
    user: str = ""
    password: str = field(default="", repr=False)
    compact: bool = True


@arguments.argument
def _url(text: str) -> str:
    if "@" in text:  # not repeated, since it may hold a password
        raise ValueError("give etcd's user with --etcd-user and --etcd-password-file, not in a URL")
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        place = Address(Address.parse(parts.netloc).host, parts.port or DEFAULT_PORT)
        if parts.scheme in ("http", "https") and not parts.path.strip("/"):
            return f"{parts.scheme}://{place}"
    except ValueError:
        pass
    raise ValueError(f"{text!r} is not the URL of one member, such as https://etcd1:2379")


@arguments.argument
def _authorities(path: str) -> tuple[Certificate, ...]:
    with explained(f"cannot read {path}"):
        data = Path(path).read_bytes()
    try:
        found = x509.load_pem_x509_certificates(data)
    except ValueError:
        raise ValueError(f"{path} is not a certificate in PEM form") from None
    return tuple(Certificate(crypto.X509.from_cryptography(each)) for each in found)  # type: ignore[no-untyped-call]


def add_options(parser: daemon.DaemonParser) -> None:
    option, path = parser.option, arguments.path
    option("--etcd", "URL", "share the list there; each member", type=_url, action="append")
    option("--etcd-prefix", "TEXT", "of the keys", default=DEFAULT_PREFIX)
    option("--etcd-ca", "PEM", "vouches for etcd, in place of the system's", type=_authorities)
    option("--etcd-certificate", "PEM", "shown to etcd", type=path)
    option("--etcd-key", "PEM", "the key of --etcd-certificate", type=path)
    option("--etcd-user", "NAME", "one of etcd's users")
    option("--etcd-password-file", "FILE", "that user's", type=arguments.password_file)
    about = "leave etcd's history to its own --auto-compaction-retention"
    parser.add_argument("--no-etcd-compaction", action="store_true", help=about)


def from_options(args: argparse.Namespace) -> Access:
    """Raises ValueError or ServiceError."""
    tls = args.etcd_ca or args.etcd_certificate
    if bool(args.etcd_certificate) != bool(args.etcd_key):
        raise ValueError("--etcd-certificate and --etcd-key go together")
    if bool(args.etcd_user) != bool(args.etcd_password_file):
        raise ValueError("--etcd-user and --etcd-password-file go together")
    if not args.etcd and (tls or args.etcd_user):
        raise ValueError("say where etcd is, with --etcd URL")
    for url in args.etcd or ():
        plain = url.removeprefix("http://")
        if plain != url and (tls or (args.etcd_user and not Address.parse(plain).is_loopback)):
            raise ValueError(f"{url} has no TLS, which a password or certificate needs: use https")
    return Access(
        authorities=args.etcd_ca or (),
        identity=args.etcd_key and read_identity(args.etcd_certificate, args.etcd_key),
        user=args.etcd_user or "",
        password=args.etcd_password_file or "",
        compact=not args.no_etcd_compaction,
    )
