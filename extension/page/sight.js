"use strict";
// Decides whether a person can perceive an element, from its style and its box.

// Pages hide things by moving them this far; nobody scrolls there.
const FAR_OFF_PX = 4000;
const REPLACED_CONTROL_TAGS = new Set(["input", "select"]);

/**
 * @typedef {object} Sight
 * @property {CSSStyleDeclaration} style
 * @property {string} display
 * @property {boolean} seen
 * @property {boolean} plain See isPlain.
 * @property {boolean} away It is out of sight, and so is what it holds unless that is positioned.
 * @property {boolean} traps Whether what puts it away also holds absolutely positioned content.
 * @property {boolean} pointer It has the cursor of something clickable.
 * @property {boolean} scrolls
 * @property {boolean} inScroller
 * @property {Sight | null} outer
 */

/**
 * @param {Element} element
 * @param {string} tag
 * @param {Sight | null} outer
 * @returns {Sight | null} null if nothing inside it can be perceived either
 */
function sightOf(element, tag, outer) {
  const style = getComputedStyle(element);
  const { display } = style;
  if (display === "none" || display === "") return null;
  const plain = isPlain(element);
  if (!plain && attrOf(element, "inert") !== null) return null;
  const { cursor } = style;
  /** @type {Sight} */
  const sight = {
    style,
    display,
    seen: false,
    plain,
    away: outer?.away ?? false,
    traps: outer?.traps ?? false,
    pointer: cursor === "pointer" || cursor === "grab" || cursor === "move",
    scrolls: false,
    inScroller: outer !== null && (outer.inScroller || outer.scrolls),
    outer,
  };
  // A page that draws its own checkbox or menu hides the real one, which is still the thing to use.
  if (!REPLACED_CONTROL_TAGS.has(tag) && display !== "contents") {
    if (style.opacity === "0" || style.filter.includes("opacity(0)")) return null;
    if (tag !== "html" && tag !== "body" && !display.startsWith("table-")) judgeBox(element, sight);
  }
  sight.seen = !sight.away && style.visibility === "visible";
  return sight;
}

/**
 * @param {Element} element
 * @param {Sight} sight
 */
function judgeBox(element, sight) {
  const { style } = sight;
  const { position } = style;
  const floats = position === "absolute" || position === "fixed";
  if (position === "fixed" || (floats && !sight.traps)) sight.away = false;
  if (position === "static" && sight.display === "inline") return;
  if (position !== "static") sight.traps = true;
  if (sight.away) return;

  const box = Element.prototype.getBoundingClientRect.call(element);
  const { overflow } = style;
  const flat = box.width <= 1 || box.height <= 1;
  const cutAway =
    (flat && (overflow !== "visible" || isScaledAway(style))) ||
    (floats && /^rect\((?:[01]px,? ?){4}\)$/.test(style.clip)) ||
    /^inset\((50|100)%\)/.test(style.clipPath);
  if (cutAway || (!flat && isOffPage(box, position, sight.inScroller))) {
    sight.away = true;
    sight.traps = position !== "static" || style.transform !== "none";
  } else if (overflow !== "visible" && overflow !== "clip") {
    const { scrollHeight, clientHeight, scrollWidth, clientWidth, scrollTop, scrollLeft } = element;
    const overflows = scrollHeight > clientHeight + 4 || scrollWidth > clientWidth + 4;
    sight.scrolls = overflows && overflow !== "hidden";
    if (scrollTop || scrollLeft) sight.inScroller = true;
  }
}

/** @param {CSSStyleDeclaration} style */
function isScaledAway(style) {
  if (style.scale.split(" ").includes("0")) return true;
  if (style.transform === "none") return false;
  const { a, b, c, d } = new DOMMatrix(style.transform);
  return Math.abs(a * d - b * c) < 1e-4;
}

/**
 * @param {DOMRect} box
 * @param {string} position
 * @param {boolean} inScroller what is off the page there may only be scrolled out of view
 */
function isOffPage(box, position, inScroller) {
  if (position === "fixed") {
    return box.right <= 0 || box.bottom <= 0 || box.left >= innerWidth || box.top >= innerHeight;
  }
  if (inScroller) return position === "absolute" && box.right < -FAR_OFF_PX;
  if (box.right > 0 && box.bottom > 0) return position === "absolute" && box.left > innerWidth + FAR_OFF_PX;
  const leftEdge = document.dir === "rtl" ? -FAR_OFF_PX : 0;
  return box.right + scrollX <= leftEdge || box.bottom + scrollY <= 0;
}

/**
 * Whether the text directly inside an element can be read.
 * @param {Sight} sight
 */
function showsOwnText({ seen, style }) {
  if (!seen || Number.parseFloat(style.fontSize) < 2 || Number.parseFloat(style.textIndent) < -900)
    return false;
  // Clear text still shows through a background that is clipped to it, and SVG text has its own fill.
  return (
    !/^rgba\(.*, 0\)$/.test(style.color) ||
    style.backgroundClip === "text" ||
    style.backgroundImage !== "none"
  );
}

/**
 * The parent in display order, across slots and shadow roots.
 * @param {Node} node
 * @returns {Element | null}
 */
function flatParentOf(node) {
  const parent = parentOf(node);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!parent || !isElementNode(parent)) return null;
  const slots = shadowRootOf(parent)?.querySelectorAll("slot") ?? [];
  return [...slots].find((slot) => slot.assignedNodes().includes(node)) ?? parent;
}

/**
 * @param {Element} ancestor
 * @param {Node | null} node
 */
function flatContains(ancestor, node) {
  for (let at = node; at; at = flatParentOf(at)) {
    if (at === ancestor) return true;
  }
  return false;
}

/** The dialog that makes the rest of the page inert, if there is one. */
function openModal() {
  // Without the focus, the topmost dialog is the one whose backdrop takes a click.
  return modalAround(focusedElement()) ?? modalAround(elementAt({ x: 0, y: 0 }));
}

/** @param {Element | null} element */
function modalAround(element) {
  for (let at = element; at; at = flatParentOf(at)) {
    if (at instanceof HTMLDialogElement && at.matches(":modal")) return at;
  }
  return null;
}

/**
 * sightOf for an element that no walk has led to.
 * @param {Element} element
 * @returns {Sight | null}
 */
function sightInPlace(element) {
  const chain = [];
  for (let at = /** @type {Element | null} */ (element); at; at = flatParentOf(at)) {
    chain.push(at);
    // The top layer escapes whatever hides or clips its ancestors.
    if (at instanceof HTMLDialogElement && at.matches(":modal")) break;
  }
  let sight = null;
  for (const at of chain.reverse()) {
    sight = sightOf(at, tagOf(at), sight);
    if (!sight) return null;
  }
  const rendered = sight?.display === "contents" || Element.prototype.checkVisibility.call(element);
  return rendered ? sight : null;
}
