// Builds mouse events, and clicks with them.

import { MODIFIER_BITS } from "../../lib/keys.js";
import { Failure } from "../base/failure.js";
import { aim } from "./aim.js";
import { gatePress } from "./control-gate.js";

/** @import { Point, SyntheticInput } from "../../page/protocol.js" */

const BUTTON_BITS = { left: 1, right: 2, middle: 4 };
const MAX_CLICK_ATTEMPTS = 3;

/**
 * @typedef {import("./receipts.js").InputAction} InputAction
 * @typedef {import("./aim.js").Aimed} Aimed
 * @typedef {import("../page-client/targets.js").Target} Target
 * @typedef {keyof typeof BUTTON_BITS} Button
 */

/**
 * @param {import("../sessions/session-tab.js").SessionTab} tab whose pressed buttons it changes
 * @param {"move" | "down" | "up"} phase
 * @param {Point} point
 * @param {{button?: Button, clickCount?: number, modifiers?: number}} [options]
 * @returns {SyntheticInput & {buttons: number}}
 */
export function mouseEvent(tab, phase, point, { button = "left", clickCount = 1, modifiers = 0 } = {}) {
  const { pressed } = tab;
  if (phase === "down") pressed.buttons |= BUTTON_BITS[button];
  if (phase === "up") pressed.buttons &= ~BUTTON_BITS[button];
  const common = { ...point, buttons: pressed.buttons, modifiers: modifiers | pressed.modifiers };
  if (phase !== "move")
    return { ...common, type: phase === "down" ? "mousePressed" : "mouseReleased", button, clickCount };
  const dragging = Object.entries(BUTTON_BITS).find(([, bit]) => pressed.buttons & bit);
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
 * @param {InputAction} action
 * @param {Aimed} aimed
 * @param {{button?: Button, count?: number, modifiers?: string[]}} [how]
 */
export function pressAndRelease(action, aimed, { button, count = 1, modifiers: names = [] } = {}) {
  refuseMiddlePaste(aimed, button);
  const modifiers = names.reduce((bits, name) => bits | (MODIFIER_BITS.get(name) ?? 0), 0);
  const events = [mouseEvent(action.tab, "move", aimed.point, { modifiers })];
  for (let clickCount = 1; clickCount <= count; clickCount++) {
    for (const phase of /** @type {const} */ (["down", "up"])) {
      events.push(mouseEvent(action.tab, phase, aimed.point, { button, clickCount, modifiers }));
    }
  }
  return action.sendInput(() => action.sender.send(aimed, events));
}

/**
 * Clicks and settles. A press that the page stopped for missing its target is made again.
 * @param {InputAction} action
 * @param {Target & Parameters<typeof pressAndRelease>[2]} target
 * @param {{begun?: boolean}} [options] begun: the action is observing already, and has passed the gate
 */
export async function clickTarget(action, target, { begun = false } = {}) {
  for (let attempt = 1; ; attempt++) {
    const needs = { enabled: true, guard: true, observe: !begun, inspect: !begun };
    const aimed = await aim(action.call, action.tab, target, needs);
    const how = (target.count ?? 1) > 1 ? `${target.count} clicks` : undefined;
    await gatePress(action, aimed, { how, remainder: { action: "click", payload: target } });
    if (!begun) await action.begin(aimed);
    await pressAndRelease(action, aimed, target);
    const { missed } = await action.settle();
    if (!missed) return aimed;
    action.call.acted = begun;
    if (attempt === MAX_CLICK_ATTEMPTS) {
      const cause = `The click was stopped: as the pointer came, the target gave way to ${missed}.`;
      throw new Failure("covered", cause, "Take a `snapshot`, and see what is there now.");
    }
  }
}
