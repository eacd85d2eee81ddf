"use strict";
// Confirms that input reached the page, and stops a click that would land on something else.

/** @import { Point } from "../dom/geometry.js" */

relayd.define("input/input-guard.js", ({ require, module }) => {
  const { reaches } = require("../dom/labels.js");
  const { elementAt } = require("../dom/tree.js");
  const { describeElement } = require("../reading/describe.js");

  const PRESS_EVENTS = [
    "pointerdown",
    "mousedown",
    "pointerup",
    "mouseup",
    "click",
    "auxclick",
    "dblclick",
    "contextmenu",
  ];
  const INPUT_EVENTS = [...PRESS_EVENTS, "pointermove", "keydown", "keyup", "input", "wheel", "drop"];

  /** @type {{types: Set<string>, element: Element | null, point: Point | null, missed: string} | null} */
  let guard = null;

  /** @param {Event} event */
  function guardEvent(event) {
    if (!guard || !event.isTrusted) return;
    const { element, point } = guard;
    // Input anywhere else is the user's own.
    const aimed =
      event instanceof MouseEvent &&
      point &&
      Math.hypot(event.clientX - point.x, event.clientY - point.y) < 3;
    if (aimed && element && event.type === "pointerdown" && !guard.types.has("pointerdown")) {
      const hit = event.composedPath().includes(element) ? element : elementAt(point);
      if (!reaches(element, hit)) guard.missed ||= hit ? describeElement(hit) : "nothing";
    }
    if (aimed && guard.missed && PRESS_EVENTS.includes(event.type)) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else {
      guard.types.add(event.type);
    }
  }

  /**
   * @param {Element | null} element what a press at the point must reach
   * @param {Point | null} point
   */
  function expectInput(element, point) {
    guard = { types: new Set(), element, point, missed: "" };
    for (const type of INPUT_EVENTS)
      addEventListener(type, guardEvent, { capture: true, passive: type === "wheel" });
  }

  function reportInput() {
    if (guard) guard.point = null;
    return { arrived: [...(guard?.types ?? [])], missed: guard?.missed ?? "" };
  }

  module.exports = { expectInput, reportInput };
});
