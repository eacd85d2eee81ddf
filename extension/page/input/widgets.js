"use strict";
// Sets the controls that a page draws itself, by the input that a user would make.

/** @import { Driver } from "./widget-parts.js" */

relayd.define("input/widgets.js", ({ require, module }) => {
  const { attrOf } = require("../dom/nodes.js");
  const { elementAt, flatContains, focusedElement } = require("../dom/tree.js");
  const { roleOf } = require("../reading/roles.js");
  const { driveCalendar, driveDateInput } = require("./calendars.js");
  const { driveCombobox } = require("./comboboxes.js");
  const { isDate, isSameDate } = require("./dates.js");
  const { fieldKindOf, focusField, rejected, setByScript } = require("./fields.js");
  const { isSameNumber } = require("./value-match.js");
  const { keyFor, retype, textsIn, until } = require("./widget-parts.js");

  const MAX_KEYS_AT_ONCE = 100;

  /**
   * @param {Element} slider
   * @param {string} value
   * @returns {Driver}
   */
  function* driveSlider(slider, value) {
    const wanted = Number(value);
    const now = () => Number(attrOf(slider, "aria-valuenow"));
    const upright = attrOf(slider, "aria-orientation") === "vertical" || roleOf(slider) === "spinbutton";
    focusField(slider, "all");
    for (const [up, down] of [
      ["PageUp", "PageDown"],
      upright ? ["ArrowUp", "ArrowDown"] : ["ArrowRight", "ArrowLeft"],
    ]) {
      // How far `up` moves it. The first key tells, and from right to left it is negative.
      let stride = 0;
      for (let distance = Infinity; now() !== wanted; ) {
        const before = now();
        const keys = stride ? Math.round((wanted - before) / stride) : Math.sign(wanted - before);
        if (keys === 0 || Math.abs(wanted - before) >= distance) break;
        if (stride) distance = Math.abs(wanted - before);
        yield keyFor(slider, keys > 0 ? up : down, Math.min(Math.abs(keys), MAX_KEYS_AT_ONCE));
        // At one end, only the other key shows which way it runs.
        if (!stride && now() === before && up !== "PageUp") {
          yield keyFor(slider, keys > 0 ? down : up);
          stride = (before - now()) / keys;
        }
        stride ||= (now() - before) / keys;
        if (!stride) break;
      }
    }
    return () => ({ delivered: Math.abs(now() - wanted) < 1e-9, value: `${now()}` });
  }

  /**
   * @param {Element} cell
   * @param {string} value
   * @returns {Driver}
   */
  function* driveCell(cell, value) {
    const earlier = focusedElement();
    const openedEditor = () => {
      const focused = focusedElement();
      const isField = focused && (fieldKindOf(focused) || roleOf(focused) === "combobox");
      return isField && (focused !== earlier || flatContains(cell, focused)) ? focused : null;
    };
    yield { click: cell, count: 2 };
    const { x, y, width, height } = cell.getBoundingClientRect();
    if (!openedEditor() && focusedElement() === cell) yield { key: "F2" };
    const editor = yield* until(openedEditor);
    if (!editor)
      throw rejected(cell, "opens no editor", "It may be read-only. See what a `click` on it offers.");
    const kind = fieldKindOf(editor);
    if (roleOf(editor) === "combobox" && kind !== "select") yield* driveCombobox(editor, [value], false);
    else if (kind === "select" || kind === "picker") setByScript(editor, [value]);
    else yield* retype(editor, value);
    if (editor.isConnected && focusedElement() === editor) yield { key: "Enter" };
    const isClosed = yield* until(() => !editor.checkVisibility() || editor === cell);
    return () => {
      // A grid may draw the row anew.
      const drawn = cell.isConnected ? cell : elementAt({ x: x + width / 2, y: y + height / 2 });
      const shown = drawn ? textsIn(drawn).join(" ") : "";
      const same = shown === value.trim() || isSameNumber(value, shown) || isSameDate(value, shown);
      return { delivered: isClosed && same, value: shown };
    };
  }

  /**
   * Refuses, before anything has changed, a value that a widget surely cannot take.
   * @param {Element} field
   * @param {string[]} values
   * @param {boolean} exclusive they came as a list, which names all that is to be chosen
   * @returns {Driver | null} null if it is no widget
   */
  function driverFor(field, values, exclusive) {
    const [value = ""] = values;
    const [kind, role] = [fieldKindOf(field), roleOf(field)];
    const input = field instanceof HTMLInputElement && kind === "text" ? field : null;
    if (kind && !input) return null;
    if (input && values.length === 1 && isDate(value) && input.type === "text")
      return input.readOnly ? driveCalendar(input, value) : driveDateInput(input, value);
    // The suggestions of a search box lead elsewhere, and are no values.
    const suggests = input && !input.readOnly && (input.list || input.closest("search,[role=search]"));
    const opensList =
      /^(listbox|menu|true)$/.test(attrOf(field, "aria-haspopup") ?? "") && (!input || input.readOnly);
    const looksLikeMenu = input?.readOnly && getComputedStyle(input).cursor === "pointer";
    if (
      (role === "combobox" && !suggests) ||
      role === "listbox" ||
      role === "menu" ||
      opensList ||
      looksLikeMenu
    )
      return driveCombobox(field, values, exclusive);
    if (input || values.length !== 1) return null;
    if (role === "gridcell" || role === "cell") return driveCell(field, value);
    if (role !== "slider" && role !== "spinbutton") return null;
    const [min, max] = [
      attrOf(field, "aria-valuemin") ?? "-Infinity",
      attrOf(field, "aria-valuemax") ?? "Infinity",
    ];
    if (value.trim() !== "" && Number(value) >= Number(min) && Number(value) <= Number(max))
      return driveSlider(field, value);
    throw rejected(field, `takes a number from ${Number(min)} to ${Number(max)}`, "Give one in that range.");
  }

  module.exports = { driverFor };
});
