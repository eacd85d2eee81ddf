"use strict";
// Recognizes content that the page has only partly drawn, and says how to get the rest.

/** @import { Visibility } from "../dom/visibility.js" */

relayd.define("reading/undrawn.js", ({ require, module }) => {
  const { attrOf, hasMoreElementsThan, tagOf } = require("../dom/nodes.js");

  const MIN_CANVAS_PX = 100;
  const MIN_ROWS = 3;
  // A list that draws more than this is not saving itself any work.
  const MAX_DRAWN_ELEMENTS = 20_000;
  // Virtual lists make room for their other rows with a length that a script computes.
  const RESERVED_ROOM = /(?:^|[;\s])(?:min-height|height|padding[a-z-]*):[^;]*(?:\d{3}|e\+\d+)(?:\.\d+)?px/;
  const GRID_AXES = [
    ["rows", "aria-row", "tr,[role=row]"],
    ["columns", "aria-col", "[aria-colindex]"],
  ];
  const USE_EXTRACT = "Use `extract` for all of them, or scroll.";
  const SOME_ROWS = `Only some rows of a list are drawn. ${USE_EXTRACT}`;

  /**
   * @param {Element} element
   * @param {string} tag
   * @param {Visibility} visibility
   * @returns {string} "" if nothing shows that a part is missing
   */
  function undrawnNoteOf(element, tag, visibility) {
    if (!visibility.visible) return "";
    if (tag === "canvas") {
      const { width, height } = element.getBoundingClientRect();
      return Math.min(width, height) < MIN_CANVAS_PX
        ? ""
        : "A canvas has no text. Use `screenshot` to see it.";
    }
    const declared = visibility.plain ? "" : declaredShortfall(element);
    if (declared || !RESERVED_ROOM.test(attrOf(element, "style") ?? "")) return declared;
    // An editor has a note of its own, and its line numbers are marked as decoration.
    if (Element.prototype.closest.call(element, "[contenteditable][role=textbox],[aria-hidden=true]"))
      return "";
    const counted = Element.prototype.closest.call(element, "[aria-rowcount]");
    return !(counted && declaredShortfall(counted)) && reservesRoomForRows(visibility) ? SOME_ROWS : "";
  }

  /** @param {Element} element */
  function declaredShortfall(element) {
    if (attrOf(element, "aria-busy") === "true") return "A part of the page is still loading. Use `wait`.";
    const within = (/** @type {string} */ selector) =>
      Element.prototype.querySelectorAll.call(element, selector);
    const missing = [];
    for (const [noun, prefix, selector] of GRID_AXES) {
      const total = Number(attrOf(element, `${prefix}count`));
      if (!total) continue;
      // A row with pinned columns comes in several pieces, which share an index.
      const drawn = new Set(Array.from(within(selector), (part) => attrOf(part, `${prefix}index`) ?? part))
        .size;
      if (total < 0) missing.push(`some of its ${noun}`);
      else if (drawn > 0 && drawn < total) missing.push(`${drawn} of its ${total} ${noun}`);
    }
    if (missing.length > 0) return `A grid has drawn only ${missing.join(" and ")}. ${USE_EXTRACT}`;
    if (!/^(list|listbox|tree|feed)$/.test(attrOf(element, "role") ?? "")) return "";
    const items = within("[aria-setsize]");
    const size = items.length > 0 ? Number(attrOf(items[0], "aria-setsize")) : 0;
    return size < 0 || size > items.length ? SOME_ROWS : "";
  }

  /**
   * Whether like rows fill the view, and the room that is kept for them is far larger than they are.
   * @param {Visibility} sized of the rows' container, or of an empty spacer beside them
   */
  function reservesRoomForRows(sized) {
    if (hasMoreElementsThan(sized.element, MAX_DRAWN_ELEMENTS)) return false;
    let around = sized;
    for (let steps = 0; steps < 2 && around.outer && !hasText(around.element); steps++) around = around.outer;
    let pane = around.outer && around;
    while (pane?.outer && pane.style.overflowY === "visible") pane = pane.outer;
    const view = pane?.outer ? Math.min(pane.element.clientHeight, innerHeight) : innerHeight;
    const room = Math.max(boxOf(sized.element).height, boxOf(around.element).height);
    if (room < view * 2 || hasMoreElementsThan(around.element, MAX_DRAWN_ELEMENTS)) return false;

    let rows = [around.element];
    for (let depth = 0; depth < 4 && rows.length > 0 && rows.length < MIN_ROWS; depth++)
      rows = rows.flatMap((row) => [...row.querySelectorAll(":scope > *")]).filter(hasText);
    if (rows.length < MIN_ROWS || rows.some((row) => tagOf(row) !== tagOf(rows[0]))) return false;
    const boxes = rows.map(boxOf).filter((box) => box.height > 0);
    const drawn = Math.max(...boxes.map((box) => box.bottom)) - Math.min(...boxes.map((box) => box.top));
    return drawn > view / 2 && room - drawn > view * 1.25;
  }

  /** @param {Element} element */
  const hasText = (element) => /\S/.test(element.textContent ?? "");
  /** @param {Element} element */
  const boxOf = (element) => Element.prototype.getBoundingClientRect.call(element);

  module.exports = { undrawnNoteOf };
});
