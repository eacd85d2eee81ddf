// Which sites an answer of the user's covers. An answer names an origin, whose port may be * for all.

import { parseAllowlist } from "./allowlist.js";
import { comparableHost, effectivePort, isLoopbackHost, isWithinDomain, normalizeTypedUrl } from "./url.js";

const ANY_PORT = ":*";
const TYPED_AUTHORITY = /^((?:[a-z]+:\/\/)?)([^/?#]*)/i;

/** @param {string} answered */
const withoutAnyPort = (answered) => answered.replace(/:\*$/, "");

/**
 * Reads a site as an allowlist would, so that "localhost" has every port. A pasted address loses its path.
 * @param {string} typed
 * @param {boolean} allow
 * @throws {Error}
 */
export function readAnsweredSite(typed, allow) {
  const [, scheme = "", authority = ""] = TYPED_AUTHORITY.exec(typed.trim()) ?? [];
  if (allow && authority.startsWith("*")) {
    throw new Error("Allow one site here, such as example.com. Patterns go in the Allowlist view.");
  }
  const address = authority.includes("*")
    ? scheme + withoutAnyPort(authority.replace(/^\*\./, ""))
    : typed.trim();
  const url = new URL(normalizeTypedUrl(address));
  if (url.origin === "null") throw new Error("Name a site, such as example.com.");
  const everyPort =
    authority.endsWith(ANY_PORT) || (!/:\d+$/.test(authority) && parseAllowlist(url.origin)[0].port === "*");
  return allow && everyPort ? url.origin + ANY_PORT : url.origin;
}

/**
 * @param {string} answered
 * @param {string} site an origin
 */
export function approvalCovers(answered, site) {
  if (!answered.endsWith(ANY_PORT)) return answered === site;
  return withoutAnyPort(answered) === site.replace(/:(\d+|\*)$/, "");
}

/**
 * A denial errs wide. It covers both schemes, subdomains, the host without its "www.", every name of this
 * machine, and every port unless it names one.
 * @param {string} answered
 * @param {string} site an origin, or another answer's site
 */
export function denialCovers(answered, site) {
  const [denied, asked] = [answered, site].map((each) => URL.parse(withoutAnyPort(each)));
  if (!denied || !asked) return false;
  if (denied.port !== "" && denied.port !== effectivePort(asked)) return false;
  const domain = comparableHost(denied.hostname).replace(/^www\.(?=.*\.)/, "");
  const host = comparableHost(asked.hostname);
  const isThisMachine = isLoopbackHost(domain) && !domain.endsWith(".localhost");
  return isWithinDomain(host, domain) || (isThisMachine && isLoopbackHost(host));
}
