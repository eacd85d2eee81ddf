// Learns which parts of a screenshot must be painted over: secrets, and frames that are withheld.

import { FrameTree, tryFrame } from "./frames.js";
import { callFrame } from "./page.js";

/** @import { PageInput, PlainBox, Redaction } from "../../page/protocol.js" */

/**
 * @param {import("../sessions/call.js").Call} call
 * @param {import("../sessions/session-tab.js").SessionTab} tab
 * @param {import("./page.js").Frame} top
 * @param {PageInput<"findRedactions">} options
 * @returns {Promise<PlainBox[]>}
 */
export async function boxesToRedact(call, tab, top, options) {
  const tree = new FrameTree(call, tab);
  /**
   * @param {import("./page.js").Frame} parent
   * @param {Redaction[]} redactions
   * @returns {Promise<PlainBox[]>}
   */
  const resolve = async (parent, redactions) => {
    const parts = redactions.map(async ({ box, frame: handle, origin }) => {
      const frame = handle && (await tree.inside(parent, handle));
      const found =
        frame && (await tryFrame(call, tab, frame, "findRedactions", { ...options, inPage: false }));
      if (!frame || !found) return [box];
      const inner = await resolve(frame, found);
      if (!origin) return inner.length > 0 ? [box] : [];
      return inner.flatMap((each) => placeWithin(box, origin, each));
    });
    return (await Promise.all(parts)).flat();
  };
  return resolve(top, (await callFrame(call, tab, top, "findRedactions", options)).value);
}

/**
 * @param {PlainBox} frame
 * @param {PlainBox} origin everywhere that the frame's corner has been
 * @param {PlainBox} box in the frame's viewport
 * @returns {PlainBox[]} the part of it that the frame shows, if any
 */
function placeWithin(frame, origin, box) {
  const [x, y] = [Math.max(frame.x, origin.x + box.x), Math.max(frame.y, origin.y + box.y)];
  const width = Math.min(frame.x + frame.width, origin.x + origin.width + box.x + box.width) - x;
  const height = Math.min(frame.y + frame.height, origin.y + origin.height + box.y + box.height) - y;
  return width > 0 && height > 0 ? [{ x, y, width, height }] : [];
}
