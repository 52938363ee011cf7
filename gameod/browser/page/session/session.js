// Runs the game in its sandbox, and does for it what it cannot be trusted with: dialling, proving
// the player's key, and keeping content.
import { ContentCache } from "./content_cache.js";
import { downloadBundles } from "./downloads.js";
import { Network } from "./network.js";
import { playerKey } from "./storage.js";

export { settings } from "./storage.js";

export const manifest = JSON.parse(document.getElementById("manifest").textContent);
export const link = readLink();

function readLink() {
  // A chat program may have written the # as %23.
  const [, path, escaped = ""] = /^\/*(.*?)\/*(?:%23([0-9a-f]{64}))?$/is.exec(location.pathname);
  let room = path;
  try {
    room = decodeURIComponent(path);
  } catch {
    // The server will say what is wrong with it.
  }
  return {
    host: location.hostname.replace(/^\[|\]$/g, ""),
    port: Number(location.port) || (location.protocol === "https:" ? 443 : 80),
    room: room || "main",
    name: new URLSearchParams(location.search).get("name") ?? "",
    fingerprint: (location.hash.slice(1) || escaped).replace(/:|\W+$/g, "").toLowerCase(),
  };
}

function setStatus(status) {
  document.body.dataset.status = String(status);
}

/**
 * Resolves to an object with `send(message, transfer)` once the worker's screen has started, and
 * rejects with words for the player. `onMessage` is given what that screen sends.
 */
export async function startSession({ container, onProgress, onMessage }) {
  setStatus("loading");
  try {
    checkLink();
    return await start(container, onProgress, onMessage);
  } catch (error) {
    setStatus("closed");
    throw error;
  }
}

function checkLink() {
  if (typeof WebAssembly !== "object" || typeof OffscreenCanvas !== "function") {
    throw new Error("this browser is too old for the game, or has WebAssembly turned off");
  }
  if (link.fingerprint && !/^[0-9a-f]{64}$/.test(link.fingerprint)) {
    throw new Error("the link is cut short or altered: 64 hex digits must follow the #");
  }
  if (link.fingerprint && !manifest.fingerprints.includes(link.fingerprint)) {
    throw new Error("the server's certificate is not the one in the link");
  }
}

async function start(container, onProgress, onMessage) {
  const cache = new ContentCache();
  const [bundles, cached, frame] = await Promise.all([
    downloadBundles(manifest, onProgress),
    manifest.has_content ? cache.load() : new Map(),
    openSandbox(container),
  ]);
  const system = new MessageChannel();
  const screen = new MessageChannel();
  const workerSource = new TextDecoder().decode(bundles.worker.get("worker.js"));
  frame.contentWindow.postMessage({ workerSource }, "*", [system.port2, screen.port2]);

  const key = playerKey();
  const server = { ...link, fingerprints: manifest.fingerprints };
  const network = new Network(server, key, (message) => system.port1.postMessage(message));
  const buffers = Object.values(bundles).map((files) => files.values().next().value.buffer);
  const { publicKey } = key;
  system.port1.postMessage(
    { bundles, cached, manifest: { ...manifest, link }, publicKey },
    buffers,
  );

  // A page that the Back button restores has lost its connections.
  addEventListener("pagehide", () => network.leave());
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

  // See frame_pacer.py.
  const echo = ({ port1 }) => port1.postMessage({ type: "echo" });
  screen.port1.onmessage = ({ data }) => (data?.type === "echo" ? echo(screen) : onMessage(data));
  return new Promise((resolve, reject) => {
    let hasStarted = false;
    const crash = (text) => {
      network.leave();
      setStatus("closed");
      if (hasStarted) onMessage({ type: "crash", text: String(text) });
      reject(new Error(String(text)));
    };
    const handlers = new Map([
      ["echo", () => echo(system)],
      ["dial", (message) => network.dial(message)],
      ["write", (message) => network.write(message)],
      ["close", (message) => network.close(message)],
      ["save", (message) => cache.save(message)],
      ["status", ({ status }) => setStatus(status)],
      ["crash", ({ text }) => crash(text)],
      [
        "started",
        () => {
          hasStarted = true;
          resolve({
            send: (message, transfer = []) => screen.port1.postMessage(message, transfer),
          });
        },
      ],
    ]);
    system.port1.onmessage = ({ data }) => handlers.get(data?.type)?.(data);
    addEventListener(
      "message",
      ({ source, data }) => source === frame.contentWindow && crash(data),
    );
  });
}

function openSandbox(container) {
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts";
  frame.src = manifest.sandbox;
  frame.title = "The game's picture";
  frame.tabIndex = -1;
  Object.assign(frame.style, {
    position: "absolute",
    inset: "0",
    width: "100%",
    height: "100%",
    border: "none",
    pointerEvents: "none",
  });
  container.prepend(frame);
  return new Promise((resolve) => frame.addEventListener("load", () => resolve(frame)));
}
