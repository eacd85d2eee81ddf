"use strict";
// Gets the file that Chrome's PDF viewer shows in this frame. The viewer itself gives it to no extension.

relayd.define("features/pdf-file.js", ({ require, module }) => {
  const { PageError } = require("../dom/errors.js");

  /**
   * The request is the frame's own, so it has the user's cookies and passes the tab's network rules.
   * @param {{maxBytes: number}} input
   * @returns {Promise<string>} base64
   */
  async function fetchPdf({ maxBytes }) {
    const gone = new PageError(
      "unsupported_page",
      "The browser has not kept the PDF, and its address no longer gives it.",
      "`screenshot` shows it as it is. Or open it again from its link.",
    );
    /** @type {RequestInit} */
    const request = { cache: "force-cache", mode: "same-origin", redirect: "error" };
    const response = await fetch(location.href, request).catch(() => null);
    if (!response?.ok || !response.body) throw gone;
    const reader = response.body.getReader();
    const chunks = [];
    for (let size = 0, part = await reader.read(); !part.done; part = await reader.read()) {
      chunks.push(part.value);
      size += part.value.length;
      if (size <= maxBytes) continue;
      await reader.cancel();
      const hint = "`pdf` takes a `max_bytes` of up to 32 MiB. `screenshot` shows a file of any size.";
      throw new PageError("validation_error", `The PDF has more than ${maxBytes} bytes.`, hint);
    }
    const file = new Blob(chunks);
    if (!(await file.slice(0, 1024).text()).includes("%PDF-")) throw gone;
    const encoder = new FileReader();
    await new Promise((resolve) => {
      encoder.onloadend = resolve;
      encoder.readAsDataURL(file);
    });
    return String(encoder.result).replace(/^[^,]*,/, "");
  }

  module.exports = { fetchPdf };
});
