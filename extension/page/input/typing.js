"use strict";
// The page's part in `type`: it records the fields that keys go to, and reads them back.

relayd.define("input/typing.js", ({ require, module }) => {
  const { boxOf } = require("../dom/geometry.js");
  const { focusedElement } = require("../dom/tree.js");
  const { currentField, fieldKindOf, reportField, requireWritable, unmaskedValueOf } = require("./fields.js");
  const { isDelivered, normalizeEditorText } = require("./value-match.js");

  /**
   * @type {{before: Map<Element, string>, around: string[] | null, replaces: boolean} | null} before: each
   *   field that keys went to, with its earlier value. around: the first one's text on both sides of the caret.
   */
  let typing = null;

  function recordTypedField() {
    const field = focusedElement();
    if (typing && field && !typing.before.has(field) && fieldKindOf(field) === "text")
      typing.before.set(field, unmaskedValueOf(field));
  }

  /**
   * @param {Element} field
   * @returns {string[] | null} its text before and after the selection, where Chrome tells
   */
  function aroundCaret(field) {
    if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return null;
    const { value, selectionStart: start, selectionEnd: end } = field;
    return start === null || end === null ? null : [value.slice(0, start), value.slice(end)];
  }

  /** @param {Element} field */
  function beginTyping(field) {
    const kind = fieldKindOf(field);
    typing = null;
    if (kind !== "text" && kind !== "editor") return { textual: false };
    requireWritable(field);
    typing = {
      before: new Map([[field, unmaskedValueOf(field)]]),
      around: aroundCaret(field),
      replaces: getSelection()?.type === "Range",
    };
    addEventListener("keydown", recordTypedField, true);
    const line = field instanceof HTMLInputElement;
    // One of a row of boxes for a code, which pass the focus along.
    const box = line && ((field.maxLength > 0 && field.maxLength < 6) || boxOf(field).width < 80);
    return { textual: true, multiline: !line, box };
  }

  /** @param {{text: string}} input */
  function readTyped({ text }) {
    if (!typing) return null;
    const { before, around, replaces } = typing;
    typing = null;
    const fields = [...before.keys()].map(currentField);
    const [field] = fields;
    const values = fields.map(unmaskedValueOf);
    const [value, earlier] = [values.join(""), [...before.values()].join("")];
    /** @param {string} wanted a suggestion that the page adds and selects does not count */
    const hasValue = (wanted) =>
      isDelivered(field, wanted, value) || (fields.length === 1 && aroundCaret(field)?.join("") === wanted);
    const count = (/** @type {string} */ within) =>
      normalizeEditorText(within).split(normalizeEditorText(text)).length - 1;
    const delivered =
      text === "" ||
      // An empty mask may show its punctuation already.
      (!/[^ ()/_.-]/.test(earlier) && hasValue(text)) ||
      (around && fields.length === 1
        ? hasValue(around.join(text))
        : hasValue(earlier + text) || count(value) > (replaces ? 0 : count(earlier)));
    return { delivered, fields: fields.map((each, index) => reportField(each, values[index])) };
  }

  module.exports = { beginTyping, readTyped };
});
