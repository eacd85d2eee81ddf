// Requests that a session's page causes outside its tab: a popup's first, and its workers'. No rule by tab
// can catch those, so these go by the site that made the request, and leave out every tab that is known.

import { isWithinDomain } from "../../lib/url.js";
import { notePolicyChange } from "../base/notifications.js";
import { sessionTab, sessionTabs } from "../sessions/tabs.js";
import { sessionByKey } from "../store/grants.js";
import { isManaged } from "../store/pairing.js";
import { refusalOf } from "./policy.js";

const NO_TAB = -1;
const MAX_HOSTS_PER_TAB = 64;
// Chrome names a popup's opener right after it has announced the tab.
const UNDECIDED_MS = 500;
// By then, the rules have long left a new tab out.
const NEW_TAB_MS = 3000;
// A page may open a popup for this long after input, and not otherwise.
export const ACTIVATION_MS = 5500;

/** @typedef {import("../sessions/session-tab.js").SessionTab} SessionTab */

/** @type {Map<number, string>} every tab whose owner is known, with the host that it shows */
const known = new Map();
/** @type {WeakMap<SessionTab, Set<string>>} the hosts that have had a document in it */
const hostsSeen = new WeakMap();
/** @type {Set<number>} */
const newTabs = new Set();
/** @type {Set<number>} they have a site's address, but are not the person having it open */
const scratchTabs = new Set();

/** @param {string | undefined} url */
const hostOf = (url) => (/^https?:/.test(url ?? "") ? (URL.parse(url ?? "")?.hostname ?? "") : "");

function changed() {
  if (sessionTabs().length > 0) notePolicyChange();
}

/**
 * @param {number} chromeId
 * @param {string} [url]
 */
export function noteKnownTab(chromeId, url) {
  const host = url === undefined || scratchTabs.has(chromeId) ? (known.get(chromeId) ?? "") : hostOf(url);
  if (known.get(chromeId) === host) return;
  known.set(chromeId, host);
  if (!sessionTab(chromeId)) changed();
}

/** @param {number} chromeId */
export function noteScratchTab(chromeId) {
  scratchTabs.add(chromeId);
  noteKnownTab(chromeId);
}

/**
 * @param {SessionTab} tab
 * @param {string} url
 */
export function noteHost(tab, url) {
  const hosts = hostsSeen.get(tab) ?? new Set();
  const host = hostOf(url);
  if (!host || hosts.has(host)) return;
  hostsSeen.set(tab, new Set([...hosts, host].slice(-MAX_HOSTS_PER_TAB)));
  changed();
}

/** @param {SessionTab} tab one that had pages before it was adopted */
export async function noteLoadedHosts(tab) {
  for (const { url } of (await chrome.webNavigation.getAllFrames({ tabId: tab.chromeId })) ?? [])
    noteHost(tab, url);
}

/**
 * True, once, for a new tab of the person's whose request these rules may have taken for a session's.
 * @param {number} chromeId
 * @param {string | undefined} initiator
 */
export function wasBlockedByMistake(chromeId, initiator) {
  const isWatched = (/** @type {SessionTab} */ tab) =>
    [...(hostsSeen.get(tab) ?? [])].some((host) => isWithinDomain(hostOf(initiator), host));
  return !isManaged() && !sessionTab(chromeId) && sessionTabs().some(isWatched) && newTabs.delete(chromeId);
}

export async function restoreKnownTabs() {
  for (const { id, url } of await chrome.tabs.query({})) {
    if (id !== undefined) known.set(id, hostOf(url));
  }
  await Promise.all(sessionTabs().map(noteLoadedHosts));
}

/**
 * Where the person has a site open too, its workers are theirs as much as the session's, and its popups
 * are the session's only just after its input.
 * @param {SessionTab[]} bound the tabs that the rules apply to
 * @param {(tabs: SessionTab[]) => string} policyKey
 * @returns {{tabs: SessionTab[], scope: object}[]}
 */
export function initiatorScopes(bound, policyKey) {
  const excludedTabIds = [...new Set([...known.keys(), ...sessionTabs().map(({ chromeId }) => chromeId)])];
  const ownHosts = [...known]
    .filter(([id]) => !bound.some(({ chromeId }) => chromeId === id))
    .map(([, host]) => host);
  const restricted = [...new Set(bound.flatMap((tab) => [...(hostsSeen.get(tab) ?? [])]))].flatMap((host) => {
    const tabs = bound.filter((tab) => hostsSeen.get(tab)?.has(host));
    const shared = !isManaged() && ownHosts.some((own) => isWithinDomain(own, host));
    return shared && !tabs.some((tab) => tab.popupWindowEnd > Date.now()) ? [] : [{ host, tabs, shared }];
  });
  const groups = [...Map.groupBy(restricted, ({ tabs, shared }) => `${shared} ${policyKey(tabs)}`).values()];
  /** @type {{tabs: SessionTab[], scope: object}[]} */
  const scopes = groups.map((group) => {
    const initiatorDomains = group.map(({ host }) => host);
    const inner = restricted
      .map(({ host }) => host)
      .filter(
        (host) =>
          !initiatorDomains.includes(host) && initiatorDomains.some((domain) => isWithinDomain(host, domain)),
      );
    const scope = {
      initiatorDomains,
      excludedTabIds: group[0].shared ? [...excludedTabIds, NO_TAB] : excludedTabIds,
      ...(inner.length > 0 && { excludedInitiatorDomains: inner }),
    };
    return { tabs: group[0].tabs, scope };
  });
  if (!isManaged() || bound.length === 0) return scopes;
  // With no person, whatever is left comes from some session's page, such as a sandboxed frame.
  const excludedInitiatorDomains = [chrome.runtime.id, ...restricted.map(({ host }) => host)];
  return [...scopes, { tabs: bound, scope: { excludedTabIds, excludedInitiatorDomains } }];
}

chrome.tabs.onCreated.addListener(({ id }) => {
  if (id === undefined) return;
  newTabs.add(id);
  setTimeout(() => newTabs.delete(id), NEW_TAB_MS);
  setTimeout(
    () =>
      chrome.tabs.get(id).then(
        ({ url }) => noteKnownTab(id, url),
        () => {},
      ),
    UNDECIDED_MS,
  );
});
// No page asked for this address, so its tab is no popup.
chrome.webRequest.onBeforeRequest.addListener(
  ({ tabId, url, initiator }) => void (!initiator && newTabs.has(tabId) && noteKnownTab(tabId, url)),
  { urls: ["http://*/*", "https://*/*"], types: ["main_frame"] },
);
chrome.tabs.onUpdated.addListener((id, { url }) => {
  if (url && known.has(id)) noteKnownTab(id, url);
});
chrome.tabs.onRemoved.addListener((id) => {
  scratchTabs.delete(id);
  if (known.delete(id)) changed();
});
for (const event of [chrome.webNavigation.onBeforeNavigate, chrome.webNavigation.onCommitted]) {
  event.addListener((/** @type {{tabId: number, url: string}} */ { tabId, url }) => {
    const tab = sessionTab(tabId);
    if (tab && !refusalOf(sessionByKey(tab.session), url)) noteHost(tab, url);
  });
}
