"use strict";
// Recognizes an application that is still starting.

relayd.define("reading/starting.js", ({ require, module }) => {
  const { selectIn } = require("../dom/nodes.js");
  const { elementAt, enclosingElement, pageRoot } = require("../dom/tree.js");
  const { Outline } = require("./outline.js");
  const { VisibleWalk } = require("./visible-walk.js");

  const MAX_START_MS = 30_000;
  const MAX_SPLASH_ELEMENTS = 300;
  const MAX_SPLASH_TEXT = 60;
  const LOADING_TEXT = /^(loading|starting|please wait)\b.{0,30}$/i;
  // An application loads many files as it starts, and pauses between them to run them.
  const MIN_FILES = 5;
  const MAX_PAUSE_MS = 5000;
  const SHORT_PAUSE_MS = 500;
  const MAX_SETTLING_MS = 5000;

  /**
   * @returns {"starting" | "settling" | ""} starting: a young page with scripts shows only signs of loading;
   *   settling: it shows more, and is still loading its files
   */
  function startPhase() {
    if (performance.now() > MAX_START_MS || !selectIn(document, "script")[0]) return "";
    const texts = splashTextsOf(pageRoot());
    if (texts?.length === 0 || texts?.some((text) => LOADING_TEXT.test(text))) return "starting";
    if (!isLoadingFiles(MAX_PAUSE_MS)) return "";
    const panes = [opaqueCover(), selectIn(document, "main,[role=main]")[0]];
    if (texts || panes.some((pane) => pane && splashTextsOf(pane)?.length === 0)) return "starting";
    return performance.now() < MAX_SETTLING_MS && isLoadingFiles(SHORT_PAUSE_MS) ? "settling" : "";
  }

  /**
   * @param {Element | null} root
   * @returns {string[] | null} null if it shows a control, or more than a few words
   */
  function splashTextsOf(root) {
    const outline = new Outline();
    const walk = new VisibleWalk(root, outline);
    const texts = () =>
      outline.items
        .filter(({ role, name }) => name && role !== "progressbar" && role !== "main")
        .map(({ name }) => name);
    const showsContent = () =>
      outline.items.some(({ element }) => element) || texts().join("").length > MAX_SPLASH_TEXT;
    walk.run(() => walk.elements > MAX_SPLASH_ELEMENTS || showsContent());
    return walk.done && !showsContent() ? texts() : null;
  }

  /** @param {number} pauseMs */
  function isLoadingFiles(pauseMs) {
    const files = /** @type {PerformanceResourceTiming[]} */ (
      performance.getEntriesByType("resource")
    ).filter(({ initiatorType }) => ["script", "fetch", "xmlhttprequest"].includes(initiatorType));
    return (
      files.length >= MIN_FILES && files.some(({ responseEnd }) => performance.now() - responseEnd < pauseMs)
    );
  }

  /** A positioned box that hides the whole viewport, as a splash screen does. */
  function opaqueCover() {
    for (let at = elementAt({ x: innerWidth / 2, y: innerHeight / 2 }); at; at = enclosingElement(at)) {
      const { position, backgroundColor } = getComputedStyle(at);
      if ((position !== "fixed" && position !== "absolute") || !backgroundColor.startsWith("rgb(")) continue;
      const { width, height } = Element.prototype.getBoundingClientRect.call(at);
      if (width >= innerWidth * 0.95 && height >= innerHeight * 0.95) return at;
    }
    return null;
  }

  module.exports = { startPhase };
});
