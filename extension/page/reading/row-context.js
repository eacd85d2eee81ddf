"use strict";
// Lists reuse their rows: the same Delete button can stand for another record a moment later. So a ref
// also remembers the words of the row that it was in.

/**
 * @typedef {{node: Node, text: string}} RowWord
 * @typedef {Map<Element, RowWord[]>} RowCache Lasts while the page cannot change.
 * @typedef {Map<Element, Map<string, Set<string>>>} LookalikeCache The wording of the controls in each row's neighbours, by tag.
 * @typedef {{row: Element, declared: boolean, words: string[]}} RowContext
 */

relayd.define("reading/row-context.js", ({ require, module }) => {
  const {
    attrOf,
    firstChildOf,
    hasMoreElementsThan,
    isElementNode,
    isTextNode,
    nextSiblingOf,
    parentOf,
    tagOf,
  } = require("../dom/nodes.js");

  const ROW_TAGS = new Set(["tr", "li", "article", "dialog"]);
  const ROW_ROLES = new Set(["row", "listitem", "option", "treeitem", "article", "dialog", "alertdialog"]);
  const WORDLESS_TAGS = new Set(["button", "textarea", "select", "script", "style", "svg"]);
  const MAX_ROW_DISTANCE = 8;
  const MAX_ROW_WORDS = 8;
  const MAX_ROW_NODES = 120;

  /** @param {Element} element */
  function isDeclaredRow(element) {
    return ROW_TAGS.has(tagOf(element)) || ROW_ROLES.has(attrOf(element, "role") ?? "");
  }

  /** @param {Element} element */
  function lookalikeNeighbours(element) {
    const tag = tagOf(element);
    const classes = attrOf(element, "class")?.split(" ")[0];
    if (tag === "td" || tag === "th" || tag === "form") return [];
    return [element.previousElementSibling, element.nextElementSibling].filter(
      /** @returns {other is Element} */
      (other) => other !== null && tagOf(other) === tag && attrOf(other, "class")?.split(" ")[0] === classes,
    );
  }

  /**
   * The row's key and first pieces of text, less what buttons say and what is typed.
   * @param {Element} row
   */
  function wordsOfRow(row) {
    const key = attrOf(row, "data-id") ?? attrOf(row, "data-key");
    /** @type {RowWord[]} */
    const words = key ? [{ node: row, text: key.slice(0, 80) }] : [];
    const pending = [firstChildOf(row)];
    for (
      let visited = 0;
      pending.length > 0 && visited < MAX_ROW_NODES && words.length < MAX_ROW_WORDS;
      visited++
    ) {
      const node = pending.pop();
      if (!node) continue;
      pending.push(nextSiblingOf(node));
      if (isTextNode(node)) {
        const text = node.data.slice(0, 400).trim().slice(0, 80);
        if (text) words.push({ node, text });
      } else if (
        isElementNode(node) &&
        !WORDLESS_TAGS.has(tagOf(node)) &&
        attrOf(node, "contenteditable") === null
      ) {
        pending.push(firstChildOf(node));
      }
    }
    return words;
  }

  /**
   * @param {Element} element
   * @param {RowCache} cache
   * @param {Element} [knownRow] It stays a row when its neighbours have gone.
   * @returns {RowContext | null}
   */
  function rowContextOf(element, cache, knownRow) {
    let at = /** @type {Node | null} */ (element);
    for (let distance = 0; distance < MAX_ROW_DISTANCE; distance++) {
      const parent = at && parentOf(at);
      at = parent instanceof ShadowRoot ? parent.host : parent;
      if (!at || !isElementNode(at)) break;
      const row = at;
      const declared = isDeclaredRow(row);
      if (!cache.has(row) || (row === knownRow && cache.get(row)?.length === 0)) {
        const isRow = declared || row === knownRow || lookalikeNeighbours(row).length > 0;
        cache.set(row, isRow ? wordsOfRow(row) : []);
      }
      const around = cache.get(row)?.filter(({ node }) => !Node.prototype.contains.call(element, node)) ?? [];
      if (around.length > 0) return { row, declared, words: around.map(({ text }) => text) };
    }
    return null;
  }

  /**
   * Whether a row beside this one has a control that reads the same. It is asked for every ref, so it
   * compares text and computes no names.
   * @param {Element} element
   * @param {Element} row
   * @param {LookalikeCache} cache
   */
  function hasLookalikeBeside(element, row, cache) {
    const wording = (/** @type {Element} */ each) => attrOf(each, "aria-label") ?? each.textContent;
    const tag = tagOf(element);
    const known = cache.get(row) ?? new Map();
    cache.set(row, known);
    if (!known.has(tag)) {
      const beside = lookalikeNeighbours(row)
        .filter((other) => !hasMoreElementsThan(other, MAX_ROW_NODES))
        .flatMap((other) => [...other.querySelectorAll(CSS.escape(tag))]);
      known.set(tag, new Set(beside.map(wording)));
    }
    return known.get(tag).size > 0 && known.get(tag).has(wording(element));
  }

  /**
   * Words may be added to a row, as an error message is. Words that have gone matter where they were all
   * that told this control from its neighbours.
   * @param {string[]} before
   * @param {RowContext | null} now
   * @param {(row: Element) => boolean} hasLookalike
   */
  function isSameRow(before, now, hasLookalike) {
    const kept = (/** @type {string} */ word) => now?.words.includes(word);
    if (before.every(kept)) return true;
    if (!now) return true;
    if (now.declared && !kept(before[0])) return false;
    const { previousElementSibling, nextElementSibling } = now.row;
    return ![previousElementSibling, nextElementSibling].some((other) => other && hasLookalike(other));
  }

  module.exports = {
    hasLookalikeBeside,
    isDeclaredRow,
    isSameRow,
    lookalikeNeighbours,
    rowContextOf,
    wordsOfRow,
  };
});
