// The browser's cookies, in the form that saved state has.

import { isIpAddress, isLoopbackHost, isWithinDomain } from "../../../lib/url.js";
import { Failure } from "../../base/failure.js";

/**
 * @typedef {object} Cookie
 * @property {string} name
 * @property {string} value
 * @property {string} domain With a leading dot, subdomains get the cookie too.
 * @property {string} path
 * @property {number} expires Seconds since 1970, or -1 for the browser's session.
 * @property {boolean} httpOnly
 * @property {boolean} secure
 * @property {string} [sameSite]
 * @property {string} [partitionKey] The top-level site.
 * @property {boolean} [_crHasCrossSiteAncestor]
 */

/** @type {Map<string | undefined, `${chrome.cookies.SameSiteStatus}`>} */
export const SAME_SITE = new Map([
  ["Strict", "strict"],
  ["Lax", "lax"],
  ["None", "no_restriction"],
  [undefined, "unspecified"],
]);

/** @param {Cookie} cookie */
export const hostOf = ({ domain }) => domain.replace(/^\./, "");

/** @param {Cookie} cookie */
export const labelOf = (cookie) =>
  `the cookie ${JSON.stringify(cookie.name)} of ${cookie.domain}${cookie.path}`;

/** @param {Cookie} cookie */
export const hasExpired = ({ expires }) => expires >= 0 && expires * 1000 <= Date.now();

/** @param {URL} url */
export const getsSecureCookies = (url) => url.protocol === "https:" || isLoopbackHost(url.hostname);

/** @param {Cookie} cookie @param {string} host */
export const isSentTo = (cookie, host) =>
  cookie.domain.startsWith(".") ? isWithinDomain(host, hostOf(cookie)) : host === cookie.domain;

/** True for a cookie that the site has only while embedded in another. @param {Cookie} cookie */
export const isEmbedded = (cookie) =>
  !!cookie.partitionKey && !isWithinDomain(hostOf(cookie), new URL(cookie.partitionKey).hostname);

/** @param {string} domain as given; addresses and single names have no subdomains to share with */
export function cookieDomain(domain) {
  const host = URL.parse(`http://${domain.replace(/^\./, "")}`)?.hostname;
  if (!host || /[/@?#*]/.test(domain)) return "";
  return domain.startsWith(".") && host.includes(".") && !isIpAddress(host) ? `.${host}` : host;
}

/** @param {Cookie} cookie two with the same slot replace each other */
const slotOf = ({ name, domain, path, partitionKey, _crHasCrossSiteAncestor: crossSite }) =>
  JSON.stringify([name, domain, path, partitionKey, !!partitionKey && !!crossSite]);

/**
 * @param {string} [url] without one, every cookie
 * @returns {Promise<Cookie[]>}
 */
export async function readCookieStore(url) {
  return (await chrome.cookies.getAll({ url, partitionKey: {} })).map((cookie) => ({
    name: cookie.name,
    value: cookie.value,
    domain: cookie.domain,
    path: cookie.path,
    expires: cookie.expirationDate ?? -1,
    httpOnly: cookie.httpOnly,
    secure: cookie.secure,
    sameSite: [...SAME_SITE].find(([, status]) => status === cookie.sameSite)?.[0],
    partitionKey: cookie.partitionKey?.topLevelSite,
    _crHasCrossSiteAncestor: cookie.partitionKey?.hasCrossSiteAncestor,
  }));
}

/** @param {Cookie} cookie */
function likelyFault({ name, value, domain, path, secure, sameSite, partitionKey }) {
  if (/^__Host-/i.test(name) && (!secure || path !== "/" || domain.startsWith(".")))
    return "A __Host- cookie must be secure, with the path / and no domain.";
  if (!secure && (/^__Secure-/i.test(name) || sameSite === "None" || partitionKey))
    return "A cookie with __Secure-, SameSite None or a partition must be secure.";
  if (name.length + value.length > 4096) return "Keep its name and value within 4096 bytes.";
  return "Leave semicolons, control characters and outer spaces out of it. Its domain cannot be a public suffix, and it cannot hide a secure cookie unless it is secure.";
}

/**
 * Writing an expired cookie removes exactly that one, where cookies.remove takes all of the name.
 * @param {Cookie[]} cookies
 * @param {(cookie: Cookie) => boolean} isHttps
 * @returns {Promise<Cookie[]>} those that have not expired, as the browser now stores them
 */
async function write(cookies, isHttps) {
  const wanted = new Map(cookies.map((cookie) => [slotOf(cookie), cookie]));
  for (const cookie of wanted.values()) {
    const { name, value, domain, path, secure, httpOnly, partitionKey } = cookie;
    // A cookie in its own site's partition must come from that very site, scheme included.
    const https =
      partitionKey && !isEmbedded(cookie) ? partitionKey.startsWith("https:") : secure || isHttps(cookie);
    const details = {
      ...{ name, value, path, secure, httpOnly },
      url: `${https ? "https" : "http"}://${hostOf(cookie)}/`,
      domain: domain.startsWith(".") ? domain : undefined,
      sameSite: SAME_SITE.get(cookie.sameSite),
      expirationDate: cookie.expires < 0 ? undefined : Math.max(1, cookie.expires),
      partitionKey: partitionKey
        ? { topLevelSite: partitionKey, hasCrossSiteAncestor: !!cookie._crHasCrossSiteAncestor }
        : undefined,
    };
    // Reading back decides: Chrome also reports an error for some cookies that it has stored or removed.
    await chrome.cookies.set(details).catch(() => {});
  }
  const stored = new Map((await readCookieStore()).map((cookie) => [slotOf(cookie), cookie]));
  return [...wanted].flatMap(([slot, cookie]) => {
    const found = stored.get(slot);
    const same = /** @type {const} */ (["value", "secure", "httpOnly", "sameSite"]).every(
      (key) => found?.[key] === cookie[key],
    );
    if (hasExpired(cookie) ? !found : same) return found ?? [];
    throw new Failure("value_rejected", `The browser rejected ${labelOf(cookie)}.`, likelyFault(cookie));
  });
}

/**
 * Sets cookies, or removes those that have expired. The transaction's failure puts the earlier ones back.
 * @param {import("./transaction.js").Transaction} transaction
 * @param {Cookie[]} cookies
 * @param {(cookie: Cookie) => boolean} isHttps whether it counts as set by an HTTPS page
 */
export async function writeCookieStore(transaction, cookies, isHttps) {
  if (cookies.length === 0) return [];
  const before = new Map((await readCookieStore()).map((cookie) => [slotOf(cookie), cookie]));
  return transaction.step(() => {
    const writing = write(cookies, isHttps);
    transaction.onFailure(async () => {
      await writing.catch(() => {});
      const slots = new Set(cookies.map(slotOf));
      const now = await readCookieStore();
      const present = new Set(now.map(slotOf));
      const added = now.filter((cookie) => slots.has(slotOf(cookie)) && !before.has(slotOf(cookie)));
      // A full cookie store makes room by dropping the site's other cookies.
      const hosts = [...new Set(cookies.map(hostOf))];
      const lost = [...before].filter(
        ([slot, cookie]) =>
          slots.has(slot) || (!present.has(slot) && hosts.some((host) => isSentTo(cookie, host))),
      );
      await write(
        [...added.map((cookie) => ({ ...cookie, expires: 0 })), ...lost.map(([, cookie]) => cookie)],
        isHttps,
      );
    });
    return writing;
  });
}
