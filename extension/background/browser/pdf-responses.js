// Remembers which documents came as PDFs, and by which method. Neither can be asked of a tab afterwards.

const STORAGE_KEY = "pdfResponses";
const MAX_REMEMBERED = 200;

/** @typedef {{tabId: number, url: string, method: string}} PdfResponse */

/** @type {Promise<PdfResponse[]>} the newest last. They outlast the worker, as the tabs do. */
let responses = chrome.storage.session
  .get(STORAGE_KEY)
  .then((stored) => /** @type {PdfResponse[] | undefined} */ (stored[STORAGE_KEY]) ?? []);

/** @type {(response: PdfResponse, tabId: number, url: string) => boolean} */
const isAt = (response, tabId, url) => response.tabId === tabId && response.url === url.split("#")[0];

chrome.webRequest.onResponseStarted.addListener(
  ({ tabId, url, method, responseHeaders = [] }) => {
    const type = responseHeaders.find(({ name }) => name.toLowerCase() === "content-type")?.value ?? "";
    const added = /^application\/pdf\b/i.test(type) ? [{ tabId, url: url.split("#")[0], method }] : [];
    responses = responses.then((known) => {
      const others = known.filter((response) => !isAt(response, tabId, url));
      if (added.length === 0 && others.length === known.length) return known;
      const now = [...others, ...added].slice(-MAX_REMEMBERED);
      chrome.storage.session.set({ [STORAGE_KEY]: now });
      return now;
    });
  },
  { urls: ["http://*/*", "https://*/*"], types: ["main_frame", "sub_frame", "object"] },
  ["responseHeaders"],
);

/**
 * @param {number} tabId Chrome's
 * @param {string} url
 */
export async function pdfResponseAt(tabId, url) {
  return (await responses).find((response) => isAt(response, tabId, url));
}
