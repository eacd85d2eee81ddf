// Why a yes of the user's would have no effect, in words for the user. A refusal's own hint speaks to an agent.

import { admits, intersect, parseAllowlist } from "../../../lib/allowlist.js";
import { parseWebUrl } from "../../../lib/url.js";
import { listsOf, refusalOf, siteOf } from "../../policy/policy.js";
import { decidingAnswer } from "../../sessions/consent.js";
import { daemonList, daemonPort, distinctName, sessionByKey } from "../../store/grants.js";

const MAX_NAMED_ENTRIES = 3;

/** @param {{owner: string, fix: string}[]} lists */
const stepsToAllow = (lists) =>
  lists
    .map(({ owner, fix }) => (owner === "person" ? "add it in the Allowlist view" : fix))
    .map((step, index) => `${index === 0 ? "To allow it," : "Also"} ${step}.`);

const knowsDaemonList = () => daemonPort() !== 0;

/**
 * @param {string | null} sessionKey
 * @param {string} site
 * @returns {string} "" if no denial covers the site
 */
export function whyDenied(sessionKey, site) {
  const answer = decidingAnswer(sessionKey, site);
  if (!answer || answer.allow) return "";
  const reach = answer.session === null ? "" : ` for “${distinctName(answer.session)}”`;
  return `You have denied ${answer.site}${reach}. Withdraw that in the Sites view first.`;
}

/**
 * @param {string | null} sessionKey
 * @param {string} address
 * @returns {string} "" if the session may be given a tab there
 */
export function whyUnusable(sessionKey, address) {
  const session = sessionByKey(sessionKey);
  const refusal = refusalOf(session, address);
  if (!refusal) return whyDenied(sessionKey, siteOf(address));
  // Without a remedy, no list can admit it.
  const refusing = refusal.remedy
    ? listsOf(session).filter(({ entries }) => !admits(entries, parseWebUrl(address)))
    : [];
  return [refusal.message, ...stepsToAllow(refusing)].join(" ");
}

/**
 * @param {string} site one that the user has just allowed
 * @returns {string} "" if the lists admit some of it
 */
export function whyStillRefused(site) {
  const wanted = parseAllowlist(site);
  const refusing = listsOf(undefined).filter(
    ({ owner, entries }) =>
      (owner !== "daemon" || knowsDaemonList()) && intersect(wanted, entries).length === 0,
  );
  return refusing.length === 0
    ? ""
    : [`An allowlist still refuses ${site}.`, ...stepsToAllow(refusing)].join(" ");
}

/**
 * @param {import("../../../lib/allowlist.js").Entry[]} entries of the user's list
 * @returns {string} "" if the daemon's list admits all that they do
 */
export function whatDaemonRefuses(entries) {
  if (!knowsDaemonList()) return "";
  const refused = entries.flatMap((entry) => {
    const common = intersect([entry], daemonList());
    if (common.some(({ text }) => text === entry.text)) return [];
    return common.length > 0 ? `part of ${entry.text}` : entry.text;
  });
  if (refused.length === 0) return "";
  const more = refused.length > MAX_NAMED_ENTRIES ? ` and ${refused.length - MAX_NAMED_ENTRIES} more` : "";
  const steps = stepsToAllow(listsOf(undefined).filter(({ owner }) => owner === "daemon"));
  return [
    `The daemon's allowlist still refuses ${refused.slice(0, MAX_NAMED_ENTRIES).join(", ")}${more}.`,
    ...steps,
  ].join(" ");
}
