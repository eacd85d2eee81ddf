"use strict";
// Carries points between the viewport and a frame in it, under any transform, zoom or perspective.

/** @import { Point } from "./geometry.js" */

relayd.define("dom/projection.js", ({ require, module }) => {
  const { frameGeometry } = require("./geometry.js");

  const PROBE_EVENT = "relayd-probe";
  const STEP_PX = 8;
  const MAX_ROUNDS = 12;
  const TOLERANCE_PX = 0.25;

  /**
   * No API gives an element's whole transform, but an event's offset has been taken through it.
   * @param {HTMLElement} frame
   * @param {Point} point in this viewport
   * @returns {Point} in the frame's
   */
  function intoFrame(frame, { x, y }) {
    const probe = new PointerEvent(PROBE_EVENT, { clientX: x, clientY: y, view: window });
    let offset = { x: Number.NaN, y: Number.NaN };
    const read = () => {
      offset = { x: probe.offsetX, y: probe.offsetY };
    };
    frame.addEventListener(PROBE_EVENT, read, { once: true });
    frame.dispatchEvent(probe);
    const { paddingLeft, paddingTop } = getComputedStyle(frame);
    return {
      x: offset.x / frame.currentCSSZoom - Number.parseFloat(paddingLeft),
      y: offset.y / frame.currentCSSZoom - Number.parseFloat(paddingTop),
    };
  }

  /**
   * Inverts intoFrame by Newton's method.
   * @param {HTMLElement} frame
   * @param {Point} point in the frame's viewport
   * @returns {Point | null} in this one; null if the point is drawn nowhere
   */
  function outOfFrame(frame, point) {
    const origin = frameGeometry(frame);
    let [x, y] = [origin.x + point.x * origin.scale, origin.y + point.y * origin.scale];
    for (let round = 0; round < MAX_ROUNDS && Number.isFinite(x + y); round++) {
      const at = intoFrame(frame, { x, y });
      const [errorX, errorY] = [point.x - at.x, point.y - at.y];
      if (Math.hypot(errorX, errorY) < TOLERANCE_PX) return { x, y };
      const [right, below] = [
        intoFrame(frame, { x: x + STEP_PX, y }),
        intoFrame(frame, { x, y: y + STEP_PX }),
      ];
      const [a, b, c, d] = [right.x - at.x, right.y - at.y, below.x - at.x, below.y - at.y];
      const factor = STEP_PX / (a * d - b * c);
      x += (d * errorX - c * errorY) * factor;
      y += (a * errorY - b * errorX) * factor;
    }
    return null;
  }

  module.exports = { intoFrame, outOfFrame };
});
