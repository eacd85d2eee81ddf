// The headers that sessions add to their requests. They may be credentials, so they stay off the disk.

import { notePolicyChange, onPolicyChange } from "../base/notifications.js";
import { sessionByKey } from "../store/grants.js";
import { scopeRefusal } from "./policy.js";

const KEY = "relaydHeaders";
const VERSION = 1;

/**
 * @typedef {import("../../lib/header-rules.js").HeaderSet & {session: string, address: string}} SessionHeaders
 *   The address is the one that the allowlists and the person admitted.
 */

/** @type {SessionHeaders[]} */
let sets = [];

export async function restoreHeaders() {
  const record = /** @type {{version: number, sets: SessionHeaders[]} | undefined} */ (
    (await chrome.storage.session.get(KEY))[KEY]
  );
  if (record?.version === VERSION) sets = record.sets;
}

/** @param {SessionHeaders[]} next */
function store(next) {
  sets = next;
  return chrome.storage.session.set({ [KEY]: { version: VERSION, sets } });
}

export function forgetHeadersOfEndedSessions() {
  onPolicyChange(() => {
    const live = sets.filter(({ session }) => sessionByKey(session));
    if (live.length < sets.length) store(live);
  });
}

/** @param {string | null} sessionKey */
export const headersOf = (sessionKey) => sets.filter(({ session }) => session === sessionKey);

/**
 * Leaves out those for which the person has withdrawn their approval.
 * @param {string | null} sessionKey
 */
export function headersInForce(sessionKey) {
  const session = sessionByKey(sessionKey);
  return headersOf(sessionKey).filter(({ address }) => session && !scopeRefusal(session, "state", address));
}

/** @param {SessionHeaders} set takes the place of the session's set for the same domain */
export function replaceHeaders(set) {
  const others = sets.filter(
    ({ session, origin, anyPort }) =>
      session !== set.session || origin !== set.origin || anyPort !== set.anyPort,
  );
  const stored = store(set.headers.length > 0 ? [...others, set] : others);
  notePolicyChange();
  return stored;
}
