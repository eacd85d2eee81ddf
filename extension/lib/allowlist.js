// Parses allowlists and judges URLs by scheme, host, port and path, never as strings.
// The Go package allowlist has the same rules; allowlist/testdata/cases.json tests both.

import {
  comparableHost,
  effectivePort,
  impliedScheme,
  isBlank,
  isIpAddress,
  isLoopbackHost,
  isPrivateHost,
  isWithinDomain,
  PRIVATE_SUFFIXES,
  parseWebUrl,
  trimWhere,
  whyNeverAllowed,
} from "./url.js";

/**
 * @typedef {object} Entry
 * @property {"http" | "https"} scheme
 * @property {string} host in punycode, without a trailing dot; "" for any public host
 * @property {boolean} subdomains
 * @property {string} port "*" for any, else the number, also when it is the default one
 * @property {string} path percent-encoded, without a trailing slash; "" for every path
 * @property {string} text the canonical form, which parses back to this entry
 * @property {number} [line] where parseAllowlist found it, from 1
 */

/** @typedef {Omit<Entry, "text" | "line">} Parts */

export const DEFAULT_ALLOWLIST = "https://, http://127.0.0.1, http://localhost, http://[::1]";

const MAX_ENTRY_BYTES = 2048;
const MAX_SHOWN_CHARACTERS = 100;

const ENTRY_PARTS = /^(?:([a-z][a-z0-9+.-]*):\/\/)?([^/]*)(.*)$/i;
const AUTHORITY_PARTS = /^(\*\.)?(\[[^\]]*\]|[^:]*)(?::(\*|[1-9]\d{0,4}))?$/;
// An escape, or characters that have to become escapes. That includes those which mean something in a
// list (comma, quote, *), and | and ^, which only some parsers escape.
const PATH_SPELLING = /%[0-9A-Fa-f]{2}|%|[^%\w.~/!$&()+:;=@[\]-]+/g;
// Two dots between separators, under any depth of escaping: a server may find a ".." there although the
// browser sees none. Some also end a segment at a semicolon, a space, a control, or a decoded ? or #.
const HIDDEN_PARENT = /(\/|%(25)*(2f|5c))(\.|%(25)*2e){2}($|[/;]|%(25)*(2f|5c|3b|3f|23|20|[01][0-9a-f]))/i;

/** A malformed entry. The message names it and the fix, and never repeats a password. */
export class AllowlistError extends Error {
  /**
   * @param {string} entry
   * @param {number} line from 1
   * @param {string} problem
   */
  constructor(entry, line, problem) {
    const characters = [...entry.replace(/^([a-z]+:\/\/)?[^/].*@/is, "$1…@")];
    const cut = characters.length > MAX_SHOWN_CHARACTERS ? "…" : "";
    const shown = characters.slice(0, MAX_SHOWN_CHARACTERS).join("") + cut;
    super(`Allowlist entry "${shown}": ${problem}.`);
    this.name = "AllowlistError";
    this.entry = shown;
    this.line = line;
  }
}

/**
 * Reads entries that are separated by commas or line ends, dropping repeats and the spaces and quotes
 * around each. Before saving a list, also pass the result to checkWildcards in public-suffix.js.
 * @param {string} raw
 * @returns {Entry[]}
 * @throws {AllowlistError}
 */
export function parseAllowlist(raw) {
  /** @type {Entry[]} */
  const entries = [];
  for (const [index, line] of raw.split(/\r\n?|\n/).entries()) {
    // A password may contain a comma, so it is hidden before its line is split into entries.
    for (const piece of line.replace(/:\/\/[^/\t\f ]*@/g, "://…@").split(",")) {
      const typed = trimWhere(piece, (character) => isBlank(character) || "\"'`<>“”‘’".includes(character));
      if (typed === "") continue;
      try {
        entries.push({ ...parseEntry(typed), line: index + 1 });
      } catch (error) {
        throw new AllowlistError(typed, index + 1, /** @type {Error} */ (error).message);
      }
    }
  }
  return withoutRepeats(entries);
}

/**
 * True when an entry admits the URL. Every list admits about:blank, and none another scheme or credentials.
 * @param {readonly Entry[]} entries
 * @param {URL} url
 */
