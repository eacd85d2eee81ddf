"use strict";
// Turns a walk into a flat outline of roles, names, values and states. The daemon renders it.

/** @import { TextGap } from "../dom/text-layout.js" */
/** @import { Visibility } from "../dom/visibility.js" */
/** @import { Visitor } from "./visible-walk.js" */

/**
 * @typedef {object} Item
 * @property {number} depth
 * @property {string} role
 * @property {string} name
 * @property {string} [value]
 * @property {string[]} [states]
 * @property {Element} [element] Set for what gets a ref, and for frames.
 * @property {Identity} [identity]
 */

/** @typedef {{role: string, name: string, fromContent: boolean}} Identity */

relayd.define("reading/outline.js", ({ require, module }) => {
  const { hasOwnDocument } = require("../dom/frames.js");
  const { attrOf, firstChildOf, hasMoreElementsThan, tagOf } = require("../dom/nodes.js");
  const { clipText, splitText, withoutWhiteSpace } = require("../dom/strings.js");
  const { gapAround } = require("../dom/text-layout.js");
  const { resolveVisibility } = require("../dom/visibility.js");
  const { affordanceOf, NATIVE_CONTROLS } = require("./affordances.js");
  const { nameHintOf, nameOf, ROLES_NAMED_BY_CONTENT } = require("./names.js");
  const { CONTROL_ROLES, implicitRoleOf, roleOf } = require("./roles.js");
  const { currentValueOf, statesOf } = require("./states.js");
  const { renderedText, VisibleWalk } = require("./visible-walk.js");

  const MAX_TEXT_PIECE = 1000;
  const MAX_OPTIONS = 50;
  const MAX_INFERRED_NAME = 80;

  // These show only when something inside them does.
  const CONTAINER_ROLES = new Set(
    `alert alertdialog article banner blockquote complementary contentinfo dialog form grid group heading list
  listitem log main menu menubar navigation radiogroup region row search status table tablist tabpanel
  toolbar tooltip tree treegrid`.split(/\s+/),
  );
  const LEAF_ROLES = new Set(["img", "iframe", "progressbar", "meter"]);
  const CELL_ROLES = new Set(["cell", "gridcell", "columnheader", "rowheader"]);

  /**
   * @typedef {object} Level
   * @property {Item | null} item
   * @property {TextGap} gap
   * @property {string} nameText Text that is already part of a name, without white space.
   * @property {number} cellStart For a table cell, how many items came before it; otherwise -1.
   */

  /**
   * @param {Element} element
   * @param {string} role
   * @param {boolean} fromContent
   * @returns {Identity}
   */
  function identityOf(element, role, fromContent) {
    return { role, name: nameOf(element, role, fromContent), fromContent };
  }

  /**
   * @param {Element} element
   * @param {string} role
   * @param {string} affordance
   * @returns {Item}
   */
  function controlItem(element, role, affordance) {
    const fromContent =
      !CONTROL_ROLES.has(role) && (affordance === "clickable" || affordance === "draggable");
    const identity = identityOf(element, role, fromContent);
    const states = statesOf(element, role);
    const value = role === "link" && tagOf(element) === "a" ? undefined : currentValueOf(element, role);
    const name = fromContent ? clipText(identity.name, MAX_INFERRED_NAME) : identity.name;
    const offers = role && affordance ? [affordance] : [];
    return {
      depth: 0,
      role: role || affordance || "generic",
      name: name || nameHintOf(element),
      value: value && clipText(value, MAX_TEXT_PIECE),
      states: offers.length > 0 ? [...(states ?? []), ...offers] : states,
      element,
      identity,
    };
  }

  /**
   * The item that names an element in a receipt or an error.
   * @param {Element} element
   */
  function itemFor(element) {
    const role = roleOf(element);
    if (CONTROL_ROLES.has(role)) return controlItem(element, role, "");
    const visibility = resolveVisibility(element);
    return controlItem(element, role, visibility ? affordanceOf(element, tagOf(element), visibility) : "");
  }

  /** @implements {Visitor} */
  class Outline {
    /** @type {Item[]} */
    items = [];
    /** @type {Set<string>} Each says what is missing and how to get it, and makes the reading partial. */
    notes = new Set();
    /** @type {Level[]} */
    #levels = [];
    /** @type {Item[]} containers that have had no content yet */
    #waiting = [];
    #depth = 0;
    #count = 0;
    #run = "";
    maxOptions = MAX_OPTIONS;

    /**
     * @param {Element} element
     * @param {string} tag
     * @param {Visibility} visibility
     */
    enter(element, tag, visibility) {
      const nameText = this.#levels.at(-1)?.nameText ?? "";
      /** @type {Level} */
      const level = { item: null, gap: gapAround(tag, visibility.display), nameText, cellStart: -1 };
      const role = !visibility.visible
        ? ""
        : visibility.plain
          ? implicitRoleOf(element, tag)
          : roleOf(element);
      const item = visibility.visible ? this.#itemOf(element, tag, role, visibility, nameText) : null;
      const labelled =
        tag === "label" && element instanceof HTMLLabelElement && visibility.visible ? element.control : null;
      if (item || labelled) level.gap = "line";
      this.#separate(level.gap);

      if (item) {
        level.item = item;
        item.depth = this.#depth++;
        if (item.element || item.name || LEAF_ROLES.has(role)) this.#add(item);
        else this.#waiting.push(item);
        if (ROLES_NAMED_BY_CONTENT.has(role) || item.identity?.fromContent)
          level.nameText = withoutWhiteSpace(item.name);
      } else if (labelled) {
        const control = controlItem(labelled, roleOf(labelled), "");
        level.nameText = withoutWhiteSpace(control.name);
        // With the real control hidden, its label is the way to it.
        if (!resolveVisibility(labelled)?.visible) this.#add({ ...control, depth: this.#depth });
      }
      if (CELL_ROLES.has(role)) level.cellStart = this.#count;
      this.#levels.push(level);
      if (tag === "select" && element instanceof HTMLSelectElement && item) this.#addOptions(element);
      if (tag === "img" && element instanceof HTMLImageElement && element.useMap && visibility.visible)
        this.#addAreas(element);
      return (
        tag !== "select" &&
        tag !== "textarea" &&
        !(tag === "svg" && role === "img" && !element.querySelector("text,a"))
      );
    }

    /**
     * @param {Element} element
     * @param {string} tag
     * @param {string} role
     * @param {Visibility} visibility
     * @param {string} nameText
     * @returns {Item | null}
     */
    #itemOf(element, tag, role, visibility, nameText) {
      if (hasOwnDocument(element, tag))
        return { depth: 0, role: "iframe", name: nameOf(element, "iframe"), element };
      if (CONTROL_ROLES.has(role)) {
        const draggable = !visibility.plain && attrOf(element, "draggable") === "true" ? "draggable" : "";
        return controlItem(element, role, draggable);
      }
      const affordance = affordanceOf(element, tag, visibility);
      if (affordance) return controlItem(element, role, affordance);
      if (LEAF_ROLES.has(role)) {
        const name = nameOf(element, role);
        const whole = currentValueOf(element, role);
        const value = whole && clipText(whole, MAX_TEXT_PIECE);
        return value || !nameText.includes(withoutWhiteSpace(name)) ? { depth: 0, role, name, value } : null;
      }
      if (!CONTAINER_ROLES.has(role)) return null;
      if (role === "listitem" && firstChildOf(element) === element.lastChild) return null;
      if (visibility.plain && role !== "heading") return { depth: 0, role, name: "" };
      const labelled = (attrOf(element, "aria-label") ?? attrOf(element, "aria-labelledby")) !== null;
      const plainHeading =
        role === "heading" && !Element.prototype.querySelector.call(element, NATIVE_CONTROLS);
      const name = labelled || plainHeading ? nameOf(element, role) : "";
      // A heading's name could include text that nobody sees, so only a simple one is named by it.
      const named = labelled || !hasMoreElementsThan(element, 0);
      if (name && !labelled && nameText.includes(withoutWhiteSpace(name))) return null;
      return { depth: 0, role, name: named ? name : "", states: statesOf(element, role) };
    }

    /** @param {HTMLImageElement} image its map's links have no boxes, so no walk comes to them */
    #addAreas(image) {
      const areas = `map[name="${CSS.escape(image.useMap.slice(1))}"] area[href]`;
      for (const area of /** @type {Document} */ (image.getRootNode()).querySelectorAll(areas)) {
        this.#add({ ...controlItem(area, "link", ""), depth: this.#depth });
      }
    }

    /** @param {HTMLSelectElement} select */
    #addOptions(select) {
      const options = [...select.options].filter((option) => !option.hidden);
      for (const option of options.slice(0, this.maxOptions)) {
        const states = option.disabled ? ["disabled"] : undefined;
        this.#add({
          depth: this.#depth,
          role: "option",
          name: clipText(option.label, MAX_TEXT_PIECE),
          states,
        });
      }
      if (options.length > this.maxOptions) {
        this.#add({
          depth: this.#depth,
          role: "option",
          name: "",
          states: [`more=${options.length - this.maxOptions}`],
        });
      }
    }

    /**
     * @param {string} text
     * @param {Visibility} visibility
     */
    text(text, visibility) {
      if (this.#run === "" && !/\S/.test(text)) return;
      const rendered = renderedText(text, visibility);
      const doubled =
        rendered[0] === " " && this.#run.endsWith(" ") && visibility.style.whiteSpaceCollapse === "collapse";
      this.#run += doubled ? rendered.slice(1) : rendered;
      if (this.#run.length > MAX_TEXT_PIECE * 16) this.#flush();
    }

    leave() {
      const level = /** @type {Level} */ (this.#levels.at(-1));
      this.#separate(this.#levels.length === 1 ? "line" : level.gap);
      // An empty cell keeps the columns in line, once its row has shown something.
      if (level.cellStart === this.#count && this.#waiting.length === 0) {
        this.#add({ depth: this.#depth, role: "text", name: "" });
      }
      this.#levels.pop();
      if (!level.item) return;
      this.#depth--;
      if (this.#waiting.at(-1) === level.item) this.#waiting.pop();
    }

    /** @param {TextGap} gap */
    #separate(gap) {
      if (this.#run === "" || gap === "none") return;
      if (gap !== "word") this.#flush();
      else if (!this.#run.endsWith(" ")) this.#run += " ";
    }

    #flush() {
      const text = this.#run.trim();
      // Without a name to compare it with, white space is not stripped from a huge text.
      const nameText = this.#levels.at(-1)?.nameText || undefined;
      this.#run = "";
      if (text === "" || nameText?.includes(withoutWhiteSpace(text))) return;
      for (const name of splitText(text, MAX_TEXT_PIECE))
        this.#add({ depth: this.#depth, role: "text", name });
    }

    /** @param {Item} item */
    #add(item) {
      if (this.#waiting.length > 0) this.items.push(...this.#waiting.splice(0));
      this.items.push(item);
      this.#count++;
    }
  }

  /**
   * Outlines a subtree in one go.
   * @param {Element | null} root
   * @param {number} maxElements
   */
  function outlineOf(root, maxElements) {
    const outline = new Outline();
    const walk = new VisibleWalk(root, outline);
    walk.run(() => walk.elements > maxElements || outline.items.length > maxElements * 2);
    return { items: outline.items, shadowRoots: walk.shadowRoots };
  }

  module.exports = { identityOf, itemFor, MAX_INFERRED_NAME, MAX_TEXT_PIECE, Outline, outlineOf };
});
