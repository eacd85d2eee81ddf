// Keeps the browser's network rules in step with the tabs that sessions own.

import { intersect } from "../../lib/allowlist.js";
import { dnrRules } from "../../lib/dnr-rules.js";
import { headerRules } from "../../lib/header-rules.js";
import { Failure, messageOf } from "../base/failure.js";
import { onPolicyChange } from "../base/notifications.js";
import { isTakenOver } from "../sessions/control.js";
import { sessionTabs } from "../sessions/tabs.js";
import { sessionByKey } from "../store/grants.js";
import { isManaged } from "../store/pairing.js";
import { forgetHeadersOfEndedSessions, headersInForce } from "./extra-headers.js";
import { listsOf, relayPorts } from "./policy.js";
import { initiatorScopes, sparingSharedSites } from "./tabless-requests.js";
import { forgetSecretsOfEndedSessions } from "./typed-secrets.js";

/**
 * @typedef {import("../sessions/session-tab.js").SessionTab} SessionTab
 * @typedef {{entries: import("../../lib/allowlist.js").Entry[], strict: boolean}} Policy
 */

/** The rules from here on belong to the gate on writes. */
export const FIRST_FLOOR_RULE_ID = 1_000_000;

let stale = true;
let installed = "";
/** @type {Promise<void>} */
let updating = Promise.resolve();

/**
 * While the person is using a tab, it is their own browsing.
 * @param {SessionTab} tab
 */
export const isUsedByPerson = (tab) => isTakenOver(tab) || tab.personActiveUntil > Date.now();

/**
 * @param {SessionTab[]} tabs
 * @returns {Policy} what all of their sessions allow
 */
function policyOf(tabs) {
  const sessions = [...new Set(tabs.map((tab) => sessionByKey(tab.session)))];
  const lists = new Set(sessions.flatMap((session) => listsOf(session).map(({ entries }) => entries)));
  return { entries: [...lists].reduce(intersect), strict: sessions.some((session) => session?.strict) };
}

/** @param {Policy} policy */
const keyOf = ({ entries, strict }) => `${strict} ${entries.map(({ text }) => text)}`;

function wantedRules() {
  const bound = sessionTabs().filter((tab) => tab.session !== null && !isUsedByPerson(tab));
  const bySession = [...Map.groupBy(bound, (tab) => tab.session).values()].map((tabs) => ({
    tabs,
    policy: policyOf(tabs),
  }));
  const byTab = [...Map.groupBy(bySession, ({ policy }) => keyOf(policy)).values()].map((alike) => ({
    ...alike[0].policy,
    scope: { tabIds: alike.flatMap(({ tabs }) => tabs.map(({ chromeId }) => chromeId)) },
  }));
  const byInitiator = initiatorScopes(bound, (tabs) => keyOf(policyOf(tabs))).map(({ tabs, ...group }) => ({
    ...policyOf(tabs),
    ...group,
    workerScope: isManaged() ? group.scope : undefined,
  }));
  const groups = [
    ...byTab.map((group) => ({ ...group, workerScope: { ...group.scope, ...sparingSharedSites(bound) } })),
    ...byInitiator,
  ];
  const allowlistRules = bound.length > 0 ? dnrRules(groups, relayPorts()) : [];
  const headers = bySession.flatMap(({ tabs }) => {
    const tabIds = tabs.map(({ chromeId }) => chromeId);
    return headersInForce(tabs[0].session).flatMap((set) => headerRules(set, tabIds));
  });
  return [
    ...allowlistRules,
    ...headers.map((rule, index) => ({ ...rule, id: allowlistRules.length + index + 1 })),
  ];
}

async function install() {
  if (!stale) return;
  stale = false;
  const addRules = wantedRules();
  const wanted = JSON.stringify(addRules);
  if (wanted === installed) return;
  try {
    const removeRuleIds = (await chrome.declarativeNetRequest.getSessionRules())
      .map(({ id }) => id)
      .filter((id) => id < FIRST_FLOOR_RULE_ID);
    await chrome.declarativeNetRequest.updateSessionRules({ removeRuleIds, addRules });
    installed = wanted;
  } catch (error) {
    stale = true;
    const cause = `The browser refused the rules that enforce the allowlists: ${messageOf(error)}`;
    throw new Failure("blocked", cause, "Close some tabs, or give more sessions the same list.");
  }
}

/**
 * Settles once the rules fit every change so far. Nothing may load or act before that.
 * @throws {Failure}
 */
export function rulesInstalled() {
  if (stale) updating = updating.then(install, install);
  return updating;
}

export function startNetworkRules() {
  const update = () => {
    stale = true;
    rulesInstalled().catch(() => {});
  };
  forgetHeadersOfEndedSessions();
  forgetSecretsOfEndedSessions();
  onPolicyChange(update);
  update();
}
