"use strict";
// Reads a diagram in SVG by its geometry: which text is on a shape, and which shapes a line joins.

/** @typedef {{shape: Element, label: string, box: DOMRect}} LabelledShape */

relayd.define("reading/diagrams.js", ({ require, module }) => {
  const { contentsOf } = require("./contents.js");

  const MAX_LABELS = 500;
  const MAX_LABEL_DEPTH = 3;
  /** How far from a shape its ports and the ends of its lines may be. */
  const REACH_PX = 14;
  const SHAPES = ":scope > :is(rect,circle,ellipse,polygon,path)";

  /** @type {Map<Element, LabelledShape[]>} It is dropped before the page can run again. */
  const indexes = new Map();

  /**
   * @param {DOMRect} box
   * @param {{x: number, y: number}} point
   */
  const distance = (box, { x, y }) =>
    Math.hypot(Math.max(box.left - x, 0, x - box.right), Math.max(box.top - y, 0, y - box.bottom));
  /** @param {DOMRect} box */
  const centreOf = (box) => ({ x: box.left + box.width / 2, y: box.top + box.height / 2 });

  /** @param {SVGElement} element */
  function labelledShapesAround(element) {
    const svg = element.ownerSVGElement;
    if (!svg) return [];
    const known = indexes.get(svg);
    if (known) return known;
    if (indexes.size === 0) Promise.resolve().then(() => indexes.clear());
    /** @type {Map<Element, LabelledShape>} */
    const found = new Map();
    for (const text of [...svg.querySelectorAll("text")].slice(0, MAX_LABELS)) {
      const shape = shapeUnder(text);
      const label = shape && contentsOf(text).lines.join(" ");
      if (!shape || !label) continue;
      const before = found.get(shape)?.label;
      found.set(shape, {
        shape,
        label: before ? `${before} ${label}` : label,
        box: shape.getBoundingClientRect(),
      });
    }
    indexes.set(svg, [...found.values()]);
    return [...found.values()];
  }

  /** @param {Element} text */
  function shapeUnder(text) {
    const centre = centreOf(text.getBoundingClientRect());
    let group = text.parentElement;
    for (let depth = 0; group && depth < MAX_LABEL_DEPTH; depth++, group = group.parentElement) {
      const shapes = [...group.querySelectorAll(SHAPES)].slice(-MAX_LABELS);
      const shape = shapes.findLast((each) => distance(each.getBoundingClientRect(), centre) === 0);
      if (shape) return shape;
    }
    return undefined;
  }

  /**
   * @param {LabelledShape[]} shapes
   * @param {{x: number, y: number}} point
   * @returns {LabelledShape | undefined} of those in reach, the smallest: a frame around a group is in reach too
   */
  function shapeAt(shapes, point) {
    const near = shapes.filter(({ box }) => distance(box, point) <= REACH_PX);
    return near.sort((a, b) => a.box.width * a.box.height - b.box.width * b.box.height)[0];
  }

  /**
   * The text on a shape or, for a small one such as a port, the shape that it sits on and the side.
   * @param {SVGElement} element
   * @returns {{name: string, guessed: boolean} | undefined}
   */
  function shapeNameOf(element) {
    const shapes = labelledShapesAround(element);
    const own = shapes.find(({ shape }) => shape === element);
    if (own) return { name: own.label, guessed: false };
    const box = element.getBoundingClientRect();
    const centre = centreOf(box);
    const owner = shapeAt(shapes, centre);
    if (!owner || box.width >= owner.box.width) return undefined;
    const middle = centreOf(owner.box);
    const [across, down] = [
      (centre.x - middle.x) / owner.box.width,
      (centre.y - middle.y) / owner.box.height,
    ];
    const side =
      Math.abs(across) >= Math.abs(down) ? (across < 0 ? "left" : "right") : down < 0 ? "top" : "bottom";
    const isPort = Math.max(box.width, box.height) <= REACH_PX;
    return { name: `${owner.label}: ${side} ${isPort ? "port" : "part"}`, guessed: true };
  }

  /**
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   * @returns {string} "A → B" for a line from one labelled shape to another, and otherwise ""
   */
  function connectionOf(element, style) {
    if (!(element instanceof SVGGeometryElement) || style.fill !== "none" || style.stroke === "none")
      return "";
    const shapes = labelledShapesAround(element);
    const length = shapes.length > 1 ? element.getTotalLength() : 0;
    const matrix = length > 0 && element.getScreenCTM();
    if (!matrix) return "";
    const [from, to] = [0, length].map((at) =>
      shapeAt(shapes, element.getPointAtLength(at).matrixTransform(matrix)),
    );
    return from && to && from !== to ? `${from.label} → ${to.label}` : "";
  }

  module.exports = { connectionOf, shapeNameOf };
});
