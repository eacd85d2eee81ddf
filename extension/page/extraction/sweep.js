"use strict";
// Goes through a table or a list from its first row to its last, one view at a time. Each view overlaps the
// one before, and is joined to it at the last row that was taken. So equal rows stay, and none comes twice.

/** @import { Row } from "./drawn-rows.js" */
/** @import { Pattern, Source } from "./sources.js" */

relayd.define("extraction/sweep.js", ({ require, module }) => {
  const { PageError } = require("../dom/errors.js");
  const { boxOf } = require("../dom/geometry.js");
  const { attrOf } = require("../dom/nodes.js");
  const { flatContains } = require("../dom/tree.js");
  const { Columns, headerRows } = require("./columns.js");
  const { drawnRows, numberOf, textOfRow } = require("./drawn-rows.js");
  const { Pane } = require("./pane.js");
  const { sourceLike } = require("./sources.js");

  // How long a page gets to bring more rows: one that has shown no sign of doing so, and one that has.
  const BRIEF_WAIT_MS = 300;
  const LONG_WAIT_MS = 1200;
  // A page that draws this many rows does not reuse them, so they are read once.
  const MANY_ROWS = 400;

  /** @param {Row} row */
  const bottomOf = (row) => row.top + row.height;

  /**
   * Joins the parts of each row: pinned columns have row elements of their own, and each view across has its own.
   * @param {Row[]} parts
   */
  function joinParts(parts) {
    /** @type {Map<number, Row>} */
    const byPlace = new Map();
    /** @type {Row[]} */
    const rows = [];
    for (const part of parts) {
      const place = part.index ? -part.index - 1e9 : Math.round(part.top);
      const row = byPlace.get(place);
      const apart = part.left !== row?.left || part.cells[0]?.column;
      if (row && apart && Math.abs(row.top - part.top) < part.height / 2) {
        const cells = part.left < row.left ? [...part.cells, ...row.cells] : [...row.cells, ...part.cells];
        const byColumn = new Map(cells.map((cell, at) => [cell.column || -at, cell]));
        row.cells = [...byColumn.values()].sort((a, b) => (a.column ?? 0) - (b.column ?? 0));
        row.pinned &&= part.pinned;
      } else {
        byPlace.set(place, { ...part });
        rows.push(/** @type {Row} */ (byPlace.get(place)));
      }
    }
    return rows;
  }

  class Sweep {
    done = false;
    /** How many rows the page says that there are. */
    total = 0;
    /** Why rows or columns may be missing. */
    doubt = "";
    #count = 0;
    /** @type {Row | undefined} the last row that was taken */
    #last;
    /** The widest space between two rows that was seen to contain no other. */
    #spacing = 0;
    #headerCount = -1;
    /** Whether other columns are drawn when the pane moves across. */
    #drawsAcross = true;
    /** @type {number[] | undefined} where the columns begin, in a grid that does not number them */
    #edges;
    /** @type {Map<Element, Row>} */
    #known = new Map();
    #waitingSince = 0;
    #atEnd = false;
    #resumed = false;

    /**
     * @param {Source} source
     * @param {Pattern} pattern
     * @param {boolean} links
     */
    constructor(source, pattern, links) {
      this.source = source;
      this.pattern = pattern;
      this.columns = new Columns(Boolean(source.item), links);
      const rows = this.#drawn();
      const header = source.item ? new Set() : headerRows(rows);
      // Of the parts of a row, the one with the most cells is the one that scrolls across.
      const body = rows.filter((row) => !header.has(row) && !row.pinned);
      const middle = body.slice(0, 200).filter((row, _, all) => row.top === all[all.length >> 1].top);
      const panes = middle.map(({ element }) => new Pane(element, source.root));
      this.pane = panes.find(({ across }) => across) ?? panes[0] ?? new Pane(source.root, source.root);
      const cell = body[0]?.cells.at(-1);
      if (this.pane.across && cell?.column === 0 && getComputedStyle(cell.element).position === "absolute")
        this.#edges = [];
    }

    #drawn() {
      if (!this.source.root.isConnected) this.source = sourceLike(this.pattern) ?? this.source;
      if (!this.source.root.isConnected)
        throw new PageError("stale_ref", "The rows have left the page.", "Start again without `cursor`.");
      const rows = drawnRows(this.source, this.#known);
      this.#known = new Map(rows.length > MANY_ROWS ? rows.map((row) => [row.element, { ...row }]) : []);
      return rows;
    }

    /** The drawn rows, with their places in the pane's content. */
    #view() {
      const { pane } = this;
      const [rows, { offset }, edges] = [this.#drawn(), pane, this.#edges];
      const isInside = !pane.isPage && flatContains(this.source.root, pane.down);
      for (const row of rows) {
        row.top += offset;
        row.pinned ||= isInside && !pane.down.contains(row.element);
        for (const cell of edges ? row.cells : []) {
          const left = Math.round(boxOf(cell.element).left - row.left) + 1e6;
          cell.column = edges?.find((edge) => Math.abs(edge - left) < 5) ?? left;
          if (!edges?.includes(cell.column)) edges?.push(left);
        }
      }
      return rows;
    }

    /** The drawn rows with all of their columns, in the order on the screen. */
    async #wholeRows() {
      const { pane } = this;
      const { across } = pane;
      let parts = this.#view();
      if (across && this.#drawsAcross && !this.source.item && parts.some(({ cells }) => cells[0]?.column)) {
        const countColumns = () => new Set(parts.flatMap(({ cells }) => cells.map((c) => c.column))).size;
        const before = countColumns();
        // It goes there in one view and back in the next, which saves a move in each.
        const from = across.scrollLeft;
        for (const direction of [1, -1]) {
          const stride = direction * across.clientWidth * 0.7;
          if (direction < 0 && from === 0 && across.scrollLeft > 0) break;
          while (await pane.moveAcross(across.scrollLeft + stride)) parts = parts.concat(this.#view());
        }
        if (this.#headerCount < 0) this.#drawsAcross = countColumns() > before;
      }
      const rows = this.source.item ? parts : joinParts(parts);
      if (rows.some(({ placed }) => placed))
        rows.sort((a, b) => Math.round(a.top - b.top) || a.left - b.left);
      return rows;
    }

    /** @param {Row[]} rows */
    #withoutHeader(rows) {
      const header = this.source.item ? new Set() : headerRows(rows);
      if (this.#headerCount < 0) {
        this.columns.setHeader([...header].sort((a, b) => a.index - b.index));
        this.#headerCount = header.size;
      }
      const body = rows.filter((row) => !header.has(row));
      const { root } = this.source;
      const inSet = body[0] ? numberOf(body[0].element, "aria-setsize") : 0;
      const declared = numberOf(root, "aria-rowcount") - this.#headerCount;
      this.total = Math.max(0, this.source.item ? inSet : declared);
      return body;
    }

    /**
     * @param {Row[]} rows
     * @returns {Row[]} those below the last one that was taken
     */
    #beyondLast(rows) {
      const last = this.#last;
      if (!last) return rows;
      const text = textOfRow(last);
      const distance = (/** @type {Row} */ row) =>
        Math.abs(row.top - last.top) + (this.source.item ? Math.abs(row.left - last.left) : 0);
      // Places shift as a list measures its rows, and texts change in a live one, so either may have to do.
      const numbered = rows.filter(({ index }) => index && index === last.index);
      const equal = rows.filter(
        (row) => row.cells[0]?.text === last.cells[0]?.text && textOfRow(row) === text,
      );
      const [nearest] = (numbered.length > 0 ? numbered : equal).sort((a, b) => distance(a) - distance(b));
      const inPlace = rows.find((row) => distance(row) < last.height / 2);
      const same =
        nearest && (numbered.length > 0 || inPlace || distance(nearest) < this.pane.height)
          ? nearest
          : inPlace;
      if (this.#resumed && !(same && textOfRow(same) === text)) {
        const cause = "The rows have changed since the cursor was given.";
        throw new PageError(
          "stale_ref",
          cause,
          "Start again without `cursor`, and with a larger `max_rows`.",
        );
      }
      this.#resumed = false;
      if (same) {
        last.top = same.top;
        return rows.slice(rows.indexOf(same) + 1);
      }
      const below = rows.filter(({ top }) => top > last.top + last.height / 2);
      if (below[0] && below[0] === rows[0] && !this.#follows(last, below[0]))
        this.doubt = "The page skipped rows while it was scrolled.";
      return below;
    }

    /** @type {(row: Row, next: Row) => boolean} whether no undrawn row can lie between them */
    #follows(row, next) {
      if (row.index && next.index === row.index + 1) return true;
      return next.top - bottomOf(row) <= Math.max(this.#spacing + 2, row.height / 2);
    }

    /**
     * A grid keeps a row that has the focus, however far from the others. And it draws empty rows until their data comes.
     * @param {Row[]} rows
     * @param {boolean} waited
     */
    #unbrokenRun(rows, waited) {
      const { top, height } = this.pane;
      let previous = this.#last;
      const end = rows.findIndex((row) => {
        const isEmpty = row.cells.every(({ text }) => !text) || attrOf(row.element, "aria-busy") === "true";
        if (isEmpty && !waited && this.pane.changes > 0) return true;
        if (previous && !this.#follows(previous, row)) {
          if (row.top > top + height || (!waited && this.pane.changes > 0)) return true;
          this.#spacing = Math.min(row.top - bottomOf(previous), height / 4);
        }
        previous = row;
        return false;
      });
      return end < 0 ? rows : rows.slice(0, end);
    }

    /** Where the last row is still drawn, even behind a header that stays in view. */
    #moveToLast() {
      const { pane } = this;
      return pane.moveTo(this.#last && this.#last.top - Math.min(pane.height / 2, 3 * this.#last.height));
    }

    /** The room that the page has left below the last row, in heights of the pane. */
    #roomBelow() {
      const { pane, source } = this;
      const isInside = flatContains(source.root, pane.down);
      const end = isInside ? pane.down.scrollHeight : boxOf(source.root).bottom + pane.offset;
      return (end - (this.#last ? bottomOf(this.#last) : end)) / pane.height;
    }

    /**
     * Takes the new rows of this view, and moves to the next.
     * @returns {Promise<Row[]>}
     */
    async step() {
      const { pane } = this;
      if (!pane.borrowed) {
        pane.borrow(this.source.root);
        this.#resumed = this.#last !== undefined;
        [this.#atEnd, this.#waitingSince] = [false, performance.now()];
        const changes = pane.changes;
        if ((await this.#moveToLast()) && pane.changes === changes) await pane.awaitChange(BRIEF_WAIT_MS);
        return [];
      }
      const body = this.#withoutHeader(await this.#wholeRows());
      const moving = body.filter(({ pinned }) => !pinned);
      const isAbove = (/** @type {Row} */ row) =>
        row.index && moving[0] ? row.index < moving[0].index : row.top < moving[0]?.top;
      const pinned = body.filter((row) => row.pinned);
      const above = this.#count === 0 ? pinned.filter(isAbove) : [];
      const below = pinned.filter((row) => !isAbove(row));
      const ahead = this.#beyondLast(moving);
      const isLively = pane.changes > 0 || this.#roomBelow() > 1;
      const maxWaitMs = isLively ? LONG_WAIT_MS : pane.scrolls ? BRIEF_WAIT_MS : 0;
      const left = this.#waitingSince + maxWaitMs - performance.now();
      const fresh = [...above, ...this.#unbrokenRun(ahead, left <= 0)];
      this.#count += fresh.length;
      const reachedTotal = this.total > 0 && this.#count + below.length >= this.total;
      const isLastDrawn = fresh.length - above.length === ahead.length;
      if (fresh.length > above.length) this.#last = fresh.at(-1);
      if (reachedTotal && isLastDrawn && this.#roomBelow() < 0.02) return this.#finish([...fresh, ...below]);
      if (fresh.length > 0) {
        await this.#moveToLast();
        [this.#atEnd, this.#waitingSince] = [false, performance.now()];
      } else if (left > 0 && (this.#atEnd || isLively)) {
        await pane.awaitChange(left);
      } else if (ahead.length > 0 && (await pane.moveTo(pane.top + pane.height * 0.75))) {
        this.#waitingSince = performance.now();
      } else if (!this.#atEnd) {
        // A list that grows asks for more at the very end of its pane.
        if (await pane.moveTo(pane.down.scrollHeight)) this.#waitingSince = performance.now();
        this.#atEnd = true;
      } else {
        return this.#finish([...ahead, ...below], ahead.at(-1));
      }
      return fresh;
    }

    /**
     * @param {Row[]} rows
     * @param {Row} [last]
     */
    #finish(rows, last) {
      const { root } = this.source;
      this.#last = last ?? this.#last;
      this.done = true;
      const [declared, found] = [numberOf(root, "aria-colcount"), this.columns.names.size];
      if (found > 0 && declared > found)
        this.doubt ||= `The page declares ${declared} columns, and drew ${found}.`;
      if (this.#roomBelow() > 1) this.doubt ||= "The page has left room for rows that it did not draw.";
      if (root.closest("[aria-busy=true]")) this.doubt ||= "The page says that it is still loading rows.";
      return rows;
    }
  }

  module.exports = { Sweep };
});
