"use strict";
// Picks a date in the calendar that a read-only field opens.

/** @import { Driver } from "./widget-parts.js" */

relayd.define("input/calendars.js", ({ require, module }) => {
  const { attrOf } = require("../dom/nodes.js");
  const { enclosingElement, pageRoot } = require("../dom/tree.js");
  const { isDisabled } = require("../reading/states.js");
  const { daysIn } = require("./dates.js");
  const { rejected } = require("./fields.js");
  const { offerKey } = require("./synthetic.js");
  const { isDelivered } = require("./value-match.js");
  const { clickablePartOf, retype, until, visibleWithin } = require("./widget-parts.js");

  const MIN_DAYS = 28;
  const MAX_CALENDAR_LEVELS = 8;

  /** @param {Element} element */
  function dayOf(element) {
    for (const name of ["aria-label", "title", "data-date", "data-day", "datetime"]) {
      const days = daysIn(attrOf(element, name) ?? "");
      if (days.length === 1) return days[0];
    }
    return "";
  }

  /** @param {Element[]} [unrelated] days that showed before, in another calendar */
  function visibleDays(unrelated = []) {
    const days = visibleWithin(pageRoot(), (element) => dayOf(element) !== "");
    const opened = days.filter((day) => !unrelated.includes(day));
    return opened.length >= MIN_DAYS ? opened : undefined;
  }

  /**
   * @param {Element} day
   * @param {(element: Element) => boolean} test
   * @returns {Element | undefined} the nearest part of its calendar that passes
   */
  function partNear(day, test) {
    let around = enclosingElement(day);
    for (let level = 0; around && around !== document.body && level < MAX_CALENDAR_LEVELS; level++) {
      const [part] = visibleWithin(
        around,
        (element) => element !== around && !dayOf(element) && test(element),
      );
      if (part) return part;
      // The page around the calendar has buttons of its own that say Next.
      if (/absolute|fixed/.test(getComputedStyle(around).position)) break;
      around = enclosingElement(around);
    }
    return undefined;
  }

  /**
   * @param {Element} day
   * @param {RegExp} direction
   */
  function monthButton(day, direction) {
    return partNear(day, (element) => {
      const words = ["aria-label", "title", "class"].map((name) => attrOf(element, name)).join(" ");
      return direction.test(words) && !/year|super|day|disabled/i.test(words) && !isDisabled(element);
    });
  }

  /**
   * @param {HTMLInputElement} field
   * @param {string} value
   * @returns {Driver}
   */
  function* driveCalendar(field, value) {
    const read = () => ({ delivered: isDelivered(field, value, field.value), value: field.value });
    if (read().delivered) return read;
    const [wanted] = daysIn(value);
    const shownBefore = visibleDays();
    yield { click: clickablePartOf(field) };
    let days = yield* until(() => visibleDays(shownBefore));
    const unrelated = days ? shownBefore : [];
    // It may have been open already.
    days ??= field.matches("[aria-expanded=true],:focus") ? visibleDays() : undefined;
    if (!days)
      throw rejected(
        field,
        "is read-only, and opens no calendar that names its days",
        "Use `click` on what sets it.",
      );
    const year = partNear(days[0], (each) => each instanceof HTMLInputElement && /^\d{4}$/.test(each.value));
    if (year && Reflect.get(year, "value") !== wanted.slice(0, 4)) yield* retype(year, wanted.slice(0, 4));
    for (let last = ""; ; ) {
      const moved = () => {
        const now = visibleDays(unrelated);
        return now && dayOf(now[0]) !== last ? now : undefined;
      };
      days = yield* until(moved);
      const day = days?.find((each) => dayOf(each) === wanted);
      if (day && !isDisabled(day)) {
        yield { click: day };
        break;
      }
      last = days ? dayOf(days[0]) : "";
      const button = days && !day && monthButton(days[0], wanted < last ? /prev/i : /next/i);
      if (!button) {
        offerKey(field, "Escape", 27);
        throw rejected(field, `does not offer ${wanted}`, "Choose a day that its calendar allows.");
      }
      yield { click: button };
    }
    if (visibleDays(unrelated)) offerKey(field, "Escape", 27);
    return read;
  }

  /**
   * A date that was typed counts only once it is confirmed, and until then the calendar covers the form.
   * @param {HTMLInputElement} field
   * @param {string} value
   * @returns {Driver}
   */
  function* driveDateInput(field, value) {
    const shownBefore = visibleDays();
    yield* retype(field, value);
    if (visibleDays(shownBefore)) offerKey(field, "Enter", 13);
    field.blur();
    return () => ({ delivered: isDelivered(field, value, field.value), value: field.value });
  }

  module.exports = { driveCalendar, driveDateInput };
});
