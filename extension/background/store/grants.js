// The sessions and the allowlist that the daemon last sent. They are stored, so that sessions' tabs stay
// bound by them while the link is down.

import { parseAllowlist } from "../../lib/allowlist.js";
import { notePolicyChange } from "../base/notifications.js";
import { readRecord, writeRecord } from "../base/records.js";

const KEY = "relaydGrants";
// Together they fit the popup's labels.
const MAX_NAME_BESIDE_ID = 48;
const MAX_ID_BESIDE_NAME = 24;

/**
 * @typedef {object} Grant
 * @property {string} key Never reused, unlike the id.
 * @property {string} id
 * @property {string} name
 * @property {string[]} scopes
 * @property {string[] | null} allow
 * @property {boolean} strict
 * @property {"ask" | "deny" | "allow"} [writes]
 * @property {boolean} own
 * @property {string} [parent] For a goal run, the key of the session that started it.
 * @property {{refs: number, tabs: number}} [issued] The highest numbers that any browser has given it.
 *
 * @typedef {{port: number, allow: string[], sessions: Grant[]}} Grants
 * @typedef {import("../../lib/allowlist.js").Entry} Entry
 * @typedef {Grant & {list: Entry[] | null}} Session
 */

/** @type {Map<string, Session>} */
let sessions = new Map();
/** @type {Entry[]} */
let list = [];
let port = 0;

export const daemonList = () => list;
export const daemonPort = () => port;
export const allSessions = () => [...sessions.values()];

/** @param {string | null} key */
export const sessionByKey = (key) => sessions.get(key ?? "");

/**
 * @param {string} key
 * @returns {string[]} the session and, for a run, its caller: what the person says of either binds it
 */
export function lineageOf(key) {
  const parent = sessions.get(key)?.parent;
  return parent ? [key, parent] : [key];
}

/** @param {string} key */
export const rootOf = (key) => sessions.get(key)?.parent ?? key;

/** @param {string} name */
const asItLooks = (name) => name.replace(/[\p{C}\s]/gu, "").slice(0, MAX_NAME_BESIDE_ID);

/**
 * What the user is to call a session. Agents choose their names, so namesakes get their ids as well.
 * @param {string | null} key
 */
export function distinctName(key) {
  const session = sessionByKey(key);
  if (!session) return "";
  const { name, id } = session;
  const hasNamesake = allSessions().some(
    (other) => other !== session && asItLooks(other.name) === asItLooks(name),
  );
  if (!hasNamesake || name === id) return name;
  return `${[...name].slice(0, MAX_NAME_BESIDE_ID).join("")} (${id.slice(-MAX_ID_BESIDE_NAME)})`;
}

/**
 * @param {string[] | null} entries
 * @returns {Entry[]} nothing, if this browser reads an entry differently from the daemon
 */
function parseOrNothing(entries) {
  try {
    return parseAllowlist((entries ?? []).join("\n"));
  } catch {
    return [];
  }
}

/** @param {Grants} grants */
function use(grants) {
  port = grants.port;
  list = parseOrNothing(grants.allow);
  sessions = new Map(
    grants.sessions.map((grant) => [
      grant.key,
      { ...grant, list: grant.allow && parseOrNothing(grant.allow) },
    ]),
  );
  notePolicyChange();
}

export async function restoreGrants() {
  use(await readRecord(KEY, /** @type {Grants} */ ({ port: 0, allow: [], sessions: [] })));
}

/** @param {Grants} grants */
export function applyGrants(grants) {
  use(grants);
  writeRecord(KEY, grants);
}
