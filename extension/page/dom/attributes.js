"use strict";
// Reads attributes whose values have a structure: lists, keywords and links.

relayd.define("dom/attributes.js", ({ require, module }) => {
  const { attributeNamesOf, attrOf } = require("./nodes.js");

  const MAX_TOKEN_LIST_UNITS = 2048;
  const SEMANTIC_ATTRIBUTE = /^(aria-|on|role$|inert$|tabindex$|draggable$|contenteditable$)/;

  /**
   * @param {Element} element
   * @param {string} name of an attribute whose value is a list
   * @returns {string[]}
   */
  function attributeTokens(element, name) {
    return attrOf(element, name)?.slice(0, MAX_TOKEN_LIST_UNITS).match(/\S+/g) ?? [];
  }

  /**
   * The value of an enumerated attribute, or "".
   * @param {Element} element
   * @param {string} name
   */
  function keywordOf(element, name) {
    return attrOf(element, name)?.slice(0, 40).trim().toLowerCase() ?? "";
  }

  /** @param {Element} element */
  function hrefOf(element) {
    return attrOf(element, "href") ?? attrOf(element, "xlink:href");
  }

  /**
   * Whether no attribute gives it a role, a state or a handler. One question about that is cheaper than ten.
   * @param {Element} element
   */
  function isPlain(element) {
    for (const name of attributeNamesOf(element)) {
      if (SEMANTIC_ATTRIBUTE.test(name)) return false;
    }
    return true;
  }

  module.exports = { attributeTokens, hrefOf, isPlain, keywordOf, MAX_TOKEN_LIST_UNITS };
});
