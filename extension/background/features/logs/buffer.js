// The newest entries of one log, read in pages.

import { Failure } from "../../base/failure.js";

const MAX_ENTRIES = 1000;
const MAX_CHARACTERS = 1 << 20;

/** @param {unknown} value */
export const jsonBytes = (value) => new TextEncoder().encode(JSON.stringify(value)).length;

/** @template T */
export class LogBuffer {
  /** Tells this log's cursors from those of another tab, or of the worker before. */
  #name = crypto.randomUUID().slice(0, 8);
  /** @type {{entry: T, size: number}[]} */
  #kept = [];
  #evicted = 0;
  #size = 0;

  /** @param {T} entry */
  add(entry) {
    const size = JSON.stringify(entry).length;
    this.#kept.push({ entry, size });
    this.#size += size;
    while (this.#kept.length > MAX_ENTRIES || this.#size > MAX_CHARACTERS) this.#evict();
  }

  clear() {
    while (this.#kept.length > 0) this.#evict();
  }

  #evict() {
    this.#size -= this.#kept.shift()?.size ?? 0;
    this.#evicted++;
  }

  /** @param {string | undefined} cursor */
  #positionOf(cursor) {
    if (!cursor) return 0;
    const [, name, position] = /^([\da-f]{8})-(\d{1,15})$/.exec(cursor.trim()) ?? [];
    if (name) return name === this.#name ? Number(position) : 0;
    const hint = "Pass the cursor of an earlier reply, or none.";
    throw new Failure("validation_error", `${JSON.stringify(cursor)} is not a cursor of a log.`, hint);
  }

  /**
   * @param {{cursor?: string, max_bytes: number}} request
   * @param {(entry: T) => object | null} show null leaves it out
   */
  read({ cursor, max_bytes: room }, show) {
    const asked = this.#positionOf(cursor);
    const entries = [];
    let index = Math.min(Math.max(0, asked - this.#evicted), this.#kept.length);
    for (; index < this.#kept.length; index++) {
      const shown = show(this.#kept[index].entry);
      if (!shown) continue;
      room -= jsonBytes(shown);
      if (room < 0 && entries.length > 0) break;
      entries.push(shown);
    }
    return {
      entries,
      cursor: `${this.#name}-${this.#evicted + index}`,
      dropped: Math.max(0, this.#evicted - asked),
      truncated: index < this.#kept.length,
    };
  }
}
