import { parseLocator } from "../page-client/locator-syntax.js";
import { callFrame, callPage, enterPage } from "../page-client/page.js";
import { atAwaitedTarget } from "../page-client/targets.js";

/**
 * @typedef {import("../sessions/call.js").Call} Call
 * @typedef {import("../sessions/session-tab.js").SessionTab} SessionTab
 */

/**
 * @param {Call} call
 * @param {SessionTab} tab
 */
export async function sendPageSnapshot(call, tab) {
  const { payload } = call;
  // Chrome runs no extension script in an empty tab.
  if ((await enterPage(call, tab)).url === "about:blank") return { snapshot: { page_url: "about:blank" } };
  const { url, title, value } = await callPage(call, tab, "capturePage", {
    domBytes: payload.include_dom_snapshot ? payload.max_dom_snapshot_bytes : 0,
    textBytes: payload.include_visible_text ? payload.max_visible_text_bytes : 0,
  });
  return { snapshot: { ...value, page_url: url, title } };
}

/**
 * @param {Call} call
 * @param {SessionTab} tab
 */
export async function captureSelection(call, tab) {
  const { selector = "", max_selection_bytes: maxBytes } = call.payload;
  await enterPage(call, tab);
  const { value } = await (parseLocator(selector)
    ? atAwaitedTarget(call, tab, { selector }, (frame, where) =>
        callFrame(call, tab, frame, "captureSelection", { where, maxBytes }),
      )
    : callPage(call, tab, "captureSelection", { selector, maxBytes }));
  return { selection: { selector, selected_text: value.value, truncated: value.truncated } };
}