export function admits(entries, url) {
  if (whyNeverAllowed(url)) return false;
  if (url.protocol === "about:") return true;
  const host = comparableHost(url.hostname);
  const port = effectivePort(url);
  const path = comparablePath(url.pathname);
  return entries.some(
    (entry) =>
      `${entry.scheme}:` === url.protocol &&
      (entry.port === "*" || entry.port === port) &&
      admitsHost(entry, host) &&
      (entry.path === "" || (isWithinPath(path, entry.path) && !HIDDEN_PARENT.test(path))),
  );
}

/**
 * True when an entry with a host, and not just a bare scheme, admits the URL.
 * @param {readonly Entry[]} entries
 * @param {URL} url
 */
export function namesHost(entries, url) {
  const named = entries.filter((entry) => entry.host !== "");
  return url.protocol !== "about:" && admits(named, url);
}

/**
 * Returns entries that admit exactly what both lists admit. A host in the result may come from either
 * list, so ask namesHost of the person's own list and never of this one.
 * @param {readonly Entry[]} a
 * @param {readonly Entry[]} b
 * @returns {Entry[]}
 */
export function intersect(a, b) {
  return withoutRepeats(a.flatMap((first) => b.flatMap((second) => overlap(first, second) ?? [])));
}

/**
 * The problem with a wildcard over a public suffix, for an AllowlistError.
 * @param {string} host
 */
export function publicSuffixProblem(host) {
  return `${host} is a public suffix, shared by unrelated sites; name one of them, like *.example.${host}`;
}

/**
 * In each of host, port and path, two entries either share nothing or one lies inside the other.
 * @param {Entry} a
 * @param {Entry} b
 * @returns {Entry | undefined}
 */
function overlap(a, b) {
  /** @param {(inner: Entry, outer: Entry) => boolean} liesInside */
  const narrower = (liesInside) => (liesInside(a, b) ? a : liesInside(b, a) ? b : undefined);
  const byHost = narrower(hostsLieInside);
  const byPort = narrower((inner, outer) => outer.port === "*" || outer.port === inner.port);
  const byPath = narrower((inner, outer) => isWithinPath(inner.path, outer.path));
  if (a.scheme !== b.scheme || !byHost || !byPort || !byPath) return undefined;
  const { scheme, host, subdomains } = byHost;
  return withText({ scheme, host, subdomains, port: byPort.port, path: byPath.path });
}

/**
 * A wildcard's subdomains are all public or all private, as its own host is: "*.arpa" does not parse.
 * @param {Entry} inner
 * @param {Entry} outer
 */
function hostsLieInside(inner, outer) {
  if (inner.host === "") return outer.host === "";
  return admitsHost(outer, inner.host) && (!inner.subdomains || outer.subdomains || outer.host === "");
}

/**
 * @param {Entry} entry
 * @param {string} host
 */
function admitsHost(entry, host) {
  if (entry.host === "") return !isPrivateHost(host);
  return entry.subdomains ? isWithinDomain(host, entry.host) : host === entry.host;
}

/**
 * @param {string} path
 * @param {string} parent
 */
function isWithinPath(path, parent) {
  return `${path}/`.startsWith(`${parent}/`);
}

/**
 * Gives the equivalent spellings of a path one form. An escaped slash stays escaped.
 * @param {string} path
 */
