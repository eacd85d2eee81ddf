// A session's screencasts and audio, on their way to the daemon.

import { onPolicyChange } from "../../base/notifications.js";
import { sendNotice } from "../../link/link.js";
import { pauseRefusal } from "../../sessions/control.js";
import { tabsOf } from "../../sessions/tabs.js";
import { sessionByKey } from "../../store/grants.js";

/** @typedef {import("../../sessions/session-tab.js").SessionTab} SessionTab */

/** @type {Set<Stream>} */
const streams = new Set();

export class Stream {
  id = `s${crypto.randomUUID().replaceAll("-", "").slice(0, 16)}`;
  #sequence = 0;
  #onEnd;
  #unwatch;

  /**
   * @param {SessionTab} tab
   * @param {string} kind the name of its action
   * @param {() => void} onEnd called once, whatever ends it
   */
  constructor(tab, kind, onEnd) {
    this.tab = tab;
    this.kind = kind;
    this.session = tab.session ?? "";
    this.#onEnd = onEnd;
    this.#unwatch = tab.watch(() => tab.gone && this.end());
    streams.add(this);
    this.#tell("stream_open", { what: kind });
  }

  /**
   * @param {string} kind
   * @param {object} [details]
   */
  #tell(kind, details) {
    return sendNotice({ kind, session: this.session, stream: this.id, ...details });
  }

  /**
   * @param {{mime_type: string, data: string, header?: boolean}} chunk
   * @returns {boolean} false if it was withheld
   */
  push(chunk) {
    if (!streams.has(this) || pauseRefusal(this.session)) return false;
    return this.#tell("stream_chunk", { chunk: { ...chunk, sequence: ++this.#sequence } });
  }

  end() {
    if (!streams.delete(this)) return;
    this.#unwatch();
    this.#tell("stream_end");
    this.#onEnd();
  }
}

/**
 * @param {SessionTab} tab
 * @param {string} kind
 */
export const streamOf = (tab, kind) => [...streams].find((each) => each.tab === tab && each.kind === kind);

export function endStreams() {
  for (const stream of streams) stream.end();
}

onPolicyChange(() => {
  for (const stream of streams) {
    if (!sessionByKey(stream.session)?.scopes.includes("watch")) stream.end();
  }
});

/**
 * A stop with nothing running needs no tab.
 * @param {import("../../sessions/call.js").Call} call
 */
export function stopWithoutStream(call) {
  const running = tabsOf(call.sessionKey).some((tab) => streamOf(tab, call.action));
  return call.payload.op === "stop" && !running ? Promise.resolve({ id: "" }) : null;
}
