"use strict";
// Makes the line of one control in an outline, and decides whether it deserves a line.

/** @import { Visibility } from "../dom/visibility.js" */
/** @import { Identity, Item } from "./outline.js" */

relayd.define("reading/control-items.js", ({ require, module }) => {
  const { attrOf, firstChildOf, hasMoreElementsThan, shadowRootOf, tagOf } = require("../dom/nodes.js");
  const { clipText, withoutWhiteSpace } = require("../dom/strings.js");
  const { showsOwnText } = require("../dom/visibility.js");
  const { maskText } = require("../masking/masked-text.js");
  const { contentsOf } = require("./contents.js");
  const { nameOf } = require("./names.js");
  const { CONTROL_ROLES, roleOf } = require("./roles.js");
  const { currentValueOf, statesOf } = require("./states.js");
  const { fallbackNameOf, showsTick, shownChoiceOf } = require("./visible-labels.js");

  const MAX_TEXT_PIECE = 1000;
  const MAX_INFERRED_NAME = 80;

  // These show only when something inside them does.
  const CONTAINER_ROLES = new Set(
    `alert alertdialog article banner blockquote complementary contentinfo dialog form grid group heading list
  listitem log main menu menubar navigation radiogroup region row search status table tablist tabpanel
  toolbar tooltip tree treegrid`.split(/\s+/),
  );
  const CELL_ROLES = new Set(["cell", "gridcell", "columnheader", "rowheader"]);
  /** Nothing inside these is a control of its own, unless it has a role or a label. */
  const ATOMIC_ROLES = new Set(["button", "link", "checkbox", "radio", "switch", "slider"]);
  const TICKABLE_ROLES = new Set(["", "link", "listitem", "menuitem", "option", "treeitem"]);
  const RECORD_ROLES = new Set(["listitem", "row", "article", "heading", "group"]);

  /**
   * @param {Element} element
   * @param {string} role
   * @param {boolean} fromContent
   * @returns {Identity}
   */
  function identityOf(element, role, fromContent) {
    return { role, name: nameOf(element, role, fromContent), fromContent };
  }

  /**
   * @param {Element} element
   * @param {string} role
   * @param {string} affordance
   * @param {string} [ownText] its name, where its whole content would take in rows or other controls
   * @returns {Item}
   */
  function controlItem(element, role, affordance, ownText) {
    const isCell = CELL_ROLES.has(role);
    const fromContent =
      !CONTROL_ROLES.has(role) && (affordance === "clickable" || affordance === "draggable");
    const identity = identityOf(element, role, fromContent);
    const states = statesOf(element, role) ?? [];
    let value = role === "link" && tagOf(element) === "a" ? undefined : currentValueOf(element, role);
    let name = ownText ?? withoutAccessKey(withoutEcho(identity.name, element), element);
    if (fromContent && !isCell) name = clipText(name, MAX_INFERRED_NAME);
    if (role && affordance && !(isCell && affordance === "clickable")) states.push(affordance);
    if (
      TICKABLE_ROLES.has(role) &&
      !states.includes("checked") &&
      !states.includes("selected") &&
      showsTick(element)
    )
      states.push("ticked");
    if (!name && !isCell && affordance !== "scrollable" && !CONTAINER_ROLES.has(role)) {
      const fallback = fallbackNameOf(element, role);
      name = clipText(fallback.name, MAX_INFERRED_NAME);
      if (fallback.guessed) states.push("guessed");
    }
    if (role === "combobox" && !value) {
      const shown = shownChoiceOf(element);
      if (shown && shown !== name) value = shown;
    }
    return {
      depth: 0,
      role: role || affordance || "generic",
      name,
      value: value && clipText(value, MAX_TEXT_PIECE),
      states: states.length > 0 ? states : undefined,
      element,
      identity,
    };
  }

  /**
   * The item of something that can be operated although its role does not say so.
   * @param {Visibility} visibility
   * @param {string} role
   * @param {string} affordance
   * @returns {Item | null} null if it only wraps other controls
   */
  function inferredItem(visibility, role, affordance) {
    const { element } = visibility;
    const isCell = CELL_ROLES.has(role);
    const namedByContent = affordance === "clickable" || affordance === "draggable";
    if (!namedByContent) return controlItem(element, role, affordance);
    // Dialogs, toolbars and forms listen on behalf of what is in them.
    const isRegion = CONTAINER_ROLES.has(role) && !RECORD_ROLES.has(role);
    if (isRegion && affordance === "clickable" && !visibility.pointer) return null;
    if (!hasMoreElementsThan(element, 0) && !shadowRootOf(element)) {
      if (firstChildOf(element))
        return controlItem(
          element,
          role,
          affordance,
          showsOwnText(visibility) ? undefined : authorNameOf(element),
        );
      const { width, height } = Element.prototype.getBoundingClientRect.call(element);
      return isCell || (width > 0 && height > 0) ? controlItem(element, role, affordance) : null;
    }
    const { lines, startsWithControl, hasImage, controls, whole } = contentsOf(element, visibility, isCell);
    const onlyWraps = controls.length > 0 && lines.length === 0 && !hasImage;
    if (role === "row") return onlyWraps ? null : controlItem(element, role, affordance, "");
    if (controls.length === 0 && whole) return controlItem(element, role, affordance);
    if (onlyWraps && (isCell ? role !== "columnheader" && controls.length === 1 : affordance === "clickable"))
      return null;
    const framesCombobox = controls.some(
      (each) => roleOf(each) === "combobox" && shownChoiceOf(each) === lines.join(" "),
    );
    if (framesCombobox && affordance === "clickable" && !isCell) return null;
    if (startsWithControl && role === "listitem") return controlItem(element, role, affordance, "");
    const label = attrOf(element, "aria-label") ?? attrOf(element, "aria-labelledby");
    return controlItem(
      element,
      role,
      affordance,
      label || lines.length === 0 ? authorNameOf(element) : lines[0],
    );
  }

  /**
   * An icon's alternative text often repeats the caption beside it.
   * @param {string} name
   * @param {Element} element
   */
  function withoutEcho(name, element) {
    const half = name.slice(0, name.length >> 1);
    return half && name === `${half} ${half}` && contentsOf(element).lines.join(" ") === half ? half : name;
  }

  /**
   * A tooltip often ends in the control's shortcut, as in "Edit [e]", or is nothing else.
   * @param {string} name
   * @param {Element} element
   */
  function withoutAccessKey(name, element) {
    const key = name.endsWith("]") && attrOf(element, "accesskey");
    if (!key || !name.toLowerCase().endsWith(`[${key.toLowerCase()}]`)) return name;
    return name.slice(0, -key.length - 2).trimEnd() || maskText(attrOf(element, "placeholder") ?? "");
  }

  /** @param {Element} element */
  const authorNameOf = (element) => nameOf(element, "");

  /**
   * Whether an item is only a part of the control that it is in.
   * @param {Item} item
   * @param {Item} outer
   */
  function isPartOf(item, outer) {
    const { element, role, name, identity } = item;
    const sameName = withoutWhiteSpace(name) === withoutWhiteSpace(outer.name);
    const unnamed = name === "" || item.states?.includes("guessed");
    if (CONTROL_ROLES.has(role))
      return role === outer.role && ATOMIC_ROLES.has(role) && role !== "link" && Boolean(sameName || unnamed);
    if (!identity?.fromContent || !element) return false;
    // The lines of an editor are its text.
    if (outer.role === "textbox" && role !== "clickable") return true;
    if (CELL_ROLES.has(role) || RECORD_ROLES.has(role)) return false;
    if (name === "" ? sameName && !CONTAINER_ROLES.has(outer.role) : sameName || name === outer.value)
      return true;
    return (
      (ATOMIC_ROLES.has(outer.role) || outer.role === "combobox") &&
      !authorNameOf(element) &&
      (outer.role !== "combobox" || Boolean(unnamed))
    );
  }

  module.exports = {
    CELL_ROLES,
    CONTAINER_ROLES,
    controlItem,
    identityOf,
    inferredItem,
    isPartOf,
    MAX_INFERRED_NAME,
    MAX_TEXT_PIECE,
  };
});
