// Reads URLs and tells private hosts from public ones, by spelling alone: no name is resolved.
// The Go package allowlist has the same rules; allowlist/testdata/cases.json tests both.

const MAX_URL_BYTES = 8192;

/** Domains that exist only inside a network. */
export const PRIVATE_SUFFIXES = Object.freeze([
  "localhost",
  "local",
  "localdomain",
  "internal",
  "intranet",
  "private",
  "lan",
  "corp",
  "home",
  "home.arpa",
]);

/** Names that stock hosts files give to the loopback address. */
export const LOOPBACK_ALIASES = [
  "localhost.localdomain",
  "localhost4",
  "localhost4.localdomain4",
  "localhost6",
  "localhost6.localdomain6",
  "ip6-localhost",
  "ip6-loopback",
];

/** @type {[first: string, prefixBits: number][]} */
const PRIVATE_IPV4 = [
  ["0.0.0.0", 8],
  ["10.0.0.0", 8],
  ["100.64.0.0", 10], // carrier-grade NAT
  ["127.0.0.0", 8],
  ["169.254.0.0", 16], // link-local
  ["172.16.0.0", 12],
  ["192.0.0.0", 24], // protocol assignments
  ["192.168.0.0", 16],
  ["198.18.0.0", 15], // benchmarking
  ["224.0.0.0", 3], // multicast, reserved and broadcast
];

