import { Failure } from "../base/failure.js";
import { command, wake } from "../browser/debugger.js";
import { FrameTree, tryFrame } from "../page-client/frames.js";
import { askPage, callFrame, enterPage, topFrame } from "../page-client/page.js";
import { pdfFileIn } from "../page-client/pdf-readings.js";
import { atTarget, isGiven } from "../page-client/targets.js";

/** @typedef {import("../page-client/page.js").Frame} Frame */

/**
 * @param {import("../sessions/call.js").Call} call
 * @param {import("../sessions/session-tab.js").SessionTab} tab
 */
export async function pdf(call, tab) {
  await enterPage(call, tab);
  const fileIn = (/** @type {Frame} */ frame) => pdfFileIn(call, tab, frame, call.payload.max_bytes);
  const original = await (isGiven(call.payload)
    ? atTarget(call, tab, call.payload, fileIn)
    : fileIn(topFrame()));
  if (original) return { mime_type: "application/pdf", data: original };
  if (isGiven(call.payload))
    throw new Failure(
      "no_match",
      "That ref is not a PDF's.",
      "Use the ref of a pdf line in `snapshot`, or none to print the page.",
    );
  await wake(call, tab);
  const top = topFrame();
  const tree = new FrameTree(call, tab);
  /** @type {Frame[]} */
  const touched = [];
  /** @type {Frame[]} */
  const printed = [];
  /**
   * A frame is printed only once it has hidden its own secrets.
   * @param {Frame} frame
   */
  const hideSecrets = async (frame) => {
    const ready = [];
    for (const handle of (await tryFrame(call, tab, frame, "listFrames", {})) ?? []) {
      const child = await tree.inside(frame, handle);
      if (child && (await hideSecrets(child))) ready.push(handle.ownerId);
    }
    touched.push(frame);
    const input = { ready, forMs: call.msLeft };
    const hidden = await (frame === top ? callFrame : tryFrame)(call, tab, frame, "hideForPrint", input);
    if (hidden) printed.push(frame);
    return Boolean(hidden);
  };
  try {
    await hideSecrets(top);
    call.awaiting = "the page to be printed";
    const { data } = await command(call, tab, "Page.printToPDF", {
      printBackground: true,
      preferCSSPageSize: true,
      // Tags would carry labels and descriptions that are not masked.
      generateTaggedPDF: false,
    });
    // This fails if a frame has moved on to a document whose secrets were not hidden.
    await Promise.all(printed.map((frame) => callFrame(call, tab, frame, "restoreAfterPrint", {})));
    touched.splice(0, touched.length, ...touched.filter((frame) => !printed.includes(frame)));
    return { mime_type: "application/pdf", data: withinLimit(data, call.payload.max_bytes) };
  } finally {
    for (const frame of touched) askPage(tab.chromeId, frame, "restoreAfterPrint", {}).catch(() => {});
  }
}

/**
 * @param {string} data base64
 * @param {number} limit
 */
function withinLimit(data, limit) {
  const bytes = Math.floor((data.replace(/=+$/, "").length * 3) / 4);
  if (bytes <= limit) return data;
  const hint = "Raise `max_bytes`, up to 32 MiB, or use `read_page`.";
  throw new Failure("validation_error", `The PDF has ${bytes} bytes, and max_bytes is ${limit}.`, hint);
}
