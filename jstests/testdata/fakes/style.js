// Computed style for dom.js, from tag defaults, the hidden attribute and inline styles alone.
// An element's style is worked out once, so tests change the page before they read it.

const TAG_STYLES = new Map();
for (const [style, tags] of [
  [
    { display: "block" },
    "html body address article aside blockquote dd details div dl dt fieldset figcaption figure footer " +
      "form h1 h2 h3 h4 h5 h6 header hr legend main nav ol p section summary ul",
  ],
  [{ display: "none" }, "head link meta script style template title datalist"],
  [{ display: "inline-block" }, "button input select"],
  [{ display: "inline-block", whiteSpaceCollapse: "preserve" }, "textarea"],
  [{ display: "block", whiteSpaceCollapse: "preserve" }, "pre"],
  [{ display: "list-item" }, "li"],
  [{ display: "table" }, "table"],
  [{ display: "table-row-group" }, "thead tbody tfoot"],
  [{ display: "table-row" }, "tr"],
  [{ display: "table-cell" }, "td th"],
  [{ display: "contents" }, "slot"],
]) {
  for (const tag of tags.split(" ")) TAG_STYLES.set(tag, style);
}

const WHITE_SPACE_COLLAPSE = { pre: "preserve", "pre-wrap": "preserve", "pre-line": "preserve-breaks" };
const ROOT_STYLE = { visibility: "visible", whiteSpaceCollapse: "collapse", userSelect: "auto" };

function declaredStyle(element) {
  const style = {};
  if (element._attribute("hidden") !== null || element.type === "hidden") style.display = "none";
  for (const declaration of (element._attribute("style") ?? "").split(";")) {
    const [name, value] = declaration.split(":").map((part) => part.trim());
    if (name === "white-space") style.whiteSpaceCollapse = WHITE_SPACE_COLLAPSE[value] ?? "collapse";
    else if (value) style[name.replace(/-(.)/g, (_dash, letter) => letter.toUpperCase())] = value;
  }
  return style;
}

function computeStyle(element, parent) {
  const inherited = parent?._style ?? ROOT_STYLE;
  // Keeps the tests of very deep pages quick.
  if (!element._attributes && parent?._tag === element._tag && !parent._attributes) return inherited;
  const style = {
    display: "inline",
    opacity: "1",
    color: "rgb(0, 0, 0)",
    backgroundColor: "rgba(0, 0, 0, 0)",
    filter: "none",
    position: "static",
    overflow: "visible",
    cursor: inherited.cursor,
    contentVisibility: "visible",
    visibility: inherited.visibility,
    whiteSpaceCollapse: inherited.whiteSpaceCollapse,
    userSelect: inherited.userSelect,
    ...TAG_STYLES.get(element._tag),
    ...(element._attributes && declaredStyle(element)),
  };
  const folded = parent?._tag === "details" && !parent.open && element._tag !== "summary";
  style._skipped =
    inherited._skipped || inherited.contentVisibility === "hidden" || folded || style.display === "none";
  return style;
}

globalThis.getComputedStyle = (element) => {
  if (!element._style) {
    const above = (node) => node._parent?.host ?? node._parent;
    const unstyled = [];
    for (let at = element; at?._type === 1 && !at._style; at = above(at)) unstyled.push(at);
    for (const at of unstyled.reverse()) at._style = computeStyle(at, above(at));
  }
  return element._style;
};

Element.prototype.checkVisibility = function () {
  const style = this._style ?? getComputedStyle(this);
  return !style._skipped && style.display !== "contents";
};
