// Builds mouse events, and clicks with them.

import { MODIFIER_BITS } from "../../lib/keys.js";
import { Failure } from "../base/failure.js";
import { aim } from "./aim.js";

/** @import { Point } from "../../page/protocol.js" */

const BUTTON_BITS = { left: 1, right: 2, middle: 4 };
const MAX_CLICK_ATTEMPTS = 3;

/**
 * @typedef {import("./receipts.js").Act} Act
 * @typedef {import("./aim.js").Aimed} Aimed
 * @typedef {import("../page-client/targets.js").Target} Target
 * @typedef {keyof typeof BUTTON_BITS} Button
 */

/**
 * @param {import("../sessions/session-tab.js").HeldTab} tab whose held buttons it changes
 * @param {"move" | "down" | "up"} phase
 * @param {Point} point
 * @param {{button?: Button, clickCount?: number, modifiers?: number}} [options]
 */
export function mouseEvent(tab, phase, point, { button = "left", clickCount = 1, modifiers = 0 } = {}) {
  const { held } = tab;
  if (phase === "down") held.buttons |= BUTTON_BITS[button];
  if (phase === "up") held.buttons &= ~BUTTON_BITS[button];
  const common = { ...point, buttons: held.buttons, modifiers: modifiers | held.modifiers };
  if (phase !== "move")
    return { ...common, type: phase === "down" ? "mousePressed" : "mouseReleased", button, clickCount };
  const dragging = Object.entries(BUTTON_BITS).find(([, bit]) => held.buttons & bit);
  return { ...common, type: "mouseMoved", button: dragging?.[0] ?? "none" };
}

/**
 * On Linux, the middle button pastes what the person last selected.
 * @param {Aimed} aimed
 * @param {Button | undefined} button
 */
export function refuseMiddlePaste(aimed, button) {
  if (button !== "middle" || (aimed.node?.role === "link" && !aimed.editable)) return;
  throw new Failure(
    "forbidden",
    "The middle button works only on links, since elsewhere it can paste.",
    "Use the left button.",
  );
}

/**
 * @param {Act} act
 * @param {Aimed} aimed
 * @param {{button?: Button, count?: number, modifiers?: string[]}} [how]
 */
export function pressAndRelease(act, aimed, { button, count = 1, modifiers: names = [] } = {}) {
  refuseMiddlePaste(aimed, button);
  const modifiers = names.reduce((bits, name) => bits | (MODIFIER_BITS.get(name) ?? 0), 0);
  const events = [mouseEvent(act.tab, "move", aimed.point, { modifiers })];
  for (let clickCount = 1; clickCount <= count; clickCount++) {
    for (const phase of /** @type {const} */ (["down", "up"])) {
      events.push(mouseEvent(act.tab, phase, aimed.point, { button, clickCount, modifiers }));
    }
  }
  return act.give(() => act.hands.send(aimed, events));
}

/**
 * Clicks and settles. A press that the page stopped for missing its target is made again.
 * @param {Act} act
 * @param {Target & Parameters<typeof pressAndRelease>[2]} target
 * @param {{begun?: boolean}} [options] begun: the action is observing already
 */
export async function clickTarget(act, target, { begun = false } = {}) {
  for (let attempt = 1; ; attempt++) {
    const aimed = await aim(act.call, act.tab, target, { enabled: true, guard: true, observe: !begun });
    if (!begun) await act.begin(aimed);
    await pressAndRelease(act, aimed, target);
    const { missed } = await act.settle();
    if (!missed) return aimed;
    act.call.acted = begun;
    if (attempt === MAX_CLICK_ATTEMPTS) {
      const cause = `The click was held back: as the pointer came, the target gave way to ${missed}.`;
      throw new Failure("covered", cause, "Take a snapshot, and see what is there now.");
    }
  }
}
