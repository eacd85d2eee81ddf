"use strict";
// What a walk gives for a document that Chrome's PDF viewer shows, whose own content no script can reach.

/** @import { Item } from "./outline.js" */

relayd.define("reading/pdf-frame.js", ({ require, module }) => {
  const { maskText } = require("../masking/masked-text.js");
  const { itemFor } = require("./outline.js");

  /**
   * @param {"outline" | "markdown"} kind
   * @returns {{item: Item, note: string}}
   */
  function describePdf(kind) {
    const name = maskText(location.pathname.split("/").at(-1) ?? "").slice(0, 200);
    const note =
      window === top
        ? "This is a PDF. `read_page` gives its text, and `pdf` its file."
        : "A PDF is embedded. Give its ref from `snapshot` to `read_page` for its text, or to `pdf` for its file.";
    if (kind === "outline") return { item: { ...itemFor(document.body), role: "pdf", name }, note };
    return { item: { depth: 0, role: "text", name: "\n(A PDF is embedded here.)\n" }, note };
  }

  module.exports = { describePdf };
});
