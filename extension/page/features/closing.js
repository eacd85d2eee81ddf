"use strict";
// Warns the worker that the user may be closing the tab. The debugger goes before the page's last requests do,
// so only a network rule can stop those, and it must be in place first.

relayd.define("features/closing.js", ({ module }) => {
  // Nothing that a page can wait for says when the rule is in place.
  const HEAD_START_MS = 300;
  const NAVIGATION_MS = 1000;

  let isGuarded = false;
  let navigatedAt = -Infinity;

  function noteNavigation() {
    navigatedAt = performance.now();
  }

  /** @param {Event} event */
  function warnOfClosing({ isTrusted }) {
    const start = performance.now();
    if (!isTrusted || !isGuarded || start - navigatedAt < NAVIGATION_MS || !chrome.runtime?.id) return;
    chrome.runtime.sendMessage({ type: "mayClose" }).catch(() => {});
    while (performance.now() - start < HEAD_START_MS);
  }

  /** @param {{guarded: boolean}} input */
  function guardClosing({ guarded }) {
    isGuarded = guarded;
    navigation.addEventListener("navigate", noteNavigation);
    addEventListener("beforeunload", warnOfClosing);
  }

  module.exports = { guardClosing };
});
