"use strict";
// Matches selectors against the page as it is shown, so that none can test a masked value.

// In Chrome's own spelling of a selector: an escape, an attribute test, a state that depends on a
// field's value, or something that only a part which Chrome did not understand can hold.
const SELECTOR_PART =
  /\\[\s\S]|\[((?:\\[\s\S]|[^\\\]"'=/])+?)(?:[~|^$*]?="(?:\\[\s\S]|[^\\"\n])*"(?: [is])?)?\]|(:(?:checked|default|valid|invalid|in-range|out-of-range))(?![\w-])|(["'[]|\/\*|url\(|:host(?:-context)?\()/gi;

/**
 * @param {Document | ShadowRoot} root
 * @param {string} selector one of our own, as it sees past masking
 */
function selectIn(root, selector) {
  const methods = root instanceof ShadowRoot ? ShadowRoot.prototype : Document.prototype;
  return methods.querySelectorAll.call(root, selector);
}

/**
 * Without comments, needless escapes or unclosed brackets.
 * @param {string} selector
 */
function canonicalSelector(selector) {
  const unset = "relayd-unset-selector";
  const sheet = new CSSStyleSheet();
  const rule = /** @type {CSSStyleRule} */ (sheet.cssRules[sheet.insertRule(`${unset}{}`)]);
  rule.selectorText = selector;
  if (rule.selectorText === unset) throw invalidSelector(selector);
  return rule.selectorText;
}

/**
 * @param {Document | ShadowRoot} root
 * @param {string} selector
 * @returns {Element[]}
 * @throws {PageError} if it is malformed
 */
function matchesAsShown(root, selector) {
  if (!/[[:]/.test(selector)) return [...selectOrRefuse(root, selector, selector)];
  const rewritten = canonicalSelector(selector).replace(SELECTOR_PART, (part, attribute, state, unknown) => {
    if (unknown) throw invalidSelector(selector);
    if (!attribute && !state) return part;
    const candidates = [...selectOrRefuse(root, state ?? `[${attribute}]`, selector)];
    const misjudged = candidates.filter((element) =>
      state ? isSecretField(element) || isSecretOption(element) : differsAsShown(element, part),
    );
    if (misjudged.length === 0) return part;
    const places = misjudged.map(placeSelector).join(",");
    return `:is(${part}:not(${places}),:is(${places}):not(${part}))`;
  });
  return [...selectOrRefuse(root, rewritten, selector)];
}

/**
 * @param {Document | ShadowRoot} root
 * @param {string} selector
 * @param {string} asked the only form that an error may quote
 */
function selectOrRefuse(root, selector, asked) {
  try {
    return selectIn(root, selector);
  } catch {
    throw invalidSelector(asked);
  }
}

/** @type {Document | undefined} one in which nothing loads or runs */
let inertDocument;

/**
 * Whether an attribute test comes out otherwise for the element's masked attributes than for its real ones.
 * @param {Element} element
 * @param {string} test
 */
function differsAsShown(element, test) {
  const attributes = [...getterOf(Element.prototype, "attributes")(element)];
  const written = test.toLowerCase();
  const tested = attributes.filter(({ localName }) => written.includes(CSS.escape(localName).toLowerCase()));
  const shown = tested.map(({ name, value }) => shownAttribute(element, name, value));
  if (tested.every(({ value }, index) => value === shown[index])) return false;
  inertDocument ??= new Document().implementation.createHTMLDocument();
  const double = inertDocument.createElement("div");
  for (const [index, attribute] of tested.entries()) {
    const value = shown[index];
    if (value !== null)
      double.setAttributeNode(Object.assign(inertDocument.importNode(attribute), { value }));
  }
  return double.matches(test) !== Element.prototype.matches.call(element, test);
}

/**
 * Names one element of a tree by its place alone.
 * @param {Element} element
 */
function placeSelector(element) {
  const steps = [];
  for (let at = /** @type {Node | null} */ (element); at && isElementNode(at); at = parentOf(at)) {
    let position = 1;
    let sibling = firstChildOf(/** @type {Node} */ (parentOf(at)));
    for (; sibling && sibling !== at; sibling = nextSiblingOf(sibling))
      if (isElementNode(sibling)) position++;
    steps.unshift(`:nth-child(${position})`);
  }
  return `:not(*>*)${steps.join(">")}`;
}
