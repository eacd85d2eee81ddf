"use strict";
// Lists this document's frames, and finds their elements by the ids that the worker was given.

relayd.define("reading/frame-lookup.js", ({ require, module }) => {
  const {
    FRAME_TAG_PREFIX,
    frameHandleOf,
    frameIndexOf,
    frameOwnerById,
    isFrameElement,
  } = require("../dom/frames.js");
  const { MAX_SHADOW_SEARCH, pageRoot } = require("../dom/tree.js");
  const { StaleRefError } = require("./refs.js");
  const { VisibleWalk } = require("./visible-walk.js");

  /** @param {number} ownerId */
  function frameElementOf(ownerId) {
    const element = frameOwnerById(ownerId);
    if (!element?.isConnected) throw new StaleRefError("Its frame has left the page.", undefined);
    return /** @type {HTMLIFrameElement} */ (element);
  }

  /** The frames that the user can see, in display order. */
  function frameElements() {
    /** @type {Element[]} */
    const found = [];
    const walk = new VisibleWalk(pageRoot(), {
      enter(element, _tag, visibility) {
        if (visibility.visible && isFrameElement(element)) found.push(element);
        return true;
      },
      text() {},
      leave() {},
    });
    walk.run(() => walk.elements > MAX_SHADOW_SEARCH);
    return found;
  }

  function listFrames() {
    return frameElements().map(frameHandleOf);
  }

  /** @param {{ownerId: number}} input */
  function frameIndex({ ownerId }) {
    return frameIndexOf(frameElementOf(ownerId));
  }

  /** @param {{ownerId: number, tag: string}} input */
  function tagFrame({ ownerId, tag }) {
    frameElementOf(ownerId).contentWindow?.postMessage(FRAME_TAG_PREFIX + tag, "*");
  }

  module.exports = { frameElementOf, frameIndex, listFrames, tagFrame };
});
