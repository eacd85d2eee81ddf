import { aim } from "../input/aim.js";
import { clickTarget, mouseEvent, refuseMiddlePaste } from "../input/mouse.js";
import { acting } from "../input/receipts.js";
import { callFrame, topFrame } from "../page-client/page.js";
import { withRefs } from "../page-client/refs.js";
import { atTarget, isGiven, patiently } from "../page-client/targets.js";

/** @import { Where } from "../../page/protocol.js" */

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
