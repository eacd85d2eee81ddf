"use strict";
// Reads the dates that pages write, in order to tell when two spellings mean the same.

relayd.define("input/dates.js", ({ module }) => {
  const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
  const TIME = /T?(\d{1,2}):(\d\d)(?::(\d\d))?\s*(?:([ap])\.?m\.?)?/i;
  const MAX_DATE_LENGTH = 80;

  /**
   * @param {string} text
   * @returns {string[]} the days that it may mean, as 2030-01-31: two if day and month could be swapped
   */
  function daysIn(text) {
    if (text.length > MAX_DATE_LENGTH || !/\d{4}/.test(text)) return [];
    const date = text.replace(TIME, " ").toLowerCase();
    const numbers = date.match(/\d+/g) ?? [];
    const named = MONTHS.findIndex((month) => new RegExp(`\\b${month}`).test(date)) + 1;
    const [a, b, c] = numbers;
    /** @type {(string | number | undefined)[][]} */
    let readings = [];
    if (named && numbers.length === 2)
      readings = [
        [b, named, a],
        [a, named, b],
      ];
    else if (numbers.length === 3)
      readings = [
        [a, b, c],
        [c, b, a],
        [c, a, b],
      ];
    const days = readings.map((parts) => parts.map((part) => `${part}`.padStart(2, "0")).join("-"));
    return [...new Set(days)].filter((day) => /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/.test(day));
  }

  /** @param {string} text */
  function secondsIn(text) {
    const [, hours = 0, minutes = 0, seconds = 0, half] = TIME.exec(text) ?? [];
    const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
    return (hour * 60 + Number(minutes)) * 60 + Number(seconds);
  }

  /** @param {string} text whether it is a date, with perhaps a weekday and a time, and nothing else */
  function isDate(text) {
    const words = text.replace(TIME, " ").match(/\p{L}+/gu) ?? [];
    const known = new RegExp(`^(${MONTHS.join("|")}|mon|tue|wed|thu|fri|sat|sun|(st|nd|rd|th|at|of)$)`, "i");
    return daysIn(text).length > 0 && words.every((word) => known.test(word));
  }

  /**
   * @param {string} wanted
   * @param {string} got
   */
  function isSameDate(wanted, got) {
    if (!isDate(wanted) || !isDate(got) || secondsIn(wanted) !== secondsIn(got)) return false;
    const [asked, shown] = [daysIn(wanted), daysIn(got)];
    // Where both are in doubt, the page has at least not swapped day and month.
    return asked.length > 1 && shown.length > 1
      ? asked[0] === shown[0]
      : asked.some((day) => shown.includes(day));
  }

  module.exports = { daysIn, isDate, isSameDate };
});
