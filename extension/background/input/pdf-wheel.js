// Scrolls Chrome's PDF viewer, which no script can reach, with the wheel.

import { command } from "../browser/debugger.js";
import { callFrame } from "../page-client/page.js";
import { inTopViewport } from "../page-client/targets.js";

/**
 * @param {import("./receipts.js").InputAction} action
 * @param {import("../page-client/page.js").Frame} frame
 * @param {import("../../page/protocol.js").Point} delta
 * @returns {Promise<boolean>} false if the frame shows no PDF
 */
export async function wheelOverPdf({ call, tab, facts }, frame, delta) {
  if (!(delta.x || delta.y) || !(await callFrame(call, tab, frame, "status", {})).value.pdf) return false;
  const { width, height } = (await callFrame(call, tab, frame, "viewport", {})).value;
  // The viewer's own list of pages is on the left.
  const { point } = await inTopViewport(call, tab, frame, { x: width * 0.75, y: height * 0.75 }, true);
  call.acted = true;
  const wheel = { type: "mouseWheel", ...point, deltaX: delta.x, deltaY: delta.y };
  await command(call, tab, "Input.dispatchMouseEvent", wheel);
  facts.note =
    "The wheel was turned over the PDF, whose position cannot be observed. Use `screenshot` to see it.";
  return true;
}
