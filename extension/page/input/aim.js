"use strict";
// Gets an element ready for input: in view, enabled, at rest and not covered.

/** @import { Point } from "../dom/geometry.js" */

relayd.define("input/aim.js", ({ require, module }) => {
  const { PageError } = require("../dom/errors.js");
  const { isFrameElement } = require("../dom/frames.js");
  const { boxOf, frameGeometry, lastBoxes, recordBox } = require("../dom/geometry.js");
  const { labelsOf, reaches } = require("../dom/labels.js");
  const { nextFrame } = require("../dom/timing.js");
  const { elementAt, flatContains, flatParentOf } = require("../dom/tree.js");
  const { resolveVisibility } = require("../dom/visibility.js");
  const { NATIVE_CONTROLS } = require("../reading/affordances.js");
  const { describeElement, notVisible } = require("../reading/describe.js");
  const { frameElementOf } = require("../reading/frame-lookup.js");
  const { CONTROL_ROLES, roleOf } = require("../reading/roles.js");
  const { isDisabled } = require("../reading/states.js");

  const SCROLL_ALIGNMENTS = /** @type {const} */ (["center", "end", "start"]);
  const AIM_FRACTIONS = [
    [0.5, 0.5],
    [0.2, 0.5],
    [0.8, 0.5],
    [0.5, 0.15],
    [0.5, 0.85],
    [0.05, 0.1],
    [0.95, 0.9],
  ];

  /**
   * An element that the last snapshot found in the same place needs no watching.
   * @param {Element} element
   */
  async function requireStable(element) {
    if (recordBox(element)) return;
    const last = lastBoxes.get(element);
    await nextFrame();
    await nextFrame();
    recordBox(element);
    if (lastBoxes.get(element) === last) return;
    throw new PageError(
      "not_visible",
      `${describeElement(element)} keeps moving.`,
      "Wait for it to come to rest.",
    );
  }

  /**
   * @param {Element} element
   * @param {Element} cover
   */
  function covered(element, cover) {
    let named = cover;
    for (
      let at = /** @type {Element | null} */ (cover);
      at && !flatContains(at, element);
      at = flatParentOf(at)
    ) {
      if (roleOf(at).endsWith("dialog")) named = at;
    }
    const cause = `${describeElement(element)} is covered by ${describeElement(named)}.`;
    return new PageError("covered", cause, "Close or dismiss what covers it, and try again.");
  }

  /**
   * @param {Element} element
   * @param {Element} surface the element, or its label
   * @returns {{point?: Point, cover?: Element}} neither, if no part of it is in view
   */
  function findPoint(element, surface) {
    const lines = [...Element.prototype.getClientRects.call(surface)].filter(
      (box) => box.width > 0 && box.height > 0,
    );
    /** @type {{point?: Point, cover?: Element}} */
    const fallback = {};
    if (element instanceof HTMLAreaElement) lines.splice(0, lines.length, areaBox(element, surface));
    for (const box of lines.length > 0 ? lines.slice(0, 4) : [boxOf(surface)]) {
      const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
      const [width, height] = [
        Math.min(box.right, innerWidth) - left,
        Math.min(box.bottom, innerHeight) - top,
      ];
      for (const [across, down] of width > 0 && height > 0 ? AIM_FRACTIONS : []) {
        const point = { x: left + width * across, y: top + height * down };
        const hit = elementAt(point);
        if (!hit) continue;
        const inner = Element.prototype.closest.call(hit, `${NATIVE_CONTROLS},iframe`);
        const nested = inner !== null && inner !== element && !flatContains(inner, element);
        if (!reaches(element, hit)) fallback.cover ??= hit;
        else if (!nested) return { point };
        // A card's own button would take the click, and so would a link in a checkbox's label.
        else if (surface === element && !isFrameElement(hit) && CONTROL_ROLES.has(roleOf(element)) === false)
          fallback.point ??= point;
        else fallback.cover ??= inner;
      }
    }
    return fallback;
  }

  /**
   * @param {HTMLAreaElement} area
   * @returns {Element}
   */
  function imageOf(area) {
    const name = `#${area.closest("map")?.name}`;
    return [...document.images].find((image) => image.useMap === name) ?? area;
  }

  /**
   * An area has no box of its own.
   * @param {HTMLAreaElement} area
   * @param {Element} image
   */
  function areaBox(area, image) {
    const box = boxOf(image);
    const numbers = area.coords.split(/[\s,]+/).map(Number);
    if (numbers.length < 3) return box;
    const [x, y, radius] = numbers;
    const corners = numbers.length === 3 ? [x - radius, y - radius, x + radius, y + radius] : numbers;
    const [xs, ys] = [0, 1].map((axis) => corners.filter((_, index) => index % 2 === axis));
    const [left, top] = [Math.min(...xs), Math.min(...ys)];
    return new DOMRect(box.x + left, box.y + top, Math.max(...xs) - left, Math.max(...ys) - top);
  }

  /** @param {Element} element */
  function requireEnabled(element) {
    if (!isDisabled(element)) return;
    throw new PageError(
      "disabled",
      `${describeElement(element)} is disabled.`,
      "Do first what the page needs to enable it.",
    );
  }

  /**
   * @param {Element} element
   * @param {{attempt: number, enabled: boolean, steady: boolean, mayBeCovered?: boolean}} needs later attempts scroll differently
   * @returns {Promise<{point: Point, scrolled: boolean}>}
   * @throws {PageError}
   */
  async function aimAt(element, { attempt, enabled, steady, mayBeCovered = false }) {
    const usable = (/** @type {Element} */ candidate) => {
      const { width, height } = boxOf(candidate);
      return width > 1 && height > 1 && resolveVisibility(candidate)?.visible;
    };
    const surfaces = [
      element instanceof HTMLAreaElement ? imageOf(element) : element,
      ...labelsOf(element),
    ].filter(usable);
    if (surfaces.length === 0) throw notVisible(element);
    if (enabled) requireEnabled(element);
    const locate = () => {
      const found = surfaces.map((surface) => findPoint(element, surface));
      return found.find(({ point }) => point) ?? found[0];
    };

    let found = locate();
    if (mayBeCovered && found.cover) {
      const { x, y, width, height } = boxOf(surfaces[0]);
      return { point: found.point ?? { x: x + width / 2, y: y + height / 2 }, scrolled: false };
    }
    const scrolled = !found.point || (attempt > 0 && window !== top);
    if (scrolled) {
      const block =
        SCROLL_ALIGNMENTS[Math.max(0, attempt - Number(window !== top)) % SCROLL_ALIGNMENTS.length];
      Element.prototype.scrollIntoView.call(surfaces[0], { block, inline: "nearest", behavior: "instant" });
    }
    const before = performance.now();
    if (steady) await requireStable(surfaces[0]);
    if (scrolled || performance.now() - before > 1) found = locate();
    if (found.point) return { point: found.point, scrolled };
    throw found.cover ? covered(element, found.cover) : notVisible(element);
  }

  /**
   * Carries a point from a frame into this document, where something may cover it.
   * @param {{ownerId: number, point: Point, check: boolean}} input
   */
  async function pointFromFrame({ ownerId, point, check }) {
    const element = frameElementOf(ownerId);
    if (check) await requireStable(element);
    const { x, y, scale } = frameGeometry(element);
    const outer = { x: x + point.x * scale, y: y + point.y * scale };
    const hit = check ? elementAt(outer) : element;
    if (hit !== element) throw hit ? covered(element, hit) : notVisible(element);
    return { point: outer, scale };
  }

  module.exports = { aimAt, findPoint, pointFromFrame, requireEnabled };
});
