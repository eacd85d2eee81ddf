"use strict";
// Finds the labels of a control.

relayd.define("dom/labels.js", ({ require, module }) => {
  const { attributeTokens } = require("./attributes.js");
  const { flatContains } = require("./tree.js");

  /**
   * The document or shadow root in which the element's ids are looked up, with its prototype's methods,
   * as named images and forms shadow those of a document.
   * @param {Element} element
   */
  function idScopeOf(element) {
    const root = Node.prototype.getRootNode.call(element);
    if (root instanceof ShadowRoot) return { root, methods: ShadowRoot.prototype };
    return root instanceof Document ? { root, methods: Document.prototype } : null;
  }

  /** @param {Element} element */
  function referencedLabels(element) {
    const ids = attributeTokens(element, "aria-labelledby");
    const scope = ids.length > 0 && idScopeOf(element);
    return scope ? ids.flatMap((id) => scope.methods.getElementById.call(scope.root, id) ?? []) : [];
  }

  /**
   * For each tree, the labels of each control. It is dropped before the page can run again.
   * @type {Map<Node, Map<Element | null, Element[]>>}
   */
  const labelIndexes = new Map();

  /**
   * Like `control.labels`, which searches the whole tree anew for every control.
   * @param {Element} control
   * @returns {Element[]}
   */
  function labelsFor(control) {
    const scope = idScopeOf(control);
    if (!scope) return [];
    let index = labelIndexes.get(scope.root);
    if (!index) {
      if (labelIndexes.size === 0) Promise.resolve().then(() => labelIndexes.clear());
      index = new Map();
      labelIndexes.set(scope.root, index);
      for (const label of scope.methods.querySelectorAll.call(scope.root, "label")) {
        const labelled = /** @type {HTMLLabelElement} */ (label).control;
        if (!index.get(labelled)?.push(label)) index.set(labelled, [label]);
      }
    }
    return index.get(control) ?? [];
  }

  /** @param {Element} element */
  function labelsOf(element) {
    return element instanceof HTMLInputElement ||
      element instanceof HTMLSelectElement ||
      element instanceof HTMLTextAreaElement
      ? [...(element.labels ?? [])]
      : [];
  }

  /**
   * Whether input at `hit` reaches the element.
   * @param {Element} element
   * @param {Element | null} hit
   */
  function reaches(element, hit) {
    return flatContains(element, hit) || labelsOf(element).some((label) => flatContains(label, hit));
  }

  module.exports = { labelsFor, labelsOf, reaches, referencedLabels };
});
