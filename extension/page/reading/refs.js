"use strict";
// This document's numbers for its elements. The worker maps them to the refs that agents see.

/** @import { FrameHandle } from "../dom/frames.js" */
/** @import { Identity, Item } from "./outline.js" */
/** @import { LookalikeCache, RowCache } from "./row-context.js" */

/**
 * @typedef {Omit<Item, "element" | "identity"> & {local?: number, frame?: FrameHandle}} WireNode
 */

relayd.define("reading/refs.js", ({ require, module }) => {
  const { PageError } = require("../dom/errors.js");
  const { cheapFrameHandleOf } = require("../dom/frames.js");
  const { recordBox } = require("../dom/geometry.js");
  const { tagOf } = require("../dom/nodes.js");
  const { pageRoot } = require("../dom/tree.js");
  const { resolveVisibility } = require("../dom/visibility.js");
  const { describeItem } = require("./describe.js");
  const { nameOf } = require("./names.js");
  const { identityOf, itemFor, outlineOf } = require("./outline.js");
  const { roleOf } = require("./roles.js");
  const { hasLookalikeBeside, isSameRow, rowContextOf } = require("./row-context.js");

  const MAX_REPLACEMENT_SEARCH = 5000;

  /**
   * @typedef {object} RefRecord
   * @property {WeakRef<Element>} element
   * @property {Identity} identity
   * @property {string[]} rowWords
   * @property {WeakRef<Element>} [distinguishingRow] Its row, if only that told it from a control in the next one.
   */

  /** @type {Map<number, RefRecord>} */
  const refRecords = new Map();
  /** @type {WeakMap<Element, number>} */
  const localIds = new WeakMap();
  let lastLocalId = 0;
  let sweepAt = 10_000;
  /** @type {Map<number, Element>} Refs whose row and box have not been recorded yet. */
  const pendingRefs = new Map();

  /**
   * @param {RefRecord} known
   * @param {Element} element
   * @param {Identity} now
   * @param {RowCache} rows
   */
  function isSameTarget({ identity, rowWords, distinguishingRow }, element, now, rows) {
    if (identity.role !== now.role || identity.name !== now.name) return false;
    const context = rowContextOf(element, rows, distinguishingRow?.deref());
    if (distinguishingRow && context) return rowWords.every((word) => context.words.includes(word));
    return isSameRow(rowWords, context, (row) => {
      const alike = [...Element.prototype.getElementsByTagName.call(row, tagOf(element))].slice(0, 20);
      return alike.some((other) => nameOf(other, now.role, now.fromContent) === now.name);
    });
  }

  /**
   * @param {Element} element
   * @param {Identity} identity
   * @param {RowCache} rows
   * @param {boolean} later leaves the slow part to completePendingRefs
   */
  function localIdFor(element, identity, rows, later) {
    const earlier = localIds.get(element) ?? 0;
    const known = refRecords.get(earlier);
    if (known && isSameTarget(known, element, identity, rows)) {
      recordBox(element);
      return earlier;
    }
    if (refRecords.size > sweepAt) forgetCollectedElements();
    refRecords.set(++lastLocalId, { element: new WeakRef(element), identity, rowWords: [] });
    localIds.set(element, lastLocalId);
    if (later) {
      pendingRefs.set(lastLocalId, element);
    } else {
      recordContext(lastLocalId, element, rows, new Map());
    }
    return lastLocalId;
  }

  /**
   * @param {number} id
   * @param {Element} element
   * @param {RowCache} rows
   * @param {LookalikeCache} lookalikes
   */
  function recordContext(id, element, rows, lookalikes) {
    const known = /** @type {RefRecord} */ (refRecords.get(id));
    // A ref that could not tell when its row is reused must not work at all.
    refRecords.delete(id);
    recordBox(element);
    const context = rowContextOf(element, rows);
    if (context) known.rowWords = context.words;
    if (context && hasLookalikeBeside(element, context.row, lookalikes))
      known.distinguishingRow = new WeakRef(context.row);
    refRecords.set(id, known);
  }

  /** Runs while a walk's answer is on its way, and in the same task, so that the page cannot change. */
  function completePendingRefs() {
    const [rows, lookalikes] = [new Map(), new Map()];
    for (const [id, element] of pendingRefs) {
      try {
        recordContext(id, element, rows, lookalikes);
      } catch {
        // Its ref is stale, and the others are sound.
      }
    }
    pendingRefs.clear();
  }

  function forgetCollectedElements() {
    for (const [id, known] of refRecords) {
      if (!known.element.deref()) refRecords.delete(id);
    }
    sweepAt = Math.max(sweepAt, refRecords.size * 2);
  }

  /**
   * @param {Item} item
   * @param {RowCache} rows
   * @returns {WireNode}
   */
  function wireNode(
    { element, identity, depth, role, name, value, states },
    rows = new Map(),
    later = false,
  ) {
    if (!element) return { depth, role, name, value, states };
    if (!identity) return { depth, role, name, frame: cheapFrameHandleOf(element) };
    return { depth, role, name, value, states, local: localIdFor(element, identity, rows, later) };
  }

  /**
   * @param {{role: string, name: string}} identity
   * @param {string[]} rowWords
   * @returns {Item | undefined} the one control that fits best
   */
  function likelyReplacement({ role, name }, rowWords) {
    const rows = new Map();
    const alike = outlineOf(pageRoot(), MAX_REPLACEMENT_SEARCH).items.filter(
      (item) =>
        item.identity &&
        (item.identity.role === role || item.role === role) &&
        (item.identity.name === name || item.name === name),
    );
    if (rowWords.length === 0) return alike.length === 1 ? alike[0] : undefined;
    const scored = alike.map((item) => {
      const words = (item.element && rowContextOf(item.element, rows)?.words) || [];
      const shared = rowWords.filter((word) => words.includes(word)).length;
      // Rows have labels in common, so half of the words prove nothing.
      return { item, score: words.includes(rowWords[0]) && shared > rowWords.length / 2 ? shared : 0 };
    });
    const [best, second] = scored.sort((a, b) => b.score - a.score);
    return best?.score > (second?.score ?? 0) ? best.item : undefined;
  }

  /** A PageError that names an element, for the worker to write with its ref. */
  class StaleRefError extends PageError {
    /**
     * @param {string} cause
     * @param {Item | undefined} likely
     */
    constructor(cause, likely) {
      super("stale_ref", cause, "Take a new `snapshot`.");
      this.likely = likely && wireNode(likely);
    }
  }

  /**
   * @param {number} localId
   * @throws {StaleRefError}
   */
  function elementByLocalId(localId) {
    const known = refRecords.get(localId);
    const element = known?.element.deref();
    const likely = () => known && likelyReplacement(known.identity, known.rowWords);
    if (!known || !element?.isConnected) throw new StaleRefError("Its element has left the page.", likely());
    const now = identityOf(element, roleOf(element), known.identity.fromContent);
    if (isSameTarget(known, element, now, new Map())) return element;
    // What is hidden may have lost its name, and the check of visibility has the better words for that.
    if (!resolveVisibility(element)?.visible && now.name === "") return element;
    if (now.name === known.identity.name && now.role === known.identity.role) {
      throw new StaleRefError("The row that its element is in now shows something else.", likely());
    }
    throw new StaleRefError(`Its element is now ${describeItem(now)}.`, likely() ?? itemFor(element));
  }

  module.exports = {
    completePendingRefs,
    elementByLocalId,
    likelyReplacement,
    localIds,
    StaleRefError,
    wireNode,
  };
});
