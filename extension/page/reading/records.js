"use strict";
// Tells text that was edited from an element that now stands for another record. An edit leaves most of a
// row and its neighbours as they were, and reuse does not.

/** @import { RowCache } from "./row-context.js" */

/**
 * @typedef {{words: string[], beside: string[][]}} RowRecord A row's words, and those of its neighbours.
 * @typedef {{own: string, beside: string[]}} Series The text of an element, and of those like it on either side.
 */

relayd.define("reading/records.js", ({ require, module }) => {
  const { attrOf, hasMoreElementsThan, tagOf } = require("../dom/nodes.js");
  const { enclosingElement } = require("../dom/tree.js");
  const { isDeclaredRow, lookalikeNeighbours, wordsOfRow } = require("./row-context.js");

  const MAX_WRAPPERS = 3;
  const MAX_SERIES_ELEMENTS = 20;
  // With this many of its own words left, a row may lose even its first.
  const AMPLE_WORDS = 3;

  /** @type {WeakMap<RowCache, Map<Element, string[]>>} */
  const wordCaches = new WeakMap();

  /** A notebook's count of runs, such as "In [2]:". */
  const isPrompt = (word = "") => /^\D{0,4}\[[\s\d*]*\]:$/.test(word);

  /** @param {string} word a prompt, or a sign such as "•", names no record */
  const isMark = (word) => isPrompt(word) || !/[\p{L}\p{N}]/u.test(word);

  /** @param {string} word */
  const hasLetters = (word) => /\p{L}/u.test(word);

  /** @param {Element} row */
  function neighboursOf(row) {
    if (!isDeclaredRow(row)) return lookalikeNeighbours(row);
    const beside = [row.previousElementSibling, row.nextElementSibling];
    return /** @type {Element[]} */ (beside.filter((other) => other && tagOf(other) === tagOf(row)));
  }

  /**
   * @param {Element} row
   * @param {RowCache} rows
   * @returns {RowRecord}
   */
  function recordOf(row, rows) {
    const cache = wordCaches.get(rows) ?? new Map();
    wordCaches.set(rows, cache);
    const wordsOf = (/** @type {Element} */ each) => {
      if (!cache.has(each)) {
        const words = rows.get(each)?.length ? rows.get(each) : wordsOfRow(each);
        cache.set(
          each,
          words?.map(({ text }) => text),
        );
      }
      return cache.get(each);
    };
    return { words: wordsOf(row), beside: neighboursOf(row).map(wordsOf) };
  }

  /**
   * The words that tell a row from its neighbours.
   * @param {RowRecord} record
   */
  function ownWordsOf({ words, beside }) {
    return words.filter((word) => !isMark(word) && !beside.some((other) => other.includes(word)));
  }

  /**
   * @param {RowRecord} before
   * @param {RowRecord} now
   */
  function isSameRecord(before, now) {
    const own = ownWordsOf(before);
    const lost = own.filter((word) => !now.words.includes(word));
    const kept = own.length - lost.length;
    // A row may begin with its position, so its name runs to its first word with letters.
    const name = own.slice(0, own.findIndex(hasLetters) + 1);
    const keepsName = name.length > 0 && !name.some((word) => lost.includes(word));
    const stays = (/** @type {string[]} */ words) => {
      const first = ownWordsOf({ words, beside: [before.words] }).find(hasLetters);
      return !first || now.beside.some((other) => other.includes(first));
    };
    const moved = now.beside.some((other) => lost.length > 0 && own.every((word) => other.includes(word)));
    const isEdit = keepsName ? lost.length <= kept : lost.length === 1 && kept >= AMPLE_WORDS;
    return isEdit && !moved && (kept >= AMPLE_WORDS || lost.length === 0 || before.beside.every(stays));
  }

  /** @param {Element} element */
  function outermostWrapper(element) {
    let item = element;
    for (let count = 0; count < MAX_WRAPPERS && !isDeclaredRow(item); count++) {
      const parent = enclosingElement(item);
      if (!parent || item.previousElementSibling || item.nextElementSibling) break;
      item = parent;
    }
    return item;
  }

  /** @param {Element} item */
  function wordingOf(item) {
    if (hasMoreElementsThan(item, MAX_SERIES_ELEMENTS)) return "";
    return (attrOf(item, "aria-label") ?? item.textContent ?? "").slice(0, 80);
  }

  /**
   * @param {Element} element
   * @returns {Series | undefined} undefined for an element that is one of a kind
   */
  function seriesOf(element) {
    const item = outermostWrapper(element);
    const beside = neighboursOf(item);
    return beside.length > 0 ? { own: wordingOf(item), beside: beside.map(wordingOf) } : undefined;
  }

  /**
   * Whether a new name is only a new label, where the name is all that could identify a record.
   * @param {Element} element
   * @param {boolean} isCommand
   * @param {Series | undefined} before
   */
  function isRelabelled(element, isCommand, before) {
    const item = outermostWrapper(element);
    if (!isCommand && isDeclaredRow(item)) return false;
    if (!before) return true;
    const now = seriesOf(element) ?? { own: wordingOf(item), beside: [] };
    const shapeOf = (/** @type {string} */ text) => text.replace(/\d+/g, "0");
    // A virtual list may reuse one item and move it, with no change to the markup beside it.
    const { position, transform } = getComputedStyle(item);
    if (position === "absolute" || transform?.startsWith("matrix(1, 0, 0, 1,")) return false;
    if (before.beside.some((other) => other !== before.own && shapeOf(other) === shapeOf(before.own)))
      return false;
    // Among buttons that read the same, such as Follow, one may come to read as its neighbour does.
    const isShifted = !before.beside.includes(before.own) && now.beside.includes(before.own);
    return !isShifted && before.beside.some((other) => now.beside.includes(other));
  }

  module.exports = {
    hasLetters,
    isMark,
    isPrompt,
    isRelabelled,
    isSameRecord,
    ownWordsOf,
    recordOf,
    seriesOf,
  };
});
