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
/** @type {WeakSet<SessionTab>} those whose page has a sandboxed document that the session has read or used */
const withSandbox = new WeakSet();
/** @type {Set<number>} */
const newTabs = new Set();
/** @type {Set<number>} they have a site's address, but are not the person having it open */
const scratchTabs = new Set();

/** @param {string | undefined} url */
const hostOf = (url) => (/^https?:/.test(url ?? "") ? (URL.parse(url ?? "")?.hostname ?? "") : "");

/** @returns {ReadonlyMap<number, string>} */
export const knownTabs = () => known;

/** @param {SessionTab} tab */
export const hostsOf = (tab) => [...(hostsSeen.get(tab) ?? [])];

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

/**
 * @param {SessionTab} tab
 * @returns {boolean} whether the rules have to change
 */
export function noteSandboxedDocument(tab) {
  if (isManaged() || withSandbox.has(tab)) return false;
  withSandbox.add(tab);
  changed();
  return true;
}

/** Whether the rules may take any new tab for the popup of a sandboxed document. */
export const mayBlockAnyNewTab = () => sessionTabs().some((tab) => withSandbox.has(tab));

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

/** @param {SessionTab[]} bound */
const hostsOutside = (bound) =>
  [...known]
    .filter(([id, host]) => host && !bound.some(({ chromeId }) => chromeId === id))
    .map(([, host]) => host);

/**
 * A shared worker of a site that the user has open too may come to serve their tab.
 * @param {SessionTab[]} bound the tabs that the rules apply to
 * @returns {{excludedInitiatorDomains?: string[]}}
 */
export function sparingSharedSites(bound) {
  const ownHosts = isManaged() ? [] : hostsOutside(bound);
  const shared = ownHosts.filter((host) => bound.some((tab) => hostsSeen.get(tab)?.has(host)));
  return shared.length > 0 ? { excludedInitiatorDomains: [...new Set(shared)] } : {};
}

/**
 * Where the person has a site open too, its workers are theirs as much as the session's, and its popups
 * are the session's only just after its input.
 * @param {SessionTab[]} bound the tabs that the rules apply to
 * @param {(tabs: SessionTab[]) => string} policyKey
 * @returns {{tabs: SessionTab[], scope: object, topFramesOnly?: boolean}[]}
 */
export function initiatorScopes(bound, policyKey) {
  const excludedTabIds = [...new Set([...known.keys(), ...sessionTabs().map(({ chromeId }) => chromeId)])];
  const ownHosts = hostsOutside(bound);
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
  if (bound.length === 0) return scopes;
  const excludedInitiatorDomains = [chrome.runtime.id, ...restricted.map(({ host }) => host)];
  // With no person, whatever is left comes from some session's page, such as a sandboxed frame.
  if (isManaged()) return [...scopes, { tabs: bound, scope: { excludedTabIds, excludedInitiatorDomains } }];
  // A sandboxed document has no site, and neither has a bookmark or a link in another program. So for as long
  // as one may open a popup, such a new tab is stopped, and loaded again if it proves to be the user's.
  const opening = bound.filter((tab) => withSandbox.has(tab) && tab.popupWindowEnd > Date.now());
  if (opening.length === 0) return scopes;
  const scope = {
    excludedTabIds: [...excludedTabIds, NO_TAB],
    excludedInitiatorDomains: [...new Set([...excludedInitiatorDomains, ...ownHosts])],
  };
  return [...scopes, { tabs: opening, scope, topFramesOnly: true }];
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
chrome.webNavigation.onCommitted.addListener(({ tabId, frameId }) => {
  const tab = frameId === 0 && sessionTab(tabId);
  if (tab && withSandbox.delete(tab)) changed();
});
for (const event of [chrome.webNavigation.onBeforeNavigate, chrome.webNavigation.onCommitted]) {
  event.addListener((/** @type {{tabId: number, url: string}} */ { tabId, url }) => {
    const tab = sessionTab(tabId);
    if (tab && !refusalOf(sessionByKey(tab.session), url)) noteHost(tab, url);
  });
}
