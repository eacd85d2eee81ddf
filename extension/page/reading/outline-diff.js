"use strict";
// Compares two outlines of the same part of a page.

/** @import { Item } from "./outline.js" */

relayd.define("reading/outline-diff.js", ({ module }) => {
  const POPUP_ROLES = new Set(["alert", "alertdialog", "dialog", "listbox", "menu", "tooltip"]);
  const CELL_ROLES = new Set(["cell", "gridcell", "rowheader", "text"]);
  // With more new lines than this, a table has been sorted or refilled rather than edited.
  const MANY_LINES = 12;
  const MIN_FOLDED_LINES = 4;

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

  /**
   * @param {Item[]} items
   * @param {number} index
   * @returns {number} the index after the item's last descendant
   */
  function endOf(items, index) {
    let end = index + 1;
    while (end < items.length && items[end].depth > items[index].depth) end++;
    return end;
  }

  /**
   * Names each row by its cells, so that equal cells of different rows are not taken for each other.
   * @param {Item[]} items
   */
  function withRowsJoined(items) {
    const joined = [];
    for (let index = 0; index < items.length; index++) {
      const item = items[index];
      const inside = item.role === "row" ? items.slice(index + 1, endOf(items, index)) : [];
      const cells = inside.filter(({ role }) => CELL_ROLES.has(role));
      if (cells.length === 0) {
        joined.push(item);
        continue;
      }
      const name = cells.map((cell) => cell.name).join(" | ");
      joined.push({ ...item, name }, ...inside.filter(({ role }) => !CELL_ROLES.has(role)));
      index += inside.length;
    }
    return joined;
  }

  /**
   * @param {Item[]} outline
   * @param {Item[]} part some of its items
   * @returns {Item[][]} each menu, dialog or the like in the part, with its content there
   */
  function popupsIn(outline, part) {
    const members = new Set(part);
    const popups = [];
    for (let index = 0; index < outline.length; index++) {
      if (!POPUP_ROLES.has(outline[index].role) || !members.has(outline[index])) continue;
      const popup = outline.slice(index, endOf(outline, index)).filter((item) => members.has(item));
      popups.push(popup);
      index = endOf(outline, index) - 1;
    }
    return popups;
  }

  /**
   * The difference as a receipt gives it: a popup that opened comes first, one that closed takes one line,
   * and so does a control that only has another value, state or ref.
   * @param {Item[]} before
   * @param {Item[]} after
   * @param {(element: Element) => boolean} hasRef whether an earlier element had been given one
   * @returns {{removed: Item[], added: Item[], changed: Item[]}}
   */
  function summarizeDifference(before, after, hasRef) {
    let [old, fresh] = [before, after];
    let { removed, added } = differingItems(old, fresh);
    if (added.length > MANY_LINES && after.some(({ role }) => role === "row")) {
      [old, fresh] = [withRowsJoined(before), withRowsJoined(after)];
      ({ removed, added } = differingItems(old, fresh));
    }
    const [changed, paired] = [/** @type {Item[]} */ ([]), new Set()];
    const controls = removed.filter(({ element }) => element);
    const byElement = new Map(controls.map((item) => [item.element, item]));
    const redrawn = Map.groupBy(
      controls.filter(({ element }) => !element?.isConnected),
      itemKey,
    );
    for (const item of added) {
      if (!item.element) continue;
      const same = byElement.get(item.element);
      const altered = same?.role === item.role && same.name === item.name && !isSameItem(same, item);
      const earlier = altered ? same : !same && redrawn.get(itemKey(item))?.shift();
      if (!earlier) continue;
      paired.add(earlier).add(item);
      if (altered || hasRef(/** @type {Element} */ (earlier.element))) changed.push(item);
    }
    [removed, added] = [removed, added].map((items) => items.filter((item) => !paired.has(item)));

    /** @type {Map<Item, Item[]>} */
    const folds = new Map();
    for (const [popup, ...inside] of popupsIn(old, removed)) {
      if (inside.length < MIN_FOLDED_LINES) continue;
      folds.set(popup, [{ ...popup, states: [`lines=${inside.length}`] }]);
      for (const item of inside) folds.set(item, []);
    }
    return {
      removed: removed.flatMap((item) => folds.get(item) ?? item),
      added: [...new Set([...popupsIn(fresh, added).flat(), ...added])],
      changed,
    };
  }

  module.exports = { summarizeDifference };
});
