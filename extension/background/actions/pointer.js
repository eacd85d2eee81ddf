import { MODIFIER_BITS } from "../../lib/keys.js";
import { Failure } from "../base/failure.js";
import { acting } from "../input/receipts.js";
import { aim, atTarget, isGiven, patiently } from "../page-client/targets.js";
import { callFrame, topFrame } from "../page-client/page.js";
import { withRefs } from "../page-client/refs.js";

/** @import { Point, Where } from "../../page/protocol.js" */

const BUTTON_BITS = { left: 1, right: 2, middle: 4 };
const MAX_CLICK_ATTEMPTS = 3;

/**
 * @typedef {import("../input/receipts.js").Act} Act
 * @typedef {import("../page-client/targets.js").Aimed} Aimed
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
function refuseMiddlePaste(aimed, button) {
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

export const click = acting(
  async (act, payload) => {
    await clickTarget(act, payload);
    return act.receipt(["pointerdown", "mousedown", "click"]);
  },
  { aimsFirst: true },
);

export const hover = acting(async (act, payload) => {
  const aimed = await aim(act.call, act.tab, payload, { observe: true });
  await act.begin(aimed);
  await act.give(() => act.hands.send(aimed, [mouseEvent(act.tab, "move", aimed.point)]));
  await act.settle();
  return act.receipt(["pointermove"]);
});

export const mouse = acting(async (act, { phase, x, y, button }) => {
  const aimed = await aim(act.call, act.tab, { x, y }, { observe: true });
  if (phase !== "move") refuseMiddlePaste(aimed, button);
  await act.begin(aimed);
  const events = [mouseEvent(act.tab, "move", aimed.point)];
  if (phase !== "move") events.push(mouseEvent(act.tab, phase, aimed.point, { button }));
  await act.give(() => act.hands.send(aimed, events));
  await act.settle();
  // While a button is down, the frame that it went down in gets the events.
  return act.receipt(phase === "down" ? ["pointerdown", "pointermove"] : undefined);
});

export const scroll = acting(async (act, payload) => {
  const { call, tab } = act;
  const delta = { x: payload.dx ?? 0, y: payload.dy ?? 0 };
  /**
   * @param {import("../page-client/page.js").Frame} frame
   * @param {Where} [where]
   */
  const move = async (frame, where) => {
    act.restart();
    const { value } = await callFrame(call, tab, frame, "scrollPage", { where, delta });
    call.acted = true;
    act.frames = [frame];
    const [node] = value.node ? await withRefs(call, tab, frame, [value.node]) : [];
    const target = node && { ref: node.ref, role: node.role, name: node.name };
    Object.assign(act.facts, { target, position: value.position, changed: value.moved });
    return value.moved;
  };
  const moved = await (isGiven(payload)
    ? patiently(call, tab, () => atTarget(call, tab, payload, move))
    : move(topFrame()));
  await act.settle(moved ? { graceMs: 0 } : {});
  return act.receipt();
});
