// Tells the person's browsing from the session's when a session's tab heads off the list. The person's goes
// through, and the tab is theirs again. The session's is reported, and whatever slipped past is closed.

import { notePolicyChange } from "../../base/notifications.js";
import { finishesWithin } from "../../base/timeouts.js";
import { withoutQuery } from "../../browser/describe.js";
import { notePersonDid } from "../../link/notices.js";
import { askPage, topFrame } from "../../page-client/page.js";
import { isUsedByPerson, rulesInstalled } from "../../policy/network-rules.js";
import { refusalOf } from "../../policy/policy.js";
import {
  ACTIVATION_MS,
  mayBlockAnyNewTab,
  noteKnownTab,
  wasBlockedByMistake,
} from "../../policy/tabless-requests.js";
import { isTakenOver } from "../../sessions/control.js";
import { eventsSince, reportEvent } from "../../sessions/events.js";
import { release, sessionTab, sessionTabs } from "../../sessions/tabs.js";
import { sessionByKey } from "../../store/grants.js";
import { isManaged } from "../../store/pairing.js";

const BLOCKED = "net::ERR_BLOCKED_BY_CLIENT";
const WATCH_TIMEOUT_MS = 1000;
const MAX_BLOCKED_FRAME_EVENTS = 3;

/** @typedef {import("../../sessions/session-tab.js").SessionTab} SessionTab */

/** @type {WeakMap<SessionTab, string>} the last blocked address that no page had asked for */
const typedIn = new WeakMap();
/** @type {Set<number>} new tabs, whose first request the rules for popups may have stopped */
const unloaded = new Set();
/** @type {Set<number>} tabs whose last blocked request was a form's */
const posted = new Set();
/** @type {WeakSet<SessionTab>} in the managed browser, the tabs whose pages keep what is typed secret */
const keepingSecrets = new WeakSet();

/**
 * @param {SessionTab} tab
 * @param {"personActiveUntil" | "popupWindowEnd"} which
 */
function extend(tab, which) {
  const lapsed = tab[which] <= Date.now();
  const until = Date.now() + ACTIVATION_MS;
  tab[which] = until;
  if (lapsed) notePolicyChange();
  setTimeout(() => tab[which] === until && notePolicyChange(), ACTIVATION_MS + 10);
}

/**
 * Marks the time in which whatever happens in the tab is the session's doing.
 * @param {SessionTab} tab
 * @returns {() => void} ends that
 */
export function markAgentActive(tab) {
  tab.agentActiveUntil = Number.POSITIVE_INFINITY;
  if (tab.personActiveUntil > Date.now()) notePolicyChange();
  tab.personActiveUntil = 0;
  extend(tab, "popupWindowEnd");
  return () => {
    tab.agentActiveUntil = Date.now();
    extend(tab, "popupWindowEnd");
  };
}

/** @param {SessionTab} tab */
export async function watchForPerson(tab) {
  const input = { takenOver: isTakenOver(tab) };
  const watch = async () => {
    const frames = (await chrome.webNavigation.getAllFrames({ tabId: tab.chromeId })) ?? [];
    const usable = frames.filter(
      ({ frameId, url }) => frameId === 0 || !refusalOf(sessionByKey(tab.session), url),
    );
    await Promise.allSettled(
      usable.map(({ frameId }) =>
        askPage(tab.chromeId, { ...topFrame(), id: frameId }, "watchUserInput", input),
      ),
    );
  };
  if (isManaged() && input.takenOver) keepingSecrets.add(tab);
  else if (isManaged() && !keepingSecrets.delete(tab)) return;
  // A page that hangs or shows a dialog does not answer.
  await finishesWithin(watch(), WATCH_TIMEOUT_MS).catch(() => {});
}

/** @param {SessionTab} tab */
function unshare(tab) {
  notePersonDid("unshare", { session: tab.session });
  noteKnownTab(tab.chromeId);
  release(tab);
}

/** @param {number} chromeId */
async function loadAgain(chromeId) {
  await Promise.allSettled([rulesInstalled(), sessionTab(chromeId)?.gateReady]);
  await (posted.delete(chromeId) ? postAgain(chromeId) : chrome.tabs.reload(chromeId)).catch(() => {});
}

/**
 * An ordinary reload would ask whether to send the form twice, though it has never left.
 * @param {number} tabId
 */
async function postAgain(tabId) {
  const attached = await chrome.debugger.attach({ tabId }, "1.3").then(
    () => true,
    () => false,
  );
  await chrome.debugger.sendCommand({ tabId }, "Page.reload").catch(() => chrome.tabs.reload(tabId));
  if (attached) await chrome.debugger.detach({ tabId });
}

/**
 * @param {SessionTab} tab
 * @param {string} url
 */
function reportBlocked(tab, url) {
  const reported = sessionTabs().find(({ id }) => id === tab.openerId && tab.documents === 0) ?? tab;
  reportEvent(reported, "blocked", { url: withoutQuery(url) });
  reported.changed();
}

