// Waits for what an action began, and no longer: there is no fixed sleep where the page responds.

import { Failure } from "../base/failure.js";
import { send } from "../browser/debugger.js";
import { awaitLoad } from "../browser/loading.js";
import { tryFrame } from "../page-client/frames.js";
import { callFrame } from "../page-client/page.js";
import { eventsSince } from "../sessions/events.js";
import { heldTabs } from "../sessions/tabs.js";

// How long a page may take to show any effect, before the receipt says that there was none.
const GRACE_MS = 300;
const LOOK_AGAIN_MS = 25;
const FOLLOW_MS = 5000;
const POPUP_LOAD_MS = 2000;
// Left over for writing the receipt.
const RESERVE_MS = 400;

/**
 * @typedef {import("./receipts.js").Act} Act
 * @typedef {import("../page-client/page.js").Frame} Frame
 * @typedef {import("../../page/protocol.js").PageResult<"changes">} Changes
 * @typedef {{frame: Frame, changes: Changes | undefined}} Sighting Without changes, its document has gone.
 */

/** @type {WeakMap<import("../sessions/session-tab.js").Dialog, Frame[]>} of the action that met the dialog */
export const observingFrames = new WeakMap();

export class Settling {
  /** @type {Sighting[]} */
  sightings = [];
  /** @type {string[]} */
  notes = [];
  #act;
  #loadCount;
  #documents;
  /** How many requests had ended when the last look began. */
  #answered;

  /** @param {Act} act made just before the input goes out */
  constructor(act) {
    this.#act = act;
    this.#loadCount = act.tab.load.count;
    this.#documents = act.tab.documents;
    this.#answered = act.activity.answered;
  }

  get #events() {
    return eventsSince(this.#act.tab, this.#act.mark);
  }

  get #navigating() {
    return this.#act.tab.load.count > this.#loadCount;
  }

  get leftPage() {
    return this.#act.tab.documents > this.#documents;
  }

  get #interrupted() {
    return this.#navigating || this.#act.tab.dialog !== null || this.#act.tab.gone;
  }

  /** Requests, downloads, and what the page has announced but not yet done. */
  get #busy() {
    const { activity } = this.#act;
    const events = this.#events;
    /** @param {string} what */
    const happened = (what) =>
      events.some(({ type }) => type === what || type === "blocked" || type === "download");
    return (
      activity.requests.size > 0 ||
      [...activity.announced].some((what) => !happened(what)) ||
      events.some(({ type, detail }) => type === "download" && detail.running)
    );
  }

  /** @param {{graceMs?: number, afterFrame?: boolean}} options */
  async run({ graceMs = GRACE_MS, afterFrame = false }) {
    const { call, tab, activity } = this.#act;
    const end = performance.now() + Math.min(FOLLOW_MS, call.msLeft - RESERVE_MS);
    const left = () => end - performance.now();
    let graceEnd = performance.now() + graceMs;
    let waitForFrame = afterFrame;
    while (!tab.dialog && !tab.gone) {
      if (this.#navigating) await this.#followNavigation();
      if (tab.dialog || tab.gone || this.leftPage || (tab.load.phase === "pending" && this.notes.length > 0))
        break;
      waitForFrame ||= activity.answered > this.#answered;
      this.#answered = activity.answered;
      await this.#look(waitForFrame);
      if (this.#interrupted) continue;
      // A quick request can begin and end during a look, which then lacks its effect.
      if ((this.#busy || activity.answered > this.#answered) && left() > 0) {
        call.awaiting = "the page's requests";
        await call.until(tab, () => !this.#busy || this.#interrupted, left());
        graceEnd = performance.now() + graceMs;
        waitForFrame = true;
        continue;
      }
      const seen = this.sightings.some(({ changes }) => !changes || changes.certain || changes.missed);
      if (seen || this.#events.length > 0 || activity.chooser || performance.now() > Math.min(graceEnd, end))
        break;
      await call.until(tab, () => this.#interrupted || this.#busy || this.#events.length > 0, LOOK_AGAIN_MS);
    }
    if (this.leftPage) this.sightings = [];
    else if (tab.dialog) observingFrames.set(tab.dialog, this.#act.frames);
    await this.#followPopup(Math.min(POPUP_LOAD_MS, left()));
  }

  async #followNavigation() {
    const { call, tab, activity } = this.#act;
    try {
      const loaded = await awaitLoad(call, tab, this.#loadCount, call.msLeft - RESERVE_MS);
      if (!loaded) this.notes.push("The next page is still loading. Wait for it with load_state.");
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      if (error.code === "navigation_failed" && tab.load.error === "net::ERR_ABORTED")
        activity.announce("download");
      else if (error.code === "navigation_failed") this.notes.push(error.message);
      else if (error.code === "blocked")
        this.notes.push('The tab shows an error page now. Navigate with history "back".');
      else if (!tab.dialog && !tab.gone) throw error;
      if (tab.load.error && tab.load.error !== "net::ERR_ABORTED") this.#documents = -1;
    }
    activity.announced.delete("navigation");
    this.#loadCount = tab.load.count;
  }

  /** @param {boolean} afterFrame */
  async #look(afterFrame) {
    const { call, tab, frames, hands } = this.#act;
    call.awaiting = "the page to respond";
    const looks = frames.map(async (frame, index) => {
      const input = { afterFrame };
      const asking =
        index === 0
          ? callFrame(call, tab, frame, "changes", input).then(({ value }) => value)
          : tryFrame(call, tab, frame, "changes", input);
      return { frame, changes: await asking.catch(() => undefined) };
    });
    // The debugger's events from the page all come before its answer to a later command.
    const flushed = Promise.resolve(looks[0])
      .then(() => hands.trusted && send(tab, "Runtime.evaluate", { expression: "0" }))
      .catch(() => {});
    /** @type {Sighting[] | undefined} */
    let sightings;
    Promise.all([Promise.all(looks), flushed]).then(([all]) => {
      sightings = all;
      tab.changed();
    });
    await call.until(tab, () => sightings || this.#interrupted);
    if (sightings && !tab.dialog) this.sightings = sightings;
  }

  /** @param {number} patienceMs */
  async #followPopup(patienceMs) {
    const opened = this.#events.find(({ type }) => type === "popup");
    const popup = heldTabs().find(({ id }) => id === opened?.detail.tab_id);
    if (!popup || patienceMs <= 0) return;
    const { call, tab } = this.#act;
    const end = performance.now() + patienceMs;
    await call.until(
      popup,
      () => popup.gone || !["pending", "committed"].includes(popup.load.phase),
      patienceMs,
    );
    // One that the lists stopped is being closed, and is no news then.
    if (popup.load.error === "net::ERR_BLOCKED_BY_CLIENT") {
      await call.until(popup, () => popup.gone || popup.documents > 0, end - performance.now());
      return;
    }
    // A tab that opened only for a download closes by itself.
    if (!popup.gone && popup.load.error !== "net::ERR_ABORTED") return;
    const finished = () =>
      tab.gone || this.#events.some(({ type, detail }) => type === "download" && !detail.running);
    await call.until(tab, finished, popup.documents > 0 ? 0 : end - performance.now());
    if (popup.documents === 0 && this.#events.some(({ type }) => type === "download"))
      await call.until(popup, () => popup.gone, end - performance.now());
  }
}
