import { Failure } from "../base/failure.js";
import { onPolicyChange } from "../base/notifications.js";
import { keepAttached, wake } from "../browser/debugger.js";
import { Stream, streamOf } from "../features/streams/streams.js";
import { askReadableFrame, frameTimeout } from "../page-client/frames.js";
import { callPage, enterPage } from "../page-client/page.js";
import { mayRead, readableFrameIds } from "../policy/readable.js";
import { pauseRefusal } from "../sessions/control.js";
import { sessionTab } from "../sessions/tabs.js";

// One frame is heard at a time. Another gets its turn after this much silence.
const HANDOVER_MS = 1000;
const MAX_CHUNK_LENGTH = 1 << 20;
/** @type {Record<string, string>} */
const OBSTACLES = {
  "cross-origin": "An element that plays cannot be heard: its media comes from another origin without CORS.",
  protected: "An element that plays cannot be heard: its media is protected by DRM.",
};

/**
 * @typedef {import("../sessions/session-tab.js").SessionTab} SessionTab
 * @typedef {object} Listening
 * @property {Stream} stream
 * @property {Set<number>} frames Those that were asked to record.
 * @property {{name: string, frameId: number, at: number}} [file] The one being sent, and when it last grew.
 * @property {number} since A file that began earlier may contain what the session must not hear.
 */

/** @type {Map<SessionTab, Listening>} */
const listenings = new Map();

/**
 * Runs in the page's own world. No search finds an element that is in no document, as `new Audio()` is.
 * @param {string} signal
 */
function announceDetachedMedia(signal) {
  const { prototype } = HTMLMediaElement;
  const original = prototype.play;
  const announcing = new Proxy(original, {
    apply(play, element, args) {
      if (element instanceof HTMLMediaElement && !element.isConnected)
        dispatchEvent(new FocusEvent(signal, { relatedTarget: element }));
      return Reflect.apply(play, element, args);
    },
  });
  prototype.play = announcing;
  const restore = () => {
    if (prototype.play === announcing) prototype.play = original;
  };
  addEventListener(`${signal}-end`, restore, { once: true });
}

/**
 * @param {Listening} listening
 * @param {number} id
 * @returns {Promise<import("../../page/protocol.js").PageResult<"startAudio"> | undefined>}
 */
async function listenIn({ stream, frames }, id) {
  frames.add(id);
  const report = await askReadableFrame(stream.tab, id, "startAudio", { stream: stream.id });
  if (report?.fresh) {
    const target = { tabId: stream.tab.chromeId, frameIds: [id] };
    const script = { func: announceDetachedMedia, args: /** @type {[string]} */ ([stream.id]) };
    await chrome.scripting
      .executeScript({ target, world: "MAIN", injectImmediately: true, ...script })
      .catch(() => {});
  }
  // The stream may have ended meanwhile.
  if (streamOf(stream.tab, "audio") !== stream)
    askReadableFrame(stream.tab, id, "stopAudio", { stream: stream.id });
  return report;
}

/** @param {SessionTab} tab */
function begin(tab) {
  const releaseDebugger = keepAttached(tab);
  /** @type {Set<number>} */
  const frames = new Set();
  const stream = new Stream(tab, "audio", () => {
    releaseDebugger();
    listenings.delete(tab);
    for (const id of frames) askReadableFrame(tab, id, "stopAudio", { stream: stream.id });
  });
  const listening = { stream, frames, since: 0 };
  listenings.set(tab, listening);
  return listening;
}

/**
 * @param {import("../sessions/call.js").Call} call
 * @param {SessionTab} tab
 */
export async function audio(call, tab) {
  if (call.payload.op === "stop") {
    const stream = streamOf(tab, "audio");
    stream?.end();
    return { id: stream?.id ?? "" };
  }
  if (sessionTab(tab.chromeId) !== tab) {
    const cause = "Audio is streamed only from a session's own tabs.";
    throw new Failure("forbidden", cause, "Ask the user to share this tab, or use `open_tab`.");
  }
  const { url } = await enterPage(call, tab);
  await wake(call, tab);
  if (url !== "about:blank") await callPage(call, tab, "status", {});
  const ids = await readableFrameIds(tab);
  const listening = listenings.get(tab) ?? begin(tab);
  /** @type {Awaited<ReturnType<typeof listenIn>>[]} */
  const reports = [];
  const asking = ids.map(async (id) => reports.push(await listenIn(listening, id)));
  await call.within(tab, Promise.all(asking), frameTimeout(call));
  const notes = new Set(reports.flatMap((report) => report?.obstacles ?? []).map((each) => OBSTACLES[each]));
  if (!reports.some((report) => report?.playing)) notes.add("Nothing plays yet.");
  return { id: listening.stream.id, note: [...notes].join(" ") };
}

/**
 * @param {Listening} listening
 * @param {{name: string, began: number, header: boolean, url: string, data: string}} chunk
 * @param {chrome.runtime.MessageSender} sender
 * @returns {"sent" | "dropped" | "restart"} restart asks the frame for a new file
 */
function forward(listening, { name, began, header, url, data }, { frameId = -1, origin, tab: shown }) {
  const { stream, file } = listening;
  const { tab } = stream;
  if (pauseRefusal(stream.session) || !mayRead(tab, url, origin) || !mayRead(tab, shown?.url ?? "")) {
    if (file?.name === name) listening.file = undefined;
    return "restart";
  }
  if (file && file.frameId !== frameId && Date.now() - file.at < HANDOVER_MS) return "dropped";
  if (began < listening.since || !(header || file?.name === name)) return "restart";
  const sent =
    data.length <= MAX_CHUNK_LENGTH && stream.push({ mime_type: "audio/webm;codecs=opus", data, header });
  listening.file = sent ? { name, frameId, at: Date.now() } : undefined;
  return sent ? "sent" : "restart";
}

chrome.runtime.onMessage.addListener((message, sender, respond) => {
  const tab = message.type === "audioChunk" ? sessionTab(sender.tab?.id) : undefined;
  const listening = tab && listenings.get(tab);
  if (listening && listening.stream.id === message.stream) respond(forward(listening, message, sender));
});

/**
 * @param {Listening} listening
 * @param {(id: number) => boolean} isDue
 */
async function listenInNewFrames(listening, isDue) {
  for (const id of (await readableFrameIds(listening.stream.tab)).filter(isDue)) listenIn(listening, id);
}

chrome.webNavigation.onCommitted.addListener(({ tabId, frameId }) => {
  const tab = sessionTab(tabId);
  const listening = tab && listenings.get(tab);
  if (!listening) return;
  if (frameId === 0) listening.frames.clear();
  listening.frames.delete(frameId);
  listenInNewFrames(listening, (id) => !listening.frames.has(id));
});

onPolicyChange(() => {
  for (const listening of listenings.values()) {
    if (pauseRefusal(listening.stream.session)) listening.since = Infinity;
    else if (listening.since === Infinity) listening.since = Date.now();
    listenInNewFrames(listening, (id) => !listening.frames.has(id));
  }
});
