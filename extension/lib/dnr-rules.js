// Turns allowlists into declarativeNetRequest rules, so that a refused request never leaves the browser.
// Where a rule cannot say exactly what allowlist.js decides, it is the stricter of the two.

import { isIpAddress, isPrivateHost, LOOPBACK_ALIASES, PRIVATE_SUFFIXES } from "./url.js";

/**
 * @typedef {import("./allowlist.js").Entry} Entry
 * @typedef {object} Scope whose requests a group's rules judge
 * @property {number[]} [tabIds]
 * @property {number[]} [excludedTabIds]
 * @property {string[]} [initiatorDomains]
 * @property {string[]} [excludedInitiatorDomains]
 * @typedef {object} Group
 * @property {readonly Entry[]} entries
 * @property {boolean} [strict]
 * @property {Scope} scope
 * @property {Scope} [workerScope] Whose workers may open sockets only to what is listed.
 * @property {boolean} [topFramesOnly]
 * @typedef {object} Match
 * @property {string} [regexFilter]
 * @property {string} [urlFilter]
 * @property {string[]} [requestDomains]
 * @property {boolean} [isUrlFilterCaseSensitive]
 * @typedef {{priority: number, action: {type: string}, condition: Match & Scope & {resourceTypes: string[]}}} Draft
 */

// Chrome refuses a whole update for one rule too many, or one expression that compiles to over 2 KB.
const MAX_RULES = 5000;
const MAX_REGEX_RULES = 1000;
const MAX_REGEX_LENGTH = 100;

// Prefetches count as "other".
const DOCUMENTS = ["main_frame", "sub_frame", "object", "other"];
const SUBRESOURCES = [
  "stylesheet",
  "script",
  "image",
  "font",
  "xmlhttprequest",
  "ping",
  "csp_report",
  "media",
  "websocket",
  "webtransport",
  "webbundle",
];
export const EVERY_TYPE = [...DOCUMENTS, ...SUBRESOURCES];

/** Each step overrules those before it. */
const STEPS = {
  unlisted: { priority: 1, action: { type: "block" } },
  listedScheme: { priority: 2, action: { type: "allow" } },
  privateHost: { priority: 3, action: { type: "block" } },
  listedPath: { priority: 4, action: { type: "allow" } },
  hiddenParent: { priority: 5, action: { type: "block" } },
  listedHost: { priority: 6, action: { type: "allow" } },
  never: { priority: 7, action: { type: "block" } },
};

/** An allow rule switches off every rule on headers that does not outrank it. A block applies all the same. */
export const ABOVE_ALLOW_RULES = STEPS.never.priority + 1;

const ANY_SCHEME = "^[a-z]+://";
const SCHEMES = { http: "^(http|ws)://", https: "^(http|ws)s://" };
const DEFAULT_PORTS = { http: "80", https: "443" };

/**
 * Chrome matches canonical URLs, in which an IP address has one spelling.
 * @type {Match[]}
 */
const PRIVATE_HOSTS = [
  { requestDomains: [...PRIVATE_SUFFIXES] },
  ...[
    "[^./:\\[]+\\.?[:/]",
    "localhost(4\\.localdomain4|6\\.localdomain6)\\.?[:/]",
    "(0|10|127|22[4-9]|2[3-5]\\d)\\.[\\d.]+[:/]",
    "(169\\.254|192\\.168|192\\.0\\.0|198\\.1[89])\\.[\\d.]+[:/]",
    "(172\\.(1[6-9]|2\\d|3[01])|100\\.(6[4-9]|[7-9]\\d|1[01]\\d|12[0-7]))\\.[\\d.]+[:/]",
  ].map((host) => ({ regexFilter: ANY_SCHEME + host })),
  // An IPv4 address inside an IPv6 one counts as private, whichever it is.
  { regexFilter: `${ANY_SCHEME}\\[([^23]|.[^:]?[^:]?:|2002:)` },
];

const CREDENTIALS_OR_MALFORMED_HOST = { regexFilter: `${ANY_SCHEME}[^/]*([^\\w./:\\[\\]-]|\\.\\.)` };

// HIDDEN_PARENT of allowlist.js for a whole URL, and escapes whose own digits are escaped.
const HIDDEN_PARENTS = [
  "^[^?#]*(?:/|%(?:25)*(?:2f|5c))(?:\\.|%(?:25)*2e){2}(?:$|[/;?#]|%(?:25)*(?:2[f03]|5c|3[bf]|[01]))",
  "^[^?#]*%(?:25)*[0-5]?%[346]",
].map((regexFilter) => ({ regexFilter, isUrlFilterCaseSensitive: false }));

