"""The page's half of the handshake, under Node.js: whom it believes, and whom it does not."""

import json
import shutil
import subprocess

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from noise.connection import Keypair, NoiseConnection

from gameod.web.noise import Responder
from gameod.web.site import BROWSER
from gameod.web.tools import Node
from tests.web.raw_browser import initiator
from tests.web.test_noise import identity_with

pytestmark = pytest.mark.slow

DIALLER = """
import { createInterface } from "node:readline";
import { bytesToHex, hexToBytes } from "./crypto.js";
import { Initiator, authenticate } from "./noise.js";

let initiator;
for await (const line of createInterface(process.stdin)) {
  if (!line) {
    initiator = new Initiator();
    console.log(bytesToHex(initiator.firstMessage()));
    continue;
  }
  const session = initiator.readAnswer(hexToBytes(line));
  const greeting = bytesToHex(session.sending.encrypt(new TextEncoder().encode("hello")));
  const verdict = await authenticate(session).then(
    ({ fingerprint, binding }) => ({ fingerprint, binding: bytesToHex(binding) }),
    (error) => ({ refusal: error.message }),
  );
  console.log(JSON.stringify({ greeting, ...verdict }));
}
"""
KEYS = {
    "P-256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "P-384": lambda: ec.generate_private_key(ec.SECP384R1()),
    "Ed25519": ed25519.Ed25519PrivateKey.generate,
    "RSA": lambda: rsa.generate_private_key(65537, 2048),
}


@pytest.fixture(scope="module")
def ask(runtime, tmp_path_factory):
    """Gives the dialler a line, and returns its answer. An empty one begins a handshake."""
    folder = tmp_path_factory.mktemp("page")
    shutil.copy(BROWSER / "page/session/noise.js", folder)
    (folder / "crypto.js").write_bytes(runtime.crypto)
    (folder / "package.json").write_text('{"type": "module"}')
    (folder / "dialler.js").write_text(DIALLER)
    command, pipe = [*Node(runtime.folder / "node").node, "dialler.js"], subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, text=True) as node:

        def ask(line=""):
            print(line, file=node.stdin, flush=True)
            return node.stdout.readline()

        yield ask


@pytest.mark.parametrize("kind", KEYS)
def test_each_kind_of_key_is_known_by_its_fingerprint(ask, kind):
    identity = identity_with(KEYS[kind]())
    session = Responder(identity).answer(bytes.fromhex(ask()), [])
    found = json.loads(ask(session.answer.hex()))
    assert (found["fingerprint"], found["binding"]) == (identity.fingerprint, session.binding.hex())
    assert session.receiving.decrypt(bytes.fromhex(found["greeting"])) == b"hello"


@pytest.mark.parametrize("kind", KEYS)
def test_another_server_cannot_pass_with_a_copy_of_the_payload(ask, kind):
    """It is the independent implementation, so this checks the page's ciphers against that too."""
    genuine = initiator()
    session = Responder(identity_with(KEYS[kind]())).answer(bytes(genuine.write_message()), [])
    payload = bytes(genuine.read_message(session.answer))

    other = NoiseConnection.from_name(b"Noise_NX_25519_ChaChaPoly_SHA256")
    other.set_as_responder()
    other.set_prologue(b"gameod web 1")
    other.set_keypair_from_private_bytes(Keypair.STATIC, bytes(range(32)))
    other.start_handshake()
    other.read_message(bytes.fromhex(ask()))
    found = json.loads(ask(other.write_message(payload).hex()))
    assert other.decrypt(bytes.fromhex(found["greeting"])) == b"hello"
    assert found["refusal"] == "it has not proved that it holds its key"
