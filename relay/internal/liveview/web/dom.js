/**
 * @template {Element} [T=HTMLElement]
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => T} [kind]
 * @returns {T}
 */
export function part(parent, selector, kind) {
  const element = parent.querySelector(selector);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`The page lacks ${selector}.`);
  return /** @type {T} */ (element);
}

/** @param {string} selector a template's */
export function copyOf(selector) {
  return part(document.importNode(part(document, selector, HTMLTemplateElement).content, true), "*");
}

/**
 * Leaves unchanged text alone, which keeps a selection and is not announced again.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
