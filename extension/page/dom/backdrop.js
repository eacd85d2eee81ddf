"use strict";
// Tells whether text has the colour of what is behind it. In doubt, the text counts as readable.

/** @import { Visibility } from "./visibility.js" */

relayd.define("dom/backdrop.js", ({ require, module }) => {
  const { hasMoreElementsThan, shadowRootOf, tagOf } = require("./nodes.js");

  const CLEAR = "rgba(0, 0, 0, 0)";
  const WHITE = "rgb(255, 255, 255)";
  /** Out of 255, in each channel. */
  const MAX_UNSEEN_DIFFERENCE = 6;
  const MAX_SEARCH = 3000;
  const PICTURE_TAGS = new Set("img svg video canvas iframe object embed".split(" "));

  /** @type {WeakMap<Visibility, {element: Element, box: DOMRect}[]>} */
  const boxesWithin = new WeakMap();

  /**
   * The nearest element with a background colour, or else the root.
   * @param {Visibility} visibility
   * @returns {{owner: Visibility, color: string}}
   */
  function backdropOf(visibility) {
    const unknown = [];
    let at = visibility;
    while (!at.backdrop) {
      const color = at.style.backgroundColor;
      if (color !== CLEAR || !at.outer) {
        at.backdrop = { owner: at, color };
      } else {
        unknown.push(at);
        at = at.outer;
      }
    }
    for (const each of unknown) each.backdrop = at.backdrop;
    return at.backdrop;
  }

  /**
   * @param {string} a
   * @param {string} b
   */
  function looksTheSame(a, b) {
    if (!a.startsWith("rgb(") || !b.startsWith("rgb(")) return a === b && !/rgba|\//.test(a);
    const [first, second] = [a, b].map((color) => color.slice(4, -1).split(","));
    return first.every(
      (channel, index) => Math.abs(Number(channel) - Number(second[index])) <= MAX_UNSEEN_DIFFERENCE,
    );
  }

  /** @param {CSSStyleDeclaration} style */
  const paints = (style) => style.backgroundImage !== "none" || style.backgroundColor !== CLEAR;

  /** @param {Element} element */
  function hasPaintedPseudo(element) {
    return ["::before", "::after"].some((pseudo) => {
      const style = getComputedStyle(element, pseudo);
      return style.content !== "none" && (paints(style) || style.content.includes("url("));
    });
  }

  /**
   * @param {Visibility} visibility of the element that the text is in
   * @param {string} color
   */
  function blendsIn(visibility, color) {
    const { owner, color: behind } = backdropOf(visibility);
    if (!looksTheSame(color, behind === CLEAR ? WHITE : behind)) return false;
    // All that follows is slow, and only text that seems to blend in gets this far.
    const { element, style } = visibility;
    // A frame may show its parent through, and a dark scheme has a dark page.
    if (behind === CLEAR && (window !== top || owner.style.colorScheme.includes("dark"))) return false;
    if (element instanceof SVGElement || style.textShadow !== "none" || style.webkitTextStrokeWidth !== "0px")
      return false;
    if (style.webkitTextFillColor !== color) return false;

    let scope = visibility;
    for (let at = /** @type {Visibility | null} */ (visibility); at; at = at === owner ? null : at.outer) {
      const { backgroundImage, mixBlendMode, filter, backdropFilter, boxShadow, borderImageSource } =
        at.style;
      if (backgroundImage !== "none" || borderImageSource !== "none" || boxShadow.includes("inset"))
        return false;
      if (at !== owner && (mixBlendMode !== "normal" || filter !== "none" || backdropFilter !== "none"))
        return false;
      if (hasPaintedPseudo(at.element)) return false;
      if (!hasMoreElementsThan(at.element, MAX_SEARCH)) scope = at;
    }
    const box = Element.prototype.getBoundingClientRect.call(element);
    const isPage = ["html", "body"].includes(tagOf(owner.element));
    if (!isPage && !overlap(box, Element.prototype.getBoundingClientRect.call(owner.element))) return false;
    return owner === visibility && !element.firstElementChild ? true : !hasPaintNear(element, box, scope);
  }

  /**
   * @param {DOMRect} a
   * @param {DOMRect} b
   */
  function overlap(a, b) {
    return (
      Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
      Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1
    );
  }

  /**
   * Whether something that is not an ancestor is drawn in the same place.
   * @param {Element} element
   * @param {DOMRect} box
   * @param {Visibility} scope
   */
  function hasPaintNear(element, box, scope) {
    if (hasMoreElementsThan(scope.element, MAX_SEARCH)) return true;
    const boxes =
      boxesWithin.get(scope) ??
      [scope.element, shadowRootOf(scope.element)]
        .flatMap((root) => [...(root?.querySelectorAll("*") ?? [])])
        .map((each) => ({ element: each, box: Element.prototype.getBoundingClientRect.call(each) }));
    boxesWithin.set(scope, boxes);
    return boxes.some(({ element: other, box: place }) => {
      if (!overlap(box, place)) return false;
      if (shadowRootOf(other)) return true;
      if (Node.prototype.contains.call(other, element)) return false;
      return PICTURE_TAGS.has(tagOf(other)) || paints(getComputedStyle(other)) || hasPaintedPseudo(other);
    });
  }

  module.exports = { blendsIn };
});
