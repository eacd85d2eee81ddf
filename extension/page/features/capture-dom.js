"use strict";
// Writes the DOM as HTML, node by node, so that work stops at the cap.

/** @import { Capped } from "../dom/utf8.js" */

relayd.define("features/capture-dom.js", ({ require, module }) => {
  const {
    attributeNamesOf,
    attrOf,
    firstChildOf,
    isElementNode,
    isTextNode,
    nextSiblingOf,
    shadowRootOf,
    tagOf,
  } = require("../dom/nodes.js");
  const { CappedOutput } = require("../dom/utf8.js");
  const { maskedAttributeOf, maskedTextOf, partToRead } = require("../masking/masked-text.js");
  const { isSecretField } = require("../masking/secrets.js");

  const VOID_TAGS = new Set(
    "area base basefont bgsound br col embed frame hr img input keygen link meta param source track wbr".split(
      " ",
    ),
  );
  // Code is of no use to a reader, and noscript contains unparsed markup that masking cannot see into.
  const EMPTIED_TAGS = new Set(["script", "style", "noscript"]);

  /** @type {Record<string, string>} */
  const HTML_ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
  const UNSAFE_IN_TEXT = /[&<>]/g;
  const UNSAFE_IN_ATTRIBUTE = /[&<>"]/g;

  /**
   * The HTML of root, without comments or the bodies of scripts and styles. A shadow root is written
   * as the template element that would declare it.
   * @param {Node} root
   * @param {number} maxBytes
   * @returns {Capped}
   */
  function collectDomSnapshotCapped(root, maxBytes) {
    const output = new CappedOutput(maxBytes);
    /** @type {{next: Node | null, endTag: string}[]} */
    const open = [];

    /** @param {Node} node */
    const begin = (node) => {
      if (isTextNode(node)) {
        writeEscaped(output, maskedTextOf(node, output.room), UNSAFE_IN_TEXT);
      } else if (isElementNode(node)) {
        const tag = tagOf(node);
        writeStartTag(output, node, tag);
        if (VOID_TAGS.has(tag) && node instanceof HTMLElement) return;
        const emptied = EMPTIED_TAGS.has(tag) || (tag !== "select" && isSecretField(node));
        open.push({ next: emptied ? null : firstChildOf(node), endTag: `</${tag}>` });
        const shadow = shadowRootOf(node);
        if (shadow) {
          output.write(`<template shadowrootmode="${shadow.mode}">`);
          open.push({ next: firstChildOf(shadow), endTag: "</template>" });
        }
      } else if (node instanceof DocumentType) {
        output.write(`<!DOCTYPE ${node.name}>`);
      } else {
        open.push({ next: firstChildOf(node), endTag: "" });
      }
    };

    begin(root);
    while (open.length > 0 && !output.truncated) {
      const parent = open[open.length - 1];
      const node = parent.next;
      if (node) {
        parent.next = nextSiblingOf(node);
        begin(node);
      } else {
        output.write(parent.endTag);
        open.pop();
      }
    }

    const { value, truncated } = output.result();
    // Every & in text or a value starts an entity, so one without its semicolon was cut.
    return { value: truncated ? value.replace(/&[a-z]{0,4}$/, "") : value, truncated };
  }

  /**
   * @param {InstanceType<typeof CappedOutput>} output
   * @param {Element} element
   * @param {string} tag
   */
  function writeStartTag(output, element, tag) {
    output.write(`<${tag}`);
    for (const name of attributeNamesOf(element)) {
      if (output.truncated) return;
      const mask = (/** @type {string} */ text) => maskedAttributeOf(element, name, text);
      const value = mask(partToRead(attrOf(element, name) ?? "", output.room, mask));
      if (value === null) continue;
      output.write(` ${name}="`);
      writeEscaped(output, value, UNSAFE_IN_ATTRIBUTE);
      output.write('"');
    }
    output.write(">");
  }

  /**
   * @param {InstanceType<typeof CappedOutput>} output
   * @param {string} text
   * @param {RegExp} unsafe
   */
  function writeEscaped(output, text, unsafe) {
    // A UTF-16 unit takes at least a byte, so one unit more than the room is enough to overflow it.
    output.write(text.slice(0, output.room + 1).replace(unsafe, (character) => HTML_ENTITIES[character]));
  }

  module.exports = { collectDomSnapshotCapped };
});
