// A file chooser would open on the person's screen, so none does while an action lasts.

import { debuggerSessions, onDebugger, send, sendAndForget } from "./debugger.js";

const INTERCEPT = "Page.setInterceptFileChooserDialog";
// Actions that follow one another at once share an interception.
const LINGER_MS = 50;

/**
 * @typedef {import("../sessions/session-tab.js").SessionTab} SessionTab
 * @typedef {{sessions: Map<string | undefined, Promise<unknown>>, timer?: ReturnType<typeof setTimeout>}} Interception
 */

/** @type {WeakMap<SessionTab, Interception>} */
const interceptions = new WeakMap();

/**
 * @param {SessionTab} tab
 * @returns {Promise<unknown> | undefined} settles once the top frame's process has it
 */
export function interceptChoosers(tab) {
  /** @type {Interception} */
  const interception = interceptions.get(tab) ?? { sessions: new Map() };
  interceptions.set(tab, interception);
  clearTimeout(interception.timer);
  const { sessions } = interception;
  for (const session of debuggerSessions(tab)) {
    if (sessions.has(session)) continue;
    sessions.set(
      session,
      send(tab, INTERCEPT, { enabled: true }, session).catch(() => sessions.delete(session)),
    );
  }
  return sessions.get(undefined);
}

/** @param {SessionTab} tab */
export function releaseChoosers(tab) {
  const interception = interceptions.get(tab);
  if (!interception) return;
  clearTimeout(interception.timer);
  interception.timer = setTimeout(() => {
    interceptions.delete(tab);
    for (const session of debuggerSessions(tab)) sendAndForget(tab, INTERCEPT, { enabled: false }, session);
  }, LINGER_MS);
}

onDebugger("detached", (tab) => interceptions.get(tab)?.sessions.clear());
