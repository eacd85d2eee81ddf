"use strict";
// Gets an element ready for input: in view, enabled, at rest and not covered.

/** @import { Point } from "../dom/geometry.js" */

relayd.define("input/aim.js", ({ require, module }) => {
  const { PageError } = require("../dom/errors.js");
  const { isFrameElement } = require("../dom/frames.js");
  const { boxOf, frameGeometry, lastBoxes, recordBox } = require("../dom/geometry.js");
  const { labelsOf, reaches } = require("../dom/labels.js");
  const { outOfFrame } = require("../dom/projection.js");
  const { nextFrame } = require("../dom/timing.js");
  const { elementAt, flatContains, flatParentOf } = require("../dom/tree.js");
  const { resolveVisibility } = require("../dom/visibility.js");
  const { NATIVE_CONTROLS } = require("../reading/affordances.js");
  const { describeElement, notVisible } = require("../reading/describe.js");
  const { frameElementOf } = require("../reading/frame-lookup.js");
  const { CONTROL_ROLES, roleOf } = require("../reading/roles.js");
  const { isDisabled } = require("../reading/states.js");
  const { controlAround } = require("../reading/targets.js");
  const { standsInFor } = require("./stand-ins.js");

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
  const GRID_FRACTIONS = [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9, 0.02, 0.98];
  const MAX_LINES = 12;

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
   * Where a click might reach the element, the likeliest places first.
   * @param {Element} element
   * @param {Element} surface
   * @param {boolean} thorough
   * @returns {Generator<Point>}
   */
  function* candidatePoints(element, surface, thorough) {
    const lines =
      element instanceof HTMLAreaElement
        ? [areaBox(element, surface)]
        : Element.prototype.getClientRects.call(surface);
    const inView = [...lines, boxOf(surface)].flatMap((box) => {
      const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
      const [width, height] = [
        Math.min(box.right, innerWidth) - left,
        Math.min(box.bottom, innerHeight) - top,
      ];
      return width > 0 && height > 0 ? [{ left, top, width, height }] : [];
    });
    // The whole box serves only an element without lines of its own.
    const hasLines = [...lines].some(({ width, height }) => width > 0 && height > 0);
    const boxes = inView.slice(0, Math.min(MAX_LINES, inView.length - Number(hasLines)));
    for (const { left, top, width, height } of boxes) {
      for (const [across, down] of AIM_FRACTIONS) yield { x: left + width * across, y: top + height * down };
    }
    for (const shape of shapesIn(surface)) {
      const [length, matrix] = [shape.getTotalLength(), shape.getScreenCTM() ?? undefined];
      for (const share of length > 0 ? GRID_FRACTIONS : []) {
        const { x, y } = shape.getPointAtLength(length * share).matrixTransform(matrix);
        // The mouse is at whole pixels, and a thin stroke may pass between them.
        for (const round of [Math.round, Math.floor, Math.ceil]) yield { x: round(x), y: round(y) };
      }
    }
    for (const { left, top, width, height } of thorough ? boxes.slice(0, 2) : []) {
      for (const down of GRID_FRACTIONS) {
        for (const across of GRID_FRACTIONS) yield { x: left + width * across, y: top + height * down };
      }
    }
  }

  /**
   * @param {Element} element
   * @returns {SVGGeometryElement[]}
   */
  function shapesIn(element) {
    if (!(element instanceof SVGElement)) return [];
    const shapes = [element, ...element.querySelectorAll("*")].filter(
      (each) => each instanceof SVGGeometryElement,
    );
    return shapes.slice(0, 4).filter((shape) => shape.checkVisibility());
  }

  /**
   * @param {Element} element
   * @param {Element} surface the element, or its label
   * @param {boolean} [thorough] it also looks for a small uncovered part
   * @returns {{point?: Point, cover?: Element, coverPoint?: Point}} none, if no part of it is in view
   */
  function findPoint(element, surface, thorough = false) {
    /** @type {ReturnType<typeof findPoint>} */
    const fallback = {};
    for (const point of candidatePoints(element, surface, thorough)) {
      const hit = elementAt(point);
      if (!hit) continue;
      const inner = Element.prototype.closest.call(hit, `${NATIVE_CONTROLS},iframe`);
      const nested = inner !== null && inner !== element && !flatContains(inner, element);
      if (!reaches(element, hit)) {
        if (!fallback.cover) Object.assign(fallback, { cover: hit, coverPoint: point });
      } else if (!nested) {
        // A tab's close button or a tree item's child would take the click.
        const control = controlAround(hit);
        if (control === hit && !CONTROL_ROLES.has(roleOf(hit))) return { point };
        if (flatContains(control, element) || surface !== element) return { point };
        fallback.point ??= point;
      }
      // A card's own button would take the click, and so would a link in a checkbox's label.
      else if (surface === element && !isFrameElement(hit) && CONTROL_ROLES.has(roleOf(element)) === false)
        fallback.point ??= point;
      else fallback.cover ??= inner;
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
   * @returns {Promise<{point: Point, scrolled: boolean, standIn?: Element}>} standIn: what takes the click for it
   * @throws {PageError}
   */
  async function aimAt(element, { attempt, enabled, steady, mayBeCovered = false }) {
    const usable = (/** @type {Element} */ candidate) => {
      const { width, height } = boxOf(candidate);
      const drawn = candidate instanceof SVGElement ? width + height > 1 : width > 1 && height > 1;
      return drawn && resolveVisibility(candidate)?.visible;
    };
    const surfaces = [
      element instanceof HTMLAreaElement ? imageOf(element) : element,
      ...labelsOf(element),
    ].filter(usable);
    if (surfaces.length === 0) throw notVisible(element);
    if (enabled) requireEnabled(element);
    const locate = (thorough = false) => {
      const found = surfaces.map((surface) => findPoint(element, surface, thorough));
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
      Element.prototype.scrollIntoView.call(surfaces[0], {
        block,
        inline: attempt > 1 ? block : "nearest",
        behavior: "instant",
      });
    }
    const before = performance.now();
    if (steady) await requireStable(surfaces[0]);
    if (scrolled || performance.now() - before > 1) found = locate(true);
    if (found.point) return { point: found.point, scrolled };
    if (found.cover && found.coverPoint && standsInFor(found.cover, element))
      return { point: found.coverPoint, scrolled, standIn: found.cover };
    throw found.cover ? covered(element, found.cover) : notVisible(element);
  }

  /**
   * Carries a point from a frame into this document, where something may cover it.
   * @param {{ownerId: number, point: Point, check: boolean}} input
   */
  async function pointFromFrame({ ownerId, point, check }) {
    const element = frameElementOf(ownerId);
    if (check) await requireStable(element);
    const { scale } = frameGeometry(element);
    const outer = outOfFrame(element, point);
    if (!outer) throw notVisible(element);
    const hit = check ? elementAt(outer) : element;
    if (hit !== element) throw hit ? covered(element, hit) : notVisible(element);
    return { point: outer, scale };
  }

  module.exports = { aimAt, findPoint, pointFromFrame, requireEnabled };
});
