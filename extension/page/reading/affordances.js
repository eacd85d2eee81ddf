"use strict";
// Finds what can be clicked, dragged or dropped on although no role says so.

/** @import { Visibility } from "../dom/visibility.js" */

relayd.define("reading/affordances.js", ({ require, module }) => {
  const { attrOf, hasMoreElementsThan, shadowRootOf } = require("../dom/nodes.js");

  const NATIVE_CONTROLS = "a[href],button,input,select,textarea,summary";
  // A listener on anything larger serves the things inside it.
  const MAX_HANDLER_ELEMENTS = 40;
  // Past this, the debugger's search for listeners costs more than a snapshot's first page.
  const MAX_LISTENER_SEARCH = 30_000;

  /**
   * Script listeners are invisible from here. The worker finds them with the debugger, and points each
   * out with an event.
   * @type {{click: WeakSet<EventTarget>, drop: WeakSet<EventTarget>}}
   */
  const listening = { click: new WeakSet(), drop: new WeakSet() };
  let listenerSignal = "";

  /** @param {Event} event */
  function markListener(event) {
    const [target] = event.composedPath();
    const closedRoot = target instanceof Element && !target.shadowRoot ? shadowRootOf(target) : null;
    // The event may be bound for something in there, which only a listener inside can see.
    closedRoot?.addEventListener(event.type, markListener, true);
    const marked = listening[event.type.endsWith("drop") ? "drop" : "click"];
    if (event.currentTarget instanceof ShadowRoot) marked.delete(event.currentTarget.host);
    marked.add(target);
    event.preventDefault();
  }

  /** @param {string} signal */
  function expectListenerSignals(signal) {
    if (signal === listenerSignal) return;
    listenerSignal = signal;
    for (const kind of ["click", "drop"]) addEventListener(signal + kind, markListener, true);
  }

  /** @param {Element} element */
  function takesDrops(element) {
    return listening.drop.has(element) || attrOf(element, "ondrop") !== null;
  }

  /**
   * @param {Element} element
   * @param {string} tag
   * @param {Visibility} visibility
   * @returns {string} the role to give it if it has none; "" if it offers nothing
   */
  function affordanceOf(element, tag, visibility) {
    if (tag === "body" || tag === "html") return "";
    if (tag === "label" && element instanceof HTMLLabelElement && element.control) return "";
    const attributes = !visibility.plain;
    if (attributes && attrOf(element, "draggable") === "true") return "draggable";
    const handled =
      listening.click.has(element) ||
      (attributes &&
        (attrOf(element, "onclick") ?? attrOf(element, "onmousedown") ?? attrOf(element, "onpointerdown")) !==
          null);
    if (listening.drop.has(element) || (attributes && takesDrops(element))) return "droptarget";
    if (visibility.pointer && !visibility.outer?.pointer) return "clickable";
    if (handled && !hasMoreElementsThan(element, MAX_HANDLER_ELEMENTS)) return "clickable";
    if (visibility.scrolls) return "scrollable";
    const focusable = attributes && attrOf(element, "tabindex") === "0";
    return focusable && !hasMoreElementsThan(element, MAX_HANDLER_ELEMENTS) ? "clickable" : "";
  }

  /** @param {{signal: string}} input */
  function prepareListenerScan({ signal }) {
    expectListenerSignals(signal);
    return { huge: document.getElementsByTagName("*").item(MAX_LISTENER_SEARCH) !== null };
  }

  module.exports = { affordanceOf, MAX_HANDLER_ELEMENTS, NATIVE_CONTROLS, prepareListenerScan, takesDrops };
});
