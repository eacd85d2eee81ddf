"use strict";
// Finds what can be clicked, dragged or dropped on although no role says so.

const NATIVE_CONTROLS = "a[href],button,input,select,textarea,summary";
// A listener on anything larger serves the things inside it.
const MAX_HANDLER_ELEMENTS = 40;

/**
 * Script listeners are invisible from here. The worker finds them with the debugger, and points each
 * out with an event.
 * @type {{click: WeakSet<EventTarget>, drop: WeakSet<EventTarget>}}
 */
const listening = { click: new WeakSet(), drop: new WeakSet() };
let listenerSignal = "";

/** @param {Event} event */
function noteListener(event) {
  const [target] = event.composedPath();
  const closedRoot = target instanceof Element && !target.shadowRoot ? shadowRootOf(target) : null;
  // The event may be bound for something in there, which only a listener inside can see.
  closedRoot?.addEventListener(event.type, noteListener, true);
  const marked = listening[event.type.endsWith("drop") ? "drop" : "click"];
  if (event.currentTarget instanceof ShadowRoot) marked.delete(event.currentTarget.host);
  marked.add(target);
  event.preventDefault();
}

/** @param {string} signal */
function expectListenerSignals(signal) {
  if (signal === listenerSignal) return;
  listenerSignal = signal;
  for (const kind of ["click", "drop"]) addEventListener(signal + kind, noteListener, true);
}

/** @param {Element} element */
function takesDrops(element) {
  return listening.drop.has(element) || attrOf(element, "ondrop") !== null;
}

/**
 * @param {Element} element
 * @param {number} count
 */
function hasMoreElementsThan(element, count) {
  return Element.prototype.getElementsByTagName.call(element, "*").item(count) !== null;
}

/**
 * @param {Element} element
 * @param {string} tag
 * @param {Sight} sight
 * @returns {string} the role to give it if it has none; "" if it offers nothing
 */
function affordanceOf(element, tag, sight) {
  if (tag === "body" || tag === "html") return "";
  if (tag === "label" && element instanceof HTMLLabelElement && element.control) return "";
  const attributes = !sight.plain;
  if (attributes && attrOf(element, "draggable") === "true") return "draggable";
  const handled =
    listening.click.has(element) ||
    (attributes &&
      (attrOf(element, "onclick") ?? attrOf(element, "onmousedown") ?? attrOf(element, "onpointerdown")) !==
        null);
  if (listening.drop.has(element) || (attributes && takesDrops(element))) return "droptarget";
  if (sight.pointer && !sight.outer?.pointer) return "clickable";
  if (handled && !hasMoreElementsThan(element, MAX_HANDLER_ELEMENTS)) return "clickable";
  if (sight.scrolls) return "scrollable";
  const focusable = attributes && attrOf(element, "tabindex") === "0";
  return focusable && !hasMoreElementsThan(element, MAX_HANDLER_ELEMENTS) ? "clickable" : "";
}
