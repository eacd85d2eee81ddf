"use strict";
// Describes the document as a whole.

relayd.define("dom/document.js", ({ module }) => {
  /** Tells this document from the next one in the same frame. */
  const PAGE_ID = crypto.getRandomValues(new Uint32Array(2)).join("-");

  const SHOWS_PDF = document.contentType === "application/pdf";

  function status() {
    const [entry] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    return { status: entry?.responseStatus ?? 0, readyState: document.readyState, pdf: SHOWS_PDF };
  }

  function viewport() {
    return { width: innerWidth, height: innerHeight };
  }

  module.exports = { PAGE_ID, SHOWS_PDF, status, viewport };
});
