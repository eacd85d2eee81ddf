// The worker's part in the popup's "Try it" view.

import { readRefusal, siteOf } from "../../policy/policy.js";
import { recordAnswer } from "../../sessions/consent.js";
import { release, tabsOf } from "../../sessions/tabs.js";
import { allSessions } from "../../store/grants.js";
import { whyDenied } from "./obstacles.js";

const ownSessions = () => allSessions().filter(({ own }) => own);

/**
 * Typing an address there is the user's yes to its site, for the popup's session.
 * @param {string} address
 */
export async function approveTrial(address) {
  const site = siteOf(address);
  for (const session of ownSessions()) {
    const code = readRefusal({ session }, address)?.code;
    if (code === "denied") throw new Error(whyDenied(session.key, site));
    if (code === "approval_pending") await recordAnswer({ site, session: session.key, allow: true });
  }
}

// A popup runs no code as it closes, but its port ends. Its tabs are then the user's again.
chrome.runtime.onConnect.addListener((port) => {
  if (port.name !== "try-it" || port.sender?.origin !== location.origin) return;
  port.onDisconnect.addListener(() => {
    for (const { key } of ownSessions()) tabsOf(key).forEach(release);
  });
});
