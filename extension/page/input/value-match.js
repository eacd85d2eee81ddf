"use strict";
// Decides whether a field ended up with the value that was entered.

relayd.define("input/value-match.js", ({ require, module }) => {
  const { isSameDate } = require("./dates.js");
  const { isEditor, PICKED_INPUTS } = require("./fields.js");

  /**
   * Whether a mask has only laid out a code or a number, and left its meaning alone.
   * @param {string} wanted
   * @param {string} got
   */
  function isOnlyFormatted(wanted, got) {
    const bare = (/** @type {string} */ text) => text.replace(/[ ()/_.,-]/g, "");
    if (!/\d/.test(wanted) || bare(wanted) !== bare(got)) return false;
    // A sign, or a mark that may be a decimal point, makes another number.
    const signOf = (/** @type {string} */ text) => /^\D*-[\d.,]/.test(text) && !/^\p{L}/u.test(text);
    const fractionOf = (/** @type {string} */ text) =>
      /^[^.]*\.(\d+)\D*$/.exec(text)?.[1] ?? /,(\d{1,2}|\d{4,})\D*$/.exec(text)?.[1];
    if (signOf(wanted) !== signOf(got) || fractionOf(wanted) !== fractionOf(got)) return false;
    const isPhoneNumber = /^\+?\d{7,}$/.test(bare(wanted)) && !/[.,/]/.test(wanted);
    let matched = 0;
    for (const unit of got.split("")) if (unit === wanted[matched]) matched++;
    return isPhoneNumber || matched === wanted.length;
  }

  /**
   * @param {string} text
   * @returns {string | undefined} its number in one spelling, without a currency, grouping or trailing zeros
   */
  function amountIn(text) {
    const bare = text
      .replace(/\p{Sc}|^(USD|EUR|GBP|CHF)|(USD|EUR|GBP|CHF|%)$|[\s'’]/gu, "")
      .replace("−", "-");
    // A leading zero makes it a code. Where both readings fit, the point is the decimal mark.
    const [, sign, whole, fraction = ""] =
      /^(-?)(0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?$/.exec(bare) ??
      /^(-?)(0|[1-9]\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?$/.exec(bare) ??
      [];
    return whole && `${sign}${whole.replace(/\D/g, "")}.${fraction.replace(/0+$/, "")}`;
  }

  /**
   * @param {string} wanted
   * @param {string} got
   */
  function isSameNumber(wanted, got) {
    const unit = /\p{Sc}|\p{L}+|%/u.exec(wanted)?.[0] ?? "";
    return got.includes(unit) && amountIn(wanted) !== undefined && amountIn(wanted) === amountIn(got);
  }

  /**
   * Allows for the browser's own way of writing a value, for a mask's punctuation, and for another spelling of
   * the same number or date. Nothing else may differ.
   * @param {Element} field
   * @param {string} wanted
   * @param {string} got
   */
  function isDelivered(field, wanted, got) {
    if (got === wanted) return true;
    if (!(field instanceof HTMLInputElement)) {
      const lines = wanted.replace(/\r\n?/g, "\n");
      return isEditor(field) ? normalizeEditorText(got) === normalizeEditorText(lines) : got === lines;
    }
    if (wanted === "" || got === "" || field.type === "password") return false;
    const { type } = field;
    if (type === "color") return got === wanted.toLowerCase();
    if (type === "range" || type === "number") return Number(got) === Number(wanted);
    if (type === "email") {
      // Chrome gives an international domain in its ASCII form.
      const ascii = (/** @type {string} */ domain) => URL.parse(`http://${domain}`)?.hostname ?? domain;
      return got === wanted.replace(/(?<=@)[^@]+$/, ascii);
    }
    if (PICKED_INPUTS.has(type))
      return got === Object.assign(document.createElement("input"), { type }, { value: wanted }).value;
    const shown = got.replace(/[\u00a0\u202f]/g, " ");
    return isOnlyFormatted(wanted, shown) || isSameNumber(wanted, shown) || isSameDate(wanted, shown);
  }

  /**
   * Editors keep spaces from collapsing with no-break spaces, and anchor the caret with invisible ones.
   * @param {string} text
   */
  function normalizeEditorText(text) {
    return text.replaceAll("\u00a0", " ").replace(/[\u200b\ufeff]/g, "");
  }

  module.exports = { isDelivered, isSameNumber, normalizeEditorText };
});
