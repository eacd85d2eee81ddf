// Reads a selector as a locator. No form of a locator is valid CSS, so CSS keeps its meaning.

import { Failure } from "../base/failure.js";

/** @import { Step } from "../../page/protocol.js" */

const STRING = String.raw`"(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])*'`;
// Strings and escapes are passed over, since >> means nothing in them.
const SEPARATOR = new RegExp(String.raw`(?<!\w)(?:${STRING})|\\.|/\*.*?\*/|(>>)`, "gs");
// A whole line of a snapshot or a receipt: mark, role, name, ref, value and states.
const LINE = new RegExp(
  String.raw`^(?:[-+~]\s+)?([a-z]+)?\s*(${STRING})(?:\s*\[(e\d+)\])?(?:\s*=(?:${STRING}))?((?:\s+[\w=-]+)*)$`,
  "is",
);
const ATTRIBUTE = String.raw`\[\s*([a-z]+)\s*(?:=\s*(?:(${STRING})\s*[is]?|([^\]"']*?)))?\s*\]`;
const ROLE_WITH_ATTRIBUTES = new RegExp(`^role=([a-z]+)((?:${ATTRIBUTE})*)$`, "is");
const WHOLE_STRING = new RegExp(`^(?:${STRING})$`, "s");
const ROLE_AND_NO_TAG =
  /^(alert|alertdialog|checkbox|combobox|grid|heading|list|listbox|menubar|navigation|region|searchbox|slider|status|tablist|tabpanel|textbox|toolbar|tree)$/;
const ESCAPED = /** @type {Record<string, string>} */ ({ n: "\n", t: "\t", r: "\r", f: "\f", b: "\b" });

/** @param {string} text with JSON's escapes if it is in quotes */
function unquoted(text) {
  if (!WHOLE_STRING.test(text)) return text;
  return text
    .slice(1, -1)
    .replace(/\\(?:u([\da-fA-F]{4})|(["'\\/ntrfb]))/g, (_, code, letter) =>
      code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPED[letter] ?? letter),
    );
}

/** @param {string} source */
function malformed(source) {
  const hint = 'Write it like button "Save", "Save", row "Ada" >> button "Edit" or link "Next" >> nth=0.';
  return new Failure("validation_error", `${JSON.stringify(source)} is not a valid locator.`, hint);
}

/**
 * @param {string} source
 * @param {string} role
 * @param {string} attributes
 * @returns {Step}
 */
function roleStep(source, role, attributes) {
  /** @type {Step & {states: string[], without: string[]}} */
  const step = { source, role: role.toLowerCase(), states: [], without: [] };
  for (const [, key, quoted, bare] of attributes.matchAll(new RegExp(ATTRIBUTE, "gis"))) {
    const value = unquoted(quoted ?? bare ?? "true");
    if (key === "name") step.name = value;
    else if (key === "exact") step.exact = value === "true";
    else if (value === "false") step.without.push(key);
    else step.states.push(value === "true" ? key : `${key}=${value}`);
  }
  return step;
}

/**
 * @param {string} source
 * @returns {Step}
 */
function stepOf(source) {
  const line = LINE.exec(source);
  if (line) {
    const role = line[1]?.toLowerCase();
    // The focus moves with every action, so it says nothing about which element is meant.
    const states = line[4].split(/\s+/).filter((state) => state && state !== "focused");
    const isText = role === "text" || role === "generic";
    return { source, role: isText ? undefined : role, name: unquoted(line[2]), ref: line[3], states };
  }
  const [, engine, rest] = /^(text|role|nth|css)=(.+)$/s.exec(source) ?? [];
  if (engine === "text") return { source, name: unquoted(rest.trim()) };
  if (engine === "css") return { source, css: rest };
  if (engine === "nth" && /^-?\d+$/.test(rest)) return { source, nth: Number(rest) };
  const role = ROLE_WITH_ATTRIBUTES.exec(source);
  if (role) return roleStep(source, role[1], role[2]);
  if (engine || source === "" || /^[a-z]*\s*["']/i.test(source)) throw malformed(source);
  // A snapshot writes an unnamed container as its bare role.
  return { source, css: source, role: /^[a-z]+$/.test(source) ? source : undefined };
}

/**
 * @param {string} selector
 * @returns {Step[] | null} null for plain CSS
 * @throws {Failure} if it is a malformed locator
 */
export function parseLocator(selector) {
  const sources = [];
  let start = 0;
  for (const { 1: separator, index } of selector.matchAll(SEPARATOR)) {
    if (!separator) continue;
    sources.push(selector.slice(start, index).trim());
    start = index + separator.length;
  }
  sources.push(selector.slice(start).trim());
  if (sources.length === 1 && sources[0] === "") return null;
  if (sources.includes("")) throw malformed(selector);
  const steps = sources.map(stepOf);
  if (steps[0].nth !== undefined) throw malformed(selector);
  return steps.length === 1 && steps[0].css === sources[0] && !ROLE_AND_NO_TAG.test(sources[0])
    ? null
    : steps;
}
