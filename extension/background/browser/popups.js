// A tab that a session's page opens joins that session, and does not take the person's focus.

import { isUsedByPerson } from "../policy/network-rules.js";
import { noteKnownTab } from "../policy/tabless-requests.js";
import { eventsSince, reportEvent, withdrawEvents } from "../sessions/events.js";
import { adoptTab, MAX_TABS_PER_SESSION, sessionTab, tabsOf } from "../sessions/tabs.js";
import { isActing } from "./activity.js";
import { expectDownload } from "./downloads.js";
import { joinGroup } from "./groups.js";

const NO_WINDOW = -1;
// Just before or after the focus moves between its windows, Chrome reports that none has it.
const FOCUS_HANDOVER_MS = 250;
// A new window can take the focus some time after its tab has appeared.
const LATE_FOCUS_MS = 1000;

/** @type {Map<number, number[]>} by window: the tab in front, and the one before it */
const inFront = new Map();
/** @type {number[]} the focused window, and the one before it */
let focused = [];

/** @param {{tabId: number, windowId: number}} shown */
function noteInFront({ tabId, windowId }) {
  inFront.set(windowId, [tabId, inFront.get(windowId)?.[0] ?? tabId]);
}

/** @param {number} windowId */
function noteFocused(windowId) {
  if (windowId !== focused[0]) focused = [windowId, focused[0]];
}

async function refreshFocus() {
  const last = await chrome.windows.getLastFocused().catch(() => null);
  noteFocused(last?.focused && last.id !== undefined ? last.id : NO_WINDOW);
}

chrome.tabs.onActivated.addListener(noteInFront);
chrome.windows.onRemoved.addListener((windowId) => inFront.delete(windowId));
chrome.windows.onFocusChanged.addListener((windowId) => {
  if (windowId !== NO_WINDOW) noteFocused(windowId);
  else setTimeout(refreshFocus, FOCUS_HANDOVER_MS);
});
refreshFocus();
chrome.tabs.query({ active: true }).then((tabs) => {
  for (const { id, windowId } of tabs) {
    if (id !== undefined && !inFront.has(windowId)) noteInFront({ tabId: id, windowId });
  }
});

/**
 * A tab that closes before it has shown a page, as one for a download does, is no news.
 * @param {import("../sessions/session-tab.js").SessionTab} opener
 * @param {import("../sessions/session-tab.js").SessionTab} popup
 */
function omitIfNeverShown(opener, popup) {
  const unwatch = popup.watch(() => {
    if (popup.documents > 0) unwatch();
    if (popup.documents > 0 || !popup.gone) return;
    unwatch();
    const untold = eventsSince(opener, 0).find(
      ({ type, detail }) => type === "popup" && detail.tab_id === popup.id,
    );
    if (!untold) return;
    withdrawEvents(opener, untold);
    withdrawEvents(popup, "closed");
  });
}

/** @param {number} chromeId */
async function giveFocusBack(chromeId) {
  const { active, windowId } = await chrome.tabs.get(chromeId);
  const earlierTab = inFront.get(windowId)?.find((id) => id !== chromeId);
  if (active && earlierTab !== undefined) await chrome.tabs.update(earlierTab, { active: true });
  if (earlierTab !== undefined) return;
  const earlierWindow = focused.find((id) => id !== windowId) ?? NO_WINDOW;
  // The person is in another program, which the browser cannot bring back.
  if (earlierWindow === NO_WINDOW) return;
  const refocus = () => chrome.windows.update(earlierWindow, { focused: true }).catch(() => {});
  /** @param {number} taker */
  const undoLateFocus = (taker) => taker === windowId && refocus();
  chrome.windows.onFocusChanged.addListener(undoLateFocus);
  setTimeout(() => chrome.windows.onFocusChanged.removeListener(undoLateFocus), LATE_FOCUS_MS);
  await refocus();
}

// A tab's openerTabId would also name the person's own new tabs.
chrome.webNavigation.onCreatedNavigationTarget.addListener(async ({ sourceTabId, tabId, url }) => {
  const opener = sessionTab(sourceTabId);
  if (sessionTab(tabId)) return;
  if (!opener?.session || isUsedByPerson(opener)) return noteKnownTab(tabId);
  const byAgent = isActing(opener);
  if (tabsOf(opener.session).length >= MAX_TABS_PER_SESSION) {
    reportEvent(opener, "blocked", { url: URL.parse(url)?.origin ?? "" });
    if (byAgent) chrome.tabs.remove(tabId).catch(() => {});
    return;
  }
  const [popup] = adoptTab(tabId, opener.session);
  popup.openerId = opener.id;
  popup.load.phase = url === "about:blank" ? "done" : "pending";
  reportEvent(opener, "popup", { tab_id: popup.id, url });
  expectDownload(opener, url);
  omitIfNeverShown(opener, popup);
  opener.changed();
  try {
    if (byAgent) await giveFocusBack(tabId);
    await joinGroup(popup);
  } catch {
    // Popups often close at once.
  }
});
