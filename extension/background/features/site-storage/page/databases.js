"use strict";
// Reads and replaces whole IndexedDB databases.

/**
 * @typedef {{name: string, keyPath?: string, keyPathArray?: string[]}} StoredKeyed
 * @typedef {StoredKeyed & {unique: boolean, multiEntry: boolean}} StoredIndex
 * @typedef {StoredKeyed & {autoIncrement: boolean, indexes: StoredIndex[], records: any[]}} StoredStore
 * @typedef {{name: string, version: number, stores: StoredStore[]}} StoredDatabase
 */

relayd.define("site-storage/databases.js", ({ module }) => {
  // A page that is asked to close a database may have transactions to finish.
  const DATABASE_RELEASE_MS = 1000;

  /** @type {IDBTransaction | undefined} the latest, so that one that waits behind a page's can be given up */
  let latestTransaction;

  /** @param {IDBTransaction | null | undefined} transaction */
  function abortUnlessFinished(transaction) {
    try {
      transaction?.abort();
    } catch {
      // It has finished.
    }
  }

  const abortLatestTransaction = () => abortUnlessFinished(latestTransaction);

  /** @param {IDBTransaction} transaction @returns {Promise<void>} */
  function transactionEnd(transaction) {
    latestTransaction = transaction;
    return new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve();
      transaction.onabort = () => reject(transaction.error ?? new Error("the transaction was given up"));
    });
  }

  /**
   * @param {IDBOpenDBRequest} request
   * @param {(transaction: IDBTransaction) => void} [upgrade] without it, nothing is created or upgraded
   * @returns {Promise<IDBDatabase>}
   */
  function databaseRequest(request, upgrade = abortUnlessFinished) {
    return new Promise((resolve, reject) => {
      let givenUp = false;
      /** @type {ReturnType<typeof setTimeout> | undefined} */
      let timer;
      request.onblocked = () => {
        timer = setTimeout(() => {
          givenUp = true;
          reject(new DOMException("a page keeps it open; close the site's tabs first", "StillOpen"));
        }, DATABASE_RELEASE_MS);
      };
      request.onupgradeneeded = () => {
        clearTimeout(timer);
        const transaction = /** @type {IDBTransaction} */ (request.transaction);
        if (givenUp) return transaction.abort();
        transactionEnd(transaction).catch(reject);
        try {
          upgrade(transaction);
        } catch (error) {
          reject(error);
          abortUnlessFinished(transaction);
        }
      };
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
  }

  /** @param {IDBObjectStore | IDBIndex} keyed @returns {StoredKeyed} */
  function keyedBy({ name, keyPath }) {
    return Array.isArray(keyPath) ? { name, keyPathArray: keyPath } : { name, keyPath: keyPath ?? undefined };
  }

  /**
   * @param {string} name of a database that exists
   * @param {(record: {key: IDBValidKey, value: unknown}, store: StoredStore) => unknown} convert
   * @returns {Promise<StoredDatabase>}
   */
  async function readDatabase(name, convert) {
    const database = await databaseRequest(indexedDB.open(name));
    try {
      const names = [...database.objectStoreNames];
      if (names.length === 0) return { name, version: database.version, stores: [] };
      const transaction = database.transaction(names);
      const stopped = Promise.withResolvers();
      const stores = names.map((storeName) => {
        const source = transaction.objectStore(storeName);
        const indexes = [...source.indexNames]
          .map((indexName) => source.index(indexName))
          .map((index) => ({ ...keyedBy(index), unique: index.unique, multiEntry: index.multiEntry }));
        /** @type {StoredStore} */
        const store = { ...keyedBy(source), autoIncrement: source.autoIncrement, indexes, records: [] };
        const request = source.openCursor();
        request.onsuccess = () => {
          const cursor = request.result;
          if (!cursor) return;
          try {
            store.records.push(convert({ key: cursor.key, value: cursor.value }, store));
            cursor.continue();
          } catch (error) {
            stopped.reject(error);
          }
        };
        return store;
      });
      await Promise.race([stopped.promise, transactionEnd(transaction)]);
      return { name, version: database.version, stores };
    } finally {
      database.close();
    }
  }

  /** @param {StoredDatabase} database */
  function layoutOf({ version, stores }) {
    /** @param {StoredKeyed} keyed */
    const head = (keyed) => [keyed.name, keyed.keyPathArray ?? keyed.keyPath];
    /** @param {StoredIndex} index */
    const indexLine = (index) => JSON.stringify([head(index), !!index.unique, !!index.multiEntry]);
    const lines = stores.map((store) =>
      JSON.stringify([head(store), !!store.autoIncrement, store.indexes.map(indexLine).sort()]),
    );
    return JSON.stringify([version, lines.sort()]);
  }

  /** @param {IDBTransaction} transaction @param {StoredStore[]} stores */
  function fillStores(transaction, stores) {
    for (const { name, records } of stores) {
      const store = transaction.objectStore(name);
      store.clear();
      for (const { key, value } of records) store.add(value, store.keyPath === null ? key : undefined);
    }
  }

  /**
   * One transaction, which works while a page has the database open.
   * @param {StoredDatabase} wanted with the layout that the database has
   */
  async function refillDatabase({ name, stores }) {
    if (stores.length === 0) return;
    const database = await databaseRequest(indexedDB.open(name));
    const transaction = database.transaction([...database.objectStoreNames], "readwrite");
    const ended = transactionEnd(transaction);
    try {
      fillStores(transaction, stores);
      await ended;
    } catch (error) {
      abortUnlessFinished(transaction);
      await ended.catch(() => {});
      throw error;
    } finally {
      database.close();
    }
  }

  /**
   * One transaction too.
   * @param {StoredDatabase} wanted with a higher version than the database has, if it exists
   */
  async function upgradeDatabase({ name, version, stores }) {
    let filled = false;
    const database = await databaseRequest(indexedDB.open(name, version), (transaction) => {
      for (const old of [...transaction.db.objectStoreNames]) transaction.db.deleteObjectStore(old);
      for (const { name: storeName, keyPath, keyPathArray, autoIncrement, indexes } of stores) {
        const store = transaction.db.createObjectStore(storeName, {
          keyPath: keyPathArray ?? keyPath,
          autoIncrement,
        });
        for (const index of indexes)
          store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? "", index);
      }
      fillStores(transaction, stores);
      filled = true;
    });
    database.close();
    if (!filled) throw new Error("a page created it at the same moment");
  }

  /**
   * A blocked deletion cannot be called off, but a blocked upgrade can. So an upgrade that is always aborted
   * finds out whether pages close it.
   * @param {StoredDatabase} current
   */
  async function requireClosed({ name, version }) {
    await databaseRequest(indexedDB.open(name, version + 1)).then(
      (database) => database.close(),
      (error) => {
        if (error.name === "StillOpen") throw error;
      },
    );
  }

  /**
   * @param {StoredDatabase | undefined} current
   * @param {StoredDatabase | undefined} wanted
   * @param {(left: StoredDatabase | undefined) => void} changed told of each state that the database reaches
   */
  async function replaceDatabase(current, wanted, changed) {
    if (current && wanted && layoutOf(current) === layoutOf(wanted)) {
      await refillDatabase(wanted);
      return changed(wanted);
    }
    if (current && (!wanted || wanted.version <= current.version)) {
      await requireClosed(current);
      changed(undefined);
      await databaseRequest(indexedDB.deleteDatabase(current.name));
    }
    if (!wanted) return;
    await upgradeDatabase(wanted);
    changed(wanted);
  }

  module.exports = { abortLatestTransaction, layoutOf, readDatabase, replaceDatabase };
});
