// The extension's stored settings, and the rules for what a person may type into them.

import { DEFAULT_ALLOWLIST } from "./allowlist.js";

export const CONFIG_KEY = "palyraRelayConfig";
export const DEFAULT_RELAY_BASE_URL = "http://127.0.0.1:7142";

const CONFIG_VERSION = 1;
const MAX_TOKEN_BYTES = 2048;
const MAX_SESSION_ID_BYTES = 128;
const LOOPBACK_HOSTS = new Set(["127.0.0.1", "localhost", "[::1]"]);

/**
 * @typedef {object} Config
 * @property {1} version
 * @property {string} relayBaseUrl
 * @property {string} sessionId
 * @property {string} relayToken
 * @property {string} openTabAllowlistRaw
 */

/**
 * Turns an address as a person types it into the relay's origin. Blank text gives the default.
 * @param {string} text
 * @returns {string}
 * @throws {Error} unless it is a plain HTTP address on loopback
 */
export function normalizeRelayBaseUrl(text) {
  const typed = requireText("relay address", text).trim();
  if (typed === "") return DEFAULT_RELAY_BASE_URL;
  /** @param {string} reason */
  const refusal = (reason) =>
    new Error(`The relay address ${reason}. Use one like ${DEFAULT_RELAY_BASE_URL}.`);

  const url = URL.parse(completeAddress(typed));
  if (!url || url.port === "0") throw refusal("is not a valid host and port");
  if (url.protocol !== "http:") throw refusal(`must start with http://, not ${url.protocol}//`);
  if (url.username || url.password) throw refusal("must not contain a user name or password");
  if (!LOOPBACK_HOSTS.has(url.hostname)) {
    throw refusal(`must be on this computer (127.0.0.1, localhost or [::1]), not ${url.hostname}`);
  }
  return url.origin;
}

/**
 * Fills in what a short address leaves out from the default one.
 * @param {string} typed
 */
function completeAddress(typed) {
  if (/^[a-z][a-z\d+.-]*:\/\//i.test(typed)) return typed;
  const { hostname, port } = new URL(DEFAULT_RELAY_BASE_URL);
  const barePort = /^:?(\d+)\/*$/.exec(typed);
  if (barePort) return `http://${hostname}:${barePort[1]}`;
  const [authority] = typed.replace(/^::1/, "[::1]").split(/[/\\?#]/);
  return /:\d+$/.test(authority) ? `http://${authority}` : `http://${authority}:${port}`;
}

/**
 * @param {string} text a token, with or without "Bearer " before it; blank for none
 * @returns {string}
 * @throws {Error} if it is too long, or could not travel in a header
 */
export function normalizeRelayToken(text) {
  const token = requireText("relay token", text)
    .trim()
    .replace(/^bearer(\s+|$)/i, "");
  requireFit("relay token", token, MAX_TOKEN_BYTES);
  if (/[^!-~]/.test(token)) {
    throw new Error("The relay token contains a space or a character that no token has. Copy it again.");
  }
  return token;
}

/**
 * @param {string} text blank for none
 * @returns {string}
 * @throws {Error} if it is too long, or not printable
 */
export function normalizeSessionId(text) {
  const id = requireText("session id", text).trim();
  requireFit("session id", id, MAX_SESSION_ID_BYTES);
  if (/\p{Cc}/u.test(id) || !id.isWellFormed()) {
    throw new Error("The session id contains a control character or a broken one. Copy it again.");
  }
  return id;
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function requireText(name, value) {
  if (typeof value !== "string") throw new TypeError(`The ${name} must be text.`);
  return value;
}

/**
 * @param {string} name
 * @param {string} text
 * @param {number} maxBytes
 */
function requireFit(name, text, maxBytes) {
  const bytes = new TextEncoder().encode(text).length;
  if (bytes > maxBytes) {
    throw new Error(`The ${name} has ${bytes} bytes, and the limit is ${maxBytes}. Copy it again by itself.`);
  }
}

/** @type {Map<string, (text: string) => string>} */
const NORMALIZERS = new Map([
  ["relayBaseUrl", normalizeRelayBaseUrl],
  ["sessionId", normalizeSessionId],
  ["relayToken", normalizeRelayToken],
  ["openTabAllowlistRaw", (text) => requireText("allowlist", text)],
]);

/**
 * @returns {Promise<Config>}
 * @throws {Error} if the record is damaged or from a newer version, as defaults could widen its allowlist
 */
export async function loadConfig() {
  return configFrom(await readRecord());
}

/**
 * Changes the given settings and keeps the rest. If one is refused, nothing is stored.
 * @param {Partial<Config>} patch
 * @returns {Promise<Config>} the settings as they are now
 */
export async function saveConfig(patch) {
  /** @type {Record<string, unknown>} */
  const changes = {};
  for (const [key, value] of Object.entries(patch)) {
    const normalize = NORMALIZERS.get(key);
    if (value !== undefined) changes[key] = normalize ? normalize(/** @type {string} */ (value)) : value;
  }
  // The popup and the worker both write, so a queue in one of them would not be enough.
  return navigator.locks.request(CONFIG_KEY, async () => {
    const record = { ...(await readRecord()), ...changes, version: CONFIG_VERSION };
    await chrome.storage.local.set({ [CONFIG_KEY]: record });
    return configFrom(record);
  });
}

/** @returns {Promise<Record<string, unknown>>} */
async function readRecord() {
  const stored = (await chrome.storage.local.get(CONFIG_KEY))[CONFIG_KEY] ?? {};
  const record = /** @type {Record<string, unknown>} */ (stored);
  const version = record.version ?? CONFIG_VERSION;
  if (typeof version === "number" && version > CONFIG_VERSION) {
    throw new Error(
      `The stored settings are version ${version}, from a newer relayd. Update relayd and reload the extension.`,
    );
  }
  if (typeof stored !== "object" || Array.isArray(stored) || version !== CONFIG_VERSION) {
    throw new Error(
      "The stored settings are damaged. Remove the extension and load it again to start afresh.",
    );
  }
  return record;
}

/**
 * @param {Record<string, unknown>} record
 * @returns {Config}
 */
function configFrom(record) {
  /**
   * @param {unknown} value
   * @param {(text: string) => string} normalize
   */
  const validOrDefault = (value, normalize) => {
    try {
      return normalize(/** @type {string} */ (value));
    } catch {
      return normalize("");
    }
  };
  const { openTabAllowlistRaw = DEFAULT_ALLOWLIST } = record;
  return {
    version: CONFIG_VERSION,
    relayBaseUrl: validOrDefault(record.relayBaseUrl, normalizeRelayBaseUrl),
    sessionId: validOrDefault(record.sessionId, normalizeSessionId),
    relayToken: validOrDefault(record.relayToken, normalizeRelayToken),
    // An unreadable list admits nothing: the default may be wider than what the person chose.
    openTabAllowlistRaw: typeof openTabAllowlistRaw === "string" ? openTabAllowlistRaw : "",
  };
}
