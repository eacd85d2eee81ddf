"use strict";
// The geometry that a screenshot needs.

/** @import { Where } from "../reading/targets.js" */

relayd.define("features/measure.js", ({ require, module }) => {
  const { boxOf, plainBox } = require("../dom/geometry.js");
  const { nextFrame } = require("../dom/timing.js");
  const { MAX_SHADOW_SEARCH, pageRoot } = require("../dom/tree.js");
  const { resolveVisibility } = require("../dom/visibility.js");
  const { notVisible } = require("../reading/describe.js");
  const { outlineOf } = require("../reading/outline.js");
  const { wireNode } = require("../reading/refs.js");
  const { targetOf } = require("../reading/targets.js");
  const { findPoint } = require("../input/aim.js");

  const MAX_LABELS = 500;

  /** @param {{where?: Where}} input */
  async function measure({ where }) {
    const root = document.scrollingElement ?? document.documentElement;
    const element = where && targetOf(where);
    if (element) {
      const { width, height } = boxOf(element);
      if (width < 1 || height < 1 || !resolveVisibility(element)?.visible) throw notVisible(element);
      // Inside a scrolling pane or a frame, only what is in view is drawn.
      if (window !== top || resolveVisibility(element)?.inScroller) {
        element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
        await nextFrame();
        await nextFrame();
      }
    }
    return {
      pixelRatio: devicePixelRatio,
      viewport: { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight },
      page: { x: 0, y: 0, width: root.scrollWidth, height: Math.max(root.scrollHeight, innerHeight) },
      element: element && plainBox(boxOf(element)),
    };
  }

  /**
   * The controls to draw refs on, with their boxes in the viewport.
   * @param {{inViewOnly: boolean}} input
   */
  function labelBoxes({ inViewOnly }) {
    const labels = [];
    for (const item of outlineOf(pageRoot(), MAX_SHADOW_SEARCH).items) {
      if (!item.element || !item.identity || labels.length >= MAX_LABELS) continue;
      const box = boxOf(item.element);
      const inView = box.bottom > 0 && box.right > 0 && box.top < innerHeight && box.left < innerWidth;
      if (inView ? !findPoint(item.element, item.element).point : inViewOnly) continue;
      labels.push({ node: wireNode(item), box: plainBox(box) });
    }
    return labels;
  }

  module.exports = { labelBoxes, measure };
});
