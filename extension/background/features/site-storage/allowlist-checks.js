// Checks cookies and storage, which reach further than one address, against the allowlists.

import { Failure } from "../../base/failure.js";
import { listsOf, permitScope, refusalOf } from "../../policy/policy.js";
import { getsSecureCookies, hostOf, isEmbedded, labelOf } from "./cookie-store.js";

/**
 * @typedef {import("../../sessions/call.js").Call} Call
 * @typedef {import("./cookie-store.js").Cookie} Cookie
 */

/**
 * Cookies know no port, and only a secure one knows a scheme: any that the lists admit will do.
 * @param {Call} call
 * @param {Cookie} cookie
 * @param {URL[]} near addresses whose scheme and port are tried first
 * @param {"read" | "write"} use writing a cookie with a domain also changes every subdomain
 * @returns {string[] | null} the addresses that stand for the cookie, if the lists admit it
 */
export function addressesOf(call, cookie, near, use) {
  const host = hostOf(cookie);
  const admitted = (/** @type {string} */ address) => !refusalOf(call.session, address);
  const listed = listsOf(call.session).flatMap(({ entries }) => entries);
  const ways = [
    ...near.filter((url) => `.${url.hostname}`.endsWith(`.${host}`)).map((url) => [url.protocol, url.port]),
    ["https:", ""],
    ...listed.map(({ scheme, port }) => [`${scheme}:`, port === "*" ? "" : port]),
  ];
  const everySubdomain = use === "write" && cookie.domain.startsWith(".");
  for (const [scheme, port] of ways) {
    const at = (/** @type {string} */ name) => `${scheme}//${name}:${port}${cookie.path}`;
    if (!admitted(at(host)) || (cookie.secure && !getsSecureCookies(new URL(at(host))))) continue;
    if (everySubdomain && !admitted(at(`${crypto.randomUUID()}.${host}`))) continue;
    const addresses = [new URL(at(host)).href, ...(isEmbedded(cookie) ? [`${cookie.partitionKey}/`] : [])];
    if (addresses.every(admitted)) return addresses;
  }
  return null;
}

/** @param {Call} call @param {string[]} addresses */
export async function permitAll(call, addresses) {
  for (const address of new Set(addresses)) await permitScope(call, "state", address);
}

/**
 * @param {Call} call
 * @param {Cookie[]} cookies
 * @param {URL} url
 * @returns {Promise<{readable: Cookie[], omitted: string[]}>}
 */
export async function permitReading(call, cookies, url) {
  const placed = cookies.map((cookie) => ({ cookie, addresses: addressesOf(call, cookie, [url], "read") }));
  await permitAll(
    call,
    placed.flatMap(({ addresses }) => addresses ?? []),
  );
  return {
    readable: placed.filter(({ addresses }) => addresses).map(({ cookie }) => cookie),
    omitted: placed
      .filter(({ addresses }) => !addresses)
      .map(({ cookie }) => `${labelOf(cookie)}, which is outside the allowlists`),
  };
}

/** @param {Call} call @param {Cookie[]} cookies @param {URL} url */
export async function permitWriting(call, cookies, url) {
  const addresses = cookies.flatMap((cookie) => {
    const found = addressesOf(call, cookie, [url], "write");
    if (found) return found;
    const entry = `${cookie.secure ? "https:" : url.protocol}//${cookie.domain.replace(/^\./, "*.")}${cookie.path}`;
    const cause = `Nothing was changed: ${labelOf(cookie)} reaches addresses outside the allowlists.`;
    throw new Failure(
      "blocked",
      cause,
      `Leave it out, narrow its domain and path, or have every list allow ${entry}`,
    );
  });
  await permitAll(call, addresses);
}

/** @param {Call} call @param {string} address */
export async function permitSite(call, address) {
  if (!/^https?:/.test(address))
    throw new Failure(
      "validation_error",
      `${address} has no cookies or storage.`,
      "Give an http or https URL.",
    );
  await permitScope(call, "state", address);
  return new URL(address);
}

/**
 * Every page of an origin shares its storage, so an entry with a path does not admit it.
 * @param {Call} call
 * @param {string} address
 */
export async function permitOrigin(call, address) {
  const root = URL.parse("/", address)?.href ?? address;
  const refusal = refusalOf(call.session, root);
  if (refusal && !refusalOf(call.session, address)) {
    throw new Failure(
      "blocked",
      `Storage belongs to all of ${root}, and only part of that is allowed.`,
      refusal.hint,
    );
  }
  return permitSite(call, root);
}
