import { ignoreChromeError } from "../base/failure.js";
import { attach, send } from "../browser/debugger.js";
import { describeTab } from "../browser/describe.js";
import { showTab } from "../browser/windows.js";
import { dialogFailure } from "../sessions/call.js";
import { withdrawEvents } from "../sessions/events.js";
import { makeCurrent, tabsOf } from "../sessions/tabs.js";

/**
 * @typedef {import("../sessions/call.js").Call} Call
 * @typedef {import("../sessions/session-tab.js").SessionTab} SessionTab
 */

/** @param {Call} call */
export async function listTabs(call) {
  return { tabs: await Promise.all(tabsOf(call.session.key).map((tab) => describeTab(call, tab))) };
}

/**
 * @param {Call} call
 * @param {SessionTab} tab
 */
export async function selectTab(call, tab) {
  makeCurrent(tab);
  if (call.payload.activate) await showTab(tab);
  return { tab: await describeTab(call, tab) };
}

/**
 * @param {Call} call
 * @param {SessionTab} tab
 */
export async function closeTab(call, tab) {
  const description = await describeTab(call, tab);
  await attach(call, tab).catch(ignoreChromeError);
  if (tab.dialog?.type === "beforeunload") throw dialogFailure(tab.dialog);
  if (tab.dialog) await send(tab, "Page.handleJavaScriptDialog", { accept: false }).catch(ignoreChromeError);
  call.acted = true;
  call.awaiting = "the tab to close";
  // Settles only once the page has let the tab go.
  chrome.tabs.remove(tab.chromeId).catch(() => {});
  await call.until(tab, () => tab.gone || tab.dialog?.type === "beforeunload");
  if (!tab.gone && tab.dialog) throw dialogFailure(tab.dialog);
  withdrawEvents(tab, "closed");
  return { tab: { ...description, active: false } };
}
