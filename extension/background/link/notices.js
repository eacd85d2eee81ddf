// What the person did, for the daemon's audit log. It is stored until the link can carry it.

import { readRecord, writeRecord } from "../base/records.js";
import { sendNotice } from "./link.js";

const KEY = "relaydNotices";
const MAX_UNSENT = 200;

/** @type {Record<string, unknown>[]} */
let unsent = [];

export async function restoreNotices() {
  ({ unsent } = await readRecord(KEY, { unsent }));
}

export function sendUnsentNotices() {
  if (unsent.length === 0) return;
  unsent = unsent.filter((notice) => !sendNotice(notice));
  writeRecord(KEY, { unsent });
}

/**
 * @param {string} what
 * @param {{session?: string | null, site?: string, answer?: string}} [details]
 */
export function notePersonDid(what, { session, site, answer } = {}) {
  const notice = { kind: "person", what, session: session ?? undefined, site, answer, at: Date.now() };
  if (sendNotice(notice)) return;
  unsent = [...unsent, notice].slice(-MAX_UNSENT);
  writeRecord(KEY, { unsent });
}
