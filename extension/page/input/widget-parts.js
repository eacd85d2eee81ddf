"use strict";
// What the drivers of widgets have in common. A driver is a generator: it yields the input that a user
// would make next, and the worker sends that and lets the page respond.

/**
 * @typedef {{click?: Element, count?: number, key?: string, text?: string}} Step With none of these, a pause.
 * @typedef {() => {delivered: boolean, value: string}} Reader Tells what the widget shows by now.
 * @typedef {Generator<Step, Reader>} Driver
 */

relayd.define("input/widget-parts.js", ({ require, module }) => {
  const { enclosingElement, flatContains, focusedElement } = require("../dom/tree.js");
  const { resolveVisibility } = require("../dom/visibility.js");
  const { VisibleWalk } = require("../reading/visible-walk.js");
  const { findPoint } = require("./aim.js");
  const { focusField, rejected } = require("./fields.js");

  const MAX_ELEMENTS = 30_000;
  const MAX_WRAPPERS = 3;
  const DEFAULT_TIMEOUT_MS = 1000;

  /**
   * @param {Element | null} root
   * @param {(element: Element) => boolean} test what passes is not looked into
   */
  function visibleWithin(root, test) {
    /** @type {Element[]} */
    const found = [];
    const walk = new VisibleWalk(root, {
      enter: (element, _, { visible }) => !(visible && test(element) && found.push(element)),
      text() {},
      leave() {},
    });
    walk.run(() => walk.elements > MAX_ELEMENTS);
    return found;
  }

  /**
   * @param {Element} root
   * @param {(element: Element) => boolean} [isLeftOut]
   * @returns {string[]} the masked text of each box in it
   */
  function textsIn(root, isLeftOut) {
    const texts = [""];
    const walk = new VisibleWalk(root, {
      enter(element, tag, { display }) {
        if (display !== "inline" && display !== "contents") texts.push("");
        return tag !== "select" && !isLeftOut?.(element);
      },
      text(text) {
        texts[texts.length - 1] += text;
      },
      leave(element) {
        if (!/^(inline|contents)$/.test(getComputedStyle(element).display)) texts.push("");
      },
    });
    walk.run(() => walk.elements > MAX_ELEMENTS);
    return texts.map((text) => text.replace(/\s+/g, " ").trim()).filter(Boolean);
  }

  /**
   * @template T
   * @param {() => T} look
   * @returns {Generator<Step, T>} what it last gave, which is falsy if the page took too long
   */
  function* until(look, timeoutMs = DEFAULT_TIMEOUT_MS) {
    const end = performance.now() + timeoutMs;
    for (;;) {
      const found = look();
      if (found || performance.now() > end) return found;
      yield {};
    }
  }

  /**
   * A widget may hide its input, or lay its value over it. Then its frame takes the click.
   * @param {Element} control
   */
  function clickablePartOf(control) {
    let part = /** @type {Element | null} */ (control);
    (enclosingElement(control) ?? control).scrollIntoView({ block: "nearest", behavior: "instant" });
    for (let level = 0; part && part !== document.body && level < MAX_WRAPPERS; level++) {
      const { width, height } = part.getBoundingClientRect();
      if (level > 0 && height > 100) break;
      if (width > 4 && resolveVisibility(part)?.visible && findPoint(part, part).point) return part;
      part = enclosingElement(part);
    }
    return control;
  }

  /**
   * @param {Element} field
   * @param {string} text
   * @returns {Generator<Step, void>}
   */
  function* retype(field, text) {
    focusField(field, "all");
    yield text === "" ? { key: "Backspace" } : { text };
  }

  /**
   * Keys go wherever the focus is, so they are sent only while the widget has it.
   * @param {Element} widget
   * @param {string} key
   * @returns {Step}
   */
  function keyFor(widget, key, count = 1) {
    if (flatContains(widget, focusedElement())) return { key, count };
    throw rejected(widget, "lost the focus", "Take a `snapshot`, and see what the page did.");
  }

  module.exports = { clickablePartOf, keyFor, retype, textsIn, until, visibleWithin };
});
