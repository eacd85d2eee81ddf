"use strict";
// A PDF keeps the text under anything that is painted over it, so secrets leave the page while it is printed.

relayd.define("features/print.js", ({ require, module }) => {
  const { frameOwnerById, isFrameElement } = require("../dom/frames.js");
  const { attrOf, selectIn } = require("../dom/nodes.js");
  const { allRoots } = require("../dom/tree.js");
  const { maskAddresses } = require("../masking/addresses.js");
  const { maskCopies, maskedValueOf, maskText, maskTextNode } = require("../masking/masked-text.js");
  const { enteredText, isSecretField, isValueField } = require("../masking/secrets.js");
  const { SENSITIVE_CANDIDATES } = require("./redactions.js");

  /** @type {(() => void)[]} */
  let undoSteps = [];

  /** @param {Element} element */
  function hideElement(element) {
    if (!(element instanceof HTMLElement)) return;
    const { style } = element;
    const [written, declared] = [attrOf(element, "style"), style.cssText];
    style.setProperty("transition", "none", "important");
    // What lies inside an element can make itself visible again.
    if (isValueField(element) || isFrameElement(element))
      style.setProperty("visibility", "hidden", "important");
    else style.setProperty("display", "none", "important");
    undoSteps.push(() => {
      style.cssText = declared;
      // Chrome writes the attribute only when it is read, and would do so after the removal.
      if (attrOf(element, "style") === written) return;
      if (written === null) element.removeAttribute("style");
      else element.setAttribute("style", written);
    });
  }

  /**
   * @param {Text | Attr} node
   * @param {(text: string) => string} mask
   */
  function maskForPrint(node, mask) {
    const text = node.nodeValue ?? "";
    const masked = mask(text);
    if (masked === text) return;
    const parent = node.parentElement;
    if (parent?.matches("script,style,textarea")) return;
    // An editor would save the masked text.
    if (parent?.isContentEditable) return hideElement(parent);
    node.nodeValue = masked;
    undoSteps.push(() => {
      if (node.nodeValue === masked) node.nodeValue = text;
    });
  }

  /** Chrome names a PDF after the address of a page without a title. */
  function titleForPrint() {
    if (document.title || maskText(location.href) === location.href) return;
    const title = Object.assign(document.createElement("title"), { textContent: location.host });
    document.documentElement.prepend(title);
    undoSteps.push(() => title.remove());
  }

  /** @param {Set<Element | undefined>} readyFrames */
  function hideSecrets(readyFrames) {
    const roots = allRoots();
    // Hidden ones too, which a style sheet for print may show.
    const elements = roots.flatMap((root) => [...selectIn(root, SENSITIVE_CANDIDATES)]);
    const secret = new Set(elements.filter(isSecretField));
    for (const element of elements) {
      const hidden = isFrameElement(element)
        ? !readyFrames.has(element)
        : (secret.has(element) && enteredText(element) !== "") ||
          (isValueField(element) && maskedValueOf(element, element.value) !== element.value);
      if (hidden) hideElement(element);
    }
    for (const root of roots) {
      const walker = Document.prototype.createTreeWalker.call(document, root, NodeFilter.SHOW_TEXT);
      const texts = [];
      while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));
      // Last first, since a text is judged by what comes before it.
      for (const text of texts.reverse()) maskForPrint(text, () => maskTextNode(text));
      for (const link of selectIn(root, "a[href]")) {
        const href = link.getAttributeNode("href");
        if (href) maskForPrint(href, (text) => maskAddresses(maskCopies(text), location.host));
        if (maskText(location.href) !== location.href && /^(#|$)/.test(href?.value ?? "-") && href)
          maskForPrint(href, (fragment) => maskText(location.href.split("#")[0]) + fragment);
      }
    }
    titleForPrint();
  }

  /** @param {{ready: number[], forMs: number}} input ready: the owner ids of the frames that may be printed */
  function hideForPrint({ ready, forMs }) {
    restoreAfterPrint();
    const readyFrames = new Set(ready.map(frameOwnerById));
    const hide = () => hideSecrets(readyFrames);
    // Again after the page's own listeners, which may add to it.
    addEventListener("beforeprint", hide);
    const timer = setTimeout(restoreAfterPrint, forMs + 1000);
    undoSteps.push(() => {
      clearTimeout(timer);
      removeEventListener("beforeprint", hide);
    });
    hide();
    return true;
  }

  function restoreAfterPrint() {
    for (const undo of undoSteps.reverse()) undo();
    undoSteps = [];
  }

  module.exports = { hideForPrint, restoreAfterPrint };
});
