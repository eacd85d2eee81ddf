"use strict";
// An element's role, after WAI-ARIA 1.2 and HTML-AAM. It departs from them where they leave something
// that can be acted on without a role: summaries, editors, special inputs, frames and media.

relayd.define("reading/roles.js", ({ require, module }) => {
  const { keyInputOf } = require("../dom/editor-surfaces.js");
  const { attributeTokens, hrefOf, keywordOf } = require("../dom/attributes.js");
  const { attrOf, childWithTag, hasAnyAttribute, tagOf } = require("../dom/nodes.js");
  const { wordSet } = require("../dom/strings.js");
  const { enclosingElement, isOrIsWithin } = require("../dom/tree.js");

  /** The roles that can be acted on. */
  const CONTROL_ROLES = wordSet(
    "link button textbox searchbox checkbox radio switch combobox listbox option slider spinbutton " +
      "scrollbar tab menuitem menuitemcheckbox menuitemradio treeitem video audio canvas",
  );

  const ARIA_ROLES = wordSet(
    "alert alertdialog application article banner blockquote button caption cell checkbox code " +
      "columnheader combobox comment complementary contentinfo definition deletion dialog document emphasis " +
      "feed figure form generic grid gridcell group heading img insertion link list listbox listitem log " +
      "main mark marquee math menu menubar menuitem menuitemcheckbox menuitemradio meter navigation none " +
      "note option paragraph progressbar radio radiogroup region row rowgroup rowheader scrollbar search " +
      "searchbox separator slider spinbutton status strong subscript suggestion superscript switch tab " +
      "table tablist tabpanel term textbox time timer toolbar tooltip tree treegrid treeitem",
  );

  /** @param {string} pairs such as "tag:role"; a lone word stands for itself */
  function roleTable(pairs) {
    return new Map(pairs.split(" ").map((pair) => [pair.split(":")[0], pair.slice(pair.indexOf(":") + 1)]));
  }

  const ROLE_SYNONYMS = roleTable("presentation:none image:img directory:list");

  const ROLE_BY_TAG = roleTable(
    "address:group article aside:complementary audio blockquote button canvas caption code datalist:listbox " +
      "dd:definition del:deletion details:group dfn:term dialog dt:term em:emphasis fieldset:group figure " +
      "form frame:iframe h1:heading h2:heading h3:heading h4:heading h5:heading h6:heading hgroup:group " +
      "hr:separator iframe ins:insertion main mark math menu:list meter nav:navigation ol:list " +
      "optgroup:group option output:status p:paragraph progress:progressbar s:deletion search strong " +
      "sub:subscript summary:button sup:superscript table textarea:textbox time ul:list video",
  );

  const ROLE_BY_INPUT_TYPE = roleTable(
    "button checkbox file:button hidden: image:button number:spinbutton radio range:slider reset:button " +
      "search:searchbox submit:button",
  );

  const SUGGESTING_INPUT_TYPES = wordSet("text search tel url email");
  const NATIVELY_FOCUSABLE_TAGS = wordSet("button input select textarea summary");
  const SECTIONING_TAGS = wordSet("article aside main nav section");
  const SECTIONING_ROLES = wordSet("article complementary main navigation region");
  const TABLE_PART_TAGS = wordSet("thead tbody tfoot tr");
  const GLOBAL_ARIA_ATTRIBUTES = [
    ..."label labelledby describedby description controls current details".split(" "),
    ..."flowto keyshortcuts live owns roledescription".split(" "),
  ].map((name) => `aria-${name}`);

  /** @type {Map<string, (element: Element) => string>} */
  const ROLE_BY_CONTEXT = new Map([
    ["a", anchorRole],
    ["area", anchorRole],
    ["input", inputRole],
    ["select", selectRole],
    ["img", (element) => (attrOf(element, "alt") === "" && !resistsPresentation(element) ? "" : "img")],
    ["svg", (element) => (hasAuthorLabel(element) || childWithTag(element, "title") ? "img" : "")],
    ["section", (element) => (hasAuthorLabel(element) ? "region" : "")],
    ["header", (element) => (isInSection(element) ? "" : "banner")],
    ["footer", (element) => (isInSection(element) ? "" : "contentinfo")],
    ["li", listItemRole],
    ["thead", (element) => tablePartRole(element, "rowgroup")],
    ["tbody", (element) => tablePartRole(element, "rowgroup")],
    ["tfoot", (element) => tablePartRole(element, "rowgroup")],
    ["tr", (element) => tablePartRole(element, "row")],
    ["td", (element) => tablePartRole(element, "cell")],
    ["th", (element) => tablePartRole(element, headerCellRole(element))],
  ]);

  /**
   * The element's role, or "" if it is generic or presentational.
   * @param {Element} element
   * @returns {string}
   */
  function roleOf(element) {
    if (hasAnyAttribute(element)) {
      const declared = declaredRole(element);
      if (declared === "none" || declared === "generic") {
        if (!resistsPresentation(element)) return "";
      } else if (declared) {
        return declared;
      }
      if (isEditingHost(element) && !NATIVELY_FOCUSABLE_TAGS.has(tagOf(element))) return "textbox";
    }
    return implicitRoleOf(element, tagOf(element));
  }

  /**
   * @param {Element} element
   * @param {string} tag
   */
  function implicitRoleOf(element, tag) {
    if (tag === "div") return keyInputOf(element) ? "textbox" : "";
    return ROLE_BY_TAG.get(tag) ?? ROLE_BY_CONTEXT.get(tag)?.(element) ?? "";
  }

  /**
   * ARIA 9.1: the first token of the role attribute that is a known role.
   * @param {Element} element
   */
  function declaredRole(element) {
    for (const token of attributeTokens(element, "role")) {
      const word = token.toLowerCase();
      const role = ROLE_SYNONYMS.get(word) ?? word;
      if (ARIA_ROLES.has(role)) return role;
    }
    return "";
  }

  /**
   * ARIA 9.3, Presentational Roles Conflict Resolution.
   * @param {Element} element
   */
  function resistsPresentation(element) {
    const tag = tagOf(element);
    return (
      NATIVELY_FOCUSABLE_TAGS.has(tag) ||
      tag === "iframe" ||
      ((tag === "a" || tag === "area") && hrefOf(element) !== null) ||
      /^[-+]?\d/.test(keywordOf(element, "tabindex")) ||
      isEditingHost(element) ||
      GLOBAL_ARIA_ATTRIBUTES.some((name) => attrOf(element, name))
    );
  }

  /** @param {Element} element */
  function isEditingHost(element) {
    const value = attrOf(element, "contenteditable");
    return value !== null && /^(|true|plaintext-only)$/i.test(value);
  }

  /** @param {Element} element */
  function hasAuthorLabel(element) {
    return ["aria-label", "aria-labelledby", "title"].some((name) => attrOf(element, name)?.trim());
  }

  /** @param {Element} element */
  function anchorRole(element) {
    return hrefOf(element) === null ? "" : "link";
  }

  /** @param {Element} element */
  function inputRole(element) {
    if (!(element instanceof HTMLInputElement)) return "";
    if (SUGGESTING_INPUT_TYPES.has(element.type) && element.list) return "combobox";
    return ROLE_BY_INPUT_TYPE.get(element.type) ?? "textbox";
  }

  /** @param {Element} element */
  function selectRole(element) {
    return attrOf(element, "multiple") !== null || Number(attrOf(element, "size")) > 1
      ? "listbox"
      : "combobox";
  }

  /** @param {Element} element */
  function isInSection(element) {
    return isOrIsWithin(
      enclosingElement(element),
      (ancestor) => SECTIONING_TAGS.has(tagOf(ancestor)) || SECTIONING_ROLES.has(declaredRole(ancestor)),
    );
  }

  /**
   * The items of a presentational list inherit its presentation.
   * @param {Element} element
   */
  function listItemRole(element) {
    const list = enclosingElement(element);
    return list && declaredRole(list) === "none" && !resistsPresentation(list) ? "" : "listitem";
  }

  /**
   * HTML-AAM: rows and cells have their roles only in a table that is exposed as one.
   * @param {Element} element
   * @param {string} role
   */
  function tablePartRole(element, role) {
    let table = enclosingElement(element);
    for (let steps = 0; table && steps < 2 && TABLE_PART_TAGS.has(tagOf(table)); steps++) {
      table = enclosingElement(table);
    }
    if (!table || tagOf(table) !== "table") return role;
    const tableRole = roleOf(table);
    if (tableRole === "grid" || tableRole === "treegrid") return role === "cell" ? "gridcell" : role;
    return tableRole === "table" ? role : "";
  }

  /**
   * Without a scope, a header heads its row if the row contains data, and its column otherwise.
   * @param {Element} element
   */
  function headerCellRole(element) {
    const scope = keywordOf(element, "scope");
    if (scope.startsWith("row")) return "rowheader";
    if (scope.startsWith("col")) return "columnheader";
    const row = enclosingElement(element);
    const group = row && enclosingElement(row);
    return group && tagOf(group) !== "thead" && childWithTag(row, "td") ? "rowheader" : "columnheader";
  }

  module.exports = { CONTROL_ROLES, implicitRoleOf, roleOf };
});
