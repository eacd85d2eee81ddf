"use strict";
// Extracts the text of ::before and ::after.

relayd.define("reading/generated-content.js", ({ require, module }) => {
  const { MAX_TOKEN_LIST_UNITS } = require("../dom/attributes.js");

  /**
   * Reads a computed `content`, in which the browser has already turned attr() into strings.
   * The private-use glyphs of icon fonts mean nothing as text, and are dropped.
   * @param {string} content
   */
  function parseGeneratedContent(content) {
    let text = "";
    let isAlternative = false;
    let nesting = 0;
    for (const token of content.slice(0, MAX_TOKEN_LIST_UNITS).match(/"(?:[^"\\]|\\.)*"?|[()/]/g) ?? []) {
      if (token === "(") nesting++;
      else if (token === ")") nesting--;
      else if (nesting > 0) continue;
      else if (token === "/") [text, isAlternative] = ["", true];
      else text += token.slice(1, -1);
    }
    // CSSOM escapes only control characters by number.
    text = text.replace(/\\(?:[\da-f]{1,6} ?|(.))/gi, (_escape, literal) => literal ?? " ");
    return { text: text.replace(/[\ue000-\uf8ff\u{f0000}-\u{10ffff}]/gu, ""), isAlternative };
  }

  module.exports = { parseGeneratedContent };
});
