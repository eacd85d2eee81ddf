// Turns a session's extra headers into declarativeNetRequest rules. Chrome judges each step of a redirect
// by itself, so a header never travels on to another host.

import { ABOVE_ALLOW_RULES, EVERY_TYPE } from "./dnr-rules.js";

/** @typedef {{origin: string, anyPort: boolean, headers: [name: string, value: string][]}} HeaderSet */

/**
 * @param {HeaderSet} set
 * @param {number[]} tabIds
 * @returns {Omit<chrome.declarativeNetRequest.Rule, "id">[]}
 */
export function headerRules({ origin, anyPort, headers }, tabIds) {
  const requestHeaders = headers.map(([header, value]) => ({ header, value, operation: "set" }));
  const starts = [origin, origin.replace("http", "ws")].flatMap((start) =>
    anyPort ? [`${start}/`, `${start}:`] : [`${start}/`],
  );
  const rules = starts.map((start) => ({
    // What was set for one port counts before what was set for all.
    priority: ABOVE_ALLOW_RULES + (anyPort ? 0 : 1),
    action: { type: "modifyHeaders", requestHeaders },
    // The filter alone would also match a user name that is spelled like the host.
    condition: {
      urlFilter: `|${start}`,
      requestDomains: [new URL(origin).hostname],
      resourceTypes: EVERY_TYPE,
      tabIds,
    },
  }));
  return /** @type {Omit<chrome.declarativeNetRequest.Rule, "id">[]} */ (rules);
}
