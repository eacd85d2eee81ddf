"use strict";
// Looks ahead into an element, to tell its own content from the controls inside it.

/** @import { Visibility } from "../dom/visibility.js" */

/**
 * @typedef {object} Contents
 * @property {string[]} lines Its visible text outside those controls.
 * @property {boolean} startsWithControl Whether the first text of all is a control's.
 * @property {boolean} hasImage
 * @property {Element[]} controls
 * @property {boolean} whole False if it is too large to have been looked through.
 */

relayd.define("reading/contents.js", ({ require, module }) => {
  const { attrOf } = require("../dom/nodes.js");
  const { gapAround } = require("../dom/text-layout.js");
  const { affordanceOf } = require("./affordances.js");
  const { CONTROL_ROLES, implicitRoleOf, roleOf } = require("./roles.js");
  const { VisibleWalk } = require("./visible-walk.js");

  const MAX_ELEMENTS = 80;
  const MAX_LINE = 400;
  const POPUP_ROLES = new Set(["listbox", "menu", "dialog"]);

  /**
   * @param {Element} root
   * @param {Visibility} [known] its visibility
   * @param {boolean} [byRole] only a role makes a control, and a listener does not
   * @returns {Contents}
   */
  function contentsOf(root, known, byRole = false) {
    const lines = [""];
    /** @type {Element[]} */
    const controls = [];
    /** @type {boolean[]} */
    const breaks = [];
    let hasImage = false;
    let startsWithControl = false;
    const walk = new VisibleWalk(
      root,
      {
        enter(element, tag, visibility) {
          const role = visibility.plain ? implicitRoleOf(element, tag) : roleOf(element);
          const isControl =
            element !== root &&
            visibility.visible &&
            (CONTROL_ROLES.has(role) ||
              POPUP_ROLES.has(role) ||
              (!byRole && element instanceof HTMLLabelElement) ||
              isOperableCell(element, role) ||
              (!byRole && affordanceOf(element, tag, visibility) !== ""));
          if (isControl) controls.push(element);
          startsWithControl ||=
            isControl && lines.join("").trim() === "" && Boolean(element.textContent?.trim());
          hasImage ||= role === "img" && !isControl;
          const apart = isControl || gapAround(tag, visibility.display) !== "none";
          breaks.push(apart);
          if (apart) lines.push("");
          return !isControl && tag !== "select" && tag !== "textarea";
        },
        text(text) {
          lines[lines.length - 1] += text.slice(0, MAX_LINE);
        },
        leave() {
          if (breaks.pop()) lines.push("");
        },
      },
      undefined,
      known,
    );
    walk.run(() => walk.elements > MAX_ELEMENTS);
    const tidy = lines.map((line) => line.replace(/\s+/g, " ").trim()).filter(Boolean);
    return { lines: tidy, startsWithControl, hasImage, controls, whole: walk.done };
  }

  /**
   * @param {Element} element
   * @param {string} role
   */
  function isOperableCell(element, role) {
    return /^(gridcell|columnheader|rowheader)$/.test(role) && attrOf(element, "tabindex") !== null;
  }

  module.exports = { contentsOf, isOperableCell };
});
