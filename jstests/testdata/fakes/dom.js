// As much of the DOM as the page scripts use. Properties are getters on the prototypes, as in a
// browser, and state is in fields that start with an underscore. style.js adds the rendering rules.

/** What the scripts have read so far: steps from node to node, and UTF-16 units of hugeText(). */
const work = { visits: 0, units: 0 };

function visited(node) {
  if (node) work.visits++;
  return node ?? null;
}

/** Stands in for a string of millions of units. Any use but length and slice() reads all of it. */
// biome-ignore lint/correctness/noUnusedVariables: tests call it
function hugeText(character, length) {
  const slice = (start = 0, end = length) => {
    const units = Math.min(end, length) - start;
    work.units += units;
    return character.repeat(units);
  };
  return { length, slice, toString: slice };
}

function collection(nodes) {
  return Object.assign(nodes, { item: (index) => nodes[index] ?? null });
}

class Node {
  static ELEMENT_NODE = 1;
  static TEXT_NODE = 3;
  static CDATA_SECTION_NODE = 4;

  constructor(type) {
    this._type = type;
  }
  get nodeType() {
    return this._type;
  }
  get parentNode() {
    return this._parent ?? null;
  }
  get firstChild() {
    return visited(this._first);
  }
  get nextSibling() {
    return visited(this._next);
  }
  get childNodes() {
    return { item: (index) => this._children()[index] ?? null };
  }
  get textContent() {
    return Node.prototype._text.call(this);
  }
  getRootNode() {
    return this._parent ? Node.prototype.getRootNode.call(this._parent) : this;
  }
  getElementById(id) {
    return this._descendants().find((node) => node._attribute?.("id") === id) ?? null;
  }
  /** Knows lists of tag and tag[attribute], and nothing else. */
  getElementsByTagName(tag) {
    return collection(this._descendants().filter((node) => node._tag && (tag === "*" || node._tag === tag)));
  }
  querySelectorAll(selector) {
    const [, childTag] = /^:scope > (\w+)$/.exec(selector) ?? [];
    if (childTag)
      return this._descendants().filter((node) => node._parent === this && node._tag === childTag);
    const wanted = selector.split(",").map((part) => /^ ?(\w+)(?:\[(\w+)\])?$/.exec(part));
    if (wanted.includes(null)) throw new Error(`The fake DOM cannot search for ${selector}.`);
    return this._descendants().filter((node) =>
      wanted.some(([, tag, name]) => node._tag === tag && (!name || node._attribute(name) !== null)),
    );
  }
  appendChild(child) {
    child._parent = this;
    if (this._last) this._last._next = child;
    else this._first = child;
    this._last = child;
    return child;
  }
  _children() {
    const children = [];
    for (let child = this._first; child; child = child._next) children.push(child);
    return children;
  }
  _descendants() {
    return this._children().flatMap((child) => [child, ...child._descendants()]);
  }
  _text() {
    return this._descendants().reduce((text, node) => text + (node._type === 3 ? node.data : ""), "");
  }
}

class CharacterData extends Node {
  constructor(type, data) {
    super(type);
    this.data = data;
  }
}

class DocumentType extends Node {
  constructor(name) {
    super(10);
    this.name = name;
  }
}

class ShadowRoot extends Node {
  constructor(host, mode) {
    super(11);
    this.host = host;
    this.mode = mode;
  }
}

class Element extends Node {
  constructor(tag, attributes) {
    super(1);
    this._tag = tag;
    this._attributes = attributes;
  }
  get localName() {
    return this._tag;
  }
  get shadowRoot() {
    return this._shadow?.mode === "open" ? this._shadow : null;
  }
  closest(tag) {
    return this._tag === tag ? this : (this._parent?.closest?.(tag) ?? null);
  }
  hasAttributes() {
    return this._attributes?.size > 0;
  }
  querySelector(tags) {
    return Node.prototype.querySelectorAll.call(this, tags)[0] ?? null;
  }
  matches(selector) {
    if (selector === ":disabled") return this._attribute("disabled") !== null;
    // Nobody types into this DOM.
    if (selector === ":user-invalid") return false;
    throw new Error(`The fake DOM cannot match ${selector}.`);
  }
  getAttributeNames() {
    return this._attributes ? [...this._attributes.keys()] : [];
  }
  getAttribute(name) {
    return this._attribute(name);
  }
  setAttribute(name, value) {
    const oldValue = this._attribute(name);
    this._attributes ??= new Map();
    this._attributes.set(name, value);
    for (const { notify, attributeFilter } of attributeObservers) {
      if (attributeFilter.includes(name)) notify([{ target: this, oldValue }]);
    }
  }
  _attribute(name) {
    return this._attributes?.get(name) ?? null;
  }
}

class HTMLElement extends Element {}

class HTMLInputElement extends HTMLElement {
  selectionStart = null;
  selectionEnd = null;
  checked = this._attribute("checked") !== null;
  value = this._attribute("value") ?? "";
  get type() {
    return (this._attribute("type") ?? "text").toLowerCase();
  }
}

class HTMLTextAreaElement extends HTMLElement {
  get value() {
    return this._text();
  }
}

class HTMLLabelElement extends HTMLElement {
  get control() {
    const id = this._attribute("for");
    if (id !== null) return this.getRootNode().getElementById(id);
    return this.querySelector("button, input, select, textarea");
  }
}

class HTMLOptionElement extends HTMLElement {
  selected = this._attribute("selected") !== null;
  get label() {
    return this._text().trim();
  }
}

