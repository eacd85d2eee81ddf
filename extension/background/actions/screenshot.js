import { callFrame, enterPageInUse, topFrame } from "../page-client/page.js";
import { withRefs } from "../page-client/refs.js";
import { maskedPicture } from "../page-client/screenshot.js";
import { atTarget, isGiven } from "../page-client/targets.js";

/**
 * @param {import("../sessions/call.js").Call} call
 * @param {import("../sessions/session-tab.js").SessionTab} tab
 */
export async function screenshot(call, tab) {
  await enterPageInUse(call, tab);
  const { image, area, tiles } = await maskedPicture(call, tab, false);
  const scale = Number((image.width / area.width).toPrecision(4));
  /** @type {(frame: import("../page-client/page.js").Frame, where?: import("../../page/protocol.js").Where) => Promise<string>} */
  const noteOnPane = async (frame, where) => {
    const { value: pane } = await callFrame(call, tab, frame, "clippedPane", { where });
    if (!pane) return "";
    const [{ ref }] = await withRefs(call, tab, frame, [pane.node]);
    const { top, shown, height } = pane;
    return `The pane ${ref} scrolls by itself, and this shows pixels ${top} to ${top + shown} of its ${height}. For the rest, scroll ${ref} by ${shown} at a time, and take further screenshots.`;
  };
  const note = isGiven(call.payload)
    ? await atTarget(call, tab, call.payload, noteOnPane)
    : call.payload.full_page && (await noteOnPane(topFrame()));
  return { ...image, scale, tiles, ...(note && { partial: true, note }) };
}
