"use strict";
// Finds elements across shadow roots, slots and the top layer.

/** @import { Point } from "./geometry.js" */

relayd.define("dom/tree.js", ({ require, module }) => {
  const { activeElementOf, isElementNode, parentOf, shadowRootOf } = require("./nodes.js");

  // The parser nests no deeper than 512, so only a script can reach this.
  const MAX_ANCESTOR_STEPS = 1024;
  const MAX_SHADOW_SEARCH = 30_000;

  /**
   * The parent element or, at the top of a shadow tree, its host.
   * @param {Element} element
   * @returns {Element | null}
   */
  function enclosingElement(element) {
    const parent = parentOf(element);
    if (parent instanceof ShadowRoot) return parent.host;
    return parent && isElementNode(parent) ? parent : null;
  }

  /**
   * Whether the element or one of its ancestors, across shadow roots, passes the test.
   * @param {Element | null} element
   * @param {(element: Element) => boolean} test
   */
  function isOrIsWithin(element, test) {
    for (let steps = 0; element && steps < MAX_ANCESTOR_STEPS; steps++) {
      if (test(element)) return true;
      element = enclosingElement(element);
    }
    return false;
  }

  /**
   * The parent in display order, across slots and shadow roots.
   * @param {Node} node
   * @returns {Element | null}
   */
  function flatParentOf(node) {
    const parent = parentOf(node);
    if (parent instanceof ShadowRoot) return parent.host;
    if (!parent || !isElementNode(parent)) return null;
    const slots = shadowRootOf(parent)?.querySelectorAll("slot") ?? [];
    return [...slots].find((slot) => slot.assignedNodes().includes(node)) ?? parent;
  }

  /**
   * @param {Element} ancestor
   * @param {Node | null} node
   */
  function flatContains(ancestor, node) {
    for (let at = node; at; at = flatParentOf(at)) {
      if (at === ancestor) return true;
    }
    return false;
  }

  /**
   * The document and its shadow roots, open or closed.
   * @param {number} [limit] how many elements to search
   */
  function allRoots(limit = Infinity) {
    /** @type {(Document | ShadowRoot)[]} */
    const roots = [document];
    let searched = 0;
    for (const root of roots) {
      const walker = Document.prototype.createTreeWalker.call(document, root, NodeFilter.SHOW_ELEMENT);
      for (let node = walker.nextNode(); node && ++searched <= limit; node = walker.nextNode()) {
        const shadow = shadowRootOf(/** @type {Element} */ (node));
        if (shadow) roots.push(shadow);
      }
    }
    return roots;
  }

  /** The element that has the focus, however deep in shadow roots. */
  function focusedElement() {
    let focused = activeElementOf(document);
    while (focused) {
      const inner = shadowRootOf(focused)?.activeElement;
      if (!inner) break;
      focused = inner;
    }
    return focused;
  }

  /** @param {Point} point */
  function elementAt({ x, y }) {
    let hit = document.elementFromPoint(x, y);
    while (hit) {
      const inner = shadowRootOf(hit)?.elementFromPoint(x, y);
      if (!inner || inner === hit || !flatContains(hit, inner)) break;
      hit = inner;
    }
    return hit;
  }

  /** The dialog that makes the rest of the page inert, if there is one. */
  function openModal() {
    // Without the focus, the topmost dialog is the one whose backdrop takes a click.
    return modalAround(focusedElement()) ?? modalAround(elementAt({ x: 0, y: 0 }));
  }

  /** @param {Element | null} element */
  function modalAround(element) {
    for (let at = element; at; at = flatParentOf(at)) {
      if (at instanceof HTMLDialogElement && at.matches(":modal")) return at;
    }
    return null;
  }

  /** Where a walk of the whole page starts. */
  function pageRoot() {
    return openModal() ?? document.body ?? document.documentElement;
  }

  module.exports = {
    allRoots,
    elementAt,
    enclosingElement,
    flatContains,
    flatParentOf,
    focusedElement,
    isOrIsWithin,
    MAX_SHADOW_SEARCH,
    openModal,
    pageRoot,
  };
});
