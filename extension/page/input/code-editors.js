"use strict";
// Reads and replaces the whole text of an editor that draws only a part of it, by making the editor itself
// select, copy and paste. The events carry their own data, so the user's clipboard has no part in them.

/** @import { Point } from "../dom/geometry.js" */
/** @import { Where } from "../reading/targets.js" */

relayd.define("input/code-editors.js", ({ require, module }) => {
  const { isTerminal, keyInputOf, surfaceOf } = require("../dom/editor-surfaces.js");
  const { boxOf } = require("../dom/geometry.js");
  const { nextFrame } = require("../dom/timing.js");
  const { elementAt, flatContains, flatParentOf, focusedElement } = require("../dom/tree.js");
  const { resolveVisibility } = require("../dom/visibility.js");
  const { maskText } = require("../masking/masked-text.js");
  const { isSecretField, typedFields } = require("../masking/secrets.js");
  const { copiedTexts, drawnTextOf, hasUndrawnLines } = require("../reading/editor-lines.js");
  const { allMatches, targetOf } = require("../reading/targets.js");
  const { BUBBLING, exchangeText, offerKey } = require("./synthetic.js");

  const MAX_RESELECTED_CHARACTERS = 2000;

  /**
   * @param {Element} input
   * @returns {boolean} whether the editor did it, and so keeps its text somewhere else than in the input
   */
  function selectAll(input) {
    const modifier = navigator.userAgent.includes("Macintosh") ? "metaKey" : "ctrlKey";
    return offerKey(input, "a", 65, { code: "KeyA", [modifier]: true });
  }

  /** @param {Element} input */
  function copySelection(input) {
    const copied = exchangeText(input, "copy");
    if (copied || !(input instanceof HTMLTextAreaElement)) return copied;
    // Some editors put the selection into their input, and leave the copying to the browser.
    return input.value.slice(input.selectionStart, input.selectionEnd);
  }

  /**
   * @param {Element} surface
   * @param {Point} from
   * @param {Point} [to]
   * @returns {boolean} false if the surface is not there to be pressed
   */
  function sweep(surface, from, to = from) {
    const target = elementAt(from);
    if (!target || !flatContains(surface, target)) return false;
    for (const phase of to === from ? ["down", "up"] : ["down", "move", "up"]) {
      const { x: clientX, y: clientY } = phase === "down" ? from : to;
      const init = {
        ...BUBBLING,
        clientX,
        clientY,
        detail: 1,
        buttons: Number(phase !== "up"),
        view: window,
      };
      target.dispatchEvent(new PointerEvent(`pointer${phase}`, { ...init, pointerType: "mouse" }));
      target.dispatchEvent(new MouseEvent(`mouse${phase}`, init));
    }
    return true;
  }

  /**
   * The caret that the editor draws is a thin, empty box. Failing that, it keeps its input there.
   * @param {Element} surface
   * @param {Element} input
   */
  function caretPoint(surface, input) {
    const caret = [...surface.querySelectorAll("div")].findLast((element) => {
      const { width, height } = boxOf(element);
      if (width === 0 || width > 12 || height < 8 || height > 60 || element.firstElementChild) return false;
      const { position, borderLeftWidth } = getComputedStyle(element);
      return position === "absolute" && (width <= 3 || borderLeftWidth !== "0px");
    });
    const { left, top, height } = boxOf(caret ?? input);
    return { x: left + 1, y: top + height / 2 };
  }

  /**
   * @param {Element} surface
   * @param {HTMLElement} input
   */
  async function copyFromSurface(surface, input) {
    const caret = caretPoint(surface, input);
    const { selectionStart, selectionEnd } = Reflect.get(input, "editContext") ?? input;
    const selected = selectionStart === selectionEnd ? "" : copySelection(input);
    if (!selectAll(input)) return input instanceof HTMLTextAreaElement ? input.value : undefined;
    await nextFrame();
    const text = copySelection(input);
    // No key undoes a selection in every editor, but a press puts the caret back and scrolls nothing.
    const { left, top, width, height } = boxOf(surface);
    if (!sweep(surface, caret)) {
      if (!sweep(surface, { x: left + width / 2, y: top + height / 2 })) offerKey(input, "ArrowLeft", 37);
    } else if (selected && selected.length <= MAX_RESELECTED_CHARACTERS) {
      const extend = (/** @type {string} */ key, /** @type {number} */ keyCode) => {
        for (const _ of selected) offerKey(input, key, keyCode, { shiftKey: true });
      };
      extend("ArrowLeft", 37);
      if (copySelection(input) !== selected) {
        sweep(surface, caret);
        extend("ArrowRight", 39);
      }
    }
    // With nothing to select, editors copy the line of the caret and a line break.
    return /^\r?\n$/.test(text) ? "" : text;
  }

  /** @param {HTMLElement} editor */
  async function copyFromEditable(editor) {
    const selection = /** @type {Selection} */ (getSelection());
    const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
    if (!selectAll(editor)) return undefined;
    const text = exchangeText(editor, "copy");
    if (anchorNode?.isConnected && focusNode?.isConnected)
      selection.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
    else selection.collapse(editor, 0);
    await nextFrame();
    return text || undefined;
  }

  /**
   * A terminal that paints its text still copies what the mouse selects.
   * @param {Element} surface
   * @param {HTMLElement} input
   */
  function copyFromTerminal(surface, input) {
    // With another cursor, the program that runs in it would get the mouse.
    if (getComputedStyle(surface).cursor !== "text") return undefined;
    const { left, top, right, bottom } = boxOf(surface);
    const start = { x: left + 1, y: top + 1 };
    if (!sweep(surface, start, { x: right - 1, y: bottom - 1 })) return undefined;
    const text = exchangeText(input, "copy");
    sweep(surface, start);
    return text.trimEnd() || undefined;
  }

  /**
   * Changes no text, and puts the focus, the caret and the scroll positions back.
   * @param {Element} editor a surface, or an editable element
   * @returns {Promise<string | undefined>} with secrets; undefined if the editor does not give it
   */
  async function wholeTextOf(editor) {
    const input = keyInputOf(editor) ?? /** @type {HTMLElement} */ (editor);
    const focused = /** @type {HTMLElement | null} */ (focusedElement());
    const scrolls = [];
    for (let at = /** @type {Element | null} */ (editor); at; at = flatParentOf(at))
      scrolls.push({ at, top: at.scrollTop, left: at.scrollLeft });
    input.focus({ preventScroll: true });
    if (input !== editor) editor.scrollIntoView({ block: "nearest", behavior: "instant" });
    await nextFrame();
    try {
      if (focusedElement() !== input) return undefined;
      if (input === editor) return await copyFromEditable(input);
      return isTerminal(editor) ? copyFromTerminal(editor, input) : await copyFromSurface(editor, input);
    } finally {
      if (focused !== input) input.blur();
      focused?.focus({ preventScroll: true });
      for (const { at, top, left } of scrolls) at.scrollTo({ top, left, behavior: "instant" });
    }
  }

  /**
   * @param {Where} where
   * @returns {Element | null} the editor there, if it may have more text than can be read from the page
   */
  function editorAt(where) {
    const [target] = where.selector === undefined ? [targetOf(where)] : allMatches(where.selector);
    const editor = target && (surfaceOf(target) ?? target);
    if (!editor || !resolveVisibility(editor)?.visible) return null;
    const input = keyInputOf(editor);
    if (isSecretField(input ?? editor) || (isTerminal(editor) && !drawnTextOf(editor).note)) return null;
    const editable = editor.matches("div:is([contenteditable],[role=textbox])");
    return input || (editable && mayOmitText(editor)) ? editor : null;
  }

  /** @param {Where} where */
  function isEditorAt(where) {
    return editorAt(where) !== null;
  }

  /**
   * Has an editor copy its text for the reading that follows. Any other element is left alone.
   * @param {Where} where
   */
  async function copyEditor(where) {
    const editor = editorAt(where);
    const text = editor ? await wholeTextOf(editor) : undefined;
    if (editor && text !== undefined) copiedTexts.set(editor, maskText(text));
  }

  /** @param {Element} editor code may also be folded, or cut short in a long line */
  function mayOmitText(editor) {
    return hasUndrawnLines(editor) || getComputedStyle(editor).fontFamily.includes("monospace");
  }

  /**
   * Editors rework what is typed, as by indenting it or closing a bracket, but take a paste as it is.
   * @param {HTMLElement} input it has the focus
   * @param {string} text
   * @returns {Promise<boolean>} false if the input itself keeps the text, which is then selected
   */
  async function replaceText(input, text) {
    typedFields.add(input);
    await nextFrame();
    if (!selectAll(input)) {
      if (input instanceof HTMLTextAreaElement) input.select();
      return false;
    }
    if (text === "") offerKey(input, "Backspace", 8);
    else exchangeText(input, "paste", text);
    return true;
  }

  module.exports = { copyEditor, isEditorAt, replaceText, wholeTextOf };
});
