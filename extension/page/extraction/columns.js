"use strict";
// Puts cells into columns, and names those.

/** @import { Cell, Row } from "./drawn-rows.js" */

/**
 * @typedef {object} Batch
 * @property {{key: string, name: string}[]} columns The key is the same on each page of a table.
 * @property {string[][]} rows
 */

relayd.define("extraction/columns.js", ({ require, module }) => {
  const { attrOf, hasAnyAttribute, tagOf } = require("../dom/nodes.js");
  const { maskText } = require("../masking/masked-text.js");
  const { numberOf, textOfRow } = require("./drawn-rows.js");
  const { classesOf } = require("./sources.js");

  // The HTML Standard's limit.
  const MAX_COLUMN_SPAN = 1000;

  /**
   * @param {Row[]} rows all that a table has drawn
   * @returns {Set<Row>} those that name its columns
   */
  function headerRows(rows) {
    const groupOf = (/** @type {Row} */ row) => row.group;
    const inHead = rows.filter((row) => row.group?.localName === "thead");
    const onlyHeads = (/** @type {Row} */ { cells }) => {
      const count = cells.filter(({ heads }) => heads).length;
      return count > 0 && (count === cells.length || (count > 1 && cells.every((c) => c.heads || !c.text)));
    };
    const firstData = rows.find((row) => !onlyHeads(row));
    if (inHead.length > 0) return new Set(inHead);
    if (rows.every(({ element }) => tagOf(element) === "tr")) {
      const leading = rows.slice(0, firstData ? rows.indexOf(firstData) : 1);
      // One cell across the table, below the names, is the title of a group of rows.
      return new Set(leading.filter((row, at) => at === 0 || row.cells.length > 1));
    }
    // A grid may put a row of filters into the group of its headers.
    const groups = new Set(rows.filter(onlyHeads).map(groupOf));
    const apart = rows.some((row) => !groups.has(groupOf(row)));
    return new Set(rows.filter((row) => onlyHeads(row) || (apart && groups.has(groupOf(row)))));
  }

  /** @param {Element} element a card's field */
  function fieldName(element) {
    const declared = attrOf(element, "itemprop") ?? attrOf(element, "data-label");
    const tag = tagOf(element);
    const isHeading = Element.prototype.closest.call(element, "h1, h2, h3, h4, h5, h6");
    const fallback = isHeading ? "title" : tag === "img" ? "image" : tag === "time" ? tag : "text";
    return maskText(declared ?? classesOf(element)[0]?.split("__").at(-1) ?? fallback).slice(0, 80);
  }

  class Columns {
    /** @type {Map<string | number, string>} their names, by a table's position or a field's key */
    names = new Map();
    /** @type {Set<string | number>} */
    #linked = new Set();
    /** @type {Map<number, {cell: Cell, rows: number}>} the cells that reach into later rows */
    #spanning = new Map();
    /** @type {Node | null} */
    #group = null;
    /** @type {Set<string>} */
    #headerTexts = new Set();

    /**
     * @param {boolean} isCards
     * @param {boolean} links
     */
    constructor(isCards, links) {
      this.isCards = isCards;
      this.links = links;
    }

    /** @param {Row[]} rows */
    setHeader(rows) {
      /** @type {Map<number, Set<Cell>>} */
      const above = new Map();
      for (const row of rows) {
        this.#headerTexts.add(textOfRow(row));
        for (const [at, cell] of this.#place(row)) above.set(at, (above.get(at) ?? new Set()).add(cell));
      }
      for (const [at, cells] of above) {
        // What was typed into a column's filter is no part of its name.
        const titles = [...cells].filter(({ heads, hasField }) => heads || !hasField);
        const parts = titles.map(({ text }) => text.replace(/\s+/g, " ").trim());
        this.names.set(at, parts.filter(Boolean).join(" / "));
      }
      this.#spanning.clear();
    }

    /**
     * A cell that spans several rows or columns is in each of them.
     * @param {Row} row
     */
    #place(row) {
      /** @type {Map<number, Cell>} */
      const placed = new Map();
      const { group } = row;
      if (group !== this.#group && tagOf(row.element) === "tr") this.#spanning.clear();
      this.#group = group;
      for (const [at, span] of this.#spanning) {
        placed.set(at, span.cell);
        if (--span.rows === 0) this.#spanning.delete(at);
      }
      let at = 1;
      for (const cell of row.cells) {
        const { element, column } = cell;
        /** @param {string} name */
        const span = (name) =>
          hasAnyAttribute(element)
            ? Math.max(1, numberOf(element, name) || numberOf(element, `aria-${name}`))
            : 1;
        const rows = attrOf(element, "rowspan") === "0" ? Infinity : span("rowspan") - 1;
        if (column) at = column;
        else while (placed.has(at)) at++;
        for (const end = at + Math.min(span("colspan"), MAX_COLUMN_SPAN); at < end; at++) {
          placed.set(at, cell);
          if (rows > 0) this.#spanning.set(at, { cell, rows });
        }
      }
      return placed;
    }

    /** @param {Row} card */
    #fields(card) {
      /** @type {Map<string, Cell>} */
      const fields = new Map();
      /** @type {Map<string | undefined, number>} */
      const counts = new Map();
      for (const cell of card.cells) {
        counts.set(cell.key, (counts.get(cell.key) ?? 0) + 1);
        fields.set(`${cell.key} ${counts.get(cell.key)}`, cell);
      }
      return fields;
    }

    /**
     * @param {Row[]} rows
     * @returns {Batch}
     */
    arrange(rows) {
      const { isCards } = this;
      // A long table may repeat its header.
      const data = rows.filter((row) => !(row.cells[0]?.heads && this.#headerTexts.has(textOfRow(row))));
      /** @type {Map<string | number, Cell>[]} */
      const records = data.map((row) => (isCards ? this.#fields(row) : this.#place(row)));
      for (const [number, record] of records.entries()) {
        for (const [at, { element, link, text }] of record) {
          const name = () => (element === data[number].element ? "text" : fieldName(element));
          if (link && this.links) this.#linked.add(at);
          if (this.names.has(at)) continue;
          if (!isCards) this.names.set(at, `column ${this.names.size + 1}`);
          else if (text) this.names.set(at, name());
        }
      }
      const order = [...this.names.keys()];
      if (!isCards) order.sort((a, b) => Number(a) - Number(b));
      /** @type {Map<string, number>} */
      const counts = new Map();
      const columns = order.map((at) => {
        const name = this.names.get(at) ?? "";
        counts.set(name, (counts.get(name) ?? 0) + 1);
        const numbered = `${name} ${counts.get(name)}`;
        return isCards
          ? { key: `${at}`, name: counts.get(name) === 1 ? name : numbered }
          : { key: numbered, name };
      });
      const linked = [
        ...order.filter((at) => this.#linked.has(at)),
        ...[...this.#linked].filter((at) => !this.names.has(at)),
      ];
      const linkColumns = linked.map((at) => {
        const { key, name } = columns[order.indexOf(at)] ?? { key: at, name: "" };
        return { key: `link of ${key}`, name: `${name} link`.trim() };
      });
      return {
        columns: [...columns, ...linkColumns],
        rows: records.map((record) => [
          ...order.map((at) => record.get(at)?.text ?? ""),
          ...linked.map((at) => record.get(at)?.link ?? ""),
        ]),
      };
    }
  }

  module.exports = { Columns, headerRows };
});
