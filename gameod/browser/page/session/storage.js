// The player's key and settings, in the page's own origin, where the game's code cannot read them.
// Where the user has blocked storage, both last for one visit.
import { bytesToHex, concatBytes, ed25519, hexToBytes, randomBytes } from "./crypto.js";

const PREFIX = "gameod/1/"; // 1 is the format's version
const PURPOSE = new TextEncoder().encode("gameod player "); // as in gameod/net/player_key.py

function read(name) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + name));
  } catch {
    return null;
  }
}

function write(name, value) {
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch (error) {
    console.warn(`${name} will not be kept: ${error.message}`);
  }
}

export const settings = {
  get: (name, fallback) => read(`settings/${name}`) ?? fallback,
  set: (name, value) => write(`settings/${name}`, value),
};

/** It is made on the first visit. */
export function playerKey() {
  let kept = read("key");
  if (!/^[0-9a-f]{64}$/.test(kept)) {
    kept = bytesToHex(randomBytes(32));
    write("key", kept);
  }
  const seed = hexToBytes(kept);
  return {
    publicKey: ed25519.getPublicKey(seed),
    prove: (binding) => ed25519.sign(concatBytes(PURPOSE, binding), seed),
  };
}
