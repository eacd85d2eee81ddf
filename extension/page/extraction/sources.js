"use strict";
// Finds the table or the list that extract reads, and finds it again on the next page.

/**
 * @typedef {object} Pattern What recognises a source in another document.
 * @property {string} path The kinds of its root and of the elements around that.
 * @property {number} ordinal Which of the elements with that path it is.
 * @property {ItemKind} [item] A table has none.
 *
 * @typedef {{tag: string, className: string, parent: string}} ItemKind
 * @typedef {{root: Element, item?: ItemKind}} Source
 */

relayd.define("extraction/sources.js", ({ require, module }) => {
  const { attributeTokens } = require("../dom/attributes.js");
  const { PageError } = require("../dom/errors.js");
  const { getterOf, selectIn, tagOf } = require("../dom/nodes.js");
  const { allRoots, enclosingElement, MAX_SHADOW_SEARCH, pageRoot } = require("../dom/tree.js");
  const { roleOf } = require("../reading/roles.js");
  const { VisibleWalk } = require("../reading/visible-walk.js");

  const TABLE_ROLE = /^(table|grid|treegrid)$/;
  const ITEM_ROLE = /^(listitem|article|option|treeitem)$/;
  const MARGINAL_ROLE = /^(navigation|banner|contentinfo|complementary|menu|menubar|tablist)$/;
  const textContentOf = getterOf(Node.prototype, "textContent");

  /** @param {Element} element */
  const classesOf = (element) => attributeTokens(element, "class");
  /** @param {Element | null} element */
  const kindOf = (element) => (element ? `${tagOf(element)}.${classesOf(element)[0] ?? ""}` : "");

  /**
   * @param {Element} element
   * @param {ItemKind} item
   */
  function isItem(element, { tag, className, parent }) {
    if (tagOf(element) !== tag || (className && !classesOf(element).includes(className))) return false;
    return kindOf(enclosingElement(element)) === parent;
  }

  /** @param {Element} element a table without headers that contains tables only lays a page out */
  function isDataTable(element) {
    if (!TABLE_ROLE.test(roleOf(element))) return false;
    return !element.querySelector("table") || element.querySelector(":scope > * > tr > th") !== null;
  }

  /**
   * Some pages keep a header in view by giving it a table of its own.
   * @param {Element} table
   */
  function withItsHeader(table) {
    if (tagOf(table) !== "table") return table;
    for (let at = table.parentElement, steps = 0; at && steps < 4; at = at.parentElement, steps++) {
      const [head, body, other] = at.getElementsByTagName("table");
      if (body && !other && head.rows.length > 0 && !head.querySelector("td") && !body.tHead) return at;
    }
    return table;
  }

  /**
   * @template T
   * @param {T[]} values
   * @returns {[T, number]} the commonest one, and its count
   */
  function commonest(values) {
    const groups = [...Map.groupBy(values, (value) => value)];
    const [value, { length }] = groups.reduce((a, b) => (b[1].length > a[1].length ? b : a));
    return [value, length];
  }

  /**
   * @typedef {object} Box An element with visible text.
   * @property {Element} element
   * @property {number} size Of its text.
   * @property {number} texts How many pieces that has.
   * @property {number} weight Low in a page's margins.
   * @property {Box[]} children
   * @property {boolean} [hasTable]
   * @property {{item: ItemKind, boxes: Box[]}} [list] Its children that are alike.
   */

  /** @param {Box} box */
  function listIn({ element, children }) {
    const [tag] = commonest(children.map((child) => tagOf(child.element)));
    const alike = children.filter((child) => tagOf(child.element) === tag);
    const declared = ITEM_ROLE.test(roleOf(alike[0].element));
    const [shared, count] = commonest(["", ...alike.flatMap((child) => classesOf(child.element))]);
    const className = !declared && count > alike.length * 0.7 ? shared : "";
    const item = { tag, className, parent: kindOf(element) };
    const boxes = alike.filter((child) => isItem(child.element, item));
    return boxes.length > 1 || declared ? { item, boxes } : undefined;
  }

  /**
   * Cards are often wrapped in a box for each line of the layout.
   * @param {Box} box
   */
  function listAcrossLines({ children }) {
    const item = children[0].list?.item;
    const boxes = children.flatMap((line) => line.children);
    const fits = item && boxes.every(({ element, texts }) => texts > 1 && isItem(element, item));
    return fits && children.length > 1 ? { item, boxes } : undefined;
  }

  /**
   * The table or list with the most text in rows of a like size. Tables count triple.
   * @param {Element} [target]
   * @returns {Source}
   */
  function findSource(target) {
    const isPart = target && /^(rowgroup|row|columnheader)$/.test(roleOf(target));
    const scope = (isPart && target.closest("table, [role=table], [role$=grid]")) || target;
    if (scope && TABLE_ROLE.test(roleOf(scope))) return { root: withItsHeader(scope) };
    /** @type {Source | undefined} */
    let best;
    let bestScore = 0;
    /** @type {(source: Source, score: number) => void} */
    const offer = (source, score) => {
      if (score > bestScore) [best, bestScore] = [source, score];
    };
    /** @type {Box[]} */
    const open = [];
    new VisibleWalk(scope ?? pageRoot(), {
      enter(element, _, { visible }) {
        const marginal = open.length > 0 && MARGINAL_ROLE.test(roleOf(element));
        const weight = marginal ? 0.02 : (open.at(-1)?.weight ?? 1);
        const hasTable = visible && isDataTable(element);
        const size = hasTable ? (textContentOf(element) ?? "").replace(/\s+/g, " ").length + 1 : 0;
        if (hasTable) offer({ root: withItsHeader(element) }, 3 * size * weight);
        open.push({ element, size, texts: 0, weight, children: [], hasTable });
        return !hasTable;
      },
      text(text) {
        const [box, { length }] = [open[open.length - 1], text.trim()];
        box.size += length;
        box.texts += Math.sign(length);
      },
      leave() {
        const box = /** @type {Box} */ (open.pop());
        const outer = open.at(-1);
        if (box.children.length > 0) box.list = listAcrossLines(box) ?? listIn(box);
        if (box.list && !box.hasTable) {
          const { item, boxes } = box.list;
          const sizes = boxes.map(({ size }) => size).sort((a, b) => a - b);
          const isProse = /^(p|h\d|span|b|i|em|strong|code|section)$/.test(item.tag) && !item.className;
          const factor = (isProse ? 0.02 : 1) * Math.min(1, sizes.length / 5) * (scope && !outer ? 4 : 1);
          const score = sizes.length * sizes[(sizes.length - 1) >> 1] * box.weight * factor;
          offer({ root: scope ?? box.element, item }, score);
        }
        if (!outer || box.size === 0) return;
        outer.size += box.size;
        outer.texts += box.texts;
        outer.hasTable ||= box.hasTable;
        outer.children.push(box);
      },
    }).run(() => false);
    if (best) return best;
    const cause = `${target ? "The target" : "The page"} shows no table and no list.`;
    throw new PageError("no_match", cause, "Name the element around the rows, or use `read_page`.");
  }

  /** @param {Element} element */
  function pathOf(element) {
    const parent = enclosingElement(element);
    return [element, parent, parent && enclosingElement(parent)].map(kindOf).join(" ");
  }

  /** @param {string} path */
  function elementsAt(path) {
    const tag = CSS.escape(path.slice(0, path.indexOf(".")));
    const all = allRoots(MAX_SHADOW_SEARCH).flatMap((root) => [...selectIn(root, tag)]);
    return all.filter((element) => pathOf(element) === path);
  }

  /**
   * @param {Source} source
   * @returns {Pattern}
   */
  function patternOf({ root, item }) {
    const path = pathOf(root);
    return { path, ordinal: elementsAt(path).indexOf(root), item };
  }

  /**
   * @param {Pattern} pattern
   * @returns {Source | undefined}
   */
  function sourceLike({ path, ordinal, item }) {
    const root = elementsAt(path)[ordinal];
    return root && { root, item };
  }

  module.exports = { classesOf, findSource, isItem, kindOf, patternOf, sourceLike };
});
