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
  const { resolveVisibility, showsOwnText } = require("../dom/visibility.js");
  const { affordanceOf, NATIVE_CONTROLS } = require("./affordances.js");
  const { contentsOf, isOperableCell } = require("./contents.js");
  const {
    CELL_ROLES,
    CONTAINER_ROLES,
    controlItem,
    identityOf,
    inferredItem,
    isPartOf,
    MAX_INFERRED_NAME,
    MAX_TEXT_PIECE,
  } = require("./control-items.js");
  const { connectionOf } = require("./diagrams.js");
  const { nameOf, ROLES_NAMED_BY_CONTENT } = require("./names.js");
  const { editorLinesOf } = require("./editor-lines.js");
  const { CONTROL_ROLES, implicitRoleOf, roleOf } = require("./roles.js");
  const { currentValueOf, statesOf, validationMessageOf } = require("./states.js");
  const { standInFor } = require("./visible-labels.js");
  const { keepsSpaces, shownText, VisibleWalk } = require("./visible-walk.js");

  const MAX_OPTIONS = 50;
  const LEAF_ROLES = new Set(["img", "iframe", "progressbar", "meter"]);
  const LINE_TAGS = new Set(["path", "polyline", "line"]);

  /**
   * @typedef {object} Level
   * @property {Item | null} item
   * @property {Item | null} control The nearest item with a ref, at this level or above.
   * @property {TextGap} gap
   * @property {string} nameText Text that is already part of a name, without white space.
   * @property {number} cellStart For a table cell, how many items came before it; otherwise -1.
   */

  /**
   * The item that names an element in a receipt or an error.
   * @param {Element} element
   */
  function itemFor(element) {
    const role = roleOf(element);
    if (CONTROL_ROLES.has(role)) return controlItem(element, role, "");
    const visibility = resolveVisibility(element);
    const affordance = visibility ? affordanceOf(element, tagOf(element), visibility) : "";
    const inferred = visibility && affordance && inferredItem(visibility, role, affordance);
    const item = inferred || controlItem(element, role, affordance);
    // Plain text has no name, and a receipt must still show what was hit.
    if (!item.name && visibility && !affordance && !hasMoreElementsThan(element, 0))
      item.name = clipText(contentsOf(element, visibility).lines.join(" "), MAX_INFERRED_NAME);
    return item;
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
    /** Text that an earlier line has given as a name or a value, without white space. It is left out once. */
    #said = "";
    #lastName = "";
    maxOptions = MAX_OPTIONS;

    /**
     * @param {Element} element
     * @param {string} tag
     * @param {Visibility} visibility
     */
    enter(element, tag, visibility) {
      const nameText = this.#levels.at(-1)?.nameText ?? "";
      const outerControl = this.#levels.at(-1)?.control ?? null;
      /** @type {Level} */
      const level = {
        item: null,
        control: outerControl,
        gap: gapAround(tag, visibility.display),
        nameText,
        cellStart: -1,
      };
      if (tag === "select" && standInFor(element) !== element) visibility = { ...visibility, visible: false };
      const role = !visibility.visible
        ? ""
        : visibility.plain
          ? implicitRoleOf(element, tag)
          : roleOf(element);
      let item = visibility.visible ? this.#itemOf(element, tag, role, visibility, nameText) : null;
      if (item && outerControl && isPartOf(item, outerControl)) item = null;
      const labelled =
        tag === "label" && element instanceof HTMLLabelElement && visibility.visible ? element.control : null;
      if (item || labelled) level.gap = "line";
      this.#separate(level.gap);

      const countBefore = this.#count;
      if (item) {
        level.item = item;
        if (item.identity) level.control = item;
        item.depth = this.#depth++;
        if (item.element || item.name || LEAF_ROLES.has(role)) this.#add(item);
        else this.#waiting.push(item);
        this.#noteWhatIsSaid(item, role, level);
      } else if (labelled) {
        const control = controlItem(labelled, roleOf(labelled), "");
        level.nameText = withoutWhiteSpace(control.name);
        // With the real control hidden, its label is the way to it.
        if (!resolveVisibility(labelled)?.visible) this.#add({ ...control, depth: this.#depth });
      }
      if (CELL_ROLES.has(role)) level.cellStart = countBefore;
      this.#levels.push(level);
      const refusal = item?.states?.includes("invalid") && validationMessageOf(element);
      if (refusal) this.#add({ depth: this.#depth, role: "alert", name: clipText(refusal, MAX_TEXT_PIECE) });
      const lines = editorLinesOf(element, role, this.notes);
      if (lines !== undefined) {
        for (const line of lines.split("\n").filter((each) => /\S/.test(each)))
          this.#add({ depth: this.#depth, role: "text", name: clipText(line.trimEnd(), MAX_TEXT_PIECE) });
        return false;
      }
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
      const connection = LINE_TAGS.has(tag) && connectionOf(element, visibility.style);
      // A line is often drawn twice, to give it an edge.
      if (connection)
        return connection === this.#lastName ? null : { depth: 0, role: "connector", name: connection };
      const affordance =
        affordanceOf(element, tag, visibility) ||
        (!visibility.plain && isOperableCell(element, role) ? "clickable" : "");
      const inferred = affordance && inferredItem(visibility, role, affordance);
      if (inferred) return inferred;
      if (affordance && visibility.scrolls) return controlItem(element, role, "scrollable");
      const cellStates = CELL_ROLES.has(role) && !visibility.plain && statesOf(element, role);
      if (cellStates)
        return { depth: 0, role, name: contentsOf(element, visibility).lines[0] ?? "", states: cellStates };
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
      const named = labelled || (!hasMoreElementsThan(element, 0) && showsOwnText(visibility));
      if (name && !labelled && nameText.includes(withoutWhiteSpace(name))) return null;
      return { depth: 0, role, name: named ? name : "", states: statesOf(element, role) };
    }

    /**
     * Keeps the text that follows from repeating the item's name or value.
     * @param {Item} item
     * @param {string} role
     * @param {Level} level
     */
    #noteWhatIsSaid({ name, value, identity, element, states }, role, level) {
      const byContent = ROLES_NAMED_BY_CONTENT.has(role) || identity?.fromContent;
      if (states?.includes("guessed") && !value) return;
      if (role === "combobox" && element && tagOf(element) !== "select") {
        const said = withoutWhiteSpace(value ?? name);
        if (tagOf(element) !== "input") level.nameText = said;
        else if (value && !currentValueOf(element, role)) this.#said = said;
      } else if (byContent && (!identity?.fromContent || identity.name === name || name.endsWith("…"))) {
        level.nameText = withoutWhiteSpace(name);
      } else if (byContent) {
        this.#said = withoutWhiteSpace(name) || this.#said;
      }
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
      const atStart = this.#run === "";
      const dropsSpace =
        (atStart || this.#run.endsWith(" ")) && /^\s/.test(text) && !keepsSpaces(text, visibility);
      if (dropsSpace && atStart && !/\S/.test(text)) return;
      const shown = shownText(text, visibility);
      this.#run += dropsSpace ? (atStart ? shown.trimStart() : shown.replace(/^ /, "")) : shown;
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
      const run = this.#run.trimEnd();
      // The indent of the first line stays, and blank lines before it go.
      const text = run.slice(run.lastIndexOf("\n", run.length - run.trimStart().length) + 1);
      // Without a name to compare it with, white space is not stripped from a huge text.
      const nameText = this.#levels.at(-1)?.nameText || undefined;
      this.#run = "";
      if (text === "" || nameText?.includes(withoutWhiteSpace(text))) return;
      const said = this.#said;
      const repeats = said !== "" && said.startsWith(withoutWhiteSpace(text));
      this.#said = repeats ? said.slice(withoutWhiteSpace(text).length) : "";
      if (repeats) return;
      for (const name of splitText(text, MAX_TEXT_PIECE))
        this.#add({ depth: this.#depth, role: "text", name });
    }

    /** @param {Item} item */
    #add(item) {
      if (this.#waiting.length > 0) this.items.push(...this.#waiting.splice(0));
      this.items.push(item);
      this.#lastName = item.name;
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
