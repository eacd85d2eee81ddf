// What the "Try it" panel does: capture the current tab, and post actions as an ordinary agent.

import {
  loadConfig,
  normalizeRelayBaseUrl,
  normalizeRelayToken,
  normalizeSessionId,
} from "../lib/settings.js";
import { findCurrentTab, NO_TAB, ownerOf, whyOutOfReach } from "./current-tab.js";
import { messageOf } from "./dom.js";
import { sessionLabel } from "./labels.js";
import { askWorker, fetchState } from "./worker-client.js";

/** @import { TabCapture } from "../lib/popup-protocol.js" */

/**
 * @typedef {object} Exchange One request and its reply. It never contains the token.
 * @property {string} url
 * @property {Record<string, unknown>} request
 * @property {number} status
 * @property {Record<string, unknown>} reply
 */

const ACTIONS_PATH = "/console/v1/browser/relay/actions";
/** Longer than the daemon's own limit for loading a page, so that its more exact error arrives first. */
const REPLY_TIMEOUT_MS = 45_000;
const NO_SESSION = "relayd has not given this popup a session yet. Try again in a moment.";

async function requireCurrentTab() {
  const tab = await findCurrentTab();
  if (!tab) {
    throw new Error(NO_TAB);
  }
  const obstacle = whyOutOfReach(tab);
  if (obstacle) {
    throw new Error(obstacle);
  }
  return tab;
}

async function requireConnection() {
  const state = await fetchState();
  if (state.link.status !== "connected") {
    throw new Error("Nothing was sent, because this browser is not connected to relayd. See Connection.");
  }
  return state;
}

/** Reads the current tab inside the browser. Nothing goes to the daemon. */
export async function captureCurrentTabContext() {
  const tab = await requireCurrentTab();
  return /** @type {TabCapture} */ (await askWorker({ type: "capture", tabId: tab.id }));
}

/**
 * Posts one action in the popup's own session. A refusal by the daemon is a reply, and is not thrown.
 *
 * @param {string} action
 * @param {Record<string, unknown>} [payload]
 * @param {string} [tabId]
 * @returns {Promise<Exchange>}
 */
export async function dispatchRelayAction(action, payload = {}, tabId = undefined) {
  // The token rotates, so it is read for each call. It goes only to an address that has proven itself.
  const config = await loadConfig();
  const { link } = await requireConnection();
  const baseUrl = normalizeRelayBaseUrl(config.relayBaseUrl);
  if (baseUrl !== normalizeRelayBaseUrl(link.relayBaseUrl)) {
    throw new Error("Nothing was sent, because the relay address has just changed. Try again in a moment.");
  }
  if (!config.relayToken || !config.sessionId) {
    throw new Error(NO_SESSION);
  }
  const url = baseUrl + ACTIONS_PATH;
  const request = {
    session_id: normalizeSessionId(config.sessionId),
    action,
    [action]: payload,
    tab_id: tabId,
  };
  return { url, request, ...(await post(url, normalizeRelayToken(config.relayToken), request)) };
}

/**
 * @param {string} url
 * @param {string} token
 * @param {Record<string, unknown>} request
 */
async function post(url, token, request) {
  const response = await fetch(url, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(request),
    credentials: "omit",
    redirect: "error",
    signal: AbortSignal.timeout(REPLY_TIMEOUT_MS),
  }).catch((error) => {
    throw new Error(`relayd did not answer (${messageOf(error)}). Check that "relayd serve" is running.`);
  });
  const reply = await response.json().catch(() => null);
  if (typeof reply !== "object" || reply === null) {
    throw new Error(`The reply (HTTP ${response.status}) is not relayd's JSON. Check the relay address.`);
  }
  return { status: response.status, reply };
}

/**
 * Posts an action on the tab that was opened here last. Without one it takes the current tab, which the
 * popup's session owns for that one action.
 *
 * @param {string} action
 * @param {Record<string, unknown>} payload
 */
export async function dispatchOnTrialTab(action, payload) {
  const state = await requireConnection();
  const own = state.sessions.find((session) => session.own);
  if (!own) {
    throw new Error(NO_SESSION);
  }
  const opened = own.tabs.findLast(({ shared }) => !shared);
  if (opened) {
    return dispatchRelayAction(action, payload, opened.idInSession);
  }
  const tab = await requireCurrentTab();
  const owner = ownerOf(state, tab.id);
  if (owner === "next agent") {
    throw new Error("This tab is waiting for the next agent. Take it back under Agents first.");
  }
  if (owner && owner !== own) {
    throw new Error(`This tab is used by “${sessionLabel(owner)}”. Take it back under Agents first.`);
  }
  await askWorker({ type: "share", tabId: tab.id, session: own.key });
  try {
    return await dispatchRelayAction(action, payload);
  } finally {
    // Meanwhile the tab may have closed, or the person may have given it to an agent.
    const ownerNow = ownerOf(await fetchState(), tab.id);
    if (ownerNow !== "next agent" && ownerNow?.own) {
      await askWorker({ type: "unshare", tabId: tab.id });
    }
  }
}
