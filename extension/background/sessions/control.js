// The person's control over sessions: pause, stop, revoke and take-over. It outlives the worker and the link.

import { Failure } from "../base/failure.js";
import { noteChange, notePolicyChange } from "../base/notifications.js";
import { readRecord, writeRecord } from "../base/records.js";
import { sendNotice } from "../link/link.js";
import { notePersonDid } from "../link/notices.js";
import { allSessions, lineageOf, rootOf, sessionByKey } from "../store/grants.js";

const KEY = "relaydControl";
const MAX_RECENT = 5;
const MAX_REVOKED_IDS = 1000;
const MAX_ADMITTED = 2000;
const WAIT_HINT = "Only the user can end that. Use `wait person=true`.";

/**
 * @typedef {object} TakeOver
 * @property {string} session
 * @property {string} tabId
 * @property {string} message
 * @property {boolean} [unattended] In the managed browser, until a person takes the controls. The tab's rules still apply.
 * @property {string[]} [popups] In the managed browser, the tabs that the person has opened.
 *
 * @typedef {{action: string, site: string, outcome: string, at: number}} RecentAction
 */

let control = {
  stopped: false,
  readActive: false,
  paused: /** @type {string[]} */ ([]),
  /** Until the daemon has ended them. */
  revoked: /** @type {string[]} */ ([]),
  /** Any owner can start a session under a revoked id again, so it begins paused until the user resumes it. */
  revokedIds: /** @type {string[]} */ ([]),
  /**
   * While new sessions begin paused, the keys of those that need not. A revocation turns that on, since an
   * agent with a shell can take another name. Keys outlast their sessions: another machine's come and go.
   */
  admitted: /** @type {string[] | null} */ (null),
  takeOvers: /** @type {TakeOver[]} */ ([]),
};
/** @type {Map<string, RecentAction[]>} */
const recent = new Map();

export async function restoreControl() {
  control = await readRecord(KEY, control);
}

/** @param {Partial<typeof control>} changes */
function change(changes) {
  const { paused, revoked, takeOvers, ...switches } = { ...control, ...changes };
  control = {
    ...switches,
    paused: paused.filter(sessionByKey),
    revoked: revoked.filter(sessionByKey),
    takeOvers: takeOvers.filter(({ session }) => sessionByKey(session)),
  };
  notePolicyChange();
  return writeRecord(KEY, control);
}

export const isStopped = () => control.stopped;
export const mayReadActive = () => control.readActive;
export const takeOvers = () => control.takeOvers.filter(({ session }) => sessionByKey(session));
export const pausesNewSessions = () => control.admitted !== null;
/** @param {string} key a run is let in with its caller */
export const awaitsAdmission = (key) =>
  control.admitted?.includes(rootOf(key)) === false && !sessionByKey(rootOf(key))?.own;
/** @param {string} key */
export const isPaused = (key) =>
  awaitsAdmission(key) ||
  control.paused.includes(key) ||
  control.revokedIds.includes(sessionByKey(key)?.id ?? "");
/** @param {string} key */
export const isRevoked = (key) => control.revoked.includes(key);
/** @param {string | null} key */
export const takeOverOf = (key) => control.takeOvers.find(({ session }) => session === key);
/** @param {{id: string, session: string | null}} tab */
export function isTakenOver(tab) {
  const takeOver = takeOverOf(tab.session);
  return !!takeOver && !takeOver.unattended && [takeOver.tabId, ...(takeOver.popups ?? [])].includes(tab.id);
}

/**
 * @param {string} key
 * @returns {Failure | null} why the session may do nothing now, if it may not
 */
export function pauseRefusal(key) {
  const lineage = lineageOf(key);
  if (lineage.some(isRevoked))
    return new Failure(
      "unauthorized",
      "This session was revoked by the user, in the browser.",
      "Stop, and tell the user.",
    );
  if (control.stopped) return new Failure("paused", "The user has stopped all agents.", WAIT_HINT);
  if (awaitsAdmission(key)) {
    const cause =
      "The user has revoked a session in this browser, so new ones are paused until they let them in.";
    return new Failure(
      "paused",
      cause,
      "Tell the user, who can do that in the relayd popup. Then use `wait person=true`.",
    );
  }
  if (isPaused(key)) return new Failure("paused", "The user has paused this session.", WAIT_HINT);
  if (lineage.some(isPaused))
    return new Failure("paused", "The user has paused the session that started this run.", WAIT_HINT);
  return lineage.some(takeOverOf)
    ? new Failure("paused", "The user has taken over, and has not handed back.", WAIT_HINT)
    : null;
}

/** @param {boolean} stopped */
export function setStopped(stopped) {
  if (stopped !== control.stopped) notePersonDid(stopped ? "stop_all" : "resume_all");
  return change({ stopped });
}

/**
 * @param {string} session
 * @param {boolean} pause
 */
export function setPaused(session, pause) {
  notePersonDid(pause ? "pause" : "resume", { session });
  const others = control.paused.filter((key) => key !== session);
  if (pause) return change({ paused: [...others, session] });
  const admitted =
    control.admitted && [...new Set([...control.admitted, rootOf(session)])].slice(-MAX_ADMITTED);
  return change({ paused: others, revokedIds: revokedIdsWithout(session), admitted });
}

const admittedSoFar = () => control.admitted ?? allSessions().map(({ key }) => rootOf(key));

/** @param {boolean} pause */
export function setPausingNewSessions(pause) {
  notePersonDid("setting", { answer: pause ? "pause_new_on" : "pause_new_off" });
  return change({ admitted: pause ? admittedSoFar() : null });
}

/** @param {string} session */
const revokedIdsWithout = (session) => control.revokedIds.filter((id) => id !== sessionByKey(session)?.id);

/** @param {boolean} readActive */
export function setReadActive(readActive) {
  notePersonDid("setting", { answer: readActive ? "read_active_on" : "read_active_off" });
  return change({ readActive });
}

/** @param {string} session */
export async function revoke(session) {
  const { id, own } = sessionByKey(session) ?? {};
  const revokedIds = [...revokedIdsWithout(session), ...(id && !own ? [id] : [])].slice(-MAX_REVOKED_IDS);
  const admitted = admittedSoFar().filter((key) => key !== session);
  await change({ revoked: [...control.revoked, session], revokedIds, admitted });
  sendRevocations();
}

export function sendRevocations() {
  for (const { key } of allSessions()) {
    if (isRevoked(key)) sendNotice({ kind: "revoke", session: key });
  }
}

/** @param {TakeOver} takeOver */
export const beginTakeOver = (takeOver) =>
  change({
    takeOvers: [...control.takeOvers.filter(({ session }) => session !== takeOver.session), takeOver],
  });

/**
 * @param {string} key
 * @param {string} tabId
 */
export function addTakeOverPopup(key, tabId) {
  const takeOver = takeOverOf(key);
  if (takeOver) beginTakeOver({ ...takeOver, popups: [...(takeOver.popups ?? []), tabId] });
}

/** @param {string} key */
export const endTakeOver = (key) =>
  change({ takeOvers: control.takeOvers.filter(({ session }) => session !== key) });

/** @param {string} key */
export const recentActions = (key) => recent.get(key) ?? [];

/**
 * @param {string} key
 * @param {RecentAction} action
 */
export function noteAction(key, action) {
  if (!recent.has(key)) {
    for (const known of recent.keys()) {
      if (!sessionByKey(known)) recent.delete(known);
    }
  }
  recent.set(key, [action, ...recentActions(key)].slice(0, MAX_RECENT));
  noteChange();
}
