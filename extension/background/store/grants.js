// The sessions and the allowlist that the daemon last sent. They are stored, so that sessions' tabs stay
// bound by them while the link is down.

import { parseAllowlist } from "../../lib/allowlist.js";
import { notePolicyChange } from "../base/notifications.js";
import { readRecord, writeRecord } from "../base/records.js";

const KEY = "relaydGrants";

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
