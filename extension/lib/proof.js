// The extension's half of the handshake. Both ends derive proofs and keys from a secret that
// never travels. The daemon's half is pairing/handshake.go.

/** @typedef {Uint8Array<ArrayBuffer>} Bytes */

const CODE_LENGTH = 16;
// Spaces, dashes of every kind, the minus sign, and the invisible characters that pasting brings along.
const CODE_SEPARATORS = /[\s\p{Pd}\p{Cf}\u2043\u2212]/gu;
const NONCE_BYTES = 32;
// Engines limit the number of arguments in one call.
const CHARACTERS_PER_CALL = 8192;

/**
 * Turns a pairing code as typed or pasted into its 16 characters of Crockford's base32.
 * @param {string} text
 * @returns {string}
 */
export function normalizePairingCode(text) {
  const code = String(text ?? "")
    .normalize("NFKC")
    .replace(CODE_SEPARATORS, "")
    .replace(/[a-z]/g, (letter) => letter.toUpperCase())
    .replace(/O/g, "0")
    .replace(/[IL]/g, "1");
  if (code === "") {
    throw new Error('Enter the pairing code that "relayd pair" shows.');
  }
  const invalid = /[^0-9A-TV-Z]/u.exec(code);
  if (invalid) {
    throw new Error(
      `A pairing code never contains ${JSON.stringify(invalid[0])}. Check it against what "relayd pair" shows.`,
    );
  }
  if (code.length !== CODE_LENGTH) {
    throw new Error(
      `A pairing code has ${CODE_LENGTH} letters and digits, and this has ${code.length}. ` +
        'Check it against what "relayd pair" shows.',
    );
  }
  return code;
}

/**
 * @param {Uint8Array} bytes
 * @returns {string} Padded, in the standard alphabet.
 */
export function toBase64(bytes) {
  let binary = "";
  for (let start = 0; start < bytes.length; start += CHARACTERS_PER_CALL) {
    binary += Reflect.apply(String.fromCharCode, null, bytes.subarray(start, start + CHARACTERS_PER_CALL));
  }
  return btoa(binary);
}

/**
 * @param {string} text In the standard alphabet; anything else throws.
 * @returns {Bytes}
 */
export function fromBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) {
    bytes[i] = binary.charCodeAt(i);
  }
  return bytes;
}

/**
 * Derives everything that one handshake yields.
 * @param {Uint8Array} secretBytes The stored secret or, at pairing, the ASCII of the normalised code.
 * @param {Uint8Array} clientNonce
 * @param {Uint8Array} serverNonce
 * @returns {Promise<{browserProof: Bytes, daemonProof: Bytes, toBrowserKey: Bytes, toDaemonKey: Bytes,
 *   nextSecret: Bytes}>}
 */
export async function deriveLink(secretBytes, clientNonce, serverNonce) {
  if (clientNonce.length !== NONCE_BYTES || serverNonce.length !== NONCE_BYTES) {
    throw new Error(`A handshake nonce must have ${NONCE_BYTES} bytes. Check that the address is relayd's.`);
  }
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", new Uint8Array(secretBytes), algorithm, false, ["sign"]);
  /** @param {string} label */
  const derive = async (label) => {
    const prefix = new TextEncoder().encode(`relayd-link-v1 ${label}\0`);
    const message = new Uint8Array([...prefix, ...clientNonce, ...serverNonce]);
    return new Uint8Array(await crypto.subtle.sign("HMAC", key, message));
  };
  return {
    browserProof: await derive("browser-proof"),
    daemonProof: await derive("daemon-proof"),
    toBrowserKey: await derive("to-browser"),
    toDaemonKey: await derive("to-daemon"),
    nextSecret: await derive("next-secret"),
  };
}
