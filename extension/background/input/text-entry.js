// What fill and type have in common: key strokes, and the report of what a field took.

import { chordEvents, parseChord } from "../../lib/keys.js";
import { Failure } from "../base/failure.js";
import { withRefs } from "../page-client/refs.js";
import { IS_MAC } from "./input-sender.js";

/** @import { WireNode } from "../../page/protocol.js" */

/** @typedef {import("./receipts.js").InputAction} InputAction */

/** @param {string} chord */
export function strokeEvents(chord) {
  return chordEvents(parseChord(chord, IS_MAC), undefined, 0, IS_MAC).events;
}

/**
 * Joins two receipts, so that what the text changed never passes for an effect of the submit.
 * @param {import("./receipts.js").Receipt} entered
 * @param {import("./receipts.js").Receipt} submitted
 * @param {string} how
 */
export function withSubmit(entered, submitted, how) {
  const joined = { ...entered, ...submitted };
  if (submitted.changed) return joined;
  const note = `The text is in place, but ${how} changed nothing. ${submitted.note}`.trim();
  return { ...joined, changed: entered.changed, outline: entered.outline, note };
}

/**
 * @param {InputAction} action
 * @param {import("../page-client/page.js").Frame} frame
 * @param {{node: WireNode, value: string, masked: boolean}} read
 */
export async function fieldReport({ call, tab }, frame, { node, value, masked }) {
  const [{ ref }] = await withRefs(call, tab, frame, [node]);
  return { ref, value, masked };
}

/**
 * @param {{ref?: string, value: string, masked: boolean}} field
 * @param {object} result
 */
export function rejection({ ref, value, masked }, result) {
  const content = masked
    ? "something else"
    : JSON.stringify(value.length > 200 ? `${value.slice(0, 200)}…` : value);
  const hint =
    "The page refused, shortened or undid the text. Check the field's format, or enter it key by key with `type`.";
  return new Failure("value_rejected", `The field ${ref} contains ${content}.`, hint, result);
}
