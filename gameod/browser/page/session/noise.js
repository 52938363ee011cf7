// The browser's half of Noise_NX_25519_ChaChaPoly_SHA256. gameod/web/noise.py describes it.
import {
  bytesToHex,
  chacha20poly1305,
  concatBytes,
  ed25519,
  hexToBytes,
  hkdf,
  hmac,
  p256,
  p384,
  randomBytes,
  sha256,
  x25519,
} from "./crypto.js";

const ascii = (text) => new TextEncoder().encode(text);
const PROTOCOL_NAME = ascii("Noise_NX_25519_ChaChaPoly_SHA256");
const PROLOGUE = ascii("gameod web 1");
const SIGNED_PREFIX = ascii("gameod noise static key ");
const EMPTY = new Uint8Array();
const KEY_BYTES = 32;
const TAG_BYTES = 16;

// OpenSSL signs in DER, and does not choose the lower of the two forms of a signature.
const ECDSA = { format: "der", lowS: false };
// How each kind of key begins as a SubjectPublicKeyInfo, before the key itself.
const CURVES = [
  ["3059301306072a8648ce3d020106082a8648ce3d030107034200", p256, ECDSA],
  ["3076301006072a8648ce3d020106052b81040022036200", p384, ECDSA],
  ["302a300506032b6570032100", ed25519, { zip215: false }],
];

/** A handshake that failed for a reason which the player can be told. */
export class HandshakeError extends Error {}

class CipherState {
  #key;
  #count = 0n;

  constructor(key) {
    this.#key = key;
  }

  encrypt(plain) {
    return chacha20poly1305(this.#key, this.#nextNonce()).encrypt(plain);
  }

  decrypt(sealed, associated) {
    return chacha20poly1305(this.#key, this.#nextNonce(), associated).decrypt(sealed);
  }

  #nextNonce() {
    const nonce = new Uint8Array(12);
    new DataView(nonce.buffer).setBigUint64(4, this.#count++, true);
    return nonce;
  }
}

export class Initiator {
  #ephemeral = randomBytes(KEY_BYTES);
  #hash = PROTOCOL_NAME;
  #chainingKey = PROTOCOL_NAME;
  #cipher;

  firstMessage() {
    const message = x25519.getPublicKey(this.#ephemeral);
    for (const part of [PROLOGUE, message, EMPTY]) this.#mixHash(part);
    return message;
  }

  /** Returns the two ciphers, the server's static key, its payload, and the handshake's hash. */
  readAnswer(answer) {
    const payloadStart = 2 * KEY_BYTES + TAG_BYTES;
    const theirEphemeral = answer.subarray(0, KEY_BYTES);
    this.#mixHash(theirEphemeral);
    this.#mixKey(theirEphemeral);
    const staticKey = this.#decryptAndHash(answer.subarray(KEY_BYTES, payloadStart));
    this.#mixKey(staticKey);
    const payload = this.#decryptAndHash(answer.subarray(payloadStart));
    const [sending, receiving] = this.#derive(EMPTY).map((key) => new CipherState(key));
    return { sending, receiving, staticKey, payload, hash: this.#hash };
  }

  #mixHash(data) {
    this.#hash = sha256(concatBytes(this.#hash, data));
  }

  #mixKey(theirKey) {
    const [chainingKey, key] = this.#derive(x25519.getSharedSecret(this.#ephemeral, theirKey));
    this.#chainingKey = chainingKey;
    this.#cipher = new CipherState(key);
  }

  #decryptAndHash(sealed) {
    const plain = this.#cipher.decrypt(sealed, this.#hash);
    this.#mixHash(sealed);
    return plain;
  }

  #derive(material) {
    const keys = hkdf(sha256, material, this.#chainingKey, EMPTY, 2 * KEY_BYTES);
    return [keys.slice(0, KEY_BYTES), keys.slice(KEY_BYTES)];
  }
}

/** Checks the answer's payload. Resolves to the server's fingerprint, its routes and the binding. */
export async function authenticate({ staticKey, payload, hash }) {
  const { key, signature, secret, routes } = JSON.parse(new TextDecoder().decode(payload));
  if (!(await isSigned(key, hexToBytes(signature), concatBytes(SIGNED_PREFIX, staticKey)))) {
    throw new HandshakeError("it has not proved that it holds its key");
  }
  return {
    fingerprint: bytesToHex(sha256(hexToBytes(key))),
    binding: hmac(sha256, hexToBytes(secret), hash),
    routes,
  };
}

async function isSigned(keyInHex, signature, message) {
  for (const [prefix, curve, options] of CURVES) {
    if (keyInHex.startsWith(prefix)) {
      return curve.verify(signature, message, hexToBytes(keyInHex.slice(prefix.length)), options);
    }
  }
  if (!crypto.subtle) throw new HandshakeError("its key can be checked only on its https link");
  const rsa = { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("spki", hexToBytes(keyInHex), rsa, false, ["verify"]);
  return crypto.subtle.verify(rsa, key, signature, message);
}
