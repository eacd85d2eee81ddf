"use strict";
// The page's part in `send_page_snapshot` and `capture_selection`.

relayd.define("features/capture.js", ({ require, module }) => {
  const { targetOf } = require("../reading/targets.js");
  const { collectDomSnapshotCapped } = require("./capture-dom.js");
  const { collectSelectionCapped, collectVisibleTextCapped } = require("./capture-text.js");

  /** @param {{domBytes: number, textBytes: number}} input a cap of zero leaves that part out */
  function capturePage({ domBytes, textBytes }) {
    const nothing = { value: "", truncated: false };
    const root = document.documentElement;
    const dom = root && domBytes ? collectDomSnapshotCapped(root, domBytes) : nothing;
    const text = root && textBytes ? collectVisibleTextCapped(root, textBytes) : nothing;
    return {
      dom_snapshot: dom.value,
      dom_truncated: dom.truncated,
      visible_text: text.value,
      visible_text_truncated: text.truncated,
    };
  }

  /** @param {{selector?: string, where?: import("../reading/targets.js").Where, maxBytes: number}} input */
  function captureSelection({ selector, where, maxBytes }) {
    return collectSelectionCapped(where ? targetOf(where) : selector, maxBytes);
  }

  module.exports = { capturePage, captureSelection };
});
