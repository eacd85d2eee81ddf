"use strict";
// A form's controls shadow its own properties: with <input name="firstChild"> inside, form.firstChild
// is that input, and a walk that trusts it never ends. These accessors go through the prototypes.

/** A failure that reaches the agent under one of the API's error codes. */
class PageError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {string} hint what to do next
   */
  constructor(code, message, hint) {
    super(message);
    this.name = "PageError";
    this.code = code;
    this.hint = hint;
  }
}

/**
 * A bound function costs less than a wrapper, and a walk makes some of these calls for every node.
 * @template This, Result
 * @template {unknown[]} Rest
 * @param {(this: This, ...rest: Rest) => Result} method
 * @returns {(receiver: This, ...rest: Rest) => Result}
 */
function unbound(method) {
  return Function.prototype.call.bind(method);
}

/**
 * @template {object} T
 * @template {keyof T} K
 * @param {T} prototype
 * @param {K} name
 * @returns {(receiver: T) => T[K]}
 */
function getterOf(prototype, name) {
  const getter = Object.getOwnPropertyDescriptor(prototype, name)?.get;
  if (!getter) throw new TypeError(`This browser's DOM has no getter for ${String(name)}.`);
  return unbound(getter);
}

/** @type {(node: Node) => Node | null} */
const firstChildOf = getterOf(Node.prototype, "firstChild");
/** @type {(node: Node) => Node | null} */
const nextSiblingOf = getterOf(Node.prototype, "nextSibling");
/** @type {(node: Node) => Node | null} */
const parentOf = getterOf(Node.prototype, "parentNode");
const childNodesOf = getterOf(Node.prototype, "childNodes");
const nodeTypeOf = getterOf(Node.prototype, "nodeType");
const tagOf = getterOf(Element.prototype, "localName");
const openShadowRootOf = getterOf(Element.prototype, "shadowRoot");
const activeElementOf = getterOf(Document.prototype, "activeElement");
const attrOf = unbound(Element.prototype.getAttribute);
const attributeNamesOf = unbound(Element.prototype.getAttributeNames);
const hasAnyAttribute = unbound(Element.prototype.hasAttributes);

const TELLING_ATTRIBUTE = /^(aria-|on|role$|inert$|tabindex$|draggable$|contenteditable$)/;

// The DOM Standard's "valid shadow host names", less custom elements.
const SHADOW_HOST_TAGS = new Set(
  "article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span".split(" "),
);

/**
 * @param {Node} node
 * @param {number} index
 * @returns {Node | null}
 */
function childAt(node, index) {
  return childNodesOf(node).item(index);
}

/**
 * @param {Node} node
 * @returns {node is Element}
 */
function isElementNode(node) {
  return nodeTypeOf(node) === Node.ELEMENT_NODE;
}

/**
 * @param {Node} node
 * @returns {node is Text}
 */
function isTextNode(node) {
  const type = nodeTypeOf(node);
  return type === Node.TEXT_NODE || type === Node.CDATA_SECTION_NODE;
}

/**
 * Whether no attribute gives it a role, a state or a handler. One question about that is cheaper than ten.
 * @param {Element} element
 */
function isPlain(element) {
  for (const name of attributeNamesOf(element)) {
    if (TELLING_ATTRIBUTE.test(name)) return false;
  }
  return true;
}

/** @type {typeof chrome.dom | undefined} Chrome looks it up anew at each mention. */
let extensionDom;

/**
 * The element's shadow root, open or closed.
 * @param {Element} element
 * @param {string} [tag]
 * @returns {ShadowRoot | null}
 */
function shadowRootOf(element, tag = tagOf(element)) {
  // The extension call is slow and throws on SVG, so only possible hosts get it.
  if (!SHADOW_HOST_TAGS.has(tag) && !tag.includes("-")) return null;
  const open = openShadowRootOf(element);
  if (open || !(element instanceof HTMLElement)) return open;
  extensionDom ??= chrome.dom;
  return extensionDom.openOrClosedShadowRoot(element) ?? null;
}

/** The element that has the focus, however deep in shadow roots. */
function focusedElement() {
  let focused = activeElementOf(document);
  while (focused) {
    const inner = shadowRootOf(focused)?.activeElement;
    if (!inner) break;
    focused = inner;
  }
  return focused;
}

/** @param {string} selector */
function invalidSelector(selector) {
  return new PageError(
    "validation_error",
    `${JSON.stringify(selector)} is not a valid CSS selector.`,
    "Use standard CSS, such as #id, .class or a[href]. XPath and :contains() do not work.",
  );
}

/** @param {string} selector */
function noMatch(selector) {
  const hint = "Take a snapshot to see what the page holds now.";
  return new PageError("no_match", `No element matches ${JSON.stringify(selector)}.`, hint);
}

/**
 * The first element that a CSS selector matches.
 * @param {string} selector
 * @throws {PageError} if the selector is malformed or matches nothing
 */
function firstMatch(selector) {
  const [match] = matchesAsShown(document, selector);
  if (!match) throw noMatch(selector);
  return match;
}
