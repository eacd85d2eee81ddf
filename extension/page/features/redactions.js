"use strict";
// Finds what a screenshot must not show, and tracks it while the picture is taken.

/** @import { FrameHandle } from "../dom/frames.js" */
/** @import { PlainBox } from "../dom/geometry.js" */

/**
 * @typedef {object} Redaction
 * @property {PlainBox} box All the room that it has taken up.
 * @property {FrameHandle} [frame]
 * @property {PlainBox} [origin] Where the frame's corner has been. Missing if the frame is turned or scaled.
 */

relayd.define("features/redactions.js", ({ require, module }) => {
  const { SHOWS_PDF } = require("../dom/document.js");
  const { cheapFrameHandleOf, hasOwnDocument, isFrameElement } = require("../dom/frames.js");
  const { frameGeometry } = require("../dom/geometry.js");
  const { selectIn, tagOf } = require("../dom/nodes.js");
  const { allRoots, flatParentOf } = require("../dom/tree.js");
  const { maskedValueOf, maskTextNode } = require("../masking/masked-text.js");
  const { enteredText, isSecretField, isValueField } = require("../masking/secrets.js");

  const SENSITIVE_CANDIDATES =
    "input,textarea,select,[contenteditable],iframe,frame,object,embed,fencedframe";
  const MAX_TRACKING_MS = 60_000;
  // The worker has given up on a live picture by then.
  const MAX_LIVE_TRACKING_MS = 10_000;

  /** @typedef {Map<Element | Text, DOMRect[]>} TrackedBoxes */

  /** @type {Map<string, TrackedBoxes>} by picture, since a screencast and a screenshot can overlap */
  const trackedByPicture = new Map();

  /** Unlike a snapshot, a picture also shows what is inert, or behind a dialog. */
  function sensitiveNodes() {
    /** @type {(Element | Text)[]} */
    const found = [];
    const roots = allRoots();
    const elements = roots.flatMap((root) => [...selectIn(root, SENSITIVE_CANDIDATES)]);
    // Every secret must be known before its copies are looked for.
    const secret = new Set(elements.filter(isSecretField));
    for (const element of elements) {
      const isFrame = isFrameElement(element);
      const checks = { visibilityProperty: true, opacityProperty: isFrame };
      if (!Element.prototype.checkVisibility.call(element, checks)) continue;
      if (isFrame) {
        // This is Chrome's viewer, which shows the file of this very document.
        if (SHOWS_PDF && element.hasAttribute("internalid") && !element.matches("[src^=http]")) continue;
        if (tagOf(element) !== "object" || hasOwnDocument(element, "object")) found.push(element);
      } else if (secret.has(element)) {
        if (enteredText(element) !== "") found.push(element);
      } else if (isValueField(element) && maskedValueOf(element, element.value) !== element.value) {
        found.push(element);
      }
    }
    for (const root of roots) {
      const walker = Document.prototype.createTreeWalker.call(document, root, NodeFilter.SHOW_TEXT);
      for (let node = walker.nextNode(); node; node = walker.nextNode()) {
        const text = /** @type {Text} */ (node);
        if (!isUndrawnCode(text) && maskTextNode(text) !== text.data) found.push(text);
      }
    }
    return found;
  }

  /** @param {Text} text scripts and style sheets are long, and full of addresses */
  function isUndrawnCode({ parentElement: parent }) {
    return (
      (parent instanceof HTMLScriptElement || parent instanceof HTMLStyleElement) && !parent.checkVisibility()
    );
  }

  /** @param {TrackedBoxes} tracked */
  function trackSensitiveNodes(tracked) {
    for (const node of sensitiveNodes()) tracked.set(node, tracked.get(node) ?? []);
  }

  /**
   * @param {TrackedBoxes} tracked
   * @param {boolean} inPage
   */
  function recordTrackedBoxes(tracked, inPage) {
    for (const [node, boxes] of tracked) {
      const range = new Range();
      if (node instanceof Text) range.selectNodeContents(node);
      const box = (node instanceof Text ? range : node).getBoundingClientRect();
      if (box.width === 0 || box.height === 0) continue;
      boxes.push(inPage ? new DOMRect(box.x + scrollX, box.y + scrollY, box.width, box.height) : box);
    }
  }

  /**
   * A picture that reaches past the viewport is drawn without scroll bars, which moves things.
   * @param {string} picture
   * @param {boolean} inPage
   * @param {boolean} live
   */
  function keepTracking(picture, inPage, live) {
    const width = innerWidth;
    setTimeout(() => trackedByPicture.delete(picture), live ? MAX_LIVE_TRACKING_MS : MAX_TRACKING_MS);
    const track = () => {
      const tracked = trackedByPicture.get(picture);
      if (!tracked || (tracked.size === 0 && !live)) return;
      if (live) trackSensitiveNodes(tracked);
      // Chrome shrinks the viewport to a dot for a moment, and does not draw that.
      if (innerWidth > 1 || width <= 1) recordTrackedBoxes(tracked, inPage);
      requestAnimationFrame(track);
    };
    requestAnimationFrame(track);
  }

  /** @param {PlainBox[]} boxes */
  function boxAround(boxes) {
    const x = Math.min(...boxes.map((box) => box.x));
    const y = Math.min(...boxes.map((box) => box.y));
    const width = Math.max(...boxes.map((box) => box.x + box.width)) - x;
    return { x, y, width, height: Math.max(...boxes.map((box) => box.y + box.height)) - y };
  }

  /** @param {Element} element */
  function isDrawnOneToOne(element) {
    for (let at = /** @type {Element | null} */ (element); at; at = flatParentOf(at)) {
      const { transform, rotate, scale, zoom, offsetPath } = getComputedStyle(at);
      const onlyMoved = transform === "none" || transform.startsWith("matrix(1, 0, 0, 1,");
      if (!onlyMoved || zoom !== "1" || [rotate, scale, offsetPath].some((value) => value !== "none"))
        return false;
    }
    return true;
  }

  /**
   * @param {{picture: string, after: boolean, inPage: boolean, live: boolean}} input after: the picture has been
   *   taken. inPage: measure from the corner of the page, and not of the viewport. live: also look for secrets
   *   that come and go meanwhile.
   * @returns {Redaction[]}
   */
  function findRedactions({ picture, after, inPage, live }) {
    /** @type {TrackedBoxes} */
    const tracked = trackedByPicture.get(picture) ?? new Map();
    trackedByPicture.set(picture, tracked);
    trackSensitiveNodes(tracked);
    recordTrackedBoxes(tracked, inPage);
    const seen = [...tracked].filter(([, boxes]) => boxes.length > 0);
    if (after) trackedByPicture.delete(picture);
    else keepTracking(picture, inPage, live);
    return seen.map(([node, boxes]) => {
      const box = boxAround(boxes);
      if (node instanceof Text || !isFrameElement(node)) return { box };
      const frame = cheapFrameHandleOf(node);
      if (!isDrawnOneToOne(node)) return { box, frame };
      const [inner, outer] = [frameGeometry(/** @type {HTMLElement} */ (node)), node.getBoundingClientRect()];
      const corners = boxes.map(({ x, y }) => new DOMRect(x + inner.x - outer.x, y + inner.y - outer.y));
      return { box, frame, origin: boxAround(corners) };
    });
  }

  module.exports = { findRedactions, SENSITIVE_CANDIDATES };
});
