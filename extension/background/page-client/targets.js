// Takes a target from a request to its frame, and from there to a point of the top viewport.

import { Failure } from "../base/failure.js";
import { FrameTree, tryFrame } from "./frames.js";
import { callFrame, PageGone, topFrame } from "./page.js";
import { referentOf, staleFailure } from "./refs.js";

/** @import { Point, Where } from "../../page/protocol.js" */

const READY_TIMEOUT_MS = 2000;
const RETRY_MS = 50;
const RETRYABLE_CODES = new Set(["not_visible", "covered", "disabled", "no_match"]);

/**
 * @typedef {import("../sessions/session-tab.js").SessionTab} SessionTab
 * @typedef {import("../sessions/call.js").Call} Call
 * @typedef {import("./page.js").Frame} Frame
 * @typedef {{ref?: string, selector?: string, x?: number, y?: number}} Target With none of these, the focus.
 */

/** @param {Target} target */
export const isGiven = (target) => Boolean(target.ref || target.selector);

/**
 * A selector is tried in the page first, and in its frames if nothing matches there.
 * @param {Call} call
 * @param {SessionTab} tab
 * @param {string} selector
 */
async function frameWithMatch(call, tab, selector) {
  const top = topFrame();
  if ((await callFrame(call, tab, top, "countMatches", { selector })).value > 0) return top;
  const matching = [];
  for (const frame of await new FrameTree(call, tab).visibleBelow(top)) {
    if (await tryFrame(call, tab, frame, "countMatches", { selector })) matching.push(frame);
  }
  if (matching.length < 2) return matching[0] ?? top;
  const cause = `${JSON.stringify(selector)} matches in ${matching.length} frames.`;
  throw new Failure("ambiguous", cause, "Use a ref from a snapshot.");
}

/**
 * Runs `use` with the target's frame, and says what replaced a ref whose page has gone.
 * @template T
 * @param {Call} call
 * @param {SessionTab} tab
 * @param {Target} target
 * @param {(frame: Frame, where: Where) => Promise<T>} use
 * @returns {Promise<T>}
 */
export async function atTarget(call, tab, { ref, selector, x, y }, use) {
  if (selector) return use(await frameWithMatch(call, tab, selector), { selector });
  if (!ref)
    return use(topFrame(), x === undefined || y === undefined ? { focus: true } : { point: { x, y } });
  const { frame, local, role, name } = referentOf(tab, ref);
  try {
    return await use(frame, { local });
  } catch (error) {
    if (!(error instanceof PageGone) || call.acted) throw error;
    const now = { ...frame, page: undefined };
    const likely = await tryFrame(call, tab, now, "suggest", { role, name });
    throw await staleFailure(call, tab, now, "It belongs to an earlier document.", likely ?? undefined);
  }
}

/**
 * Repeats an attempt while the page may only need a moment.
 * @template T
 * @param {Call} call
 * @param {SessionTab} tab
 * @param {(attempt: number) => Promise<T>} attempt
 * @returns {Promise<T>}
 */
export async function retryUntilReady(call, tab, attempt) {
  const end = performance.now() + Math.min(READY_TIMEOUT_MS, call.msLeft / 2);
  for (let count = 0; ; count++) {
    try {
      return await attempt(count);
    } catch (error) {
      if (!(error instanceof Failure && RETRYABLE_CODES.has(error.code)) || performance.now() > end)
        throw error;
    }
    await call.sleep(tab, count === 0 ? 0 : RETRY_MS);
  }
}

/**
 * @param {Call} call
 * @param {SessionTab} tab
 * @param {Frame} frame
 * @param {Point} point
 * @param {boolean} check that each frame is at rest, and not covered there
 */
export async function inTopViewport(call, tab, frame, point, check) {
  let outer = { point, scale: 1 };
  for (let inner = frame; inner.parent; inner = inner.parent) {
    // A ref from a receipt can be in a frame that no snapshot has placed yet.
    inner.ownerId ??= (await new FrameTree(call, tab).visibleBelow(inner.parent)).find(
      ({ id }) => id === inner.id,
    )?.ownerId;
    // No element has the id -1, so the page then reports that the frame is gone.
    const input = { ownerId: inner.ownerId ?? -1, point: outer.point, check };
    const { value } = await callFrame(call, tab, inner.parent, "pointFromFrame", input);
    outer = { point: value.point, scale: outer.scale * value.scale };
  }
  return outer;
}
