// The part of evaluate that runs in the page. It is sent as text, so it can use nothing outside itself.

/**
 * Waits for a script's value, and copies as much of it as fits.
 * @param {any} outcome
 * @param {boolean} deferred whether the outcome is a function that runs the script
 * @param {number} maxBytes
 * @param {Element} [element]
 * @returns {Promise<{value: unknown, truncated: boolean}>}
 */
export async function boundedResult(outcome, deferred, maxBytes, element) {
  const MAX_DEPTH = 32;
  const NO_ROOM = Symbol();
  /** @type {unknown[]} */
  const parents = [];
  let room = maxBytes;
  let truncated = false;

  /** @param {number} bytes */
  function take(bytes) {
    if (bytes > room) truncated = true;
    else room -= bytes;
    return !truncated;
  }

  /** @param {string} text */
  function copyText(text) {
    const nested = parents.length > 0;
    if (nested && !take(2)) return NO_ROOM;
    let end = 0;
    while (end < text.length) {
      const code = text.codePointAt(end) ?? 0;
      let bytes = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
      if (nested && [9, 10, 13, 34, 92].includes(code)) bytes = 2;
      else if (nested && (code < 0x20 || code === 0x2028 || code === 0x2029)) bytes = 6;
      if (!take(bytes)) break;
      end += code < 0x10000 ? 1 : 2;
    }
    return text.slice(0, end).toWellFormed();
  }

  /** @param {any} value what JSON has no form for gets one here */
  function plain(value) {
    if (value === undefined || value === null) return null;
    if (typeof value === "number") return Number.isFinite(value) ? value : `${value}`;
    if (typeof value === "bigint") return `${value}n`;
    if (typeof value === "symbol") return value.toString();
    if (typeof value === "function") return `[Function ${value.name || "anonymous"}]`;
    if (typeof value !== "object") return value;
    if (parents.includes(value)) return "[Circular]";
    if (value.window === value) return "[Window]";
    // Unlike instanceof, this also knows the objects of other frames.
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (kind !== "Object" && typeof value.cloneNode === "function") {
      return value.outerHTML ?? value.nodeValue ?? `[${kind}]`;
    }
    if (["Error", "DOMException", "RegExp"].includes(kind)) return `${value}`;
    if (kind === "Promise") return "[Promise]";
    if (kind === "ArrayBuffer") return new Uint8Array(value);
    return !Array.isArray(value) && typeof value.toJSON === "function" ? value.toJSON() : value;
  }

  /** @param {() => unknown} read which may throw, as a getter or another site's window does */
  function copy(read) {
    let original;
    let value;
    try {
      original = read();
      value = plain(original) ?? null;
    } catch {
      value = "[Unreadable]";
    }
    if (typeof value === "string") return copyText(value);
    if (typeof value !== "object" || value === null) return take(`${value}`.length) ? value : NO_ROOM;
    if (!take(parents.length < MAX_DEPTH ? 2 : Infinity)) return NO_ROOM;
    parents.push(original);
    const copied = typeof value[Symbol.iterator] === "function" ? copyItems(value) : copyMembers(value);
    parents.pop();
    return copied;
  }

  /** @param {Iterable<unknown>} items */
  function copyItems(items) {
    /** @type {unknown[]} */
    const copied = [];
    for (const item of items) {
      const next = take(copied.length > 0 ? 1 : 0) ? copy(() => item) : NO_ROOM;
      if (next === NO_ROOM) break;
      copied.push(next);
    }
    return copied;
  }

  /** @param {Record<string, unknown>} members */
  function copyMembers(members) {
    /** @type {Record<string, unknown>} */
    const copied = Object.create(null);
    let comma = 0;
    // The browser's own objects keep their members on a prototype, where only this loop finds them.
    for (const key in members) {
      const name = take(comma + 1) ? copyText(key) : NO_ROOM;
      const next = truncated ? NO_ROOM : copy(() => members[key]);
      if (name === NO_ROOM || next === NO_ROOM) break;
      copied[name] = next;
      comma = 1;
    }
    return copied;
  }

  let result = await (deferred ? outcome() : outcome);
  if (typeof result === "function") result = await (element ? result(element) : result());
  const value = copy(() => result);
  return { value: value === NO_ROOM ? null : value, truncated };
}
