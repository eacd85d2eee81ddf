"use strict";
// Answers questions about one selector or element.

/** @import { Where } from "../reading/targets.js" */

relayd.define("features/query.js", ({ require, module }) => {
  const { keyInputOf, surfaceOf } = require("../dom/editor-surfaces.js");
  const { drawnTextOf, takeCopiedText } = require("../reading/editor-lines.js");
  const { boxOf } = require("../dom/geometry.js");
  const { flatContains, openModal } = require("../dom/tree.js");
  const { clampUtf8Bytes } = require("../dom/utf8.js");
  const { resolveVisibility } = require("../dom/visibility.js");
  const { maskedTextOf } = require("../masking/masked-text.js");
  const { nameOf } = require("../reading/names.js");
  const { itemFor } = require("../reading/outline.js");
  const { likelyReplacement, wireNode } = require("../reading/refs.js");
  const { roleOf } = require("../reading/roles.js");
  const { currentValueOf } = require("../reading/states.js");
  const { allMatches, targetOf } = require("../reading/targets.js");
  const { editorText, isEditor } = require("../input/fields.js");
  const { collectVisibleTextCapped } = require("./capture-text.js");

  /** @param {Where} where */
  function queryElement(where) {
    const matches = where.selector === undefined ? [targetOf(where)] : allMatches(where.selector);
    const [element] = matches;
    if (!element) return { count: 0 };
    const item = itemFor(element);
    const { x, y, width, height } = boxOf(element);
    const modal = openModal();
    const perceived =
      Boolean(resolveVisibility(element)?.visible) && (!modal || flatContains(modal, element));
    const value = wholeValueOf(surfaceOf(element) ?? element, item.role);
    return {
      count: matches.length,
      node: wireNode(item),
      visible: perceived && width > 0 && height > 0,
      role: roleOf(element) || "generic",
      name: nameOf(element, roleOf(element)),
      text: collectVisibleTextCapped(element, 8192).value,
      value: value && clampUtf8Bytes(value, 65_536).value,
      box: { x, y, width, height },
    };
  }

  /**
   * @param {Element} element
   * @param {string} role
   */
  function wholeValueOf(element, role) {
    const copied = takeCopiedText(element);
    if (copied !== undefined) return copied;
    if (keyInputOf(element)) return drawnTextOf(element).text;
    return isEditor(element) ? editorText(element, maskedTextOf) : currentValueOf(element, role);
  }

  /** @param {{where: Where}} input */
  function checkTarget({ where }) {
    targetOf(where);
  }

  /** @param {{selector: string}} input */
  function countMatches({ selector }) {
    return allMatches(selector).length;
  }

  /** @param {{selector: string}} input */
  function anyVisible({ selector }) {
    return allMatches(selector).some((element) => resolveVisibility(element)?.visible);
  }

  /** @param {{role: string, name: string}} identity of an element in an earlier document */
  function suggest(identity) {
    const likely = likelyReplacement(identity);
    return likely && wireNode(likely);
  }

  module.exports = { anyVisible, checkTarget, countMatches, queryElement, suggest };
});
