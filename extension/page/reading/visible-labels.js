"use strict";
// Finds what a person takes for a control's label, value and tick, where the markup does not say.

relayd.define("reading/visible-labels.js", ({ require, module }) => {
  const { attrOf, hasMoreElementsThan, tagOf } = require("../dom/nodes.js");
  const { wordSet } = require("../dom/strings.js");
  const { enclosingElement } = require("../dom/tree.js");
  const { resolveVisibility } = require("../dom/visibility.js");
  const { maskText } = require("../masking/masked-text.js");
  const { isSecretField } = require("../masking/secrets.js");
  const { contentsOf } = require("./contents.js");
  const { shapeNameOf } = require("./diagrams.js");
  const { parseGeneratedContent } = require("./generated-content.js");
  const { nameHintOf } = require("./names.js");
  const { FORM_FIELD_TAGS } = require("./states.js");

  const FIELD_ROLES = wordSet("textbox searchbox combobox listbox spinbutton slider checkbox radio switch");
  const MAX_LABEL_DISTANCE = 3;
  const MAX_LABEL_LENGTH = 60;
  const MAX_TICKED_ELEMENTS = 20;
  const ICON_TAGS = wordSet("svg i span img");
  const TICK_CLASS = /(^|[^a-z])(check(mark)?|tick)(?![a-z])/i;

  /**
   * A name for a control that has no accessible one.
   * @param {Element} element
   * @param {string} role
   * @returns {{name: string, guessed: boolean}}
   */
  function fallbackNameOf(element, role) {
    const shapeName = element instanceof SVGElement && shapeNameOf(element);
    if (shapeName) return shapeName;
    const label = FIELD_ROLES.has(role) ? labelBefore(element) : "";
    const shown = label || (role === "combobox" ? shownChoiceOf(element) : drawnPlaceholderOf(element));
    // A list of options explains itself.
    if (shown || role === "listbox") return { name: shown, guessed: false };
    const name = getComputedStyle(element).cursor?.endsWith("resize")
      ? "resize"
      : nameHintOf(element, role !== "textbox" && role !== "searchbox");
    return { name, guessed: name !== "" };
  }

  /**
   * A rich editor has no placeholder attribute, and draws one before itself or its first paragraph.
   * @param {Element} element
   */
  function drawnPlaceholderOf(element) {
    if (!(element instanceof HTMLElement && element.isContentEditable)) return "";
    const drawn = [element, element.firstElementChild ?? element].map(
      (each) => parseGeneratedContent(getComputedStyle(each, "::before").content).text,
    );
    return maskText(drawn.find(Boolean) ?? "").trim();
  }

  /**
   * The text of a label that comes just before the field or its wrapper, and names no other visible one.
   * @param {Element} field
   */
  function labelBefore(field) {
    let at = /** @type {Element | null} */ (field);
    for (let steps = 0; at && steps < MAX_LABEL_DISTANCE; steps++, at = enclosingElement(at)) {
      let before = at.previousElementSibling;
      for (let skipped = 0; before && skipped < 4; skipped++, before = before.previousElementSibling) {
        if (before instanceof HTMLLabelElement) {
          const taken = before.control && isPerceived(before.control);
          return taken
            ? ""
            : contentsOf(before, undefined, true).lines.join(" ").slice(0, MAX_LABEL_LENGTH).toWellFormed();
        }
        if (!isPerceived(before)) continue;
        if (FORM_FIELD_TAGS.has(tagOf(before)) || contentsOf(before, undefined, true).controls.length > 0)
          return "";
      }
      if (before) break;
    }
    return "";
  }

  /** @param {Element} element */
  function isPerceived(element) {
    const { width, height } = Element.prototype.getBoundingClientRect.call(element);
    return width > 1 && height > 1 && resolveVisibility(element)?.visible;
  }

  /**
   * The choice that a custom combobox displays: its own text, or the text that shares a frame with its input.
   * @param {Element} combobox
   */
  function shownChoiceOf(combobox) {
    if (tagOf(combobox) === "select" || isSecretField(combobox)) return "";
    const frame = tagOf(combobox) === "input" ? frameAround(combobox) : combobox;
    return frame ? contentsOf(frame, undefined, true).lines.join(" ") : "";
  }

  /** @param {Element} input */
  function frameAround(input) {
    const isFramed = (/** @type {Element} */ each) =>
      Number.parseFloat(getComputedStyle(each).borderBottomWidth) > 0;
    const parent = enclosingElement(input);
    if (!parent || isFramed(input) || !isFramed(parent)) return null;
    const { height } = Element.prototype.getBoundingClientRect.call(parent);
    const isTight = height < input.getBoundingClientRect().height * 3;
    return isTight && !Element.prototype.querySelector.call(parent, "label") && tagOf(parent) !== "label"
      ? parent
      : null;
  }

  /**
   * Whether an icon of a tick is drawn in it. Menus show and hide one, and often set no state.
   * @param {Element} element
   */
  function showsTick(element) {
    if (!hasMoreElementsThan(element, 0) || hasMoreElementsThan(element, MAX_TICKED_ELEMENTS)) return false;
    return [...Element.prototype.getElementsByTagName.call(element, "*")].some(
      (icon) =>
        ICON_TAGS.has(tagOf(icon)) &&
        TICK_CLASS.test(attrOf(icon, "class") ?? "") &&
        !icon.textContent?.trim() &&
        (tagOf(icon) === "svg" || !icon.firstElementChild) &&
        isPerceived(icon),
    );
  }

  /**
   * A page that draws its own menu may keep the value in a select that nobody sees.
   * @param {Element} field
   * @returns {Element} the combobox that stands for it, or else the field
   */
  function standInFor(field) {
    if (!(field instanceof HTMLSelectElement) || field.getBoundingClientRect().width > 1) return field;
    const selector = "[role=combobox]:not(select)";
    const beside = field.nextElementSibling;
    const drawn = beside?.querySelector("select")
      ? null
      : beside?.matches(selector)
        ? beside
        : beside?.querySelector(selector);
    return field.closest(selector) ?? drawn ?? field;
  }

  module.exports = { fallbackNameOf, showsTick, shownChoiceOf, standInFor };
});
