// One proven, sealed WebSocket to the daemon. The other half is relay/internal/link.

import { deriveLink, fromBase64, toBase64 } from "../../lib/proof.js";

const PROTOCOL = 1;
const HANDSHAKE_MS = 10_000;
const BACKED_UP_BYTES = 256 << 10;

/** @type {WebSocket | undefined} */
let provenSocket;

/** What can be dropped should be then, since the answers to actions wait behind it. */
export const linkIsBackedUp = () =>
  provenSocket?.readyState === WebSocket.OPEN && provenSocket.bufferedAmount > BACKED_UP_BYTES;

/** @typedef {{type: string, id: number, body: any}} Message */

/** Its reason is the daemon's keyword, or "down" or "unproven". */
export class LinkError extends Error {
  /** @param {string} reason */
  constructor(reason) {
    super(`The link failed: ${reason}`);
    this.reason = reason;
  }
}

/** One direction of the link. The nonce counts messages, so none can be replayed or reordered. */
class Seal {
  #count = 0n;
  #key;

  /** @param {CryptoKey} key */
  constructor(key) {
    this.#key = key;
  }

  /** @param {Uint8Array<ArrayBuffer>} bytes */
  static async from(bytes) {
    return new Seal(await crypto.subtle.importKey("raw", bytes, "AES-GCM", false, ["encrypt", "decrypt"]));
  }

  #nextParameters() {
    const iv = new DataView(new ArrayBuffer(12));
    iv.setBigUint64(4, this.#count++);
    return { name: "AES-GCM", iv };
  }

  /** @param {object} message */
  close(message) {
    const plain = new TextEncoder().encode(JSON.stringify(message));
    return crypto.subtle.encrypt(this.#nextParameters(), this.#key, plain);
  }

  /** @param {ArrayBuffer} sealed */
  async open(sealed) {
    const plain = await crypto.subtle.decrypt(this.#nextParameters(), this.#key, sealed);
    return /** @type {Message} */ (JSON.parse(new TextDecoder().decode(plain)));
  }
}

/**
 * @param {WebSocket} socket
 * @returns {() => Promise<any>} gives each frame in turn, and throws once the socket has closed
 */
function frameReader(socket) {
  const reader = new ReadableStream({
    start(frames) {
      socket.onmessage = (event) => frames.enqueue(event.data);
      socket.onclose = () => frames.close();
    },
  }).getReader();
  return async () => {
    const { done, value } = await reader.read();
    if (done) throw new LinkError("down");
    return value;
  };
}

/**
 * @typedef {object} Channel
 * @property {(message: object) => void} send
 * @property {() => Promise<Message>} receive
 * @property {() => Promise<void>} close after what was sent before
 * @property {{token: string, name: string, version: string}} welcome
 * @property {string} nextSecret
 */

/**
 * @param {string} relayBaseUrl
 * @param {Uint8Array} secret
 * @param {{token?: string, name?: string, former_token?: string}} identity a token, or at pairing the wished-for name and the pairing to replace
 * @returns {Promise<Channel>} only once the other end has proved that it knows the secret
 * @throws {LinkError}
 */
export async function openChannel(relayBaseUrl, secret, identity) {
  // Chrome delays a WebSocket by seconds once several have failed, so ask by HTTP first.
  const signal = AbortSignal.timeout(HANDSHAKE_MS);
  await fetch(`${relayBaseUrl}/health`, { signal, credentials: "omit", redirect: "manual" }).catch(() => {
    throw new LinkError("down");
  });
  const socket = new WebSocket(`${relayBaseUrl.replace("http", "ws")}/console/v1/browser/relay/link`);
  socket.binaryType = "arraybuffer";
  const timer = setTimeout(() => socket.close(), HANDSHAKE_MS);
  try {
    return await handshake(socket, secret, identity);
  } catch (error) {
    socket.close();
    throw error instanceof LinkError && error.reason !== "down" ? error : new LinkError("unproven");
  } finally {
    clearTimeout(timer);
  }
}

/**
 * @param {WebSocket} socket
 * @param {Uint8Array} secret
 * @param {{token?: string, name?: string, former_token?: string}} identity
 * @returns {Promise<Channel>}
 */
async function handshake(socket, secret, identity) {
  const nextFrame = frameReader(socket);
  const nextStep = async () => {
    const step = JSON.parse(await nextFrame());
    if (step.refused) throw new LinkError(String(step.refused));
    return step;
  };
  const nonce = crypto.getRandomValues(new Uint8Array(32));
  const { version } = chrome.runtime.getManifest();
  socket.onopen = () =>
    socket.send(JSON.stringify({ protocol: PROTOCOL, version, nonce: toBase64(nonce), ...identity }));
  const derived = await deriveLink(secret, nonce, fromBase64((await nextStep()).nonce));
  socket.send(JSON.stringify({ proof: toBase64(derived.browserProof) }));
  if ((await nextStep()).proof !== toBase64(derived.daemonProof)) throw new LinkError("unproven");

  const [incoming, outgoing] = await Promise.all([derived.toBrowserKey, derived.toDaemonKey].map(Seal.from));
  const receive = async () => incoming.open(await nextFrame());
  provenSocket = socket;
  let sent = Promise.resolve();
  return {
    welcome: (await receive()).body,
    nextSecret: toBase64(derived.nextSecret),
    receive,
    send(message) {
      const sealed = outgoing.close(message);
      sent = sent.then(async () => {
        const frame = await sealed;
        if (socket.readyState === WebSocket.OPEN) socket.send(frame);
      });
    },
    close: () => sent.then(() => socket.close()),
  };
}
