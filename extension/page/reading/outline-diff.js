"use strict";
// Compares two outlines of the same part of a page.

/** @import { Item } from "./outline.js" */

relayd.define("reading/outline-diff.js", ({ module }) => {
  /**
   * @param {Item} a
   * @param {Item} b
   */
  function isSameItem(a, b) {
    return a.element === b.element && itemKey(a) === itemKey(b);
  }

  /** @param {Item} item */
  function itemKey({ role, name, value, states }) {
    return `${role}\0${name}\0${value}\0${states}`;
  }

  /**
   * @param {Item[]} before
   * @param {Item[]} after
   * @returns {{removed: Item[], added: Item[]}} where only the order differs, the stretch that it differs in
   */
  function differingItems(before, after) {
    const shorter = Math.min(before.length, after.length);
    let start = 0;
    while (start < shorter && isSameItem(before[start], after[start])) start++;
    let end = 0;
    while (
      end < shorter - start &&
      isSameItem(before[before.length - 1 - end], after[after.length - 1 - end])
    )
      end++;
    const [old, fresh] = [before.slice(start, before.length - end), after.slice(start, after.length - end)];

    const unmatched = Map.groupBy(old, itemKey);
    const matched = new Set();
    const added = fresh.filter((item) => {
      const candidates = unmatched.get(itemKey(item)) ?? [];
      const index = candidates.findIndex((candidate) => candidate.element === item.element);
      if (index >= 0) matched.add(candidates.splice(index, 1)[0]);
      return index < 0;
    });
    const removed = old.filter((item) => !matched.has(item));
    return removed.length + added.length > 0 ? { removed, added } : { removed: old, added: fresh };
  }

  module.exports = { differingItems };
});
