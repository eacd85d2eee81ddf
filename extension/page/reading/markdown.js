"use strict";
// Turns a walk into Markdown, in pieces that join into the whole.

/** @import { Visibility } from "../dom/visibility.js" */
/** @import { Item } from "./outline.js" */
/** @import { Visitor } from "./visible-walk.js" */

relayd.define("reading/markdown.js", ({ require, module }) => {
  const { hasOwnDocument } = require("../dom/frames.js");
  const { attrOf } = require("../dom/nodes.js");
  const { splitText } = require("../dom/strings.js");
  const { gapAround } = require("../dom/text-layout.js");
  const { maskAddresses } = require("../masking/addresses.js");
  const { maskCopies } = require("../masking/masked-text.js");
  const { editorLinesOf } = require("./editor-lines.js");
  const { nameOf } = require("./names.js");
  const { MAX_TEXT_PIECE } = require("./outline.js");
  const { roleOf } = require("./roles.js");
  const { currentValueOf } = require("./states.js");
  const { isMonospace, keepsSpaces, preservesSpaces, shownText } = require("./visible-walk.js");

  const MARKS = new Map([
    ["strong", "**"],
    ["b", "**"],
    ["em", "*"],
    ["i", "*"],
    ["code", "`"],
    ["del", "~~"],
  ]);
  const PARAGRAPH_TAGS = new Set(
    "p ul ol dl table blockquote pre hr figure section article h1 h2 h3 h4 h5 h6".split(" "),
  );
  const MAX_LINK_LENGTH = 500;

  /** @param {string} text */
  function escapeMarkdown(text) {
    return text.replace(/[\\`*[\]<]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&");
  }

  /** @param {Element} link */
  function linkAddress(link) {
    const url = URL.parse(attrOf(link, "href") ?? "", document.baseURI);
    if (!url || !/^(https?|mailto|tel):$/.test(url.protocol) || url.href.length > MAX_LINK_LENGTH) return "";
    return maskAddresses(maskCopies(url.href)).replace(
      /[() ]/g,
      (character) => `%${character.charCodeAt(0).toString(16)}`,
    );
  }

  /**
   * A table that contains tables, or has one column, lays a page out and is not data.
   * @param {HTMLTableElement} table
   */
  function columnsOf(table) {
    if (roleOf(table) === "" || table.querySelector("table")) return 0;
    let columns = 0;
    for (let index = 0; index < 20 && table.rows.item(index); index++) {
      const cells = [...(table.rows.item(index)?.cells ?? [])];
      columns = Math.max(
        columns,
        cells.reduce((sum, cell) => sum + cell.colSpan, 0),
      );
    }
    return columns > 1 ? Math.min(columns, 100) : 0;
  }

  /**
   * An ARIA table. It is written at its end, since a row with pinned columns comes in several pieces.
   * @typedef {object} Grid
   * @property {Map<number, Map<number, string>>} rows The cells' text, by row and column index.
   * @property {Map<number, string> | null} row
   * @property {number} rowIndex
   * @property {number} nextColumn
   */

  /**
   * Whether a block is a line or a passage of code, though it is not a pre.
   * @param {Visibility} visibility
   */
  function isCodeBlock({ element, display, style }) {
    if (display !== "block" || !preservesSpaces(style) || !isMonospace(style)) return false;
    return !Element.prototype.querySelector.call(
      element,
      "a[href],table,iframe,input,textarea,select,img,[role]",
    );
  }

  /** @implements {Visitor} */
  class Markdown {
    /** @type {Item[]} */
    items = [];
    /** @type {Set<string>} Each says what is missing and how to get it, and makes the reading partial. */
    notes = new Set();
    /** @type {(() => void)[]} */
    #closers = [];
    /** @type {{first: string, rest: string}[]} what starts each line, for quotes and list items */
    #prefixes = [];
    /** @type {{number: number}[]} */
    #lists = [];
    /** @type {{columns: number, rows: number, cells: number} | null} */
    #table = null;
    /** @type {Grid | null} */
    #grid = null;
    /** The fence that ends the last line of code. It is not written yet, since another line may follow. */
    #openFence = "";
    #line = "";
    /** Marks that are written only if text follows. */
    #opening = "";
    #space = false;
    #blankLine = false;
    #started = false;
    /** Above zero inside links, headings and table rows, which must stay on one line. */
    #oneLine = 0;
    #verbatim = 0;

    /**
     * @param {Element} element
     * @param {string} tag
     * @param {Visibility} visibility
     */
    enter(element, tag, visibility) {
      const gap = gapAround(tag, visibility.display);
      const paragraph = PARAGRAPH_TAGS.has(tag) && this.#lists.length === 0;
      const separate = () => {
        if (gap === "line" && this.#oneLine === 0) this.#endLine(paragraph);
        else if (gap !== "none") this.#space = true;
      };
      if (tag === "br" && this.#verbatim > 0 && this.#oneLine === 0 && this.#line === "") this.#emit("");
      separate();
      const code = tag === "div" ? editorLinesOf(element, roleOf(element), this.notes) : undefined;
      if (code !== undefined) {
        const fence = (code.match(/`{3,}/g) ?? []).reduce(
          (a, b) => (b.length < a.length ? a : `${b}\``),
          "```",
        );
        for (const line of [fence, ...code.split(/\r?\n/), fence]) this.#emit(line);
        this.#closers.push(separate);
        return false;
      }
      const close = visibility.visible ? this.#open(element, tag, visibility) : undefined;
      this.#closers.push(() => {
        close?.();
        separate();
      });
      return tag !== "select" && tag !== "textarea";
    }

    leave() {
      this.#closers.pop()?.();
      if (this.#closers.length > 0) return;
      this.#endLine(false);
      this.#closeFence();
    }

    /**
     * @param {string} text
     * @param {Visibility} visibility
     */
    text(text, visibility) {
      if ((this.#verbatim > 0 && this.#oneLine === 0) || keepsSpaces(text, visibility)) {
        for (const [index, line] of shownText(text, visibility).split("\n").entries()) {
          if (index > 0 && this.#oneLine > 0) this.#space = true;
          else if (index > 0) this.#breakLine();
          // A mark before white space alone would be a mark around nothing.
          if (/\S/.test(line) || (line && (this.#verbatim > 0 || !this.#opening))) this.#writeText(line);
          else if (line) this.#line += line;
        }
        return;
      }
      // Single spaces are left alone, as a huge text has millions.
      const words = text.trim().replace(/\s{2,}|[^\S ]/g, " ");
      if (/^\s/.test(text)) this.#space = true;
      if (words === "") return;
      this.#writeText(words);
      this.#space = /\s$/.test(text);
    }

    /** @param {string} text */
    #writeText(text) {
      const escaped = this.#verbatim > 0 ? text : escapeMarkdown(text);
      const safe =
        (this.#table || this.#grid) && this.#oneLine > 0 ? escaped.replaceAll("|", "\\|") : escaped;
      const startsLine = this.#verbatim === 0 && !this.#opening && !/\S/.test(this.#line);
      this.#write(startsLine ? safe.replace(/^(\s*)([#>|~=+-])/, "$1\\$2") : safe);
    }

    #breakLine() {
      if (this.#verbatim > 0) this.#emit(this.#line);
      else if (/\S/.test(this.#line)) this.#endLine(false);
      else this.#blankLine = true;
      this.#line = "";
    }

    /**
     * @param {Element} element
     * @param {string} tag
     * @param {Visibility} visibility
     * @returns {(() => void) | undefined} what to do at its end
     */
    #open(element, tag, visibility) {
      if (this.#verbatim > 0) return undefined;
      if (tag === "a" && attrOf(element, "href") !== null) {
        const address = linkAddress(element);
        return address ? this.#wrap("[", `](${address})`) : undefined;
      }
      const mark = MARKS.get(tag);
      if (mark) return this.#wrap(mark, mark, tag === "code");
      if (tag === "img" || tag === "input" || tag === "select" || tag === "textarea")
        return this.#describe(element, tag);
      if (this.#table && element instanceof HTMLTableCellElement) return this.#openCell(element, this.#table);
      if (this.#oneLine > 0) return undefined;
      const closeGridPart =
        visibility.plain || tag === "table" || this.#table ? undefined : this.#openGridPart(element);
      if (closeGridPart) return closeGridPart;
      if (/^h[1-6]$/.test(tag)) return this.#wrap(`${"#".repeat(Number(tag[1]))} `, "");
      if (element instanceof HTMLTableElement) return this.#openTable(element);
      if (tag === "tr" && this.#table) return this.#openRow(this.#table);
      if (tag === "pre" || (tag !== "li" && isCodeBlock(visibility)))
        return this.#openCode(element, tag !== "pre");
      if (tag === "blockquote") return this.#indent("> ", "> ");
      if (tag === "hr") this.#write("---");
      if (hasOwnDocument(element, tag)) {
        this.#endLine(true);
        this.#closeFence();
        this.items.push({ depth: 0, role: "iframe", name: "", element });
      }
      if (tag === "li") {
        const list = this.#lists.at(-1);
        const marker = list && !Number.isNaN(list.number) ? `${list.number++}. ` : "- ";
        return this.#indent(marker, " ".repeat(marker.length));
      }
      if (tag !== "ul" && tag !== "ol") return undefined;
      this.#lists.push({ number: element instanceof HTMLOListElement ? element.start : Number.NaN });
      return () => void this.#lists.pop();
    }

    /**
     * @param {Element} element
     * @param {string} tag
     * @returns {undefined}
     */
    #describe(element, tag) {
      const role = roleOf(element);
      const words =
        role === "img" || role === "button" ? nameOf(element, role) : currentValueOf(element, role);
      const escaped = escapeMarkdown((words ?? "").replace(/\s+/g, " ")).replaceAll("|", "\\|");
      if (escaped) this.#write(tag === "img" ? `(image: ${escaped})` : escaped);
      else if (role === "checkbox" || role === "radio")
        this.#write(element.matches(":checked") ? "[x]" : "[ ]");
    }

    /**
     * @param {string} before
     * @param {string} after
     * @param {boolean} [verbatim]
     */
    #wrap(before, after, verbatim = false) {
      this.#opening += before;
      this.#oneLine++;
      this.#verbatim += Number(verbatim);
      return () => {
        this.#oneLine--;
        this.#verbatim -= Number(verbatim);
        if (this.#opening) this.#opening = this.#opening.slice(0, -before.length);
        else this.#line += after;
      };
    }

    /**
     * @param {string} first
     * @param {string} rest
     */
    #indent(first, rest) {
      this.#endLine(false);
      this.#closeFence();
      this.#prefixes.push({ first, rest });
      return () => {
        this.#endLine(false);
        this.#prefixes.pop();
      };
    }

    /**
     * @param {Element} element
     * @param {boolean} joins whether it shares a fence with the code blocks next to it
     */
    #openCode(element, joins) {
      let fence = "```";
      for (const [run] of (element.textContent ?? "").slice(0, 1 << 20).matchAll(/`{3,}/g)) {
        if (run.length >= fence.length) fence = `${run}\``;
      }
      if (joins && this.#openFence === fence) [this.#openFence, this.#blankLine] = ["", false];
      else this.#emit(fence);
      this.#verbatim++;
      return () => {
        this.#endLine(false);
        this.#verbatim--;
        this.#openFence = fence;
        if (!joins || this.#prefixes.length > 0) this.#closeFence();
      };
    }

    #closeFence() {
      const [fence, blankLine] = [this.#openFence, this.#blankLine];
      if (!fence) return;
      [this.#openFence, this.#blankLine] = ["", false];
      this.#emit(fence);
      this.#blankLine = blankLine;
    }

    /**
     * @param {Element} element
     * @returns {(() => void) | undefined}
     */
    #openGridPart(element) {
      const role = roleOf(element);
      const grid = this.#grid;
      const numberOf = (/** @type {string} */ name) =>
        Math.max(0, Number(attrOf(element, `aria-${name}`))) || 0;
      if (!grid) {
        if (role !== "grid" && role !== "treegrid" && role !== "table") return undefined;
        const rows = new Map();
        this.#grid = { rows, row: null, rowIndex: 0, nextColumn: 1 };
        return () => {
          this.#grid = null;
          this.#writeGrid(rows);
        };
      }
      if (role === "row") {
        grid.rowIndex = numberOf("rowindex") || grid.rowIndex + 1;
        grid.row = grid.rows.get(grid.rowIndex) ?? new Map();
        grid.rows.set(grid.rowIndex, grid.row);
        grid.nextColumn = Math.max(0, ...grid.row.keys()) + 1;
        return undefined;
      }
      const { row } = grid;
      if (!row || !/^((grid)?cell|(column|row)header)$/.test(role)) return undefined;
      const column = numberOf("colindex") || grid.nextColumn;
      grid.nextColumn = column + (numberOf("colspan") || 1);
      this.#endLine(false);
      this.#oneLine++;
      return () => {
        this.#oneLine--;
        row.set(column, [row.get(column), this.#line.trimEnd()].filter(Boolean).join(" "));
        this.#line = "";
      };
    }

    /** @param {Grid["rows"]} byIndex */
    #writeGrid(byIndex) {
      const rows = [...byIndex]
        .sort(([a], [b]) => a - b)
        .map(([, row]) => row)
        .filter((row) => row.size > 0);
      const columns = [...new Set(rows.flatMap((row) => [...row.keys()]))].sort((a, b) => a - b);
      this.#endLine(true);
      for (const row of rows) {
        this.#emit(
          `|${columns.map((column) => (row.get(column) ? ` ${row.get(column)} |` : " |")).join("")}`,
        );
        if (row === rows[0]) this.#emit(`|${" --- |".repeat(columns.length)}`);
      }
      this.#endLine(true);
    }

    /** @param {HTMLTableElement} element */
    #openTable(element) {
      const columns = columnsOf(element);
      this.#table = columns > 0 ? { columns, rows: 0, cells: 0 } : null;
      return () => {
        this.#table = null;
      };
    }

    /** @param {{columns: number, rows: number, cells: number}} table */
    #openRow(table) {
      this.#endLine(table.rows === 0);
      this.#line = "|";
      this.#oneLine++;
      table.cells = 0;
      return () => {
        this.#oneLine--;
        this.#line += " |".repeat(Math.max(0, table.columns - table.cells));
        this.#endLine(false);
        if (table.rows++ === 0) this.#emit(`|${" --- |".repeat(table.columns)}`);
      };
    }

    /**
     * @param {HTMLTableCellElement} cell
     * @param {{cells: number}} table
     */
    #openCell(cell, table) {
      return () => {
        const span = Math.min(cell.colSpan, 100);
        this.#line += " |".repeat(span);
        table.cells += span;
      };
    }

    /** @param {string} text */
    #write(text) {
      this.#line += (this.#space && this.#line ? " " : "") + this.#opening + text;
      this.#opening = "";
      this.#space = false;
    }

    /** @param {boolean} paragraph */
    #endLine(paragraph) {
      if (this.#verbatim > 0 ? this.#line : /\S/.test(this.#line)) this.#emit(this.#line);
      this.#line = "";
      this.#space = false;
      this.#blankLine ||= paragraph && this.#verbatim === 0;
    }

    /** @param {string} line */
    #emit(line) {
      this.#closeFence();
      let start = this.#blankLine && this.#started ? "\n" : "";
      for (const prefix of this.#prefixes.slice(0, 12)) {
        start += prefix.first;
        prefix.first = prefix.rest;
      }
      this.#started = true;
      this.#blankLine = false;
      for (const name of splitText(`${start}${line}\n`, MAX_TEXT_PIECE))
        this.items.push({ depth: 0, role: "text", name });
    }
  }

  module.exports = { Markdown };
});
