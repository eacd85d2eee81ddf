import { aim } from "../input/aim.js";
import { gatePress } from "../input/control-gate.js";
import { clickTarget, mouseEvent, refuseMiddlePaste } from "../input/mouse.js";
import { wheelOverPdf } from "../input/pdf-wheel.js";
import { withReceipt } from "../input/receipts.js";
import { callFrame, topFrame } from "../page-client/page.js";
import { withRefs } from "../page-client/refs.js";
import { atTarget, isGiven, retryUntilReady } from "../page-client/targets.js";

/** @import { Where } from "../../page/protocol.js" */

export const click = withReceipt(
  async (action, payload) => {
    await clickTarget(action, payload);
    return action.receipt(["pointerdown", "mousedown", "click"]);
  },
  { aimsFirst: true },
);

export const hover = withReceipt(async (action, payload) => {
  const aimed = await aim(action.call, action.tab, payload, { observe: true });
  await action.begin(aimed);
  await action.sendInput(() => action.sender.send(aimed, [mouseEvent(action.tab, "move", aimed.point)]));
  await action.settle();
  return action.receipt(["pointermove"]);
});

export const mouse = withReceipt(async (action, { phase, x, y, button }) => {
  const aimed = await aim(action.call, action.tab, { x, y }, { observe: true, inspect: phase !== "move" });
  if (phase !== "move") refuseMiddlePaste(aimed, button);
  await gatePress(action, aimed, { ends: phase === "up" });
  await action.begin(aimed);
  const events = [mouseEvent(action.tab, "move", aimed.point)];
  if (phase !== "move") events.push(mouseEvent(action.tab, phase, aimed.point, { button }));
  await action.sendInput(() => action.sender.send(aimed, events));
  await action.settle();
  // While a button is down, the frame that it went down in gets the events.
  return action.receipt(phase === "down" ? ["pointerdown", "pointermove"] : undefined);
});

export const scroll = withReceipt(async (action, payload) => {
  const { call, tab } = action;
  const delta = { x: payload.dx ?? 0, y: payload.dy ?? 0 };
  /**
   * @param {import("../page-client/page.js").Frame} frame
   * @param {Where} [where]
   * @returns {Promise<boolean | undefined>}
   */
  const move = async (frame, where) => {
    action.restart();
    if (await wheelOverPdf(action, frame, delta)) return false;
    const { value } = await callFrame(call, tab, frame, "scrollPage", { where, delta });
    if (value.inFrame) return move((await aim(call, tab, value.inFrame, {})).frame);
    call.acted = true;
    action.frames = [frame];
    /** @param {import("../../page/protocol.js").WireNode | undefined} element */
    const named = async (element) => {
      const [node] = element ? await withRefs(call, tab, frame, [element]) : [];
      return node && { ref: node.ref, role: node.role, name: node.name };
    };
    const { position, moved, wheeled } = value;
    const note = wheeled ? "The page's own script took the wheel, so no position is known." : value.note;
    const [target, scrolled] = [await named(value.node), await named(value.pane)];
    Object.assign(action.facts, { target, scrolled, position, note, changed: moved });
    action.sender.synthetic ||= Boolean(wheeled);
    return moved;
  };
  const moved = await (isGiven(payload)
    ? retryUntilReady(call, tab, () => atTarget(call, tab, payload, move))
    : move(topFrame()));
  await action.settle(moved ? { graceMs: 0 } : {});
  return action.receipt();
});