/**
 * An allow rule that Chrome would refuse is left out, so that what it would admit stays blocked.
 * @param {readonly Group[]} groups whose scopes do not overlap
 * @param {readonly number[]} relayPorts
 * @returns {chrome.declarativeNetRequest.Rule[]} with ids from 1
 */
export function dnrRules(groups, relayPorts) {
  const drafts = groups
    .filter(({ scope }) => scope.tabIds?.length !== 0 && scope.initiatorDomains?.length !== 0)
    .flatMap((group) => rulesOf(group, relayPorts));
  const rules = withinQuota(merged(merged(drafts, "requestDomains"), "tabIds"));
  return /** @type {chrome.declarativeNetRequest.Rule[]} */ (
    rules.map((rule, index) => ({ id: index + 1, ...rule }))
  );
}

/**
 * @param {Group} group
 * @param {readonly number[]} relayPorts
 * @returns {Draft[]}
 */
function rulesOf({ entries, strict, scope, workerScope, topFramesOnly }, relayPorts) {
  /**
   * @param {keyof typeof STEPS} step
   * @param {string[]} types
   * @param {Match[]} matches
   */
  const rules = (step, types, matches) => {
    const resourceTypes = types.filter((type) => !topFramesOnly || type === "main_frame");
    if (resourceTypes.length === 0) return [];
    return matches.map((match) => ({
      ...STEPS[step],
      condition: { isUrlFilterCaseSensitive: true, ...match, resourceTypes, ...scope },
    }));
  };
  const bounded = strict ? EVERY_TYPE : DOCUMENTS;
  const schemes = entries.filter(({ host }) => host === "").map(({ scheme }) => scheme);
  const named = entries.filter(({ host }) => host !== "");
  const whole = named.filter(({ path }) => path === "");
  const partial = named.filter(
    ({ scheme, host, path }) => path !== "" && (isPrivateHost(host) || !schemes.includes(scheme)),
  );
  const partialPrivate = strict ? [] : partial.filter(({ host }) => isPrivateHost(host));
  const hiddenParents = partial.flatMap(({ host }) =>
    HIDDEN_PARENTS.map((match) => ({ ...match, requestDomains: [host] })),
  );
  return [
    ...rules("unlisted", bounded, [{}]),
    ...rules("listedScheme", EVERY_TYPE, schemes.flatMap(schemeMatches)),
    ...rules("privateHost", EVERY_TYPE, PRIVATE_HOSTS),
    ...rules("listedHost", EVERY_TYPE, whole.flatMap(hostMatches)),
    ...rules("listedHost", SUBRESOURCES, partialPrivate.flatMap(hostMatches)),
    ...rules("listedPath", bounded, partial.flatMap(pathMatches)),
    ...rules("hiddenParent", bounded, hiddenParents),
    ...rules("never", EVERY_TYPE, [CREDENTIALS_OR_MALFORMED_HOST, ...relayPorts.flatMap(relayMatches)]),
    ...(workerScope ? [workerCspRule(entries, Boolean(strict), workerScope)] : []),
  ];
}

/**
 * No rule sees the WebSockets of shared and service workers, but a worker obeys the content security
 * policy that its script came with. A service worker keeps that for good, so in a user's browser the scope
 * names tabs, in which no service worker's script is loaded.
 * @param {readonly Entry[]} entries
 * @param {boolean} strict
 * @param {Scope} scope
 * @returns {Draft}
 */
function workerCspRule(entries, strict, scope) {
  const secure = !strict || entries.some(({ scheme, host }) => scheme === "https" && host === "");
  const sockets = entries
    .filter(({ host }) => host !== "" && !host.startsWith("["))
    .flatMap(({ scheme, host, subdomains, port }) =>
      [host, ...(subdomains ? [`*.${host}`] : [])].map(
        (name) => `${withSockets(scheme)[1]}://${name}:${port}`,
      ),
    );
  const value = ["connect-src http: https: data: blob:", ...(secure ? ["wss:"] : []), ...sockets].join(" ");
  const responseHeaders = [{ header: "Content-Security-Policy", operation: "append", value }];
  const action = { type: "modifyHeaders", responseHeaders };
  return {
    priority: ABOVE_ALLOW_RULES,
    action,
    condition: { resourceTypes: ["script", "other"], ...scope },
  };
}

/** @param {Entry["scheme"]} scheme */
const withSockets = (scheme) => [scheme, scheme.replace("http", "ws")];

/** @param {Entry["scheme"]} scheme */
const schemeMatches = (scheme) => withSockets(scheme).map((each) => ({ urlFilter: `|${each}://` }));

