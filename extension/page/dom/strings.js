"use strict";
// Splits, shortens and normalizes strings.

relayd.define("dom/strings.js", ({ module }) => {
  /** @param {string} words separated by single spaces */
  function wordSet(words) {
    return new Set(words.split(" "));
  }

  /** @param {string} text */
  function withoutWhiteSpace(text) {
    return text.replace(/\s+/g, "");
  }

  /** @param {string} text */
  function normalizeForSearch(text) {
    return withoutWhiteSpace(text).normalize("NFKC").toLowerCase();
  }

  /**
   * Cuts long text after a space where it can, and never inside a character.
   * @param {string} text
   * @param {number} length
   */
  function splitText(text, length) {
    const pieces = [];
    let start = 0;
    while (text.length - start > length) {
      const piece = text.slice(start, start + length);
      const space = Math.max(piece.lastIndexOf(" "), piece.lastIndexOf("\n"));
      const end = space > length / 2 ? space + 1 : length - (/[\ud800-\udbff]$/.test(piece) ? 1 : 0);
      pieces.push(piece.slice(0, end));
      start += end;
    }
    pieces.push(text.slice(start));
    return pieces;
  }

  /**
   * @param {string} text
   * @param {number} length
   */
  function clipText(text, length) {
    return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
  }

  module.exports = { clipText, normalizeForSearch, splitText, withoutWhiteSpace, wordSet };
});
