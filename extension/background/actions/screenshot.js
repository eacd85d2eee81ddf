import { enterPageInUse } from "../page-client/page.js";
import { maskedPicture } from "../page-client/screenshot.js";

/**
 * @param {import("../sessions/call.js").Call} call
 * @param {import("../sessions/session-tab.js").SessionTab} tab
 */
export async function screenshot(call, tab) {
  await enterPageInUse(call, tab);
  const { image, area, tiles } = await maskedPicture(call, tab, false);
  return { ...image, scale: Number((image.width / area.width).toPrecision(4)), tiles };
}
