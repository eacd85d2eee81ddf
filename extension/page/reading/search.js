"use strict";
// Narrows an outline as it is made: to its controls, or to matches with their surroundings.

/** @import { Item } from "./outline.js" */

/** @typedef {(item: Item) => Item[]} ItemFilter Takes the next item, and returns the items to output now. */

relayd.define("reading/search.js", ({ require, module }) => {
  const { normalizeForSearch } = require("../dom/strings.js");

  const SURROUNDING_ITEMS = 3;

  /** @type {ItemFilter} */
  const controlsOnly = (item) => (item.element ? [{ ...item, depth: 0 }] : []);

  /** @param {Item} item */
  function startsRecord(item) {
    return item.role === "row" || item.role === "listitem" || item.role === "article";
  }

  /**
   * White space and case do not count, and a match may run across items, as a sentence does across a link.
   * @param {string} wanted
   * @returns {ItemFilter}
   */
  function matchesInContext(wanted) {
    const needle = normalizeForSearch(wanted);
    /** @type {Item[]} the ancestors of the current item */
    const ancestors = [];
    /** @type {Item[]} */
    let recent = [];
    const emitted = new WeakSet();
    let tail = "";
    let following = 0;

    return (item) => {
      while ((ancestors.at(-1)?.depth ?? -1) >= item.depth) ancestors.pop();
      if (startsRecord(item)) [recent, following, tail] = [[], 0, ""];
      const text = tail + normalizeForSearch(item.name + (item.value ?? ""));
      const matches = text.includes(needle);
      tail = needle.length > 1 ? text.slice(1 - needle.length) : "";

      /** @type {Item[]} */
      let items = [];
      if (matches) {
        const outer = ancestors.filter((ancestor) => !recent.includes(ancestor));
        items = [...outer, ...recent, item].filter((candidate) => !emitted.has(candidate));
        following = SURROUNDING_ITEMS;
      } else if (following > 0 || item.role === "iframe") {
        items = [item];
        following = Math.max(0, following - 1);
      }
      for (const each of items) emitted.add(each);
      recent = [...recent, item].slice(-SURROUNDING_ITEMS);
      ancestors.push(item);
      return items;
    };
  }

  module.exports = { controlsOnly, matchesInContext };
});
