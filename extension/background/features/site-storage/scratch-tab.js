// A short-lived background tab with a site's origin and an empty document. No request reaches the site.

import { Failure } from "../../base/failure.js";
import { createBlankTab } from "../../browser/windows.js";
import { rulesInstalled } from "../../policy/network-rules.js";
import { noteScratchTab } from "../../policy/tabless-requests.js";

const PATH = "/.relayd-state";
const SCRIPTS = [
  "page/namespace.js",
  ...["values", "databases", "operations"].map((name) => `background/features/site-storage/page/${name}.js`),
];
const EMPTY_PAGE = {
  responseCode: 200,
  responseHeaders: [
    { name: "Content-Type", value: "text/html" },
    { name: "Cache-Control", value: "no-store" },
    { name: "Content-Security-Policy", value: "default-src 'none'; img-src data:" },
  ],
  body: btoa('<!doctype html><title>relayd</title><link rel="icon" href="data:,">'),
};

/** @typedef {typeof import("./page/operations.js").OPERATIONS} Operations */

/** @type {Map<number | undefined, string>} the origin of each, by Chrome's id */
const origins = new Map();

/**
 * Runs in the scratch tab.
 * @param {string} origin
 * @param {keyof Operations} operation
 * @param {string} input
 */
function callStorageScripts(origin, operation, input) {
  const { runOperation } = /** @type {typeof import("./page/operations.js")} */ (
    relayd.require("site-storage/operations.js")
  );
  return runOperation(origin, operation, input);
}

export class ScratchTab {
  #created = createBlankTab();

  /** close must follow. @param {string} origin */
  constructor(origin) {
    this.origin = origin;
  }

  async load() {
    const tabId = await this.#created;
    origins.set(tabId, this.origin);
    noteScratchTab(tabId);
    await Promise.all([chrome.debugger.attach({ tabId }, "1.3"), rulesInstalled()]);
    /** @param {string} method @param {Record<string, unknown>} [params] @returns {Promise<any>} */
    const send = (method, params) => chrome.debugger.sendCommand({ tabId }, method, params);
    await send("Network.enable");
    await send("Network.setBypassServiceWorker", { bypass: true });
    await send("Fetch.enable");
    const { errorText } = await send("Page.navigate", { url: this.origin + PATH });
    if (errorText) throw new Error(`it does not open ${this.origin} (${errorText})`);
    // The navigation is answered before it commits, and this only after.
    await send("Page.getFrameTree");
    await chrome.scripting.executeScript({ target: { tabId }, files: SCRIPTS });
  }

  /**
   * @template {keyof Operations} Name
   * @param {Name} operation
   * @param {Parameters<Operations[Name]>} input
   * @returns {Promise<Awaited<ReturnType<Operations[Name]>>>}
   */
  async ask(operation, ...input) {
    const [{ result }] = await chrome.scripting.executeScript({
      target: { tabId: await this.#created },
      func: callStorageScripts,
      args: [this.origin, operation, JSON.stringify(input[0] ?? null)],
    });
    if (!result) throw new Error(`its tab for ${this.origin} was closed`);
    const { value, problem } = JSON.parse(result);
    if (problem === undefined) return value;
    throw new Failure(
      "value_rejected",
      `In the storage of ${this.origin}, ${problem}`.replace(/\.?$/, "."),
      "Mend that, and try again.",
    );
  }

  async close() {
    const tabId = await this.#created.catch(() => undefined);
    if (tabId !== undefined) await chrome.tabs.remove(tabId).catch(() => {});
    origins.delete(tabId);
  }
}

chrome.debugger.onEvent.addListener(({ tabId }, method, params) => {
  if (method !== "Fetch.requestPaused" || !origins.has(tabId)) return;
  const { requestId, request } = /** @type {{requestId: string, request: {url: string}}} */ (params);
  // Failing Chrome's own attempt at HTTPS makes it fall back to the address that was asked for.
  const answer =
    request.url === origins.get(tabId) + PATH
      ? chrome.debugger.sendCommand({ tabId }, "Fetch.fulfillRequest", { requestId, ...EMPTY_PAGE })
      : chrome.debugger.sendCommand({ tabId }, "Fetch.failRequest", {
          requestId,
          errorReason: "ConnectionRefused",
        });
  answer.catch(() => {});
});

// A worker that was ended in mid-action could not close its tabs.
chrome.tabs.query({ url: `*://*${PATH}` }).then((tabs) => {
  for (const { id } of tabs) if (id !== undefined && !origins.has(id)) chrome.tabs.remove(id).catch(() => {});
});
