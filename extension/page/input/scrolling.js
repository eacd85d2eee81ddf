"use strict";
// Finds what a wheel over an element would move, and says where that stands.

/** @import { Point } from "../dom/geometry.js" */
/** @import { Where } from "../reading/targets.js" */

relayd.define("input/scrolling.js", ({ require, module }) => {
  const { boxOf } = require("../dom/geometry.js");
  const { nextFrame } = require("../dom/timing.js");
  const { elementAt, flatParentOf, openModal } = require("../dom/tree.js");
  const { resolveVisibility } = require("../dom/visibility.js");
  const { notVisible } = require("../reading/describe.js");
  const { itemFor } = require("../reading/outline.js");
  const { wireNode } = require("../reading/refs.js");
  const { targetOf } = require("../reading/targets.js");
  const { beginObservation } = require("./changes.js");

  /**
   * @param {Element} element
   * @param {Point} delta
   */
  function scrollerFor(element, delta) {
    for (
      let at = /** @type {Element | null} */ (element);
      at && at !== document.documentElement;
      at = flatParentOf(at)
    ) {
      const { overflowX, overflowY } = getComputedStyle(at);
      const across = delta.x !== 0 && /auto|scroll/.test(overflowX) && at.scrollWidth > at.clientWidth;
      const down = delta.y !== 0 && /auto|scroll/.test(overflowY) && at.scrollHeight > at.clientHeight;
      // The body's overflow belongs to the viewport, unless the root has one of its own.
      const own = at !== document.body || getComputedStyle(document.documentElement).overflow !== "visible";
      if ((across || down) && own) return at;
    }
    return document.scrollingElement ?? document.documentElement;
  }

  /**
   * Without a target the page scrolls or, in an application that fills the window, the pane in its middle.
   * @param {{where?: Where, delta: Point}} input
   */
  async function scrollPage({ where, delta }) {
    const page = document.scrollingElement ?? document.documentElement;
    const pageMoves = delta.y
      ? page.scrollHeight > page.clientHeight + 1
      : page.scrollWidth > page.clientWidth + 1;
    const middle =
      pageMoves && !openModal() ? page : (elementAt({ x: innerWidth / 2, y: innerHeight / 2 }) ?? page);
    const element = where ? targetOf(where) : middle;
    if (where && !resolveVisibility(element)) throw notVisible(element);
    const intoView = delta.x === 0 && delta.y === 0;
    const scroller = scrollerFor(
      intoView ? (flatParentOf(element) ?? element) : element,
      intoView ? { x: 1, y: 1 } : delta,
    );
    beginObservation(where ? element : null);
    const before = JSON.stringify([boxOf(element), scrollPosition(scroller)]);
    if (intoView) element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    else scroller.scrollBy({ left: delta.x, top: delta.y, behavior: "instant" });
    const moved = before !== JSON.stringify([boxOf(element), scrollPosition(scroller)]);
    // Lists load and draw their next rows from the scroll event, which comes with the next frame.
    await nextFrame();
    await nextFrame();
    return { moved, position: scrollPosition(scroller), node: where && wireNode(itemFor(element)) };
  }

  /** @param {Element} scroller */
  function scrollPosition(scroller) {
    return { x: Math.round(scroller.scrollLeft), y: Math.round(scroller.scrollTop) };
  }

  module.exports = { scrollPage };
});