class HTMLSelectElement extends HTMLElement {
  get selectedOptions() {
    const options = this._descendants().filter((node) => node._tag === "option");
    const chosen = options.filter((option) => option._attribute("selected") !== null);
    return chosen.length > 0 ? chosen : options.slice(0, 1);
  }
}

class HTMLDetailsElement extends HTMLElement {
  get open() {
    return this._attribute("open") !== null;
  }
}

class HTMLSlotElement extends HTMLElement {
  assignedNodes() {
    let root = this;
    while (root._parent) root = root._parent;
    const name = this._attribute("name");
    return root.host?._children().filter((node) => (node._attribute?.("slot") ?? null) === name) ?? [];
  }
}

const ELEMENT_CLASSES = new Map([
  ["input", HTMLInputElement],
  ["textarea", HTMLTextAreaElement],
  ["label", HTMLLabelElement],
  ["option", HTMLOptionElement],
  ["select", HTMLSelectElement],
  ["details", HTMLDetailsElement],
  ["slot", HTMLSlotElement],
]);

class TreeWalker {
  constructor(root) {
    this.currentNode = root;
  }
  firstChild() {
    return this._moveTo(this.currentNode._first);
  }
  nextSibling() {
    return this._moveTo(this.currentNode._next);
  }
  _moveTo(node) {
    if (!node) return null;
    work.visits++;
    this.currentNode = node;
    return node;
  }
}

class Document extends Node {
  get activeElement() {
    return this._focused ?? null;
  }
  get body() {
    return this.querySelector("body");
  }
  createElement(tag, attributes) {
    return new (ELEMENT_CLASSES.get(tag) ?? HTMLElement)(tag, attributes);
  }
  createTextNode(data) {
    return new CharacterData(3, data);
  }
  createTreeWalker(root, whatToShow) {
    if (whatToShow !== NodeFilter.SHOW_ALL) throw new Error("The fake TreeWalker has no filters.");
    return new TreeWalker(root);
  }
  querySelectorAll(selector) {
    const [, childTag] = /^:scope > (\w+)$/.exec(selector) ?? [];
    if (childTag)
      return this._descendants().filter((node) => node._parent === this && node._tag === childTag);
    return hostQuerySelectorAll(selector).map((index) => this._parsed[index]);
  }
  /** Matches against the page as it was parsed, so it does not see later changes. */
  querySelector(selector) {
    return Document.prototype.querySelectorAll.call(this, selector)[0] ?? null;
  }
}

const attributeObservers = [];
let selectedRange = null;

Object.assign(globalThis, {
  document: new Document(9),
  location: { host: "a.test" },
  /** Leaves a selector as it was written. */
  CSSStyleSheet: class {
    cssRules = [];
    insertRule() {
      return this.cssRules.push({}) - 1;
    }
  },
  NodeFilter: { SHOW_ALL: 0xffffffff },

  MutationObserver: class {
    constructor(notify) {
      this.notify = notify;
    }
    observe(_root, { attributeFilter }) {
      attributeObservers.push({ notify: this.notify, attributeFilter });
    }
  },

  chrome: {
    dom: {
      openOrClosedShadowRoot(element) {
        if (!(element instanceof HTMLElement)) throw new TypeError("Value must be an HTMLElement.");
        return element._shadow ?? null;
      },
    },
  },

  getSelection: () => ({
    rangeCount: selectedRange ? 1 : 0,
    getRangeAt: () => selectedRange,
    toString() {
      if (selectedRange) throw new Error("Selection.toString() reads the whole range, whatever the cap.");
      return "";
    },
  }),

  selectRange(startContainer, startOffset, endContainer, endOffset) {
    selectedRange = { startContainer, startOffset, endContainer, endOffset, collapsed: false };
  },

  selectInField(field, selectionStart, selectionEnd) {
    document._focused = Object.assign(field, { selectionStart, selectionEnd });
  },

  /** Builds the document from the rows of describeNodes in page_test.go. */
  buildDocument(rows) {
    const nodes = [];
    for (const [kind, parentIndex, data, pairs] of rows) {
      nodes.push(kind === "document" ? document : addParsedNode(nodes[parentIndex], kind, data, pairs));
    }
    document._parsed = nodes;
    for (const form of nodes.filter((node) => node._tag === "form")) exposeControls(form);
  },
});

function addParsedNode(parent, kind, data, pairs) {
  if (kind === "text") return parent.appendChild(document.createTextNode(data));
  if (kind === "comment") return parent.appendChild(new CharacterData(8, data));
  if (kind === "doctype") return parent.appendChild(new DocumentType(data));
  const attributes = pairs && new Map(pairs);
  if (kind === "foreign") return parent.appendChild(new Element(data, attributes));
  const element = document.createElement(data, attributes);
  if (data !== "template") return parent.appendChild(element);
  const mode = element._attribute("shadowrootmode");
  if (mode) {
    parent._shadow = new ShadowRoot(parent, mode);
    return parent._shadow;
  }
  parent.appendChild(element);
  // A template's content is a fragment of its own, and no child of it.
  return new Node(11);
}

/** As in a browser, a form's named controls shadow its properties and methods. */
function exposeControls(form) {
  for (const control of form._descendants()) {
    const name = control._tag === "input" && control._attribute("name");
    if (name && !name.startsWith("_")) {
      Object.defineProperty(form, name, { value: control, configurable: true });
    }
  }
}
