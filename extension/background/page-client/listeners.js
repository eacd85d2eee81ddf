// Shows the page scripts which elements have listeners for clicks, presses and drops. Only the debugger can see those.

import { debuggerSessions, send } from "../browser/debugger.js";
import { frameTimeout, tryFrame } from "./frames.js";
import { callFrame } from "./page.js";

const MAX_NEW_LISTENERS = 4000;
// Other commands get their turn between batches.
const BATCH = 200;
// A framework's root listens for nearly every type of event, on behalf of what is inside it.
const MAX_OWN_EVENT_TYPES = 30;
const KINDS = new Map([
  ["click", "click"],
  ["dblclick", "click"],
  ["mouseup", "press"],
  ["pointerup", "press"],
  ["mousedown", "press"],
  ["pointerdown", "press"],
  ["drop", "drop"],
]);

/** The start of the events' names. It is random, so that pages cannot listen for it. */
const LISTENER_SIGNAL = crypto.randomUUID();

/**
 * @typedef {import("../sessions/call.js").Call} Call
 * @typedef {import("../sessions/session-tab.js").SessionTab} SessionTab
 * @typedef {import("./frames.js").FrameTree} FrameTree
 */

/** @type {WeakMap<SessionTab, {page: string, tries: Map<string, number>}>} */
const pointedOut = new WeakMap();

/**
 * Runs in the page's own world.
 * @this {EventTarget}
 * @param {string} type
 */
function signal(type) {
  return !this.dispatchEvent(new Event(type, { composed: true, cancelable: true }));
}

/**
 * Gets a search ready for each of the tab's processes, since one may hang.
 * @param {SessionTab} tab
 * @returns {((page: string) => Promise<(() => Promise<void>) | null>)[]} Each takes the top document's id. If
 *   it finds new listeners, it gives a function that points them out to the frames that expect the signal by then.
 */
function listenerSearches(tab) {
  return debuggerSessions(tab).map((session) => {
    const root = send(tab, "Runtime.evaluate", { expression: "document" }, session);
    root.catch(() => {});
    return async (page) => searchIn(tab, session, (await root).result.objectId, triesIn(tab, page));
  });
}

/**
 * @param {SessionTab} tab
 * @param {string} page
 */
function triesIn(tab, page) {
  const state = pointedOut.get(tab);
  const tries = state?.page === page ? state.tries : new Map();
  pointedOut.set(tab, { page, tries });
  return tries;
}

/**
 * @param {SessionTab} tab
 * @param {string | undefined} session
 * @param {string} objectId its document
 * @param {Map<string, number>} tries
 */
async function searchIn(tab, session, objectId, tries) {
  /** @param {string} method @param {Record<string, unknown>} params */
  const ask = (method, params) => send(tab, method, params, session);
  /** @type {{listeners: {type: string, backendNodeId?: number}[]}} */
  const { listeners } = await ask("DOMDebugger.getEventListeners", {
    objectId,
    depth: -1,
    pierce: true,
  });
  const typesByNode = new Map();
  for (const { type, backendNodeId } of listeners) {
    typesByNode.set(backendNodeId, (typesByNode.get(backendNodeId) ?? new Set()).add(type));
  }
  const fresh = new Map();
  for (const { type, backendNodeId } of listeners) {
    if (typesByNode.get(backendNodeId).size > MAX_OWN_EVENT_TYPES) continue;
    const kind = KINDS.get(type);
    if (kind === "press" && typesByNode.get(backendNodeId).has("click")) continue;
    const key = `${session} ${backendNodeId} ${kind}`;
    // A frame that was not listening gets one more chance.
    if (kind && backendNodeId && (tries.get(key) ?? 0) < 2 && fresh.size < MAX_NEW_LISTENERS)
      fresh.set(key, { kind, backendNodeId });
  }
  const objectGroup = "listeners";
  /** @param {[string, {kind: string, backendNodeId: number}]} entry */
  const pointOut = async ([key, { kind, backendNodeId }]) => {
    tries.set(key, (tries.get(key) ?? 0) + 1);
    const { object } = await ask("DOM.resolveNode", { backendNodeId, objectGroup });
    const call = { objectId: object.objectId, functionDeclaration: signal.toString(), silent: true };
    const heard = await ask("Runtime.callFunctionOn", {
      ...call,
      arguments: [{ value: LISTENER_SIGNAL + kind }],
    });
    if (heard.result.value) tries.set(key, Number.POSITIVE_INFINITY);
  };
  if (fresh.size === 0) return null;
  return async () => {
    const waiting = [...fresh];
    while (waiting.length > 0) await Promise.allSettled(waiting.splice(0, BATCH).map(pointOut));
    ask("Runtime.releaseObjectGroup", { objectGroup }).catch(() => {});
  };
}

/**
 * @param {Call} call
 * @param {SessionTab} tab
 * @param {import("./page.js").Frame} top
 * @param {FrameTree} tree
 * @param {boolean} [quick] A huge page is not searched, since the search cannot stop early.
 */
export async function findListeners(call, tab, top, tree, quick = false) {
  const input = { signal: LISTENER_SIGNAL };
  const searches = listenerSearches(tab);
  const { value } = await callFrame(call, tab, top, "prepareListenerScan", input);
  if (quick && value.huge) return;
  const prepareFrames = async () => {
    const frames = top.hasFrames ? await tree.below(top) : [];
    await Promise.all(frames.map((frame) => tryFrame(call, tab, frame, "prepareListenerScan", input)));
  };
  /** @type {Promise<void> | undefined} Frames get scripts for this only if there is something to point out. */
  let preparing;
  const pointing = Promise.allSettled(
    searches.map(async (search) => {
      const pointOut = await search(top.page ?? "");
      if (!pointOut) return;
      preparing ??= prepareFrames();
      await preparing;
      await pointOut();
    }),
  );
  await call.within(tab, pointing, frameTimeout(call));
  if (!preparing) return;
  // A frame that hangs may have used up the time of the others.
  await preparing;
  if (top.hasFrames) await call.within(tab, pointing, frameTimeout(call));
}
