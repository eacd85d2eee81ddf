"use strict";
// Tells a cover that is part of a control, and takes its clicks, from one that is in the way.

relayd.define("input/stand-ins.js", ({ require, module }) => {
  const { boxOf } = require("../dom/geometry.js");
  const { referencedLabels } = require("../dom/labels.js");
  const { hasMoreElementsThan, tagOf } = require("../dom/nodes.js");
  const { flatContains, flatParentOf } = require("../dom/tree.js");
  const { resolveVisibility } = require("../dom/visibility.js");
  const { affordanceOf, MAX_HANDLER_ELEMENTS } = require("../reading/affordances.js");
  const { CONTROL_ROLES, roleOf } = require("../reading/roles.js");

  // Touch targets reach this far beyond what is drawn.
  const MAX_OVERHANG_PX = 16;

  /** @param {Element} element */
  function isControl(element) {
    return CONTROL_ROLES.has(roleOf(element));
  }

  /** @param {Element} element */
  function takesClicks(element) {
    const visibility = resolveVisibility(element);
    if (!visibility) return false;
    return (
      isControl(element) ||
      visibility.pointer ||
      affordanceOf(element, tagOf(element), visibility) === "clickable"
    );
  }

  /**
   * Whether a click on the cover is what a user who aims at the element makes, and the page expects.
   * @param {Element} cover
   * @param {Element} element
   */
  function standsInFor(cover, element) {
    if (cover === document.body || cover === document.documentElement) return false;
    if (flatContains(cover, element)) {
      const passesThrough = getComputedStyle(element).pointerEvents === "none";
      if (passesThrough) return !isControl(element) || takesClicks(cover);
      // It is under a pseudo-element of its wrapper.
      return takesClicks(cover) && hugs(cover, element);
    }
    let wrapper = flatParentOf(cover);
    for (let at = /** @type {Element | null} */ (cover); at && !flatContains(at, element); at = wrapper) {
      if (isControl(at) && isControl(element)) return false;
      wrapper = flatParentOf(at);
    }
    if (!wrapper || wrapper === document.body || hasMoreElementsThan(wrapper, MAX_HANDLER_ELEMENTS))
      return false;
    if (referencedLabels(element).some((label) => flatContains(label, cover))) return true;
    const { opacity, backgroundColor, backgroundImage } = getComputedStyle(cover);
    const clear = opacity === "0" || (backgroundColor === "rgba(0, 0, 0, 0)" && backgroundImage === "none");
    if (!clear || (opacity !== "0" && cover.textContent?.trim())) return false;
    if (!isControl(element) && takesClicks(wrapper)) return true;
    return hugs(cover, element) && (isControl(cover) || takesClicks(cover) || takesClicks(wrapper));
  }

  /**
   * @param {Element} cover
   * @param {Element} element
   */
  function hugs(cover, element) {
    const [outer, inner] = [boxOf(cover), boxOf(element)];
    return Math.max(outer.width - inner.width, outer.height - inner.height) <= 2 * MAX_OVERHANG_PX;
  }

  module.exports = { standsInFor };
});
