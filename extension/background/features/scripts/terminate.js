// Ends a script that keeps its page busy. Extensions have no Runtime.terminateExecution, so the
// script is paused, and ended as it resumes.

import { finishesWithin } from "../../base/timeouts.js";
import { onDebugger, send, sendAndForget } from "../../browser/debugger.js";

const ANSWER_TIMEOUT_MS = 400;

/** @typedef {import("../../sessions/session-tab.js").SessionTab} SessionTab */

/** @type {WeakSet<SessionTab>} */
const stopping = new WeakSet();

/**
 * A busy page no longer answers this, so it comes before the script.
 * @param {SessionTab} tab
 * @param {string | undefined} session
 * @returns {() => void} to call when the script has ended
 */
export function prepareToStop(tab, session) {
  sendAndForget(tab, "Debugger.enable", { maxScriptsCacheSize: 0 }, session);
  sendAndForget(tab, "Debugger.setBreakpointsActive", { active: false }, session);
  return () => {
    stopping.delete(tab);
    sendAndForget(tab, "Debugger.disable", {}, session);
  };
}

/**
 * @param {SessionTab} tab
 * @param {string | undefined} session
 * @returns {Promise<boolean>} whether the page is free again
 */
export async function stopIfBusy(tab, session) {
  const answering = send(tab, "Runtime.evaluate", { expression: "0" }, session).catch(() => {});
  if (await finishesWithin(answering, ANSWER_TIMEOUT_MS)) return true;
  stopping.add(tab);
  sendAndForget(tab, "Debugger.pause", {}, session);
  return finishesWithin(answering, 2 * ANSWER_TIMEOUT_MS);
}

onDebugger("Debugger.paused", (tab, _, session) =>
  sendAndForget(tab, "Debugger.resume", { terminateOnResume: stopping.has(tab) }, session),
);
