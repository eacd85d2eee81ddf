// One action in flight, and the waits that end with it.

import { Failure } from "../base/failure.js";
import { sessionByKey } from "../store/grants.js";

/**
 * @typedef {import("./session-tab.js").SessionTab} SessionTab
 * @typedef {{session: string, action: string, payload: any, tab_id?: string, timeout_ms: number, quiet?: boolean}} CallMessage
 */

export const LOOK_FIRST = "Look at the page before you try again.";

/** @param {import("./session-tab.js").Dialog} dialog */
export function dialogFailure(dialog) {
  return new Failure(
    "dialog_open",
    `The page waits on a dialog of type ${dialog.type}: ${JSON.stringify(dialog.message)}`,
    "Answer it with the dialog action.",
    { dialog },
  );
}

export class Call {
  /** @type {Failure | null} */
  #ended = null;
  /** @type {Set<() => void>} */
  #waits = new Set();
  #timer;
  /** What the call is waiting for, should its time run out. */
  awaiting = "the tab";
  /** Set once the page may have received input, after which a timeout says nothing of the effect. */
  acted = false;
  /** Set once it has asked for a page, whose site may then have had the request. */
  requested = false;
  /** Set for the calls that go on while their session is paused. */
  outlastsPause = false;
  /** Where it took place, for the audit log. */
  site = "";
  tabId = "";
  /** How long it waited for a page that it asked for. */
  loadMs = 0;

  /** @param {CallMessage} message */
  constructor(message) {
    this.sessionKey = message.session;
    this.action = message.action;
    this.payload = message.payload;
    this.askedTabId = message.tab_id;
    /** A read of the daemon's own, which neither the agent nor the person should notice. */
    this.internal = message.quiet === true;
    this.deadline = performance.now() + message.timeout_ms;
    this.#timer = setTimeout(() => {
      const cause = `The time for ${this.action} ran out while waiting for ${this.awaiting}.`;
      if (this.acted) this.end(new Failure("outcome_unknown", cause, LOOK_FIRST));
      else
        this.end(new Failure("timeout", cause, "Raise timeout_ms. If the page hangs, reload or close it."));
    }, message.timeout_ms);
  }

  /** Looked up each time, so that a revocation or a narrower grant applies in mid-call. */
  get session() {
    const session = sessionByKey(this.sessionKey);
    if (!session)
      throw new Failure("unauthorized", "The session has ended.", "Mint a new one with relayd token.");
    return session;
  }

  get msLeft() {
    return this.deadline - performance.now();
  }

  /** @param {Failure} failure what every wait of this call throws from now on */
  end(failure) {
    clearTimeout(this.#timer);
    this.#ended ??= failure;
    for (const check of [...this.#waits]) check();
  }

  /**
   * Waits for a condition on the tab.
   * @param {SessionTab | null} tab
   * @param {() => unknown} condition
   * @param {number} [timeoutMs]
   * @returns {Promise<boolean>} false if the timeout passed
   * @throws {Failure} if the call ends or the tab goes first
   */
  until(tab, condition, timeoutMs) {
    return new Promise((resolve, reject) => {
      const stop = () => {
        clearTimeout(timer);
        unwatch?.();
        this.#waits.delete(check);
      };
      const check = () => {
        if (this.#ended) reject(this.#ended);
        else if (condition()) resolve(true);
        else if (tab?.gone) reject(this.#tabGone(tab));
        else return;
        stop();
      };
      const giveUp = () => {
        stop();
        resolve(false);
      };
      const timer = timeoutMs === undefined ? undefined : setTimeout(giveUp, timeoutMs);
      const unwatch = tab?.watch(check);
      this.#waits.add(check);
      check();
    });
  }

  /**
   * Starts a step unless the call has ended, and waits for it.
   * @template T
   * @param {SessionTab} tab
   * @param {() => Promise<T>} start
   * @param {{despiteDialog?: boolean}} [options] a dialog blocks the page, and so most steps
   * @returns {Promise<T>}
   */
  async step(tab, start, { despiteDialog = false } = {}) {
    const blocker = () => (despiteDialog ? null : tab.dialog);
    const failIfBlocked = () => {
      const dialog = blocker();
      if (dialog) throw dialogFailure(dialog);
    };
    if (this.#ended) throw this.#ended;
    if (tab.gone) throw this.#tabGone(tab);
    failIfBlocked();
    let settled = false;
    const wake = () => {
      settled = true;
      tab.changed();
    };
    const running = start();
    running.then(wake, wake);
    await this.until(tab, () => settled || blocker());
    if (!settled) failIfBlocked();
    return running;
  }

  /**
   * Waits for something that the action can do without.
   * @param {SessionTab} tab
   * @param {Promise<unknown>} promise
   * @param {number} timeoutMs
   */
  async within(tab, promise, timeoutMs) {
    let settled = false;
    const wake = () => {
      settled = true;
      tab.changed();
    };
    promise.then(wake, wake);
    await this.until(tab, () => settled || tab.dialog, timeoutMs);
  }

  /**
   * @param {SessionTab | null} tab
   * @param {number} ms
   */
  sleep(tab, ms) {
    return this.until(tab, () => false, ms);
  }

  /** @param {SessionTab} tab */
  #tabGone(tab) {
    const cause = `The tab ${tab.id} was closed or taken back during ${this.action}.`;
    return new Failure(this.acted ? "outcome_unknown" : "no_tab", cause, "See list_tabs for what is left.");
  }
}
