"use strict";
// What the worker asks of a scratch tab. What a load replaces stays here, unencoded, until the tab closes.

/** @import { StoredDatabase } from "./databases.js" */

relayd.define("site-storage/operations.js", ({ require, module }) => {
  const { abortLatestTransaction, layoutOf, readDatabase, replaceDatabase } = require("./databases.js");
  const { decodeStored, encodeStored, UnsavableValue } = require("./values.js");

  /** @type {{entries: [string, string][], databases: StoredDatabase[], siteIsOpen?: boolean}} */
  const plan = { entries: [], databases: [] };
  /** @type {(() => unknown)[]} */
  const undoSteps = [];
  /** @type {Promise<unknown>} */
  let applying = Promise.resolve();
  let cancelled = false;
  /** @type {PromiseWithResolvers<undefined>} ends a wait behind a page's own blocked request */
  const cancellation = Promise.withResolvers();

  /**
   * Object.keys would miss keys such as "length" and "key".
   * @returns {[string, string][]}
   */
  function storedEntries() {
    const keys = Array.from({ length: localStorage.length }, (_, at) => localStorage.key(at) ?? "");
    return keys.sort().map((key) => [key, localStorage.getItem(key) ?? ""]);
  }

  /** @template T @param {string} name @param {() => Promise<T>} work */
  function inDatabase(name, work) {
    return work().catch((error) => {
      throw new Error(`the database ${JSON.stringify(name)}: ${error.message || error.name}`);
    });
  }

  async function applyPlan() {
    const earlier = plan.entries.map(([key]) => ({ key, value: localStorage.getItem(key) }));
    undoSteps.push(() => {
      // Removing first keeps every step within the quota.
      const changed = earlier.filter(({ key, value }) => localStorage.getItem(key) !== value);
      for (const { key } of changed) localStorage.removeItem(key);
      for (const { key, value } of changed) if (value !== null) localStorage.setItem(key, value);
    });
    for (const [key, value] of plan.entries) localStorage.setItem(key, value);
    for (const wanted of plan.databases) {
      await inDatabase(wanted.name, async () => {
        const exists = (await indexedDB.databases()).some(({ name }) => name === wanted.name);
        const reading = exists ? readDatabase(wanted.name, (record) => record) : undefined;
        const before = await Promise.race([reading, cancellation.promise]);
        if (cancelled) throw new Error("the load was called off");
        // Asking a page that keeps the database open leaves a request behind, which stalls the site's other pages.
        if (before && plan.siteIsOpen && layoutOf(before) !== layoutOf(wanted))
          throw new Error(
            "it has another version or other stores, and the site is open; close its tabs first",
          );
        let now = before;
        undoSteps.push(
          () => now !== before && inDatabase(wanted.name, () => replaceDatabase(now, before, () => {})),
        );
        await replaceDatabase(before, wanted, (left) => {
          now = left;
        });
      });
    }
  }

  /** @param {number} maxBytes */
  async function saveDatabases(maxBytes) {
    let room = maxBytes;
    const countBytes = (/** @type {number} */ bytes) => {
      room -= bytes;
      if (room < 0) throw new Error(`it takes the state past its limit of ${maxBytes >> 20} MiB`);
    };
    /** @type {string[]} */
    const omitted = [];
    const databases = [];
    for (const { name = "" } of await indexedDB.databases()) {
      /** @type {(() => Promise<void>)[]} */
      const later = [];
      /** @type {Parameters<typeof readDatabase>[1]} */
      const encode = ({ key, value }, store) => {
        try {
          const inline = (store.keyPath ?? store.keyPathArray) !== undefined;
          return {
            keyEncoded: inline ? undefined : encodeStored(key, countBytes, later),
            valueEncoded: encodeStored(value, countBytes, later),
          };
        } catch (error) {
          if (!(error instanceof UnsavableValue)) throw error;
          const [record, storeName, database] = [key, store.name, name].map((part) =>
            JSON.stringify(part).slice(0, 100),
          );
          omitted.push(
            `the record ${record} in the store ${storeName} of the database ${database}, which contains ${error.message}`,
          );
          return undefined;
        }
      };
      const { version, stores } = await inDatabase(name, () => readDatabase(name, encode));
      for (const finish of later) await inDatabase(name, finish);
      const packed = stores.map(({ records, ...store }) => ({
        ...store,
        packedRecords: JSON.stringify(records.filter(Boolean)),
      }));
      databases.push({ name, version, stores: packed });
    }
    return { databases, omitted };
  }

  const OPERATIONS = {
    entries: storedEntries,
    /** @param {string[] | null} [keys] */
    remove(keys) {
      if (keys) for (const key of keys) localStorage.removeItem(key);
      else localStorage.clear();
    },
    databases: saveDatabases,
    /** Decodes, and changes nothing. @param {typeof plan} wanted */
    async prepare(wanted) {
      for (const { name, stores } of wanted.databases) {
        await inDatabase(name, async () => {
          for (const record of stores.flatMap(({ records }) => records)) {
            if ("keyEncoded" in record) record.key = await decodeStored(record.keyEncoded);
            if ("valueEncoded" in record) record.value = await decodeStored(record.valueEncoded);
          }
        });
      }
      Object.assign(plan, wanted);
    },
    apply() {
      applying = applyPlan();
      return applying;
    },
    async undo() {
      cancelled = true;
      cancellation.resolve(undefined);
      abortLatestTransaction();
      await applying.catch(() => {});
      /** @type {string[]} */
      const problems = [];
      for (const step of undoSteps.splice(0).reverse()) {
        await Promise.resolve()
          .then(step)
          .catch((error) => problems.push(error.message));
      }
      if (problems.length > 0) throw new Error(problems.join("; "));
    },
  };

  /**
   * Both ways carry JSON text, since Chrome's own conversion reorders members and mends lone surrogates.
   * @param {string} origin
   * @param {keyof typeof OPERATIONS} name
   * @param {string} input
   */
  async function runOperation(origin, name, input) {
    try {
      if (location.origin !== origin) throw new Error(`the browser opened ${location.origin} in its place`);
      const run = /** @type {(input: unknown) => unknown} */ (OPERATIONS[name]);
      return JSON.stringify({ value: await run(JSON.parse(input)) });
    } catch (error) {
      return JSON.stringify({ problem: /** @type {Error} */ (error).message || String(error) });
    }
  }

  module.exports = { OPERATIONS, runOperation };
});
