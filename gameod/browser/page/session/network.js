// The streams of the worker's node. The worker is not trusted, so the page decides where it may
// dial: only the link's server, and those that a server so reached has named.
import { concatBytes } from "./crypto.js";
import { HandshakeError, Initiator, authenticate } from "./noise.js";

const DATA = 0;
const ROUTES = 1;
const MAX_DATA = 65535 - 16 - 1;
const STREAM_LIMIT = 1 << 20; // as in gameod/net/node.py
const LEFT_THE_PAGE = 4000; // as in gameod/web/websocket.py
const MAX_STREAMS = 64;
const MAX_ROUTES = 1024;

export class Network {
  #tell;
  #key;
  #aliases;
  #routes = new Map(); // the fingerprint of each host and port
  #streams = new Map();

  /**
   * `server` has the link's host and port, and the fingerprints that it goes by, the present first.
   * `tell` is given each message for the worker.
   */
  constructor(server, key, tell) {
    this.#tell = tell;
    this.#key = key;
    this.#aliases = server.fingerprints;
    this.#routes.set(`${server.host} ${server.port}`, server.fingerprints[0]);
  }

  dial({ stream: number, host, port }) {
    const fingerprint = this.#routes.get(`${host} ${port}`);
    if (this.#streams.has(number)) return;
    if (!fingerprint || this.#streams.size >= MAX_STREAMS) {
      const reason = fingerprint ? "too many connections" : "the server has not named it";
      this.#tell({ type: "closed", stream: number, reason });
      return;
    }
    const stream = new Stream(host, port, fingerprint, {
      secured: (security) => this.#secured(number, security),
      routes: (routes) => this.#learn(host, routes),
      received: (data) => this.#tell({ type: "received", stream: number, data }),
      closed: (reason) => {
        this.#streams.delete(number);
        this.#tell({ type: "closed", stream: number, reason });
      },
    });
    this.#streams.set(number, stream);
    stream.open();
  }

  write({ stream, data }) {
    this.#streams.get(stream)?.write(data);
  }

  close({ stream }) {
    this.#streams.get(stream)?.close();
    this.#streams.delete(stream);
  }

  /** The server gives up the seat, unless the page is back within seconds. */
  leave() {
    for (const stream of this.#streams.values()) stream.close(LEFT_THE_PAGE);
    this.#streams.clear();
  }

  #secured(stream, { fingerprint, binding }) {
    const aliases = fingerprint === this.#aliases[0] ? this.#aliases : [];
    const proof = this.#key.prove(binding);
    this.#tell({ type: "secured", stream, fingerprint, aliases, binding, proof });
  }

  // The node takes a contact without a host, or on loopback, to be on its sender's machine.
  #learn(sender, routes) {
    for (const [host, port, fingerprint] of routes) {
      const isLocal = /^(|localhost|127\.[\d.]+|::1)$/.test(host);
      for (const name of isLocal ? [sender, host] : [host]) {
        if (this.#routes.size < MAX_ROUTES) this.#routes.set(`${name} ${port}`, fingerprint);
      }
    }
  }
}

/** A WebSocket to a server that proves `fingerprint`, or else is never used. */
class Stream {
  #url;
  #fingerprint;
  #listener;
  #socket;
  #session;
  #queue = Promise.resolve(); // messages wait here while the handshake is being checked

  constructor(host, port, fingerprint, listener) {
    const scheme = location.protocol === "https:" ? "wss" : "ws";
    const name = host.includes(":") ? `[${host}]` : host;
    this.#url = `${scheme}://${name}:${port}/_/socket/${encodeURIComponent(fingerprint)}`;
    this.#fingerprint = fingerprint;
    this.#listener = listener;
  }

  open() {
    const initiator = new Initiator();
    let reason = "it does not answer browsers";
    try {
      this.#socket = new WebSocket(this.#url);
    } catch {
      this.#fail("no such host");
      return;
    }
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onopen = () => {
      reason = "the connection was lost";
      this.#socket.send(initiator.firstMessage());
    };
    this.#socket.onmessage = ({ data }) => {
      this.#inTurn(() => this.#take(new Uint8Array(data), initiator));
    };
    this.#socket.onclose = () => this.#inTurn(() => this.#fail(reason));
  }

  write(data) {
    if (!this.#session || !(data instanceof Uint8Array)) return;
    for (let start = 0; start < data.length; start += MAX_DATA) {
      const plain = concatBytes(Uint8Array.of(DATA), data.subarray(start, start + MAX_DATA));
      this.#socket.send(this.#session.sending.encrypt(plain));
    }
    if (this.#socket.bufferedAmount > STREAM_LIMIT) {
      this.#fail("the other end does not read what it is sent");
    }
  }

  close(code) {
    this.#listener = this.#session = null;
    this.#socket?.close(code);
  }

  #inTurn(work) {
    this.#queue = this.#queue
      .then(() => this.#listener && work())
      .catch((error) => {
        this.#fail(error instanceof HandshakeError ? error.message : "what it sent is damaged");
      });
  }

  async #take(message, initiator) {
    if (!this.#session) {
      await this.#finishHandshake(initiator.readAnswer(message));
      return;
    }
    const plain = this.#session.receiving.decrypt(message);
    if (plain[0] === DATA) this.#listener.received(plain.slice(1));
    if (plain[0] === ROUTES) {
      this.#listener.routes(JSON.parse(new TextDecoder().decode(plain.subarray(1))));
    }
  }

  async #finishHandshake(session) {
    const security = await authenticate(session);
    if (security.fingerprint !== this.#fingerprint) {
      throw new HandshakeError("its certificate is not the one in the link");
    }
    if (!this.#listener) return;
    this.#session = session;
    this.#listener.routes(security.routes);
    this.#listener.secured(security);
  }

  #fail(reason) {
    const listener = this.#listener;
    this.close();
    listener?.closed(reason);
  }
}
