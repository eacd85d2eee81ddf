"use strict";
// Measures elements, and remembers their boxes so that movement can be detected.

/** @typedef {{x: number, y: number}} Point */

/**
 * @typedef {{x: number, y: number, width: number, height: number}} PlainBox
 */

relayd.define("dom/geometry.js", ({ module }) => {
  const FRAME_MS = 17;

  /** @type {WeakMap<Element, {box: DOMRect, at: number}>} where each element was last seen */
  const lastBoxes = new WeakMap();

  /** @param {DOMRect} box */
  function plainBox({ x, y, width, height }) {
    return { x, y, width, height };
  }

  /** @param {Element} element */
  function boxOf(element) {
    const box = Element.prototype.getBoundingClientRect.call(element);
    if (box.width > 0 && box.height > 0) return box;
    // With display: contents, or only floats inside, it is the content that takes up room.
    const range = document.createRange();
    range.selectNodeContents(element);
    const content = range.getBoundingClientRect();
    return content.width > 0 && content.height > 0 ? content : box;
  }

  /**
   * @param {Element} element
   * @returns {boolean} whether it has been in this very place since a frame or more ago
   */
  function recordBox(element) {
    const box = Element.prototype.getBoundingClientRect.call(element);
    const { box: before, at = 0 } = lastBoxes.get(element) ?? {};
    const same =
      before?.x === box.x && before.y === box.y && before.width === box.width && before.height === box.height;
    if (!same) lastBoxes.set(element, { box, at: performance.now() });
    return same && performance.now() - at >= FRAME_MS;
  }

  /**
   * Where a frame's viewport lies in this one, and by how much it is scaled.
   * @param {HTMLElement} element
   */
  function frameGeometry(element) {
    const box = element.getBoundingClientRect();
    const { paddingLeft, paddingTop } = getComputedStyle(element);
    const scale = element.offsetWidth ? box.width / element.offsetWidth : 1;
    return {
      x: box.x + (element.clientLeft + Number.parseFloat(paddingLeft)) * scale,
      y: box.y + (element.clientTop + Number.parseFloat(paddingTop)) * scale,
      scale,
    };
  }

  module.exports = { boxOf, frameGeometry, lastBoxes, plainBox, recordBox };
});
