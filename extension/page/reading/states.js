"use strict";
// The states and the value of an element. A native state wins over its ARIA attribute (ARIA 8.5).

relayd.define("reading/states.js", ({ require, module }) => {
  const { isPlain, keywordOf } = require("../dom/attributes.js");
  const { attrOf, hasAnyAttribute, parentOf, tagOf } = require("../dom/nodes.js");
  const { wordSet } = require("../dom/strings.js");
  const { isOrIsWithin } = require("../dom/tree.js");
  const { maskedValueOf, maskText } = require("../masking/masked-text.js");
  const { enteredText, isSecretField, isSecretOption } = require("../masking/secrets.js");
  const { CONTROL_ROLES } = require("./roles.js");

  const CHECKABLE_ROLES = wordSet("checkbox radio switch menuitemcheckbox menuitemradio option treeitem");
  const RANGE_ROLES = wordSet("slider spinbutton progressbar meter scrollbar");
  const TEXT_ENTRY_ROLES = wordSet("textbox searchbox combobox spinbutton");
  const FORM_FIELD_TAGS = wordSet("input select textarea");
  const VALUELESS_INPUT_TYPES = wordSet("button checkbox hidden image radio reset submit");
  const FORMATTED_INPUT_TYPES = wordSet("password file date time datetime-local month week color");
  const DISABLEABLE_TAGS = wordSet("button fieldset input optgroup option select textarea");

  /**
   * @param {Element} element
   * @param {string} role
   * @returns {string[] | undefined}
   */
  function statesOf(element, role) {
    const isControl = CONTROL_ROLES.has(role);
    if (!isControl && role !== "heading" && !hasAnyAttribute(element)) return undefined;
    const tag = tagOf(element);
    if (tag === "a" && isPlain(element) && role === "link")
      return isInDisabledRegion(element) ? ["disabled"] : undefined;
    const isField = FORM_FIELD_TAGS.has(tag);
    /** @param {string} name */
    const aria = (name) => keywordOf(element, `aria-${name}`);
    /** @param {string} name */
    const affirmed = (name) => !["", "false", "undefined"].includes(aria(name));
    /** @param {string} name */
    const native = (name) => isField && attrOf(element, name) !== null;

    // Only controls inherit "disabled", or all the text in a disabled panel would repeat it.
    const disabled =
      isControl || DISABLEABLE_TAGS.has(tag) ? isDisabled(element) : aria("disabled") === "true";
    const states = [
      toggleState(checkedKeyword(element, role), "checked"),
      (element instanceof HTMLOptionElement
        ? element.selected && !isSecretOption(element)
        : aria("selected") === "true") && "selected",
      role === "button" && toggleState(aria("pressed"), "pressed"),
      expansionState(element),
      disabled && "disabled",
      ((native("readonly") && TEXT_ENTRY_ROLES.has(role)) || aria("readonly") === "true") && "readonly",
      (native("required") || aria("required") === "true") && "required",
      (affirmed("invalid") || (isField && element.matches(":user-invalid"))) && "invalid",
      affirmed("current") && "current",
      (native("multiple") || aria("multiselectable") === "true") && "multiple",
      /^(ascending|descending|other)$/.test(aria("sort")) && `sorted=${aria("sort")}`,
      Number(aria("rowcount")) > 0 && `rows=${Number(aria("rowcount"))}`,
      role === "heading" && `level=${headingLevel(element)}`,
      element instanceof HTMLInputElement &&
        FORMATTED_INPUT_TYPES.has(element.type) &&
        `type=${element.type}`,
      isSecretField(element) && enteredText(element) !== "" && "filled",
    ].filter((state) => typeof state === "string");
    return states.length > 0 ? states : undefined;
  }

  /**
   * @param {string} keyword an ARIA tristate
   * @param {string} whenOn
   */
  function toggleState(keyword, whenOn) {
    return keyword === "true" ? whenOn : keyword === "mixed" && "mixed";
  }

  /**
   * @param {Element} element
   * @param {string} role
   */
  function checkedKeyword(element, role) {
    if (element instanceof HTMLInputElement && (element.type === "checkbox" || element.type === "radio")) {
      return element.type === "checkbox" && element.indeterminate ? "mixed" : String(element.checked);
    }
    return CHECKABLE_ROLES.has(role) ? keywordOf(element, "aria-checked") : "";
  }

  /** @param {Element} element */
  function expansionState(element) {
    const details = tagOf(element) === "summary" && parentOf(element);
    const open =
      details instanceof HTMLDetailsElement ? `${details.open}` : keywordOf(element, "aria-expanded");
    return open === "true" ? "expanded" : open === "false" && "collapsed";
  }

  /** @param {Element} element */
  function headingLevel(element) {
    const declared = Number.parseInt(keywordOf(element, "aria-level"), 10);
    return declared > 0 ? declared : Number(/^h([1-6])$/.exec(tagOf(element))?.[1] ?? 2);
  }

  /** @param {Element} element */
  function isDisabled(element) {
    return Element.prototype.matches.call(element, ":disabled") || isInDisabledRegion(element);
  }

  /** @param {Element} element */
  function isInDisabledRegion(element) {
    const mayBe =
      Element.prototype.closest.call(element, "[aria-disabled]") ||
      Node.prototype.getRootNode.call(element) !== document;
    return Boolean(mayBe) && isOrIsWithin(element, (outer) => keywordOf(outer, "aria-disabled") === "true");
  }

  /**
   * The whole value of a field or a range. Secrets have no value, and an editor's text is its content.
   * @param {Element} element
   * @param {string} role
   * @returns {string | undefined}
   */
  function currentValueOf(element, role) {
    if (isSecretField(element)) return undefined;
    if (!RANGE_ROLES.has(role)) return nativeValueOf(element) || undefined;
    const text = attrOf(element, "aria-valuetext");
    return text || nativeValueOf(element) || attrOf(element, "aria-valuenow") || undefined;
  }

  /** @param {Element} element */
  function nativeValueOf(element) {
    if (element instanceof HTMLInputElement) {
      if (element.type === "file") return Array.from(element.files ?? [], (file) => file.name).join(", ");
      return VALUELESS_INPUT_TYPES.has(element.type) ? "" : maskedValueOf(element, element.value);
    }
    if (element instanceof HTMLTextAreaElement) return maskedValueOf(element, element.value);
    if (element instanceof HTMLSelectElement) {
      return Array.from(element.selectedOptions, (option) => option.label).join(", ");
    }
    const tag = tagOf(element);
    // A progress bar without the attribute is indeterminate, though its property reads 0.
    if ((tag !== "progress" && tag !== "meter") || attrOf(element, "value") === null) return "";
    return String(/** @type {HTMLProgressElement} */ (element).value ?? "");
  }

  /**
   * What the browser says of a field that it has refused, or "".
   * @param {Element} element
   */
  function validationMessageOf(element) {
    if (!FORM_FIELD_TAGS.has(tagOf(element))) return "";
    const { validity, validationMessage } = /** @type {HTMLInputElement} */ (element);
    if (!validationMessage || !element.matches(":user-invalid")) return "";
    // A message may quote the value, or give its length.
    return isSecretField(element) && !validity.valueMissing ? "" : maskText(validationMessage);
  }

  module.exports = {
    checkedKeyword,
    currentValueOf,
    FORM_FIELD_TAGS,
    isDisabled,
    RANGE_ROLES,
    statesOf,
    TEXT_ENTRY_ROLES,
    validationMessageOf,
  };
});
