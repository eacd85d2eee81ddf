// The floor under the gate: network rules that block the writes which the debugger cannot hold. The browser
// enforces them whatever becomes of the worker. A block comes before the debugger, so they leave out the rest.

import { EVERY_TYPE } from "../../../lib/dnr-rules.js";
import { isWithinDomain } from "../../../lib/url.js";
import { READ_METHODS } from "../../../lib/write-requests.js";
import { Failure, messageOf } from "../../base/failure.js";
import { FIRST_FLOOR_RULE_ID } from "../../policy/network-rules.js";
import { hostsOf, knownTabs } from "../../policy/tabless-requests.js";
import { sessionTabs } from "../../sessions/tabs.js";
import { gates } from "./gates.js";

export const NO_TAB = -1;
const ABOVE_ALL_RULES = 1000;
// A socket's handshake is a GET, but no method matches it.
const TYPES = EVERY_TYPE.filter((type) => !["websocket", "webtransport", "csp_report"].includes(type));

/** @typedef {import("./gates.js").Gate} Gate */

/** @type {number[] | undefined} unknown while they may be an earlier worker's */
let ruleIds;
let installed = "";
let updating = Promise.resolve();

/** @param {string} url */
const hostOf = (url) => URL.parse(url)?.hostname ?? "";

/** @param {Gate} gate */
export const blocksTab = (gate) =>
  !gate.isUsersTurn && (!gate.intercepting || gate.closing || gate.endsAt > 0);

/**
 * The hosts whose workers and popups count as the agent's. Where the user has a site open too, that is so only
 * just after the agent's input.
 * @param {Gate} gate
 */
export function hostsActedOn(gate) {
  if (gate.isUsersTurn) return [];
  const hosts = [...new Set([hostOf(gate.pageUrl), ...(gate.tab ? hostsOf(gate.tab) : [])])].filter(Boolean);
  if ((gate.tab?.popupWindowEnd ?? 0) > Date.now()) return hosts;
  const ofSession = sessionTabs().filter(({ session }) => session === gate.tab?.session);
  const ofOthers = [...knownTabs()].filter(
    ([id]) => !gates.has(id) && !ofSession.some(({ chromeId }) => chromeId === id),
  );
  return hosts.filter((host) => !ofOthers.some(([, shown]) => isWithinDomain(shown, host)));
}

/**
 * No rule can tell a service worker's request from a shared worker's.
 * @param {string} host
 */
function interceptsWorkersOf(host) {
  return [...gates.values()].some(
    (gate) =>
      !blocksTab(gate) &&
      !gate.hasSharedWorker &&
      [...gate.serviceWorkers.values()].some(({ url }) => hostOf(url) === host),
  );
}

function wantedConditions() {
  const all = [...gates.values()];
  if (all.length === 0) return [];
  const tabIds = all.filter(blocksTab).map(({ chromeId }) => chromeId);
  const hosts = [...new Set(all.flatMap(hostsActedOn))];
  const workerHosts = hosts.filter((host) => !interceptsWorkersOf(host));
  // A popup stays under the rule for unknown tabs until it has a gate of its own.
  const awaitsGate = (/** @type {string} */ openerId) => all.some(({ tab }) => tab?.id === openerId);
  const owned = sessionTabs().filter(({ openerId }) => !awaitsGate(openerId));
  const known = [NO_TAB, ...knownTabs().keys(), ...gates.keys(), ...owned.map(({ chromeId }) => chromeId)];
  return [
    ...(tabIds.length > 0 ? [{ tabIds }] : []),
    ...(hosts.length > 0 ? [{ initiatorDomains: hosts, excludedTabIds: [...new Set(known)] }] : []),
    ...(workerHosts.length > 0 ? [{ initiatorDomains: workerHosts, tabIds: [NO_TAB] }] : []),
    ...all.flatMap(({ chromeId, heldUrls }) =>
      heldUrls.flatMap((url) =>
        [`|${url}|`, `|${url}?`].map((urlFilter) => ({ urlFilter, tabIds: [chromeId] })),
      ),
    ),
  ];
}

async function install() {
  const blocks = wantedConditions().map((condition) => ({ type: "block", condition }));
  // An approved request whose page has gone belongs to no tab any more.
  const exceptions = [...gates.values()].flatMap(({ leavingUrls }) =>
    leavingUrls.map((url) => ({ type: "allow", condition: { urlFilter: `|${url}|`, tabIds: [NO_TAB] } })),
  );
  const wanted = JSON.stringify([blocks, exceptions]);
  if (wanted === installed) return;
  const excludedRequestMethods = READ_METHODS.map((method) => method.toLowerCase());
  const addRules = /** @type {chrome.declarativeNetRequest.Rule[]} */ (
    [...blocks, ...exceptions].map(({ type, condition }, index) => ({
      id: FIRST_FLOOR_RULE_ID + index,
      priority: ABOVE_ALL_RULES,
      action: { type },
      condition: { ...condition, resourceTypes: TYPES, excludedRequestMethods },
    }))
  );
  try {
    ruleIds ??= (await chrome.declarativeNetRequest.getSessionRules())
      .map(({ id }) => id)
      .filter((id) => id >= FIRST_FLOOR_RULE_ID);
    await chrome.declarativeNetRequest.updateSessionRules({ removeRuleIds: ruleIds, addRules });
  } catch (error) {
    const cause = `The browser refused the rules that stop unapproved writes: ${messageOf(error)}`;
    throw new Failure("blocked", cause, "Close some tabs.");
  }
  [ruleIds, installed] = [addRules.map(({ id }) => id), wanted];
}

/** Settles once the rules fit the gates as they are now, and rejects with a Failure if they cannot. */
export function updateFloor() {
  updating = updating.then(install, install);
  updating.catch(() => {});
  return updating;
}
