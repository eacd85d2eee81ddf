"use strict";
// Sees what an action changed. The outline around the target is compared before and after; beyond that
// part, which is the whole of most pages, mutations say where to look.

/** @import { Item } from "../reading/outline.js" */

relayd.define("input/changes.js", ({ require, module }) => {
  const { isFrameElement } = require("../dom/frames.js");
  const { reaches } = require("../dom/labels.js");
  const { attrOf, hasMoreElementsThan, isElementNode, tagOf } = require("../dom/nodes.js");
  const { clipText } = require("../dom/strings.js");
  const { nextFrame, nextTask } = require("../dom/timing.js");
  const { elementAt, flatContains, flatParentOf, focusedElement, pageRoot } = require("../dom/tree.js");
  const { maskText } = require("../masking/masked-text.js");
  const { differingItems } = require("../reading/outline-diff.js");
  const { itemFor, outlineOf } = require("../reading/outline.js");
  const { localIds, wireNode } = require("../reading/refs.js");
  const { reportInput } = require("./input-guard.js");

  const WHOLE_PAGE_ELEMENTS = 1500;
  const SURROUNDING_ELEMENTS = 600;
  const MAX_TOUCHED_ROOTS = 12;
  const TOUCHED_ELEMENTS = 60;
  const MAX_CHANGED_NODES = 200;
  const OBSERVATION_MS = 15_000;
  const UNRENDERED_TAGS = new Set(["head", "script", "style", "link", "meta"]);

  class Observation {
    /** @type {Set<Element>} */
    #touched = new Set();
    #scrolled = false;
    #observer = new MutationObserver((records) => this.#record(records));
    #listeners = new AbortController();
    #timer = setTimeout(() => this.stop(), OBSERVATION_MS);
    #focus = focusedElement();
    #selection = selectionSignature();
    #title = document.title;
    /** @type {Map<Element, number | undefined>} */
    #earlierIds = new Map();
    #target;
    /** @type {Element | null} null for the whole page */
    #scope;
    #before;

    /** @param {Element | null} target */
    constructor(target) {
      this.#target = target;
      this.#scope = scopeAround(target);
      const { items, shadowRoots } = outlineOf(this.#scope ?? pageRoot(), WHOLE_PAGE_ELEMENTS * 2);
      this.#before = items;
      for (const { element } of items) {
        if (element) this.#earlierIds.set(element, localIds.get(element));
      }
      const watched = {
        subtree: true,
        childList: true,
        characterData: true,
        attributes: true,
        attributeOldValue: true,
      };
      const onScroll = () => {
        this.#scrolled = true;
      };
      for (const root of [document, ...shadowRoots]) {
        this.#observer.observe(root, watched);
        root.addEventListener("scroll", onScroll, { capture: true, signal: this.#listeners.signal });
      }
    }

    stop() {
      clearTimeout(this.#timer);
      this.#observer.disconnect();
      this.#listeners.abort();
    }

    /** @param {MutationRecord[]} records */
    #record(records) {
      for (const { target, attributeName, oldValue, addedNodes } of records) {
        if (this.#touched.size > 500) return;
        const parent = isElementNode(target)
          ? target
          : flatParentOf(target instanceof ShadowRoot ? target.host : target);
        if (!parent || (attributeName && (attrOf(parent, attributeName) ?? "") === (oldValue ?? "")))
          continue;
        const added = [...addedNodes].slice(0, MAX_TOUCHED_ROOTS).filter(isElementNode);
        for (const element of added.length > 0 ? added : [parent]) {
          if (!UNRENDERED_TAGS.has(tagOf(element))) this.#touched.add(element);
        }
      }
    }

    /** `certain` is for a change that a snapshot would show. Other signs may be only its beginning. */
    changes() {
      this.#record(this.#observer.takeRecords());
      const scope = this.#scope;
      const rows = new Map();
      const now =
        scope && !scope.isConnected ? [] : outlineOf(scope ?? pageRoot(), WHOLE_PAGE_ELEMENTS * 2).items;
      const { removed, added } = differingItems(this.#before, now);
      const touched = scope ? this.#touchedBeyond(scope) : [];
      const focus = focusedElement();
      const target = this.#target;
      const related =
        focus &&
        target &&
        (flatContains(focus, target) || reaches(focus, target) || flatContains(target, focus));
      if (
        focus &&
        focus !== this.#focus &&
        focus !== document.body &&
        !related &&
        !isFrameElement(focus) &&
        !added.some(({ element }) => element === focus)
      ) {
        const item = itemFor(focus);
        touched.push({ ...item, states: [...(item.states ?? []), "focused"] });
      }
      const signs = [
        this.#title !== document.title &&
          `The title is now ${JSON.stringify(clipText(maskText(document.title), 200))}.`,
        this.#scrolled && "The page scrolled.",
        this.#selection !== selectionSignature() && "The selection changed.",
      ].filter((sign) => sign !== false);
      const certain = removed.length + added.length + touched.length > 0;
      if (!certain && this.#touched.size > 0)
        signs.push("The page's markup changed, but nothing that a snapshot shows.");
      const capped = (/** @type {Item[]} */ items) => items.slice(0, MAX_CHANGED_NODES);
      const parts = {
        // What has gone keeps the number that it had, and gets no new one.
        before: capped(removed).map(({ element, identity, ...node }) => ({
          ...node,
          local: identity && element && this.#earlierIds.get(element),
        })),
        after: capped(added).map((item) => wireNode(item, rows)),
        touched: capped(touched).map((item) => wireNode(item, rows)),
      };
      return { parts, signs, certain };
    }

    /** @param {Element} scope */
    #touchedBeyond(scope) {
      const roots = [...this.#touched].filter(
        (element) => element.isConnected && !flatContains(scope, element),
      );
      const small = roots.filter((element) => !flatContains(element, scope)).slice(0, MAX_TOUCHED_ROOTS);
      const outermost = small.filter(
        (element) => !small.some((other) => other !== element && flatContains(other, element)),
      );
      return outermost.flatMap((element) => outlineOf(element, TOUCHED_ELEMENTS).items);
    }
  }

  /** @type {Observation | null} */
  let observation = null;

  /** @param {Element | null} target */
  function beginObservation(target) {
    observation?.stop();
    observation = new Observation(target);
  }

  /** @param {Element | null} target */
  function scopeAround(target) {
    const root = pageRoot();
    if (!root || !hasMoreElementsThan(root, WHOLE_PAGE_ELEMENTS)) return null;
    let scope = target && target !== root ? target : elementAt({ x: innerWidth / 2, y: innerHeight / 2 });
    for (let parent = scope && flatParentOf(scope); parent; parent = flatParentOf(parent)) {
      if (hasMoreElementsThan(parent, SURROUNDING_ELEMENTS)) break;
      scope = parent;
    }
    return scope;
  }

  /** A caret that only moves is no selection. */
  function selectionSignature() {
    const field = focusedElement();
    if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
      return field.selectionStart === field.selectionEnd
        ? ""
        : `${field.selectionStart}-${field.selectionEnd}`;
    }
    const selection = getSelection();
    return selection?.type === "Range" ? `${selection.anchorOffset}-${selection.focusOffset}` : "";
  }

  /**
   * Reports what has changed since the observation began, and which input the page has received.
   * @param {{afterFrame?: boolean}} input
   */
  async function reportChanges({ afterFrame }) {
    if (afterFrame) await nextFrame();
    await nextTask();
    return { ...observation?.changes(), ...reportInput() };
  }

  module.exports = { beginObservation, reportChanges };
});
