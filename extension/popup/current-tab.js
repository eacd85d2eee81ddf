// Which tab the popup is about, whether it can be shared, and who owns it.

/** @import { PopupState, SessionView } from "../lib/popup-protocol.js" */

/** @typedef {{id: number, title: string, url: string}} CurrentTab */

const WEB_PAGE = /^https?:\/\//;
const WEB_STORE = /^https:\/\/(chromewebstore\.google\.com\/|chrome\.google\.com\/webstore(\/|$))/;

export const NO_TAB = "No web page is open. Open one, then come back here.";

/** @returns {Promise<CurrentTab | null>} */
export async function findCurrentTab() {
  const openedAsTab = (await chrome.tabs.getCurrent()) !== undefined;
  const [tab] = openedAsTab
    ? (await chrome.tabs.query({}))
        .filter(({ url }) => WEB_PAGE.test(url ?? ""))
        .sort((a, b) => (b.lastAccessed ?? 0) - (a.lastAccessed ?? 0))
    : await chrome.tabs.query({ active: true, currentWindow: true });
  return tab?.id === undefined ? null : { id: tab.id, title: tab.title ?? "", url: tab.url ?? "" };
}

/**
 * @param {CurrentTab} tab
 * @returns {string} Why no agent can use the tab, or "".
 */
export function whyOutOfReach(tab) {
  if (!WEB_PAGE.test(tab.url)) {
    return "Agents can use only web pages (http and https), not files or the browser's own pages. Switch to a web page.";
  }
  if (WEB_STORE.test(tab.url)) {
    return "The browser keeps extensions out of its Web Store. Switch to another page.";
  }
  return "";
}

/**
 * @param {PopupState} state
 * @param {number} tabId
 * @returns {SessionView | "next agent" | null}
 */
export function ownerOf(state, tabId) {
  if (state.waiting.some((tab) => tab.id === tabId)) {
    return "next agent";
  }
  return state.sessions.find((session) => session.tabs.some((tab) => tab.id === tabId)) ?? null;
}
