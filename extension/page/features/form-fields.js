"use strict";
// Lists a page's fields, so that a question can name what a request sends in the page's own words.

relayd.define("features/form-fields.js", ({ require, module }) => {
  const { attrOf } = require("../dom/nodes.js");
  const { allRoots, MAX_SHADOW_SEARCH } = require("../dom/tree.js");
  const { isSecretField, secretValues } = require("../masking/secrets.js");
  const { nameOf } = require("../reading/names.js");
  const { roleOf } = require("../reading/roles.js");

  const MAX_FIELDS = 300;
  const MAX_VALUE_LENGTH = 2000;

  /** @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} field */
  function describeField(field) {
    const label = field.type === "hidden" ? "" : nameOf(field, roleOf(field) || "textbox");
    const isRadio = field.type === "radio";
    const chosen = field instanceof HTMLSelectElement ? field.selectedOptions[0]?.label : isRadio && label;
    return {
      name: attrOf(field, "name") ?? attrOf(field, "id") ?? "",
      label: isRadio ? (field.closest("fieldset")?.querySelector("legend")?.textContent ?? "") : label,
      value: field.value.slice(0, MAX_VALUE_LENGTH),
      chosen: chosen || "",
      secret: isSecretField(field),
    };
  }

  function listFormFields() {
    const fields = allRoots(MAX_SHADOW_SEARCH).flatMap((root) => [
      .../** @type {NodeListOf<HTMLInputElement>} */ (root.querySelectorAll("input, textarea, select")),
    ]);
    return { fields: fields.slice(0, MAX_FIELDS).map(describeField), secrets: secretValues() };
  }

  module.exports = { listFormFields };
});
