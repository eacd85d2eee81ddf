"use strict";
// Reads the rows that a table or a list has drawn at the moment.

/** @import { Visibility } from "../dom/visibility.js" */
/** @import { Visitor } from "../reading/visible-walk.js" */
/** @import { Source } from "./sources.js" */

/**
 * @typedef {object} Cell A table's cell, or a card's field.
 * @property {Element} element
 * @property {string} text
 * @property {string} link
 * @property {boolean} [heads] It is marked up as a header.
 * @property {boolean} [hasField]
 * @property {number} [column] Where the page says that it belongs.
 * @property {string} [key] What a field has in common with its like in other cards.
 * @property {string} [standIn] An image's name or a control's state, for a cell without text.
 *
 * @typedef {object} Row
 * @property {Element} element
 * @property {Element | null} group Its parent, which a row forgets when the page draws anew.
 * @property {Cell[]} cells
 * @property {number} index As the page declares it, or 0.
 * @property {boolean} placed Its place in the document says nothing of its place on the screen.
 * @property {boolean} pinned It stays in view while the others scroll.
 * @property {number} top
 * @property {number} left
 * @property {number} height
 */

relayd.define("extraction/drawn-rows.js", ({ require, module }) => {
  const { keywordOf } = require("../dom/attributes.js");
  const { boxOf } = require("../dom/geometry.js");
  const { attrOf, firstChildOf, isTextNode, nextSiblingOf } = require("../dom/nodes.js");
  const { gapAround } = require("../dom/text-layout.js");
  const { maskAddresses } = require("../masking/addresses.js");
  const { maskCopies } = require("../masking/masked-text.js");
  const { isSecretField } = require("../masking/secrets.js");
  const { nameOf } = require("../reading/names.js");
  const { roleOf } = require("../reading/roles.js");
  const { checkedKeyword, currentValueOf } = require("../reading/states.js");
  const { renderedText, VisibleWalk } = require("../reading/visible-walk.js");
  const { isItem, kindOf } = require("./sources.js");

  const CELL_ROLE = /^(cell|gridcell|columnheader|rowheader)$/;
  const BARE_FORMATTING = /^(b|i|u|em|strong|mark|span)\.$/;

  /** @type {(element: Element, name: string) => number} 0 if it is missing */
  const numberOf = (element, name) => Number.parseInt(attrOf(element, name) ?? "", 10) || 0;

  /** @param {Element} element */
  function hasOwnText(element) {
    for (let child = firstChildOf(element); child; child = nextSiblingOf(child)) {
      if (isTextNode(child) && /[\p{L}\p{N}\p{Sc}]/u.test(child.data)) return true;
    }
    return false;
  }

  /** @param {Element} link */
  function addressOf(link) {
    const href = attrOf(link, "href");
    const url = href === null ? null : URL.parse(href, document.baseURI);
    return url && /^(https?|mailto|tel):$/.test(url.protocol) ? maskAddresses(maskCopies(url.href)) : "";
  }

  /** @implements {Visitor} */
  class RowReader {
    /** @type {Row[]} */
    rows = [];
    /** @type {Row | undefined} */
    #row;
    /** @type {{cell?: Cell, gap: string, path: string, link: string, inText: boolean}[]} the open elements of the row */
    #open = [];
    #gap = "";

    /**
     * @param {Source} source
     * @param {Map<Element, Row>} known rows that need not be read again
     */
    constructor(source, known) {
      this.source = source;
      this.known = known;
    }

    /**
     * @param {Element} element
     * @param {string} tag
     * @param {Visibility} visibility
     */
    enter(element, tag, visibility) {
      const { item, root } = this.source;
      const outer = this.#open.at(-1);
      if (!outer) {
        const isRow = item ? isItem(element, item) : tag === "tr" || keywordOf(element, "role") === "row";
        if (!isRow || element === root) return true;
        if (!this.#beginRow(element, visibility)) return false;
      }
      const layout = gapAround(tag, visibility.display);
      const gap = layout === "line" ? "\n" : layout === "none" ? "" : " ";
      const open = { path: "", link: "", inText: false, ...outer, gap };
      this.#open.push(open);
      this.#separate(gap);
      if (tag === "a" && visibility.visible) open.link = addressOf(element);
      if (item) {
        const kind = outer ? kindOf(element) : "";
        const runsOn =
          outer?.inText && (tag === "br" || (gap !== "\n" && (outer.path !== "" || kind.endsWith("."))));
        if (!runsOn) {
          if (kind && !BARE_FORMATTING.test(kind)) open.path += ` ${kind}`;
          open.cell = this.#addCell({ element, text: "", link: "", key: open.path });
          open.inText = hasOwnText(element);
        }
      } else if (outer && !outer.cell) {
        const role = visibility.plain ? "" : keywordOf(element, "role");
        if (tag === "td" || tag === "th" || CELL_ROLE.test(role)) {
          const heads = role
            ? role === "columnheader"
            : tag === "th" && keywordOf(element, "scope") !== "row";
          const column = visibility.plain ? 0 : numberOf(element, "aria-colindex");
          open.cell = this.#addCell({ element, text: "", link: "", heads, column });
        }
      }
      if (open.cell && visibility.visible) this.#describe(open.cell, element, tag, visibility.plain);
      if (open.cell && (!item || tag === "a")) open.cell.link ||= open.link;
      return tag !== "select" && tag !== "textarea";
    }

    /**
     * @param {string} text
     * @param {Visibility} visibility
     */
    text(text, visibility) {
      const cell = this.#open.at(-1)?.cell;
      if (!cell) return;
      if (visibility.style.whiteSpaceCollapse !== "collapse") return this.#write(cell, text);
      const shown = renderedText(text, visibility);
      const words = shown.trim();
      if (/^\s/.test(shown)) this.#separate(" ");
      this.#write(cell, words);
      if (/\s$/.test(shown)) this.#separate(" ");
    }

    leave() {
      const open = this.#open.pop();
      if (open) this.#separate(open.gap);
      if (!open || this.#open.length > 0 || !this.#row) return;
      const row = this.#row;
      for (const cell of row.cells) cell.text = cell.text.trim() ? cell.text : (cell.standIn ?? "");
      if (this.source.item) row.cells = row.cells.filter(({ text, link }) => text || link);
      // A virtualised table stands in for the rows that it has not drawn with one that is empty.
      const isSpacer = row.cells.length < 2 && !row.cells[0]?.text && !row.index;
      if (!isSpacer) this.rows.push(row);
    }

    /**
     * @param {Element} element
     * @param {Visibility} visibility
     * @returns {boolean} whether its content is to be read
     */
    #beginRow(element, { style, display, plain, outer }) {
      const { top, left, height } = boxOf((display === "contents" && element.firstElementChild) || element);
      const known = this.known.get(element);
      const index = plain ? 0 : numberOf(element, "aria-rowindex") || numberOf(element, "aria-posinset");
      if (known?.index === index) {
        this.rows.push({ ...known, top, left, height });
        return false;
      }
      const { position } = style;
      const placed = position === "absolute" || style.transform !== "none";
      const pinned = position === "sticky" || outer?.display === "table-footer-group";
      this.#row = {
        element,
        group: element.parentElement,
        cells: [],
        index,
        placed,
        pinned,
        top,
        left,
        height,
      };
      return true;
    }

    /** @param {Cell} cell */
    #addCell(cell) {
      this.#row?.cells.push(cell);
      return cell;
    }

    /**
     * @param {Cell} cell
     * @param {Element} element
     * @param {string} tag
     * @param {boolean} plain
     */
    #describe(cell, element, tag, plain) {
      const isField = tag === "input" || tag === "select" || tag === "textarea";
      if ((plain && !isField && !/^(img|progress|meter)$/.test(tag)) || isSecretField(element)) return;
      const role = roleOf(element);
      const value = cell.heads ? "" : currentValueOf(element, role);
      cell.hasField ||= isField;
      if (isField && value) this.#write(cell, value);
      else if (role === "img") cell.standIn ||= nameOf(element, role);
      else if (!cell.heads) cell.standIn ||= value || checkedKeyword(element, role);
    }

    /** @param {string} gap */
    #separate(gap) {
      if (gap && this.#gap !== "\n") this.#gap = gap;
    }

    /**
     * @param {Cell} cell
     * @param {string} text
     */
    #write(cell, text) {
      if (text === "") return;
      cell.text += (cell.text && this.#gap) + text;
      this.#gap = "";
    }
  }

  /**
   * @param {Source} source
   * @param {Map<Element, Row>} [known]
   * @returns {Row[]} in the order of the document, with their places in the viewport
   */
  function drawnRows(source, known = new Map()) {
    const reader = new RowReader(source, known);
    new VisibleWalk(source.root, reader).run(() => false);
    return reader.rows;
  }

  /** @param {Row} row */
  const textOfRow = ({ cells }) => cells.map(({ text }) => text).join("\t");

  module.exports = { drawnRows, numberOf, textOfRow };
});
