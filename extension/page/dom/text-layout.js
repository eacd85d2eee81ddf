"use strict";
// Decides which elements render their text, and what separates it from the text around them.

/** @typedef {"none" | "word" | "cell" | "line"} TextGap */

relayd.define("dom/text-layout.js", ({ module }) => {
  // What is inside these is code, fallback content, or a definition that is drawn elsewhere.
  const TEXTLESS_TAGS = new Set([
    ..."script style noscript template iframe canvas video audio progress meter".split(" "),
    ..."defs symbol clipPath mask marker pattern".split(" "),
  ]);

  /**
   * @param {string} tag
   * @param {string} display
   * @returns {TextGap}
   */
  function gapAround(tag, display) {
    if (tag === "br") return "line";
    if (display === "table-cell") return "cell";
    if (display === "inline" || display === "contents" || display.startsWith("ruby")) return "none";
    // Inline boxes are buttons and menu items, apart from the spans that animate single letters.
    if (display.includes("inline") || display === "math") return tag === "span" ? "none" : "word";
    return "line";
  }

  module.exports = { gapAround, TEXTLESS_TAGS };
});
