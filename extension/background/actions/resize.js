import { command, onDebugger, sendAndForget, wake } from "../browser/debugger.js";
import { callPage, enterPage } from "../page-client/page.js";

/** @typedef {import("../sessions/session-tab.js").SessionTab} SessionTab */

/** @type {WeakMap<SessionTab, Record<string, unknown>>} */
const metrics = new WeakMap();

// The size is emulated, so the person's window stays as it is. It lasts only while the debugger does.
onDebugger("attached", (tab) => {
  if (metrics.has(tab)) sendAndForget(tab, "Emulation.setDeviceMetricsOverride", metrics.get(tab));
});

/**
 * @param {import("../sessions/call.js").Call} call
 * @param {SessionTab} tab
 */
export async function resize(call, tab) {
  await enterPage(call, tab);
  await wake(call, tab);
  const zoom = await chrome.tabs.getZoom(tab.chromeId);
  const [width, height] = [call.payload.width, call.payload.height].map((side) => Math.round(side * zoom));
  metrics.set(tab, { width, height, deviceScaleFactor: 0, mobile: false });
  await command(call, tab, "Emulation.setDeviceMetricsOverride", metrics.get(tab));
  await callPage(call, tab, "nextFrame", {});
  const { value } = await callPage(call, tab, "viewport", {});
  return value;
}