/** @param {string} text */
const literally = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** @param {Entry} entry */
const shownPort = ({ scheme, port }) => (port === "*" || port === DEFAULT_PORTS[scheme] ? "" : `:${port}`);

/**
 * The host itself goes in requestDomains, which also takes in subdomains: counting labels leaves those out.
 * So one expression serves all hosts of a shape, however long their names are.
 * @param {Entry} entry
 */
function originPattern(entry) {
  const { scheme, host, subdomains, port } = entry;
  let shape = `${"[^./]+\\.".repeat(host.split(".").length - 1)}[^./:]+\\.?`;
  if (subdomains || isIpAddress(host)) shape = host.startsWith("[") ? "[^/]+\\]" : "[^/:]+";
  return `${SCHEMES[scheme]}${shape}${port === "*" ? "(:\\d+)?" : shownPort(entry)}`;
}

/**
 * @param {Entry} entry
 * @returns {Match[]}
 */
function hostMatches(entry) {
  return matchesOf(entry, "/", ["/"]);
}

/**
 * Covers the spellings of a path that links use. Needless escapes (%64) and mixed hex case stay blocked.
 * @param {Entry} entry
 * @returns {Match[]}
 */
function pathMatches(entry) {
  const spellings = new Set([
    entry.path,
    entry.path.replace(/%[0-9A-F]{2}/g, (found) => found.toLowerCase()),
    entry.path.replace(/%(27|2A|2C)/g, decodeURIComponent),
    entry.path.replace(/%(27|2A|2C|5E|7C)|%25(?![0-9A-Fa-f]{2})/g, decodeURIComponent),
  ]);
  return [...spellings].flatMap((path) => {
    const filters = /[*|^]/.test(path) ? [] : ["/", "?", "#", "|"].map((end) => path + end);
    return matchesOf(entry, `${literally(path)}([/?#]|$)`, filters);
  });
}

/**
 * One expression where it fits. Otherwise plain filters, which cannot stand for any subdomain or any port.
 * @param {Entry} entry
 * @param {string} pathPattern
 * @param {string[]} pathFilters
 * @returns {Match[]}
 */
function matchesOf(entry, pathPattern, pathFilters) {
  const regexFilter = originPattern(entry) + pathPattern;
  if (regexFilter.length <= MAX_REGEX_LENGTH) return [{ regexFilter, requestDomains: [entry.host] }];
  return withSockets(entry.scheme).flatMap((scheme) =>
    pathFilters.map((path) => ({ urlFilter: `|${scheme}://${entry.host}${shownPort(entry)}${path}` })),
  );
}

/**
 * @param {number} port
 * @returns {Match[]}
 */
function relayMatches(port) {
  if (!(port > 0)) return [];
  const origins = [[ANY_SCHEME, `:${port}/`]];
  if (port === 80 || port === 443) origins.push([port === 80 ? SCHEMES.http : SCHEMES.https, "/"]);
  return origins.flatMap(([scheme, end]) => [
    { regexFilter: `${scheme}[^/:]+${end}`, requestDomains: ["localhost", "0.0.0.0", ...LOOPBACK_ALIASES] },
    { regexFilter: `${scheme}(127\\.[\\d.]+|\\[::(1?|ffff:0:0|ffff:7f..:[^/]+)\\])${end}` },
  ]);
}

/**
 * Joins the rules that differ only in one list of their condition.
 * @param {Draft[]} drafts
 * @param {"requestDomains" | "tabIds"} list
 * @returns {Draft[]}
 */
function merged(drafts, list) {
  /** @type {Map<string, {draft: Draft, items: Set<string | number>}>} */
  const alike = new Map();
  for (const draft of drafts) {
    const { condition, priority, action } = draft;
    const key = JSON.stringify([priority, action, { ...condition, [list]: list in condition }]);
    const joined = alike.get(key) ?? { draft, items: new Set() };
    for (const item of condition[list] ?? []) joined.items.add(item);
    alike.set(key, joined);
  }
  return [...alike.values()].map(({ draft, items }) =>
    items.size > 0 ? { ...draft, condition: { ...draft.condition, [list]: [...items] } } : draft,
  );
}

/**
 * Keeps every rule that restricts, and the allow rules that there is room for.
 * @param {Draft[]} drafts
 */
function withinQuota(drafts) {
  const kept = drafts.filter(({ action }) => action.type !== "allow");
  let expressions = kept.filter(({ condition }) => condition.regexFilter).length;
  for (const draft of drafts.filter(({ action }) => action.type === "allow")) {
    if (draft.condition.regexFilter && ++expressions > MAX_REGEX_RULES) continue;
    if (kept.length < MAX_RULES) kept.push(draft);
  }
  return kept;
}
