"use strict";
// Caps count bytes of UTF-8, as the daemon does, while JavaScript strings count UTF-16 units.

/** @typedef {{value: string, truncated: boolean}} Capped */

relayd.define("dom/utf8.js", ({ module }) => {
  const MAX_BYTES_PER_UNIT = 3;
  const encoder = new TextEncoder();
  // A capture writes many thousands of short texts, and a buffer for each would cost more than encoding it.
  const sharedBuffer = new Uint8Array(16_384);

  /**
   * Measures the longest run of whole characters at the start of text that fits in maxBytes.
   * A lone surrogate counts as the three bytes of the U+FFFD that replaces it.
   * @param {string} text
   * @param {number} maxBytes
   */
  function utf8Prefix(text, maxBytes) {
    // A cap that is not a number gives an empty buffer, and so admits nothing.
    const size = Math.min(maxBytes, text.length * MAX_BYTES_PER_UNIT);
    const buffer = size <= sharedBuffer.length ? sharedBuffer.subarray(0, size) : new Uint8Array(size);
    return encoder.encodeInto(text.slice(0, size), buffer);
  }

  /**
   * Cuts text to maxBytes between two characters. The value is always valid Unicode.
   * @param {string} text
   * @param {number} maxBytes
   * @returns {Capped}
   */
  function clampUtf8Bytes(text, maxBytes) {
    const output = new CappedOutput(maxBytes);
    output.write(text);
    return output.result();
  }

  /** Gathers text up to a cap. It is truncated only once something did not fit. */
  class CappedOutput {
    /** @type {string[]} */
    #parts = [];
    truncated = false;

    /** @param {number} maxBytes */
    constructor(maxBytes) {
      /** The bytes that are still free. */
      this.room = Math.max(maxBytes, 0);
    }

    /** @param {string} text */
    write(text) {
      if (this.truncated) return;
      const { read, written } = utf8Prefix(text, this.room);
      this.#parts.push(text.slice(0, read).toWellFormed());
      this.room -= written;
      this.truncated = read < text.length;
    }

    /** @returns {Capped} */
    result() {
      return { value: this.#parts.join(""), truncated: this.truncated };
    }
  }

  module.exports = { CappedOutput, clampUtf8Bytes };
});