/**
 * @param {SessionTab} tab
 * @param {string} url
 */
async function onTopFrameBlocked(tab, url) {
  const refused = refusalOf(sessionByKey(tab.session), url);
  const agentActive = tab.agentActiveUntil > Date.now();
  const typed =
    !agentActive &&
    !isManaged() &&
    !tab.openerId &&
    typedIn.get(tab) === url &&
    (await chrome.tabs.get(tab.chromeId)).active;
  if (refused && (typed || isUsedByPerson(tab))) {
    if (!isTakenOver(tab)) unshare(tab);
    if (tab.gone || unloaded.delete(tab.chromeId)) await loadAgain(tab.chromeId);
  } else if (refused) {
    reportBlocked(tab, url);
    if (tab.openerId && tab.documents === 0) await chrome.tabs.remove(tab.chromeId);
  } else if (unloaded.delete(tab.chromeId)) {
    await loadAgain(tab.chromeId);
  }
}

chrome.webRequest.onErrorOccurred.addListener(
  ({ tabId, url, initiator, method, error }) => {
    if (error === BLOCKED && method === "POST") posted.add(tabId);
    else posted.delete(tabId);
    const tab = sessionTab(tabId);
    if (tab) typedIn.set(tab, initiator ? "" : url);
  },
  { urls: ["http://*/*", "https://*/*"], types: ["main_frame"] },
);

chrome.webNavigation.onCreatedNavigationTarget.addListener(({ tabId }) => {
  if (sessionTabs().length > 0) unloaded.add(tabId);
});
chrome.tabs.onCreated.addListener(({ id }) => {
  if (id !== undefined && mayBlockAnyNewTab()) unloaded.add(id);
});
chrome.tabs.onRemoved.addListener((tabId) => {
  unloaded.delete(tabId);
  posted.delete(tabId);
});

chrome.webNavigation.onErrorOccurred.addListener(({ tabId, frameId, url, error }) => {
  if (error !== BLOCKED) return;
  const tab = sessionTab(tabId);
  if (!tab) {
    if (frameId !== 0 || !unloaded.delete(tabId)) return;
    noteKnownTab(tabId);
    loadAgain(tabId);
  } else if (frameId === 0) {
    onTopFrameBlocked(tab, url).catch(() => {});
  } else if (refusalOf(sessionByKey(tab.session), url)) {
    const untold = eventsSince(tab, 0).filter(({ type }) => type === "blocked");
    if (untold.length < MAX_BLOCKED_FRAME_EVENTS) reportBlocked(tab, url);
  }
});

chrome.webRequest.onErrorOccurred.addListener(
  ({ tabId, type, error, initiator }) => {
    if (error !== BLOCKED || type === "main_frame" || !wasBlockedByMistake(tabId, initiator)) return;
    noteKnownTab(tabId, initiator);
    loadAgain(tabId);
  },
  { urls: ["http://*/*", "https://*/*", "ws://*/*", "wss://*/*"] },
);

/**
 * @param {SessionTab} tab
 * @param {string} url the page that it has loaded
 * @returns {boolean} whether that is off the list, so that the tab was unshared or closed
 */
function dropIfOffList(tab, url) {
  const offList = !url.startsWith("blob:") && refusalOf(sessionByKey(tab.session), url);
  if (!offList || isTakenOver(tab)) return false;
  if (tab.shared || isUsedByPerson(tab) || offList.code !== "blocked") {
    unshare(tab);
  } else {
    reportBlocked(tab, url);
    chrome.tabs.remove(tab.chromeId).catch(() => {});
  }
  return true;
}

/** While the extension reloads there are no rules, and nothing hears of a navigation. */
export async function dropTabsThatLeft() {
  for (const tab of sessionTabs()) {
    const top = await chrome.webNavigation.getFrame({ tabId: tab.chromeId, frameId: 0 }).catch(() => null);
    if (top?.url && !top.errorOccurred) dropIfOffList(tab, top.url);
  }
}

chrome.webNavigation.onCommitted.addListener(async ({ tabId, frameId, url }) => {
  if (frameId === 0) unloaded.delete(tabId);
  const tab = sessionTab(tabId);
  if (!tab || (frameId === 0 && dropIfOffList(tab, url))) return;
  if (tab.shared || isTakenOver(tab) || (await chrome.tabs.get(tabId).catch(() => null))?.active)
    watchForPerson(tab);
});

chrome.tabs.onActivated.addListener(({ tabId }) => {
  const tab = sessionTab(tabId);
  if (tab) watchForPerson(tab);
});

// The debugger's input is real too, so it is the time that tells the two apart.
chrome.runtime.onMessage.addListener((message, sender) => {
  const tab = sessionTab(sender.tab?.id);
  if (!tab || isManaged()) return;
  if (message.type === "realInput" && message.at > tab.agentActiveUntil) extend(tab, "personActiveUntil");
});