// Parsers differ on other characters in a host, and DNS has no empty labels.
const VALID_HOST = /^(\[[0-9a-f:]+\]|[a-z0-9_-]+(\.[a-z0-9_-]+)*)$/;
const ANY_SCHEME = /^[a-z][a-z0-9+.-]*:/i;
const KNOWN_SCHEME = /^(https?|about|blob|data|file|javascript|mailto|sms|tel|urn|view-source):/i;
// What looks like a scheme is a host in "wiki:8080" and "a.test:x", and a user in "me:secret@a.test".
const FALSE_SCHEME = /^([^:]+:\d+([/?#]|$)|(localhost|[^:.]*\.[^:]*):([^/]|$)|[^:]+:[^/]*@)/i;

// No error repeats the URL: in a malformed one, there is no telling which part is a password.
const MALFORMED =
  "The URL is malformed; check its host and port, and write it like https://example.com/page.";

/**
 * Parses an absolute URL that some allowlist could admit.
 * @param {string} text
 * @returns {URL} an HTTP or HTTPS URL without credentials, or about:blank
 * @throws {Error} that names the cause
 */
export function parseWebUrl(text) {
  const url = parseOrThrow(text);
  const refusal = whyNeverAllowed(url);
  if (refusal) throw new Error(refusal);
  return url;
}

/**
 * Reads a URL as people type it, of at most 8192 bytes. Spaces, quotes or angle brackets around it are
 * dropped. Without a scheme it is HTTPS, or HTTP for this machine and for port 80.
 * @param {string} text
 * @returns {string} the URL as the browser writes it
 * @throws {Error} as parseWebUrl does
 */
export function normalizeTypedUrl(text) {
  let typed = unwrap(withinLimit(text)).replace(/[\t\r\n]/g, "");
  if (typed === "") throw new Error("The URL is empty; give one like https://example.com/page.");
  if (!ANY_SCHEME.test(typed) || (!KNOWN_SCHEME.test(typed) && FALSE_SCHEME.test(typed))) {
    // FTP parses like HTTP, but does not drop port 80 or 443 as its default.
    const probe = parseOrThrow(`ftp://${typed}`);
    if (/^[/\\]/.test(typed) || /^https?$/.test(probe.hostname)) throw new Error(MALFORMED);
    typed = `${impliedScheme(probe.hostname, probe.port)}://${typed}`;
  }
  return withinLimit(parseWebUrl(typed).href);
}

/**
 * @param {URL} url
 * @returns {string} why no list can admit the URL, or "" if one can
 */
export function whyNeverAllowed(url) {
  if (url.protocol === "about:" && url.pathname === "blank") return "";
  if (url.protocol !== "http:" && url.protocol !== "https:") {
    const scheme = url.protocol.slice(0, -1).slice(0, 32);
    return `The scheme ${scheme}: is never allowed; use an https:// or http:// URL.`;
  }
  if (url.username || url.password) {
    return "A user name or password in a URL is never allowed; remove it and sign in on the page.";
  }
  return VALID_HOST.test(comparableHost(url.hostname)) ? "" : MALFORMED;
}

/**
 * The scheme of an address that was typed without one.
 * @param {string} hostname
 * @param {string} port as typed; may be empty
 * @returns {"http" | "https"}
 */
export function impliedScheme(hostname, port) {
  return port === "80" || (port !== "443" && isThisMachine(hostname)) ? "http" : "https";
}

/**
 * @param {URL} url an HTTP or HTTPS URL
 * @returns {string} its port, also when that is the default one
 */
export function effectivePort(url) {
  return url.port || (url.protocol === "https:" ? "443" : "80");
}

/**
 * @param {string} hostname as URL gives it
 * @returns {string} the host without a trailing dot, which names the same server
 */
export function comparableHost(hostname) {
  return hostname.toLowerCase().replace(/\.$/, "");
}

/**
 * @param {string} host
 * @param {string} domain
 */
export function isWithinDomain(host, domain) {
  return host === domain || host.endsWith(`.${domain}`);
}

/** @param {string} hostname as URL gives it */
export function isIpAddress(hostname) {
  return /^(\[|\d+\.\d+\.\d+\.\d+$)/.test(hostname);
}

/**
 * True for localhost and its subdomains, 127.0.0.0/8, also IPv4-mapped, and [::1].
 * @param {string} hostname as URL gives it
 */
export function isLoopbackHost(hostname) {
  const host = comparableHost(hostname);
  const address = ipv4Of(host);
  if (address !== undefined) return address >>> 24 === 127;
  return host === "[::1]" || isWithinDomain(host, "localhost");
}

/**
 * True for a host that a bare "https://" or "http://" entry does not admit.
 * @param {string} hostname as URL gives it
 */
export function isPrivateHost(hostname) {
  const host = comparableHost(hostname);
  const address = ipv4Of(host) ?? tunnelledIpv4Of(host);
  if (address !== undefined) {
    return PRIVATE_IPV4.some(([first, bits]) => (address ^ dottedToNumber(first)) >>> (32 - bits) === 0);
  }
  // Only 2000::/3 is routed on the internet.
  if (host.startsWith("[")) return !/^\[[23][0-9a-f]{3}:/.test(host);
  return (
    !host.includes(".") ||
    isThisMachine(host) ||
    PRIVATE_SUFFIXES.some((suffix) => isWithinDomain(host, suffix))
  );
}

/**
 * True when the URL leads to that port of this machine, however the host is spelled.
 * @param {URL} url
 * @param {number | string} port
 */
export function reachesLoopbackPort(url, port) {
  return Number(effectivePort(url)) === Number(port) && isThisMachine(url.hostname);
}

/**
 * True for what copying brings along unseen: spaces, controls, direction marks and the BOM.
 * @param {string} character
 */
export function isBlank(character) {
  return character <= " " || /[\s\u200b\u200e\u200f]/.test(character);
}

/**
 * @param {string} text
 * @param {(character: string) => boolean} unwanted
 */
export function trimWhere(text, unwanted) {
  let start = 0;
  let end = text.length;
  while (start < end && unwanted(text.charAt(start))) start++;
  while (start < end && unwanted(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

/**
 * Wider than isLoopbackHost: a connection to 0.0.0.0 or [::] lands on loopback too.
 * @param {string} hostname
 */
function isThisMachine(hostname) {
  const host = comparableHost(hostname);
  return isLoopbackHost(host) || ipv4Of(host) === 0 || host === "[::]" || LOOPBACK_ALIASES.includes(host);
}

/**
 * @param {string} host
 * @returns {number | undefined} the address of an IPv4 or IPv4-mapped host
 */
function ipv4Of(host) {
  if (!host.startsWith("[")) return isIpAddress(host) ? dottedToNumber(host) : undefined;
  return embeddedIpv4(host, "00000000000000000000ffff");
}

/**
 * @param {string} host
 * @returns {number | undefined} the IPv4 address behind a NAT64 or 6to4 host
 */
function tunnelledIpv4Of(host) {
  if (!host.startsWith("[")) return undefined;
  return embeddedIpv4(host, "0064ff9b0000000000000000") ?? embeddedIpv4(host, "2002");
}

/**
 * @param {string} host an IPv6 address in brackets
 * @param {string} prefix the hex digits that come before the IPv4 address
 */
function embeddedIpv4(host, prefix) {
  const [head = "", tail = ""] = host
    .slice(1, -1)
    .split("::")
    .map((half) => half.replace(/([0-9a-f]+):?/g, (_, group) => group.padStart(4, "0")));
  const digits = head + tail.padStart(32 - head.length, "0");
  if (!digits.startsWith(prefix)) return undefined;
  return Number.parseInt(digits.slice(prefix.length, prefix.length + 8), 16);
}

/** @param {string} dotted */
function dottedToNumber(dotted) {
  return dotted.split(".").reduce((sum, octet) => sum * 256 + Number(octet), 0);
}

/**
 * Drops quotes and brackets only in pairs, because a URL may end in one.
 * @param {string} typed
 */
function unwrap(typed) {
  let text = trimWhere(typed, isBlank);
  for (const [open, close] of ['""', "''", "``", "“”", "<>"]) {
    if (text.length > 1 && text[0] === open && text[text.length - 1] === close) {
      text = trimWhere(text.slice(1, -1), isBlank);
    }
  }
  return text;
}

/** @param {string} text */
function withinLimit(text) {
  if (new TextEncoder().encode(text).length > MAX_URL_BYTES) {
    throw new Error(`The URL is longer than ${MAX_URL_BYTES} bytes; use a shorter one.`);
  }
  return text;
}

/** @param {string} text */
function parseOrThrow(text) {
  try {
    return new URL(text);
  } catch {
    throw new Error(MALFORMED);
  }
}
