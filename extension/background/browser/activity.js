// What a page has begun since an action started: requests, a navigation, a popup, a file chooser.

import { debuggerSessions, onDebugger, send } from "./debugger.js";
import { interceptChoosers, releaseChoosers } from "./file-choosers.js";

const FOLLOWED_TYPES = new Set(["Fetch", "XHR", "Document", "Script", "Stylesheet"]);
// A response whose body the page never reads never finishes.
const UNREAD_BODY_MS = 300;
// How long an announced navigation or popup may take to show itself.
const ANNOUNCEMENT_MS = 1000;

/** @typedef {import("../sessions/session-tab.js").SessionTab} SessionTab */

/** @type {WeakMap<SessionTab, Activity>} */
const watching = new WeakMap();
/** @type {WeakSet<SessionTab>} */
const networkOn = new WeakSet();

export class Activity {
  /** @type {Set<string>} */
  requests = new Set();
  /** Whether any request has begun. */
  requested = false;
  /** How many have ended. */
  answered = 0;
  /** @type {Set<"navigation" | "popup" | "download">} what the page said it would do */
  announced = new Set();
  /** @type {{backendNodeId?: number, mode: string, session: string | undefined} | null} */
  chooser = null;
  #tab;

  /** @param {SessionTab} tab */
  constructor(tab) {
    this.#tab = tab;
    watching.set(tab, this);
  }

  async followRequests() {
    const tab = this.#tab;
    const sessions = networkOn.has(tab) ? [] : debuggerSessions(tab);
    if (sessions.length > 0) networkOn.add(tab);
    // Only the tab's own answer is awaited: a frame that hangs must not delay the action.
    await sessions.map((session) =>
      enableNetwork(tab, session).catch(() => session || networkOn.delete(tab)),
    )[0];
  }

  start() {
    return Promise.all([this.followRequests(), interceptChoosers(this.#tab)]);
  }

  stop() {
    watching.delete(this.#tab);
    releaseChoosers(this.#tab);
  }

  /** @param {string} requestId */
  noteEnd(requestId) {
    if (!this.requests.delete(requestId)) return;
    this.answered++;
    this.#tab.changed();
  }

  /** @param {"navigation" | "popup" | "download"} what */
  announce(what) {
    this.announced.add(what);
    setTimeout(() => {
      this.announced.delete(what);
      this.#tab.changed();
    }, ANNOUNCEMENT_MS);
  }
}

/** @param {SessionTab} tab */
export const isActing = (tab) => watching.has(tab);

/**
 * @param {SessionTab} tab
 * @param {string} [session]
 */
export function enableNetwork(tab, session) {
  return send(
    tab,
    "Network.enable",
    { maxTotalBufferSize: 1, maxResourceBufferSize: 1, maxPostDataSize: 1 },
    session,
  );
}

onDebugger("detached", (tab) => {
  networkOn.delete(tab);
  watching.get(tab)?.requests.clear();
});
onDebugger("Target.attachedToTarget", (tab, { sessionId }) => {
  if (networkOn.has(tab)) enableNetwork(tab, sessionId).catch(() => {});
});
onDebugger("Network.requestWillBeSent", (tab, { requestId, type, frameId }) => {
  const activity = watching.get(tab);
  // A beacon changes nothing in the page, but may be a write to hold.
  const isFollowed = FOLLOWED_TYPES.has(type) || (type === "Ping" && tab.gated);
  if (!activity || !isFollowed || (type === "Document" && frameId === tab.targetId)) return;
  activity.requests.add(requestId);
  activity.requested = true;
});
onDebugger("Network.responseReceived", (tab, { requestId }) => {
  const activity = watching.get(tab);
  if (!activity?.requests.has(requestId)) return;
  setTimeout(() => activity.noteEnd(requestId), UNREAD_BODY_MS);
});
for (const event of ["Network.loadingFinished", "Network.loadingFailed"]) {
  onDebugger(event, (tab, { requestId }) => watching.get(tab)?.noteEnd(requestId));
}
onDebugger("Page.frameRequestedNavigation", (tab, { frameId, disposition }) => {
  if (disposition === "download") watching.get(tab)?.announce("download");
  else if (disposition !== "currentTab") watching.get(tab)?.announce("popup");
  else if (frameId === tab.targetId) watching.get(tab)?.announce("navigation");
});
onDebugger("Page.windowOpen", (tab) => watching.get(tab)?.announce("popup"));
onDebugger("Page.downloadWillBegin", (tab) => watching.get(tab)?.announce("download"));
onDebugger("Page.fileChooserOpened", (tab, { backendNodeId, mode }, session) => {
  const activity = watching.get(tab);
  if (activity) activity.chooser = { backendNodeId, mode, session };
});
