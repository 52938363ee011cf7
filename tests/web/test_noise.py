"""The server's half of the handshake, against an independent implementation of Noise."""

import datetime
import hashlib
import json

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519
from hypothesis import given, settings
from hypothesis import strategies as st

from gameod.errors import ServiceError
from gameod.net.message import Malformed
from gameod.runtime.tls.identity import Identity, new_identity
from gameod.web.noise import Responder
from tests.web.raw_browser import binding_of, initiator

IDENTITY = new_identity()
RESPONDER = Responder(IDENTITY)
ROUTES = [("b.example", 7460, "b" * 64)]


def identity_with(key, host="127.0.0.1"):
    name, now = x509.Name.from_rfc4514_string(f"CN={host}"), datetime.datetime.now(datetime.UTC)
    day = datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    is_edwards = isinstance(key, ed25519.Ed25519PrivateKey | ed448.Ed448PrivateKey)
    pem = serialization.Encoding.PEM
    return Identity(
        builder.sign(key, None if is_edwards else hashes.SHA256()).public_bytes(pem),
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
    )


def shake_hands():
    noise = initiator()
    state = noise.noise_protocol.handshake_state
    session = RESPONDER.answer(bytes(noise.write_message()), ROUTES)
    payload = json.loads(noise.read_message(session.answer))
    return noise, session, payload, state.rs.public_bytes


def test_the_answer_proves_the_key_that_the_fingerprint_names():
    _, _, payload, static_key = shake_hands()
    key = bytes.fromhex(payload["key"])
    assert hashlib.sha256(key).hexdigest() == IDENTITY.fingerprint
    signed = b"gameod noise static key " + static_key
    signature = bytes.fromhex(payload["signature"])
    serialization.load_der_public_key(key).verify(signature, signed, ec.ECDSA(hashes.SHA256()))
    assert payload["routes"] == [list(route) for route in ROUTES]


def test_both_ends_have_one_binding_which_is_new_each_time():
    (noise, session, payload, _), (_, other, _, _) = shake_hands(), shake_hands()
    assert session.binding == binding_of(noise, payload) != other.binding


@settings(max_examples=20)
@given(st.lists(st.tuples(st.booleans(), st.binary(max_size=200)), max_size=10))
def test_messages_pass_both_ways(messages):
    noise, session, _, _ = shake_hands()
    for to_server, data in messages:
        if to_server:
            assert session.receiving.decrypt(noise.encrypt(data)) == data
        else:
            assert noise.decrypt(session.sending.encrypt(data)) == data


def test_a_message_is_taken_only_once():
    noise, session, _, _ = shake_hands()
    sealed = noise.encrypt(b"hello")
    session.receiving.decrypt(sealed)
    with pytest.raises(Malformed):
        session.receiving.decrypt(sealed)


@pytest.mark.parametrize("first", [b"", b"x" * 31, b"x" * 33, bytes(32)])
def test_a_bad_first_message_is_refused(first):
    with pytest.raises(Malformed):
        RESPONDER.answer(first, [])


def test_a_key_that_no_browser_can_check_is_refused_at_the_start():
    with pytest.raises(ServiceError, match="P-256, P-384, Ed25519 or RSA"):
        Responder(identity_with(ed448.Ed448PrivateKey.generate()))
