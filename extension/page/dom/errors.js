"use strict";
// The failure that page scripts report to the worker.

relayd.define("dom/errors.js", ({ module }) => {
  /** A failure that reaches the agent under one of the API's error codes. */
  class PageError extends Error {
    /**
     * @param {string} code
     * @param {string} message
     * @param {string} hint what to do next
     */
    constructor(code, message, hint) {
      super(message);
      this.name = "PageError";
      this.code = code;
      this.hint = hint;
    }
  }

  module.exports = { PageError };
});
