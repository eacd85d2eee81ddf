import "../features/logs/network.js";
import { CopyMasker } from "../../page/worker-masking.js";
import { Failure, ignoreChromeError } from "../base/failure.js";
import { attach } from "../browser/debugger.js";
import { jsonBytes } from "../features/logs/buffer.js";
import { maskLoggedCredentials } from "../features/logs/console.js";
import { logOf } from "../features/logs/tab-log.js";
import { frameTimeout } from "../page-client/frames.js";
import { maskUrl } from "../policy/masking.js";
import { permit } from "../policy/policy.js";
import { mayRead } from "../policy/readable.js";
import { secretsOfSession } from "../policy/typed-secrets.js";

const MAX_SHOWN_LENGTH = 4000;
const MAX_PENDING = 20;

/**
 * @typedef {import("../sessions/call.js").Call} Call
 * @typedef {import("../sessions/session-tab.js").SessionTab} SessionTab
 */

/**
 * The logs stay readable when a page has failed to load, hangs or shows a dialog: that is when they help.
 * @param {Call} call
 * @param {SessionTab} tab
 */
async function openLog(call, tab) {
  const log = logOf(tab);
  if (!log) {
    const cause = "Logs are kept only for a session's own tabs.";
    throw new Failure("forbidden", cause, "Ask the user to share this tab, or use `open_tab`.");
  }
  const { url } = await chrome.tabs.get(tab.chromeId);
  if (url && tab.load.phase !== "failed") await permit(call, url);
  await attach(call, tab).catch(ignoreChromeError);
  await call.within(tab, log.askForSecrets(), frameTimeout(call));
  const { values, onlyInAddresses } = secretsOfSession(tab.session);
  const copies = new CopyMasker([...log.secrets, ...values], onlyInAddresses);
  return { log, mask: (/** @type {string} */ text) => maskUrl(copies.mask(text)) };
}

/** @param {string} text */
const cut = (text) => text.slice(0, MAX_SHOWN_LENGTH).toWellFormed();

/**
 * It sees only masked text, or it would confirm a guess.
 * @param {Call} call
 * @param {unknown[]} fields
 */
function passesFilter(call, fields) {
  const line = fields.join(" ").toLowerCase();
  const words = (call.payload.filter ?? "").toLowerCase().split(/\s+/);
  return words.every((/** @type {string} */ word) => line.includes(word));
}

/**
 * @param {Call} call
 * @param {SessionTab} tab
 */
export async function readConsole(call, tab) {
  const { log, mask } = await openLog(call, tab);
  return log.console.read(call.payload, ({ at, level, source, parts, page, url = "", line }) => {
    if (!mayRead(tab, page)) return null;
    const whole = maskLoggedCredentials(mask(parts.map(mask).join("")));
    const entry = { at_unix_ms: at, level, source, text: cut(whole), url: cut(mask(url)), line };
    if (!passesFilter(call, [level, source, entry.text, entry.url])) return null;
    return { ...entry, truncated: whole.length > MAX_SHOWN_LENGTH };
  });
}

/**
 * @param {Call} call
 * @param {SessionTab} tab
 */
export async function readNetwork(call, tab) {
  const { log, mask } = await openLog(call, tab);
  /** @param {Record<string, string>} headers */
  const shownHeaders = (headers) =>
    Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, cut(mask(value))]));
  /** @param {import("../features/logs/network.js").LoggedRequest} request */
  const show = ({ at, method, url, type, status, error, ...request }) => {
    if (!mayRead(tab, request.page)) return null;
    const asked = { at_unix_ms: at, method, type, error };
    // The page's request is the session's to know of. Another site's answer is not.
    const entry = mayRead(tab, url)
      ? {
          ...asked,
          url: cut(mask(url)),
          status,
          duration_ms: request.durationMs,
          ...(call.payload.headers && {
            request_headers: shownHeaders(request.requestHeaders),
            response_headers: shownHeaders(request.responseHeaders),
          }),
        }
      : { ...asked, url: URL.parse(url)?.origin ?? "", status: undefined, withheld: true };
    const failed = error || (entry.status ?? 0) >= 400 ? "failed error" : "";
    return passesFilter(call, [method, entry.url, type, entry.status, error, failed]) ? entry : null;
  };
  const page = log.network.read(call.payload, show);
  let room = call.payload.max_bytes - jsonBytes(page.entries);
  const pending = [...log.requests.values()]
    .flatMap((request) => (request.settled ? [] : (show(request) ?? [])))
    .slice(0, MAX_PENDING)
    .filter((entry) => {
      room -= jsonBytes(entry);
      return room >= 0;
    });
  return { ...page, pending };
}