function comparablePath(path) {
  return path.replace(PATH_SPELLING, (found) => {
    const isEscape = found.length === 3 && found.startsWith("%");
    const bytes = isEscape ? [Number.parseInt(found.slice(1), 16)] : new TextEncoder().encode(found);
    return Array.from(bytes, (byte) => {
      const character = String.fromCharCode(byte);
      return /[\w.~-]/.test(character) ? character : `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
    }).join("");
  });
}

/**
 * @param {string} typed
 * @returns {Entry}
 */
function parseEntry(typed) {
  checkEntryText(typed);
  const [, typedScheme = "", authority = "", path = ""] = ENTRY_PARTS.exec(typed) ?? [];
  const scheme = typedScheme.toLowerCase();
  if (scheme !== "" && scheme !== "http" && scheme !== "https") {
    throw new Error("only HTTP and HTTPS can be allowed; start it with https:// or http://");
  }
  if (scheme !== "" && authority === "" && path === "") {
    return withText({ scheme, host: "", subdomains: false, port: "*", path: "" });
  }
  const entry = withText({ ...parseAuthority(scheme, authority), path: parseEntryPath(path) });
  checkLength(entry.text);
  return entry;
}

/** @param {string} text */
function checkLength(text) {
  if (new TextEncoder().encode(text).length > MAX_ENTRY_BYTES) {
    throw new Error(`it is longer than ${MAX_ENTRY_BYTES} bytes; shorten its path`);
  }
}

/** @param {string} typed */
function checkEntryText(typed) {
  checkLength(typed);
  if ([...typed].some(isBlank)) {
    throw new Error(
      "it contains a space or an invisible character; separate entries with commas, and write a space in a path as %20",
    );
  }
  if (typed.includes("\\")) throw new Error("it contains a backslash; use / instead");
  if (/[?#]/.test(typed)) {
    throw new Error("an entry has no query or fragment; remove everything from the ? or # on");
  }
  if (/^about:blank$/i.test(typed)) throw new Error("about:blank is always allowed; remove this entry");
  // These would parse, to something that nobody means: "3001" is the address 0.0.11.185.
  if (/^\d+$/.test(typed)) throw new Error("a port needs its host; write it like localhost:3000");
  if (/^([\d.]+|\[.*\])\/\d{1,3}$/.test(typed)) {
    throw new Error("an address range cannot be allowed; list each address");
  }
}

/**
 * Reads "*.host:port". An empty scheme is filled in as for a typed URL.
 * @param {Entry["scheme"] | ""} typedScheme
 * @param {string} authority
 * @returns {Omit<Parts, "path">}
 */
function parseAuthority(typedScheme, authority) {
  if (authority.includes("@")) {
    throw new Error("a user name or password is never allowed; remove everything up to the @");
  }
  const [, wildcard, typedHost, port = ""] = AUTHORITY_PARTS.exec(authority) ?? [];
  if (typedHost === undefined || Number(port) > 65535) {
    throw new Error(
      "it is not a host with an optional port from 1 to 65535 or *; write it like https://example.com:8443 or http://[::1]:*",
    );
  }
  if (typedHost.includes("*")) {
    throw new Error(
      "a * can only stand before a domain; write https://*.example.com, or https:// for any public host",
    );
  }
  const host = parseHost(typedHost);
  if (host === "" || (typedScheme === "" && /^https?$/.test(host))) {
    throw new Error(
      "its host is not a valid name or address; write it like https://example.com or https://*.example.com",
    );
  }
  if (wildcard) checkWildcard(host);
  const scheme = typedScheme || impliedScheme(host, port);
  return { scheme, host, subdomains: Boolean(wildcard), port: port || impliedPort(scheme, host) };
}

/**
 * @param {string} typed
 * @returns {string} "" if it is not a valid host
 */
function parseHost(typed) {
  try {
    return comparableHost(parseWebUrl(`http://${typed}/`).hostname);
  } catch {
    return "";
  }
}

/**
 * Refuses what can be told without the Public Suffix List.
 * @param {string} host
 */
function checkWildcard(host) {
  if (isIpAddress(host)) throw new Error("an IP address has no subdomains; remove the *");
  if (!host.includes(".") && !PRIVATE_SUFFIXES.includes(host)) throw new Error(publicSuffixProblem(host));
}

/** @param {string} typed */
function parseEntryPath(typed) {
  const prefix = typed.replace(/\/\*$/, "");
  if (prefix.includes("*")) {
    throw new Error("a path takes no * inside it; end the path before the *, which admits everything below");
  }
  const path = comparablePath(prefix);
  if (HIDDEN_PARENT.test(path) || `${path}/`.includes("/./")) {
    throw new Error("its path has a . or .. segment; write the path that it leads to");
  }
  return path.replace(/\/+$/, "");
}

/**
 * @param {Entry["scheme"]} scheme
 * @param {string} host
 */
function impliedPort(scheme, host) {
  if (host === "" || isLoopbackHost(host)) return "*";
  return scheme === "https" ? "443" : "80";
}

/**
 * @param {Parts} parts
 * @returns {Entry}
 */
function withText(parts) {
  const { scheme, host, subdomains, port, path } = parts;
  const shownPort = port === impliedPort(scheme, host) ? "" : `:${port}`;
  return { ...parts, text: `${scheme}://${subdomains ? "*." : ""}${host}${shownPort}${path}` };
}

/** @param {Entry[]} entries */
function withoutRepeats(entries) {
  const seen = new Set();
  return entries.filter((entry) => !seen.has(entry.text) && seen.add(entry.text));
}
