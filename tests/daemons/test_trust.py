"""What a client has verified is remembered, and outlasts a certificate's renewal."""

import json
import socket

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key

from gameod.daemons.local import LocalMirrors
from gameod.daemons.storage.certificate_renewal import OperatorCertificate
from gameod.net.address import Address
from gameod.runtime.files.user_folder import KnownServers
from gameod.runtime.reactor import steady_reactor
from gameod.runtime.tls.certificates import lasting_certificate, proven_fingerprints, rollover
from gameod.runtime.tls.identity import Identity, kept_identity, new_identity
from tests.connections.test_connection import replace_server, visit
from tests.processes import until
from tests.runtime.nodes import issue

CHANGED = "certificate has changed"
NOT_INVITED = "not the one in the invite"


def certificate_hash(identity):
    """The fingerprint that version 0.1.0 gave."""
    return identity.certificate.fingerprint(hashes.SHA256()).hex()


def reissued(identity, issuer):
    """Another certificate for the same key."""
    old, signer = identity.certificate, load_pem_private_key(issuer.key, None)
    new = lasting_certificate(old.subject, old.public_key(), issuer.certificate.subject, signer)
    return Identity(new.public_bytes(Encoding.PEM), identity.key)


def install(folder, identity):
    (folder / "chain.pem").write_bytes(identity.chain)
    (folder / "key.pem").write_bytes(identity.key)


def started_with(folder, identity):
    install(folder, identity)
    return OperatorCertificate(folder / "chain.pem", folder / "key.pem", folder / "state")


@pytest.mark.parametrize("verified_by", ["invite", "authority", "first use"])
def test_another_server_at_a_verified_address_is_refused_under_any_spelling(
    network, authority, verified_by
):
    identity = issue("localhost", authority if verified_by == "authority" else None)
    _driver, port = network.server(identity, password="sesame")
    fingerprint = identity.fingerprint if verified_by == "invite" else ""
    assert visit(Address("localhost", port, fingerprint=fingerprint), password="sesame") is None
    network.stop()
    impostor = network.recorder()
    impostor.driver.listen(issue("localhost"), port, "127.0.0.1")
    for host in "localhost", "LocalHost", "127.0.0.1", "127.1", "[::ffff:127.0.0.1]":
        assert CHANGED in visit(f"{host}:{port}", password="sesame"), host
    assert impostor.data == {}


def test_invites_old_and_new_outlast_a_renewal_with_the_same_key(network, authority, tmp_path):
    old = issue("localhost", authority)
    driver, port = network.server(started_with(tmp_path, old).identity)
    renewed = reissued(old, authority)
    replace_server(network, driver, port, started_with(tmp_path, renewed).identity)
    for fingerprint in old.fingerprint, certificate_hash(old), certificate_hash(renewed):
        assert visit(Address("localhost", port, fingerprint=fingerprint)) is None


def test_a_server_that_the_first_release_knew_is_then_known_by_its_key(network, home):
    old = issue("localhost")
    driver, port = network.server(old)
    home.mkdir()
    stored = {"version": 1, "servers": {f"127.0.0.1:{port}": certificate_hash(old)}}
    (home / "known_servers.json").write_text(json.dumps(stored))
    driver = replace_server(network, driver, port, new_identity())
    assert CHANGED in visit(f"localhost:{port}")
    driver = replace_server(network, driver, port, old)
    assert visit(f"127.0.0.1:{port}") is None
    replace_server(network, driver, port, reissued(old, old))
    assert visit(f"127.0.0.1:{port}") is None


def test_a_running_server_takes_a_new_key_and_keeps_its_invites_and_its_ca(
    network, authority, tmp_path
):
    first, second, third = (issue("localhost", authority) for _ in range(3))
    certificate = started_with(tmp_path, first)
    driver, port = network.server(certificate.identity)
    for renewed in second, third:
        install(tmp_path, renewed)
        certificate.reload(driver.answering.show)
    assert visit(Address("localhost", port, fingerprint=third.fingerprint)) is None
    replace_server(network, driver, port, started_with(tmp_path, third).identity)
    for fingerprint in first.fingerprint, certificate_hash(first), second.fingerprint:
        assert visit(Address("localhost", port, fingerprint=fingerprint)) is None
    assert NOT_INVITED in visit(Address("localhost", port, fingerprint=authority.fingerprint))
    KnownServers()[f"localhost:{port}"] = "0" * 64
    assert visit(f"localhost:{port}") is None


def test_showing_anothers_certificates_proves_nothing(network):
    old, victim, impostor = new_identity(), new_identity(), new_identity()
    copied = rollover(old.certificate, old.key, victim.certificate)
    forged = rollover(victim.certificate, impostor.key, impostor.certificate)
    extras = [old.certificate, victim.certificate, copied, forged]
    own = {
        impostor.fingerprint,
        certificate_hash(impostor),
        forged.fingerprint(hashes.SHA256()).hex(),
    }
    assert proven_fingerprints(impostor.certificate, extras) == own
    chain = impostor.chain + b"".join(each.public_bytes(Encoding.PEM) for each in extras)
    port = network.server(Identity(chain, impostor.key))[1]
    assert NOT_INVITED in visit(Address("localhost", port, fingerprint=victim.fingerprint))


def test_a_name_with_an_underscore_is_dialled_and_remembered(network, monkeypatch):
    def resolve(host, port, *_):
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port))]

    monkeypatch.setattr(steady_reactor().nameResolver, "_getaddrinfo", resolve)
    port = network.server()[1]
    assert visit(f"game_server_1:{port}") is None
    assert f"game_server_1:{port}" in KnownServers()


def test_a_programs_own_servers_are_not_remembered():
    with LocalMirrors(content="none") as mirrors:
        until(mirrors.ready)
        assert visit(mirrors.addresses[0]) is None
    assert KnownServers() == {}


def test_an_emptied_identity_folder_gets_a_new_identity(tmp_path):
    (tmp_path / "identity").mkdir()
    assert kept_identity(tmp_path) == kept_identity(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["identity"]
