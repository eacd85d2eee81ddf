"use strict";
// Names elements in error messages.

relayd.define("reading/describe.js", ({ require, module }) => {
  const { PageError } = require("../dom/errors.js");
  const { attrOf, hasMoreElementsThan, tagOf } = require("../dom/nodes.js");
  const { clipText } = require("../dom/strings.js");
  const { MAX_HANDLER_ELEMENTS } = require("./affordances.js");
  const { nameOf } = require("./names.js");
  const { MAX_INFERRED_NAME } = require("./outline.js");
  const { roleOf } = require("./roles.js");

  /** @param {{role: string, name: string}} item */
  function describeItem({ role, name }) {
    return `${role || "an element"} ${JSON.stringify(clipText(name, MAX_INFERRED_NAME))}`;
  }

  /** @param {Element} element */
  function placeOf(element) {
    const [id, classes] = [attrOf(element, "id"), attrOf(element, "class")?.trim()];
    const selector = tagOf(element) + (id ? `#${id}` : classes ? `.${classes.split(/\s+/)[0]}` : "");
    return JSON.stringify(clipText(selector, MAX_INFERRED_NAME));
  }

  /**
   * Names an element for an error.
   * @param {Element} element
   */
  function describeElement(element) {
    const role = roleOf(element);
    const name = nameOf(element, role, !hasMoreElementsThan(element, MAX_HANDLER_ELEMENTS));
    const place = placeOf(element);
    return role || name ? `${describeItem({ role, name })} at ${place}` : place;
  }

  /** @param {Element} element */
  function notVisible(element) {
    const hint =
      element instanceof HTMLOptionElement
        ? "Use `fill` on its select, with the option's label as the value."
        : "First `click` or `hover` on whatever shows it, or choose another.";
    return new PageError("not_visible", `${describeElement(element)} is not visible.`, hint);
  }

  module.exports = { describeElement, describeItem, notVisible, placeOf };
});
