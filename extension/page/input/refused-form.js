"use strict";
// Notices a form that validation keeps from being sent. Chrome says so in a bubble that no outline has.

relayd.define("input/refused-form.js", ({ require, module }) => {
  const { clipText } = require("../dom/strings.js");
  const { focusedElement } = require("../dom/tree.js");
  const { maskText } = require("../masking/masked-text.js");
  const { isSecretField } = require("../masking/secrets.js");
  const { describeItem } = require("../reading/describe.js");
  const { itemFor } = require("../reading/outline.js");

  const MAX_NAMED_FIELDS = 5;

  /**
   * @param {(Document | ShadowRoot)[]} roots
   * @param {AbortSignal} signal
   * @returns {() => string | undefined} gives the refusal, if there has been one
   */
  function watchForRefusal(roots, signal) {
    /** @type {Set<HTMLInputElement>} */
    const invalid = new Set();
    /** @type {Set<HTMLFormElement | null | undefined>} Scripts also check forms that nobody tries to send. */
    const tried = new Set();
    let submitted = false;
    const earlierFocus = focusedElement();
    /** @param {Event} event */
    const note = (event) => {
      const target = /** @type {HTMLInputElement} */ (event.target);
      if (event.type === "invalid") invalid.add(target);
      else if (event.type === "submit") submitted = true;
      else if (event instanceof KeyboardEvent) tried.add(event.key === "Enter" ? target.form : null);
      else {
        const button = /** @type {HTMLInputElement | null} */ (target.closest?.("button,input"));
        if (button?.type === "submit" || button?.type === "image") tried.add(button.form);
      }
    };
    for (const root of roots) {
      for (const type of ["invalid", "submit", "click", "keydown"])
        root.addEventListener(type, note, { capture: true, signal });
    }
    return () => {
      const fields = [...invalid].filter((field) => field.validationMessage);
      const sending = fields.some(({ form }) => form && tried.has(form));
      const reported = fields.some((field) => field === focusedElement() && field !== earlierFocus);
      if (!sending && !reported) return undefined;
      const reasons = fields.slice(0, MAX_NAMED_FIELDS).map((field) => {
        // A message may quote a part of the value.
        const quotable = field.value === "" || !isSecretField(field);
        const message = quotable
          ? JSON.stringify(clipText(maskText(field.validationMessage), 200))
          : "invalid";
        return `${describeItem(itemFor(field))}: ${message}`;
      });
      if (fields.length > reasons.length) reasons.push(`and ${fields.length - reasons.length} more`);
      // After a submit event, the page's script decides what is sent.
      const verdict = sending && !submitted ? "The form was not sent." : "The page found invalid fields.";
      return `${verdict} ${reasons.join("; ")}.`;
    };
  }

  module.exports = { watchForRefusal };
});
