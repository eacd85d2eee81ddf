// Finds the page's own JavaScript world in the very document that a page script answered from. A script
// that is aimed at this world cannot land in the next document, which may be another site's.

import { pageId } from "../../page/scripts.js";
import { ignoreChromeError } from "../base/failure.js";
import { debuggerSessions, onDebugger, send } from "../browser/debugger.js";
import { frameTimeout } from "./frames.js";
import { PageGone } from "./page.js";

/**
 * @typedef {import("../sessions/session-tab.js").SessionTab} SessionTab
 * @typedef {import("../sessions/call.js").Call} Call
 * @typedef {{id: number, uniqueId: string, frameId: string, main: boolean, session: string | undefined}} World
 */

/** @type {WeakMap<SessionTab, World[]>} the page's own worlds, and those of the page scripts */
const worlds = new WeakMap();

/** @param {SessionTab} tab */
const worldsOf = (tab) => worlds.get(tab) ?? [];

/** @type {(tab: SessionTab, ended: (world: World) => boolean) => void} */
const drop = (tab, ended) =>
  void worlds.set(
    tab,
    worldsOf(tab).filter((world) => !ended(world)),
  );

onDebugger(
  "Runtime.executionContextCreated",
  (tab, { context: { id, uniqueId, origin, auxData } }, session) => {
    if (!auxData?.isDefault && origin !== location.origin) return;
    drop(tab, (world) => world.uniqueId === uniqueId);
    worlds.set(tab, [
      ...worldsOf(tab),
      { id, uniqueId, frameId: auxData.frameId, main: auxData.isDefault, session },
    ]);
  },
);
onDebugger("Runtime.executionContextDestroyed", (tab, { executionContextUniqueId }) =>
  drop(tab, ({ uniqueId }) => uniqueId === executionContextUniqueId),
);
onDebugger("Runtime.executionContextsCleared", (tab, _params, session) =>
  drop(tab, (world) => world.session === session),
);
onDebugger("Target.detachedFromTarget", (tab, { sessionId }) =>
  drop(tab, ({ session }) => session === sessionId),
);
onDebugger("detached", (tab) => worlds.delete(tab));

/** @type {(tab: SessionTab, world: World) => boolean} */
export const isAlive = (tab, world) => worldsOf(tab).some(({ uniqueId }) => uniqueId === world.uniqueId);

/**
 * @param {SessionTab} tab
 * @param {World} world
 * @param {Function | string} func
 * @param {object[]} args in the protocol's form
 * @param {object} [options]
 */
export function callIn(tab, { uniqueId, session }, func, args, options) {
  const params = { functionDeclaration: `${func}`, uniqueContextId: uniqueId, arguments: args, ...options };
  return send(tab, "Runtime.callFunctionOn", params, session);
}

/**
 * @param {SessionTab} tab
 * @param {string | undefined} session
 * @param {string | undefined} page
 * @returns {Promise<{main: World, isolated: World}>} rejected if the document is not in that session
 */
async function findInSession(tab, session, page) {
  await send(tab, "Runtime.enable", {}, session);
  const known = worldsOf(tab).filter((world) => world.session === session);
  const checks = known
    .filter(({ main }) => !main)
    .map(async (isolated) => {
      const main = known.find((world) => world.main && world.frameId === isolated.frameId);
      if (!main || (await callIn(tab, isolated, pageId, [])).result.value !== page) throw new PageGone();
      return { main, isolated };
    });
  return Promise.any(checks);
}

/**
 * @param {Call} call
 * @param {SessionTab} tab
 * @param {import("./page.js").Frame} frame which has answered a page script's call
 */
export async function findWorlds(call, tab, frame) {
  const sessions = () => (frame.parent ? debuggerSessions(tab) : [undefined]);
  const search = () =>
    call.step(tab, () =>
      Promise.any(sessions().map((session) => findInSession(tab, session, frame.page))).catch(
        ignoreChromeError,
      ),
    );
  const found = await search();
  if (found) return found;
  // An attachment that outlived a worker does not announce its worlds a second time.
  const resets = sessions().map((session) => send(tab, "Runtime.disable", {}, session));
  await call.within(tab, Promise.allSettled(resets), frameTimeout(call));
  const again = await search();
  if (!again) throw new PageGone();
  return again;
}
