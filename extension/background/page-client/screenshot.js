// Takes a picture of a tab, with its secrets and withheld frames painted over.

import { Failure } from "../base/failure.js";
import { captureUnqueued, command, wake } from "../browser/debugger.js";
import { FrameTree, tryFrame } from "./frames.js";
import { drawLabels, drawRedactions, enlargePart, fitImage } from "./image.js";
import { findListeners } from "./listeners.js";
import { callFrame, topFrame } from "./page.js";
import { boxesToRedact } from "./redactions.js";
import { withRefs } from "./refs.js";
import { atAwaitedTarget, inTopViewport, isGiven } from "./targets.js";

const MAX_SIDE = 2000;

/**
 * @typedef {import("../sessions/call.js").Call} Call
 * @typedef {import("../sessions/session-tab.js").SessionTab} SessionTab
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 */

/**
 * @param {Call} call with the payload of a screenshot
 * @param {SessionTab} tab
 * @param {boolean} live it is taken outside the tab's queue, while actions change the page
 */
export async function maskedPicture(call, tab, live) {
  const { full_page: fullPage, tile, annotate, format, max_bytes: maxBytes } = call.payload;
  // Before any measuring, since the debugger's bar takes some of the viewport.
  await wake(call, tab);
  const element = isGiven(call.payload) ? await elementBox(call, tab) : null;
  const top = topFrame();
  const clipped = Boolean(fullPage || element);
  const picture = crypto.randomUUID();
  /** @param {boolean} after */
  const scan = (after) => boxesToRedact(call, tab, top, { picture, live, after, inPage: clipped });
  const labels = annotate ? await refLabels(call, tab, top, !clipped) : [];
  const [{ value: view }, scanned] = await Promise.all([
    callFrame(call, tab, top, "measure", {}),
    scan(false),
  ]);
  const inPage = (/** @type {Box} */ box) => ({
    ...box,
    x: box.x + view.viewport.x,
    y: box.y + view.viewport.y,
  });
  const tiles = fullPage ? Math.ceil(view.page.height / MAX_SIDE) : undefined;
  /** @type {Box} */
  const area = fullPage ? sliceOf(view.page, tile) : element ? inPage(element) : view.viewport;
  const scale = Math.min(1, MAX_SIDE / Math.max(area.width, area.height));

  const capture = { format, ...(format === "jpeg" && { quality: 80 }), optimizeForSpeed: format === "jpeg" };
  /** @param {Box[]} boxes */
  const inArea = (boxes) =>
    boxes.map((box) => (clipped ? box : inPage(box))).filter((box) => overlaps(area, box));
  const before = inArea(scanned);
  // What must be painted on anyway is cut from a picture of the viewport, which Chrome then need not resize.
  const cutOut = clipped && before.length > 0 && contains(view.viewport, area);
  if (clipped && !cutOut) {
    const zoom = await call.step(tab, () => chrome.tabs.getZoom(tab.chromeId));
    const { x, y, width, height } = area;
    // The clip is in pixels of the unzoomed page, and the image in the screen's.
    const clip = { x: x * zoom, y: y * zoom, width: width * zoom, height: height * zoom };
    Object.assign(capture, {
      clip: { ...clip, scale: scale / view.pixelRatio },
      captureBeyondViewport: !contains(view.viewport, area),
    });
  }
  // JPEG would carry traces of what is covered into the pixels around it.
  if (before.length > 0)
    Object.assign(capture, { format: "png", quality: undefined, optimizeForSpeed: true });
  call.awaiting = "the page to be drawn";
  const { data } = await (live
    ? call.step(tab, () => captureUnqueued(tab, capture))
    : command(call, tab, "Page.captureScreenshot", capture));
  call.awaiting = "the page to be measured again";
  // The page may have moved on while it was drawn.
  const redactions = [...before, ...inArea(await scan(true))];
  const size = { width: area.width * scale, height: area.height * scale };
  const marks = labels.map(({ ref, box }) => ({ ref, box: inPage(box) }));
  /** @type {import("./image.js").Overlay} */
  const overlay = (context, source) => {
    if (cutOut) enlargePart(context, source, view.viewport, area);
    drawRedactions(redactions, area)(context, source);
    drawLabels(marks, area)(context, source);
  };
  const untouched = redactions.length + marks.length === 0;
  const image = await fitImage(data, `image/${format}`, size, maxBytes, untouched ? undefined : overlay);
  return { image, area, tiles };
}

/**
 * @param {Call} call
 * @param {SessionTab} tab
 * @param {import("./page.js").Frame} frame
 * @returns {Promise<(box: Box) => Box>} from the frame's viewport to the top one
 */
async function placementOf(call, tab, frame) {
  const { point, scale } = await inTopViewport(call, tab, frame, { x: 0, y: 0 }, false);
  return ({ x, y, width, height }) => ({
    x: point.x + x * scale,
    y: point.y + y * scale,
    width: width * scale,
    height: height * scale,
  });
}

/**
 * @param {Call} call
 * @param {SessionTab} tab
 */
function elementBox(call, tab) {
  return atAwaitedTarget(call, tab, call.payload, async (frame, where) => {
    const { value } = await callFrame(call, tab, frame, "measure", { where });
    return (await placementOf(call, tab, frame))(/** @type {Box} */ (value.element));
  });
}

/**
 * @param {Call} call
 * @param {SessionTab} tab
 * @param {import("./page.js").Frame} top
 * @param {boolean} inViewOnly
 */
async function refLabels(call, tab, top, inViewOnly) {
  const tree = new FrameTree(call, tab);
  await findListeners(call, tab, top, tree);
  const labels = [];
  for (const frame of [top, ...(await tree.visibleBelow(top))]) {
    const found =
      (await tryFrame(call, tab, frame, "labelBoxes", { inViewOnly: inViewOnly || frame !== top })) ?? [];
    const nodes = await withRefs(
      call,
      tab,
      frame,
      found.map(({ node }) => node),
    );
    const place = await placementOf(call, tab, frame);
    labels.push(...found.map(({ box }, index) => ({ ref: nodes[index].ref ?? "", box: place(box) })));
  }
  return labels;
}

/**
 * @param {Box} page
 * @param {number | undefined} tile
 */
function sliceOf(page, tile) {
  if (!tile) return page;
  const y = (tile - 1) * MAX_SIDE;
  if (y >= page.height) {
    const hint = `Use a tile from 1 to ${Math.ceil(page.height / MAX_SIDE)}.`;
    throw new Failure("validation_error", `The page has no tile ${tile}.`, hint);
  }
  return { ...page, y, height: Math.min(MAX_SIDE, page.height - y) };
}

/**
 * @param {Box} outer
 * @param {Box} inner
 */
function contains(outer, inner) {
  return (
    inner.x >= outer.x &&
    inner.y >= outer.y &&
    inner.x + inner.width <= outer.x + outer.width &&
    inner.y + inner.height <= outer.y + outer.height
  );
}

/**
 * @param {Box} a
 * @param {Box} b
 */
function overlaps(a, b) {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}
