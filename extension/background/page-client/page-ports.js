// Keeps a port open to each document whose scripts have answered, which is cheaper than executeScript.
// Only the worker opens ports, and only the extension's own world of a page can accept one.

class PagePort {
  /** Set once the page scripts have sent their first message. */
  ready = false;
  #retired = false;
  #lastId = 0;
  /** @type {Map<number, (answer: string | null) => void>} */
  #waiting = new Map();
  #port;

  /**
   * @param {chrome.runtime.Port} port
   * @param {() => void} onClosed
   */
  constructor(port, onClosed) {
    this.#port = port;
    port.onMessage.addListener(({ id, answer }) => {
      this.ready = true;
      this.#waiting.get(id)?.(answer);
      this.#waiting.delete(id);
      if (this.#retired) this.retire();
    });
    port.onDisconnect.addListener(() => {
      // Chrome logs an error that nobody has read.
      void chrome.runtime.lastError;
      onClosed();
      for (const resolve of this.#waiting.values()) resolve(null);
    });
  }

  /**
   * @param {string} request
   * @returns {Promise<string | null>} null if the document went first
   */
  ask(request) {
    return new Promise((resolve) => {
      this.#port.postMessage({ id: ++this.#lastId, request });
      this.#waiting.set(this.#lastId, resolve);
    });
  }

  /** What has been asked is still answered, since asking again could do it twice. */
  retire() {
    this.#retired = true;
    if (this.#waiting.size === 0) this.#port.disconnect();
  }
}

/** @type {Map<number, Map<number, PagePort>>} by tab and frame */
const ports = new Map();

/**
 * @param {number} tabId
 * @param {number} frameId
 * @param {string} request
 * @returns {Promise<string | null> | null} null if there is no port, or its document went without answering
 */
export function askThroughPort(tabId, frameId, request) {
  const port = ports.get(tabId)?.get(frameId);
  return port?.ready ? port.ask(request) : null;
}

/** @param {number} tabId */
export const topFrameHasPort = (tabId) => ports.get(tabId)?.get(0)?.ready === true;

/**
 * @param {number} tabId
 * @param {number} frameId
 */
export function keepPortOpen(tabId, frameId) {
  const frames = ports.get(tabId) ?? new Map();
  if (frames.has(frameId)) return;
  const port = new PagePort(chrome.tabs.connect(tabId, { frameId }), () => {
    if (frames.get(frameId) === port) frames.delete(frameId);
    if (frames.size === 0 && ports.get(tabId) === frames) ports.delete(tabId);
  });
  ports.set(tabId, frames.set(frameId, port));
}

/** @param {number} tabId */
function retirePorts(tabId) {
  for (const port of ports.get(tabId)?.values() ?? []) port.retire();
  ports.delete(tabId);
}

// A document that has been left can go on answering for a moment.
chrome.webNavigation.onCommitted.addListener(({ tabId, frameId }) => {
  if (frameId === 0) return retirePorts(tabId);
  ports.get(tabId)?.get(frameId)?.retire();
  ports.get(tabId)?.delete(frameId);
});
chrome.tabs.onRemoved.addListener(retirePorts);
// Unlike executeScript, a port would outlast the person's taking away access to a site.
chrome.permissions.onRemoved.addListener(() => [...ports.keys()].forEach(retirePorts));
