// Which session holds which tab. Other tabs do not exist for any agent.

import { Failure } from "../base/failure.js";
import { notePolicyChange } from "../base/notifications.js";
import { readRecord, writeRecord } from "../base/records.js";
import { allSessions, sessionByKey } from "../store/grants.js";
import { isManaged } from "../store/pairing.js";
import { reportEvent } from "./events.js";
import { HeldTab } from "./session-tab.js";

const KEY = "relaydTabs";
export const MAX_TABS_PER_SESSION = 32;

/** @typedef {import("../store/grants.js").Session} Session */

/** @type {Map<number, HeldTab>} by Chrome's id */
const held = new Map();
/** @type {Map<string, string>} by session key. A closed tab stays current: no neighbour takes its place. */
const current = new Map();
/** @type {HeldTab | undefined} the person's tab that was last read as "active". No rule binds it. */
let glanced;
let lastNumber = 0;

export const lastTabNumber = () => lastNumber;

/** The daemon's count covers the ids from before this extension's storage began. */
function newTabId() {
  lastNumber = Math.max(lastNumber, ...allSessions().map(({ issued }) => issued?.tabs ?? 0)) + 1;
  return `t${lastNumber}`;
}

export const heldTabs = () => [...held.values()];

/** @param {number | undefined} chromeId */
export const heldTab = (chromeId) => held.get(chromeId ?? -1);

/** @param {number | undefined} chromeId */
export const watchedTab = (chromeId) =>
  heldTab(chromeId) ?? (glanced?.chromeId === chromeId ? glanced : undefined);

/** @param {string | null} sessionKey */
export const tabsOf = (sessionKey) => heldTabs().filter((tab) => tab.session === sessionKey);

/** @param {Session} session */
export const everHadTab = (session) => current.has(session.key);

/** @param {HeldTab} tab */
export const isCurrent = (tab) => current.get(tab.session ?? "") === tab.id;

function save() {
  notePolicyChange();
  const tabs = heldTabs().map((tab) => tab.record());
  return writeRecord(KEY, { lastNumber, tabs, current: [...current] });
}

async function targetIds() {
  const targets = await chrome.debugger.getTargets();
  return new Map(targets.filter((target) => target.type === "page").map(({ tabId, id }) => [tabId, id]));
}

export async function restoreTabs() {
  const stored = await readRecord(KEY, {
    lastNumber: 0,
    tabs: /** @type {import("./session-tab.js").TabRecord[]} */ ([]),
    current: /** @type {[string, string][]} */ ([]),
  });
  lastNumber = stored.lastNumber;
  for (const [key, id] of stored.current) current.set(key, id);
  const targets = stored.tabs.length > 0 ? await targetIds() : new Map();
  for (const record of stored.tabs) {
    if (targets.get(record.chromeId) === record.targetId) held.set(record.chromeId, new HeldTab(record));
    else reportEvent(record, "closed");
  }
}

/** @param {HeldTab} tab */
async function identify(tab) {
  tab.targetId = (await targetIds()).get(tab.chromeId) ?? "";
  await save();
}

/**
 * @param {number} chromeId
 * @param {string | null} session
 * @param {string} [sharedSite] for a tab that the person shares
 * @returns {[HeldTab, Promise<void>]} the tab, and when it has been stored
 */
export function hold(chromeId, session, sharedSite) {
  if (glanced?.chromeId === chromeId) endGlance();
  const shared = sharedSite !== undefined;
  const tab = new HeldTab({ id: newTabId(), chromeId, targetId: "", session, shared, sharedSite });
  held.set(chromeId, tab);
  notePolicyChange();
  return [tab, identify(tab)];
}

/**
 * @param {number} chromeId
 * @param {string} session
 */
export function glanceAt(chromeId, session) {
  if (glanced?.chromeId === chromeId && glanced.session === session) return glanced;
  endGlance();
  glanced = new HeldTab({ id: "active", chromeId, targetId: "", session, shared: true });
  return glanced;
}

export function endGlance() {
  if (!glanced) return;
  glanced.gone = true;
  glanced.changed();
  glanced = undefined;
}

/** @param {HeldTab} tab */
export function makeCurrent(tab) {
  if (tab.session === null || isCurrent(tab)) return;
  current.set(tab.session, tab.id);
  save();
}

/**
 * Lets go of a tab without closing it.
 * @param {HeldTab} tab
 */
export function release(tab) {
  if (tab.gone) return;
  held.delete(tab.chromeId);
  tab.gone = true;
  reportEvent(tab, "closed");
  tab.changed();
  save();
}

/** The tabs of an ended session are closed only where they are nobody's. */
export function releaseOrphanedTabs() {
  for (const tab of heldTabs()) {
    if (tab.session === null || sessionByKey(tab.session)) continue;
    release(tab);
    if (isManaged()) chrome.tabs.remove(tab.chromeId).catch(() => {});
  }
  for (const key of current.keys()) {
    if (!sessionByKey(key)) current.delete(key);
  }
}

/**
 * @param {HeldTab} tab one that was shared with the next agent
 * @param {Session} session
 */
export function assignTab(tab, session) {
  // It was numbered before its session was known, and no agent has seen that id.
  if (Number(tab.id.slice(1)) <= (session.issued?.tabs ?? 0)) tab.id = newTabId();
  tab.session = session.key;
  makeCurrent(tab);
}

/**
 * @param {Session} session
 * @param {string | undefined} askedId
 * @throws {Failure}
 */
export function tabFor(session, askedId) {
  const id = askedId || current.get(session.key);
  const hint =
    "Open one with open_tab, choose one from list_tabs, or ask the person to share one in the popup.";
  if (!id) throw new Failure("no_tab", "This session has no tab.", hint);
  const tab = heldTabs().find((candidate) => candidate.id === id);
  if (!tab) {
    const cause = `The tab ${JSON.stringify(id)} is closed, taken back or unknown. No tab outlasts a restart of the browser.`;
    throw new Failure("no_tab", cause, hint);
  }
  if (tab.session !== session.key) {
    throw new Failure("forbidden", `The tab ${id} is not this session's.`, "Use one from list_tabs.");
  }
  return tab;
}

chrome.tabs.onRemoved.addListener((chromeId) => {
  if (glanced?.chromeId === chromeId) endGlance();
  const tab = held.get(chromeId);
  if (tab) release(tab);
});

// Putting a tab to sleep can give it a new id.
chrome.tabs.onReplaced.addListener((added, removed) => {
  const tab = held.get(removed);
  if (!tab) return;
  held.delete(removed);
  tab.chromeId = added;
  held.set(added, tab);
  identify(tab);
});
